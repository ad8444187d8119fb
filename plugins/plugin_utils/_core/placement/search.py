"""Works out whether groups of pods all fit when only some pairs of them may not share a node.

That is graph colouring, so the search is exact but bounded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice

from ..model.masks import members, union
from ..model.nodes import NodeSet, split_alike
from .matching import Matching, PodGroup

_MOST_GROUPS = 64
_MOST_CHOICES = 200  # also the depth of the recursion
_MOST_STEPS = 20_000


class TooHard(Exception):
    """The search has reached its bounds without an answer."""


def overfull(groups: Sequence[PodGroup], rivals_of: Callable[[int], int]) -> int:
    """Returns the positions of groups that cannot all be placed, or 0. A group shares no node with its rivals."""
    everyone = (1 << len(groups)) - 1
    if len(groups) > _MOST_GROUPS:
        raise TooHard
    rivals = [rivals_of(position) for position in range(len(groups))]
    for clique in islice(_cliques(everyone, rivals), _MOST_CHOICES):
        positions = list(members(clique))
        found = union(1 << positions[at] for at in members(Matching([groups[at] for at in positions]).overfull))
        if found or clique == everyone:
            return found
    return 0 if _can_be_met(groups, rivals) else everyone


def _cliques(candidates: int, edges: Sequence[int], chosen: int = 0, tried: int = 0) -> Iterator[int]:
    """Yields the maximal cliques of a graph, by the algorithm of Bron and Kerbosch."""
    if not candidates | tried:
        yield chosen
        return
    pivot = max(members(candidates | tried), key=lambda one: (candidates & edges[one]).bit_count())
    for one in members(candidates & ~edges[pivot]):
        yield from _cliques(candidates & edges[one], edges, chosen | 1 << one, tried & edges[one])
        candidates &= ~(1 << one)
        tried |= 1 << one


def _can_be_met(groups: Sequence[PodGroup], rivals: Sequence[int]) -> bool:
    """Searches for a way to place every group.

    It decides how many nodes of each class go to each largest set of groups that can share a node.
    """
    sets = [group.nodes for group in groups]
    classes = sorted(split_alike(union(sets), sets), key=NodeSet.bit_count)
    friends = [~(others | 1 << position) for position, others in enumerate(rivals)]
    choices: list[list[int]] = []
    for nodes in classes:
        eligible = union(1 << position for position, group in enumerate(groups) if group.nodes & nodes)
        choices.append(list(islice(_cliques(eligible, friends), _MOST_CHOICES + 1)))
        if sum(map(len, choices)) > _MOST_CHOICES:
            raise TooHard
    ahead = [[(nodes & union(classes[at:])).bit_count() for nodes in sets] for at in range(len(classes) + 1)]
    steps = iter(range(_MOST_STEPS))

    @cache
    def from_class(at: int, needs: tuple[int, ...]) -> bool:
        if any(need > room for need, room in zip(needs, ahead[at], strict=True)):
            return False
        return not any(needs) or share_out(at, 0, classes[at].bit_count(), needs)

    def share_out(at: int, choice: int, left: int, needs: tuple[int, ...]) -> bool:
        served, is_last = choices[at][choice], choice == len(choices[at]) - 1
        most = min(left, max(needs[position] for position in members(served)))
        for count in (most,) if is_last else range(most, -1, -1):
            if next(steps, None) is None:
                raise TooHard
            rest = tuple(max(need - count, 0) if served >> one & 1 else need for one, need in enumerate(needs))
            if from_class(at + 1, rest) if is_last else share_out(at, choice + 1, left - count, rest):
                return True
        return False

    return from_class(0, tuple(group.pods for group in groups))
