"""Groups a cluster's pods by the workloads that own them. This is the only loop over every pod."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..model.existing import Existing
from ..model.objects import POD_TEMPLATE_KINDS, Obj, dig, entries, identity_of, mapping, namespace_of
from ..model.record import Identity

_PARENTS = {"ReplicaSet": "Deployment", "ReplicationController": "DeploymentConfig", "Job": "CronJob"}
_ROLLOUT = "Rollout"  # Argo's, which makes ReplicaSets as a Deployment does
_PORT_SOURCES = ("ports", "command", "args", "env")
_NOTHING: Obj = {}


class Revision(NamedTuple):
    """The pods that were made from one template."""

    sample: Obj
    nodes: list[str]  # one for each pod that has a node
    uids: list[str]


def pods_by_owner(existing: Existing) -> dict[Identity, list[Revision]]:
    """Groups pods by their workload, and then by their template.

    Finished pods are left out. A pod with no workload above it is its own owner, of kind Pod.
    """
    owners: dict[Identity, list[Revision]] = {}
    latest: dict[tuple[Any, ...], tuple[Revision, list[Revision]]] = {}
    for pod in existing.all("Pod"):
        metadata, spec, status = pod.get("metadata"), pod.get("spec"), pod.get("status")
        if not (isinstance(metadata, dict) and isinstance(spec, dict)):
            continue
        if isinstance(status, dict) and status.get("phase") in ("Succeeded", "Failed"):
            continue
        node, labels = str(spec.get("nodeName") or ""), metadata.get("labels")
        labels = labels if isinstance(labels, dict) else _NOTHING
        revision = labels.get("pod-template-hash") or labels.get("controller-revision-hash")
        kind, name = _maker(metadata, node)
        key = (kind, str(metadata.get("namespace") or "default"), name, str(revision))
        if key in latest:
            version, versions = latest[key]
            alike = revision or _same_ports(spec, version.sample["spec"])
        else:
            versions, alike = owners.setdefault(top_owner(key[:3], existing, pod), []), False
        if not alike:
            version = Revision(pod, [], [])
            versions.append(version)
            latest[key] = version, versions
        if node:
            version.nodes.append(node)
        version.uids.append(str(metadata.get("uid") or ""))
        if kind == "Pod" and (on_node := mapping(metadata, "annotations").get("kubernetes.io/config.mirror")):
            # The kubelet knows a static pod by this hash, and names its cgroup after it.
            version.uids.append(str(on_node))
    return owners


def owner_identity(pod: Obj, existing: Existing) -> Identity:
    """Returns the workload that a pod belongs to."""
    kind, name = _maker(pod["metadata"], str(dig(pod, "spec", "nodeName")))
    return top_owner((kind, namespace_of(pod) or "default", name), existing, pod)


def top_owner(identity: Identity, existing: Existing, pod: Obj | None = None) -> Identity:
    """Follows a ReplicaSet, Job or the like up to the workload that made it."""
    kind, namespace, name = identity
    if kind not in _PARENTS:
        return identity
    if found := existing.get(*identity):
        owners = entries(found, "metadata", "ownerReferences")
        parents = [owner for owner in owners if owner.get("kind") in (_PARENTS[kind], _ROLLOUT)]
        return (parents[0]["kind"], namespace, str(parents[0].get("name"))) if parents else identity_of(found)
    # The snapshot lacks the object in between, but its name and the pod's labels tell what made it.
    stem, _, suffix = name.rpartition("-")
    labels = mapping(pod, "metadata", "labels")
    if stem and suffix == str(labels.get("rollouts-pod-template-hash")):
        return _ROLLOUT, namespace, stem
    made_by_parent = (
        (kind == "ReplicaSet" and suffix == str(labels.get("pod-template-hash")))
        or (kind == "ReplicationController" and stem == labels.get("deploymentconfig"))
        or existing.get(_PARENTS[kind], namespace, stem) is not None
    )
    return (_PARENTS[kind], namespace, stem) if stem and made_by_parent else identity


def _maker(metadata: Obj, node: str) -> tuple[str, str]:
    references, static = metadata.get("ownerReferences"), False
    for owner in references if isinstance(references, list) else ():
        kind = str(owner.get("kind")) if isinstance(owner, dict) else ""
        # Other kinds that make pods from a template, such as a CloneSet, give them a revision.
        if kind in POD_TEMPLATE_KINDS or (kind and "controller-revision-hash" in mapping(metadata, "labels")):
            return kind, str(owner.get("name"))
        static = static or kind == "Node"
    name = str(metadata.get("name"))
    if static or "kubernetes.io/config.mirror" in mapping(metadata, "annotations"):
        return "Pod", name.removesuffix(f"-{node}")
    return "Pod", name


def _same_ports(one: Obj, other: Obj) -> bool:
    if one.get("hostNetwork") != other.get("hostNetwork"):
        return False
    return one.get("containers") == other.get("containers") or _port_sources(one) == _port_sources(other)


def _port_sources(spec: Obj) -> list[Any]:
    return [container.get(field) for container in entries(spec, "containers") for field in _PORT_SOURCES]
