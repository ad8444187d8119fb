"""What each edit does, and that doing it again changes nothing."""

import jmespath
import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.derived import Derived, derive

from tests.unit.edits.support import ENV, MAIN, POD, PORTS, deployment, edit, errors, port, run, var

A, B = var("A", "1"), var("B", "2")
HTTP, STATS = port("http", 80), port("stats", 1936, protocol="TCP")
FROM_SECRET = {"name": "A", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}
TOLERATION = {"key": "infra", "operator": "Exists"}
ROLLING = "spec.strategy.rollingUpdate"

# name: the edit, where to look, what is there
RULES = {
    "put": (edit("put", "spec.replicas", 3), "spec.replicas", 3),
    "put makes its parents": (
        edit("put", f"{MAIN}.resources.limits.memory", "2G"),
        f"{MAIN}.resources.limits",
        {"memory": "2G"},
    ),
    "put replaces a dictionary": (edit("put", "metadata.labels", {"a": "b"}), "metadata.labels", {"a": "b"}),
    "put reorders a list": (edit("put", ENV, [B, A]), ENV, [B, A]),
    "put with curr_value": (edit("put", "spec.replicas", 3, curr_value="1"), "spec.replicas", 3),
    "update merges a dictionary": (
        edit("update", "metadata.labels", {"a": 1}),
        "metadata.labels",
        {"app": "router", "a": "1"},
    ),
    "action in capitals": (edit(" PUT", "spec.replicas", 3), "spec.replicas", 3),
    "negative index": (edit("put", f"{POD}.containers[-1].image", "x"), f"{POD}.containers[1].image", "x"),
    "quoted segment": (edit("put", 'metadata.annotations."a.io/b"', "c"), "metadata.annotations", {"a.io/b": "c"}),
    "bracketed segment": (edit("put", "metadata.annotations['a.io/b']", "c"), "metadata.annotations", {"a.io/b": "c"}),
    "rest of a label": (edit("put", "metadata.labels.a.io/b", True), 'metadata.labels."a.io/b"', "true"),
    "rest of a selector": (
        edit("put", f"{POD}.nodeSelector.k8s.io/infra", None),
        f"{POD}.nodeSelector",
        {"k8s.io/infra": ""},
    ),
    "rest of a resource": (
        edit("put", f"{MAIN}.resources.limits.a.com/gpu", 1),
        f"{MAIN}.resources.limits",
        {"a.com/gpu": 1},
    ),
    "filter": (edit("append", f"{POD}.containers[?name=='logs'].env", A), f"{POD}.containers[*].env", [[A, B], [A]]),
    "filter on a number": (
        edit("put", f"{PORTS}[?containerPort==`80`].containerPort", 81),
        PORTS,
        [port("http", 81), STATS],
    ),
    "filter that renames": (edit("put", f"{ENV}[?name=='A'].name", "C"), ENV, [var("C", "1"), B]),
    "every entry": (edit("put", f"{POD}.containers[*].image", "x"), f"{POD}.containers[*].image", ["x", "x"]),
    "append adds": (edit("append", ENV, var("C", "3")), ENV, [A, B, var("C", "3")]),
    "update adds": (edit("update", ENV, var("C", "3")), ENV, [A, B, var("C", "3")]),
    "several at once": (edit("append", ENV, [var("C", "3"), var("A", "9")]), ENV, [var("A", "9"), B, var("C", "3")]),
    "entry as text": (
        edit("update", ENV, "{'name': 'A', 'value': 9}", curr_value='{"name": "A"}'),
        ENV,
        [var("A", "9"), B],
    ),
    "container by name": (
        edit("update", f"{POD}.containers", {"name": "logs", "image": "x"}),
        f"{POD}.containers[1:]",
        [{"name": "logs", "image": "x"}],
    ),
    "volume by name": (
        edit("append", f"{POD}.volumes", {"name": "certs", "secret": {}}),
        f"{POD}.volumes",
        [{"name": "certs", "secret": {}}],
    ),
    "mount by path": (
        edit("append", f"{MAIN}.volumeMounts", {"name": "x", "mountPath": "/certs"}),
        f"{MAIN}.volumeMounts[*].name",
        ["x"],
    ),
    "volume mounted twice": (
        edit("append", f"{MAIN}.volumeMounts", {"name": "certs", "mountPath": "/b"}),
        f"{MAIN}.volumeMounts[*].mountPath",
        ["/certs", "/b"],
    ),
    "port by number": (edit("append", PORTS, port("", 80, hostPort=80)), PORTS, [port("http", 80, hostPort=80), STATS]),
    "port of another protocol": (
        edit("append", PORTS, port("", "80", protocol="udp")),
        PORTS,
        [HTTP, STATS, port("", 80, protocol="UDP")],
    ),
    "entry with no identity": (edit("append", f"{POD}.tolerations", TOLERATION), f"{POD}.tolerations", [TOLERATION]),
    "flag with its value": (edit("append", f"{MAIN}.args", ["-n", 2]), f"{MAIN}.args", ["--v=2", "-n", "2"]),
    "word by curr_value": (edit("update", f"{MAIN}.args", "--v=4", curr_value="--v=2"), f"{MAIN}.args", ["--v=4"]),
    "index": (edit("update", ENV, var("C", "3"), index="-1"), ENV, [A, var("C", "3")]),
    "curr_value renames": (edit("update", ENV, var("C", "1"), curr_value=A), ENV, [var("C", "1"), B]),
    "curr_value as a name": (edit("update", ENV, var("C", "1"), curr_value="A"), ENV, [var("C", "1"), B]),
    "curr_value as a number": (edit("update", PORTS, port("", 81), curr_value="80"), PORTS, [port("http", 81), STATS]),
    "curr_value of another type": (edit("update", ENV, var("A", "9"), curr_value=var("A", 1)), ENV, [var("A", "9"), B]),
    "empty curr_value": (edit("update", ENV, var("A", "9"), curr_value=""), ENV, [var("A", "9"), B]),
    "result already there": (edit("update", ENV, A, curr_value=var("A", "0")), ENV, [A, B]),
    "values become text": (
        edit("append", ENV, [var("A", True), var("B", 10), var("C", None)]),
        f"{ENV}[*].value",
        ["true", "10", ""],
    ),
    "a put value becomes text": (edit("put", f"{ENV}[0].value", False), ENV, [var("A", "false"), B]),
    "text becomes a number": (edit("put", "spec.replicas", "3"), "spec.replicas", 3),
    "text becomes a switch": (edit("put", f"{POD}.hostNetwork", "yes"), f"{POD}.hostNetwork", True),
    "valueFrom ends value": (edit("put", f"{ENV}[0].valueFrom", FROM_SECRET["valueFrom"]), ENV, [FROM_SECRET, B]),
    "remove a field": (edit("remove", "metadata.labels.app"), "metadata.labels", {}),
    "remove by name": (edit("remove", ENV, "A"), ENV, [B]),
    "remove by entry": (edit("remove", ENV, curr_value=A), ENV, [B]),
    "remove several": (edit("remove", ENV, ["A", {"name": "B"}]), ENV, []),
    "remove by filter": (edit("remove", f"{ENV}[?name=='A']"), ENV, [B]),
    "remove a word": (edit("remove", f"{MAIN}.args", "--v=2"), f"{MAIN}.args", []),
    "remove what is absent": (edit("remove", f"{POD}.affinity.nodeAffinity"), "@", deployment()),
    "remove an empty entry": (edit("remove", ENV, {}), ENV, [A, B]),
    "rollingParams field": (
        edit("put", "spec.strategy.rollingParams.maxSurge", "1"),
        ROLLING,
        {"maxSurge": 1, "maxUnavailable": "25%"},
    ),
    "Rolling": (edit("put", "spec.strategy.type", "Rolling"), "spec.strategy.type", "RollingUpdate"),
    "Recreate": (edit("put", "spec.strategy.type", "Recreate"), "spec.strategy", {"type": "Recreate"}),
    "flat selector": (
        edit("put", "spec.selector.a", "b"),
        "spec.selector",
        {"matchLabels": {"app": "router", "a": "b"}},
    ),
    # openshift-ansible gets each of these wrong.
    "matching curr_value keeps the variable": (
        edit("update", ENV, var("A", "9"), curr_value=A),
        ENV,
        [var("A", "9"), B],
    ),
    "append does not double the first": (edit("append", ENV, var("A", "9")), ENV, [var("A", "9"), B]),
    "update does not double the first": (edit("update", ENV, var("A", "9")), ENV, [var("A", "9"), B]),
    "curr_value with what the server fills in": (
        edit("update", PORTS, port("http", 81), curr_value=port("http", 80, hostPort=80, protocol="TCP")),
        PORTS,
        [port("http", 81), STATS],
    ),
    "port by name": (edit("update", PORTS, port("stats", 1937)), PORTS, [HTTP, port("stats", 1937)]),
    "update on a scalar": (
        edit("update", f"{MAIN}.resources.requests.cpu", "1"),
        f"{MAIN}.resources.requests.cpu",
        "1",
    ),
    "update on a missing path": (edit("update", f"{MAIN}.resources.limits.cpu", 1), f"{MAIN}.resources.limits.cpu", 1),
    "dotted annotation": (
        edit("put", "metadata.annotations.prometheus.io/port", 1936),
        "metadata.annotations",
        {"prometheus.io/port": "1936"},
    ),
}


