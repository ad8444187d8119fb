"""A filter is read as it was meant, or is a finding."""

import jmespath
import pytest

from tests.unit.edits.support import ENV, PORTS, deployment, edit, errors, port, run, var


@pytest.mark.parametrize("known_kind", [True, False])
@pytest.mark.parametrize(
    ("key", "condition", "left"),
    [
        (ENV, 'name=="A"', "B"),
        (ENV, 'name != "B"', "B"),
        (ENV, '"name"=="A" || name=="x"', "B"),
        (ENV, 'starts_with(name, "A")', "B"),
        (ENV, "value==`1`", "B"),
        (ENV, "value>`1`", "A"),
        (PORTS, "containerPort=='80'", "stats"),
        (PORTS, "'80'==containerPort", "stats"),
        (PORTS, 'containerPort=="80" && name', "stats"),
        (PORTS, "containerPort!='80'", "http"),
        (PORTS, "containerPort<'443'", "stats"),
    ],
)
def test_as_it_was_meant(key, condition, left, known_kind):
    start = deployment() | ({} if known_kind else {"kind": "Custom"})
    removal = edit("remove", f"{key}[?{condition}]")
    once = run(start, removal)
    assert (errors(once), jmespath.search(f"{key}[*].name", once.objects[0])) == ([], [left])
    assert errors(run(once.objects, removal)) == []
    renamed = run(start, edit("put", f"{key}[?{condition}].name", "new")).objects[0]
    assert sorted(jmespath.search(f"{key}[*].name", renamed)) == sorted([left, "new"])


def test_double_quotes_do_not_pick_the_entries_that_lack_the_field():
    result = run(deployment(ports=[port("http", 80), port("", 81)]), edit("remove", f'{PORTS}[?name=="http"]'))
    assert jmespath.search(PORTS, result.objects[0]) == [port("", 81)]


def test_double_quotes_inside_text_stay():
    result = run(deployment(env=[var("A", 'x=="y"')]), edit("remove", f"""{ENV}[?value=='x=="y"' && name]"""))
    assert jmespath.search(ENV, result.objects[0]) == []


def test_a_target_in_double_quotes():
    result = run(deployment(), edit("put", "spec.replicas", 2, target='kind=="Deployment"'))
    assert result.objects[0]["spec"]["replicas"] == 2


@pytest.mark.parametrize("kind", ["Deployment", "Custom"])
@pytest.mark.parametrize("action", ["remove", "put"])
@pytest.mark.parametrize(
    ("condition", "fix"), [("name==A", "If it is text, put it in single quotes: 'A'."), ("nmae=='A'", "Write name.")]
)
def test_a_field_that_no_entry_has(condition, fix, action, kind):
    (finding,) = run(deployment() | {"kind": kind}, edit(action, f"{ENV}[?{condition}]", None)).findings
    assert "which the entries do not have" in finding.cause
    assert finding.fix == fix


@pytest.mark.parametrize(
    ("key", "fix"),
    [
        (f"{PORTS}[?protocol=='tcp']", "Write one of: TCP, UDP, SCTP."),
        (f"{ENV}[?valueFrom.secretRef.name=='a']", "Write secretKeyRef."),
    ],
)
def test_a_filter_that_could_never_hold(key, fix):
    assert [finding.fix for finding in run(deployment(), edit("remove", key)).findings] == [fix]
