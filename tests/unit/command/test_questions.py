"""`who`, `why` and `free` on snapshots. tests/cluster asks them of running pods."""

import shlex
from pathlib import Path

import yaml

from tests.command import berth
from tests.playbook import ROOT


def ask(*words):
    return berth(*words, "--snapshot", "cluster.yaml", "--format", "json")


def edit_cluster(change):
    cluster = yaml.safe_load(Path("cluster.yaml").read_text())
    change(cluster["items"], {obj["metadata"]["name"]: obj for obj in cluster["items"]})
    Path("cluster.yaml").write_text(yaml.safe_dump(cluster))


def test_the_hook_and_the_workflow_run(renderers):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    berth(*hook["entry"].split()[1:], *hook["args"], "--platform", "kubernetes").with_status(0)
    steps = yaml.safe_load(Path("github-workflow.yml").read_text())["jobs"]["check"]["steps"]
    (line,) = (step["run"] for step in steps if step.get("run", "").startswith("berth "))
    assert "::error file=charts/exporter/values.yaml,line=3," in berth(*shlex.split(line)[1:]).with_status(1).out


def test_who_knows_plans_sockets_services_and_protocols():
    Path("worker-2.ss").write_text(
        "Netid State Recv-Q Send-Q Local Address:Port Peer Address:Port Process\n"
        'udp UNCONN 0 0 0.0.0.0:9410 0.0.0.0:* users:(("chronyd",pid=7,fd=3))\n'
    )
    entry = {"name": "agent", "manifests": ["agent/base/daemonset.yaml"]}
    Path("plans.yml").write_text(yaml.safe_dump({"berth_operators": [entry]}))
    sources = ("-s", "worker-2.ss", "--vars", "plans.yml", "--vars", "site.yml")

    def users(*words):
        return [(user["state"], user["who"]) for user in ask("who", *words, *sources).with_status(0).data["users"]]

    assert users("9410/tcp") == [("plans", "DaemonSet default/agent"), ("reserves", "agent")]
    assert users("9410/udp") == [("listens", "chronyd (pid 7)")]
    assert users("9410/udp", "--node", "worker-1") == []
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "shop", "namespace": "web"}}
    edit_cluster(lambda items, _: items.append(service | {"spec": {"ports": [{"port": 80, "nodePort": 30080}]}}))
    assert users("30080") == [("holds", "Service web/shop")]


def test_free_goes_by_the_selectors_nodes():
    Path("one.yml").write_text("berth_reserved_ports: [{port: 9402, owner: a, nodes: [worker-2]}]")

    def free(*words):
        found = ask("free", "--range", "9399-9403", "--vars", "one.yml", *words).with_status(0).data["free"]
        return [(one["first"], one["last"]) for one in found]

    assert free() == [(9399, 9399), (9401, 9401), (9403, 9403)]
    assert free("--selector", "kubernetes.io/hostname=worker-1") == [(9399, 9399), (9401, 9403)]
    assert free("--protocol", "udp") == [(9399, 9403)]


def test_why_says_so_when_the_cause_is_not_a_port():
    def starve(_, named):
        named["relay-0"]["status"]["conditions"][0]["message"] = "0/2 nodes are available: 2 Insufficient cpu."

    edit_cluster(starve)
    (error,) = ask("why", "edge/relay").with_status(1).findings()
    assert error["message"].endswith("The cause is none that berth knows")


def test_why_explains_a_refusal():
    def refuse(items, named):
        items.remove(named["relay-0"])
        labels = {"pod-security.kubernetes.io/enforce": "baseline"}
        items.append({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "edge", "labels": labels}})
        named["relay"]["status"] = {"replicas": 0}
        event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "one", "namespace": "edge"}}
        event |= {"type": "Warning", "reason": "FailedCreate", "message": 'violates PodSecurity "baseline:latest"'}
        items.append(event | {"involvedObject": {"kind": "StatefulSet", "name": "relay"}})

    edit_cluster(refuse)
    (error,) = ask("why", "edge/sts/relay").with_status(1).findings()
    assert error["check"] == "pod-security"
    assert "kubectl label namespace edge" in error["fix"]


def test_a_healthy_workload_is_clean():
    edit_cluster(lambda items, named: [items.remove(named[name]) for name in ("relay", "relay-0")])
    assert ask("why", "monitoring/node-metrics").with_status(0).data["seen"] == [
        "DaemonSet monitoring/node-metrics: 2 of 2 pods ready",
        "No pod of it is Pending, refused or crash-looping.",
    ]
