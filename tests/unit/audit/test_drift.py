"""A port that was changed by hand goes back, and nothing else moves for it."""

from copy import deepcopy

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.options import Applied
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.changing import _with_drift_ended

from tests.unit.fixes.cases import NODE
from tests.unit.hosts.hosts_runs import audited, of_check
from tests.unit.placement.support import app, runs
from tests.unit.planning.support import plan

SHARDS = [{"name": "a", "ports": [8080, 8443]}, {"name": "b", "ports": "auto"}]


def installed(**changes):
    """The two shards as they run, after the SNI ports of those named were set by hand."""
    outcome, objects = plan(SHARDS), [NODE]
    for name in "ab":
        deployment = deepcopy(outcome.object("Deployment", name))
        for entry in deployment["spec"]["template"]["spec"]["containers"][0]["env"]:
            if entry["name"] == "ROUTER_SERVICE_SNI_PORT":
                entry["value"] = str(changes.get(name, entry["value"]))
        objects += runs(deployment, "n1")
    return objects


@pytest.mark.parametrize(("name", "now", "before"), [("a", 10446, 10444), ("b", 10444, 10446)])
def test_the_shard_that_was_changed_moves_back(tmp_path, name, now, before):
    found = audited(tmp_path, installed(**{name: now}))
    fix = f"Move {now} of default/{name} back to {before}: run `install` with its inventory."
    assert [one.fix for one in of_check(found, "drift") + of_check(found, "port-conflict")] == [fix, fix]


def test_the_installed_port_is_offered_to_no_other(tmp_path):
    others = [one for name in "xy" for one in runs(app(name, binds=["127.0.0.1:7000"]), "n1")]
    (conflict,) = of_check(audited(tmp_path, installed(a=7001) + others), "port-conflict")
    assert "the free port" in conflict.fix
    assert "10444" not in conflict.fix


def test_a_router_that_serves_keeps_its_port(tmp_path):
    for name in ("0", "z"):
        snapshot = installed() + runs(app(name, binds=[8080], namespace="default"), "n1")
        (conflict,) = of_check(audited(tmp_path, snapshot), "port-conflict")
        assert conflict.fix.startswith(f"Move 8080 of default/{name} ")


def test_a_plan_does_not_offer_to_keep_a_port_that_another_has():
    (drift,) = plan(SHARDS, berth_snapshot=installed(b=10444)).findings("drift")
    assert drift.fix == "Run `install` to move it to 10446."


def test_an_install_ends_the_drift_only_of_what_it_wrote():
    before = plan(SHARDS, berth_snapshot=installed(a=7001, b=7002)).plan
    after = _with_drift_ended(before, Applied(started=frozenset({("Deployment", "default", "a")})))
    assert [(one.workloads, one.severity, "Run `install`" in one.fix) for one in of_check(after, "drift")] == [
        (("default/b",), "warning", True),
        (("default/a",), "info", False),
    ]
