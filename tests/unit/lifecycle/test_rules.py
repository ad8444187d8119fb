"""Ownership, removal and health: the cases that the test cluster cannot stage."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle import health, ownership, removal
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.stamps import stamped
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.trouble import pod_trouble
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.marks import mark
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Plan


def installed(kind, name, inventory="ours", bundle="router/ns/a", **fields):
    return stamped(mark(new_object("v1", kind, name, "ns", **fields), bundle), inventory)


def test_left_over():
    gone, operator = installed("Deployment", "a"), installed("Deployment", "o", bundle="operator/o")
    existing = Existing({"Deployment": [gone, operator, installed("Deployment", "x", "theirs")]})
    assert ownership.left_over([], existing, "ours", manages_routers=True) == [gone, operator]
    assert ownership.left_over([], existing, "ours", manages_routers=False) == [operator]
    assert ownership.left_over([installed("DeploymentConfig", "a")], existing, "ours", True) == [operator]


def test_unmanaged_routers_keep_their_account():
    own = [installed("Deployment", "a"), installed("ServiceAccount", "router", bundle="")]
    assert removal.no_longer_planned(Plan(manages_routers=False), own) == []
    assert removal.no_longer_planned(Plan(), own) == own


@pytest.mark.parametrize(
    ("kind", "name", "metadata", "foreign"),
    [
        ("ServiceAccount", "builder", {}, False),
        ("Secret", "builder-token", {"annotations": {"kubernetes.io/service-account.name": "builder"}}, False),
        ("Pod", "a-1", {"ownerReferences": [{"kind": "ReplicaSet", "uid": "ended"}]}, False),
        ("ConfigMap", "notes", {}, True),
        ("ConfigMap", "made", {"ownerReferences": [{"kind": "ClusterThing", "uid": "elsewhere"}]}, True),
    ],
)
def test_tenants(kind, name, metadata, foreign):
    obj = {"kind": kind, "metadata": {"name": name, "uid": "1", **metadata}}
    assert removal.foreign_contents([obj], []) == ([obj] if foreign else [])


COUNTS = {"observedGeneration": 2, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2}


@pytest.mark.parametrize(
    ("kind", "status", "complete"),
    [
        ("Deployment", {}, True),
        ("Deployment", {"observedGeneration": 1}, False),
        ("Deployment", {"replicas": 3}, False),
        ("StatefulSet", {"updatedReplicas": 1}, False),
        (
            "DeploymentConfig",
            {"conditions": [{"type": "Progressing", "reason": "ReplicationControllerUpdated"}]},
            False,
        ),
        (
            "DeploymentConfig",
            {"conditions": [{"type": "Progressing", "reason": "NewReplicationControllerAvailable"}]},
            True,
        ),
        ("IngressController", {}, False),
        ("IngressController", {"conditions": [{"type": "Available", "status": "True"}]}, True),
    ],
)
def test_progress(kind, status, complete):
    obj = {"kind": kind, "metadata": {"generation": 2}, "spec": {"replicas": 2}, "status": COUNTS | status}
    assert health.progress_of(obj).complete is complete


@pytest.mark.parametrize(
    ("field", "restarts", "state", "looping"),
    [
        ("containerStatuses", 0, {"terminated": {"exitCode": 1}}, False),
        ("containerStatuses", 1, {"running": {}}, False),
        ("containerStatuses", 1, {"terminated": {"exitCode": 0}}, True),
        ("initContainerStatuses", 1, {"terminated": {"exitCode": 0}}, False),
        ("initContainerStatuses", 1, {"waiting": {"reason": "CrashLoopBackOff"}}, True),
    ],
)
def test_crash_loop(field, restarts, state, looping):
    pod = {"status": {field: [{"name": "c", "restartCount": restarts, "state": state}]}}
    assert (pod_trouble(pod) is not None) is looping
