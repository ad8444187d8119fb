"""The resources check against the real scheduler, on seeded random cases of CPU, memory, pod count and priority.

As in test_scheduling.py, each case has nodes of its own, and berth reads what runs back from the cluster.
"""

import json
import random
from collections import Counter, defaultdict

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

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
from tests.unit.cluster_knowledge.support import main_container, of, planned
from tests.unit.placement.support import HOSTNAME, app, namespace, node

CASES = 60
PLAIN, TOLERANT = "resources", "resources-tolerant"
TOLERATIONS = json.dumps([{"key": "edge", "operator": "Exists"}])
NAMESPACES = [namespace(PLAIN), namespace(TOLERANT, {"scheduler.alpha.kubernetes.io/defaultTolerations": TOLERATIONS})]
CLASSES = [
    new_object("scheduling.k8s.io/v1", "PriorityClass", name, value=value, preemptionPolicy=policy)
    for name, value, policy in (
        ("low", -10, "PreemptLowerPriority"),
        ("high", 100, "PreemptLowerPriority"),
        ("patient", 100, "Never"),
    )
]


def random_pod(rng):
    def container(name):
        amounts = {"cpu": rng.choice(("100m", "300m", "0.5", "1")), "memory": rng.choice(("64Mi", "500M", "1Gi"))}
        stated = {resource: amount for resource, amount in amounts.items() if rng.random() < 0.75}
        return {"name": name, "image": "app", "resources": {rng.choice(("requests", "requests", "limits")): stated}}

    starting = [
        container(f"init{n}") | rng.choice(({}, {"restartPolicy": "Always"})) for n in range(rng.choice((0, 0, 0, 2)))
    ]
    spec = {"containers": [container("main")], "initContainers": starting, "terminationGracePeriodSeconds": 0}
    return spec | ({"priorityClassName": name_of(rng.choice(CLASSES))} if rng.random() < 0.5 else {})


def random_case(seed):
    rng, case = random.Random(seed), f"r{seed}"
    nodes, holders, manifests = [], [], []
    for number in range(rng.randint(1, 3)):
        capacity = {"cpu": rng.choice("23"), "memory": rng.choice(("2Gi", "3Gi")), "pods": rng.choice(("3", "110"))}
        taints = ["edge:NoSchedule"] if number and rng.random() < 0.2 else []
        nodes.append(node(f"{case}-n{number}", {CASE: case}, *taints) | {"status": {"capacity": capacity}})
        for position in range(rng.randint(0, 2)):
            spec = random_pod(rng) | {"nodeName": name_of(nodes[-1]), "initContainers": []}
            holders.append(new_object("v1", "Pod", f"{case}-{number}-{position}", PLAIN, spec=spec))
            holders[-1]["metadata"]["labels"] = {"app": f"{case}-holder"}
    for letter in "abc"[: rng.choice((1, 2, 2, 3))]:
        on = {CASE: case} | ({HOSTNAME: name_of(nodes[0])} if rng.random() < 0.15 else {})
        replicas, where = rng.choice((1, 1, 2, 3, None, None)), rng.choice((PLAIN, TOLERANT))
        manifests.append(app(f"{case}-{letter}", replicas, on=on, namespace=where, **random_pod(rng)))
        if replicas == 1 and rng.random() < 0.3:
            main_container(manifests[-1])["ports"] = [{"containerPort": 7000 + len(manifests)}]
    if seed % 4 == 0:
        # Few cases turn on priority by chance, so these have one workload and nodes with no CPU left.
        manifests = manifests[:1]
        manifests[0]["spec"]["template"]["spec"]["priorityClassName"] = rng.choice(("high", "high", "patient"))
        capacities = {name_of(one): one["status"]["capacity"]["cpu"] for one in nodes}
        for holder in {node_of(one): one for one in holders}.values():
            holder["spec"]["containers"][0]["resources"] = {"requests": {"cpu": capacities[node_of(holder)]}}
    return Case(case, nodes, holders, manifests)


