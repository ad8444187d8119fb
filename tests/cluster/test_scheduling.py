"""placement, port-conflict and rollout against the real scheduler and controllers, on seeded random cases.

Each case has nodes of its own, so all of them run at once. What a case calls its holder is scheduled first, and
berth reads it back from the cluster.
"""

import random
from collections import Counter, defaultdict

import pytest

from tests.cluster.scheduling_support import (
    CASE,
    Case,
    assert_clean_plans_schedule_whole,
    is_daemon,
    name_of,
    node_of,
    played,
)
from tests.lab import wait_for
from tests.unit.placement.support import HOSTNAME, ROLE, Cluster, apart_from, app, namespace, node, node_affinity

CASES = 200
PLAIN, NARROWED = "scheduling", "scheduling-narrowed"
NAMESPACES = [namespace(PLAIN), namespace(NARROWED, {"scheduler.alpha.kubernetes.io/node-selector": "tier=a"})]
UNDECLARED = 7440
TAINTS = (
    "dedicated=db:NoSchedule",
    "dedicated=edge:NoExecute",
    "slow:PreferNoSchedule",
    f"{ROLE}control-plane:NoSchedule",
    "node.kubernetes.io/not-ready:NoSchedule",
    "node.kubernetes.io/disk-pressure:NoSchedule",
    "node.kubernetes.io/network-unavailable:NoSchedule",
)
TOLERATIONS = (
    {"operator": "Exists"},
    {"operator": "Exists", "effect": "NoSchedule"},
    {"key": "dedicated", "operator": "Exists"},
    {"key": "dedicated", "value": "db"},
    {"key": "dedicated", "value": "edge", "effect": "NoSchedule"},
)
AFFINITIES = (
    [[("zone", "In", "x", "y")]],
    [[("zone", "NotIn", "x")]],
    [[("cores", "Gt", "2")]],
    [[("ssd", "Exists")], [("cores", "Lt", "8"), ("zone", "In", "z")]],
    [[("ssd", "DoesNotExist")]],
)


def random_node(rng, case, number):
    labels = {CASE: case, "zone": rng.choice("xyz"), "cores": rng.choice(("2", "4", "16")), "tier": rng.choice("aaab")}
    labels |= {"ssd": ""} if rng.random() < 0.5 else {}
    taints = rng.sample(TAINTS, 1) if rng.random() < 0.2 else []
    made = node(f"{case}-n{number}", labels, *taints, unschedulable=rng.random() < 0.05)
    return made | {"status": {"capacity": {"cpu": "4", "memory": "8Gi", "pods": "110"}}}


def random_port(rng):
    port = {"containerPort": rng.choice((7080, 7080, 7443, 7936)), "protocol": rng.choice(("TCP",) * 7 + ("UDP",))}
    address = rng.choice(("",) * 6 + ("127.0.0.1", "127.0.0.2"))
    return port | {"hostPort": port["containerPort"]} | ({"hostIP": address} if address else {})


def random_workload(rng, case, name, names, replicas, strategy=None):
    ports = {port["containerPort"]: port for port in (random_port(rng) for _ in range(rng.choice((0, 1, 1, 1, 2))))}
    affinity = node_affinity(*rng.choice(AFFINITIES)) if rng.random() < 0.35 else {}
    if rng.random() < 0.15:
        affinity |= apart_from(rng.choice(names), by=rng.choice((HOSTNAME, HOSTNAME, "zone")))
    manifest = app(
        name,
        replicas,
        list(ports.values()),
        [UNDECLARED] if rng.random() < 0.1 else [],
        {CASE: case} | ({"ssd": ""} if rng.random() < 0.1 else {}),
        strategy,
        namespace=NARROWED if rng.random() < 0.1 else PLAIN,
        affinity=affinity,
        tolerations=rng.sample(TOLERATIONS, rng.choice((0, 1, 1))),
        hostNetwork=rng.random() < 0.8,
    )
    manifest["spec"]["template"]["metadata"]["labels"][CASE] = case
    return manifest


def random_case(seed):
    rng, case = random.Random(seed), f"c{seed}"
    names = [f"{case}-{letter}" for letter in "abcd"[: rng.randint(2, 4)]]
    nodes = [random_node(rng, case, number) for number in range(rng.randint(2, 6))]
    # The first keeps the default strategy, and is updated in the end.
    planned = [random_workload(rng, case, names[0], names, rng.choice((1, 1, 2, 3)), {})]
    planned += [random_workload(rng, case, name, names, rng.choice((1, 1, 2, None))) for name in names[1:]]
    holders = [planned.pop()] if len(planned) > 2 and rng.random() < 0.6 else []
    return Case(case, nodes, holders, planned)


