"""port-unregistered: a host port that no registry gives to the workload, so that the next team may pick it too.

It is a warning where the site has entries, and else `info`. It leaves out shards, contested ports, and
assigned ports, which the lock file records. Workloads that already run in `openshift`, `openshift-*` or `kube-*` get
no finding.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.findings import Finding, PerPort, Severity, port_finding
from ..model.sockets import Claim
from ..model.workload import Workload
from ..ports.port_fixes import registry_entry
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
        # One entry registers a number for all of the workload's addresses.
        for claim in sorted(
            {one.socket[:2]: one for one in reversed(workload.claims)}.values(), key=workload.claims.index
        ):
            socket = claim.socket
            # A contested port is about to move.
            if not _lacks_entry(workload, claim, registry) or rivals.first(workload, claim):
                continue
            entry = registry_entry(workload, socket)
            subject, verdict = f"{workload.key} takes", ", which no registry gives to it"
            parts = PerPort(subject, label_of(claim), verdict, "Add to berth_reserved_ports:", entry)
            yield port_finding("port-unregistered", severity, workload.where, workload.key, socket.port, parts)


def how_to_register(given: CheckInput, workload: Workload, claim: Claim) -> str:
    """Says how to register a contested port for the workload that keeps it, where the site has a registry."""
    if not (given.wanted.settings.site_entries and _lacks_entry(workload, claim, given.site.registry)):
        return ""
    return f"For the one that stays, add to berth_reserved_ports:\n{registry_entry(workload, claim.socket)}"


def _lacks_entry(workload: Workload, claim: Claim, registry: Registry) -> bool:
    if workload.is_router or is_platform_workload(workload) or claim.origin == "assigned" or claim.doubt:
        return False
    # Someone else's port is port-reserved's to report.
    return not (registry.registers(workload, claim.socket) or registry.holds(workload, claim.socket))
