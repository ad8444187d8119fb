"""Each check's fix, pasted into the inventory that it was written for, ends the finding and starts no other."""

import ast
import json
import re
from copy import deepcopy

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.fix_styles import in_the_users_style
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.planner import make_plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests.unit.fixes.cases import CASES, EXEMPT, NODE, brought, operators, put, serving, shards
from tests.unit.fixes.pasting import INI, Loader, ways_of
from tests.unit.placement.support import app, node, runs
from tests.unit.planning.support import operator

EVERY_CASE = [
    pytest.param(check, case, id=f"{check}: {name}") for check in CASES for name, case in CASES[check].items()
]
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def written(variables, style):
    plain = json.loads(json.dumps(variables))  # no anchors
    if style == "block":
        return yaml.dump(plain, Dumper=_Dumper, sort_keys=False)
    if style == "json":
        return json.dumps(plain)
    if style == "ini":
        return INI + "".join(f"{name} = {value!r}\n" for name, value in plain.items())
    if style == "mixed":  # the innermost lists and mappings are in flow style
        return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, default_flow_style=None)
    lines = (
        yaml.dump({name: value}, Dumper=_Dumper, default_flow_style=True, width=10**6) for name, value in plain.items()
    )
    return "".join(f"{line.strip()[1:-1]}\n" for line in lines)


def variables_in(text):
    if text.startswith(INI):
        pairs = (line.split("=", 1) for line in text.removeprefix(INI).splitlines())
        return {name.strip(): ast.literal_eval(value.strip()) for name, value in pairs}
    return json.loads(text) if text.startswith('{"') else yaml.load(text, Loader)


def planned(text):
    wanted = read_inventory(Given(variables_in(text)), WAIVABLE)
    return in_the_users_style(make_plan(wanted, Site(wanted), {}).plan, lambda name: (text, 0))


def identities(finding):
    """A finding is the same one whatever its wording, and with fewer ports or rivals."""
    return {
        (finding.check, key, port) for key in finding.workloads or [finding.where] for port in finding.ports or [None]
    }


def said(plan, notes=False):
    return {
        key for one in plan.findings if not one.waiver and (notes or one.severity != "info") for key in identities(one)
    }


def followed(text, steps):
    for step in dict.fromkeys(steps):
        text = step.follow(text)
    return text


def assert_mended(before, text, findings):
    after = planned(text)
    left = [(one.severity, one.message, one.fix) for one in after.findings]
    for finding in findings:
        assert not identities(finding) & said(after, notes=finding.severity == "info"), (finding.fix, left)
    known = said(before, notes=True)
    assert not [one for one in after.findings if one.severity != "info" and not identities(one) & known]
    for old, new in zip(before.workloads, after.workloads, strict=False):
        moved = {port for one in findings for port in one.ports}
        kept = {claim.socket for claim in old.claims if claim.origin == "written" and claim.socket.port not in moved}
        assert kept <= {claim.socket for claim in new.claims} or findings[0].check == "port-mismatch"
        assert all(one in new.pod["tolerations"] for one in old.pod.get("tolerations", ()))


def test_every_check_has_cases_or_a_reason_to_have_none():
    assert sorted([*CASES, *EXEMPT]) == sorted(WAIVABLE)
    assert all(len(cases) > 1 for cases in CASES.values())


@pytest.mark.parametrize("style", ["block", "flow", "ini"])
@pytest.mark.parametrize(("check", "variables"), EVERY_CASE)
def test_each_way_of_a_fix_works_as_pasted(check, variables, style):
    text = written(variables, style)
    before = planned(text)
    findings = [one for one in before.findings if one.check == check and (one.severity != "info" or one.port)]
    assert findings, [one.message for one in before.findings]
    for finding in findings:
        ways = ways_of(finding.fix, finding.where)
        assert ways, finding.fix
        for steps in ways:
            assert_mended(before, followed(text, steps), [finding])


@pytest.mark.parametrize("style", ["mixed", "json"])
@pytest.mark.parametrize(("check", "variables"), EVERY_CASE[::8])
def test_a_sample_works_in_the_rarer_styles(check, variables, style):
    test_each_way_of_a_fix_works_as_pasted(check, variables, style)


