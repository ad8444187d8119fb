import pytest

from tests.unit.placement.support import HOSTNAME, Cluster, apart_from, app, brief, nodes, runs, with_fix


def rolling(surge=None, unavailable=None, field="rollingUpdate"):
    given = {"maxSurge": surge, "maxUnavailable": unavailable}
    return {field: {name: value for name, value in given.items() if value is not None}}


def config(*amounts):
    return {"kind": "DeploymentConfig", "strategy": rolling(*amounts, field="rollingParams")}


@pytest.mark.parametrize(
    ("count", "replicas", "fields", "severity"),
    [
        (1, 1, {"strategy": rolling(1, 0)}, "error"),
        (2, 1, {"strategy": rolling(1, 0)}, None),
        (3, 3, {"strategy": {}}, "error"),  # 25% of 3 rounds down to 0
        (4, 4, {"strategy": {}}, None),
        (2, 2, {"strategy": rolling("50%", "50%")}, None),
        (1, 1, {"strategy": rolling(0, "25%")}, None),
        (3, 1, {"strategy": rolling(0, "0%")}, "error"),
        (1, 1, {"strategy": {"type": "Recreate"}}, None),
        (1, 0, {"strategy": {}}, None),
        (1, 1, {"strategy": {}, "kind": "StatefulSet"}, None),
        (1, 1, config(), "error"),
        (1, 1, config(None, "25%"), None),
        (1, 1, config(None, 0), "error"),
        (4, 4, config(1, None), "error"),
        (1, 1, config(0, None), None),
        (2, None, {"strategy": {}}, None),
        (2, None, {"strategy": rolling("10%", 0)}, "error"),
        (2, None, {"strategy": {"type": "OnDelete"}}, None),
        (2, None, {"strategy": rolling(1, 0), "ports": [], "binds": [9440]}, "error"),
        (2, None, {"strategy": rolling(1, 0), "ports": []}, None),
        (1, 1, {"strategy": {}, "ports": [], "binds": [9440]}, "error"),
        (3, 1, {"strategy": {}, "ports": [], "binds": [9440]}, "warning"),
        (2, 2, {"strategy": {}, "ports": [], "affinity": apart_from("a")}, "error"),
        (2, 2, {"strategy": {}, "ports": [], "affinity": apart_from("a", matchLabelKeys=["pod-template-hash"])}, None),
        (0, 1, {"strategy": {}}, "warning"),
        (0, None, {"strategy": rolling(1, 0)}, "error"),
    ],
)
def test_an_update_must_be_able_to_finish_and_the_fix_lets_it(count, replicas, fields, severity):
    cluster, manifest = Cluster(*nodes(count)), app("a", replicas, **{"ports": [25565]} | fields)
    found = cluster.rollout(manifest)
    assert [one.severity for one in found] == [severity] * bool(severity)
    for one in found:
        assert cluster.rollout(with_fix(manifest, one)) == []


def test_the_message_shows_the_rounding():
    (found,) = Cluster(*nodes(1)).rollout(app("a", 1, [25565], strategy={}))
    assert found.cause == (
        "ns/a can never finish an update: it starts a new pod before it stops an old one"
        " (maxSurge 25%, maxUnavailable 25%, rounded down to 0), but the old pod holds 25565/TCP,"
        " and it has no spare node"
    )


def test_rivals_take_the_spare_node():
    ours = app("a", 2, [80], strategy={})
    assert Cluster(*nodes(5)).rollout(ours, app("b", 2, [80])) == []
    assert brief(Cluster(*nodes(4)).rollout(ours, app("b", 2, [80]))) == [("error", 80, "a", "n1 n2 n3 n4")]
    (found,) = Cluster(*nodes(3), *runs(app("b", 1, [80]), "n3")).rollout(ours)
    assert found.severity == "error"
    assert found.cause.endswith("its other nodes are taken by ns/b")


def test_a_rival_that_may_land_elsewhere_is_a_warning():
    cluster = Cluster(*nodes(2, {"pool": "x"}), *nodes(1, prefix="other"))
    ours = app("a", 1, [80], on={"pool": "x"}, strategy={})
    assert [one.severity for one in cluster.rollout(ours, app("b", 1, [80]))] == ["warning"]
    assert cluster.rollout(ours, app("b", 1, [80], on={HOSTNAME: "other1"})) == []
