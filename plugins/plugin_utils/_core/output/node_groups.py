"""Groups of nodes that a plan treats alike, each named by a selector where one picks exactly its nodes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ..model.nodes import NO_NODES, ROLE_PREFIX, Fleet, NodeSet
from ..model.wording import listed

_MOST_TERMS = 4


class NodeGroup(NamedTuple):
    selector: str  # empty where labels do not tell the group from the other nodes
    nodes: NodeSet = NO_NODES
    names: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        names = listed(self.names, 3)
        return f"{self.selector} ({names})" if self.selector and names else self.selector or names


def group_nodes(
    fleet: Fleet, sets: Iterable[NodeSet], keys: Collection[str]
) -> tuple[list[NodeGroup], dict[NodeSet, list[int]]]:
    """Returns the groups that the sets cut the fleet into, and which of them make up each set.

    Names prefer the given keys.
    """
    cuts = [nodes for nodes in dict.fromkeys(sets) if nodes and nodes != fleet.all]
    # Node by node, this is linear in the sizes of the sets. Cutting every group by every set is quadratic.
    inside: dict[str, list[int]] = {node.name: [] for node in fleet.nodes}
    for number, nodes in enumerate(cuts):
        for name in fleet.names(nodes):
            inside[name].append(number)
    alike = defaultdict(list)
    for name, numbers in inside.items():
        alike[tuple(numbers)].append(name)
    parts: list[list[int]] = [[] for _ in cuts]
    groups = []
    for position, (signature, names) in enumerate(alike.items()):
        for number in signature:
            parts[number].append(position)
        nodes = fleet.named(names)
        selector = "all nodes" if nodes == fleet.all else _selector(fleet, nodes, names, keys)
        groups.append(NodeGroup(selector, nodes, tuple(names)))
    return groups, {fleet.all: list(range(len(groups))), **dict(zip(cuts, parts, strict=True))}


def _selector(fleet: Fleet, nodes: NodeSet, names: list[str], keys: Collection[str]) -> str:
    def telling(name: str) -> list[tuple[str, str]]:
        labels = fleet.node(name).labels
        # A lone node has its name; a label of its own, such as its host name, adds nothing.
        usable = (
            key for key in labels if (key in keys or key.startswith(ROLE_PREFIX)) and not key.endswith("/hostname")
        )
        return sorted(((key, labels[key]) for key in usable), key=lambda label: (label[0] not in keys, label))

    terms, picked = [], fleet.all
    for key, value in telling(names[0]):
        labelled = fleet.labelled(key, value)
        if labelled & nodes == nodes and picked & labelled != picked:
            terms.append(f"{key}={value}")
            picked &= labelled
    while picked != nodes and len(terms) < _MOST_TERMS:
        stranger = fleet.nodes[(picked & ~nodes).bit_length() - 1].name
        foreign = next((label for label in telling(stranger) if not fleet.labelled(*label) & nodes), None)
        if foreign is None:
            break
        key, value = foreign
        shared = fleet.labelled(key) & nodes
        terms.append(f"{key}!={value}" if shared else f"!{key}")
        picked &= ~(fleet.labelled(key, value) if shared else fleet.labelled(key))
    return ",".join(terms) if picked == nodes else ""
