"""`audit` on pods that really run, then on the snapshot and with the registry that it wrote."""

import pytest
import yaml

from tests.cluster.hosts_support import PASSWORD, by_hand, router_by_hand, running
from tests.playbook import run_playbook, write_inventory


def server(name, port, node="", kind="Deployment", declared=True):
    """Only the host shows a port that is not declared."""
    ports = [{"name": "web", "containerPort": port}] if declared else []
    return by_hand(name, {"command": ["sh", "-c", f"exec httpd -f -p $(({port - 1}+1))"], "ports": ports}, node, kind)


def lucky(name, node):
    """It may run anywhere, and prefers this node."""
    workload = server(name, 7440, declared=False)
    term = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}
    preference = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": term}]}
    workload["spec"]["template"]["spec"]["affinity"] = {"nodeAffinity": preference}
    return workload


WORKLOADS = [
    server("stuck", 7410, "n1"),
    server("daemon", 49700, kind="DaemonSet"),
    lucky("lucky-a", "n1"),
    lucky("lucky-b", "n2"),
    router_by_hand("shard-a", "n1", http=8281, https=8641, stats=1951, sni=10560),
    router_by_hand("shard-b", "n1", http=8282, https=8642, stats=1952, sni=10560),
]
PORTS = {"n1": {7410, 7440, 49700, 8281, 8282}, "n2": {7440, 49700}}
IN_THE_MANIFESTS = {
    ("rollout", "stuck", 7410),
    ("port-unregistered", "stuck", 7410),
    ("port-ephemeral", "daemon", 49700),
    ("placement", "daemon", None),
    ("port-conflict", "shard-a shard-b", 10560),
}
ON_THE_HOSTS = {("port-undeclared", "lucky-a", 7440), ("port-conflict", "lucky-a lucky-b", 7440)}


def findings(run):
    ours = [f for f in run.findings() if f["workloads"] and all(key.startswith("audited/") for key in f["workloads"])]
    return {(f["check"], " ".join(sorted(f["workloads"])).replace("audited/", ""), f["port"]) for f in ours}


@pytest.fixture(scope="module")
def live(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    hosts = {node: lab.host_vars(node) for node in lab.nodes}
    with running(lab, "audited", WORKLOADS, PORTS):
        lab.kubectl("taint", "node", "n2", "dedicated=db:NoSchedule")
        try:
            inventory = write_inventory(folder, {"berth_save_snapshot": True}, hosts)
            return run_playbook("audit", inventory, folder, lab=lab).failed()
        finally:
            lab.kubectl("taint", "node", "n2", "dedicated-")


def test_with_a_kubeconfig_and_hosts(live):
    assert findings(live) >= IN_THE_MANIFESTS | ON_THE_HOSTS, live.output
    (luck,) = (finding for finding in live.findings("port-conflict") if finding["port"] == 7440)
    assert "in the program's settings.\n" in luck["fix"]
    listeners = set((live.out / "listeners.csv").read_text().splitlines())
    assert listeners >= {"n2,22,TCP,0.0.0.0,sshd,", "n1,8281,TCP,0.0.0.0,haproxy,audited/shard-a"}


def test_with_its_own_snapshot_and_registry(live, tmp_path):
    snapshot, registry = live.out / "snapshot.json", live.out / "reserved-ports.yml"
    assert PASSWORD not in snapshot.read_text()
    entries = {
        (entry["owner"], entry["port"]) for entry in yaml.safe_load(registry.read_text())["berth_reserved_ports"]
    }
    assert entries >= {("audited/stuck", 7410), ("audited/daemon", 49700), ("audited/lucky-a", 7440)}

    again = run_playbook("audit", None, tmp_path, "-e", f"berth_snapshot={snapshot}", "-e", f"@{registry}").failed()
    assert findings(again) >= {found for found in IN_THE_MANIFESTS if found[0] != "port-unregistered"}, again.output
    assert findings(again) >= ON_THE_HOSTS
    assert again.findings("input") == again.findings("port-unregistered") == []
