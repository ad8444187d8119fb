"""The host ports of other workloads, as entries of the site's registry."""

from __future__ import annotations

from ..model.objects import Obj
from ..model.plan import Plan
from ..model.sockets import Socket, bracketed
from ..model.workload import Workload

_ROLES = tuple(f"node-role.kubernetes.io/{role}" for role in ("master", "control-plane", "infra", "worker"))


def reservations_for(plan: Plan, workload: Workload) -> tuple[Obj | None, list[int]]:
    """Returns a workload's entry, and the ports that it leaves out because a shard has them on the same nodes."""
    nodes = workload.nodes | workload.running_on
    shards = (shard for shard in plan.workloads if shard.nodes & nodes or not plan.fleet.all)
    taken = {claim.socket[:2] for shard in shards for claim in shard.claims}
    sockets = sorted({claim.socket for claim in workload.claims})
    shared = sorted({socket.port for socket in sockets if socket[:2] in taken})
    ports = list(dict.fromkeys(_spelled(socket) for socket in sockets if socket[:2] not in taken))
    if not ports:
        return None, shared
    entry: Obj = {"owner": workload.key, "ports": ports}
    selected = plan.fleet.all
    for key, value in workload.selector.items():
        selected &= plan.fleet.labelled(key, value)
    if nodes and nodes != selected:
        # A role outlasts the nodes' names.
        roles = ({label: ""} for label in _ROLES if plan.fleet.labelled(label, "") == nodes)
        entry |= {"selector": role} if (role := next(roles, None)) else {"nodes": list(plan.fleet.names(nodes))}
    elif workload.selector:
        entry["selector"] = dict(workload.selector)
    return entry, shared


def _spelled(socket: Socket) -> int | str:
    address = f"{bracketed(socket.address)}:" if socket.is_loopback else ""
    protocol = "" if socket.protocol == "TCP" else f"/{socket.protocol.lower()}"
    return f"{address}{socket.port}{protocol}" if address or protocol else socket.port