@pytest.mark.parametrize(("given", "where", "expected"), RULES.values(), ids=RULES)
def test_rule(given, where, expected):
    once = run(deployment(), given)
    assert once.findings == []
    assert repr(jmespath.search(where, once.objects[0])) == repr(expected)
    twice = run(once.objects, given)
    assert (twice.objects, twice.findings, twice.outcomes[0].result) == (once.objects, [], "already so")


@pytest.mark.parametrize(
    "given", [edit("remove", f"{ENV}[0]"), edit("remove", ENV, index=0), edit("remove", ENV, "A", index=0)]
)
def test_remove_by_position(given):
    assert jmespath.search(ENV, run(deployment(), given).objects[0]) == [B]


@pytest.mark.parametrize("key", [f"{ENV}[0].value", f"{ENV}[?name=='A'].value"])
def test_a_value_ends_value_from(key):
    assert jmespath.search(ENV, run(deployment(env=[FROM_SECRET]), edit("put", key, 1)).objects[0]) == [A]


@pytest.mark.parametrize(
    ("given", "cause", "rolling"),
    [
        (
            edit("put", "spec.strategy.rollingParams.intervalSeconds", 1),
            "spec.strategy.rollingParams.intervalSeconds has",
            0,
        ),
        (edit("put", "spec.strategy.activeDeadlineSeconds", 21600), "spec.strategy.activeDeadlineSeconds has", 0),
        (edit("append", "spec.triggers", {"type": "ConfigChange"}), "spec.triggers has", 0),
        (edit("put", "spec.strategy.type", "Custom"), "spec.strategy.type has", 0),
        (
            edit("put", "spec.strategy.rollingParams", {"maxSurge": "50%", "pre": {}}),
            "spec.strategy.rollingParams.pre has",
            "50%",
        ),
    ],
)
def test_what_a_deployment_lacks_is_info(given, cause, rolling):
    result = run(deployment(), given)
    assert [(f.severity, f.cause) for f in result.findings] == [("info", f"{cause} no meaning on a Deployment")]
    expected = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": rolling, "maxUnavailable": "25%"}}
    assert result.objects[0]["spec"]["strategy"] == expected