@pytest.mark.parametrize(("check", "variables"), EVERY_CASE)
def test_all_fixes_of_a_plan_can_be_followed_together(check, variables):
    text = written(variables, "block")
    before = planned(text)
    loud = [one for one in before.findings if one.severity != "info" or one.check == check]
    findings = [one for one in loud if ways_of(one.fix, one.where)]
    steps = [step for one in findings for step in ways_of(one.fix, one.where)[0]]
    assert_mended(before, followed(text, steps), findings)
    for finding in before.findings:
        assert not re.search(r"\. +[A-Z]|\.$", finding.cause), "a cause is one sentence"
        assert not re.search(r"\s#", finding.fix)


def test_the_owner_of_a_port_is_not_told_to_leave_it():
    plan = planned(written(CASES["port-conflict"]["the owner comes last"], "block"))
    assert {one.fix.partition("\n")[0] for one in plan.findings if one.port == 9600} == {
        "In berth_operators[0].ports move it to the free port 9000:"
    }


def test_a_workload_that_runs_keeps_its_port():
    old, new = serving("old", 9600), serving("new", 9600)
    first = planned(written(operators(brought(old)), "block"))
    variables = operators(brought(new), brought(old), snapshot=[NODE, *runs(first.workloads[0].manifest, "n1")])
    (conflict,) = (one for one in planned(written(variables, "block")).findings if one.check == "port-conflict")
    assert conflict.fix.startswith("In berth_operators[0] move it")


def test_no_port_is_offered_to_two_workloads():
    entries = [operator(name, selector=f"kubernetes.io/hostname={name}", ports={"m": 40000}) for name in "ab"]
    plan = planned(written(operators(*entries, snapshot=[node("a"), node("b")]), "block"))
    assert re.findall(r"free port (\d+)", " ".join(one.fix for one in plan.findings)) == ["9000", "9001"]


def test_a_key_that_the_inventory_lacks_is_in_one_fix_only():
    plan = planned(written(CASES["port-unregistered"]["no registry"], "block"))
    assert [one.fix for one in plan.findings if one.check == "port-unregistered"] == [
        "Add to the inventory's variables:\n  berth_reserved_ports:\n    - port: 9600\n      owner: a",
        "Add to berth_reserved_ports:\n  - port: 9601\n    owner: b",
    ]


def test_a_change_to_someone_elses_source_keeps_the_fields_beside_it():
    variables = deepcopy(CASES["sysctl"]["one of two"])
    variables["berth_operators"][0]["managed"] = False
    (finding,) = (one for one in planned(written(variables, "block")).findings if one.check == "sysctl")
    assert yaml.safe_load(finding.fix.partition(":\n")[2]) == {
        "securityContext": {"sysctls": [{"name": "kernel.shm_rmid_forced", "value": "1"}], "runAsUser": 1000}
    }


@pytest.mark.parametrize(
    ("number", "pair"),
    [
        (99999, None),
        (70000, None),
        (65536, None),
        (80442, None),
        (100000, None),
        (133342, "2222:22"),
        (483233, "8053:53"),
    ],
)
def test_only_a_likely_pair_is_taken_for_base_60(number, pair):
    plan = planned(written(shards("Deployment", {"ports": [number, 443]}), "block"))
    (error,) = (one for one in plan.findings if one.severity == "error")
    assert error.fix == (f'Quote it: "{pair}".' if pair else "Write a number from 1 to 65535.")


@pytest.mark.parametrize("key", ["spec.nope.x", "spec.nope", "spec.replica.x", "spec.templat.nope"])
def test_a_key_that_is_near_no_path_gets_the_fields_that_exist(key):
    plan = planned(written(shards("Deployment", {"edits": [put(key, 1)]}), "block"))
    (error,) = (one for one in plan.findings if one.check == "edit")
    assert "nearest" not in error.cause
    assert error.fix.startswith("Use one of its fields: minReadySeconds, paused,")


def test_two_fixes_list_the_unlisted_shard_once():
    variables = shards("Deployment", snapshot=[NODE, *runs(app("web", ports=[80, 443]), "n1")])
    test_all_fixes_of_a_plan_can_be_followed_together("port-conflict", variables)


def test_a_controller_is_not_told_to_move_where_its_release_cannot():
    variables = shards("IngressController", {}, {}, openshift_release="4.10")
    fixes = [one.fix for one in planned(written(variables, "block")).findings if one.check == "port-conflict"]
    assert fixes
    assert all("only from OpenShift 4.11" in fix and "free port" not in fix for fix in fixes)
