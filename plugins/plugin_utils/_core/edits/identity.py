"""Finds which entry of a list an edit means."""

from __future__ import annotations

from itertools import compress, count
from operator import is_not
from typing import Any

from ..model.derived import Derived
from ..model.labels import label_text
from ..model.objects import dig

_KEYED_BY = dict.fromkeys(
    ("env", "containers", "initContainers", "ephemeralContainers", "volumes", "imagePullSecrets", "sysctls"), "name"
) | {"volumeMounts": "mountPath", "volumeDevices": "devicePath", "hostAliases": "ip"}
PORT_NUMBERS = ("containerPort", "port")


def identity_field(list_name: str) -> str | None:
    """Returns the field that tells the entries of this list apart, if it has one."""
    return "name" if list_name == "ports" else _KEYED_BY.get(list_name)


def identifies(list_name: str, entry: Any) -> bool:
    """Tells whether an entry has the field that identifies it in this list."""
    field = identity_field(list_name)
    if not field or not isinstance(entry, dict):
        return False
    return bool(entry.get(field)) or (list_name == "ports" and _number(entry) is not None)


def same_entry(list_name: str, one: Any, other: Any) -> bool:
    """Tells whether two entries have one identity. Entries that have none must be equal."""
    if not (identifies(list_name, one) and identifies(list_name, other)):
        return bool(one == other)
    field = identity_field(list_name)
    if one.get(field) and other.get(field):
        return bool(one[field] == other[field])
    return _number(one) == _number(other) and (one.get("protocol") or "TCP") == (other.get("protocol") or "TCP")


class _IndexedEntries(list[Any]):
    """A list that edits have appended to. It knows where each name stands, so that the next edit need not search."""

    # A list shares this with those that grew out of it, so it may hold positions beyond the list's end.
    positions: dict[str, list[int]]
    is_longest = True

    def grew_into(self, other: list[Any]) -> bool:
        return isinstance(other, _IndexedEntries) and other.positions is self.positions and len(other) >= len(self)


def with_entry(list_name: str, entries: list[Any], entry: Any) -> list[Any]:
    """Returns a copy of the list with the entry at its end."""
    field = _KEYED_BY.get(list_name)
    if not field:
        return [*entries, entry]
    longer = _IndexedEntries(entries)
    longer.append(entry)
    if isinstance(entries, _IndexedEntries) and entries.is_longest:
        entries.is_longest, longer.positions, first_new = False, entries.positions, len(entries)
    else:
        longer.positions, first_new = {}, 0
    for position in range(first_new, len(longer)):
        if isinstance(name := dig(longer[position], field), str):
            longer.positions.setdefault(name, []).append(position)
    return longer


def positions_of(list_name: str, entries: list[Any], entry: Any) -> list[int]:
    """Returns the positions of the entries that are the same entry as this one."""
    field = _KEYED_BY.get(list_name)
    if field and identifies(list_name, entry):
        name = entry[field]
        if isinstance(entries, _IndexedEntries) and isinstance(name, str):
            return [position for position in entries.positions.get(name, ()) if position < len(entries)]
        return [i for i, other in enumerate(entries) if isinstance(other, dict) and other.get(field) == name]
    return [i for i, other in enumerate(entries) if same_entry(list_name, entry, other)]


def differing(before: list[Any], after: list[Any]) -> tuple[list[Any], list[Any]]:
    """Returns the entries that an edit took out of a list, and those that it put in.

    It shares all others with the result.
    """
    if isinstance(before, _IndexedEntries) and before.grew_into(after):
        return [], after[len(before) :]
    start = next(compress(count(), map(is_not, before, after)), min(len(before), len(after)))
    old, new = before[start:], after[start:]
    shared_end = next(compress(count(), map(is_not, reversed(old), reversed(new))), min(len(old), len(new)))
    old, new = old[: len(old) - shared_end], new[: len(new) - shared_end]
    kept = set(map(id, old)) & set(map(id, new))
    return [entry for entry in old if id(entry) not in kept], [entry for entry in new if id(entry) not in kept]


def _number(port: dict[str, Any]) -> Any:
    return port.get("containerPort", port.get("port"))


def label(list_name: str, entry: Any) -> Any:
    """Returns what to call an entry when saying what a list holds. It leaves out env values, which may be secret."""
    if not identifies(list_name, entry):
        return entry
    if list_name == "ports":
        return f"{entry.get('name') or ''} {_number(entry)}".strip()
    return entry[identity_field(list_name)]


def pick(list_name: str, entries: list[Any], stated: Any) -> list[int]:
    """Returns the positions of the entries that a `curr_value` describes, closest reading first."""
    if stated == {}:
        return []
    if not isinstance(stated, dict) and (field := identity_field(list_name)):
        by_name = [i for i, entry in enumerate(entries) if isinstance(entry, dict) and entry.get(field) == stated]
        numbers = [_number(entry) if isinstance(entry, dict) else None for entry in entries]
        by_number = [i for i, number in enumerate(numbers) if number is not None and str(number) == str(stated)]
        if by_name or by_number:
            return by_name or by_number
    # A number alone must not pick every port that is yet to be assigned.
    named = isinstance(stated, dict) and "name" in stated
    namesakes = positions_of(list_name, entries, stated) if list_name in _KEYED_BY else []
    for leeway in ("none", "any" if named else "known"):
        if found := [i for i in namesakes or range(len(entries)) if describes(stated, entries[i], leeway)]:
            return found
    return []


def describes(stated: Any, actual: Any, leeway: str = "any") -> bool:
    """Tells whether every field that is stated has that value, or would once the API server has filled it in."""
    if isinstance(stated, dict):
        if not isinstance(actual, dict):
            return False
        filled_in = {"value": ""} if "valueFrom" not in actual else {}
        if _number(actual) is not None:
            filled_in = {"protocol": "TCP", "hostPort": _number(actual), "targetPort": _number(actual)}
        return all(
            describes(value, actual.get(key, filled_in.get(key)), leeway)
            for key, value in stated.items()
            if key != "protocol" or str(value).upper() != (actual.get("protocol") or "TCP")
        )
    if isinstance(stated, list) and isinstance(actual, list):
        return len(stated) == len(actual) and all(describes(*pair, leeway) for pair in zip(stated, actual, strict=True))
    if isinstance(stated, list) or isinstance(actual, dict | list):
        return False
    if isinstance(actual, Derived) and leeway != "none" and (leeway == "any" or actual.stands_for is not None):
        return actual.accepts(stated)
    return label_text(stated) == label_text(actual)
