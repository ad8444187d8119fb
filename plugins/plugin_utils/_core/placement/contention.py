"""Answers `Placer.can_meet` for many workloads at once. A set of workloads is a mask of their positions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from ..model.masks import Overlaps, members, union
from ..model.sockets import PortId, Socket, scheduler_parts
from ..model.workload import Workload
from .anti_affinity import Peers, Term
from .placer import Placer
from .selection import Compatibles
from .versions import versions_of

SocketUsers = dict[PortId, dict[Socket, int]]


class Contention:
    """Which workloads can share a node, and which the scheduler keeps apart by a port or by anti-affinity.

    `subjects` are the workloads to report on. Those that want no pod and have none are left out.
    """

    def __init__(self, subjects: Iterable[Workload], others: Iterable[Workload], placer: Placer) -> None:
        self.placer = placer
        self.workloads = _with_pods(subjects)
        self.subjects = (1 << len(self.workloads)) - 1
        self.workloads += _with_pods(others)
        self.all = (1 << len(self.workloads)) - 1
        declared = [[claim.declared for claim in one.claims if claim.declared] for one in self.workloads]
        self.declarers = socket_users(declared)
        # For each workload, those that a declared port parts from it. It is one of them, if it declares any.
        self.by_port = [users_of(sockets, self.declarers, scheduler_parts) for sockets in declared]

    def named(self, mask: int) -> list[Workload]:
        """Returns the workloads in a mask."""
        return [self.workloads[position] for position in members(mask)]

    def by_this_port(self, position: int, port: PortId) -> int:
        """Returns the workloads that declare this port on an address that the scheduler sees as this workload's."""
        sockets = [socket for socket, users in self.declarers[port].items() if users >> position & 1]
        return users_of(sockets, self.declarers, scheduler_parts)

    @cached_property
    def averse(self) -> list[dict[str, int]]:
        """For each workload and topology key, the workloads that its anti-affinity or theirs keeps apart from it."""
        found: list[dict[str, int]] = [{} for _ in self.workloads]
        if not has_anti_affinity(self.workloads):
            return found
        peers = [self.placer.peer(workload) for workload in self.workloads]
        owners: dict[Term, int] = {}
        for position, peer in enumerate(peers):
            for term in peer.terms:
                owners[term] = owners.get(term, 0) | 1 << position
        index = Peers(peers, self.placer.namespaces)
        for term, having in owners.items():
            key, targets = self.placer.topology.simplest(term.topology_key), index.targets(term)
            for ones, others in ((having, targets), (targets, having)):
                for position in members(ones if others else 0):
                    found[position][key] = found[position].get(key, 0) | others
        return found

    def sharing(self, position: int, among: int) -> int:
        """Returns the other workloads that are eligible for one of this one's nodes, or with no node list may be."""
        among &= ~(1 << position)
        if not among:
            return 0
        if self.placer.fleet:
            return among & self.eligible.of(self.workloads[position].nodes)
        return self._compatibles.of(position, among)

    def meeting(self, position: int, among: int) -> int:
        """Returns the other workloads whose pods can be on a node with one of this one's pods."""
        workload = self.workloads[position]
        found = self.sharing(position, among & ~self.by_port[position])
        for key, averse in self.averse[position].items():
            parted = found & averse
            if parted and self.placer.topology.outside(key, workload.nodes):
                parted = union(
                    1 << at for at in members(parted) if not self.placer.can_meet(workload, self.workloads[at])
                )
            found &= ~parted
        return found

    def beside(self, position: int, among: int) -> int:
        """Returns the other workloads that have a pod on a node with one of this one's pods now."""
        nodes = self.workloads[position].running_on
        return among & ~(1 << position) & self._running.of(nodes) if nodes and among else 0

    @cached_property
    def eligible(self) -> Overlaps:
        return Overlaps([workload.nodes for workload in self.workloads])

    @cached_property
    def _running(self) -> Overlaps:
        return Overlaps([workload.running_on for workload in self.workloads])

    @cached_property
    def _compatibles(self) -> Compatibles:
        return Compatibles([self.placer.fit(workload).terms for workload in self.workloads])


def has_anti_affinity(workloads: Iterable[Workload]) -> bool:
    affinities = (workload.pod.get("affinity") for workload in workloads)
    return any(isinstance(affinity, dict) and affinity.get("podAntiAffinity") for affinity in affinities)


def socket_users(sockets_of_each: Sequence[Iterable[Socket]]) -> SocketUsers:
    """Indexes workloads by their sockets: for each port and socket, the mask of those that have it."""
    found: SocketUsers = {}
    for position, sockets in enumerate(sockets_of_each):
        for socket in sockets:
            on_port = found.setdefault(socket[:2], {})
            on_port[socket] = on_port.get(socket, 0) | 1 << position
    return found


def users_of(sockets: Iterable[Socket], users: SocketUsers, clash: Callable[[Socket, Socket], bool]) -> int:
    """Returns the mask of the workloads that have a socket that clashes with one of these."""
    return union(mask for socket in sockets for other, mask in users[socket[:2]].items() if clash(socket, other))


def _with_pods(workloads: Iterable[Workload]) -> list[Workload]:
    return [one for workload in workloads for one in versions_of(workload) if one.replicas != 0 or one.running_on]
