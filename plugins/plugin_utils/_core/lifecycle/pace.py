"""Settings that a shard has only while its ports or nodes change, so that the load balancer always has a server."""

from __future__ import annotations

from ..model import marks
from ..model.nodes import NodeSet
from ..model.objects import Obj, clone, mapping
from ..model.workload import Workload
from .changes import applied_digest, digest

# The load balancer checks a server that is down twice a second.
_NOTICED_AFTER = 3
_ROLLING = {"Deployment": "rollingUpdate", "DeploymentConfig": "rollingParams"}


def paced(wanted: Obj, new: Workload, old: Workload, closed: NodeSet, may_overlap: bool) -> Obj | None:
    """The manifest to roll out with, or None where the wanted one will do. Both make the same pods.

    `closed` are the nodes that take no new pod for now. `may_overlap` is false when another workload waits for this
    one's ports.
    """
    if not (new.is_router and old.running_on and wanted["kind"] in _ROLLING):
        return None
    result: Obj = clone(wanted)
    spec, moves = result["spec"], old.running_on & ~(new.nodes & ~closed)
    rolling = mapping(spec, "strategy", _ROLLING[wanted["kind"]])
    if moves and may_overlap and new.replicas == 1 and rolling:
        rolling |= {"maxSurge": 1, "maxUnavailable": 0}
    if moves or {claim.socket for claim in new.claims} != {claim.socket for claim in old.claims}:
        spec["minReadySeconds"] = max(spec.get("minReadySeconds") or 0, _NOTICED_AFTER)
    if result == wanted:
        return None
    # With a digest of its own, the next run completes one that was killed here.
    result["metadata"]["annotations"][marks.APPLIED] = digest([applied_digest(wanted), "paced"])
    return result
