"""YAML that kubectl reads as it was meant.

The indentation is written here, and libyaml spells every text that needs any thought. Handing it each value would take
twice as long, and PyYAML's own dumper nine times.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import yaml
from yaml import events

_Emitter = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
# Anything else is quoted: YAML 1.1, YAML 1.2 and Go each take different words for numbers and booleans.
_PLAIN = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null|nan|inf)\Z)(?:[a-z/$]|--?[a-z])", re.I)
_ORDINARY = re.compile(r"[\w./=$()%@*+:-]*(?<!:)", re.ASCII)
_RARE_BREAKS = frozenset("\x85\u2028\u2029")
_LONGEST_LINE = 2**30
_LONGEST_KEY = 128


def dump_documents(documents: Iterable[Any]) -> str:
    """Writes documents as YAML in block style."""
    lines: list[str] = []
    for document in documents:
        _write_value(document, "---", None, lines)
    return "\n".join([*lines, ""])


def _write_value(value: Any, start: str, indent: str | None, lines: list[str]) -> None:
    """Writes what follows `start`, which is a key that stands at `indent`, or a document's first line."""
    if isinstance(value, dict) and value:
        lines.append(start)
        inner = "" if indent is None else f"{indent}  "
        _write_mapping(value, inner, inner, lines)
    elif isinstance(value, (list, tuple)) and value:
        lines.append(start)
        _write_list(value, indent or "", indent or "", lines)
    else:
        lines.append(f"{start} {_indented(_spelled(value), indent or '')}")


def _write_mapping(value: dict[Any, Any], start: str, indent: str, lines: list[str]) -> None:
    for key, item in value.items():
        name = _key(key)
        if not name:
            lines.append(f"{start}? {_indented(_spelled(key), indent)}")
            start = indent
        if type(item) is str and "\n" not in item:
            lines.append(f"{start}{name}: {_text(item)}")
        else:
            _write_value(item, f"{start}{name}:", indent, lines)
        start = indent


def _write_list(value: Iterable[Any], start: str, indent: str, lines: list[str]) -> None:
    for item in value:
        if isinstance(item, dict) and item:
            _write_mapping(item, f"{start}- ", f"{indent}  ", lines)
        elif isinstance(item, (list, tuple)) and item:
            _write_list(item, f"{start}- ", f"{indent}  ", lines)
        else:
            lines.append(f"{start}- {_indented(_spelled(item), indent)}")
        start = indent


def _indented(text: str, indent: str) -> str:
    return re.sub(r"\n(?=.)", f"\n{indent}", text) if "\n" in text else text


@lru_cache(maxsize=8192, typed=True)
def _key(key: Any) -> str:
    """Returns a key as it stands before its colon, or empty text for one that needs lines of its own."""
    text = _spelled(key)
    return "" if "\n" in text or len(text) > _LONGEST_KEY else text


def _spelled(value: Any) -> str:
    """Spells a single value, or an empty list or mapping."""
    if isinstance(value, str):
        return _text(str.__str__(value))
    if isinstance(value, int):
        return str(value).lower() if isinstance(value, bool) else str(int(value))
    if isinstance(value, (dict, list, tuple)):
        return "{}" if isinstance(value, dict) else "[]"
    return yaml.safe_dump(value).partition("\n")[0] if value is None or isinstance(value, float) else _text(str(value))


@lru_cache(maxsize=8192)
def _text(text: str) -> str:
    if _ORDINARY.fullmatch(text):
        return text if _PLAIN.match(text) else f'"{text}"'
    style = '"' if not _RARE_BREAKS.isdisjoint(text) else "|" if "\n" in text else None if _PLAIN.match(text) else '"'
    stream = io.StringIO()
    emit = _Emitter(stream, allow_unicode=True, width=_LONGEST_LINE).emit
    for event in (
        events.StreamStartEvent(),
        events.DocumentStartEvent(),
        events.SequenceStartEvent(None, None, True, flow_style=False),
        events.ScalarEvent(None, None, (True, True), text, style=style),
        events.SequenceEndEvent(),
        events.DocumentEndEvent(),
    ):
        emit(event)
    return stream.getvalue().removeprefix("- ").removesuffix("\n")
