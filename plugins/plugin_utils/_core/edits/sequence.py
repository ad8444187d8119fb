"""Applies a list of edits to the objects of one inventory entry."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ..model.findings import Finding
from ..model.objects import WORKLOAD_KINDS, clone, describe, dig, makes_pods
from ..model.wording import listed
from ..model.workload import EditOutcome
from ..reading.values import Unusable
from .apply import apply_edit
from .conditions import search
from .edit import Edit
from .keys import key_finding
from .near_miss import near_miss
from .order import in_settled_order
from .summary import UNCHANGED, summary
from .translate import for_deployment, without_idle_parameters
from .words import in_context


class AppliedEdit(NamedTuple):
    """One edit's effect on one object."""

    edit: Edit
    position: int  # of the object
    before: Any
    after: Any


class Edited(NamedTuple):
    """Objects after a list of edits, with what each edit did."""

    objects: list[Any]
    steps: list[AppliedEdit]
    outcomes: list[EditOutcome]
    findings: list[Finding]


def apply_edits(objects: Sequence[Any], edits: Sequence[Edit], keys: Collection[str] = ()) -> Edited:
    """Applies the edits in order, and returns the objects with what each edit did.

    `keys` are the places of those edits that berth made from a key of the entry.
    """
    edits = in_context(edits)
    result = _run(objects, edits, keys, forced=False)
    if len(edits) > 1 and _failed(result):
        # When a list runs again, an edit may miss its entry because a later one has taken that entry further.
        # Then the result of the whole list is already there.
        again = _run(objects, edits, keys, forced=True)
        if not _failed(again) and again.objects == list(objects):
            return again._replace(outcomes=[outcome._replace(result=UNCHANGED) for outcome in again.outcomes])
    return result


def _failed(result: Edited) -> bool:
    return any(finding.severity == "error" for finding in result.findings)


def _run(objects: Sequence[Any], edits: Sequence[Edit], keys: Collection[str], *, forced: bool) -> Edited:
    result = Edited(list(objects), [], [], [])
    for edit in edits:
        try:
            outcome = _apply(result, edit, forced)
        except Unusable as fault:
            # The cause may quote a vaulted value, and only findings are masked.
            outcome = "failed; its finding says why"
            cause = f"{edit.action} on {edit.key[:200]} cannot apply: {fault.cause}"
            finding = Finding("edit", "error", edit.where, cause, fault.fix)
            result.findings.append(key_finding(edit, fault) if edit.where in keys else finding)
        result.outcomes.append(EditOutcome(edit.where, edit.action, edit.key, outcome))
    for position in sorted({step.position for step in result.steps}):
        steps = [step for step in result.steps if step.position == position]
        edited = without_idle_parameters(result.objects[position])
        if edited is not result.objects[position]:
            result.findings.extend(_idle(step.edit) for step in steps if _sets_rolling(step))
        # An edit's value may now stand in several places; the copy parts them.
        result.objects[position] = clone(in_settled_order(objects[position], edited, [step.edit for step in steps]))
    return result


def _apply(result: Edited, edit: Edit, forced: bool) -> str:
    steps = []
    dropped: list[str] = []
    for position in _targets(result.objects, edit):
        before = result.objects[position]
        meant, idle = for_deployment(edit) if dig(before, "kind") == "Deployment" else (edit, [])
        steps.append(AppliedEdit(edit, position, before, apply_edit(before, meant, forced=forced) if meant else before))
        dropped = idle or dropped
    for step in steps:
        result.objects[step.position] = step.after
    result.steps.extend(steps)
    effect = summary((step.before, step.after) for step in steps)
    if effect == UNCHANGED and edit.action == "remove" and (slip := near_miss(edit, (step.before for step in steps))):
        result.findings.append(slip)
    if not dropped:
        return effect
    cause = f"{listed(dropped)} {'has' if len(dropped) == 1 else 'have'} no meaning on a Deployment"
    fix = "Nothing to do. It applies with berth_router_kind: DeploymentConfig; otherwise it can be removed."
    result.findings.append(Finding("edit", "info", edit.where, cause, fix))
    return cause if effect == UNCHANGED else f"{effect}; {cause}"


def _sets_rolling(step: AppliedEdit) -> bool:
    before, after = (dig(obj, "spec", "strategy", "rollingUpdate") for obj in (step.before, step.after))
    return bool(after) and before != after


def _idle(edit: Edit) -> Finding:
    cause = "rolling parameters have no meaning while the strategy is Recreate"
    return Finding("edit", "info", edit.where, cause, "Remove them, or the edit that sets spec.strategy.type.")


def _targets(objects: list[Any], edit: Edit) -> list[int]:
    if edit.target:
        found = _select(objects, edit.target)
        problem = f"its target {edit.target} picks no object"
    else:
        found = [i for i, obj in enumerate(objects) if len(objects) == 1 or _is_workload(obj)]
        problem = f"it has no target, and there are {len(found)} workloads to choose from"
    if not found or (len(found) > 1 and not edit.target):
        example: Any = objects[found[0]] if found else next(iter(objects), {})
        target = f"kind=='{dig(example, 'kind')}' && metadata.name=='{dig(example, 'metadata', 'name')}'"
        there = listed([describe(obj) for obj in objects if isinstance(obj, dict)], 12)
        raise Unusable(f"{problem}; the objects are {there}", f'Pick one, such as:\n  target: "{target}"')
    return found


def _is_workload(obj: Any) -> bool:
    return isinstance(obj, dict) and (str(obj.get("kind")) in WORKLOAD_KINDS or makes_pods(obj))


def _select(objects: list[Any], target: str) -> list[int]:
    """Returns the positions of the objects that a target picks.

    A target is a condition on one object, or a query of the whole list such as `[?kind=='Service']`.
    """
    if not target.startswith("["):
        return [i for i, obj in enumerate(objects) if search(target, obj)]
    found = search(target, objects)
    picked = found if isinstance(found, list) else [found]
    return [i for i, obj in enumerate(objects) if any(obj is other for other in picked)]
