"""The lines of a fix that are meant to be pasted.

A block follows a line that ends in a colon and names its place. List entries are added to the list at that place, and
keys are set in the mapping there, so a block never stands for a whole list or mapping that the user has written.
Checks write block YAML, and `output/fix_styles.py` rewrites it where the user has another style.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .objects import Obj, name_of

# The place of the shard that the singular variables describe, and the one that it has once it is listed.
UNLISTED_SHARD, FIRST_SHARD = "openshift_hosted_router_*", "openshift_hosted_routers[0]"
VARIABLES = "the inventory's variables"  # the place of a block that begins with a variable
# Anything else is quoted, so that a line also works between the braces of flow style.
_PLAIN = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)\Z)[a-z][\w./-]*", re.I | re.ASCII)


def block(value: Any) -> str:
    """Returns a mapping or a list as block YAML, indented two spaces."""
    return "\n".join(f"  {line}" for line in _lines(value))


def entry_at(where: str) -> str:
    """Returns the place where the keys of an entry are written."""
    return FIRST_SHARD if where == UNLISTED_SHARD else where


def edits_of(where: str) -> str:
    """Returns the place of an entry's edits."""
    return where.replace("*", "edits") if where == UNLISTED_SHARD else f"{where}.edits"


def add_edits(where: str, *edits: Obj) -> str:
    """Ends a sentence with edits for the entry at this place."""
    return f"add to {edits_of(where)}:\n{block(edits)}"


def change(place: str, old: object, new: object) -> str:
    """Returns the sentence that changes one word at a place in the inventory."""
    return f"In {place} change {old} to {new}."


def one_number(places: Sequence[tuple[str, int]]) -> str:
    """Returns the fix for places that give one port different numbers: a way for each of the first two numbers."""
    ways = (
        "\n".join(dict.fromkeys(change(place, old, kept) for place, old in places if old != kept))
        for kept in list(dict.fromkeys(number for _, number in places))[:2]
    )
    return "\nOr i".join(way[bool(position) :] for position, way in enumerate(ways))


def edit_of(obj: Obj | None, action: str, key: str, value: Any) -> Obj:
    """Returns an edit of this object, or with none, of the entry's only workload."""
    target = {"target": f"kind=='{obj.get('kind')}' && metadata.name=='{name_of(obj)}'"} if obj else {}
    return {**target, "action": action, "key": key, "value": value}


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            if isinstance(item, dict | list | tuple) and item:
                yield f"{scalar(key)}:"
                yield from (f"  {line}" for line in _lines(item))
            else:
                yield f"{scalar(key)}: {scalar(item)}"
    elif isinstance(value, list | tuple) and value:
        for item in value:
            yield from (f"{' ' if at else '-'} {line}" for at, line in enumerate(_lines(item)))
    else:
        yield scalar(value)


def scalar(value: Any) -> str:
    """Returns a value as YAML that is valid in block and flow style."""
    is_plain = isinstance(value, str) and _PLAIN.fullmatch(value)
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False, default=str)
