"""Settings that a shard has only while its ports or nodes change, so that the load balancer always has a server."""

from __future__ import annotations

from collections.abc import Iterable

from ..model import marks
from ..model.nodes import NO_NODES, NodeSet
from ..model.objects import Obj, clone, mapping
from ..model.workload import Workload
from .stamps import applied_digest, digest
from .transition import are_parted

# The load balancer checks a server that is down twice a second.
_NOTICED_AFTER = 3
_ROLLING = {"Deployment": "rollingUpdate", "DeploymentConfig": "rollingParams"}


def changes_place(new: Workload, old: Workload, open_nodes: NodeSet) -> bool:
    """Tells whether running pods will listen on other ports or nodes. `open_nodes` are those that take its pods now."""
    return bool(old.running_on & ~open_nodes or (old.running_on and _ports(new) != _ports(old)))


def can_start_first(new: Workload, old: Workload, open_nodes: NodeSet, others: Iterable[Workload]) -> bool:
    """Tells whether a single replica's new pod finds a node while the old one runs."""
    if new.kind not in _ROLLING or not mapping(new.manifest, "spec", "strategy", _ROLLING[new.kind]):
        return False
    if old.running_on & ~open_nodes:
        return True
    if _clash(new, old):
        open_nodes &= ~old.running_on if are_parted(new, old) else NO_NODES
    for other in others:
        if open_nodes and other.key != new.key and _clash(new, other):
            open_nodes &= ~(other.running_on or other.nodes)
    return bool(open_nodes)


def paced(wanted: Obj, starts_first: bool) -> Obj:
    """Returns the manifest to roll out with, slowed for the load balancer. It makes the same pods as the wanted one."""
    if wanted["kind"] not in _ROLLING:
        return wanted
    result: Obj = clone(wanted)
    spec = result["spec"]
    spec["minReadySeconds"] = max(spec.get("minReadySeconds") or 0, _NOTICED_AFTER)
    if starts_first:
        spec["strategy"][_ROLLING[wanted["kind"]]] |= {"maxSurge": 1, "maxUnavailable": 0}
    # With a digest of its own, the next run completes one that was killed here.
    result["metadata"]["annotations"][marks.APPLIED] = digest([applied_digest(wanted), "paced"])
    return result


def _ports(workload: Workload) -> set[int]:
    return {claim.socket.port for claim in workload.claims if not claim.socket.is_loopback}


def _clash(one: Workload, other: Workload) -> bool:
    return any(mine.socket.clashes(theirs.socket) for mine in one.claims for theirs in other.claims)
