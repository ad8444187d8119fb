"""port-node-range: a host port that the API server may also give to a NodePort Service."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ..model.findings import Finding, PerPort, port_finding
from ..model.services import core_services, service_ports
from ..model.workload import HowToMove, Workload
from ..sockets.claims import label_of
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    # Once a Service has the number, port-service says what follows.
    services = core_services([*given.site.existing.all("Service"), *given.plan.objects])
    taken = {port.socket[:2] for port in service_ports(services, given.site.fleet) if port.way == "nodePort"}
    return check_port_node_range(given.workloads, given.plan.node_ports, given.how_to_move, taken)


def check_port_node_range(
    workloads: Sequence[Workload],
    node_ports: tuple[int, int],
    how_to_move: HowToMove,
    taken: Collection[tuple[int, str]] = (),
) -> Iterator[Finding]:
    low, high = node_ports
    for workload in workloads:
        for claim in workload.claims:
            if claim.bound and low <= claim.socket.port <= high and claim.socket[:2] not in taken:
                verdict = (
                    f", in the NodePort range {low}-{high}:"
                    " a Service may be given that number at any time, and then gets its traffic on every node"
                )
                parts = PerPort(f"{workload.key} takes", label_of(claim), verdict, "", how_to_move(workload, claim))
                yield port_finding("port-node-range", "warning", workload.where, workload.key, claim.socket.port, parts)
