import pytest

from tests.unit.fixes.pasting import edits_in
from tests.unit.placement.support import (
    HOSTNAME,
    Cluster,
    apart_from,
    app,
    brief,
    node,
    node_affinity,
    nodes,
    pods_of,
    runs,
)


def shard(name, http, https, stats, tag="4.9", **fields):
    manifest = app(name, ports=[http, https, stats], **fields)
    env = {"ROUTER_SERVICE_HTTP_PORT": http, "ROUTER_SERVICE_HTTPS_PORT": https, "STATS_PORT": stats}
    manifest["spec"]["template"]["spec"]["containers"][0] |= {
        "name": "router",
        "image": f"quay.io/openshift/origin-haproxy-router:{tag}",
        "env": [{"name": variable, "value": str(number)} for variable, number in env.items()],
    }
    return manifest


@pytest.mark.parametrize(
    ("count", "replicas", "expected"),
    [
        (4, (2, 2), []),
        (3, (2, 2), [("error", 80, "a b", "n1 n2 n3")]),
        (2, (1, 1, 1), [("error", 80, "a b c", "n1 n2")]),
        (2, (None, 1), [("error", 80, "a b", "n1 n2")]),
        (1, (1, 0), []),
        (1, (2,), []),  # too few nodes for one workload is for placement to say
    ],
)
def test_a_declared_port_needs_a_node_for_each_pod(count, replicas, expected):
    planned = [app(name, number, [80]) for name, number in zip("abc", replicas, strict=False)]
    assert brief(Cluster(*nodes(count)).conflicts(*planned)) == expected


def test_an_unlucky_order_is_a_warning_that_names_who_is_stranded():
    (found,) = Cluster(*nodes(2)).conflicts(app("a", 1, [80]), app("b", 1, [80], on={HOSTNAME: "n1"}))
    assert brief([found]) == [("warning", 80, "a b", "n1")]
    assert found.message == (
        "berth_operators[1]: ns/a (1 replica, 2 nodes to choose from) and ns/b (1 replica, 1 node to choose from)"
        " each declare 80/TCP on n1, and an unlucky order of scheduling leaves a pod of ns/b Pending"
    )
    assert found.fix == "Move 80 of b.\nOr give them selectors that share no node."


def test_there_is_one_finding_for_each_port_and_group():
    cluster = Cluster(*nodes(2, {"pool": "x"}, "x"), *nodes(1, {"pool": "y"}, "y"))
    planned = [app(f"{pool}{at}", 1, [80, 443, 1936 + at], on={"pool": pool}) for pool in "xy" for at in range(6)]
    found = cluster.conflicts(*planned)
    assert [(one.port, len(one.workloads), one.nodes) for one in found] == [
        (80, 6, ("x1", "x2")),
        (443, 6, ("x1", "x2")),
        (80, 6, ("y1",)),
        (443, 6, ("y1",)),
    ]
    assert "Do the same, with a port for each, for ns/x4 and ns/x5." in found[0].fix


def test_whoever_takes_a_node_by_anti_affinity_is_named_too():
    third = app("c", 1, on={HOSTNAME: "n2"}, affinity=apart_from("a", "b"))
    (found,) = Cluster(*nodes(2)).conflicts(app("a", 1, [80]), app("b", 1, [80]), third)
    assert brief([found]) == [("error", 80, "a b c", "n1 n2")]
    assert "anti-affinity bring in ns/c" in found.cause


def test_a_second_node_exporter_meets_the_platforms_own():
    own = app("node-exporter", None, [9100], namespace="openshift-monitoring")
    for existing in (runs(own, "n1", "n2", "n3", "n4"), [own], pods_of(own, "n1", "n2", "n3", "n4")):
        (found,) = Cluster(*nodes(4), *existing).conflicts(app("second", None, [9100]))
        assert brief([found]) == [("error", 9100, "second node-exporter", "n1 n2 n3 n4")]
        assert found.fix.startswith("Move 9100 of second.\nOr")


def test_a_holder_closes_only_the_nodes_that_its_pods_are_on():
    cluster = Cluster(*nodes(3), *runs(app("old", 1, [80]), "n1"))
    assert cluster.conflicts(app("new", 2, [80])) == []
    assert cluster.conflicts(app("new", 1, [80], on={HOSTNAME: "n2"})) == []
    assert brief(cluster.conflicts(app("new", 3, [80]))) == [("error", 80, "new old", "n1")]


def test_what_is_wrong_between_holders_is_not_the_plans_fault():
    holders = [app(name, 1, [80], on={HOSTNAME: "n1"}) for name in "xy"] + [app(name, binds=[9440]) for name in "uv"]
    assert Cluster(*nodes(2), *holders).conflicts(app("new", 1, [80], on={HOSTNAME: "n2"})) == []


def test_an_old_pod_holds_its_port_only_where_it_is():
    cluster = Cluster(*nodes(2), app("old", 1, [81]), *pods_of(app("old", 1, [80]), "n1"))
    assert cluster.conflicts(app("new", 1, [80])) == []
    assert brief(cluster.conflicts(app("new", None, [80]))) == [("error", 80, "new old", "n1")]


