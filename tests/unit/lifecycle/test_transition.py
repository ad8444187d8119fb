import random

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.transition import (
    check_transition,
    order_of,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Claim, Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.workload import Workload

FLEET = Fleet([Node("n1", {}), Node("n2", {})])


def shard(name, port, nodes=0b11, declared=True, kind="Deployment"):
    spec = {"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "25%"}}}
    claim = Claim("http", Socket(port), "written", "", Socket(port) if declared else None)
    manifest = {"kind": kind, "metadata": {"name": name}, "spec": spec}
    return Workload(kind, "ns", name, manifest, "", True, nodes.bit_count(), (claim,), nodes, running_on=nodes)


@pytest.mark.parametrize(
    ("old", "new", "waves", "paused"),
    [
        ([shard("a", 1), shard("b", 2)], [shard("a", 3), shard("b", 4)], [["a", "b"]], []),
        ([shard("a", 1), shard("b", 2)], [shard("a", 2), shard("b", 3)], [["b"], ["a"]], []),
        ([shard("a", 1), shard("b", 2)], [shard("a", 2), shard("b", 1)], [["a+b"]], []),
        ([shard("a", 1, 1), shard("b", 2, 2)], [shard("a", 2, 1), shard("b", 1, 2)], [["a", "b"]], []),
        ([shard("a", 1, 1), shard("b", 2, 1)], [shard("a", 2, 1), shard("b", 1, 1)], [["b"], ["a"]], ["ns/a"]),
        (
            [shard("a", 1, declared=False), shard("b", 2)],
            [shard("a", 2), shard("b", 1, declared=False)],
            [["b"], ["a"]],
            ["ns/a"],
        ),
        ([shard("a", 1, kind="DeploymentConfig")], [shard("a", 1)], [["a"]], ["ns/a"]),
    ],
    ids=[
        "apart",
        "chain",
        "swap",
        "swap on other nodes",
        "swap of single pods",
        "swap unseen by the scheduler",
        "kind",
    ],
)
def test_order(old, new, waves, paused):
    order = order_of(new, old)
    assert [["+".join(each.name for each in step.workloads) for step in wave] for wave in order] == waves
    assert [finding.cause.partition(" will pause")[0] for finding in check_transition(new, old, FLEET)] == paused


@pytest.mark.parametrize("seed", range(30))
def test_no_port_is_taken_before_it_is_free(seed):
    chance = random.Random(seed)
    old, new = ([shard(f"s{n}", port, 1) for n, port in enumerate(chance.sample(range(7), 6))] for _ in "ab")
    held = {each.name: each.claims[0].socket for each in old}
    for wave in order_of(new, old):
        for stopped in (each for step in wave for each in step.stop):
            held.pop(stopped.name, None)
        taken = {each.name: each.claims[0].socket for step in wave for each in step.workloads}
        assert not [name for name in taken for other in held if other != name and held[other] == taken[name]]
        held |= taken
    assert held == {each.name: each.claims[0].socket for each in new}
