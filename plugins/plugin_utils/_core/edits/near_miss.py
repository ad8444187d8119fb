"""Warns of a `remove` that finds nothing, and so succeeds, when its name looks like a slip for a real one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ..model.findings import Finding
from ..model.wording import nearest
from ..reading import values
from .edit import Edit
from .identity import identity_field
from .path import Filter, Path
from .words import as_list

_CUTOFF = 0.85


def near_miss(edit: Edit, objects: Iterable[Any]) -> Finding | None:
    """Returns a warning if the edit looks for a name that is nearly there.

    `objects` are those that it left unchanged.
    """
    stated = edit.value if edit.curr_value is None else edit.curr_value
    for obj in objects:
        for name, known in _absent(obj, edit.path, "", stated):
            if name not in known and (near := nearest(name, known, _CUTOFF)):
                cause = f"remove on {edit.key[:200]} finds no {name}, and so removes nothing; did you mean {near}?"
                return Finding("edit", "warning", edit.where, cause, f"Write {near}, or take the edit out.")
    return None


def _absent(node: Any, path: Path, list_name: str, stated: Any) -> Iterator[tuple[str, list[str]]]:
    """Yields each name that the edit looks for, with the names that are there."""
    if not path:
        if isinstance(node, list):
            field = identity_field(list_name)
            known = _names(node, field)
            yield from ((name, known) for name in _names(as_list(values.structure(stated) if field else stated), field))
        return
    step, rest = path[0], path[1:]
    if isinstance(step, str) and isinstance(node, dict):
        yield step, [str(key) for key in node]
        yield from _absent(node.get(step), rest, step, stated)
    elif isinstance(step, Filter) and isinstance(node, list):
        yield from ((text, _names(node, field)) for field, text in (step.example or {}).items())
        for entry in filter(step.holds, node):
            yield from _absent(entry, rest, list_name, stated)
    elif isinstance(step, int) and isinstance(node, list) and -len(node) <= step < len(node):
        yield from _absent(node[step], rest, list_name, stated)


def _names(entries: list[Any], field: str | None) -> list[str]:
    """Returns the names in a list. Of plain words only flags count, and without their values, which may be secret."""
    if field:
        named = (entry.get(field) if isinstance(entry, dict) else entry for entry in entries)
        return [name for name in named if isinstance(name, str)]
    return [word.split()[0].partition("=")[0] for word in entries if isinstance(word, str) and word.startswith("-")]
