"""When a rollout counts as failed, on a clock that the test moves."""

from types import SimpleNamespace

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster import watch
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.maintenance import Maintenance
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.options import Options
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

NODES = 20


def run_with(api, **options):
    api.each, journal = lambda work, items: list(map(work, items)), SimpleNamespace(say=print)
    return SimpleNamespace(api=api, options=Options(**options), journal=journal, maintenance=Maintenance(api))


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
    run = run_with(api, timeout=120)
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


@pytest.mark.parametrize(("observed", "seconds", "judged"), [(2, 5, False), (1, 60, False), (2, 60, True)])
def test_controller_is_not_blamed_for_the_pods_of_its_last_version(monkeypatch, observed, seconds, judged):
    controller = new_object("operator.openshift.io/v1", "IngressController", "a", "ns")
    controller["metadata"]["generation"], controller["status"] = 2, {"observedGeneration": observed}
    labels = {"app": "a"}
    maker = new_object("apps/v1", "Deployment", "router-a", "ns", spec={"selector": {"matchLabels": labels}})
    maker["status"] = {"observedGeneration": 1}
    crashed = {"name": "router", "restartCount": 1, "state": {"terminated": {"exitCode": 1}}}
    pod = new_object("v1", "Pod", "router-a-1-x", "ns", status={"containerStatuses": [crashed]})
    pod["metadata"] |= {"labels": labels, "ownerReferences": [{"kind": "ReplicaSet", "name": "router-a-1"}]}
    stored = {"IngressController": controller, "Deployment": maker, "Pod": pod}
    stored["ReplicaSet"] = new_object("apps/v1", "ReplicaSet", "router-a-1", "ns")
    api = SimpleNamespace(
        find=lambda obj: stored[obj["kind"]], items=lambda _, kind, *__, **___: [stored.get(kind, {})]
    )

    now = 0
    monkeypatch.setattr(watch, "time", SimpleNamespace(monotonic=lambda: now))
    watching = watch._Watch(run_with(api), controller, vacated=False)
    now = seconds
    assert not watching.look()
    assert ("crash loop" in str(watching.lasting_trouble(moving=False, patience=0))) == judged


@pytest.mark.parametrize(("nominated", "fails"), [(None, True), ("n1", False)])
def test_a_pod_that_waits_for_a_preempted_one_does_not_lack_room(monkeypatch, nominated, fails):
    labels = {"app": "a"}
    maker = new_object("apps/v1", "Deployment", "a", "ns", spec={"selector": {"matchLabels": labels}})
    maker["status"] = {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1}
    refused = {"type": "PodScheduled", "reason": "Unschedulable", "message": "no free ports"}
    pod = new_object("v1", "Pod", "a-1-x", "ns", status={"conditions": [refused], "nominatedNodeName": nominated})
    pod["metadata"] |= {"labels": labels, "ownerReferences": [{"kind": "ReplicaSet", "name": "a-1"}]}
    stored = {"Pod": pod, "ReplicaSet": new_object("apps/v1", "ReplicaSet", "a-1", "ns")}
    api = SimpleNamespace(find=lambda _: maker, items=lambda _, kind, *__, **___: [stored.get(kind, {})])

    now = 0
    monkeypatch.setattr(watch, "time", SimpleNamespace(monotonic=lambda: now))
    task = watch.rolled_out(run_with(api), [maker])
    next(task)
    now = 120
    assert (next(task, None) is None) == fails
