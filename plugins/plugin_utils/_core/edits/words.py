"""Edits lists of plain words, such as `args`. A value means something only beside its flag, so the two count as one.

Edit, and effect:
- `append` of `[--workers, 2]`, or of `--workers` and then of `2`: adds both, unless they stand together already
- `remove` of `[--workers, 2]`: removes that pair, or `--workers=2`; any other `2` stays
- `update` with `curr_value: [--workers, 2]`: replaces that pair in place
- `append` of a lone `2` that is another flag's value and not the last word: error
- `remove` or `curr_value` of a lone `2` that several flags have: error, unless `index` picks one
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import compress, count, repeat
from operator import eq
from types import NoneType
from typing import Any

from ..model.labels import label_text
from ..model.wording import listed
from ..reading.values import Unusable
from .edit import Edit

_COMMAND_LINES = ("args", "command")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def are_words(entries: Sequence[Any]) -> bool:
    return not any(issubclass(kind, dict | list | NoneType) for kind in set(map(type, entries)))


def is_command_line(name: str, entries: Sequence[Any]) -> bool:
    return are_words(entries) and (name in _COMMAND_LINES or any(map(_is_flag, entries)))


def _is_flag(word: Any) -> bool:
    return bool(re.match("--?[A-Za-z]", str(word)))


def _takes_value(word: Any) -> bool:
    return _is_flag(word) and "=" not in word


def _phrases(words: Sequence[Any]) -> list[list[Any]]:
    """Groups words into phrases: each flag with the values that follow it, and each other word alone."""
    found: list[list[Any]] = []
    for word in words:
        if found and _takes_value(found[-1][0]) and not _is_flag(word):
            found[-1].append(word)
        else:
            found.append([word])
    return found


def starts(entries: Sequence[Any], words: Sequence[Any]) -> list[int]:
    """Returns each position at which the words stand in a row in the list."""
    # Every edit of a long list comes here, so the loops are left to C where they can be.
    there = list(entries if set(map(type, entries)) == {str} else map(label_text, entries))
    wanted = list(map(label_text, words))
    candidates = compress(count(), map(eq, there, repeat(wanted[0]))) if wanted else range(len(there))
    return [i for i in candidates if there[i : i + len(wanted)] == wanted]


def in_context(edits: Sequence[Edit]) -> list[Edit]:
    """Returns the edits, with `follows` and `renames` filled in on each one that adds words to a list."""
    told = []
    renaming = [(position, edit) for position, edit in enumerate(edits) if _renames(edit)]
    open_phrase: dict[object, list[Any]] = {}
    for position, edit in enumerate(edits):
        place, words = (edit.target, edit.path), as_list(edit.value)
        before = open_phrase.pop(place, [])
        if _adds_words(edit) and edit.curr_value is None:
            last = _phrases([*before, *words])[-1]
            open_phrase[place] = last if _takes_value(last[0]) else []
            later = (other for at, other in renaming if at > position and (other.target, other.path) == place)
            renames = tuple((other.curr_value, other.value) for other in later)
            edit = edit._replace(follows=() if _is_flag(words[0]) else tuple(before), renames=renames)
        told.append(edit)
    return told


def _adds_words(edit: Edit) -> bool:
    words = as_list(edit.value)
    return edit.action in ("append", "update") and edit.position is None and bool(words) and are_words(words)


def _renames(edit: Edit) -> bool:
    return _adds_words(edit) and edit.curr_value is not None and are_words(as_list(edit.curr_value))


def add(name: str, entries: list[Any], words: list[Any], edit: Edit, forced: bool) -> list[Any]:
    """Returns the list with the words at its end, unless it has them already."""
    phrase = [*map(label_text, edit.follows), *words]
    if found := starts(entries, phrase):
        if not forced and not _is_flag(phrase[0]) and found[-1] + len(phrase) < len(entries):
            _require_no_value(name, entries, found)
        return entries
    later = phrase
    for old, new in edit.renames:
        for start in starts(later, as_list(old))[:1]:
            later = _spliced(later, start, len(as_list(old)), as_list(new))
            if found := starts(entries, later):
                # An earlier run has added it and gone on to change it. The later edits will do so again, in this place.
                return _spliced(entries, found[-1], len(later), phrase)
    ends_in_flag = len(entries) - len(edit.follows) in starts(entries, edit.follows)
    return entries + (words if ends_in_flag else phrase)


def _require_no_value(name: str, entries: list[Any], found: list[int]) -> None:
    flags = [entries[i - 1] for i in found if i and _takes_value(entries[i - 1])]
    if len(flags) == len(found):
        raise Unusable(
            f"{name} has this word already, but as the value of {listed(flags)}",
            "Give a flag and its value in one edit, as value: [--flag, value], or set the whole list with action: put.",
        )


def _spliced(entries: list[Any], start: int, length: int, words: list[Any]) -> list[Any]:
    return [*entries[:start], *words, *entries[start + length :]]


def replace(name: str, entries: list[Any], old: list[Any], new: list[Any]) -> list[Any] | None:
    """Returns the list with the new words in place of the old, or None if it has neither."""
    found, done = starts(entries, old), starts(entries, new)
    # The new words may hold the old, as when a flag gains a value.
    found = [i for i in found if not any(start <= i and i + len(old) <= start + len(new) for start in done)]
    if len(found) > 1:
        raise _ambiguous(name, found, "curr_value")
    return _spliced(entries, found[0], len(old), new) if found else entries if done else None


def remove(name: str, entries: list[Any], words: list[Any]) -> list[Any]:
    """Returns the list without these words."""
    for phrase in _phrases(words):
        found = starts(entries, phrase)
        flags = {entries[i - 1] if i and _takes_value(entries[i - 1]) else None for i in found}
        if len(flags) > 1 and not _is_flag(phrase[0]):
            raise _ambiguous(name, found, "value")
        gone = {start + offset for start in found for offset in range(len(phrase))}
        gone.update(starts(entries, ["=".join(map(label_text, phrase))]))
        entries = [entry for i, entry in enumerate(entries) if i not in gone]
    return entries


def _ambiguous(name: str, found: list[int], key: str) -> Unusable:
    return Unusable(
        f"its {key} fits entries {listed(found)} of {name}",
        f"State the flag with its value, as {key}: [--flag, value], or pick one with index.",
    )
