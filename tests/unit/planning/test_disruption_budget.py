import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.unit.planning.support import INFRA, plan


def budgets(shard=None, **variables):
    objects = plan([{"name": "a", **(shard or {})}], 2, **variables).plan.objects
    return [obj for obj in objects if obj["kind"] == "PodDisruptionBudget"]


def theirs(name, **labels):
    return new_object("policy/v1", "PodDisruptionBudget", name, "default", spec={"selector": {"matchLabels": labels}})


def old_node():
    made = new_object("v1", "Node", "n1", status={"nodeInfo": {"kubeletVersion": "v1.26.3"}})
    made["metadata"]["labels"] = INFRA
    return made


def test_a_shard_can_always_lose_one_pod_and_any_that_crashes():
    (budget,) = budgets(berth_snapshot=[theirs("b", router="b")])
    assert budget["spec"] == {
        "selector": {"matchLabels": {"router": "a"}},
        "maxUnavailable": "25%",
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    }
    assert budgets(berth_snapshot=[budget]) == [budget]


@pytest.mark.parametrize(
    ("shard", "variables"),
    [
        ({"replicas": 1}, {}),
        ({}, {"openshift_release": "4.13"}),
        ({}, {"berth_router_kind": "DeploymentConfig"}),
        ({"replicas": 2}, {"berth_snapshot": [old_node()]}),
        ({}, {"berth_snapshot": [theirs("routers", router="a")]}),
        ({}, {"berth_snapshot": [theirs("everything")]}),
        ({}, {"berth_snapshot": [theirs("a", app="other")]}),
    ],
)
def test_there_is_none_where_it_could_block_a_drain_for_good(shard, variables):
    assert budgets(shard, **variables) == []
