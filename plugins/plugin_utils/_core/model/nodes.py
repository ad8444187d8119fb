"""Nodes, and sets of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:

    class NodeSet:
        """A set of a fleet's nodes, one bit each, so that a selector costs a few ANDs however large the fleet is.

        It is a plain int at run time. To mypy it is none, so it cannot be mixed with a count or a mask of workloads.
        """

        def __init__(self, bits: int = 0, /) -> None: ...
        def __and__(self, other: NodeSet, /) -> NodeSet: ...
        def __or__(self, other: NodeSet, /) -> NodeSet: ...
        def __xor__(self, other: NodeSet, /) -> NodeSet: ...
        def __invert__(self) -> NodeSet: ...
        def __neg__(self) -> NodeSet: ...
        def __lt__(self, other: NodeSet, /) -> bool: ...
        def __bool__(self) -> bool: ...
        def __int__(self) -> int: ...
        def bit_count(self) -> int: ...
        def bit_length(self) -> int: ...

else:
    NodeSet = int

NO_NODES = NodeSet()

HOSTNAME = "kubernetes.io/hostname"
ROLE_PREFIX = "node-role.kubernetes.io/"
_K = TypeVar("_K", bound=Hashable)
_BITS_TO_FLAGS = bytes.maketrans(b"01", b"\x00\x01")


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class Node(NamedTuple):
    name: str
    labels: Mapping[str, str]
    taints: tuple[Taint, ...] = ()  # with those that stand for cordoned and not ready
    addresses: tuple[str, ...] = ()  # IP addresses and host names
    pod_networks: tuple[str, ...] = ()
    control_plane: bool = False
    passing: tuple[Taint, ...] = ()  # taken out of `taints` for planning: see placement/maintenance.py


class Fleet:
    """Nodes in name order, indexed by label and taint."""

    def __init__(self, nodes: Iterable[Node], source: str = "") -> None:
        self.nodes = sorted(nodes, key=lambda node: node.name)
        self.source = source  # cluster, snapshot or inventory
        self.all = NodeSet((1 << len(self.nodes)) - 1)
        self._names = [node.name for node in self.nodes]
        self._positions = {name: position for position, name in enumerate(self._names)}
        self._by_label: dict[str, dict[str, list[int]]] = {}
        self._label_sets: dict[tuple[str, str | None], NodeSet] = {}
        self.by_taints = self.partition(lambda node: node.taints)
        self.by_passing = self.partition(lambda node: node.passing)
        self.control_plane = self.partition(lambda node: node.control_plane).get(True, NO_NODES)

    def __bool__(self) -> bool:
        return bool(self.nodes)

    def partition(self, trait: Callable[[Node], _K]) -> dict[_K, NodeSet]:
        """Groups the nodes by a trait."""
        positions: dict[_K, list[int]] = defaultdict(list)
        for position, node in enumerate(self.nodes):
            positions[trait(node)].append(position)
        return {value: self._set_of(found) for value, found in positions.items()}

    def label_values(self, key: str) -> Mapping[str, list[int]]:
        """Returns each value of a label, with the positions of its nodes."""
        if key not in self._by_label:
            values = self._by_label[key] = {}
            for position, node in enumerate(self.nodes):
                if key in node.labels:
                    values.setdefault(node.labels[key], []).append(position)
        return self._by_label[key]

    def labelled(self, key: str, value: str | None = None) -> NodeSet:
        """Returns the nodes with this label; with any value of it, when none is given."""
        if (key, value) not in self._label_sets:
            values = self.label_values(key)
            groups = values.values() if value is None else [values.get(value, [])]
            self._label_sets[key, value] = self._set_of(position for group in groups for position in group)
        return self._label_sets[key, value]

    def named(self, names: Iterable[str]) -> NodeSet:
        """Returns the set of the nodes with these names. Unknown names are left out."""
        return self._set_of(self._positions[name] for name in names if name in self._positions)

    def node(self, name: str) -> Node:
        return self.nodes[self._positions[name]]

    def names(self, nodes: NodeSet) -> tuple[str, ...]:
        """Returns the names of the nodes in a set, in order."""
        if not nodes:
            return ()
        first = (nodes & -nodes).bit_length() - 1
        flags = f"{int(nodes) >> first:b}"[::-1].encode().translate(_BITS_TO_FLAGS)
        return tuple(compress(self._names[first : first + len(flags)], flags))

    def _set_of(self, positions: Iterable[int]) -> NodeSet:
        bits = bytearray(len(self.nodes) // 8 + 1)
        for position in positions:
            bits[position >> 3] |= 1 << (position & 7)
        return NodeSet(int.from_bytes(bits, "little"))


def split_alike(nodes: NodeSet, sets: Iterable[NodeSet]) -> list[NodeSet]:
    """Cuts nodes into groups that each lie wholly inside or outside every one of the sets."""
    groups = [nodes] if nodes else []
    for cut in sorted(set(sets)):
        groups = [part for group in groups for part in (group & cut, group & ~cut) if part]
    return groups
