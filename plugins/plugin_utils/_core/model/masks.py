"""Sets kept as the bits of an integer: of nodes, or of positions in a list."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any, TypeVar

from .nodes import NO_NODES, NodeSet

# A set of nodes, or of positions in a list such as that of the workloads.
Mask = TypeVar("Mask", int, NodeSet)
_EMPTY: Any = 0


def union(masks: Iterable[Mask]) -> Mask:
    found: Mask = reduce(or_, masks, _EMPTY)
    return found


def members(mask: Mask) -> Iterator[int]:
    """Yields the position of each member, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def first(nodes: NodeSet, count: int) -> NodeSet:
    """Returns the first `count` of the nodes."""
    if count == 1:
        return nodes & -nodes
    bits, low, high = int(nodes), 0, nodes.bit_length()
    while low < high:
        middle = (low + high) // 2
        if (bits & ((1 << middle) - 1)).bit_count() < count:
            low = middle + 1
        else:
            high = middle
    return NodeSet(bits & ((1 << low) - 1))


def components(among: int, neighbours: Callable[[int], int]) -> Iterator[int]:
    """Yields the connected groups of a graph whose edges run both ways."""
    while among:
        group = frontier = among & -among
        while frontier:
            frontier = union(map(neighbours, members(frontier))) & among & ~group
            group |= frontier
        yield group
        among &= ~group


class Overlaps:
    """Tells which of many node sets share a node with a given one, without trying each."""

    def __init__(self, sets: Sequence[NodeSet]) -> None:
        positions: dict[NodeSet, int] = {}
        for position, nodes in enumerate(sets):
            positions[nodes] = positions.get(nodes, 0) | 1 << position
        # A binary tree. Each branch has the nodes in any of its sets, those in all of them, and its positions.
        level = [(nodes, nodes, positions[nodes]) for nodes in sorted(positions)] or [(NO_NODES, NO_NODES, 0)]
        self._levels = [level]
        while len(level) > 1:
            pairs = zip(level[::2], [*level[1::2], level[-1]], strict=False)
            level = [(a[0] | b[0], a[1] & b[1], a[2] | b[2]) for a, b in pairs]
            self._levels.append(level)
        self._known: dict[NodeSet, int] = {}

    def of(self, nodes: NodeSet) -> int:
        """Returns the positions of the sets that share a node with this one, as a mask."""
        if nodes not in self._known:
            self._known[nodes] = self._below(nodes, len(self._levels) - 1, 0)
        return self._known[nodes]

    def _below(self, nodes: NodeSet, depth: int, index: int) -> int:
        if index >= len(self._levels[depth]):
            return 0
        in_any, in_all, positions = self._levels[depth][index]
        if not nodes & in_any:
            return 0
        if nodes & in_all:
            return positions
        return self._below(nodes, depth - 1, 2 * index) | self._below(nodes, depth - 1, 2 * index + 1)
