"""Applies a list of edits to the objects of one inventory entry."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..model.findings import Finding
from ..model.objects import WORKLOAD_KINDS, clone, describe, dig
from ..model.wording import listed
from ..model.workload import EditOutcome
from ..reading.values import Unusable
from .apply import apply_edit
from .edit import Edit
from .identity import describes, identifies, same_entry
from .lists import NoSuchEntry
from .path import search
from .translate import for_deployment


class Applied(NamedTuple):
    """One edit's effect on one object."""

    edit: Edit
    position: int  # of the object
    before: Any
    after: Any


class Edited(NamedTuple):
    objects: list[Any]
    steps: list[Applied]
    outcomes: list[EditOutcome]
    findings: list[Finding]


def apply_edits(objects: Sequence[Any], edits: Sequence[Edit]) -> Edited:
    result = Edited(list(objects), [], [], [])
    for number, edit in enumerate(edits):
        try:
            outcome = _apply(result, edit, edits[number + 1 :])
        except Unusable as fault:
            outcome = f"failed: {fault.cause}"
            cause = f"{edit.action} on {edit.key} cannot apply: {fault.cause}"
            result.findings.append(Finding("edit", "error", edit.where, cause, fault.fix))
        result.outcomes.append(EditOutcome(edit.where, edit.action, edit.key, outcome))
    reorders = any(edit.action == "put" and isinstance(edit.value, list | dict) for edit in edits)
    removes = any(edit.action == "remove" or edit.curr_value is not None for edit in edits)
    for position in {step.position for step in result.steps}:
        edited = result.objects[position]
        # An edit's value may now stand in several places; the copy parts them.
        result.objects[position] = clone(_in_old_order(objects[position], edited) if removes > reorders else edited)
    return result


def _apply(result: Edited, edit: Edit, later: Sequence[Edit]) -> str:
    steps, dropped = [], []
    for position in _targets(result.objects, edit):
        before = result.objects[position]
        meant, dropped = for_deployment(edit) if dig(before, "kind") == "Deployment" else (edit, [])
        try:
            steps.append(Applied(edit, position, before, apply_edit(before, meant) if meant else before))
        except NoSuchEntry:
            if not _overtaken(before, edit, later):
                raise
    for step in steps:
        result.objects[step.position] = step.after
    result.steps.extend(steps)
    changed = any(step.before != step.after for step in steps)
    if not dropped:
        return "applied" if changed else "already so"
    cause = f"{listed(dropped)} {'has' if len(dropped) == 1 else 'have'} no meaning on a Deployment"
    fix = "Nothing to do. It applies with berth_router_kind: DeploymentConfig; otherwise it can be removed."
    result.findings.append(Finding("edit", "info", edit.where, cause, fix))
    return f"applied, but {cause}" if changed else cause


def _targets(objects: list[Any], edit: Edit) -> list[int]:
    if edit.target:
        found = _select(objects, edit.target)
        problem = f"its target {edit.target} picks no object"
    else:
        found = [i for i, obj in enumerate(objects) if len(objects) == 1 or obj.get("kind") in WORKLOAD_KINDS]
        problem = f"it has no target, and there are {len(found)} workloads to choose from"
    if not found or (len(found) > 1 and not edit.target):
        example = objects[found[0]] if found else next(iter(objects), {})
        target = f"kind=='{dig(example, 'kind')}' && metadata.name=='{dig(example, 'metadata', 'name')}'"
        there = listed([describe(obj) for obj in objects if isinstance(obj, dict)], 12)
        raise Unusable(f"{problem}; the objects are {there}", f'Pick one, such as:\n  target: "{target}"')
    return found


def _select(objects: list[Any], target: str) -> list[int]:
    """A target is a condition on one object, or a query of the whole list such as `[?kind=='Service']`."""
    if not target.startswith("["):
        return [i for i, obj in enumerate(objects) if search(target, obj)]
    found = search(target, objects)
    picked = found if isinstance(found, list) else [found]
    return [i for i, obj in enumerate(objects) if any(obj is other for other in picked)]


def _overtaken(obj: Any, edit: Edit, later: Sequence[Edit]) -> bool:
    """Whether an edit finds nothing because the list has run before, and a later edit took its result further."""
    name = str(edit.path[-1])
    result = edit.curr_value or edit.value if edit.action == "remove" else edit.value
    for other in later:
        if (other.path, other.target) != (edit.path, edit.target):
            continue
        taken = other.value if other.curr_value is None else other.curr_value
        if identifies(name, result):
            follows = same_entry(name, result, taken) or taken == result.get("name")
        else:
            follows = describes(taken, result)
        if follows:
            try:
                if apply_edit(obj, other) == obj:
                    return True
            except Unusable:
                pass
            result = result if other.action == "remove" else other.value
    return False


def _in_old_order(old: Any, new: Any) -> Any:
    """Undoes a mere reordering, which removing an entry and adding it again causes when a list runs twice."""
    if old is new:
        return new
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _in_old_order(old.get(key), item) for key, item in new.items()}
    if not (isinstance(old, list) and isinstance(new, list) and len(old) == len(new)):
        return new
    if all(old.count(item) == new.count(item) == 1 for item in new):
        return sorted(new, key=old.index)
    return [_in_old_order(*pair) for pair in zip(old, new, strict=True)]
