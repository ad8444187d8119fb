"""Finds the ports that nothing holds, plans or reserves on a set of nodes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from ..model.nodes import NodeSet
from ..model.plan import Plan
from ..model.services import service_ports
from ..model.workload import Workload
from ..site.site import Site


def free_ports(
    nodes: NodeSet, protocol: str, site: Site, audited: Plan, planned: Sequence[Workload], within: tuple[int, int]
) -> list[tuple[int, int]]:
    """Returns the ranges of ports that are free on all these nodes.

    A port counts as taken where a workload that needs it may land, and on any address.
    """
    ranges = [audited.node_ports]
    ranges += [entry[:2] for entry in audited.reservations if entry.protocol == protocol and entry.nodes & nodes]
    services = service_ports(site.existing.all("Service"), site.fleet)
    taken = {one.socket.port for one in services if one.socket.protocol == protocol and one.nodes & nodes}
    for workload in (*audited.running, *planned):
        if workload.served_on & nodes:
            taken |= {claim.socket.port for claim in workload.claims if claim.socket.protocol == protocol}
    for name in site.fleet.names(nodes):
        report = site.reports.get(name)
        ranges.append(report.source_ports if report else audited.source_ports)
        taken |= {port for (kind, port), held in (report.held.items() if report else ()) if kind == protocol and held}
    for first, last in set(ranges):
        taken.update(range(first, last + 1))
    runs = groupby(range(within[0], within[1] + 1), key=taken.__contains__)
    return [(ports[0], ports[-1]) for ports in (list(run) for is_taken, run in runs if not is_taken)]
