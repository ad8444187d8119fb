"""Keeps track of which workload takes which port number, and whether another can land beside it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence

from ..model.objects import dig
from ..model.sockets import PortId, Socket
from ..model.workload import Workload
from ..placement.placer import Placer


class Ledger:
    """The ports that are taken, by workload.

    Addresses do not count, as a pod spec may declare more than is bound. Workloads that meet the same others form a
    class, and one answers for all.
    """

    def __init__(self, workloads: Sequence[Workload], placer: Placer) -> None:
        self._placer, self._knows_nodes = placer, bool(placer.fleet)
        self._taken: dict[PortId, dict[int, list[Workload]]] = {}
        declarers = Counter(claim.declared[:2] for w in workloads for claim in w.claims if claim.declared)
        numbers: dict[Hashable, int] = {}
        self._classes: dict[Workload, int] = {}
        for workload in workloads:
            declared = (claim.declared for claim in workload.claims if claim.declared)
            parting = frozenset(socket for socket in declared if declarers[socket[:2]] > 1)
            place = workload.nodes if placer.fleet else placer.fit(workload).terms
            traits = workload if _keeps_apart(workload) else (place, parting)
            self._classes[workload] = numbers.setdefault(traits, len(numbers))

    def class_of(self, workload: Workload) -> int:
        return self._classes[workload]

    def take(self, workload: Workload, socket: Socket) -> None:
        self._taken.setdefault(socket[:2], {}).setdefault(self._classes[workload], []).append(workload)

    def take_claims(self, workload: Workload) -> None:
        for claim in workload.claims:
            self.take(workload, claim.socket)

    def rival(self, workload: Workload, socket: Socket) -> Workload | None:
        """Returns another workload that has this port and may land beside this one."""
        for members in self._taken.get(socket[:2], {}).values():
            if self._knows_nodes and not members[0].nodes & workload.nodes:
                continue
            others = (other for other in members if other.key != workload.key)
            for other in others:
                if self._placer.can_meet(workload, other):
                    return other
                if not _keeps_apart(workload):
                    break
        return None

    def is_taken_near(self, workload: Workload, socket: Socket) -> bool:
        """Tells whether it is taken on any of the workload's nodes, whatever else parts the two today."""
        groups = self._taken.get(socket[:2], {}).values()
        return any(members[0].nodes & workload.nodes or not workload.nodes for members in groups)


def _keeps_apart(workload: Workload) -> bool:
    return bool(dig(workload.pod, "affinity", "podAntiAffinity"))
