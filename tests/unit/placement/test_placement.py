import pytest

from tests.unit.placement.support import (
    HOSTNAME,
    REQUIRED,
    ROLE,
    Cluster,
    apart_from,
    app,
    brief,
    namespace,
    node,
    node_affinity,
    nodes,
    runs,
    with_fix,
)

SELECTOR = "openshift.io/node-selector"
MIXED = Cluster(
    node("big", {"cores": "16", "ssd": ""}),
    node("cordoned", unschedulable=True),
    node("db", {}, "dedicated=db:NoSchedule"),
    node("down") | {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}},
    node("small", {"cores": "2"}, "slow:PreferNoSchedule"),
)


@pytest.mark.parametrize(
    ("pod", "expected"),
    [
        ({}, "big small"),
        ({"replicas": None}, "big cordoned small"),
        ({"tolerations": [{"operator": "Exists"}]}, "big cordoned db down small"),
        ({"tolerations": [{"key": "dedicated", "value": "db"}]}, "big db small"),
        ({"tolerations": [{"key": "dedicated", "value": "web"}]}, "big small"),
        ({"on": {"ssd": ""}}, "big"),
        ({"affinity": node_affinity([("cores", "Lt", "4")])}, "small"),
        ({"affinity": node_affinity([("cores", "Lt", "4")], [("ssd", "Exists")])}, "big small"),
        ({"affinity": node_affinity([])}, ""),
        ({"nodeName": "db"}, "db"),
    ],
)
def test_eligible_nodes(pod, expected):
    assert " ".join(MIXED.nodes_of(app("a", **pod))) == expected


def test_a_selector_that_matches_nothing_lists_the_labels_that_exist():
    (found,) = Cluster(*nodes(30, {"region": "primary", "disk": "ssd"})).placement(app("a", on={"region": "infra"}))
    assert found.severity == "error"
    assert found.cause == (
        "ns/a has no node to run on: its selector region=infra matches none of the snapshot nodes,"
        " whose labels are region=primary and disk=ssd"
    )


@pytest.mark.parametrize(
    ("on", "words"),
    [
        ("db", "does not tolerate the taint dedicated=db:NoSchedule"),
        ("cordoned", "is cordoned"),
        ("down", "unreachable"),
    ],
)
def test_no_node_says_why(on, words):
    (found,) = MIXED.placement(app("a", on={HOSTNAME: on}))
    assert (found.severity, found.nodes) == ("error", (on,))
    assert words in found.cause


def test_nothing_is_asked_of_what_is_meant_to_have_no_pod():
    assert MIXED.placement(app("a", 0, on={"no": "node"})) == []
    assert MIXED.verdict(app("a", None, on={"kubernetes.io/os": "windows"})) == "clean"
    assert MIXED.verdict(app("a", None, on={"kubernetes.io/os": "linux"})) == "error"


def test_too_few_nodes_for_the_replicas():
    assert MIXED.placement(app("a", 3)) == []
    manifest = app("a", 3, [80])
    (found,) = MIXED.placement(manifest)
    assert brief([found]) == [("error", 80, "a", "big small")]
    assert found.fix.startswith("Give it more nodes, or in berth_operators[0] set:\n  replicas: 2\n")
    assert MIXED.placement(with_fix(manifest, found)) == []


def test_anti_affinity_by_zone_allows_a_pod_for_each_zone():
    cluster = Cluster(*nodes(2, {"zone": "x"}, "x"), *nodes(2, {"zone": "y"}, "y"))
    assert cluster.placement(app("a", 2, affinity=apart_from("a", by="zone"))) == []
    assert cluster.verdict(app("a", 3, affinity=apart_from("a", by="zone"))) == "error"
    assert cluster.verdict(app("a", 1, affinity=apart_from("b", by="zone")), app("b", 1)) == "clean"
    assert cluster.verdict(app("a", 1, affinity=apart_from("b", by="zone")), app("b", 2, [80])) == "warning"
    assert cluster.verdict(app("a", 1, affinity=apart_from("b", by="zone")), app("b", 3, [80])) == "error"


def test_a_holders_anti_affinity_closes_its_node():
    cluster = Cluster(node("n1"), *runs(app("old", affinity=apart_from("new")), "n1"))
    assert brief(cluster.placement(app("new"))) == [("error", None, "new old", "n1")]
    assert cluster.conflicts(app("new")) == []


