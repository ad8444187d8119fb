"""Gives pods a node each, by a maximum flow that moves whole sets of nodes at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ..model.masks import Overlaps, first, members
from ..model.nodes import NO_NODES, NodeSet


class PodGroup(NamedTuple):
    """A number of pods, each of which needs one of these nodes to itself."""

    nodes: NodeSet
    pods: int


class Matching:
    """Places as many pods of the groups as it can, one on each node."""

    def __init__(self, groups: Sequence[PodGroup]) -> None:
        self._groups = groups
        self._taken = [NO_NODES] * len(groups)
        self._used = NO_NODES
        # Positions of the groups that together need more nodes than they have between them.
        self.overfull = 0
        for position in sorted(range(len(groups)), key=lambda position: groups[position].nodes.bit_count()):
            missing = groups[position].pods
            while missing and (chain := self._chain_to_a_free_node(position)):
                missing -= self._shift(chain, missing)
        self.placed = self._used.bit_count()

    def _chain_to_a_free_node(self, start: int) -> list[int]:
        """Finds a way to get one more node for a group, or returns [] and records the groups that are overfull.

        The way is a list of groups: each can take a node that the next one holds, and the last can take a free node.
        """
        chains, seen = [[start]], self.overfull | 1 << start
        for chain in chains:
            nodes = self._groups[chain[-1]].nodes
            if nodes & ~self._used:
                return chain
            for other in members(self._overlaps.of(nodes) & ~seen):
                if self._taken[other] & nodes:
                    seen |= 1 << other
                    chains.append([*chain, other])
        self.overfull = seen
        return []

    def _shift(self, chain: list[int], most: int) -> int:
        offers = [self._taken[giver] & self._groups[taker].nodes for taker, giver in pairwise(chain)]
        offers.append(self._groups[chain[-1]].nodes & ~self._used)
        count = min(most, *(offer.bit_count() for offer in offers))
        given = NO_NODES
        for position, offer in zip(chain, offers, strict=True):
            received = first(offer, count)
            self._taken[position] = self._taken[position] & ~given | received
            given = received
        self._used |= given
        return count

    @cached_property
    def _overlaps(self) -> Overlaps:
        return Overlaps([group.nodes for group in self._groups])
