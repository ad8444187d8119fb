"""Gives pods a node each, by a maximum flow that moves whole sets of nodes at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ..model.nodes import NO_NODES, NodeSet
from .masks import Overlaps, first, members


class PodGroup(NamedTuple):
    """A number of pods, each of which needs one of these nodes to itself."""

    nodes: NodeSet
    pods: int


class Matching:
    """Places as many pods of the groups as it can, one on each node."""

    def __init__(self, wants: Sequence[PodGroup]) -> None:
        self._wants = wants
        self._taken = [NO_NODES] * len(wants)
        self._used = NO_NODES
        # Positions of the wants that together need more nodes than they have between them.
        self.overfull = 0
        for position in sorted(range(len(wants)), key=lambda position: wants[position].nodes.bit_count()):
            missing = wants[position].pods
            while missing and (chain := self._chain_to_a_free_node(position)):
                missing -= self._shift(chain, missing)
        self.placed = self._used.bit_count()

    def _chain_to_a_free_node(self, start: int) -> list[int]:
        """Finds a way to get one more node for a group, or returns [] and records the groups that are overfull.

        The way is a list of groups: each can take a node that the next one holds, and the last can take a free node.
        """
        chains, seen = [[start]], self.overfull | 1 << start
        for chain in chains:
            nodes = self._wants[chain[-1]].nodes
            if nodes & ~self._used:
                return chain
            for other in members(self._overlaps.of(nodes) & ~seen):
                if self._taken[other] & nodes:
                    seen |= 1 << other
                    chains.append([*chain, other])
        self.overfull = seen
        return []

    def _shift(self, chain: list[int], most: int) -> int:
        offers = [self._taken[giver] & self._wants[taker].nodes for taker, giver in pairwise(chain)]
        offers.append(self._wants[chain[-1]].nodes & ~self._used)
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
        return Overlaps([want.nodes for want in self._wants])
