"""port-unregistered: a host port that no registry gives to the workload, so that the next team may pick it too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.findings import Finding, PerPort, Severity, port_finding
from ..model.workload import Workload
from ..ports.registry import Registry, is_platform_workload
from ..ports.rivals import Rivals
from ..sockets.claims import label_of
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    # Where the site keeps no registry, there is none to add the port to.
    severity: Severity = "warning" if given.wanted.settings.site_entries else "info"
    return check_port_unregistered(given.workloads, given.site.registry, severity, given.neighbours)


def check_port_unregistered(
    workloads: Sequence[Workload],
    registry: Registry,
    severity: Severity = "warning",
    neighbours: Sequence[Workload] = (),
) -> Iterator[Finding]:
    rivals = Rivals([*workloads, *neighbours])
    for workload in workloads:
        if workload.is_router or is_platform_workload(workload):
            continue
        # One entry registers a number for all of the workload's addresses.
        for claim in sorted(
            {one.socket[:2]: one for one in reversed(workload.claims)}.values(), key=workload.claims.index
        ):
            socket = claim.socket
            # Someone else's port is port-reserved's to report.
            if claim.origin == "assigned" or registry.registers(workload, socket) or registry.holds(workload, socket):
                continue
            # A contested port is about to move, and a doubtful one may not be open.
            if claim.doubt or rivals.first(workload, claim):
                continue
            protocol = "" if socket.protocol == "TCP" else f"\n    protocol: {socket.protocol}"
            entry = f"  - port: {socket.port}{protocol}\n    owner: {workload.name}"
            subject, verdict = f"{workload.key} takes", ", which no registry gives to it"
            parts = PerPort(subject, label_of(claim), verdict, "Add to berth_reserved_ports:", entry)
            yield port_finding("port-unregistered", severity, workload.where, workload.key, socket.port, parts)
