"""Reads which nodes a pod asks for: nodeSelector, nodeName and required node affinity."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Protocol

from ..model.labels import Requirement, Selector, equalities, expressions, satisfiable
from ..model.masks import Mask, union
from ..model.nodes import NO_NODES, Fleet, NodeSet
from ..model.objects import Obj, dig, entries

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
# Stands for the node's name among its labels. No label has a space in its key.
NODE_NAME = "node name"


class Labelled(Protocol[Mask]):
    """Things that a label selector picks from: nodes, or pods."""

    all: Mask

    def label_values(self, key: str) -> Iterable[str]:
        """Returns the values that the label has."""

    def labelled(self, key: str, value: str | None = None) -> Mask:
        """Returns the members that have the label, with this value if one is given."""


def select(selector: Selector, among: Labelled[Mask]) -> Mask:
    """Returns the members that a label selector matches."""
    found = among.all
    for requirement in selector:
        key, operator, values = requirement
        if operator in ("In", "NotIn"):
            having = union(among.labelled(key, value) for value in values)
        elif operator in ("Exists", "DoesNotExist"):
            having = among.labelled(key)
        else:
            having = union(among.labelled(key, value) for value in among.label_values(key) if requirement.admits(value))
        found &= ~having if operator in ("NotIn", "DoesNotExist") else having
    return found


def affinity_terms(pod: Obj) -> tuple[Selector, ...]:
    """Returns the terms of a pod's required node affinity, of which a node must match one.

    A term with no requirement matches no node, so it is left out.
    """
    required = dig(pod, "affinity", "nodeAffinity", REQUIRED)
    if not isinstance(required, dict):
        return ((),)
    terms = (
        expressions(term) + tuple(field._replace(key=NODE_NAME) for field in expressions(term, "matchFields"))
        for term in entries(required, "nodeSelectorTerms")
    )
    return tuple(term for term in terms if term)


def alternatives(pod: Obj, node_selector: Mapping[str, str]) -> tuple[Selector, ...]:
    """Returns all that a pod asks of its node, as selectors of which one must match."""
    common = equalities(node_selector)
    if pod.get("nodeName"):
        common += (Requirement(NODE_NAME, "In", (str(pod["nodeName"]),)),)
    return tuple(common + term for term in affinity_terms(pod))


def nodes_matching(terms: Iterable[Selector], fleet: Fleet) -> NodeSet:
    found = NO_NODES
    for term in terms:
        nodes = select(tuple(requirement for requirement in term if requirement.key != NODE_NAME), fleet)
        for key, operator, names in term:
            if key == NODE_NAME:
                nodes &= fleet.named(names) if operator == "In" else ~fleet.named(names)
        found |= nodes
    return found


def compatible(ones: Iterable[Selector], others: tuple[Selector, ...]) -> bool:
    """Tells whether some node could match both."""
    return any(satisfiable(one + other) for one in ones for other in others)


class Compatibles:
    """Tells which of many pods could share a node with one of them. Unequal values of a label settle most at once."""

    def __init__(self, pods: Sequence[tuple[Selector, ...]]) -> None:
        self._pods = pods
        self._alike: dict[tuple[Selector, ...], int] = {}
        self._demanding: dict[str, dict[tuple[str, ...], int]] = {}
        for position, terms in enumerate(pods):
            self._alike[terms] = self._alike.get(terms, 0) | 1 << position
            for key, _, value in _always_equal(terms):
                by_value = self._demanding.setdefault(key, {})
                by_value[value] = by_value.get(value, 0) | 1 << position
        self._any_value = {key: union(by_value.values()) for key, by_value in self._demanding.items()}
        self._compatible = cache(compatible)

    def of(self, position: int, among: int) -> int:
        """Returns the pods in `among` whose selectors some node could match together with this pod's."""
        terms, found = self._pods[position], 0
        for key, _, value in _always_equal(terms):
            among &= ~self._any_value[key] | self._demanding[key][value]
        while among:
            others = self._pods[among.bit_length() - 1]
            if self._compatible(terms, others):
                found |= among & self._alike[others]
            among &= ~self._alike[others]
        return found


def _always_equal(terms: tuple[Selector, ...]) -> list[Requirement]:
    return [one for first in terms[:1] for one in first if one.is_equality and all(one in term for term in terms)]
