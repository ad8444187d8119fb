"""`install` on the lab's control plane, beside kubernetes.core.k8s and kubectl with the same objects."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import yaml

from tests.lab import Lab, wait_for

from .inventories import Data, Site, write_file, write_variables
from .measure import Command, Row, compare, run
from .playbooks import berth, one_task, with_peers
from .snapshot import node

_SITE = Site(nodes=20, pools=5, shards=20)
_ACCOUNT = "bench"
_WRITES = ["create", "update", "patch", "delete", "deletecollection"]


def measure(folder: Path, rounds: int) -> Iterator[Row]:
    variables = _SITE.variables() | {"berth_wait": False, "berth_settle": 0, "berth_check_hosts": False}
    inventory = write_variables(variables, folder / "berth")
    manifest = folder / "objects.yml"
    with Lab.start(nodes=0) as lab:
        nodes = [node(number, _SITE.pools) for number in range(_SITE.nodes)]
        lab.kubectl("create", "--filename=-", stdin=yaml.safe_dump_all([*nodes, _write_counter()]))
        everything = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}
        kubeconfig = lab.service_account_kubeconfig(_ACCOUNT, rules=[everything])
        extra = {"KUBECONFIG": str(kubeconfig), "ANSIBLE_COLLECTIONS_PATH": with_peers(), "ANSIBLE_PIPELINING": "1"}

        def in_hub(command: Command) -> Command:
            return replace(command, words=lab.hub_command(command.words), environment=lab.environment(extra))

        def from_nothing(command: Command) -> Command:
            def prepare() -> None:
                _remove(lab, manifest)
                command.prepare()

            return replace(command, prepare=prepare)

        def again(command: Command) -> Command:
            return replace(command, prepare=lambda: None)

        install = in_hub(berth("install", inventory))
        run(install)
        first_writes = _writes(lab)
        run(again(install))
        later_writes = _writes(lab) - first_writes
        if not first_writes:
            sys.exit("the API server's count of write requests does not work")
        objects = _installed(lab, inventory.with_name("berth-out"))
        write_file(manifest, yaml.safe_dump_all(objects))

        task = {"kubernetes.core.k8s": {"src": str(manifest)}}
        k8s = in_hub(one_task(write_variables(variables, folder / "k8s"), task))
        kubectl = in_hub(
            Command(["kubectl", "apply", "--server-side", "--validate=false", "--filename", manifest], folder)
        )
        commands = {
            "install": from_nothing(install),
            "install again": again(install),
            "k8s": from_nothing(k8s),
            "k8s again": k8s,
            "kubectl": from_nothing(kubectl),
        }
        costs = compare(commands, rounds)
    work, seconds = f"install, 20 shards, {len(objects)} objects", {name: cost.seconds for name, cost in costs.items()}
    yield Row(work, seconds["install"], "s", "kubernetes.core.k8s", seconds["k8s"], 1)
    yield Row(work, seconds["install"], "s", "kubectl apply", seconds["kubectl"])
    yield Row(work, costs["install"].megabytes, "MB", "kubernetes.core.k8s", costs["k8s"].megabytes)
    yield Row(work, first_writes, "write requests")
    yield Row("install again", seconds["install again"], "s", "kubernetes.core.k8s", seconds["k8s again"])
    yield Row("install again", later_writes, "write requests", goal=0)


def _installed(lab: Lab, output: Path) -> list[Data]:
    """The manifests, and the Secrets that only `install` makes."""
    secrets = [
        {
            **{key: secret[key] for key in ("apiVersion", "kind", "type", "data")},
            "metadata": {key: secret["metadata"][key] for key in ("name", "namespace", "labels")},
        }
        for secret in lab.get("secrets", "--namespace=default")["items"]
    ]
    return secrets + [
        obj for path in sorted(output.glob("manifests/*")) for obj in yaml.safe_load_all(path.read_text())
    ]


def _remove(lab: Lab, manifest: Path) -> None:
    lab.kubectl("delete", "--ignore-not-found", "--wait=false", "--filename", manifest)

    def is_empty() -> bool:
        # No kubelet is there to confirm that a pod has ended.
        lab.kubectl("delete", "replicasets,pods", "--all", "--force", "--wait=false")
        return not lab.kubectl("get", "replicasets,pods", "--output=name")

    wait_for(is_empty, "the pods to go")


def _write_counter() -> Data:
    """The API server counts the requests that match a FlowSchema. This one matches the account's writes, dry or not."""
    anywhere = {"apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": True}
    rule = {
        "subjects": [{"kind": "ServiceAccount", "serviceAccount": {"name": _ACCOUNT, "namespace": "default"}}],
        "resourceRules": [{**anywhere, "verbs": _WRITES}],
    }
    return {
        "apiVersion": "flowcontrol.apiserver.k8s.io/v1",
        "kind": "FlowSchema",
        "metadata": {"name": "writes"},
        "spec": {"matchingPrecedence": 2, "priorityLevelConfiguration": {"name": "workload-low"}, "rules": [rule]},
    }


def _writes(lab: Lab) -> int:
    counter = r'^apiserver_flowcontrol_dispatched_requests_total\{flow_schema="writes".*\} (\d+)$'
    return sum(map(int, re.findall(counter, lab.kubectl("get", "--raw=/metrics"), re.MULTILINE)))
