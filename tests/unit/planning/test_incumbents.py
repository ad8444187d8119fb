"""Plans for a cluster in which the workloads already run."""

import copy

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.preparation import prepare
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.load_balancer import haproxy_config

from tests.unit.planning.support import INFRA, plan

CORDONED = {"unschedulable": True}
TAINTED = {"taints": [{"key": "repair", "effect": "NoSchedule"}]}


def cluster(shards, first_node=None, pods_on=(), inventory="0123456789ab"):
    objects = copy.deepcopy(plan(shards, 2).clean().plan.objects)
    for obj in objects:
        obj["metadata"]["labels"]["berth.openshift/inventory"] = inventory
    for name, spec in (("n1", first_node or {}), ("n2", {})):
        objects.append({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": INFRA}, "spec": spec})
    deployment = next(obj for obj in objects if obj["kind"] == "Deployment")
    for node in pods_on:
        owner = {"kind": "ReplicaSet", "name": "a-5d4f", "controller": True}
        labels = {"router": "a", "pod-template-hash": "5d4f"}
        metadata = {"name": f"a-{node}", "namespace": "default", "labels": labels, "ownerReferences": [owner]}
        spec = deployment["spec"]["template"]["spec"] | {"nodeName": node}
        objects.append({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    return objects


@pytest.mark.parametrize(
    ("first_node", "pod_on", "stays_open"),
    [(CORDONED, "n1", True), (CORDONED, "n2", True), (TAINTED, "n1", True), (TAINTED, "n2", False)],
)
def test_maintenance_closes_no_port_and_takes_no_server_away(first_node, pod_on, stays_open):
    shards = [{"name": "a", "replicas": 1}]
    result = plan(shards, 2, berth_snapshot=cluster(shards, first_node, [pod_on]))
    assert result.problems == []
    assert bool(prepare(result.plan, {"n1": "n1"}, (), ())["n1"]["open"]) == stays_open
    assert ("server n1 " in haproxy_config(result.plan)) == stays_open


@pytest.mark.parametrize(
    ("first_node", "pods_on", "reason"),
    [
        (CORDONED, ["n1", "n2"], None),
        (CORDONED, ["n2"], "cordoned"),
        ({"taints": [{"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}]}, ["n1", "n2"], "not ready"),
        ({"taints": [{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}]}, [], "disk-pressure"),
    ],
)
@pytest.mark.parametrize("keys", [{}, {"replicas": 2}])
def test_maintenance_changes_no_manifest_and_blocks_nothing(first_node, pods_on, reason, keys):
    shards = [{"name": "a", **keys}]
    result = plan(shards, 2, berth_snapshot=cluster(shards, first_node, pods_on))
    assert result.plan.objects == plan(shards, 2, berth_snapshot=cluster(shards)).plan.objects
    waits = f"openshift_hosted_routers[0]: default/a goes without 1 of its 2 pods while it waits for n1 ({reason})"
    assert result.problems == ([("placement", "warning", waits)] if reason else [])


def test_a_taint_that_scales_a_shard_down_is_a_warning():
    shards = [{"name": "a"}]
    (finding,) = plan(shards, 2, berth_snapshot=cluster(shards, TAINTED, ["n1", "n2"])).findings("placement")
    assert (finding.severity, finding.nodes) == ("warning", ("n1",))
    assert "from 2 to 1 pod" in finding.cause


@pytest.mark.parametrize(("inventory", "is_found"), [("0123456789ab", True), ("production", False)])
def test_only_an_id_that_berth_made_up_is_found_again(inventory, is_found):
    shards = [{"name": "a"}, {"name": "b", "ports": "auto"}]
    result = plan(shards[:1], 2, berth_snapshot=cluster(shards, inventory=inventory), berth_prune=True)
    assert (result.plan.inventory_id == inventory) == is_found
    assert [holder.name for holder in result.plan.holders] == ([] if is_found else ["b"])


def test_adoption_says_how_to_remove_the_former_owners_rules():
    shards = [{"name": "a"}]
    result = plan(shards, 2, berth_snapshot=cluster(shards), berth_inventory_id="ours", berth_adopt=True)
    assert "berth_inventory_id: 0123456789ab" in result.findings("ownership", "warning")[0].fix


@pytest.mark.parametrize(("nodes", "has_gap"), [("n1", True), ("n1,n2", False)])
def test_a_single_replica_is_renumbered_without_a_gap_where_it_has_a_spare_node(nodes, has_gap):
    shards = [{"name": "a", "replicas": 1}]
    objects = cluster(shards, pods_on=["n1"])
    for node in (obj for obj in objects if obj["kind"] == "Node"):
        node["metadata"]["labels"] = INFRA | {"name": node["metadata"]["name"]}
    result = plan([shards[0] | {"ports": [81, 444], "selector": f"name in ({nodes})"}], 2, berth_snapshot=objects)
    assert ["has a gap" in finding.cause for finding in result.findings("rollout")] == [True] * has_gap
