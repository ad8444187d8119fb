"""Finds variables that differ between groups. The order of hosts, or of the alphabet, must not pick a cluster."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from ansible.errors import AnsibleError

from .._core.model.findings import Finding
from .._core.model.wording import listed
from .._core.reading import values
from .._core.reading.values import Unusable
from .groups import MUST_AGREE, Groups, own_groups, regrouped
from .variables import Evaluator


class Disagreement(NamedTuple):
    """Variables that have other values in other groups."""

    names: list[str]
    ours: list[str]  # the groups that only the chosen host is in
    theirs: list[str]


class Comparison:
    """Compares the variables of the chosen host with those that it would have in other groups."""

    def __init__(
        self,
        source: Any,
        raw_of: Callable[[Any], Mapping[str, Any]],
        chosen: Evaluator,
        groups: Groups,
        overridden: Collection[str],
    ) -> None:
        self._source, self._raw_of, self._chosen, self._groups = source, raw_of, chosen, groups
        self._names = sorted(MUST_AGREE.difference(overridden))

    def differences(self, hosts: Iterable[Any]) -> Iterator[Disagreement]:
        ours = own_groups(self._source)
        for theirs in dict.fromkeys(map(own_groups, hosts)):
            if theirs != ours and (names := self._differing(theirs)):
                yield Disagreement(names, self._telling(ours - theirs), self._telling(theirs - ours))

    def _differing(self, groups: Iterable[Any]) -> list[str]:
        try:
            other = self._chosen.with_variables(self._raw_of(regrouped(self._source, groups)))
        except AnsibleError:
            return ["an encrypted file"]
        here, there = self._chosen.variables, other.variables
        # What is written alike is not evaluated, since a lookup may answer differently each time.
        return [
            name
            for name in self._names
            if not all(_is_same(here.get(used), there.get(used)) for used in self._chosen.sources_of(name))
            and _meaning(self._chosen, name) != _meaning(other, name)
        ]

    def _telling(self, groups: Collection[Any]) -> list[str]:
        """Returns the names of the groups that have variables, else of all."""
        return sorted(group.name for group in [g for g in groups if self._groups.variables_of(g)] or groups)

    def ties(self) -> Iterator[Finding]:
        """Reports variables that two groups of equal rank set differently, where Ansible decides by the alphabet."""
        groups = sorted(own_groups(self._source), key=lambda group: group.name)
        for first, second in combinations(groups, 2):
            if (first.depth, first.priority) != (second.depth, second.priority):
                continue
            losing, winning = self._groups.variables_of(first), self._groups.variables_of(second)
            for name in (name for name in self._names if name in losing and name in winning):
                counts = _is_same(self._chosen.variables.get(name), winning[name])
                if counts and not _is_same(losing[name], winning[name]):
                    cause = f"the groups {first.name} and {second.name} differ in it, and both have {self._source.name}"
                    fix = "Give each cluster its own inventory, or give one group a higher ansible_group_priority."
                    yield Finding("input", "error", name, cause, fix)


def undecided(difference: Disagreement) -> Finding:
    """Returns the error for variables in which the groups in play differ."""
    sides = [listed(names) or "the other hosts" for names in (difference.ours, difference.theirs)]
    cause = f"the groups in play differ in {listed(difference.names)}: {sides[0]} against {sides[1]}"
    group = (difference.ours or difference.theirs)[0]
    fix = f"Run for one group at a time, as with `--limit {group},localhost`, or give them the same value."
    return Finding("input", "error", difference.names[0], cause, fix)


def shared_prune(differences: Sequence[Disagreement]) -> Iterator[Finding]:
    """Reports groups that differ in their workloads alone, since each would prune the other's."""
    apart = {"berth_context", "berth_kubeconfig", "berth_cluster", "berth_inventory_id"}
    for difference in differences:
        if apart.isdisjoint(difference.names):
            others = listed(difference.theirs) or "the other hosts"
            cause = f"it could delete the workloads of {others}, which name no other cluster than the hosts in play"
            fix = "Give each group its own berth_context, or on one cluster its own berth_inventory_id."
            yield Finding("input", "error", "berth_prune", cause, fix)


def _is_same(one: Any, other: Any) -> bool:
    try:
        return one is other or bool(one == other)
    except AnsibleError:
        return False  # vaulted, with no password


def _meaning(evaluator: Evaluator, name: str) -> Any:
    value = evaluator.value_of(name) if name in evaluator.variables else None
    try:
        found = values.structure(value)
        return found if isinstance(found, dict | list | Unusable) else values.word(found)
    except Unusable:
        return value