def play(api, cases):
    for case in cases:
        case.nodes = [api.call("create", "node", one) for one in case.nodes]
    # Once this has a node, the scheduler knows all of them.
    last = app("last", on={HOSTNAME: name_of(cases[-1].nodes[-1])}, namespace=PLAIN, tolerations=[TOLERATIONS[0]])
    api.create(last)
    wait_for(lambda: node_of(api.settled_pods([last])["last"][0]), "the scheduler to see the nodes")

    applied = [last, *(holder for case in cases for holder in case.holders)]
    for holder in applied[1:]:
        api.create(holder)
    pods = api.settled_pods(applied)
    existing = defaultdict(list)
    for obj in (*api.all("deployment"), *api.all("replica_set"), *api.all("daemon_set")):
        existing[obj["spec"]["template"]["metadata"]["labels"]["app"]].append(obj)
    for case in cases:
        held = [obj for holder in case.holders for obj in existing[name_of(holder)] + pods[name_of(holder)]]
        case.cluster = Cluster(*NAMESPACES, *case.nodes, *held)
        case.findings = case.cluster.conflicts(*case.planned) + case.cluster.placement(*case.planned)
        for manifest in random.Random(case.name).sample(case.planned, len(case.planned)):
            api.create(manifest)
        applied += case.planned
    pods = api.settled_pods(applied)
    for case in cases:
        placed_holders = {name_of(one): [pod for pod in pods[name_of(one)] if node_of(pod)] for one in case.holders}
        case.pods = placed_holders | {name_of(one): pods[name_of(one)] for one in case.planned}

    updated = [case for case in cases if case.verdict == "clean"]
    patch = {"spec": {"template": {"metadata": {"labels": {"updated": "true"}}}}}
    for case in updated:
        api.call("patch", "deployment", name_of(case.surging), case.surging["metadata"]["namespace"], patch)
    pods = api.settled_pods(applied, extra=len(updated))
    for case in updated:
        (case.surge_pod,) = (pod for pod in pods[name_of(case.surging)] if "updated" in pod["metadata"]["labels"])


@pytest.fixture(scope="module")
def cases(control_plane):
    return played(control_plane, [random_case(seed) for seed in range(CASES)], play, NAMESPACES)


def test_a_plan_with_no_error_or_warning_schedules_whole(cases):
    assert_clean_plans_schedule_whole(cases)


def test_without_a_finding_on_it_an_undeclared_port_is_opened_once_on_a_node(cases):
    shared = 0
    for case in cases:
        pods = [pod for pods in case.pods.values() for pod in pods if node_of(pod) and pod["spec"].get("hostNetwork")]
        planned = {name_of(one) for one in case.planned}
        opening = [pod for pod in pods if len(pod["spec"]["containers"]) > 1]
        per_node = Counter(map(node_of, opening))
        if any(per_node[node_of(pod)] > 1 for pod in opening if pod["metadata"]["labels"]["app"] in planned):
            assert UNDECLARED in {one.port for one in case.findings if one.severity == "error"}, case.name
            shared += 1
    print(f"{shared} cases opened an undeclared port twice on a node")
    assert shared


def lacks_room(case):
    """Errors that the scheduler cannot show are left out: an undeclared port, and a DaemonSet with no node."""
    daemons = {f"{one['metadata']['namespace']}/{name_of(one)}" for one in case.planned if is_daemon(one)}
    return any(
        one.severity == "error"
        and one.port != UNDECLARED
        and not (one.workloads[0] in daemons and "has no node" in one.cause)
        for one in case.findings
    )


def test_an_error_about_declared_ports_or_room_leaves_a_pod_pending(cases):
    crowded = [case for case in cases if lacks_room(case)]
    print(f"{len(crowded)} errors about declared ports or room")
    assert [case.name for case in crowded if not case.has_pending_pod] == []
    assert len(crowded) > CASES / 5


def test_daemon_sets_land_on_the_predicted_nodes(cases):
    whole = contested = 0
    for case in cases:
        rivalled = {
            key for one in case.findings if len(one.workloads) > 1 or "wants" in one.cause for key in one.workloads
        }
        for workload in case.cluster.place(*filter(is_daemon, case.planned)):
            predicted = set(case.cluster.fleet.names(workload.nodes))
            landed = set(map(node_of, case.pods[workload.name])) - {None}
            # Where berth has said that it competes for nodes, it may have lost some.
            assert landed <= predicted if workload.key in rivalled else landed == predicted, workload.key
            whole += workload.key not in rivalled
            contested += workload.key in rivalled
    print(f"{whole} DaemonSets on exactly their nodes, {contested} that compete on no other")
    assert whole > CASES / 6


def test_the_new_pod_of_an_update_is_pending_where_rollout_says_so(cases):
    seen = Counter()
    for case in (case for case in cases if case.surge_pod):
        found = [one.severity for one in case.cluster.rollout(*case.planned) if one.port != UNDECLARED]
        seen[found[0] if found else "clean", "placed" if node_of(case.surge_pod) else "Pending"] += 1
    print(sorted(seen.items()))
    assert not seen["clean", "Pending"]
    assert not seen["error", "placed"]
    assert seen["clean", "placed"]
    assert seen["error", "Pending"]
