"""Topology domains: the nodes that share a value of a label."""

from __future__ import annotations

from ..model.masks import union
from ..model.nodes import HOSTNAME, NO_NODES, Fleet, NodeSet

# The topology key whose domains are single nodes. Host ports use it too.
NODE = ""


class Topology:
    """Answers which nodes are in one topology domain."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._domains: dict[tuple[str, NodeSet], list[NodeSet]] = {}

    def simplest(self, key: str) -> str:
        """Returns the key, or NODE if the label tells every node from every other."""
        # Every kubelet sets this label, so only a description of the nodes can lack it.
        if key == HOSTNAME and (self._fleet.source == "inventory" or not self._fleet.label_values(key)):
            return NODE
        return NODE if self._fleet and len(self._fleet.label_values(key)) == len(self._fleet.nodes) else key

    def outside(self, key: str, nodes: NodeSet) -> NodeSet:
        """Returns the nodes that lack the label. Anti-affinity keeps nothing apart there."""
        return NO_NODES if key == NODE else nodes & ~self._fleet.labelled(key)

    def domains(self, key: str, nodes: NodeSet) -> list[NodeSet]:
        """Returns the whole domains that these nodes are in. Not for NODE."""
        if (key, nodes) not in self._domains:
            found = self._domains[key, nodes] = []
            rest = nodes & self._fleet.labelled(key)
            while rest:
                found.append(self._fleet.labelled(key, self._fleet.nodes[rest.bit_length() - 1].labels[key]))
                rest &= ~found[-1]
        return self._domains[key, nodes]

    def shadow(self, key: str, nodes: NodeSet) -> NodeSet:
        """Returns the nodes in the same domains as these, which pods on these nodes close to their rivals."""
        return nodes if key == NODE else union(self.domains(key, nodes))

    def capacity(self, keys: set[str], nodes: NodeSet) -> int | None:
        """Returns the most pods that fit when they keep apart by these keys; None for any number.

        Exact for nested keys.
        """
        limits = [nodes.bit_count()] if NODE in keys or not nodes else []
        for key in keys - {NODE}:
            outside = self.outside(key, nodes)
            if NODE in keys or not outside:
                limits.append(len(self.domains(key, nodes)) + outside.bit_count())
        return min(limits, default=None)
