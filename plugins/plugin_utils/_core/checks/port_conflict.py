"""port-conflict: two workloads, two replicas or two sockets of one pod that need the same port on a node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.findings import Finding
from ..model.workload import HowToMove, Workload
from ..placement.placer import Placer
from ..placement.rivalry import Rivalry
from .port_conflict_declared import declared_conflicts
from .port_conflict_undeclared import conflicts_within, undeclared_conflicts


def check_port_conflicts(
    workloads: Sequence[Workload], holders: Sequence[Workload], placer: Placer, how_to_move: HowToMove
) -> Iterator[Finding]:
    """Workloads that run already may be given too. They are judged as if their pods were scheduled again."""
    rivalry = Rivalry(workloads, holders, placer)
    for workload in rivalry.named(rivalry.subjects):
        yield from conflicts_within(workload, placer, how_to_move)
    yield from undeclared_conflicts(rivalry, how_to_move)
    yield from declared_conflicts(rivalry, how_to_move)
