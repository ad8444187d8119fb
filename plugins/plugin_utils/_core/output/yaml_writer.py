"""YAML that kubectl reads as it was meant."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import yaml
from yaml import events

_Emitter = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
# Anything else is quoted: YAML 1.1, YAML 1.2 and Go each take different words for numbers and booleans.
_PLAIN = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null|nan|inf)\Z)(?:[a-z/$]|--?[a-z])", re.I)
_LONGEST_LINE = 2**30


def dump_documents(documents: Iterable[Any]) -> str:
    """Writes documents as YAML. It emits the events itself, since PyYAML's representer takes ten times as long."""
    stream = io.StringIO()
    emit = _Emitter(stream, allow_unicode=True, width=_LONGEST_LINE).emit
    emit(events.StreamStartEvent())
    for document in documents:
        emit(events.DocumentStartEvent(explicit=True))
        _write(document, emit)
        emit(events.DocumentEndEvent())
    emit(events.StreamEndEvent())
    return stream.getvalue()


_MAPPING = events.MappingStartEvent(None, None, True, flow_style=False), events.MappingEndEvent()
_SEQUENCE = events.SequenceStartEvent(None, None, True, flow_style=False), events.SequenceEndEvent()


def _write(value: Any, emit: Callable[[Any], None]) -> None:
    if isinstance(value, dict):
        emit(_MAPPING[0])
        for key, item in value.items():
            emit(_scalar(key))
            _write(item, emit)
        emit(_MAPPING[1])
    elif isinstance(value, list | tuple):
        emit(_SEQUENCE[0])
        for item in value:
            _write(item, emit)
        emit(_SEQUENCE[1])
    else:
        emit(_scalar(value))


@lru_cache(maxsize=8192, typed=True)
def _scalar(value: Any) -> events.ScalarEvent:
    if value is None or isinstance(value, bool | float):
        return events.ScalarEvent(None, None, (True, False), yaml.safe_dump(value).partition("\n")[0])
    if isinstance(value, int):
        return events.ScalarEvent(None, None, (True, False), str(int(value)))
    text = "".join(str(value))
    style = "|" if "\n" in text else None if _PLAIN.match(text) else '"'
    return events.ScalarEvent(None, None, (True, True), text, style=style)
