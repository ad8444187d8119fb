"""Loads the catalogue of programs from the files in programs/."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ..model.objects import Obj
from ..model.programs import Condition, Program, ProgramPort, Version

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@cache
def catalogue() -> tuple[Program, ...]:
    return tuple(map(program_from, catalogue_entries()))


def catalogue_entries() -> Iterator[Obj]:
    for path in sorted(Path(__file__).with_name("programs").glob("*.yml")):
        yield from _as_texts(yaml.compose(path.read_bytes(), _LOADER))


def _as_texts(node: Any) -> Any:
    """Returns a YAML node's data, with every single value as text."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: _as_texts(item) for key, item in node.value}
    return list(map(_as_texts, node.value)) if isinstance(node, yaml.SequenceNode) else node.value


def program_from(entry: Obj) -> Program:
    """Converts an entry that is known to be valid, and whose values are all text."""
    return Program(
        entry["name"],
        entry.get("source", ""),
        _texts(entry.get("images")),
        _texts(entry.get("commands")),
        _texts(entry.get("entrypoints")),
        _condition(entry.get("signs")),
        _condition(entry.get("only_if")),
        tuple(map(_port, entry.get("ports", ()))),
        _texts(entry.get("ignores")),
        _texts(entry.get("reads")),
        entry.get("go") == "true",
        entry.get("complete") != "false",
        entry["low_ports"] == "true" if "low_ports" in entry else None,
        int(entry["user"]) if "user" in entry else None,
    )


def version_in(text: str) -> Version:
    """Returns the numbers that a tag starts with. Empty for `latest`, a date or a commit."""
    found = re.match(r"v?(\d{1,4}(?:\.\d{1,6}){1,2})(?![\d.])", text)
    return tuple(map(int, found[1].split("."))) if found else ()


def _port(entry: Obj) -> ProgramPort:
    return ProgramPort(
        entry.get("name", ""),
        entry.get("port", "0"),
        _texts(entry.get("protocol", "TCP")),
        entry.get("address", ""),
        _texts(entry.get("set")),
        _texts(entry.get("host")),
        _condition(entry.get("when")),
        _condition(entry.get("unless")),
        version_in(entry["since"]) if "since" in entry else (),
        version_in(entry["before"]) if "before" in entry else (),
        entry.get("doubt", ""),
        entry.get("fixed") == "true",
        entry.get("shared") == "true",
        entry.get("bound") != "false",
    )


def _texts(value: Any) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())


def _condition(value: Any) -> Condition:
    return tuple(tuple(alternative.split()) for alternative in _texts(value))
