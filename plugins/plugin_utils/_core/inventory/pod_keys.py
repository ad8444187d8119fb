"""Turns an entry's keys, such as `resources`, into edits, so that they are typed, checked and reported as edits are."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..edits.edit import Edit
from ..edits.path import format_path
from ..reading import values
from ..reading.fields import Fields
from ..reading.values import Unusable

POD = ("spec", "template", "spec")
CONTAINER = (*POD, "containers", 0)
# A program or a flag, and then a flag. A script for `sh -c` is rightly one word.
_SEVERAL_WORDS = re.compile(r"-[^\s=]+ +\S|[-/]\S+ +-")
_LISTS = ("tolerations", "volumes", "volumeMounts", "command", "args")


def with_aliases(entry: Fields, aliases: Mapping[str, str]) -> Fields:
    """Returns the entry with each key under its main name."""
    given: dict[str, Any] = {}
    renamed = Fields(given, entry.where, entry.findings)
    for key, value in entry.given.items():
        name = aliases.get(key.strip(), key.strip())
        if name in given and given[name] != value:
            entry.report(key, f"it is another name for {name}, which is also set", f"Keep only {name}.")
        given[name], renamed.spellings[name] = value, key.strip()
    return renamed


def key_edit(where: str, action: str, path: tuple[str | int, ...], value: Any) -> Edit:
    return Edit(where, action, format_path(path), path, value)


def key_edits(entry: Fields, paths: Mapping[str, tuple[str | int, ...]]) -> list[Edit]:
    """Returns the edits for those of the entry's keys that have a path, and for its `env`."""
    edits = []
    for key, path in paths.items():
        value = entry.get(key, values.items if path[-1] in _LISTS else values.structure, None)
        if path[-1] in ("command", "args") and value and len(value) == 1 and _SEVERAL_WORDS.match(str(value[0])):
            cause = "it is passed on as one word, since no shell splits it"
            entry.report(key, cause, "Write it as a list, with one item for each word.", "warning")
        if value not in (None, [], {}):
            merges = isinstance(value, dict) or path[-1] in _LISTS[:3]
            edits.append(key_edit(entry.place(key), "update" if merges else "put", path, value))
    return edits + [env_edit(entry.place(f"env.{item['name']}"), item) for item in entry.get("env", _env, [])]


def env_edit(where: str, variable: dict[str, Any]) -> Edit:
    return key_edit(where, "append", (*CONTAINER, "env"), variable)


def _env(value: Any) -> list[dict[str, Any]]:
    found = values.structure(value)
    if isinstance(found, dict) and not ("name" in found and found.keys() & {"value", "valueFrom"}):
        return [{"name": name, **_source(item)} for name, item in found.items()]
    variables = []
    for item in values.items(found):
        if isinstance(item, str) and "=" in item:
            name, _, text = item.partition("=")
            item = {"name": name.strip(), "value": text}
        if not isinstance(item, dict) or not item.get("name"):
            raise Unusable("a variable has no name", "Write env as {NAME: value}, or as a list of {name, value}.")
        variables.append(item)
    return variables


def _source(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {"value": value}
    return value if value.keys() & {"value", "valueFrom"} else {"valueFrom": value}