@pytest.mark.parametrize("count", [1, 3])
def test_two_operators_default_to_one_health_port(count):
    (found,) = Cluster(*nodes(count)).conflicts(app("a", binds=[9440]), app("b", binds=[9440]))
    assert (found.severity, found.port, len(found.nodes)) == ("error", 9440, count)
    assert "not declared, by" in found.cause
    assert found.fix.startswith("Move 9440 of b.")


def at(address, port=53, protocol="TCP"):
    return {"containerPort": port, "hostIP": address, "protocol": protocol}


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        ({"ports": [9440]}, {"binds": [9440]}, "error"),
        ({"binds": ["127.0.0.1:9440"]}, {"binds": [9440]}, "error"),
        ({"binds": ["127.0.0.1:9440"]}, {"binds": ["127.0.0.2:9440"]}, "clean"),
        ({"ports": [at("", 53, "UDP")]}, {"binds": [53]}, "clean"),
        ({"ports": [at("::")]}, {"ports": [at("10.0.0.1")]}, "error"),  # the scheduler knows no IPv6 wildcard
        ({"ports": [at("10.0.0.2")]}, {"ports": [at("10.0.0.1")]}, "clean"),
        ({"ports": [80], "binds": [9440]}, {"ports": [80], "binds": [9440]}, "clean"),
        ({"binds": [9440], "affinity": apart_from("b")}, {"binds": [9440]}, "clean"),
        ({"binds": [9440], "affinity": apart_from("b")}, {"binds": [9440], "namespace": "far"}, "error"),
        ({"binds": [9440], "affinity": apart_from("b", by="absent")}, {"binds": [9440]}, "error"),
        ({"binds": [9440], "on": {HOSTNAME: "n1"}}, {"binds": [9440], "on": {HOSTNAME: "n2"}}, "clean"),
        ({"binds": [9440], "hostNetwork": False}, {"binds": [9440]}, "clean"),
    ],
)
def test_a_clash_that_the_scheduler_cannot_see_is_an_error_wherever_they_may_meet(one, other, verdict):
    assert Cluster(*nodes(3)).verdict(app("a", **one), app("b", **other)) == verdict


def test_a_running_holder_may_come_to_any_of_its_nodes():
    cluster = Cluster(*nodes(2), *runs(app("old", binds=[9440]), "n1"))
    found = cluster.conflicts(app("new", ports=[9440], on={HOSTNAME: "n2"}))
    assert brief(found) == [("error", 9440, "new old", "n2")]


def test_routers_on_one_node_share_their_internal_tls_ports_up_to_4_9():
    found = Cluster(node("n1")).conflicts(shard("a", 80, 443, 1936), shard("b", 7080, 7443, 1937))
    assert brief(found) == [("error", 10443, "a b", "n1"), ("error", 10444, "a b", "n1")]
    assert "serve each other's traffic" in found[0].cause
    assert Cluster(node("n1")).conflicts(shard("a", 80, 443, 1936, "4.10"), shard("b", 7080, 7443, 1937, "4.10")) == []


def test_two_sockets_of_one_pod():
    assert brief(Cluster(node("n1")).conflicts(app("a", binds=[9440, "127.0.0.1:9440"]))) == [
        ("error", 9440, "a", "n1")
    ]
    assert brief(Cluster().conflicts(shard("a", 80, 10443, 1936))) == [("error", 10443, "a", "")]
    assert Cluster(node("n1")).conflicts(app("a", ports=[at("", 8301), at("", 8301, "UDP")])) == []


def test_replicas_of_one_workload_meet_unless_something_parts_them():
    cluster = Cluster(*nodes(3))
    (found,) = cluster.conflicts(app("a", 2, binds=[9440]))
    assert found.severity == "error"
    assert [edit["value"] for edit in edits_in(found)] == [
        {"name": "health", "containerPort": 9440, "hostPort": 9440, "protocol": "TCP"}
    ]
    for parted in (
        app("a", 2, [80], [9440]),
        app("a", 2, binds=[9440], affinity=apart_from("a")),
        app("a", None, binds=[9440]),
    ):
        assert cluster.conflicts(parted) == []


@pytest.mark.parametrize(
    ("one", "other", "severity"),
    [
        ({"on": {"type": "r1"}}, {"on": {"type": "r2"}}, None),
        ({"on": {"type": "r1"}}, {"affinity": node_affinity([("type", "NotIn", "r1")])}, None),
        ({"on": {"type": "r1"}}, {"on": {"type": "r1"}}, "warning"),
        ({"replicas": None, "on": {"type": "r1"}}, {"on": {"zone": "x"}}, "warning"),
        ({"replicas": None}, {"tolerations": [{"operator": "Exists"}]}, "warning"),
        ({"replicas": None}, {"on": {"zone": "x"}}, "error"),
        ({"replicas": None, "on": {"type": "r1"}}, {"replicas": None, "on": {"zone": "x"}}, "error"),
        ({"on": {HOSTNAME: "n1"}}, {"on": {HOSTNAME: "n1"}}, "error"),
    ],
)
def test_with_no_node_list_only_selectors_tell(one, other, severity):
    declared = Cluster().conflicts(app("a", ports=[80], **one), app("b", ports=[80], **other))
    assert [(found.severity, found.unchecked) for found in declared] == [(severity, severity == "warning")] * bool(
        severity
    )
    undeclared = Cluster().conflicts(app("a", binds=[80], **one), app("b", binds=[80], **other))
    assert [found.severity for found in undeclared] == ["error"] * bool(severity)
