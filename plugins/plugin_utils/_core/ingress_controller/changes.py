"""Finds what a list of edits changed in the end, and which edit is behind each change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..edits.identity import identity_field
from ..edits.path import Filter, Path
from ..edits.sequence import AppliedEdit
from ..model.derived import Derived
from ..model.objects import dig


def entry_step(value: Any, field: str = "name") -> Filter:
    """Returns the step of a path that picks one entry of a list with identity."""
    return Filter(f"{field}=='{value}'")


def port_step(port: Any) -> Filter:
    return entry_step(f"{port.get('containerPort')}/{port.get('protocol') or 'TCP'}", "port")


def final_changes(steps: Sequence[AppliedEdit], position: int) -> dict[Path, tuple[int, Any]]:
    """Returns each value of one object that differs after all the steps, with the last step to change it."""
    own = [(at, step) for at, step in enumerate(steps) if step.position == position]
    authors = {path: at for at, step in own for path, _ in changed(step.before, step.after)}
    overall = changed(own[0][1].before, own[-1][1].after) if own else ()
    return {path: (authors[path], value) for path, value in overall if path in authors}


def changed(before: Any, after: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yields the innermost values that differ, None where one is gone.

    Edits share what they leave alone, so this is quick.
    """
    if before is after:
        return
    old, new = _parts(before, path), _parts(after, path)
    if old is not None and new is not None:
        for step in new | old:
            yield from changed(old.get(step), new.get(step), (*path, step))
    elif before != after or _is_placeholder(before) != _is_placeholder(after):
        yield path, after


def _is_placeholder(variable: Any) -> bool:
    return isinstance(dig(variable, "value"), Derived)


def _parts(value: Any, path: Path) -> dict[Any, Any] | None:
    if value is None or value == []:
        return {}
    if isinstance(value, dict):
        return None if len(path) > 1 and path[-2] in ("env", "ports") else value
    field = identity_field(str(path[-1])) if path else None
    if not (field and isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        return None
    return {port_step(item) if path[-1] == "ports" else entry_step(item.get(field), field): item for item in value}
