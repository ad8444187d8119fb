"""The verdicts against a scheduler that tries every order and every choice of node."""

import random
from collections import Counter
from functools import cache
from itertools import combinations

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement import search
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.contention import Contention
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.matching import Matching, PodGroup

from tests.unit.placement.support import HOSTNAME, Cluster, apart_from, app, node, node_affinity, runs

NAMES = "abcde"


def random_case(seed, zones):
    """Each workload is (name, replicas, nodes, ports, names that it avoids, by which key)."""
    rng = random.Random(seed)
    zone_of = {f"n{number}": rng.choice("xyz") for number in range(rng.randint(2, 5))}
    names, workloads = NAMES[: rng.randint(2, 5)], []
    for name in names:
        eligible = sorted(rng.sample(sorted(zone_of), rng.randint(1, len(zone_of))))
        replicas = None if rng.random() < 0.1 else rng.randint(1, min(2, len(eligible)))
        ports = rng.sample(range(80, 86), rng.choice((0, 1, 1, 2, 2)))
        avoids = rng.sample(names, rng.randint(1, 2)) if rng.random() < 0.25 else []
        workloads.append((name, replicas, eligible, ports, avoids, "zone" if zones else HOSTNAME))
    while len(pods_in(workloads)) > 7 and len(workloads) > 2:
        workloads.pop()
    return zone_of, workloads


def manifest_of(workload):
    name, replicas, eligible, ports, avoids, key = workload
    affinity = node_affinity([(HOSTNAME, "In", *eligible)]) | (apart_from(*avoids, by=key) if avoids else {})
    return app(name, replicas, ports, affinity=affinity)


def pods_in(workloads):
    """For each pod, its workload and the nodes that it may take."""
    return [
        (workload, choices)
        for workload in workloads
        for choices in ([[name] for name in workload[2]] if workload[1] is None else [workload[2]] * workload[1])
    ]


def fits(zone_of, workload, on, placed):
    for other, there in placed:
        if on == there and set(workload[3]) & set(other[3]):
            return False
        for one, target in ((workload, other), (other, workload)):
            if target[0] in one[4] and (zone_of[on] == zone_of[there] if one[5] == "zone" else on == there):
                return False
    return True


def true_verdict(zone_of, workloads, held):
    """With the workloads that some order leaves a Pending pod."""
    pods = pods_in(workloads)

    @cache
    def endings(state):
        placed = [*held, *((pods[at][0], on) for at, on in enumerate(state) if on)]
        found = set()
        for at, (workload, choices) in enumerate(pods):
            # Replicas are alike, so they are placed in turn.
            if not state[at] and not (at and pods[at - 1] == pods[at] and not state[at - 1]):
                for on in choices:
                    if fits(zone_of, workload, on, placed):
                        found |= endings((*state[:at], on, *state[at + 1 :]))
        return frozenset(found or {frozenset(pods[at][0][0] for at, on in enumerate(state) if not on)})

    found = endings(("",) * len(pods))
    stranded = frozenset().union(*found)
    return "error" if all(found) else "warning" if stranded else "clean", stranded


def both_verdicts(seed, zones):
    zone_of, workloads = random_case(seed, zones)
    objects, held = [node(name, {"zone": zone}) for name, zone in zone_of.items()], []
    if seed % 3 == 0 and workloads[0][3]:
        holder = workloads.pop(0)
        held = [(holder, name) for name in holder[2][: holder[1]]]
        objects += runs(manifest_of(holder), *(name for _, name in held))
    cluster, manifests = Cluster(*objects), list(map(manifest_of, workloads))
    truth, stranded = true_verdict(zone_of, workloads, held)
    named = {key for one in cluster.conflicts(*manifests) + cluster.placement(*manifests) for key in one.workloads}
    assert {f"ns/{name}" for name in stranded} <= named, seed
    return cluster.verdict(*manifests), truth


def test_the_verdict_is_exact_where_pods_compete_for_single_nodes():
    seen = Counter()
    for seed in range(500):
        said, truth = both_verdicts(seed, zones=False)
        assert said == truth, random_case(seed, zones=False)
        seen[truth] += 1
    assert min(seen[verdict] for verdict in ("clean", "warning", "error")) > 100


def test_with_anti_affinity_by_zone_only_a_warning_is_ever_inexact():
    seen = Counter(both_verdicts(seed, zones=True) for seed in range(300))
    assert {said for said, truth in seen if said != truth} <= {"warning"}
    assert sum(count for (said, truth), count in seen.items() if said != truth) < 15


@pytest.mark.parametrize("with_nodes", [True, False])
def test_contention_agrees_with_can_meet(with_nodes):
    for seed in range(150):
        zone_of, workloads = random_case(seed, zones=seed % 2)
        known = [node(name, {} if zone == "z" else {"zone": zone}) for name, zone in zone_of.items()]
        cluster = Cluster(*known if with_nodes else ())
        placed = cluster.place(*map(manifest_of, workloads))
        contention = Contention(placed, (), cluster.placer)
        for at, one in enumerate(placed):
            expected = [other for other in placed if other is not one and cluster.placer.can_meet(one, other)]
            assert contention.named(contention.meeting(at, contention.all)) == expected, seed


def test_matching_places_as_many_as_halls_theorem_allows():
    rng = random.Random(1)
    for _ in range(400):
        groups = [PodGroup(rng.getrandbits(12) & rng.getrandbits(12), rng.randint(0, 3)) for _ in range(6)]

        def lack(subset):
            together = 0
            for group in subset:
                together |= group.nodes
            return sum(group.pods for group in subset) - together.bit_count()

        worst = max(lack(subset) for size in range(7) for subset in combinations(groups, size))
        matching = Matching(groups)
        assert matching.placed == sum(group.pods for group in groups) - worst
        assert lack([group for at, group in enumerate(groups) if matching.overfull >> at & 1]) == worst


def ring(replicas):
    """Five workloads, each sharing a port with the next. No three are all rivals, yet a node takes only two."""
    return [app(name, replicas, [80 + at, 80 + (at + 1) % 5]) for at, name in enumerate(NAMES)]


@pytest.mark.parametrize(
    ("replicas", "count", "verdict"), [(1, 2, "error"), (1, 3, "clean"), (2, 4, "error"), (2, 5, "warning")]
)
def test_a_ring_of_rivals_needs_more_nodes_than_any_one_port_shows(replicas, count, verdict):
    assert Cluster(*(node(f"n{number}") for number in range(count))).verdict(*ring(replicas)) == verdict


def test_a_search_that_gives_up_says_so(monkeypatch):
    monkeypatch.setattr(search, "_MOST_STEPS", 3)
    found = Cluster(node("n1"), node("n2")).conflicts(*ring(1))
    assert {(one.severity, one.unchecked) for one in found} == {("warning", True)}
    assert "too large to tell" in found[0].cause
