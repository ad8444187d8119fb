import json
from pathlib import Path

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.plan_json import plan_json, stored_data
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.report import origin_of, report_html
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.report_changes import changes_since

from tests.unit.placement.support import node
from tests.unit.planning.support import plan, set_env

SHARD = {"name": "a", "route_labels": "team=a"}
CLASH = [{"name": "a"}, {"name": "b"}]


def changes(before, after):
    return [change[:3] for change in changes_since(after.plan, json.loads(plan_json(stored_data(before.plan))))]


@pytest.mark.parametrize(
    ("keys", "details"),
    [
        ({"replicas": 1}, "replicas 2 → 1; drops PodDisruptionBudget a"),
        ({"route_labels": "team=b"}, "env ROUTE_LABELS team=a → team=b"),
        ({"edits": [set_env("ROUTER_LOG_LEVEL", "debug")]}, "sets env ROUTER_LOG_LEVEL"),
        ({"edits": [{"action": "put", "key": "spec.template.spec.dnsPolicy", "value": "Default"}]}, "dnsPolicy"),
    ],
)
def test_a_change_that_moves_no_port_is_shown(keys, details):
    ((kind, subject, told),) = changes(plan([SHARD], 2), plan([SHARD | keys], 2))
    assert (kind, subject) == ("changed", "default/a")
    assert told.endswith(details)
    assert changes(plan([SHARD | keys], 2), plan([SHARD | keys], 2)) == []


def test_no_value_of_another_variable_is_stored():
    assert "canary" not in plan_json(stored_data(plan([SHARD | {"edits": [set_env("ANY", "canary")]}]).plan))


def test_an_inventory_that_cannot_be_read_resolves_and_removes_nothing():
    kinds = {kind for kind, subject, _ in changes(plan(CLASH), plan("[{")) if subject != "input"}
    assert kinds == {"not checked"}
    assert {kind for kind, subject, _ in changes(plan("[{"), plan(CLASH[:1]))} == {"not checked", "resolved"}


def test_a_conflict_that_was_mended_is_resolved_and_one_that_was_waived_is_not():
    assert {kind for kind, _, _ in changes(plan(CLASH), plan(CLASH[:1]))} == {"removed", "resolved"}
    waived = plan(CLASH, openshift_disable_check="port-conflict")
    assert {kind for kind, _, _ in changes(plan(CLASH), waived)} == {"waived"}


def test_a_report_names_its_inventory_cluster_and_plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("prod.json").write_text(json.dumps(node("n1")))
    planned = plan([], berth_snapshot="prod.json").plan
    origin = origin_of([tmp_path / "prod" / "hosts", Path("/srv/site/common.yml")], planned, "abc")
    assert origin == [
        ("Inventory", "prod/hosts, site/common.yml"),
        ("Cluster", "snapshot prod.json"),
        ("Plan", "ba7816bf8f01"),
    ]
    assert "<title>berth: Passed · prod/hosts, site/common.yml</title>" in report_html(planned, None, origin)
