"""What is about to collide in a cluster, judged from what runs there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..checks.port_conflict import check_port_conflicts
from ..checks.port_undeclared import check_port_undeclared
from ..checks.rollout import check_rollout
from ..hosts.reports import HostReport
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.sockets import Claim
from ..model.wording import listed
from ..model.workload import HowToMove, Workload
from ..placement.fleet import CONDITION_PREFIX
from ..placement.masks import union
from ..placement.misses import how_to_tolerate
from ..placement.placer import Placer
from ..ports.registry import is_platform_workload
from .open_sockets import with_open_sockets


def _to_any_free_port(workload: Workload, claim: Claim) -> str:
    return f"Move {claim.socket.port} of {workload.key} to a free port, in {claim.source}."


def audit_findings(
    running: Sequence[Workload],
    existing: Existing,
    placer: Placer,
    reports: Mapping[str, HostReport],
    how_to_move: HowToMove = _to_any_free_port,
) -> Iterator[Finding]:
    running = with_open_sockets(running, placer.fleet, reports)
    yield from _undeclared(running, placer, reports)
    yield from check_port_conflicts(running, (), placer, how_to_move)
    yield from check_rollout(running, (), placer)
    yield from _misscheduled(running, placer)
    if running and not existing.knows("Pod"):
        cause = "without the pods it is not known which workloads share a node now, or which daemon pods are misplaced"
        fix = "Add the pods to berth_snapshot, or let the account list them."
        yield Finding("placement", "info", "", cause, fix, unchecked=True)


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
