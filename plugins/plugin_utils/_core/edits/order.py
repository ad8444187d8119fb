"""Keeps a list in the order that the first run of its edits gave it.

`remove A, append A, append B` ends in A, B. Run again, it would end in B, A, as B is now replaced in place. So a list
that was only shuffled among entries that the edits add keeps its order. A move past any other entry is meant.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .edit import Edit
from .identity import same_entry
from .words import as_list


def in_settled_order(old: Any, new: Any, edits: Sequence[Edit]) -> Any:
    """Returns `new`, with the old order in each list where the edits only shuffled their own entries."""
    if not any(edit.action == "remove" or edit.curr_value is not None for edit in edits):
        return new
    given = [edit.value for edit in edits if edit.action in ("append", "update")]
    added = [entry for value in given for entry in as_list(value)]
    return _settled("", old, new, added)


def _settled(name: str, old: Any, new: Any, added: list[Any]) -> Any:
    if old is new:
        return new
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _settled(key, old.get(key), item, added) for key, item in new.items()}
    if not (isinstance(old, list) and isinstance(new, list) and len(old) == len(new)):
        return new
    new = [_settled(name, *pair, added) for pair in zip(old, new, strict=True)]
    moved = [entry for entry, was in zip(new, old, strict=True) if entry != was]
    shuffled = all(old.count(entry) == new.count(entry) == 1 for entry in moved)
    if moved and shuffled and all(any(same_entry(name, entry, other) for other in added) for entry in moved):
        return [entry if entry == was else new[new.index(was)] for entry, was in zip(new, old, strict=True)]
    return new
