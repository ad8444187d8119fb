"""Applies one edit to one object. The object is never changed: the result shares what the edit left alone."""

from __future__ import annotations

from typing import Any

from ..model.wording import MASK, guards_secret, show
from ..reading import values
from ..reading.values import Unusable
from . import lists, schema
from .conditions import require_no_slip
from .edit import Edit
from .identity import describes, identity_field
from .lists import NoSuchEntry
from .path import Filter, Path, format_path

_ABSENT = object()
_SOURCES = frozenset({"value", "valueFrom"})


def apply_edit(obj: Any, edit: Edit, *, forced: bool = False) -> Any:
    """Returns the object with the edit applied.

    Raises Unusable when the edit cannot apply. Forced, it acts as if what it looks for were there.
    """
    root = schema.type_of(obj)
    path, kind = schema.resolve(root, edit.path)
    return _Editor(edit if path == edit.path else edit._replace(path=path), root, kind, forced).descend(obj, 0)


class _Editor:
    def __init__(self, edit: Edit, root: str, kind: str, forced: bool) -> None:
        self.edit = edit
        self.path = edit.path
        self.root = root
        self.kind = kind
        self.forced = forced
        self.trail: list[tuple[dict[str, Any], str]] = []  # each mapping on the way, and the key taken

    def descend(self, node: Any, depth: int) -> Any:
        if depth == len(self.path):
            return self._act(node)
        step = self.path[depth]
        missing = node is _ABSENT or node is None
        if missing and self.edit.action == "remove":
            return node
        if isinstance(step, str):
            if not missing and not isinstance(node, dict):
                raise self._wrong_shape(node, depth)
            return self._in_mapping({} if missing else node, step, depth)
        if not missing and not isinstance(node, list):
            raise self._wrong_shape(node, depth)
        return self._in_list([] if missing else node, step, depth)

    def _wrong_shape(self, node: Any, depth: int) -> Unusable:
        shape = "a list" if isinstance(node, list) else "a dictionary" if isinstance(node, dict) else "a single value"
        here = format_path(self.path[:depth]) or "the object"
        return Unusable(f"{here} is {shape}, so it has no {format_path(self.path[depth : depth + 1])}", "Mend the key.")

    def _in_mapping(self, node: dict[str, Any], name: str, depth: int) -> dict[str, Any]:
        self.trail.append((node, name))
        before = node.get(name, _ABSENT)
        after = self.descend(before, depth + 1)
        if after is _ABSENT:
            return {key: item for key, item in node.items() if key != name}
        if isinstance(after, list) and self._changes_one_entry(depth):
            after = lists.without_new_doubles(name, after, before)
        if isinstance(after, list) and identity_field(name):
            lists.require_unique(name, after, before)
        return _merged(node, {name: after}, self.path[:depth]) if name in _SOURCES else {**node, name: after}

    def _changes_one_entry(self, depth: int) -> bool:
        """Tells whether it picks entries of the list at this depth by what they hold."""
        if depth + 1 < len(self.path):
            step = self.path[depth + 1]
            return isinstance(step, Filter) and bool(step.condition)
        return self.edit.action != "put" and self.edit.curr_value is not None

    def _in_list(self, node: list[Any], step: int | Filter, depth: int) -> list[Any]:
        name = _list_name(self.path[:depth])
        if isinstance(step, int):
            picked = [lists.position_in(name, node, step)]
        else:
            if self.kind == schema.ANY and schema.resolve(self.root, self.path[: depth + 1])[1] == schema.ANY:
                require_no_slip(step.fields, node)
            picked = [i for i, entry in enumerate(node) if step.holds(entry)]
            if not picked and not self._is_done(node, step, depth):
                if not (self.forced and step.example):
                    raise NoSuchEntry(
                        f"no entry of {name} matches {format_path([step])}; it holds {lists.contents(name, node)}",
                        "Name an entry that is there, or add one with action: append.",
                    )
                picked, node = [len(node)], [*node, step.example]
        edited = (self.descend(entry, depth + 1) if i in picked else entry for i, entry in enumerate(node))
        return [entry for entry in edited if entry is not _ABSENT]

    def _is_done(self, entries: list[Any], step: Filter, depth: int) -> bool:
        """Tells whether a filter finds nothing because this same edit has removed or changed what it looks for."""
        rest = self.path[depth + 1 :]
        if self.edit.action == "remove":
            return not rest
        if len(rest) > 1 or (rest and str(rest[0]) not in step.condition):
            return False
        result = {rest[0]: self.edit.value} if rest else self.edit.value
        return any(describes(result, entry, "none") for entry in entries)

    def _act(self, node: Any) -> Any:
        edit = self.edit
        missing = node is _ABSENT or node is None
        name = _list_name(self.path)
        is_list = isinstance(node, list) or (missing and self._would_be_list(name))
        entries = [] if missing else node
        if is_list and identity_field(name) and str in (type(edit.value), type(edit.curr_value)):
            edit = edit._replace(value=values.structure(edit.value), curr_value=values.structure(edit.curr_value))
        if edit.action == "remove":
            if is_list and (edit.value, edit.curr_value, edit.position) != (None, None, None):
                return node if missing else lists.remove(name, entries, edit, self.forced)
            if not missing:
                if edit.position is not None:
                    raise self._needs_list(node, is_list)
                self._require_current(node, edit.value if edit.curr_value is None else edit.curr_value)
            return _ABSENT
        if is_list and edit.action != "put":
            kind = self.kind if isinstance(edit.value, list) else self.kind.removeprefix("[]")
            return lists.upsert(name, entries, edit, schema.conform(edit.value, kind, self.path), self.forced)
        if edit.action == "append" or edit.position is not None:
            raise self._needs_list(node, is_list)
        value = schema.conform(edit.value, self.kind, self.path)
        if self.kind != schema.ANY:
            value = schema.narrow(value, schema.resolve(self.root, self.path[:-1])[1], self.path)
        if not describes(value, None if missing else node, "none"):
            self._require_current(None if missing else node, edit.curr_value)
        if edit.action == "update" and isinstance(node, dict):
            if not isinstance(value, dict):
                cause = f"update merges a dictionary into {format_path(self.path)}, but the value is not one"
                raise Unusable(cause, "Give the value as {key: value}, or replace the whole with action: put.")
            return _merged(node, value, self.path)
        return value

    def _needs_list(self, node: Any, is_list: bool) -> Unusable:
        lack = "action: update" if is_list else f"{format_path(self.path)} is {self._shown(node)}"
        return Unusable(
            f"{'append' if self.edit.action == 'append' else 'index'} needs a list, and {lack}",
            "Use action: put to set a value, or action: update to merge into a dictionary or change a list.",
        )

    def _would_be_list(self, name: str) -> bool:
        if self.kind != schema.ANY:
            return self.kind.startswith("[]")
        return self.edit.action == "append" or (self.path[-1] == name and identity_field(name) is not None)

    def _require_current(self, node: Any, stated: Any) -> None:
        if stated is not None and not self.forced and not describes(stated, node):
            raise NoSuchEntry(
                f"{format_path(self.path)} is {self._shown(node)}, not {self._shown(stated)}",
                "Leave curr_value out, or state the value that is there.",
            )

    def _shown(self, node: Any) -> str:
        if node is _ABSENT or node is None:
            return "not set"
        return MASK if any(guards_secret(*step) for step in self.trail) else show(node)


def _merged(node: dict[str, Any], update: dict[str, Any], path: Path) -> dict[str, Any]:
    # A variable has a value or a valueFrom, never both.
    if schema.is_variable(path) and not _SOURCES.isdisjoint(update):
        node = {key: item for key, item in node.items() if key in update or key not in _SOURCES}
    return {**node, **update}


def _list_name(path: Path) -> str:
    for step in reversed(path):
        if isinstance(step, str):
            return step
    return "the list"
