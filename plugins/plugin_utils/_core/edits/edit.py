"""One edit, parsed."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ..model.findings import Finding
from ..model.wording import nearest, show
from ..reading import limits, values
from ..reading.fields import Fields
from ..reading.values import Unusable
from .conditions import search
from .path import Filter, Path, parse_path

ACTIONS = ("put", "update", "append", "remove")
EDIT_KEYS = ("action", "key", "value", "curr_value", "index", "target")
_EXAMPLE = '{action: put, key: "spec.replicas", value: 2}'


class Edit(NamedTuple):
    where: str
    action: str
    key: str
    path: Path
    value: Any = None
    curr_value: Any = None
    position: int | None = None  # the edit's `index`
    target: str = ""
    follows: tuple[Any, ...] = ()  # the flag, and any values, that the edits before it have just added to its list
    renames: tuple[tuple[Any, Any], ...] = ()  # the words that later edits change in its list, and to what

    def mentions(self, word: str) -> bool:
        """Tells whether it addresses the list entry of this name."""
        stated = (self.value if isinstance(self.value, list) else [self.value]) + [self.curr_value]
        in_key = any(isinstance(step, Filter) and f"'{word}'" in step.condition for step in self.path)
        return in_key or any(isinstance(e, dict) and e.get("name") == word for e in stated)


def read_edits(fields: Fields, key: str) -> tuple[Edit, ...]:
    """Returns the usable edits of a list. Each of the others becomes a finding."""
    edits = []
    for entry in fields.children(key, limits.EDITS):
        try:
            edits.append(_parse(entry))
        except Unusable as fault:
            fields.findings.append(Finding("edit", "error", entry.where, fault.cause, fault.fix))
    return tuple(edits)


def _parse(entry: Fields) -> Edit:
    given = entry.given
    for name in given:
        if name not in EDIT_KEYS:
            near = nearest(name, EDIT_KEYS)
            fix = f"Rename it to {near}." if near else f"Remove it. The keys are: {', '.join(EDIT_KEYS)}."
            raise Unusable(f"an edit has no key {name!r}", fix)
    for name in ("action", "key"):
        if not entry.has(name):
            raise Unusable(f"the edit has no {name}", f"Write it like {_EXAMPLE}; actions: {', '.join(ACTIONS)}.")
    action = values.one_of(*ACTIONS)(given["action"])
    if action != "remove" and "value" not in given:
        raise Unusable(f"the {action} edit has no value", f"Write it like {_EXAMPLE}, or use action: remove.")
    key = values.text(given["key"])
    target = values.text(given.get("target"))
    if target:
        search(target, {})
    position = _position(given["index"]) if entry.has("index") else None
    # openshift-ansible takes an empty curr_value as none, and so does Jinja's `default(None)` before Ansible 2.19.
    current = None if given.get("curr_value") in ("", {}, []) else given.get("curr_value")
    return Edit(entry.where, action, key, parse_path(key), given.get("value"), current, position, target)


def _position(value: Any) -> int:
    if not re.fullmatch(r"-?[0-9]{1,9}", values.word(value)):
        raise Unusable(
            f"the index {show(value)} is not a whole number", "Write 0 for the first entry, -1 for the last."
        )
    return int(values.word(value))
