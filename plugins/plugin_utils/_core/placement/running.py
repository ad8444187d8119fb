"""Reads what runs in the cluster as workloads."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..ingress_controller.pods import OPERATOR_NAMESPACE, deployment_of
from ..model.existing import Existing
from ..model.marks import is_marked
from ..model.nodes import NodeSet
from ..model.objects import (
    Obj,
    containers_of,
    dig,
    entries,
    identity_of,
    is_daemon_set,
    makes_pods,
    mapping,
    name_of,
    pod_template,
)
from ..model.programs import Program, Surroundings
from ..model.record import Identity
from ..model.release import Release, parse_release
from ..model.sockets import Claim
from ..model.workload import Workload
from ..sockets.claims import claims_of, is_router
from .placer import Placer
from .pods import Revision, top_owner
from .versions import Running


def running_workloads(existing: Existing, placer: Placer, programs: tuple[Program, ...] = ()) -> list[Workload]:
    """Returns the running workloads that take host ports or are berth's, in order of namespace and name."""
    manifests = {(obj["kind"], *identity_of(obj)[1:]): obj for obj in _top_objects(existing)}
    controllers = {}
    for controller in existing.all("IngressController"):
        expected = deployment_of(controller, existing)
        manifests.setdefault(identity_of(expected), expected)
        controllers[identity_of(expected)] = controller
    around = Surroundings(existing.config_map, programs)
    release, found = parse_release(existing.release), []
    for identity in manifests.keys() | placer.pods.keys():
        manifest, versions = manifests.get(identity), placer.pods.get(identity, [])
        owner = controllers.get(identity) or manifest
        if (
            (owner and is_marked(owner))
            or identity in controllers
            or (manifest and _uses_host(pod_template(manifest)))
            or any(_uses_host(version.sample) for version in versions)
        ):
            workload = _workload(identity, manifest, versions, placer, release, around)
            if owner and identity in controllers:
                namespace = identity_of(owner)[1] or OPERATOR_NAMESPACE
                workload = replace(workload, kind="IngressController", namespace=namespace, name=name_of(owner))
            found.append(workload)
    return sorted(found, key=lambda workload: (workload.namespace, workload.name, workload.kind))


def _top_objects(existing: Existing) -> Iterator[Obj]:
    for kind in sorted(existing.by_kind.keys() - {"Pod"}):
        for obj in filter(makes_pods, existing.all(kind)):
            identity = identity_of(obj)
            if top_owner(identity, existing) == identity and not _is_finished_job(obj):
                yield obj


def _is_finished_job(obj: Obj) -> bool:
    return obj.get("kind") == "Job" and any(
        condition.get("type") in ("Complete", "Failed") and str(condition.get("status")) == "True"
        for condition in entries(obj, "status", "conditions")
    )


def _uses_host(template: Obj) -> bool:
    return dig(template, "spec", "hostNetwork") is True or any(
        port.get("hostPort") for container in containers_of(template) for port in entries(container, "ports")
    )


def _workload(
    identity: Identity,
    manifest: Obj | None,
    versions: list[Revision],
    placer: Placer,
    release: Release | None,
    around: Surroundings,
) -> Running:
    kind, namespace, name = identity
    node_names = [node for version in versions for node in version.nodes]
    running_on = placer.fleet.named(node_names)
    known = manifest or _manifest_from_pods(identity, versions)
    workload = Running(
        kind,
        namespace or "default",
        name,
        known,
        is_router=is_router(known),
        replicas=_replicas(known) if kind != "Pod" else max(len(node_names), 1),
        claims=claims_of(known, release, around),
        surroundings=around,
        running_on=running_on,
        pod_uids=frozenset(uid for version in versions for uid in version.uids if uid),
        pods_placed=len(node_names),
        from_pods=manifest is None,
    )
    fit = placer.fit(workload)
    # A bare or static pod never moves, and a daemon pod does not show its DaemonSet's affinity.
    stays = manifest is None and kind in ("Pod", "DaemonSet") and node_names
    lingering = _lingering(workload, versions, placer, release)
    return replace(
        workload,
        nodes=running_on if stays else running_on | fit.nodes,
        selector={**fit.added.labels, **fit.own},
        claims=workload.claims + tuple(lingering),
        lingering=lingering,
    )


def _lingering(
    workload: Workload, versions: list[Revision], placer: Placer, release: Release | None
) -> dict[Claim, NodeSet]:
    """Returns the ports that pods hold although the template no longer has them, with their nodes."""
    current = {claim.socket[:2] for claim in workload.claims}
    nodes: dict[Claim, list[str]] = {}
    by_port: dict[tuple[int, str], Claim] = {}
    for version in versions:
        if version.nodes and version.sample is not workload.manifest:
            for claim in claims_of(version.sample, release, workload.surroundings):
                if claim.socket[:2] not in current:
                    nodes.setdefault(by_port.setdefault(claim.socket[:2], claim), []).extend(version.nodes)
    return {claim: placer.fleet.named(names) for claim, names in nodes.items()}


def _manifest_from_pods(identity: Identity, versions: list[Revision]) -> Obj:
    kind, namespace, name = identity
    pod = max(versions, key=lambda version: str(dig(version.sample, "metadata", "creationTimestamp") or "")).sample
    if kind == "Pod":
        return pod
    spec = {field: value for field, value in pod["spec"].items() if field != "nodeName"}
    metadata = {field: mapping(pod, "metadata", field) for field in ("labels", "annotations")}
    count = sum(len(version.uids) for version in versions)
    body: Obj = {"replicas": count, "parallelism": count, "template": {"metadata": metadata, "spec": spec}}
    return {
        "apiVersion": "",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"jobTemplate": {"spec": body}} if kind == "CronJob" else body,
    }


def _replicas(manifest: Obj) -> int | None:
    kind, spec = manifest.get("kind"), mapping(manifest, "spec")
    if is_daemon_set(manifest):
        return None
    if kind in ("Job", "CronJob"):
        job = spec if kind == "Job" else mapping(spec, "jobTemplate", "spec")
        return 0 if spec.get("suspend") is True else _count(job.get("parallelism"))
    return _count(spec.get("replicas"))


def _count(value: Any) -> int:
    return max(value, 0) if isinstance(value, int) else 1
