"""Finds who else needs a workload's port, so that no advice makes a contested port stay."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.sockets import Claim
from ..model.workload import Workload


class Rivals:
    """Finds the workloads that contest a port."""

    def __init__(self, workloads: Iterable[Workload]) -> None:
        self._users: dict[int, list[tuple[Workload, Claim]]] = {}
        for workload in workloads:
            for claim in workload.claims:
                self._users.setdefault(claim.socket.port, []).append((workload, claim))

    def first(self, workload: Workload, claim: Claim) -> Workload | None:
        """Returns another workload that may share a node and this port, unseen by the scheduler; or None."""
        for other, theirs in self._users[claim.socket.port]:
            is_settled = (claim.declared and theirs.declared) or claim.shares_with(theirs)
            meets = other is not workload and other.nodes & workload.nodes
            if meets and not is_settled and theirs.reach.clashes(claim.reach):
                return other
        return None
