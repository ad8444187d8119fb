"""Workloads as the scheduler will meet them: with the pods that are placed already, and the ports that it sees."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..model.objects import dig, entries
from ..model.workload import Workload
from .placer import Placer
from .requests import request_of

# kubernetes/kubernetes#132040, which is in 1.34 and in 1.33's patches from October 2025.
_SEES_SIDECAR_PORTS = (1, 33, 6)
UNSEEN_SIDECAR = "a sidecar, whose ports the scheduler sees only from Kubernetes 1.34"


def where_they_run(workloads: Iterable[Workload], running: Sequence[Workload], placer: Placer) -> list[Workload]:
    """Gives each planned workload the nodes of its pods, unless the plan makes those pods look for new ones."""
    current = {old.identity: old for old in running if old.running_on}
    return [
        replace(new, running_on=old.running_on, pods_placed=old.pods_placed)
        if (old := current.get(new.identity)) and _pods_can_stay(new, old, placer)
        else new
        for new in workloads
    ]


def with_ports_seen_by(version: tuple[int, ...] | None, workloads: Iterable[Workload]) -> list[Workload]:
    """Marks as undeclared the ports that only a native sidecar declares, on a Kubernetes too old to see them."""
    if version is None or version >= _SEES_SIDECAR_PORTS:
        return list(workloads)
    return [_without_sidecar_ports(workload) for workload in workloads]


def _pods_can_stay(new: Workload, old: Workload, placer: Placer) -> bool:
    fit = placer.fit(new)
    held = {(claim.socket, claim.declared) for claim in old.claims}
    return (
        not old.running_on & ~(fit.wanted & fit.allowed)
        and (new.replicas is None or old.pods_placed <= new.replicas)
        and all((claim.socket, claim.declared) in held for claim in new.claims if claim.bound or claim.declared)
        and dig(new.pod, "affinity", "podAntiAffinity") == dig(old.pod, "affinity", "podAntiAffinity")
        and all(ours <= theirs for ours, theirs in zip(request_of(new.pod), request_of(old.pod), strict=True))
    )


def _without_sidecar_ports(workload: Workload) -> Workload:
    if not any(container.get("ports") for container in entries(workload.pod, "initContainers")):
        return workload
    seen = {
        (port.get("hostPort") or port.get("containerPort"), port.get("protocol") or "TCP")
        for container in entries(workload.pod, "containers")
        for port in entries(container, "ports")
    }
    claims = (
        claim._replace(declared=None, source=f"{claim.source}, {UNSEEN_SIDECAR}")
        if claim.declared and claim.declared[:2] not in seen
        else claim
        for claim in workload.claims
    )
    return replace(workload, claims=tuple(claims))
