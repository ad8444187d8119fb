"""Drift, and entries that someone else takes over."""

import json

import pytest

from tests.cluster.apply_support import Checkout, auto, changes, linux_nodes, messages
from tests.cluster.hosts_support import by_hand
from tests.command import berth, berth_in
from tests.lab import Lab


@pytest.fixture(scope="module")
def cluster(lab_available):
    # A lab of its own: other tests' nodes would take its pods.
    with Lab.start(nodes=0) as lab:
        lab.apply(*linux_nodes())
        yield lab


def drift(ended):
    return sorted(finding["message"] for finding in ended.findings("warning") if finding["check"] == "drift")


def test_a_change_by_hand_is_reported_until_install_undoes_it(cluster, tmp_path):
    checkout = Checkout(cluster, tmp_path)
    shards = [{"name": "written", "ports": [8180, 8543]}, auto("assigned"), auto("tuned"), auto("scaled")]
    ports = checkout.run("install", shards).succeeded().ports
    cluster.kubectl("scale", "deployment/scaled", "--replicas=1")
    cluster.kubectl("rollout", "restart", "deployment/scaled")
    assert drift(berth_in(cluster, "audit", "-o", "json")) == []

    for name, old, new in (("written", 8180, 8190), ("assigned", ports["assigned"]["stats"], 1999)):
        spec = json.dumps(cluster.get("deployment", name)["spec"]["template"]["spec"]).replace(str(old), str(new))
        patch = f'[{{"op": "replace", "path": "/spec/template/spec", "value": {spec}}}]'
        cluster.kubectl("patch", "deployment", name, "--type=json", "-p", patch)
    cluster.kubectl("set", "env", "deployment/tuned", "ROUTER_THREADS=9")
    by = "it was changed outside the inventory by kubectl-patch"
    expected = [
        "Deployment default/tuned was changed outside the inventory by kubectl-set, in containers.env",
        f"the http port of default/written is 8190, but berth installed it as 8180: {by}",
        f"the stats port of default/assigned is 1999, but berth installed it as {ports['assigned']['stats']}: {by}",
    ]
    assert drift(berth_in(cluster, "audit", "-o", "json")) == expected
    berth_in(cluster, "snapshot", "--output", tmp_path / "saved.json")
    assert len(drift(berth("audit", "--snapshot", tmp_path / "saved.json", "-o", "json"))) == 2
    said = [message.partition("]: ")[2] for message in messages(checkout.run("preflight", shards), "drift", "warning")]
    assert [message for message in expected if message not in said] == []

    checkout.run("install", shards).succeeded()
    assert drift(berth_in(cluster, "audit", "-o", "json")) == []
    checkout.run("uninstall", shards).succeeded()


def test_an_entry_that_turns_unmanaged_is_neither_changed_nor_pruned_nor_uninstalled(cluster, tmp_path):
    checkout = Checkout(cluster, tmp_path)
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": {"a": "some-value"}}
    workload = by_hand("agent", {"ports": [{"containerPort": 7700}]}, kind="DaemonSet")
    entry = {"name": "agent", "namespace": "handed", "manifests": [workload, secret]}
    checkout.run("install", [auto("own")], berth_operators=[entry]).succeeded()

    def objects():
        found = cluster.get("daemonsets,secrets", "-n", "handed")["items"] + [cluster.get("namespace", "handed")]
        return [
            (o["metadata"]["uid"], o["metadata"].get("generation"), o["metadata"].get("deletionTimestamp"))
            for o in found
        ]

    before = objects()
    workload["spec"]["template"]["spec"]["containers"][0]["args"] = ["changed"]
    theirs = [entry | {"manifests": [workload], "managed": False}]
    run = checkout.run("install", [auto("own")], berth_operators=theirs, berth_prune=True).succeeded()
    assert (changes(run), run.ports["agent"], run.findings("ownership")) == ([], {"": 7700}, [])
    assert "agent" not in str(run.objects)
    run = checkout.run("uninstall", [auto("own")], berth_operators=theirs).succeeded()
    assert "delete Deployment default/own" in changes(run)
    assert (objects(), len(before)) == (before, 3)