def test_a_node_plugin_with_no_tolerations():
    cluster, plugin = Cluster(node("n1"), node("n2", {}, "dedicated=db:NoSchedule")), app("plugin", None)
    (found,) = cluster.placement(plugin)
    assert brief([found]) == [("warning", None, "plugin", "n2")]
    assert found.cause.endswith("on n2, it does not tolerate the taint dedicated=db:NoSchedule")
    assert cluster.placement(with_fix(plugin, found)) == []


def test_the_clusters_default_selector_narrows_a_daemon_set():
    fleet = [node(role, {"role": role}) for role in ("master", "infra", "app")]
    options = {"platform": "openshift", "default_selector": {"role": "app"}}
    (found,) = Cluster(*fleet, **options).placement(app("a", None))
    assert brief([found]) == [("warning", None, "a", "infra master")]
    assert "the cluster's default node selector role=app" in found.cause
    assert f'--overwrite {SELECTOR}=""' in found.fix
    assert Cluster(*fleet, namespace("ns", {SELECTOR: ""}), **options).placement(app("a", None)) == []


def test_the_canary_as_it_was_and_as_it_was_fixed():
    fleet = [
        node(f"{role}{number}", {ROLE + role: "", "kubernetes.io/os": "linux"}, *[f"{ROLE}{role}:NoSchedule"] * tainted)
        for role, count, tainted in (("master", 3, True), ("worker", 4, False), ("infra", 2, True))
        for number in range(count)
    ]
    scheduler = {
        "kind": "Scheduler",
        "metadata": {"name": "cluster"},
        "spec": {"defaultNodeSelector": f"{ROLE}worker="},
    }
    canary, cover = app("canary", None, on={"kubernetes.io/os": "linux"}), (f"{ROLE}worker", f"{ROLE}infra")
    broken = Cluster(*fleet, scheduler, namespace("ns"), platform="openshift")
    error, note = broken.placement(canary, must_cover=cover)
    assert (error.severity, error.nodes, note.severity) == ("error", ("infra0", "infra1"), "info")
    assert "default node selector" in error.cause
    assert f"taint {ROLE}infra:NoSchedule" in error.cause

    fixed, canary = (
        Cluster(*fleet, scheduler, namespace("ns", {SELECTOR: ""}), platform="openshift"),
        with_fix(canary, error),
    )
    assert len(fixed.nodes_of(canary)) == 6
    for must_cover in (cover, ()):
        assert brief(fixed.placement(canary, must_cover=must_cover)) == [
            ("info", None, "canary", "master0 master1 master2")
        ]


@pytest.mark.parametrize(
    ("fields", "cover", "severity", "words"),
    [
        ({"replicas": None, "on": {HOSTNAME: "n1"}}, "role", "error", "on n2, its own selector"),
        ({"replicas": None, "on": {HOSTNAME: "n1"}}, "n2", "error", "misses 1 node of must_cover"),
        ({"replicas": None}, "rule", "warning", "matches none of the nodes"),
        ({"replicas": 1}, "role", "error", "must cover 2 nodes, but has 1 replica"),
    ],
)
def test_must_cover(fields, cover, severity, words):
    (found,) = Cluster(*nodes(2, {"role": "x"})).placement(app("a", **fields), must_cover=(cover,))
    assert found.severity == severity
    assert words in found.cause


@pytest.mark.parametrize("fleet", [[], nodes(1, {"role": "app"})])
@pytest.mark.parametrize(
    ("annotation", "pod", "words"),
    [
        ("role=app", {"on": {"role": "infra"}}, "role=infra contradicts the node selector role=app of namespace ns"),
        ("role!=app", {}, "is not a list of key=value"),
        ("", {"on": {"a": "b"}, "affinity": node_affinity([("a", "DoesNotExist")])}, "contradicts itself"),
    ],
)
def test_a_hopeless_selector_needs_no_node_list(fleet, annotation, pod, words):
    (found,) = Cluster(*fleet, namespace("ns", {SELECTOR: annotation}), platform="openshift").placement(app("a", **pod))
    assert found.severity == "error"
    assert words in found.cause


def test_a_rule_that_is_not_judged_is_said_to_be_so():
    (found,) = MIXED.placement(app("a", affinity={"podAffinity": {REQUIRED: [{"topologyKey": HOSTNAME}]}}))
    assert (found.severity, found.unchecked) == ("info", True)
