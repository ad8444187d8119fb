"""What is about to collide in a cluster, judged from what runs there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ..checks.port_conflict import check_port_conflicts
from ..checks.port_undeclared import check_port_undeclared
from ..checks.rollout import check_rollout
from ..hosts.reports import HostReport
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.sockets import Claim
from ..model.wording import listed
from ..model.workload import Workload
from ..placement.fleet import CONDITION_PREFIX
from ..placement.masks import union
from ..placement.misses import how_to_tolerate
from ..placement.placer import Placer
from ..ports.registry import Registry, is_platform_workload
from .open_sockets import with_open_sockets

_OFFERED_PORTS = range(9000, 30000)


def audit_findings(
    running: Sequence[Workload], existing: Existing, placer: Placer, reports: Mapping[str, HostReport]
) -> Iterator[Finding]:
    running = with_open_sockets(running, placer.fleet, reports)
    yield from _undeclared(running, placer, reports)
    yield from check_port_conflicts(running, (), placer, _FreePorts(running, existing, placer, reports).how_to_move)
    yield from check_rollout(running, (), placer)
    yield from _misscheduled(running, placer)


def _undeclared(running: Sequence[Workload], placer: Placer, reports: Mapping[str, HostReport]) -> Iterator[Finding]:
    seen_whole = placer.fleet.named(node for node, report in reports.items() if report.owners_known)
    for workload in running:
        # The guess at framework defaults is idle where a host has shown the pod's sockets, or the platform made it.
        if workload.claims or not (workload.running_on & seen_whole or is_platform_workload(workload)):
            for finding in check_port_undeclared([workload]):
                yield replace(finding, nodes=placer.fleet.names(workload.running_on))


def _misscheduled(running: Sequence[Workload], placer: Placer) -> Iterator[Finding]:
    for workload in running:
        if workload.replicas is not None:
            continue
        # A node's condition passes, and a daemon pod is meant to sit it out.
        barred = {
            taint: nodes & workload.running_on
            for taint, nodes in placer.fit(workload).barred.items()
            if nodes & workload.running_on and not taint.key.startswith(CONDITION_PREFIX)
        }
        if barred:
            names = placer.fleet.names(union(barred.values()))
            cause = (
                f"{workload.key} runs on {listed(names)} but does not tolerate {listed(list(barred))},"
                " so a pod that is deleted or updated there will not come back"
            )
            fix = f"{how_to_tolerate(workload, list(barred))}\nIf it should not run there, delete those pods."
            yield Finding("placement", "warning", "", cause, fix, (workload.key,), names)


class _FreePorts:
    """Offers each port that must move a number of its own."""

    def __init__(
        self, running: Sequence[Workload], existing: Existing, placer: Placer, reports: Mapping[str, HostReport]
    ) -> None:
        self._running, self._existing, self._placer, self._reports = running, existing, placer, reports
        self._offers: dict[tuple[str, Claim], int | None] = {}

    def how_to_move(self, workload: Workload, claim: Claim) -> str:
        if (workload.key, claim) not in self._offers:
            free = (
                port for port in self._unused if not self._registry.reserves(workload, claim.socket._replace(port=port))
            )
            self._offers[workload.key, claim] = next(free, None)
        port = self._offers[workload.key, claim]
        target = f"{port}, which is free" if port else "a free port"
        return f"Move {claim.socket} of {workload.kind} {workload.key} ({claim.source}) to {target}."

    @cached_property
    def _unused(self) -> Iterator[int]:
        used = {claim.socket.port for workload in self._running for claim in workload.claims}
        used |= {port for report in self._reports.values() for _, port in report.held}
        return (port for port in _OFFERED_PORTS if port not in used)

    @cached_property
    def _registry(self) -> Registry:
        return Registry(self._placer.fleet, self._placer.platform, self._existing.release, ())
