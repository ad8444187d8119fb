"""Entries with `managed: false`."""

import pytest

from tests.unit.planning.support import operator, plan

AGENT = {"name": "agent", "namespace": "agents", "manifests": ["agent/base/daemonset.yaml"], "managed": False}


def planned(*operators):
    return plan(berth_operators=list(operators), berth_platform="kubernetes")


def test_it_holds_its_ports_and_nothing_of_it_is_written():
    outcome = planned(AGENT | {"binds": [9000]}, operator("own", ports={"metrics": "auto"})).clean()
    assert outcome.ports == {"own": {"metrics": 9001}}
    assert [obj for obj in outcome.plan.objects if "agent" in obj["metadata"]["name"]] == []
    assert [workload.key for workload in outcome.plan.unmanaged_workloads] == ["agents/agent"]


def test_its_fix_is_for_the_source():
    (error,) = planned(operator("aaa", ports={"metrics": 9410}), AGENT).findings(severity="error")
    assert (error.file, error.line) == ("agent/base/daemonset.yaml", 17)
    assert "Change 9410 to 9000 at agent/base/daemonset.yaml:17 and agent/base/daemonset.yaml:20." in error.fix


@pytest.mark.parametrize(
    "keys", [{"ports": {"health": 9000}}, {"edits": [{"action": "remove", "key": "spec.template.spec.hostNetwork"}]}]
)
def test_no_key_turns_the_run_green_while_the_source_keeps_its_port(keys):
    errors = planned(operator("aaa", ports={"metrics": 9410}), AGENT | keys).findings(severity="error")
    assert [error.check for error in errors] == ["input", "port-conflict"]
    assert "not what is deployed" in errors[0].cause


def test_a_generated_workload_cannot_be_unmanaged():
    (error,) = planned(operator("own", managed=False)).findings(severity="error")
    assert error.where == "berth_operators[0].managed"
