"""How far a workload's rollout has come, read from its status and its pods."""

from __future__ import annotations

from typing import NamedTuple

from ..model.controller_spec import POD_LABEL, ROUTER_NAMESPACE
from ..model.labels import as_text, equalities, expressions
from ..model.marks import annotation_of
from ..model.objects import Obj, dig, entries, mapping, name_of, namespace_of

_POD_OWNERS = {
    "Deployment": "ReplicaSet",
    "IngressController": "ReplicaSet",
    "DeploymentConfig": "ReplicationController",
}


class Progress(NamedTuple):
    """The counts of a workload's pods during a rollout."""

    observed: bool  # the status describes the present spec
    wanted: int
    updated: int
    available: int
    total: int

    @property
    def complete(self) -> bool:
        return self.observed and self.updated == self.total == self.wanted <= self.available

    @property
    def working(self) -> bool:
        """Whether one version runs and serves. A node that is down does not make it a bad version."""
        return self.complete or (self.observed and self.updated == self.total and self.available > 0)

    def __str__(self) -> str:
        if not self.observed:
            return "waiting for its controller"
        return f"{self.updated} of {self.wanted} pods updated, {self.available} available"


def progress_of(obj: Obj) -> Progress:
    kind, spec, status = obj["kind"], mapping(obj, "spec"), mapping(obj, "status")

    def count(field: str) -> int:
        return int(status.get(field) or 0)

    observed = count("observedGeneration") >= (dig(obj, "metadata", "generation") or 1)
    wanted = spec.get("replicas", 1)
    if kind == "IngressController":
        available = count("availableReplicas") if condition(obj, "Available").get("status") == "True" else 0
        wanted = spec.get("replicas", max(available, 1))
        refused = condition(obj, "Admitted").get("status") == "False"
        return Progress(observed, wanted, 0 if refused else wanted, available, max(wanted, refused))
    total, updated, available = count("replicas"), count("updatedReplicas"), count("availableReplicas")
    if kind == "DaemonSet":
        wanted, total = count("desiredNumberScheduled"), count("currentNumberScheduled")
        updated, available = count("updatedNumberScheduled"), count("numberAvailable")
    elif kind == "StatefulSet":
        available = count("availableReplicas" if "availableReplicas" in status else "readyReplicas")
        updated = min(total, updated + (dig(spec, "updateStrategy", "rollingUpdate", "partition") or 0))
    elif kind == "DeploymentConfig" and wanted:
        # Its counts describe the previous version until the deployer has made the next.
        finished = condition(obj, "Progressing").get("reason") == "NewReplicationControllerAvailable"
        updated = updated if finished else min(updated, wanted - 1)
    if dig(spec, "updateStrategy", "type") == "OnDelete":
        updated = total
    return Progress(observed, wanted, updated, available, total)


def condition(obj: Obj, kind: str) -> Obj:
    """Returns the status condition of this type, or an empty mapping."""
    return next((found for found in entries(obj, "status", "conditions") if found.get("type") == kind), {})


def pod_namespace(obj: Obj) -> str:
    return ROUTER_NAMESPACE if obj["kind"] == "IngressController" else namespace_of(obj)


def pod_labels(obj: Obj) -> Obj:
    if obj["kind"] == "IngressController":
        return {POD_LABEL: name_of(obj)}
    if obj["kind"] == "DeploymentConfig":
        return mapping(obj, "spec", "selector") or mapping(obj, "spec", "template", "metadata", "labels")
    return mapping(obj, "spec", "selector", "matchLabels")


def pod_selector(obj: Obj) -> str:
    """Returns the selector of a workload's pods, as the API's `labelSelector` takes it."""
    return as_text(equalities(pod_labels(obj)) + expressions(dig(obj, "spec", "selector")))


def is_pod_of(pod: Obj, obj: Obj) -> bool:
    """Tells whether a pod belongs to a workload and has not finished.

    Labels alone do not tell: a Deployment has the same ones as the DeploymentConfig that it replaces.
    """
    if namespace_of(pod) != pod_namespace(obj) or dig(pod, "status", "phase") in ("Succeeded", "Failed"):
        return False
    if not pod_labels(obj).items() <= mapping(pod, "metadata", "labels").items():
        return False
    owners = entries(pod, "metadata", "ownerReferences")
    if obj["kind"] not in _POD_OWNERS:
        return any((owner.get("kind"), owner.get("name")) == (obj["kind"], name_of(obj)) for owner in owners)
    name = f"router-{name_of(obj)}" if obj["kind"] == "IngressController" else name_of(obj)
    return any(
        owner.get("kind") == _POD_OWNERS[obj["kind"]] and str(owner.get("name")).rpartition("-")[0] == name
        for owner in owners
    )


def is_current(pod: Obj, obj: Obj, replica_sets: list[Obj]) -> bool:
    """Tells whether a pod was made from the workload's present template."""
    labels = mapping(pod, "metadata", "labels")
    if obj["kind"] == "DaemonSet":
        return labels.get("pod-template-generation") == annotation_of(obj, "deprecated.daemonset.template.generation")
    if obj["kind"] == "StatefulSet":
        return bool(labels.get("controller-revision-hash") == dig(obj, "status", "updateRevision"))
    if obj["kind"] == "DeploymentConfig":
        version = annotation_of(pod, "openshift.io/deployment-config.latest-version")
        return version == str(dig(obj, "status", "latestVersion"))
    newest = max(
        replica_sets, key=lambda found: int(annotation_of(found, "deployment.kubernetes.io/revision") or 0), default={}
    )
    return any(owner.get("name") == name_of(newest) for owner in entries(pod, "metadata", "ownerReferences"))


def is_leaving(obj: Obj) -> bool:
    """Tells whether the object is being deleted."""
    return bool(dig(obj, "metadata", "deletionTimestamp"))


def is_ready(pod: Obj) -> bool:
    return condition(pod, "Ready").get("status") == "True"


def is_preempting(pod: Obj) -> bool:
    """Tells whether the scheduler has made room for it, and it waits for the preempted pods to end."""
    return bool(dig(pod, "status", "nominatedNodeName"))


def is_stalled(pod: Obj) -> bool:
    """Tells whether every container of a pod runs, and none is ready."""
    statuses = entries(pod, "status", "containerStatuses")
    idle = all(dig(status, "state", "running") and not status.get("ready") for status in statuses)
    return bool(statuses) and idle and not is_leaving(pod)