def test_rolling_parameters_under_recreate_are_info():
    result = run(deployment(), edit("put", f"{ROLLING}.maxSurge", 1), edit("put", "spec.strategy.type", "Recreate"))
    assert [(finding.severity, finding.where) for finding in result.findings] == [("info", "edits[0]")]
    assert result.objects[0]["spec"]["strategy"] == {"type": "Recreate"}


def test_a_deployment_config_takes_its_paths_as_written():
    result = run(
        {"apiVersion": "v1", "kind": "DeploymentConfig"},
        edit("put", "spec.strategy.rollingParams.intervalSeconds", "1"),
    )
    assert (result.findings, result.objects[0]["spec"]) == ([], {"strategy": {"rollingParams": {"intervalSeconds": 1}}})


@pytest.mark.parametrize(
    ("before", "given", "after"),
    [
        ({}, edit("put", "a.b", 1), {"a": {"b": 1}}),
        ({}, edit("append", "a", 1), {"a": [1]}),
        ({}, edit("update", "env", var("A", 1)), {"env": [A]}),
        ({"env": [B]}, edit("put", "env", [var("A", 1)]), {"env": [A]}),
        ({"env": [B]}, edit("update", "env[0]", {"value": 3}), {"env": [var("B", "3")]}),
        ({"env": ["dev"]}, edit("append", "env", "prod"), {"env": ["dev", "prod"]}),
        ({"env": {"A": 1}}, edit("update", "env", {"B": 2}), {"env": {"A": 1, "B": 2}}),
        ({"env": [A, A]}, edit("append", "env", var("A", "9")), {"env": [var("A", "9")]}),
        ({"ports": [80]}, edit("append", "ports", 443), {"ports": [80, 443]}),
    ],
)
def test_an_object_of_no_known_kind(before, given, after):
    result = run(before, given)
    assert (result.findings, result.objects) == ([], [after])


