"""Wording that the findings about nodes and room have in common."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ..model.nodes import NO_NODES, Fleet, NodeSet
from ..model.objects import identity_of
from ..model.sockets import Claim
from ..model.wording import counted, listed
from ..model.workload import HowToMove, Workload
from .contention import Contention
from .room import Shortage
from .source_advice import how_to_set_in_source

_SHOWN = 6
_MOVES_SHOWN = 3


def how_to_set(workload: Workload, path: str, value: Any) -> str:
    """Returns the edit that merges a value into a planned workload, or the command for one that only runs."""
    kind, namespace, name = identity_of(workload.manifest)
    if workload.kind == "IngressController" and (workload.listed_as or not workload.where):
        if not (path.endswith(".tolerations") and workload.managed):
            return f"change IngressController {workload.name} so that its pods get {path}: {json.dumps(value)}"
        kind, namespace, name = workload.identity
        path = "spec.nodePlacement.tolerations"
    if not workload.managed:
        steps = re.findall(r"\w+", path)
        return how_to_set_in_source(workload, tuple(int(step) if step.isdecimal() else step for step in steps), value)
    if workload.where:
        is_shard = workload.is_router and not workload.listed_as
        target = "" if is_shard else f''', target: "kind=='{workload.kind}' && metadata.name=='{name}'"'''
        key = json.dumps(path) if "[" in path else path
        return f"add to its edits:\n  - {{action: update, key: {key}, value: {json.dumps(value)}{target}}}"
    for key in reversed(path.split(".")):
        value = {key: value}
    return f"run:\n  kubectl -n {namespace} patch {kind.lower()} {name} --type=merge -p '{json.dumps(value)}'"


def pod_path(workload: Workload) -> str:
    """Returns where its manifest has the pod's spec."""
    paths = {"Pod": "spec", "CronJob": "spec.jobTemplate.spec.template.spec"}
    return paths.get(workload.kind, "spec.template.spec")


def keys_of(workloads: Iterable[Workload]) -> tuple[str, ...]:
    return tuple(sorted({workload.key for workload in workloads}))


def last_place(workloads: Sequence[Workload]) -> str:
    """Returns the inventory place of the last workload that has one: the later entry is the likelier newcomer."""
    return next((workload.where for workload in reversed(workloads) if workload.where), "")


def shared_nodes(sets: Iterable[NodeSet]) -> NodeSet:
    """Returns the nodes that are in two of the sets or more."""
    seen = shared = NO_NODES
    for nodes in sets:
        shared |= seen & nodes
        seen |= nodes
    return shared


def with_their_needs(workloads: Sequence[Workload], fleet: Fleet) -> str:
    """Lists workloads for a message, each with what it needs."""
    shown = [f"{workload.key} ({_need(workload, fleet)})" for workload in workloads[:_SHOWN]]
    return listed([*shown, *workloads[_SHOWN:]], _SHOWN)


def _need(workload: Workload, fleet: Fleet) -> str:
    if workload.running_on:
        return f"{workload.kind}, running on {listed(fleet.names(workload.running_on), 3)}"
    nodes = counted(workload.nodes.bit_count(), "node")
    if workload.replicas is None:
        need = f"a pod on each of {nodes}" if fleet else "a pod on each of its nodes"
    else:
        need = counted(workload.replicas, "replica") + (f", {nodes} to choose from" if fleet else "")
    return need if workload.where else f"{workload.kind} that exists, {need}"


def how_to_part(movable: Sequence[tuple[Workload, Claim]], users: int, how_to_move: HowToMove) -> str:
    """Returns the fix that moves all users of a port but one: the first, unless there is one that cannot be moved."""
    # A default that no setting moves is as fixed as a protocol's number.
    movable = sorted(
        movable, key=lambda pair: not (pair[1].cannot_move or (pair[1].is_default and not pair[1].setting))
    )
    moving = movable[1:] if len(movable) == users else movable
    lines = list(dict.fromkeys(how_to_move(workload, claim) for workload, claim in moving[:_MOVES_SHOWN]))
    if rest := [workload.key for workload, _ in moving[_MOVES_SHOWN:]]:
        lines.append(f"Do the same, with a port for each, for {listed(rest)}.")
    return "\n".join(lines)


def outcome_of(shortage: Shortage, contention: Contention) -> str:
    """Says what a shortage of nodes leads to, as the end of a sentence."""
    if shortage.certain:
        return "there are too few nodes for all of them, so a pod will stay Pending"
    at_risk = listed(keys_of(contention.named(shortage.at_risk)), 3)
    if not shortage.settled:
        return f"a pod of {at_risk} can stay Pending, and the case is too large to tell whether any order avoids that"
    return f"an unlucky order of scheduling leaves a pod of {at_risk} Pending"
