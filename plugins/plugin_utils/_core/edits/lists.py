"""What `append`, `update` and `remove` do to a list."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..model.objects import dig
from ..model.wording import listed, show
from ..reading.values import Unusable
from . import words
from .edit import Edit
from .identity import (
    PORT_NUMBERS,
    describes,
    differing,
    identifies,
    identity_field,
    label,
    pick,
    positions_of,
    same_entry,
    with_entry,
)


class NoSuchEntry(Unusable):
    """`curr_value` or a filter picks nothing."""


def contents(name: str, entries: list[Any]) -> str:
    """Lists the entries of a list, for a message."""
    labels = [label(name, entry) for entry in entries]
    return listed([show(item).strip('"') for item in labels], 30) or "nothing"


def position_in(name: str, entries: list[Any], index: int) -> int:
    """Returns the position that an index means, counting a negative one from the end. Raises Unusable."""
    if not -len(entries) <= index < len(entries):
        raise Unusable(
            f"{name} has no entry {index}; it holds {contents(name, entries)}",
            "Pick an entry that is there, or add one with action: append.",
        )
    return index % len(entries)


def upsert(name: str, entries: list[Any], edit: Edit, value: Any, forced: bool) -> list[Any]:
    """Returns the list with the value's entries in it: each replaces the entry that it means, or is appended."""
    added = words.as_list(value)
    for entry in added:
        if field := _lacking(name, entries, entry):
            raise Unusable(f"an entry of {name} needs a {field}", f"Give the value as {{{field}: ..., ...}}.")
    stated = words.as_list(edit.curr_value)
    adds_words = bool(added) and words.are_words(added)
    if adds_words and stated and edit.position is None and words.is_command_line(name, [*entries, *stated, *added]):
        if (changed := words.replace(name, entries, stated, added)) is not None:
            return changed
        if not forced:
            raise _not_found(name, entries, edit.curr_value)
    elif edit.curr_value is not None or edit.position is not None:
        if len(added) != 1:
            raise Unusable("curr_value and index pick one entry, but the value is a list", "Write one edit for each.")
        picked = _picked(name, entries, edit, added[0])
        if not picked and not forced:
            raise _not_found(name, entries, edit.curr_value)
        picked = picked or positions_of(name, entries, edit.curr_value)
        if forced and picked and set(positions_of(name, entries, added[0])) - set(picked):
            # An earlier run has made this entry, and it stays where it is.
            entries = [entry for i, entry in enumerate(entries) if i != picked[0]]
        elif picked:
            return _replaced(name, entries, picked[0], added[0])
    if adds_words and words.is_command_line(name, [*entries, *added]):
        return words.add(name, entries, added, edit, forced)
    for entry in added:
        twins = positions_of(name, entries, entry)
        entries = _replaced(name, entries, twins[0], entry) if twins else with_entry(name, entries, entry)
    return entries


def _lacking(name: str, entries: list[Any], entry: Any) -> str | None:
    """Returns the field without which the entry cannot stand in this list."""
    if name == "ports":
        usual = next((key for key in PORT_NUMBERS for other in entries if dig(other, key)), None)
        if usual and not dig(entry, usual):
            return usual
    # A custom resource may have an `env` or `volumes` of plain words.
    elif not identifies(name, entry) and any(isinstance(other, dict) for other in (entry, *entries)):
        return identity_field(name) or ("value" if entry is None else None)
    return "value" if entry is None else None


def _picked(name: str, entries: list[Any], edit: Edit, entry: Any) -> list[int]:
    """Returns where the entry goes: in the place of what the edit picks, or where it already is."""
    if edit.curr_value is None and edit.position is not None:
        return [position_in(name, entries, edit.position)]
    picked = pick(name, entries, edit.curr_value)
    if edit.position is not None:
        picked = [i for i in picked if i == position_in(name, entries, edit.position)]
    if len(picked) > 1 and any(entries[i] != entries[picked[0]] for i in picked):
        picked = [i for i in picked if same_entry(name, entry, entries[i])] or picked
        if len(picked) > 1:
            raise Unusable(
                f"curr_value {show(edit.curr_value)} fits several entries: "
                + contents(name, [entries[i] for i in picked]),
                "State more of the entry in curr_value, such as its name.",
            )
    return picked or [i for i, other in enumerate(entries) if describes(entry, other, "none")]


