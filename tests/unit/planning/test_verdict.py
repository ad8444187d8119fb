import json

import pytest

from tests.unit.planning.support import ENV, operator, plan, set_env

CLASH = [{"name": "a"}, {"name": "b"}]


def test_a_waived_finding_stays_visible():
    result = plan(CLASH, berth_waive=[{"check": "port-conflict", "reason": "a second node comes", "port": 80}])
    by_port = {finding.port: (finding.severity, finding.waiver) for finding in result.findings("port-conflict")}
    assert by_port == {80: ("info", "a second node comes"), 443: ("error", "")}


def test_the_installers_own_check_names_may_stand_beside_berths():
    assert plan(CLASH, openshift_disable_check="disk_availability, port_conflict").problems == []


def test_an_unknown_check_lists_the_valid_ones():
    (finding,) = plan(berth_waive=[{"check": "port-conflcit", "reason": "x"}]).findings("input", "error")
    assert "placement" in finding.fix


def test_strict_makes_a_warning_an_error():
    assert not plan(berth_wiat=False).plan.failed
    assert "berth_wait" in plan(berth_wiat=False, berth_strict="yes").findings("input", "error")[0].cause


def test_a_fault_in_a_global_edit_is_one_finding():
    edit = {"action": "put", "key": "spec.replica", "value": 1}
    (finding,) = plan([{"name": n, "ports": "auto"} for n in "ab"], openshift_hosted_router_edits=[edit]).findings(
        "edit"
    )
    assert finding.workloads == ("default/a", "default/b")


@pytest.mark.parametrize("secret", ["canary-1234", "canary " * 40, 'can"ary\\-1234'])
def test_a_secret_reaches_no_manifest_or_finding(secret):
    missing = {"action": "update", "key": ENV, "curr_value": {"name": "NO", "value": secret}, "value": {"name": "NO"}}
    shard = {"name": "a", "edits": [set_env("UPSTREAM", secret), missing], "replicas": secret}
    result = plan([shard], secrets=[secret], berth_operators=[operator("agent", args=[f"--key={secret}"])])
    assert result.findings("edit", "error")
    shown = json.dumps([result.plan.objects, [finding.as_data() for finding in result.plan.findings]])
    assert "canary" not in shown
    assert "ary\\\\" not in shown


@pytest.mark.parametrize(
    "key",
    ["metadata.annotations.token-url", "spec.template.spec.containers[0].livenessProbe.httpGet.path"],
)
def test_a_secret_where_no_secret_can_be_referred_to_is_refused(key):
    edit = {"action": "put", "key": key, "value": "/?t=canary-1234"}
    (finding,) = plan([{"name": "a", "edits": [edit]}], secrets=["canary-1234"]).findings("input", "error")
    assert "in the clear" in finding.cause
