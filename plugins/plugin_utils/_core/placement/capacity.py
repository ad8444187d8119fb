"""Works out whether new pods find enough CPU, memory and pod slots on their nodes: in every order, in some, or
in none.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ..model.masks import members
from ..model.nodes import NodeSet
from ..model.workload import Workload
from .requests import NOTHING, RESOURCES, Amounts, Priority, plus, times_within


class WaitingPods(NamedTuple):
    """The pods of a workload that have yet to be scheduled."""

    workload: Workload
    request: Amounts
    priority: Priority
    nodes: NodeSet
    pods: int
    per_node: int  # the most that can share a node

    @property
    def fills_its_nodes(self) -> bool:
        return self.per_node == 1 and self.pods >= self.nodes.bit_count()


class ResourceShortage(NamedTuple):
    """A workload whose pods may not find the resources that they request.

    With the outcome `alone` or `together` a pod stays Pending, with `unlucky` it does so in some orders, and with
    `preempting` it evicts what runs.
    """

    need: WaitingPods
    outcome: Literal["alone", "together", "unlucky", "preempting"]
    free: Mapping[int, Amounts]  # the nodes that are short, by position, with what is left for it there
    rivals: Sequence[WaitingPods] = ()


class Capacity:
    """What each node has free, given the pods that run on it."""

    def __init__(self, allocatable: Mapping[int, Amounts], running: Iterable[tuple[int, int, Amounts]]) -> None:
        """Adds up what is in use.

        `allocatable` is by a node's position in the fleet. Each running pod is its node, priority and request.
        """
        self._allocatable = allocatable
        self._used: dict[int, dict[int, Amounts]] = {node: {} for node in allocatable}
        for node, priority, request in running:
            self._used[node][priority] = plus(self._used[node].get(priority, NOTHING), request)
        self._free: dict[int | None, dict[int, Amounts]] = {}

    def lacks(self, needs: Sequence[WaitingPods]) -> Iterator[ResourceShortage]:
        """Yields a shortage for each workload whose new pods may not all fit."""
        idle, everything = self._free_for(None), _total(needs)
        least = tuple(map(min, zip(*idle.values(), strict=True)))
        if all(need <= free for need, free in zip(_total(needs, per_node=True), least, strict=True)):
            return
        # Shards of one pool are alike, and so is the verdict on them.
        verdicts: dict[object, ResourceShortage | None] = {}
        for need in needs:
            if need[1:] not in verdicts:
                verdicts[need[1:]] = self._lack_of(need, needs, everything)
            if lack := verdicts[need[1:]]:
                rivals = [one for one in (*lack.rivals, lack.need) if one is not need] if lack.rivals else []
                yield lack._replace(need=need, rivals=rivals)

    def _free_for(self, priority: int | None) -> dict[int, Amounts]:
        """Returns what is free on each node, once every pod of a lower priority is preempted."""
        if priority not in self._free:
            self._free[priority] = free = dict(self._allocatable)
            for node, by_priority in self._used.items():
                for theirs, used in by_priority.items():
                    if priority is None or theirs >= priority:
                        free[node] = plus(free[node], used, -1)
        return self._free[priority]

    def _lack_of(self, need: WaitingPods, needs: Sequence[WaitingPods], everything: Amounts) -> ResourceShortage | None:
        nodes = list(members(need.nodes))
        idle = {node: self._free_for(None)[node] for node in nodes}
        if _room(need, {node: plus(free, everything, -1) for node, free in idle.items()}) >= need.pods:
            return None
        best = self._free_for(need.priority.value if need.priority.preempts else None)
        free = {node: best[node] for node in nodes}
        if _room(need, free) < need.pods:
            return ResourceShortage(need, "alone", _short(need, free))
        rivals = [
            other
            for other in needs
            if other is not need
            and other.nodes & need.nodes
            and (other.priority.value >= need.priority.value or not need.priority.preempts)
        ]
        # A rival of a higher priority may make room that this one cannot, so only the most hopeful case is certain.
        most = self._free_for(max(one.priority.value for one in (need, *rivals)))
        hopeful = {node: most[node] for node in nodes}
        left = _less(hopeful, [rival for rival in rivals if rival.fills_its_nodes])
        if _room(need, left) < need.pods:
            return ResourceShortage(
                need, "together", _short(need, left), [one for one in rivals if one.fills_its_nodes]
            )
        confined = [rival for rival in rivals if not rival.nodes & ~need.nodes]
        worst = _less(free, rivals)
        if _exceeds(_total([need, *confined]), hopeful.values()):
            return ResourceShortage(need, "together", _short(need, worst), confined)
        displaced = sum(rival.pods * _places_taken(need, rival) for rival in rivals)
        if max(_room(need, worst), _room(need, free) - displaced) < need.pods:
            return ResourceShortage(need, "unlucky", _short(need, worst), rivals)
        return ResourceShortage(need, "preempting", _short(need, idle)) if _room(need, idle) < need.pods else None


def scarce_resources(lack: ResourceShortage) -> list[str]:
    """Returns the resources that keep one more pod off the nodes that are short."""
    request = lack.need.request
    return [
        resource
        for at, resource in enumerate(RESOURCES)
        if any(
            request[at] and free[at] < request[at] * (times_within(request, free) + 1) for free in lack.free.values()
        )
    ]


def _room(need: WaitingPods, free: Mapping[int, Amounts]) -> int:
    return sum(min(times_within(need.request, amounts), need.per_node) for amounts in free.values())


def _short(need: WaitingPods, free: Mapping[int, Amounts]) -> dict[int, Amounts]:
    return {node: amounts for node, amounts in free.items() if times_within(need.request, amounts) < need.per_node}


def _total(needs: Iterable[WaitingPods], per_node: bool = False) -> Amounts:
    total = NOTHING
    for need in needs:
        total = plus(total, need.request, need.per_node if per_node else need.pods)
    return total


def _less(free: Mapping[int, Amounts], rivals: Sequence[WaitingPods]) -> dict[int, Amounts]:
    """Returns what is left on each node when every rival has as many pods there as it can."""
    by_nodes: dict[NodeSet, Amounts] = {}
    for rival in rivals:
        by_nodes[rival.nodes] = plus(by_nodes.get(rival.nodes, NOTHING), rival.request, rival.per_node)
    left = dict(free)
    for nodes, load in by_nodes.items():
        for node in filter(left.__contains__, members(nodes)):
            left[node] = plus(left[node], load, -1)
    return left


def _exceeds(total: Amounts, free: Iterable[Amounts]) -> bool:
    columns = zip(*free, strict=True)
    return any(need > sum(max(one, 0) for one in column) for need, column in zip(total, columns, strict=True))


def _places_taken(need: WaitingPods, rival: WaitingPods) -> int:
    """Returns the most pods of `need` that one pod of the rival keeps off a node."""
    pairs = zip(rival.request, need.request, strict=True)
    return min(max(-(-theirs // ours) for theirs, ours in pairs if ours), need.per_node)
