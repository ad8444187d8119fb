"""Works out whether pods that the scheduler keeps apart all find a node: in every order, in some, or in none."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, partial
from itertools import accumulate
from typing import NamedTuple

from ..model.masks import components, first, members, union
from ..model.nodes import NO_NODES, NodeSet
from ..model.sockets import ANY_V4, PortId
from .contention import Contention
from .matching import Matching, PodGroup
from .search import TooHard, overfull
from .topology import NODE
from .versions import pods_waiting


class Shortage(NamedTuple):
    """Workloads that take each other's nodes, as masks of a Contention."""

    involved: int
    at_risk: int  # those that may be left with a Pending pod
    certain: bool  # in every order
    settled: bool = True  # false: the search gave up, so there may be no order that works


class _Demand(NamedTuple):
    free: NodeSet  # its nodes, less those that running pods close to it
    pods: int  # yet to be placed
    keys: set[str]  # by which its own pods keep apart


class Room:
    """Finds the workloads of a Contention that may run out of nodes. Pods that run stay put. Needs a node list."""

    def __init__(self, contention: Contention) -> None:
        self.contention, self._topology = contention, contention.placer.topology
        self.fixed = [workload.running_on for workload in contention.workloads]
        self._running = union(1 << position for position, nodes in enumerate(self.fixed) if nodes)
        # Shards of one pool have the same rivals, so what follows from a set of rivals is worked out once.
        self._held, self._supply, self._covered = cache(self._held_by), cache(self._supply_of), cache(self._covered_by)
        self._team_verdict = cache(self._overfull_teams)
        positions = range(len(contention.workloads))
        self._exclusive = [self._never_beside(position) for position in positions]
        self._by_domain = [self._parted_by_domain(position) for position in positions]
        self.rivals = [self._exclusive[at] | union(self._by_domain[at].values()) for at in positions]
        self.demands = [self._demand(position) for position in positions]
        self._waiting = union(1 << position for position in positions if self.demands[position].pods)

    def shortages(self) -> Iterator[Shortage]:
        """Yields each set of workloads that take each other's nodes, the certain cases first."""
        at_risk = union(1 << at for at in members(self._waiting) if self.rivals[at] and self.may_lack_room(at))
        doomed = union(1 << position for position in members(at_risk) if not self._fits(position, 0, 0))
        # Whoever finds room in every order can be placed last, so only those at risk can be too many.
        for clique in {clique & at_risk for clique in self._port_cliques()}:
            doomed |= self._overfull_clique(clique) if clique.bit_count() > 1 else 0
        unsettled = 0
        for key in sorted({NODE, *(key for position in members(at_risk) for key in self._by_domain[position])}):
            confined = (
                at for at in members(at_risk & ~doomed) if not self._topology.outside(key, self.demands[at].free)
            )
            for group in components(union(1 << at for at in confined), partial(self._parted, key)):
                try:
                    doomed |= self._overfull(group, key)
                except TooHard:
                    unsettled |= group
        reported = 0
        for involved in self._groups(doomed, doomed | self._running):
            reported |= involved
            yield Shortage(involved, involved & doomed, True)
        at_risk &= ~reported
        for involved in self._groups(at_risk, self._waiting):
            yield Shortage(involved, involved & at_risk, False, not involved & unsettled)

    def may_lack_room(self, position: int, extra: int = 0) -> bool:
        """Tells whether its pods, and `extra` more, fail to fit after its rivals have taken all that they can."""
        free, pods, _ = self.demands[position]
        lost, exposed, by_node = 0, NO_NODES, self._exclusive[position] & self._waiting
        for key, rivals in self._by_domain[position].items():
            by_node &= -1 if self._topology.outside(key, free) else ~rivals
            for rival in members(rivals & self._waiting):
                domains = self._topology.domains(key, self.demands[rival].free)
                sizes = sorted(((domain & free).bit_count() for domain in domains), reverse=True)
                lost += sum(sizes[: self.demands[rival].pods])
                exposed |= union(domains) & free
        # Rivals in one domain are counted more than once, so this errs towards a warning.
        lost = min(lost, exposed.bit_count())
        if by_node:
            supply = self._supply(by_node | 1 << position)
            lost += self._covered(supply, free, pods, free)
            if exposed:
                lost = min(lost, exposed.bit_count() + self._covered(supply, free, pods, free & ~exposed))
        return not self._fits(position, extra, lost)

    def never_fits_one_more(self, position: int) -> bool:
        """Tells whether one more pod of the workload finds no node in any order of scheduling."""
        if not self._fits(position, 1, 0):
            return True
        try:
            group = self._exclusive[position] & self._waiting | 1 << position
            return bool(self._overfull(group, NODE, position) >> position & 1)
        except TooHard:
            return False

    def contested_ports(self, shortage: Shortage) -> dict[PortId, int]:
        """Returns each declared port that is a cause of the shortage, with the workloads that compete through it."""
        found: dict[PortId, int] = {}
        for position in members(shortage.at_risk):
            rivals = self.rivals[position] & shortage.involved
            for port in {claim.declared[:2] for claim in self.contention.workloads[position].claims if claim.declared}:
                if others := rivals & self.contention.by_this_port(position, port):
                    found[port] = found.get(port, 0) | others | 1 << position
        return {port: mask for port, mask in sorted(found.items()) if mask & self.contention.subjects}

    def reach(self, position: int) -> NodeSet:
        """Returns the nodes where a workload's pods are, or may yet land."""
        free, pods, _ = self.demands[position]
        return self.fixed[position] | (free if pods else NO_NODES) if self.fixed[position] else self._nodes(position)

    def _nodes(self, position: int) -> NodeSet:
        return self.contention.workloads[position].nodes

    def _never_beside(self, position: int) -> int:
        parted = self.contention.by_port[position] | union(self.contention.averse[position].values())
        return self.contention.sharing(position, parted) & ~self.contention.meeting(position, parted)

    def _parted_by_domain(self, position: int) -> dict[str, int]:
        nodes = self._nodes(position)
        return {
            key: others & ~(1 << position) & self.contention.eligible.of(self._topology.shadow(key, nodes))
            for key, others in self.contention.averse[position].items()
            if key != NODE and others != 1 << position
        }

    def _held_by(self, workloads: int) -> NodeSet:
        return union(self.fixed[position] for position in members(workloads))

    def _demand(self, position: int) -> _Demand:
        workload, own = self.contention.workloads[position], self.fixed[position]
        keys = self.contention.placer.keys_apart(workload)
        closed = self._held((self._exclusive[position] | (NODE in keys) << position) & self._running)
        for key, rivals in self._by_domain[position].items():
            closed |= self._topology.shadow(key, self._held(rivals & self._running))
        filled = union(self._topology.shadow(key, own) for key in keys) if own else NO_NODES
        closed |= filled
        free, pods = workload.nodes & ~closed, pods_waiting(workload) if own else workload.wanted_pods
        # Pods that could not be placed even without the subjects are no fault of this group's.
        is_subject = self.contention.subjects >> position & 1
        most = self._topology.capacity(keys, workload.nodes & ~filled if is_subject else free)
        return _Demand(free, pods if most is None else min(pods, most), keys)

    def _supply_of(self, workloads: int) -> tuple[PodGroup, ...]:
        pods: dict[NodeSet, int] = {}
        for position in members(workloads):
            demand = self.demands[position]
            pods[demand.free] = pods.get(demand.free, 0) + demand.pods
        return tuple(PodGroup(nodes, count) for nodes, count in pods.items())

    @staticmethod
    def _covered_by(supply: tuple[PodGroup, ...], free: NodeSet, own_pods: int, among: NodeSet) -> int:
        """Counts the most of these nodes that a workload's rivals can be on.

        Its own pods, on `free`, are in the supply.
        """
        return Matching([PodGroup(nodes & among, count - own_pods * (nodes == free)) for nodes, count in supply]).placed

    def _fits(self, position: int, extra: int, lost: int) -> bool:
        """Tells whether its pods fit with the worst choice of so many of its nodes lost."""
        free, pods, keys = self.demands[position]
        if not lost:
            most = self._topology.capacity(keys, free)
            return most is None or most >= pods + extra
        left = free.bit_count() - lost
        for key in keys - {NODE}:
            sizes = [(domain & free).bit_count() for domain in self._topology.domains(key, free)]
            sizes += [1] * self._topology.outside(key, free).bit_count()
            left = min(left, len(sizes) - bisect_right(list(accumulate(sorted(sizes))), lost))
        return left >= (pods + extra if keys else 1)

    def _pod_group(self, position: int, key: str, extra: int = 0) -> PodGroup:
        """Returns a workload's pods as a PodGroup that needs the fewest domains that they fit in.

        One node stands for each domain.
        """
        free, pods, keys = self.demands[position]
        if key == NODE:
            return PodGroup(free, pods + extra if self._topology.capacity(keys, free) is not None else 1)
        domains = self._topology.domains(key, free)
        if key not in keys:
            sizes = sorted(((domain & free).bit_count() for domain in domains), reverse=True)
            pods = bisect_left(list(accumulate(sizes)), pods) + 1 if NODE in keys else 1
        return PodGroup(union(first(domain, 1) for domain in domains), pods)

    def _parted(self, key: str, position: int) -> int:
        return self._exclusive[position] if key == NODE else self._by_domain[position].get(key, 0)

    def _port_cliques(self) -> Iterator[int]:
        for (port, protocol), users in self.contention.declarers.items():
            wildcard = union(mask for socket, mask in users.items() if socket == (port, protocol, ANY_V4))
            yield from (mask | wildcard for mask in users.values())

    def _overfull_clique(self, clique: int) -> int:
        positions = list(members(clique))
        pod_groups = [self._pod_group(position, NODE) for position in positions]
        return union(1 << positions[at] for at in members(Matching(pod_groups).overfull))

    def _overfull(self, group: int, key: str, with_one_more: int | None = None) -> int:
        """Returns the workloads of a group that cannot all be placed.

        Rivals with the same nodes and the same other rivals are one team, whose needs add up.
        """
        teams: dict[tuple[NodeSet, int], int] = {}
        needs: dict[tuple[NodeSet, int], int] = {}
        for position in members(group):
            pod_group = self._pod_group(position, key, position == with_one_more)
            team = pod_group.nodes, self._parted(key, position) & group | 1 << position
            teams[team] = teams.get(team, 0) | 1 << position
            needs[team] = needs.get(team, 0) + pod_group.pods
        return self._team_verdict(tuple((PodGroup(team[0], needs[team]), team[1], teams[team]) for team in teams))

    @staticmethod
    def _overfull_teams(teams: tuple[tuple[PodGroup, int, int], ...]) -> int:
        def rivals(position: int) -> int:
            return union(1 << at for at, team in enumerate(teams) if at != position and teams[position][1] & team[2])

        found = overfull([team[0] for team in teams], rivals)
        return union(teams[position][2] for position in members(found))

    def _groups(self, at_risk: int, culprits: int) -> Iterator[int]:
        """Groups each workload at risk with its rivals among the culprits, and joins groups that have one in common."""
        edges = dict.fromkeys(members(at_risk), 0)
        for position in edges:
            rivals = self.rivals[position] & culprits
            bystanders = members(rivals & self._running & ~at_risk)
            edges[position] = rivals & ~union(1 << at for at in bystanders if not self._in_the_way(at, position))
        involved = at_risk | union(edges.values())

        def neighbours(position: int) -> int:
            return edges.get(position, 0) | self.rivals[position] & at_risk

        return (group for group in components(involved, neighbours) if group & self.contention.subjects)

    def _in_the_way(self, holder: int, position: int) -> bool:
        by_domain = any(rivals >> holder & 1 for rivals in self._by_domain[position].values())
        return by_domain or bool(self.reach(holder) & self._nodes(position))
