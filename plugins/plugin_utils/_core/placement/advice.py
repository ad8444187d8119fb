"""Wording that the findings about nodes and room have in common."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..model.fix_lines import add_edits, edit_of
from ..model.nodes import NO_NODES, Fleet, NodeSet
from ..model.objects import identity_of
from ..model.sockets import Claim, Socket
from ..model.source import nested
from ..model.wording import counted, listed, some_nodes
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
        if not (path.endswith((".tolerations", ".replicas")) and workload.managed):
            return f"change IngressController {workload.name} so that its pods get {path}: {json.dumps(value)}"
        kind, namespace, name = workload.identity
        path = path.replace("template.spec", "nodePlacement")
    if not workload.managed:
        steps = re.findall(r"\w+", path)
        return how_to_set_in_source(workload, tuple(int(step) if step.isdecimal() else step for step in steps), value)
    if workload.where:
        is_shard = workload.is_router and not workload.listed_as
        target = None if is_shard else {"kind": workload.kind, "metadata": {"name": name}}
        return add_edits(workload.where, edit_of(target, "update", path, value))
    value = nested(path.split("."), value)
    return (
        f"run:\n  kubectl -n {namespace or 'default'} patch {kind.lower()} {name} --type=merge -p '{json.dumps(value)}'"
    )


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
        return f"{workload.kind}, running on {some_nodes(fleet.names(workload.running_on), 3)}"
    nodes = counted(workload.nodes.bit_count(), "node")
    if workload.replicas is None:
        need = f"a pod on each of {nodes}" if fleet else "a pod on each of its nodes"
    else:
        need = counted(workload.replicas, "replica") + (f", {nodes} to choose from" if fleet else "")
    return need if workload.where else f"{workload.kind} that exists, {need}"


class MoveChooser(NamedTuple):
    """Chooses which users of a contested port move."""

    how_to_move: HowToMove
    # Other checks tell a workload to leave a port that is reserved for another, so the owner has to stay.
    owns: Callable[[Workload, Socket], bool] = lambda workload, socket: False
    # What the user that stays has yet to do, now that the port is its own.
    how_to_keep: HowToMove = lambda workload, claim: ""

    def fix(self, movable: Sequence[tuple[Workload, Claim]], users: int) -> str:
        """Moves all users but one: the one with the best reason to stay, else the first."""
        ranked = sorted(movable, key=lambda pair: self._reasons_to_stay(*pair), reverse=True)
        moving = ranked[1:] if len(ranked) == users else ranked
        lines = list(dict.fromkeys(self.how_to_move(workload, claim) for workload, claim in moving[:_MOVES_SHOWN]))
        if rest := [workload.key for workload, _ in moving[_MOVES_SHOWN:]]:
            lines.append(f"Do the same, with a port for each, for {listed(rest)}.")
        keep = self.how_to_keep(*ranked[0]) if len(ranked) == users else ""
        return "\n".join(filter(None, [*lines, keep]))

    def _reasons_to_stay(self, workload: Workload, claim: Claim) -> tuple[bool, ...]:
        # A default that no setting moves is as fixed as a protocol's number.
        is_fixed = bool(claim.cannot_move or (claim.is_default and not claim.setting))
        # Clients know the ports of a router that runs, and likely any other that is declared.
        runs = bool(workload.running_on)
        is_known = runs and workload.is_router, runs and bool(claim.declared)
        # `ports` finds a port by its name, so only a named one has a fix to paste.
        return is_fixed, self.owns(workload, claim.socket), runs, *is_known, not claim.name


def outcome_of(shortage: Shortage, contention: Contention) -> str:
    """Says what a shortage of nodes leads to, as the end of a sentence."""
    if shortage.certain:
        return "a pod will stay Pending for lack of nodes"
    at_risk = listed(keys_of(contention.named(shortage.at_risk)), 3)
    if not shortage.settled:
        return f"a pod of {at_risk} can stay Pending (the case is too large to tell whether any order avoids that)"
    return f"an unlucky order of scheduling leaves a pod of {at_risk} Pending"
