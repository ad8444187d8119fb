"""Room and admission, judged from what runs."""

import json

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.stock import stock_sccs
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.requests import request_of

from tests.unit.admission.support import RBAC, grant
from tests.unit.cluster_knowledge.support import (
    audited,
    machine,
    main_container,
    of,
    planned,
    server,
    severities,
    unchecked,
)
from tests.unit.placement.support import HOSTNAME, app, namespace, node, nodes, pods_of, runs

SMALL = [machine(name, allocatable={"cpu": "1", "memory": "1Gi", "pods": "3"}) for name in ("n1", "n2")]


def asking(name, cpu, replicas=1, **pod):
    manifest = app(name, replicas, **pod)
    main_container(manifest)["resources"] = {"requests": {"cpu": cpu}}
    return manifest


def test_a_running_workload_is_judged_from_where_its_pods_are():
    free, pinned = app("a", ports=[80]), app("b", ports=[80], on={HOSTNAME: "n1"})
    verdicts = [
        severities(planned([free, pinned], [*nodes(2), *running]), "port-conflict")
        for running in ([], runs(free, "n2"), runs(free, "n1"), runs(app("a", ports=[81]), "n1"))
    ]
    assert verdicts == ["warning", "", "error", "warning"]


def test_more_replicas_of_a_running_workload_meet_their_rivals():
    cluster = [*nodes(2), *runs(app("a", ports=[80]), "n1"), *runs(app("other", ports=[80]), "n2")]
    assert severities(planned([app("a", 2, [80])], cluster), "port-conflict") == "error"


@pytest.mark.parametrize(("replicas", "expected"), [(1, ("n1",)), (None, ())])
def test_a_namespaces_default_tolerations(replicas, expected):
    added = json.dumps([{"key": "edge", "operator": "Exists"}])
    tolerant = namespace("ns", {"scheduler.alpha.kubernetes.io/defaultTolerations": added})
    result = planned([app("a", replicas)], [node("n1", {}, "edge:NoSchedule"), tolerant])
    assert result.fleet.names(result.workloads[0].nodes) == expected


@pytest.mark.parametrize(("version", "expected"), [("v1.32.4", "error"), ("v1.34.0", "")])
def test_only_a_recent_scheduler_sees_a_sidecars_ports(version, expected):
    sidecar = {"name": "side", "image": "a", "restartPolicy": "Always", "ports": [{"containerPort": 8000}]}
    cluster = [machine(name, kubeletVersion=version) for name in ("n1", "n2")]
    assert severities(planned([app("a", 2, initContainers=[sidecar])], cluster), "port-conflict") == expected


def test_a_pods_request():
    def container(cpu, **fields):
        return {"resources": {"limits": {"cpu": cpu}}, **fields}

    starting = [container("100m", restartPolicy="Always"), container("1")]
    assert request_of({"initContainers": starting, "containers": [container(0.5)]}) == (1100, 0, 1)
    assert request_of({"initContainers": starting, "containers": [container(2)], "overhead": {"cpu": "1m"}})[0] == 2101


@pytest.mark.parametrize(
    ("manifests", "running", "expected"),
    [
        ([asking("a", "400m", None)], [asking("old", "600m")], ""),
        ([asking("a", "401m", None)], [asking("old", "600m")], "error"),
        ([asking("a", "401m", None, priorityClassName="system-node-critical")], [asking("old", "600m")], "info"),
        ([asking("a", "401m", 2)], [asking("old", "600m")], ""),
        ([asking("a", "401m", 3)], [asking("old", "600m")], "error"),
        ([asking("a", "900m", None)], [asking("a", "800m", None)], ""),
        ([asking("a", "600m", None), asking("b", "600m", None)], [], "error error"),
        ([asking("a", "600m"), asking("b", "600m", on={HOSTNAME: "n1"})], [], "warning"),
        ([app("a", None)], [app("x"), app("y"), app("z")], "error"),
    ],
)
def test_room_for_cpu_and_pods(manifests, running, expected):
    cluster = [*SMALL, *(obj for manifest in running for obj in runs(manifest, "n1"))]
    assert severities(planned(manifests, cluster), "resources") == expected


def test_the_wording_of_no_room_in_an_audit():
    daemon = asking("a", "500m", None)
    (finding,) = of(audited([*SMALL, *runs(daemon, "n2"), *runs(asking("old", "600m"), "n1")]), "resources")
    assert finding.cause == "ns/a needs 500m of cpu for a new pod, but n1 has 400m cpu left, so a pod will stay Pending"


def test_what_is_unknown_about_room_is_not_checked():
    assert "no node's CPU" in unchecked(planned([app("a")], nodes(1)), "resources")
    assert "taken to be empty" in unchecked(planned([app("a")], SMALL), "resources")
    assert "PriorityClass high" in unchecked(planned([app("a", priorityClassName="high")], SMALL), "resources")


AGENT = app("agent", None, namespace="team", serviceAccountName="agent")
RUNNING = [machine(), namespace("team"), *runs(AGENT, "n1")]
SCCS = list(stock_sccs("4.16").values())
ADMIN = new_object(
    RBAC, "ClusterRoleBinding", "cluster-admin", roleRef={"kind": "ClusterRole", "name": "cluster-admin"}
)


@pytest.mark.parametrize(
    ("known", "expected", "reason"),
    [
        ([*SCCS, ADMIN, *grant("hostnetwork")], "", ""),
        ([*SCCS, ADMIN, *grant("nonroot")], "error", ""),
        ([*SCCS, ADMIN | {"metadata": {"name": "other"}}, *grant("nonroot")], "warning", ""),
        ([*SCCS, ADMIN, grant("hostnetwork")[1]], "", "bound to Role agent"),
        ([*SCCS], "", "no RoleBinding and ClusterRoleBinding objects"),
    ],
)
def test_an_audit_finds_pods_that_no_scc_would_admit_again(known, expected, reason):
    result = audited([*RUNNING, *known], berth_platform="openshift", openshift_release="4.16")
    assert severities(result, "scc") == expected
    assert reason in unchecked(result, "scc") if reason else not unchecked(result, "scc")


def test_an_audit_finds_pods_that_their_namespace_would_now_refuse():
    strict = namespace("team")
    strict["metadata"]["labels"] = {"pod-security.kubernetes.io/enforce": "baseline"}
    assert severities(audited([*RUNNING, strict]), "pod-security") == "error"
    assert "team" in unchecked(audited([machine(), *runs(AGENT, "n1")]), "pod-security")


@pytest.mark.parametrize(
    ("cluster", "name", "expected"),
    [
        ([machine(osImage="Talos (v1.9.0)")], "team", "warning"),
        ([machine(osImage="Talos (v1.9.0)")], "kube-system", ""),
        ([machine(osImage="Talos (v1.9.0)"), *pods_of(AGENT, "n1")], "team", ""),
        ([server("rke2", "--profile", "cis")], "team", "warning"),
        ([server("rke2")], "team", ""),
    ],
)
def test_a_distributions_default_level(cluster, name, expected):
    assert severities(planned([app("a", namespace=name)], [*cluster, namespace(name)]), "pod-security") == expected
