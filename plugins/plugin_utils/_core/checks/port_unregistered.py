"""port-unregistered: a host port that no registry gives to the workload, so that the next team may pick it too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.findings import Finding
from ..model.workload import Workload
from ..ports.registry import Registry, is_platform_workload
from ..sockets.claims import label_of
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    return check_port_unregistered(given.workloads, given.site.registry)


def check_port_unregistered(workloads: Sequence[Workload], registry: Registry) -> Iterator[Finding]:
    for workload in workloads:
        if workload.is_router or is_platform_workload(workload):
            continue
        # One entry registers a number for all of the workload's addresses.
        for claim in {claim.socket[:2]: claim for claim in reversed(workload.claims)}.values():
            socket = claim.socket
            # Someone else's port is port-reserved's to report.
            if claim.origin == "assigned" or registry.registers(workload, socket) or registry.holds(workload, socket):
                continue
            protocol = "" if socket.protocol == "TCP" else f", protocol: {socket.protocol}"
            entry = f"{{port: {socket.port}{protocol}, owner: {workload.name}}}"
            yield Finding(
                "port-unregistered",
                "warning",
                workload.where,
                f"{workload.key} takes {label_of(claim)}, which is not registered to it",
                f"Register it:\n  berth_reserved_ports:\n    - {entry}",
                (workload.key,),
                port=socket.port,
            )
