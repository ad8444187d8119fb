"""Ways to run the node modules against the lab."""

import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from ansible_collections.berth.openshift.plugins.module_utils._machine import Machine

from tests.lab import BUSYBOX_IMAGE, ROUTER_IMAGE, Lab, self_signed, wait_for
from tests.lab.commands import SCRIPTS
from tests.lab.software import OLD_PYTHONS

ROOT = Path(__file__).parents[2]
NO_PYTHON = {"ansible_python_interpreter": "/nowhere/python"}
PASSWORD = "not-for-any-snapshot"


def run_module(
    lab: Lab, module: str, arguments: Mapping[str, Any], hosts: Mapping[str, Mapping[str, str]], *flags: str
) -> dict[str, dict[str, Any]]:
    """Runs over SSH on n1, once for each of `hosts`: a name and its variables. Adds `status` to each result."""
    inventory = {"all": {"hosts": {name: {**lab.host_vars("n1"), **extra} for name, extra in hosts.items()}}}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(inventory, file)
        file.flush()
        command = [str(Path(sys.executable).with_name("ansible")), "all", "-i", file.name, *flags]
        command += ["-m", f"berth.openshift.{module}", *(["-a", json.dumps(arguments)] if arguments else [])]
        done = lab.run(command, cwd=ROOT, check=False, env={"ANSIBLE_NOCOLOR": "1", "ANSIBLE_PIPELINING": "1"})
    results = {
        found[1]: {**json.JSONDecoder().raw_decode(done.stdout, found.end())[0], "status": found[2]}
        for found in re.finditer(r"(?m)^(\S+) \| ([A-Z]+)!? => ", done.stdout)
    }
    assert results.keys() == hosts.keys(), done.stdout + done.stderr
    return {name: {**result, "output": done.stdout + done.stderr} for name, result in results.items()}


def old_python(version: str) -> str:
    return str(OLD_PYTHONS[version].bin / "python")


@contextmanager
def holding(lab: Lab, node: str, process: str, port: int) -> Iterator[None]:
    """A process of that name listens on the node."""
    pid = lab.on_node(node, ["/usr/bin/python3", SCRIPTS / "hold.py", process, "listen", "0.0.0.0", str(port)]).stdout
    try:
        yield
    finally:
        lab.on_node(node, f"kill {pid}")


def by_hand(name: str, container: Mapping[str, Any], node: str = "", kind: str = "Deployment") -> dict[str, Any]:
    """A host-network workload that berth did not make."""
    pod = {
        "hostNetwork": True,
        "nodeSelector": {"kubernetes.io/hostname": node} if node else {},
        "containers": [{"name": name, "image": BUSYBOX_IMAGE, **container}],
    }
    spec = {
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
    }
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def router_by_hand(name: str, node: str, http: int, https: int, stats: int, sni: int) -> dict[str, Any]:
    """It declares no ports, so the scheduler puts it beside any other."""
    env = {
        "DEFAULT_CERTIFICATE_DIR": "/tls",
        "ROUTER_SERVICE_NAME": name,
        "ROUTER_SERVICE_NAMESPACE": "any",
        "ROUTER_SERVICE_HTTP_PORT": http,
        "ROUTER_SERVICE_HTTPS_PORT": https,
        "ROUTER_SERVICE_SNI_PORT": sni,
        "ROUTER_SERVICE_NO_SNI_PORT": sni + 1,
        "ROUTER_LISTEN_ADDR": f"0.0.0.0:{stats}",
        "ROUTER_METRICS_TYPE": "haproxy",
        "STATS_PORT": stats,
        "STATS_USERNAME": "admin",
        "STATS_PASSWORD": PASSWORD,
    }
    variables = [{"name": key, "value": str(value)} for key, value in env.items()]
    mounts = [{"name": "tls", "mountPath": "/tls"}]
    router = by_hand(name, {"image": ROUTER_IMAGE, "env": variables, "volumeMounts": mounts}, node)
    router["spec"]["template"]["spec"]["volumes"] = [{"name": "tls", "secret": {"secretName": "tls"}}]
    return router


@contextmanager
def running(
    lab: Lab, namespace: str, workloads: Sequence[dict[str, Any]], ports: Mapping[str, set[int]]
) -> Iterator[None]:
    """Keeps the workloads in a namespace of their own, from when each node listens on its `ports`."""

    def listening(node: str) -> set[int]:
        return {int(line.split()[3].rpartition(":")[2]) for line in lab.on_node(node, "ss -Hltn").stdout.splitlines()}

    files = dict(zip(("tls.crt", "tls.key"), self_signed("example.com"), strict=True))
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "tls"}, "stringData": files}
    placed = [{**obj, "metadata": {**obj["metadata"], "namespace": namespace}} for obj in (secret, *workloads)]
    lab.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}, *placed)
    try:
        wait_for(lambda: all(ports[node] <= listening(node) for node in ports), "the pods to listen")
        lab.kubectl("wait", "pods", "--all", "-n", namespace, "--for=condition=Ready", "--timeout=120s")
        yield
    finally:
        lab.kubectl("delete", "deployments,daemonsets,pods", "--all", "-n", namespace, "--cascade=foreground")
        lab.kubectl("delete", "namespace", namespace, "--wait=false")


class Killed(Exception):
    pass


def machine(lab: Lab, dies_before: Callable[[str], bool] = lambda script: False) -> Machine:
    """n1 without Ansible's start-up time."""

    def shell(script: str, data: str) -> tuple[int, str]:
        if dies_before(script):
            raise Killed
        done = lab.on_node("n1", f"exec 2>&1; {script}", stdin=data, check=False)
        return done.returncode, done.stdout

    return Machine(shell)


def dying_machines(lab: Lab, changes: str) -> Iterator[Machine]:
    """Machines that die before their first, second, ... command that matches `changes`."""
    for survives in range(20):
        left = iter(range(survives))
        yield machine(lab, lambda script, left=left: bool(re.search(changes, script)) and next(left, None) is None)  # type: ignore[misc]
    pytest.fail("the run never got to its end")
