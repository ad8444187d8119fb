"""Finds what on a host stands in the way of a workload's bind."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.nodes import NodeSet
from ..model.objects import Obj, dig
from ..model.sockets import Claim, Socket
from ..model.workload import Workload
from .crashes import Crash
from .reports import HeldSocket, HostReport

# These keep a pod's hostPort open on its behalf, outside the pod's cgroup.
_RUNTIMES = frozenset({"crio", "kubelet", "hyperkube", "openshift", "cri-dockerd", "dockerd", "docker-proxy"})


def foreign_holders(
    report: HostReport,
    node: NodeSet,
    socket: Socket,
    workload: Workload,
    running: Sequence[Workload],
    holders: Sequence[Workload],
) -> list[HeldSocket]:
    """Returns the sockets on a node that would keep the workload from binding, and are not its own.

    `node` is the report's node, as `fleet.named([name])` gives it. `running` and `holders` are as in `Plan`.
    """
    return [
        held
        for held in report.held.get((socket.protocol, socket.port), ())
        if held.overlaps(socket) and _is_foreign(report, held, node, socket, workload, running, holders)
    ]


def uids_of(pod: Obj) -> list[str]:
    """Returns the UIDs that a node may know the pod by. A static pod goes by the hash in its mirror's annotation."""
    found = dig(pod, "metadata", "uid"), dig(pod, "metadata", "annotations", "kubernetes.io/config.mirror")
    return [str(uid) for uid in found if uid]


def pod_owner(held: HeldSocket, running: Sequence[Workload]) -> Workload | None:
    """Returns the workload whose pod holds the socket, or None."""
    if not held.pod_uid:
        return None
    return next((other for other in running if held.pod_uid in other.pod_uids), None)


def _is_foreign(
    report: HostReport,
    held: HeldSocket,
    node: NodeSet,
    socket: Socket,
    workload: Workload,
    running: Sequence[Workload],
    holders: Sequence[Workload],
) -> bool:
    owners = owners_of_socket(report, held, node, socket, running)
    if any(other.key == workload.key for other in owners):
        return False
    if not owners or held.is_connection:
        return True
    staying = [other for other in owners if _stays(other, socket, holders)]
    return not all(workload.is_parted_from(other) and _leaves_room(other, workload) for other in staying)


def _stays(owner: Workload, socket: Socket, holders: Sequence[Workload]) -> bool:
    """Tells whether a running workload will still hold the socket after the plan.

    The plan judges the known ports of its own workloads. One that it does not know of will be opened again.
    """
    if owner.keeps_ports:
        return not any(claim.socket[:2] == socket[:2] for claim in owner.claims)
    return any(kept.key == owner.key and kept.kind == owner.kind for kept in holders)


def _leaves_room(holder: Workload, workload: Workload) -> bool:
    """Tells whether the scheduler can put all of the workload's pods on nodes that the holder is not on."""
    return (workload.nodes & ~holder.running_on).bit_count() >= workload.wanted_pods


def owners_of_socket(
    report: HostReport, held: HeldSocket, node: NodeSet, socket: Socket, running: Sequence[Workload]
) -> list[Workload]:
    """Returns the workload whose pod has a socket or, where its process does not show that, those that claim it."""
    if owner := pod_owner(held, running):
        return [owner]
    by_runtime = held.process in _RUNTIMES
    if held.is_connection or held.pod_uid or (held.pid is not None and not by_runtime and not report.file):
        return []
    return [
        other
        for other in running
        if other.running_on & node
        and not (by_runtime and other.host_network)
        and any(
            claim.bound
            and claim.socket[:2] == socket[:2]
            and _fits(held, claim.socket)
            and not crash_of(report, other, claim)
            for claim in other.claims
        )
    ]


def crash_of(report: HostReport, workload: Workload, claim: Claim) -> Crash | None:
    """Returns the workload's pod on this node, if the container that opens the port keeps crashing."""
    for uid, crash in report.crashes.items():
        if uid in workload.pod_uids and (not claim.container or claim.container in crash.containers):
            return crash
    return None


def _fits(held: HeldSocket, claimed: Socket) -> bool:
    # A claim on 0.0.0.0 is often bound on both families, as two sockets.
    return held.overlaps(claimed) or held.address == "::"
