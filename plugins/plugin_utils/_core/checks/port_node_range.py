"""port-node-range: a host port that the API server may also give to a NodePort Service."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.findings import Finding
from ..model.workload import HowToMove, Workload
from ..sockets.claims import label_of
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    return check_port_node_range(given.workloads, given.plan.node_ports, given.how_to_move)


def check_port_node_range(
    workloads: Sequence[Workload], node_ports: tuple[int, int], how_to_move: HowToMove
) -> Iterator[Finding]:
    low, high = node_ports
    for workload in workloads:
        for claim in workload.claims:
            if claim.bound and low <= claim.socket.port <= high:
                cause = (
                    f"{workload.key} takes {label_of(claim)}, in the NodePort range {low}-{high}:"
                    " a Service may be given that number at any time, and then gets its traffic on every node"
                )
                fix = how_to_move(workload, claim)
                yield Finding(
                    "port-node-range", "warning", workload.where, cause, fix, (workload.key,), port=claim.socket.port
                )
