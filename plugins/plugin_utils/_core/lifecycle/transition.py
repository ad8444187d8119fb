"""Decides the order in which workloads change, so that no socket has two holders and nobody waits for ever."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..model.findings import Finding
from ..model.nodes import NO_NODES, Fleet, NodeSet
from ..model.objects import identity_of, mapping
from ..model.sockets import Claim, Socket
from ..model.workload import Workload

_ANYWHERE = ~NO_NODES
_WILL_PAUSE = "will pause"


@dataclass(frozen=True, eq=False)
class Handover:
    """A socket that a planned workload takes from a running one."""

    taker: Workload
    giver: Workload
    socket: Socket
    nodes: NodeSet


@dataclass(frozen=True, eq=False)
class RolloutStep:
    """Workloads that are applied together. There are several only in a swap that rolls node by node."""

    workloads: tuple[Workload, ...]
    stop: tuple[Workload, ...] = ()  # running ones that must first be stopped, and their pods gone
    handovers: tuple[Handover, ...] = ()


def order_of(
    workloads: Sequence[Workload], running: Sequence[Workload], leaving: Sequence[Workload] = (), in_step: bool = True
) -> list[list[RolloutStep]]:
    """Sorts the workloads' changes into waves of steps. A wave starts when the one before it has finished.

    `leaving` are running workloads that the run deletes. `in_step` says that the cluster honours pod deletion costs.
    """
    planned = {workload.key: workload for workload in workloads}
    current = {old.key: old for old in running if old.key in planned and old.kind == planned[old.key].kind}
    retired = [*leaving, *(old for old in running if _changes_kind(old, planned) and old not in leaving)]
    takes = _handovers(workloads, [*current.values(), *retired], planned, retired)
    stopped = set(retired)
    remaining = dict(planned)
    waves: list[list[RolloutStep]] = []
    while remaining:
        waits = {
            key: {handover.giver.key for handover in takes[key] if handover.giver not in stopped} & remaining.keys()
            for key in remaining
        }
        groups = [[key] for key in sorted(remaining) if not waits[key]]
        if not groups:
            ring = _closed_ring(waits)
            if not (in_step and _rolls_in_step([planned[key] for key in ring], current)):
                stopped.add(min((current[key] for key in ring), key=lambda old: (old.wanted_pods, old.key)))
                continue
            groups = [ring]
        waves.append([_step([remaining.pop(key) for key in group], takes, stopped) for group in groups])
        # One that was stopped and has started again is waited for like any other.
        stopped -= {current[key] for group in groups for key in group if key in current}
    return waves


def check_transition(
    workloads: Sequence[Workload], running: Sequence[Workload], fleet: Fleet, leaving: Sequence[Workload] = ()
) -> Iterator[Finding]:
    return pauses(order_of(workloads, running, leaving), fleet)


def pauses(waves: Sequence[Sequence[RolloutStep]], fleet: Fleet) -> Iterator[Finding]:
    """Yields a finding for each workload that has to stop so that another can take its port."""
    seen: set[Workload] = set()
    for step in (step for wave in waves for step in wave):
        for handover in step.handovers:
            if handover.giver in step.stop and handover.giver not in seen:
                seen.add(handover.giver)
                yield _pause(handover, fleet)


def is_pause(finding: Finding) -> bool:
    return finding.check == "rollout" and _WILL_PAUSE in finding.cause


def _changes_kind(old: Workload, planned: Mapping[str, Workload]) -> bool:
    return old.key in planned and old.kind != planned[old.key].kind


def _handovers(
    workloads: Sequence[Workload], givers: Sequence[Workload], planned: Mapping[str, Workload], retired: list[Workload]
) -> dict[str, list[Handover]]:
    by_port: dict[int, list[tuple[Workload, Claim, NodeSet]]] = defaultdict(list)
    for giver in givers:
        successor = None if giver in retired else planned[giver.key]
        for claim in giver.claims:
            if freed := _held_on(giver) & ~_kept_on(successor, claim.socket):
                by_port[claim.socket.port].append((giver, claim, freed))
    takes: dict[str, list[Handover]] = {workload.key: [] for workload in workloads}
    for taker in workloads:
        for claim in taker.claims if taker.replicas != 0 else ():
            for giver, held, freed in by_port.get(claim.socket.port, ()):
                itself = giver.key == taker.key and giver not in retired
                if not itself and claim.socket.clashes(held.socket) and (nodes := freed & (taker.nodes or _ANYWHERE)):
                    takes[taker.key].append(Handover(taker, giver, claim.socket, nodes))
    return takes


def _held_on(old: Workload) -> NodeSet:
    """Returns the nodes on which a running workload holds its ports.

    A pod can be replaced at any moment, so every eligible node counts.
    """
    return old.running_on if old.replicas == 0 else (old.nodes | old.running_on) or _ANYWHERE


def _kept_on(successor: Workload | None, socket: Socket) -> NodeSet:
    if successor and successor.replicas != 0 and any(claim.socket.clashes(socket) for claim in successor.claims):
        return successor.nodes or _ANYWHERE
    return NO_NODES


def _closed_ring(waits: Mapping[str, set[str]]) -> list[str]:
    """Returns workloads that wait for each other and for nobody else: the smallest set that one of them can reach."""

    def reach(start: str) -> list[str]:
        found, queue = {start}, [start]
        while queue:
            fresh = waits[queue.pop()] - found
            found |= fresh
            queue += fresh
        return sorted(found)

    return min((reach(key) for key in sorted(waits)), key=len)


def _rolls_in_step(ring: Sequence[Workload], current: Mapping[str, Workload]) -> bool:
    """Tells whether all can roll at once, each freeing the node that another needs next."""
    olds = [current[new.key] for new in ring]
    if len(ring) > 2 and len({old.running_on for old in olds}) > 1:
        return False
    for new, old in zip(ring, olds, strict=True):
        if new.kind != "Deployment" or not _keeps_one_serving(new):
            return False
        if not new.replicas == old.replicas == old.running_on.bit_count():
            return False
        for other in olds:
            meets = other is not old and new.clashes_with(other)
            if meets and (not new.is_parted_from(other) or other.running_on & ~new.nodes):
                return False
    return True


def _keeps_one_serving(new: Workload) -> bool:
    strategy, replicas = mapping(new.manifest, "spec", "strategy"), new.wanted_pods
    rolling = mapping(strategy, "rollingUpdate")
    limit = str(rolling.get("maxUnavailable", "25%"))
    if strategy.get("type") == "Recreate" or not limit.rstrip("%").isdigit():
        return False
    unavailable = int(limit[:-1]) * replicas // 100 if limit.endswith("%") else int(limit)
    # The Deployment controller takes one pod down when both limits come to zero.
    if unavailable == 0 and rolling.get("maxSurge") in (0, "0%"):
        unavailable = 1
    return 0 < unavailable < replicas


def _step(members: list[Workload], takes: Mapping[str, list[Handover]], stopped: set[Workload]) -> RolloutStep:
    handovers = tuple(handover for member in members for handover in takes[member.key])
    givers = sorted({handover.giver for handover in handovers}, key=lambda giver: identity_of(giver.manifest))
    return RolloutStep(tuple(members), tuple(giver for giver in givers if giver in stopped), handovers)


def _pause(handover: Handover, fleet: Fleet) -> Finding:
    taker, giver = handover.taker, handover.giver
    if taker.key == giver.key:
        cause = (
            f"{giver.key} {_WILL_PAUSE}: its {giver.kind} must give up {handover.socket} before its {taker.kind} starts"
        )
        fix = "Run this when a pause is acceptable, or first start the new kind under another name on other ports."
    else:
        cause = f"{giver.key} {_WILL_PAUSE}: it is stopped first, because {taker.key} takes {handover.socket} from it"
        fix = "Run this when a pause is acceptable, or do it in two runs, by way of ports or nodes that are free."
    nodes = fleet.names(handover.nodes & fleet.all)
    keys = tuple(sorted({taker.key, giver.key}))
    return Finding("rollout", "warning", taker.where, cause, fix, keys, nodes, handover.socket.port)
