"""The timeout bounds a rollout's standstill, not its length."""

from types import SimpleNamespace

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster import watch
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.options import Options
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

NODES = 20


@pytest.mark.parametrize(
    ("updated", "cause"),
    [
        (lambda minute: min(minute, NODES), None),
        (lambda minute: min(minute, 5), "after 120 s it has 5 of 20 pods updated, 20 available"),
        (lambda minute: 5 - minute % 2, "after 120 s it has 4 of 20 pods updated, 20 available"),
    ],
    ids=["slow", "stuck", "flapping"],
)
def test_daemon_set_that_takes_a_minute_for_each_node(monkeypatch, updated, cause):
    def find(obj):
        counts = dict.fromkeys(("desiredNumberScheduled", "currentNumberScheduled", "numberAvailable"), NODES)
        return {**obj, "status": {**counts, "observedGeneration": 1, "updatedNumberScheduled": updated(minute)}}

    minute = 0
    monkeypatch.setattr(watch, "time", SimpleNamespace(monotonic=lambda: 60.0 * minute))
    api = SimpleNamespace(find=find, items=lambda *_, **__: [])
    run = SimpleNamespace(api=api, options=Options(timeout=120), journal=SimpleNamespace(say=print))
    daemons = new_object("apps/v1", "DaemonSet", "agent", "ns")
    daemons["metadata"]["uid"] = "1"
    task = watch.rolled_out(run, [daemons])
    try:
        while minute < 2 * NODES:
            next(task)
            minute += 1
    except StopIteration as end:
        failure = end.value
    assert (failure and failure.trouble.cause) == cause