def settled(api, manifests):
    """The pods, once all are made, the scheduler has judged each, and no preemption is under way."""
    wanted = {name_of(one): one["spec"]["replicas"] for one in manifests if not is_daemon(one)}
    for daemon in api.all("daemon_set"):
        wanted[name_of(daemon)] = (
            daemon["status"].get("observedGeneration") and daemon["status"]["desiredNumberScheduled"]
        )
    pods = api.all("pod")
    made = Counter(pod["metadata"]["labels"]["app"] for pod in pods)
    judged = (
        node_of(pod) or (pod["status"].get("conditions") and not pod["status"].get("nominatedNodeName")) for pod in pods
    )
    return all(made[name] == count for name, count in wanted.items()) and all(judged) and pods


def play(api, cases):
    for case in cases:
        case.nodes = [api.call("create", "node", one) for one in case.nodes]
        case.holders = [api.call("create", "pod", PLAIN, one) for one in case.holders]
    # The scheduler learns of nodes and of pods in order, so once this has a node it knows all of them.
    spare = api.call("create", "node", node("r-last", {CASE: "last"}) | {"status": {"capacity": {"pods": "1"}}})
    last = app("last", on={HOSTNAME: name_of(spare)}, namespace=PLAIN)
    api.create(last)
    wait_for(lambda: any(node_of(pod) == name_of(spare) for pod in api.all("pod")), "the scheduler to see the nodes")

    for case in cases:
        plan = planned(case.planned, [*NAMESPACES, *CLASSES, *case.nodes, *case.holders])
        case.findings = of(plan, "resources")
        case.eligible = {workload.name: set(plan.fleet.names(workload.nodes)) for workload in plan.workloads}
        for manifest in random.Random(case.name).sample(case.planned, len(case.planned)):
            api.create(manifest)
    manifests, seen = [manifest for case in cases for manifest in case.planned], []

    def at_rest():
        """A pod whose victim has just gone looks refused for a moment, so the same state has to be seen twice."""
        pods = settled(api, manifests)
        seen.append(pods and {pod["metadata"]["uid"]: node_of(pod) for pod in pods})
        return pods if seen[-2:] == [seen[-1]] * 2 else None

    by_case = defaultdict(lambda: defaultdict(list))
    for pod in wait_for(at_rest, "the scheduler to judge every pod", timeout=300):
        name = pod["metadata"]["labels"]["app"]
        by_case[name.partition("-")[0]][name].append(pod)
    for case in cases:
        case.pods = by_case[case.name]


@pytest.fixture(scope="module")
def cases(control_plane):
    return played(control_plane, [random_case(seed) for seed in range(CASES)], play, NAMESPACES, *CLASSES)


def test_a_plan_with_no_error_or_warning_schedules_whole(cases):
    assert_clean_plans_schedule_whole(cases)


def test_an_error_leaves_a_pod_pending(cases):
    failing = [case for case in cases if case.verdict == "error"]
    assert [case.name for case in failing if not case.has_pending_pod] == []
    assert len(failing) > CASES / 5


def test_a_pod_that_is_said_to_preempt_does(cases):
    preempting = [case for case in cases if case.verdict == "clean" and case.findings]
    print(f"{len(preempting)} cases fit only by preemption")
    assert all(len(case.pods[f"{case.name}-holder"]) < len(case.holders) for case in preempting)
    assert preempting


def test_default_tolerations_take_any_pod_but_a_daemons_to_a_tainted_node(cases):
    on_tainted = 0
    for case in cases:
        tainted = {name_of(one) for one in case.nodes if one["spec"].get("taints")}
        for name, eligible in case.eligible.items():
            landed = set(map(node_of, case.pods[name])) - {None}
            assert landed <= eligible, name
            on_tainted += bool(landed & tainted)
    assert on_tainted