def _replaced(name: str, entries: list[Any], position: int, entry: Any) -> list[Any]:
    old = entries[position]
    if name == "ports" and isinstance(entry, dict) and isinstance(old, dict) and old.get("name"):
        # Probes and Services refer to the name, and 3.11's ports had none for an edit to repeat.
        entry = {"name": old["name"], **entry}
    twins = positions_of(name, entries, entry) if identifies(name, entry) else []
    return _without([*entries[:position], entry, *entries[position + 1 :]], [i for i in twins if i != position])


def remove(name: str, entries: list[Any], edit: Edit, forced: bool) -> list[Any]:
    """Returns the list without the entries that the edit names."""
    stated = edit.value if edit.curr_value is None else edit.curr_value
    if stated is None and edit.position is not None:
        position = position_in(name, entries, edit.position)
        return entries[:position] + entries[position + 1 :]
    if edit.position is None and words.is_command_line(name, [*entries, *words.as_list(stated)]):
        return words.remove(name, entries, words.as_list(stated))
    for one in words.as_list(stated):
        picked = pick(name, entries, one)
        if not picked and (picked := positions_of(name, entries, one)) and not forced:
            raise _not_found(name, entries, one)
        if edit.position is not None and picked:
            picked = [i for i in picked if i == position_in(name, entries, edit.position)]
            if not picked:
                raise Unusable(f"{show(one)} is not entry {edit.position} of {name}", "Leave index out.")
        entries = _without(entries, picked)
    return entries


def _without(entries: list[Any], positions: list[int]) -> list[Any]:
    left = list(entries)
    for position in sorted(positions, reverse=True):
        del left[position]
    return left


def _not_found(name: str, entries: list[Any], stated: Any) -> NoSuchEntry:
    twin = next((entry for entry in entries if same_entry(name, stated, entry)), None)
    there = f"it has {show(twin)}" if twin else f"it holds {contents(name, entries)}"
    fix = f"Leave curr_value out, or write:\n  curr_value: {show(twin, 2000)}" if twin else ""
    return NoSuchEntry(
        f"no entry of {name} matches {show(stated)}; {there}",
        fix or "State an entry that is there, or leave curr_value out to add a new one.",
    )


def without_new_doubles(name: str, entries: list[Any], before: Any) -> list[Any]:
    """Drops the plain entries that an edit has made equal to an earlier one.

    Only a command line may repeat its words.
    """
    if not isinstance(before, list) or words.is_command_line(name, entries):
        return entries
    return [
        entry
        for i, entry in enumerate(entries)
        if identifies(name, entry) or entries[:i].count(entry) < max(before.count(entry), 1)
    ]


def require_unique(name: str, entries: list[Any], before: Any) -> None:
    """Refuses a second entry of one identity, unless the list came with it."""
    before = before if isinstance(before, list) else []
    if name != "ports" and all(len(positions_of(name, entries, new)) < 2 for new in differing(before, entries)[1]):
        return
    doubled, known = _doubled(name, entries), _doubled(name, before)
    if new := [item for item in doubled if item not in known]:
        raise Unusable(f"{name} would hold {listed(new)} twice", "Edit the entry that is there with action: update.")


def _doubled(name: str, entries: list[Any]) -> list[Any]:
    field = identity_field(name)
    keys = [e.get(field) or f"{label(name, e)}/{e.get('protocol') or 'TCP'}" for e in entries if identifies(name, e)]
    return [text for text, times in Counter(map(str, keys)).items() if times > 1]
