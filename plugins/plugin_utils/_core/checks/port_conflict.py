"""port-conflict: two workloads, two replicas or two sockets of one pod that need the same port on a node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.findings import Finding
from ..model.workload import HowToMove, Workload
from ..placement.contention import Contention
from ..placement.placer import Placer
from .check_input import CheckInput, Results
from .port_conflict_declared import declared_conflicts
from .port_conflict_undeclared import conflicts_within, undeclared_conflicts


def run(given: CheckInput) -> Results:
    conflicts = check_port_conflicts(given.workloads, given.neighbours, given.placer, given.how_to_move)
    return _root_causes(list(conflicts), given.plan.workloads)


def check_port_conflicts(
    workloads: Sequence[Workload], holders: Sequence[Workload], placer: Placer, how_to_move: HowToMove
) -> Iterator[Finding]:
    """Workloads that run already may be given too. They are judged as if their pods were scheduled again."""
    contention = Contention(workloads, holders, placer)
    for workload in contention.named(contention.subjects):
        yield from conflicts_within(workload, placer, how_to_move)
    yield from undeclared_conflicts(contention, how_to_move)
    yield from declared_conflicts(contention, how_to_move)


def _root_causes(conflicts: Sequence[Finding], planned: Sequence[Workload]) -> Iterator[Finding]:
    """Leaves out the conflicts on assigned ports that end when a conflict on a written port is fixed."""
    assigned = {(w.key, c.socket.port) for w in planned for c in w.claims if c.origin == "assigned"}
    derived = {f for f in conflicts if any((key, f.port) in assigned for key in f.workloads)}
    explained = {(key, f.severity) for f in conflicts if f not in derived for key in f.workloads}
    for finding in conflicts:
        ours = [key for key in finding.workloads if (key, finding.port) in assigned]
        if not ours or not all({(key, "error"), (key, finding.severity)} & explained for key in ours):
            yield finding
