"""An edit that cannot apply is a finding, and changes nothing."""

import pytest

from tests.unit.edits.support import ENV, MAIN, POD, PORTS, deployment, edit, errors, port, run, var

REFUSALS = [
    (edit("upsert", ENV, 1), '"upsert" is not a choice here'),
    ({"key": ENV, "value": 1}, "the edit has no action"),
    (edit("put", ENV), "the put edit has no value"),
    (edit("put", ENV, [], curr_val=1), "an edit has no key 'curr_val'"),
    ({**edit("put", ENV, []), 5: 1}, "an edit has no key '5'"),
    (edit("update", ENV, {}, index="x"), 'the index "x" is not a whole number'),
    (edit("put", "spec..replicas", 1), "the key 'spec..replicas' cannot be read from character 5"),
    (edit("put", "a[?b=]", 1), "[?b=] is not usable as JMESPath"),
    (
        edit("put", "spec.replica", 1),
        "DeploymentSpec has no field 'replica' at spec; the nearest path is spec.replicas",
    ),
    (edit("put", "spec.hostNetwork", True), f"the nearest path is {POD}.hostNetwork"),
    (edit("put", f"{POD}.containers.image", "x"), f"{POD}.containers is a list, so it has no image"),
    (edit("put", "spec.replicas.x", 1), "spec.replicas is a single value, so it has no x"),
    (edit("put", f"{POD}.containers[2].image", "x"), "containers has no entry 2; it holds router and logs"),
    (edit("put", f"{ENV}[?name=='C'].value", "x"), "no entry of env matches [?name=='C']; it holds A and B"),
    (edit("remove", f"{POD}.containers[?name=='x'].env"), "no entry of containers matches [?name=='x']"),
    (
        edit("update", ENV, var("C", "1"), curr_value=var("C", "0")),
        'matches {"name": "C", "value": "0"}; it holds A and B',
    ),
    (edit("update", ENV, var("A", "3"), curr_value=var("A", "2")), 'it has {"name": "A", "value": "1"}'),
    (edit("update", PORTS, port("", 81), curr_value=port("", 80, protocol="UDP")), "it holds http 80 and stats 1936"),
    (
        edit("update", PORTS, port("", 81), curr_value={"protocol": "TCP"}),
        "fits several entries: http 80 and stats 1936",
    ),
    (edit("remove", ENV, var("A", "2")), 'it has {"name": "A", "value": "1"}'),
    (edit("remove", ENV, "A", index=1), '"A" is not entry 1 of env'),
    (edit("remove", "spec.replicas", index=0), "index needs a list, and spec.replicas is 1"),
    (edit("put", "spec.replicas", 3, curr_value=2), "spec.replicas is 1, not 2"),
    (edit("append", "spec.replicas", 3), "append needs a list, and spec.replicas is 1"),
    (edit("put", ENV, [], index=0), "index needs a list, and action: update"),
    (edit("put", ENV, var("A", "1")), "it takes a list"),
    (edit("put", ENV, [None]), "the entry is empty"),
    (edit("put", ENV, [var("A", "1"), var("A", "2")]), "env would hold A twice"),
    (edit("put", f"{ENV}[0].name", "B"), "env would hold B twice"),
    (edit("append", ENV, [var("C", "1"), {"value": "2"}]), "an entry of env needs a name"),
    (edit("append", ENV, {"name": "C", "vaule": "2"}), "EnvVar has no field 'vaule'"),
    (edit("append", ENV, var("C", [1])), "it is a list, but one value belongs here"),
    (edit("append", PORTS, {"name": "x"}), "an entry of ports needs a containerPort"),
    (edit("put", "spec.replicas", "many"), '"many" is not a whole number'),
    (edit("put", f"{MAIN}.resources.limits.memory", "2 GB"), '"2 GB" is not a quantity'),
    (edit("put", "spec.replicas", 1, target="kind=='Job'"), "picks no object; the objects are Deployment router"),
]


@pytest.mark.parametrize(("given", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_refusal(given, cause):
    result = run(deployment(), edit("put", "spec.replicas", 1), given)
    [finding] = result.findings
    assert (finding.check, finding.severity, finding.where) == ("edit", "error", "edits[1]")
    assert cause in finding.cause
    assert finding.fix
    assert result.objects == [deployment()]


def test_the_others_still_apply_and_every_fault_is_reported():
    result = run(deployment(), edit("put", "spec.x", 1), edit("put", "spec.replicas", 2), edit("put", "spec.y", 1))
    assert [finding.where for finding in result.findings] == ["edits[0]", "edits[2]"]
    assert result.objects[0]["spec"]["replicas"] == 2


def test_an_edit_applies_to_all_of_its_targets_or_to_none():
    objects = [deployment(), {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "router"}}]
    result = run(objects, edit("put", "spec.replicas", 2, target="metadata.name=='router'"))
    assert (len(errors(result)), result.objects) == (1, objects)


def test_two_workloads_need_a_target():
    [finding] = run([deployment(), deployment()], edit("put", "spec.replicas", 2)).findings
    assert finding.fix == "Pick one, such as:\n  target: \"kind=='Deployment' && metadata.name=='router'\""


def test_a_later_edit_does_not_excuse_a_wrong_curr_value():
    wrong = edit("update", ENV, var("A", "3"), curr_value=var("A", "2"))
    assert [finding.where for finding in run(deployment(), wrong, edit("append", ENV, var("A", "4"))).findings] == [
        "edits[0]"
    ]


@pytest.mark.parametrize(
    "given",
    [
        edit("update", ENV, var("STATS_PASSWORD", "canary-new"), curr_value=var("STATS_PASSWORD", "canary-guess")),
        edit("put", f"{ENV}[0].value", "canary-new", curr_value="canary-guess"),
        edit("append", f"{ENV}[0]", "canary-new"),
        edit("put", ENV, "STATS_PASSWORD=canary-new"),
        edit("put", f"{ENV}[?abs(value)].value", "x"),
        edit("put", f"{MAIN}.args[3]", "x"),
    ],
)
def test_findings_hold_no_secret(given):
    result = run(deployment(env=[var("STATS_PASSWORD", "canary-old")], args=["--stats-password=canary-old"]), given)
    assert errors(result)
    assert "canary" not in repr((result.findings, result.outcomes))


def test_no_outcome_quotes_what_may_come_from_a_vault():
    result = run(deployment(), edit("put", "spec.replicas", "canary"), edit("update", ENV, var("A", "987654")))
    assert [outcome.result for outcome in result.outcomes] == ["failed; its finding says why", "changed A"]