@pytest.mark.parametrize(
    ("stands_for", "stated", "fits"),
    [(frozenset({443, 8443}), "443", True), (frozenset({443, 8443}), "444", False), (None, "444", True)],
)
def test_curr_value_may_state_the_default_of_a_derived_value(stands_for, stated, fits):
    draft = deployment(
        env=[var("P", derive("https", 8443, stands_for, "{}")), var("Q", derive("http", 80, None, "{}"))]
    )
    result = run(draft, edit("update", ENV, var("P", "9443"), curr_value=var("P", stated)))
    assert bool(errors(result)) != fits
    assert [isinstance(entry["value"], Derived) for entry in jmespath.search(ENV, result.objects[0])] == [
        not fits,
        True,
    ]


@pytest.mark.parametrize(
    ("target", "picked"),
    [(None, [0]), ("kind=='Service'", [1]), ("[?kind=='Service']", [1]), ("metadata.name=='router'", [0, 1])],
)
def test_targets(target, picked):
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "router"}}
    result = run([deployment(), service], edit("put", "metadata.annotations.a", "b", target=target))
    assert [i for i, obj in enumerate(result.objects) if "annotations" in obj["metadata"]] == picked


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (edit("put", "spec.replicas", 3), "set replicas to 3 (was 1)"),
        (edit("append", ENV, [var("A", "text"), var("C", "1")]), "changed A and added C to env"),
        (edit("update", ENV, var("B", "0.0.0.0:1940")), "set B to 0.0.0.0:1940 (was 2)"),
        (edit("remove", PORTS, "stats"), "removed stats 1936 from ports"),
        (edit("put", f"{MAIN}.resources.limits.memory", "2G"), "set memory to 2G"),
        (edit("put", "metadata.annotations.token", 1234), "set token"),
        (edit("put", ENV, [B, A]), "changed env"),
    ],
)
def test_the_outcome_says_what_happened(given, said):
    assert run(deployment(), given).outcomes[0].result == said
