"""Finds which pods keep which others away by required pod anti-affinity."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..model.labels import Requirement, Selector, from_object, matches, text_labels
from ..model.masks import union
from ..model.namespaces import Namespaces
from ..model.objects import Obj, entries, mapping, texts
from .selection import REQUIRED, select

_VERSION_LABELS = ("pod-template-hash", "controller-revision-hash")
# Stands for the pod's namespace among its labels.
_NAMESPACE = "pod namespace"


class Term(NamedTuple):
    """One term of a required pod anti-affinity."""

    topology_key: str
    selector: Selector
    namespaces: tuple[str, ...]
    namespace_selector: Selector | None

    def reaches(self, namespace: str, namespaces: Namespaces) -> bool:
        """Tells whether the term applies to pods in this namespace."""
        if namespace in self.namespaces or self.namespace_selector is None:
            return namespace in self.namespaces
        labels = {**text_labels(namespaces[namespace].labels), "kubernetes.io/metadata.name": namespace}
        return matches(self.namespace_selector, labels)


class Peer(NamedTuple):
    """A pod as anti-affinity sees it."""

    namespace: str
    labels: Mapping[str, str]
    terms: tuple[Term, ...] = ()

    def keys_against(self, other: Peer, namespaces: Namespaces) -> set[str]:
        """Returns the topology keys by which either keeps the other away."""
        return {
            term.topology_key
            for one, target in ((self, other), (other, self))
            for term in one.terms
            if matches(term.selector, target.labels) and term.reaches(target.namespace, namespaces)
        }


def peer_of(namespace: str, template: Obj, version: str) -> Peer:
    """Reads a pod template's labels and anti-affinity.

    `version` stands for the hash that the controller will label the pods with.
    """
    labels = dict.fromkeys(_VERSION_LABELS, version) | text_labels(mapping(template, "metadata", "labels"))
    found = entries(template, "spec", "affinity", "podAntiAffinity", REQUIRED)
    # A term with no label selector matches no pod.
    terms = (_term(term, namespace, labels) for term in found if isinstance(term.get("labelSelector"), dict))
    return Peer(namespace, labels, tuple(terms))


def _term(term: Obj, namespace: str, labels: Mapping[str, str]) -> Term:
    selector = from_object(term["labelSelector"]) + tuple(
        Requirement(key, operator, (labels[key],))
        for field, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn"))
        for key in texts(term, field)
        if key in labels
    )
    by_label = term.get("namespaceSelector")
    namespace_selector = from_object(by_label) if isinstance(by_label, dict) else None
    named = tuple(texts(term, "namespaces")) or ((namespace,) if namespace_selector is None else ())
    return Term(str(term.get("topologyKey")), selector, named, namespace_selector)


class Peers:
    """Many pods, indexed by label, so that a term finds its targets without trying each."""

    def __init__(self, peers: Sequence[Peer], namespaces: Namespaces) -> None:
        self.all = (1 << len(peers)) - 1
        self._peers, self._namespaces = peers, namespaces
        self._by_label: dict[str, dict[str, list[int]]] = {}
        self._sets: dict[tuple[str, str | None], int] = {}

    def targets(self, term: Term) -> int:
        """Returns the pods that the term selects, as a mask of their positions."""
        names = term.namespaces if term.namespace_selector is None else self.label_values(_NAMESPACE)
        reached = union(self.labelled(_NAMESPACE, name) for name in names if term.reaches(name, self._namespaces))
        return reached and reached & select(term.selector, self)

    def label_values(self, key: str) -> dict[str, list[int]]:
        if key not in self._by_label:
            values = self._by_label[key] = {}
            for position, peer in enumerate(self._peers):
                value = peer.namespace if key == _NAMESPACE else peer.labels.get(key)
                if value is not None:
                    values.setdefault(value, []).append(position)
        return self._by_label[key]

    def labelled(self, key: str, value: str | None = None) -> int:
        if (key, value) not in self._sets:
            values = self.label_values(key)
            groups = values.values() if value is None else [values.get(value, [])]
            self._sets[key, value] = union(1 << position for group in groups for position in group)
        return self._sets[key, value]
