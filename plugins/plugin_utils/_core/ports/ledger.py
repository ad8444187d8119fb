"""Keeps track of which workload takes which port number, and whether another can land beside it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence

from ..model.objects import dig
from ..model.sockets import ANY_V6, Socket
from ..model.workload import Workload
from ..placement.placer import Placer


def everywhere(socket: Socket) -> Socket:
    """Returns the socket on every address. Assignment wants that, as a pod spec may declare more than is bound."""
    return Socket(socket.port, socket.protocol, ANY_V6)


class Ledger:
    """The ports that are taken, by workload.

    Workloads that meet the same others form a class, and one answers for all.
    """

    def __init__(self, workloads: Sequence[Workload], placer: Placer) -> None:
        self._placer = placer
        self._taken: dict[Socket, dict[int, list[Workload]]] = {}
        declarers = Counter(everywhere(claim.declared) for w in workloads for claim in w.claims if claim.declared)
        numbers: dict[Hashable, int] = {}
        self._classes: dict[Workload, int] = {}
        for workload in workloads:
            declared = (claim.declared for claim in workload.claims if claim.declared)
            parting = frozenset(socket for socket in declared if declarers[everywhere(socket)] > 1)
            place = workload.nodes if placer.fleet else placer.fit(workload).terms
            traits = workload if _keeps_apart(workload) else (place, parting)
            self._classes[workload] = numbers.setdefault(traits, len(numbers))

    def class_of(self, workload: Workload) -> int:
        return self._classes[workload]

    def take(self, workload: Workload, socket: Socket) -> None:
        self._taken.setdefault(everywhere(socket), {}).setdefault(self._classes[workload], []).append(workload)

    def take_claims(self, workload: Workload) -> None:
        for claim in workload.claims:
            self.take(workload, claim.socket)

    def rival(self, workload: Workload, socket: Socket) -> Workload | None:
        """Returns another workload that has this port and may land beside this one."""
        knows_nodes = bool(self._placer.fleet)
        for members in self._taken.get(everywhere(socket), {}).values():
            if knows_nodes and not members[0].nodes & workload.nodes:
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
        groups = self._taken.get(everywhere(socket), {}).values()
        return any(members[0].nodes & workload.nodes or not workload.nodes for members in groups)


def _keeps_apart(workload: Workload) -> bool:
    return bool(dig(workload.pod, "affinity", "podAntiAffinity"))
