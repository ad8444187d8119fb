"""Finds the edits that turn a rendered object into the one that runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..edits.identity import identity_field
from ..edits.path import Filter, Path, format_path
from ..lifecycle.normal_form import PROBE_DEFAULTS, same_values
from ..model.objects import Obj

# A put on one of these would state again what the shard's keys say.
_EDITED_IN_PARTS = ("spec", "template", "metadata", "containers", "annotations", "labels")
_EDITED_BY_ENTRY = ("env", "volumes", "volumeMounts")


def edits_between(rendered: Any, running: Any, path: Path = ()) -> list[Obj]:
    """Returns the edits that turn one value into the other. None stands for a field that is not there."""
    name = next((step for step in reversed(path) if isinstance(step, str)), "spec")
    if same_values(rendered, running, name):
        return []
    if name == "annotations":
        rendered, running = rendered or {}, running or {}
    whole = [_edit("remove", path) if running is None else _edit("put", path, running)]
    if isinstance(rendered, dict) and isinstance(running, dict):
        keys = rendered | running
        changed = [key for key in keys if rendered.get(key) != running.get(key)]
        if name.endswith("Probe") and PROBE_DEFAULTS.keys() >= set(changed):
            # A put would state the port, which then no longer follows the shard's key.
            return [_edit("update", path, {key: running.get(key, PROBE_DEFAULTS[key]) for key in changed})]
        parts = [edit for key in keys for edit in edits_between(rendered.get(key), running.get(key), (*path, key))]
        return parts if len(parts) == 1 or name in _EDITED_IN_PARTS else whole
    if isinstance(rendered, list) and isinstance(running, list):
        if name == "containers":
            sidecars = [_edit("append", path, container) for container in running[len(rendered) :]]
            pairs = enumerate(zip(rendered, running, strict=False))
            return [edit for position, pair in pairs for edit in edits_between(*pair, (*path, position))] + sidecars
        if name in _EDITED_BY_ENTRY:
            # Variables that refer to each other depend on their order.
            return whole if "$(" in str(running) else list(_by_entry(rendered, running, path)) or whole
    return whole


def _by_entry(rendered: list[Obj], running: list[Obj], path: Path) -> Iterator[Obj]:
    field = identity_field(str(path[-1])) or "name"
    before, after = ({entry.get(field): entry for entry in entries} for entries in (rendered, running))
    if gone := [f"{field}=='{name}'" for name in before if name not in after]:
        yield _edit("remove", (*path, Filter(" || ".join(gone))))
    yield from (_edit("update", path, entry) for name, entry in after.items() if before.get(name) != entry)


def _edit(action: str, path: Path, value: Any = None) -> Obj:
    return {"action": action, "key": format_path(path)} | ({} if value is None else {"value": value})
