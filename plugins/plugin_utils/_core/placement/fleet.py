"""Reads Node objects into a Fleet."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.labels import label_text, text_labels
from ..model.nodes import Fleet, Node, Taint
from ..model.objects import Obj, entries, mapping, name_of

CONTROL_PLANE_ROLES = ("node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane")
CONDITION_PREFIX = "node.kubernetes.io/"
CORDONED = Taint(CONDITION_PREFIX + "unschedulable", "", "NoSchedule")
NOT_READY = Taint(CONDITION_PREFIX + "not-ready", "", "NoSchedule")
UNREACHABLE = Taint(CONDITION_PREFIX + "unreachable", "", "NoSchedule")


def fleet_of(node_objects: Iterable[Obj], source: str) -> Fleet:
    """Builds a Fleet from Node objects. Of two nodes with one name, the later counts."""
    nodes = {node.name: node for node in map(_node, node_objects) if node.name}
    return Fleet(nodes.values(), source)


def _node(obj: Obj) -> Node:
    labels, spec = text_labels(mapping(obj, "metadata", "labels")), mapping(obj, "spec")
    networks = spec["podCIDRs"] if isinstance(spec.get("podCIDRs"), list) else [spec.get("podCIDR")]
    return Node(
        name_of(obj),
        labels,
        _taints(obj, spec),
        tuple(str(entry["address"]) for entry in entries(obj, "status", "addresses") if entry.get("address")),
        tuple(str(network) for network in networks if network),
        any(role in labels for role in CONTROL_PLANE_ROLES),
    )


def _taints(obj: Obj, spec: Obj) -> tuple[Taint, ...]:
    taints = {
        Taint(label_text(taint.get("key")), label_text(taint.get("value")), taint["effect"])
        for taint in entries(spec, "taints")
        if taint.get("effect") in ("NoSchedule", "NoExecute")
    }
    # The node controller adds these three, but not on 3.11, and a trimmed snapshot may lack them.
    if spec.get("unschedulable") is True:
        taints.add(CORDONED)
    for condition in entries(obj, "status", "conditions"):
        if condition.get("type") == "Ready" and (status := label_text(condition.get("status")).lower()) != "true":
            taints.add(NOT_READY if status == "false" else UNREACHABLE)
    return tuple(sorted(taints))
