"""Nodes that take no pod for now: cordoned, not ready, short of disk. During an upgrade there always is one."""

from __future__ import annotations

from ..model.masks import union
from ..model.nodes import Fleet, Node, NodeSet
from ..model.objects import Obj
from ..model.wording import listed
from .fleet import CONDITION_PREFIX, CORDONED, NOT_READY, UNREACHABLE
from .tolerations import tolerations_of

_UNREADY = (NOT_READY.key, UNREACHABLE.key)


def set_aside(fleet: Fleet) -> Fleet:
    """Returns the fleet without the taints that Kubernetes sets and lifts itself, so that no plan depends on them."""

    def lasting(node: Node) -> Node:
        passing = tuple(taint for taint in node.taints if taint.key.startswith(CONDITION_PREFIX))
        if not passing:
            return node
        return node._replace(taints=tuple(taint for taint in node.taints if taint not in passing), passing=passing)

    has_any = any(taint.key.startswith(CONDITION_PREFIX) for taints in fleet.by_taints for taint in taints)
    return Fleet(map(lasting, fleet.nodes), fleet.source) if has_any else fleet


def unready_nodes(fleet: Fleet) -> NodeSet:
    """Returns the nodes that are not ready or cannot be reached."""
    return union(nodes for taints, nodes in fleet.by_passing.items() if any(t.key in _UNREADY for t in taints))


def closed_to(pod: Obj, fleet: Fleet, daemon: bool = False) -> NodeSet:
    """Returns the nodes where a new pod with this spec cannot start for now."""
    tolerations = tolerations_of(pod, daemon)
    return unready_nodes(fleet) | union(
        nodes
        for taints, nodes in fleet.by_passing.items()
        if not all(any(toleration.covers(taint) for toleration in tolerations) for taint in taints)
    )


def with_reasons(nodes: NodeSet, fleet: Fleet) -> str:
    """Lists nodes with why they take no pod, such as `n1 (cordoned) and n2 (not ready)`."""
    words = {CORDONED.key: "cordoned", **dict.fromkeys(_UNREADY, "not ready")}

    def reasons(name: str) -> str:
        keys = (taint.key for taint in fleet.node(name).passing)
        return ", ".join(sorted({words.get(key) or key.removeprefix(CONDITION_PREFIX) for key in keys}))

    return listed([f"{name} ({reasons(name)})" for name in fleet.names(nodes)])


def how_to_end(nodes: NodeSet, fleet: Fleet) -> str:
    """Returns the fix that brings these nodes back into service."""
    cordoned = [name for name in fleet.names(nodes) if CORDONED in fleet.node(name).passing]
    if cordoned:
        return f"When the maintenance is over:\n  kubectl uncordon {' '.join(cordoned)}"
    return f"Bring the node back, or delete it if it is gone for good:\n  kubectl describe node {fleet.names(nodes)[0]}"
