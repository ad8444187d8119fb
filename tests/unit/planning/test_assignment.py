import random
import re
from itertools import combinations

import pytest

from tests.unit.planning.support import operator, plan

POOLS = {f"{pool}{number}": {"pool": pool, "any": "yes"} for pool in "abc" for number in (1, 2)}


def random_shards(generator):
    shards = []
    for number in generator.sample(range(40), generator.randint(2, 9)):
        shard = {"name": f"s{number}", "selector": generator.choice(["pool=a", "pool=b", "pool=c", "any=yes"])}
        shard["ports"] = generator.choice([["auto", "auto"], [7000 + number, 7100 + number]])
        if generator.random() < 0.3:
            shard["stats_port"] = 1936 + number
        if generator.random() < 0.3:
            shard["metrics_port"] = "auto"
        shards.append(shard)
    return shards


@pytest.mark.parametrize("seed", range(40))
def test_no_two_claims_on_one_node_clash(seed):
    generator = random.Random(seed)
    operators = [operator(f"o{n}", ports={"metrics": "auto", "health": "127.0.0.1:auto"}) for n in range(3)]
    result = plan(random_shards(generator), POOLS, berth_operators=operators).clean()
    for one, other in combinations(result.plan.workloads, 2):
        if one.nodes & other.nodes:
            assert not set(result.ports[one.name].values()) & set(result.ports[other.name].values())
    assert all(len(set(ports.values())) == len(ports) >= 2 for ports in result.ports.values())


@pytest.mark.parametrize("seed", range(40))
def test_reordering_adding_or_removing_a_shard_moves_no_other(seed):
    generator = random.Random(seed)
    shards = random_shards(generator)
    first = plan(shards, POOLS).clean()
    assert plan(generator.sample(shards, len(shards)), POOLS).plan.objects == first.plan.objects

    fewer = plan(shards[1:], POOLS, lock=first.lock).clean()
    assert fewer.ports == {name: first.ports[name] for name in fewer.ports}
    more = plan([{"name": "a", "selector": "any=yes", "ports": "auto"}, *shards], POOLS, lock=first.lock).clean()
    assert {name: more.ports[name] for name in first.ports} == first.ports


def test_the_shard_on_port_80_gets_the_conventional_numbers():
    result = plan([{"name": "a", "ports": [8080, 8443]}, {"name": "z"}]).clean()
    assert result.ports["z"] == {"http": 80, "https": 443, "stats": 1936, "sni": 10444, "no-sni": 10443}
    assert result.ports["a"]["stats"] == 1937


@pytest.mark.parametrize("nodes", [POOLS, {}], ids=["nodes", "no node list"])
def test_numbers_are_reused_where_shards_cannot_meet(nodes):
    result = plan([{"name": "a", "selector": "pool=a"}, {"name": "b", "selector": "pool=b"}], nodes)
    assert result.ports["a"] == result.ports["b"]
    assert not result.findings("port-conflict")


def test_two_and_two_replicas_on_four_nodes_are_clean():
    assert plan([{"name": "a", "replicas": 2}, {"name": "b", "replicas": 2}], 4).problems == []


def test_only_written_ports_are_reported_and_the_fixes_work_together():
    shards = [{"name": name, "stats_port": 1936} for name in "abc"]
    conflicts = plan(shards).findings("port-conflict", "error")
    assert {finding.port for finding in conflicts} == {80, 443, 1936}
    for finding in conflicts:
        for position, key, number in re.findall(r"routers\[(\d)\] move.*\n\s+(\w+): (\d+)", finding.fix):
            shards[int(position)][key] = int(number)
    assert plan(shards).problems == []


def test_a_locked_port_gives_way_to_a_written_one_and_says_why():
    lock = {"default/a": {"stats": 1940}}
    result = plan([{"name": "a"}, {"name": "b", "ports": [8080, 8443], "stats_port": 1940}], lock=lock).clean()
    assert (result.ports["a"]["stats"], result.ports["b"]["stats"]) == (1936, 1940)
    (moved,) = result.findings("port-conflict", "warning")
    assert "from 1940" in moved.cause
    assert "default/b" in moved.cause


@pytest.mark.parametrize(
    ("locked", "check"), [(30500, "port-node-range"), (9100, "port-reserved"), (4000, "port-reserved")]
)
def test_a_locked_port_that_cannot_stay_moves(locked, check):
    variables = {"berth_reserved_ports": [4000], "openshift_release": "4.16"}
    result = plan([{"name": "a"}], lock={"default/a": {"stats": locked}}, **variables).clean()
    assert result.ports["a"]["stats"] == 1936
    assert [finding.port for finding in result.findings(check, "warning")] == [locked]


def test_reserved_and_ephemeral_numbers_are_passed_over():
    agents = [operator("agent", ports={"metrics": "auto"})]
    result = plan(berth_operators=agents, berth_reserved_ports=["9000-9020"], berth_source_port_range="9021-9400")
    assert 9400 < result.clean().ports["agent"]["metrics"] < 10000


def test_a_range_that_runs_out_is_a_finding():
    agents = [operator("agent", ports={"metrics": "auto"})]
    spilled = plan(berth_operators=agents, berth_reserved_ports=["9000-9999"]).clean()
    assert "9000-9999" in spilled.findings("port-conflict", "warning")[0].cause
    exhausted = plan(berth_operators=agents, berth_reserved_ports=["1024-65535"])
    assert "no port is free" in exhausted.findings("port-conflict", "error")[0].cause


def test_what_runs_wins_over_the_lock_and_holds_its_ports():
    shards = [{"name": "a"}, {"name": "b", "ports": "auto"}]
    running = plan(shards, lock={"default/a": {"stats": 1950, "sni": 10500}}).clean()
    again = plan(shards, lock={"default/a": {"stats": 1936}}, berth_snapshot=running.plan.objects).clean()
    assert again.ports == running.ports
    other = plan([{"name": "c", "ports": "auto"}], berth_snapshot=running.plan.objects).clean()
    taken = {number for ports in running.ports.values() for number in ports.values()}
    assert not taken & set(other.ports["c"].values())


def test_unmanaged_shards_keep_their_lock_entries():
    lock = {"default/router": {"stats": 1940}}
    assert plan(lock=lock, openshift_hosted_manage_router="false").lock == lock
