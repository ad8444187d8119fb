"""Tells whether a shard's pods move to other ports or nodes, and whether a new pod can start before the old ends."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.nodes import NO_NODES, NodeSet
from ..model.objects import mapping
from ..model.workload import Workload

ROLLING_FIELDS = {"Deployment": "rollingUpdate", "DeploymentConfig": "rollingParams"}


def changes_place(new: Workload, old: Workload, open_nodes: NodeSet) -> bool:
    """Tells whether running pods will listen on other ports or nodes. `open_nodes` are those that take its pods now."""
    return bool(old.running_on & ~open_nodes or (old.running_on and _ports(new) != _ports(old)))


def can_start_first(new: Workload, old: Workload, open_nodes: NodeSet, others: Iterable[Workload]) -> bool:
    """Tells whether a single replica's new pod finds a node while the old one runs."""
    if new.kind not in ROLLING_FIELDS or not mapping(new.manifest, "spec", "strategy", ROLLING_FIELDS[new.kind]):
        return False
    if old.running_on & ~open_nodes:
        return True
    if new.clashes_with(old):
        open_nodes &= ~old.running_on if new.is_parted_from(old) else NO_NODES
    for other in others:
        if open_nodes and other.key != new.key and new.clashes_with(other):
            open_nodes &= ~(other.running_on or other.nodes)
    return bool(open_nodes)


def _ports(workload: Workload) -> set[int]:
    return {claim.socket.port for claim in workload.claims if not claim.socket.is_loopback}
