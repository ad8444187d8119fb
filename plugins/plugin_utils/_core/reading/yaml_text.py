"""Reads YAML into plain data, as Kubernetes reads it, within limits.

Values are built from the parser's events: PyYAML's own loader recurses without bound, expands any alias bomb
that is later copied, keeps the last of two equal keys in silence, and turns dates and `22:22` into other types.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from . import limits

_WORDS: dict[str, Any] = {
    spelling: value
    for words, value in (("true yes on", True), ("false no off", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_NUMBER = re.compile(
    r"[-+]?(?:(?P<octal>0o?[0-7]{1,22})|(?P<whole>0x[0-9a-fA-F]{1,16}|[1-9][0-9]{0,19}|0)"
    r"|(?:[0-9]{1,20}\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)"
)
# JSON writes an emoji as a surrogate pair, which YAML does not have.
_JSON_ESCAPE = re.compile(r"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})", re.I)
TOO_DEEP = f"it nests deeper than the limit of {limits.NESTING} levels"
_STANDARD_TAG = "tag:yaml.org,2002:"
_NO_KEY = object()
_MERGE = object()


class YamlError(ValueError):
    """A fault in a YAML text, with its line."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line = line
        self.cause = cause


class _Open:
    """A list or mapping whose end has not come yet."""

    def __init__(self, value: Any, anchor: str | None, values_before: int) -> None:
        self.value = value
        self.anchor = anchor
        self.values_before = values_before
        self.key: Any = _NO_KEY
        self.merged: list[Any] = []
        self.height = 1


def without_marks(text: str) -> str:
    """Removes the byte order marks inside files that were joined, and the Ctrl-Z with which DOS ends a file."""
    return text.replace("\n\ufeff", "\n").rstrip("\x1a")


def load_documents(text: str, doubts: list[YamlError] | None = None) -> list[tuple[int, Any]]:
    """Returns each document that is not empty, with the line that it starts on.

    Given `doubts`, the faults that kubectl lets pass are put there, and read as it reads them.
    """
    if text.lstrip()[:1] in ("{", "["):
        text = _JSON_ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"') if found[1] else found[0], text)
    try:
        return list(_build(yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)), doubts))
    except yaml.MarkedYAMLError as error:
        # Only the parser's words: its full message quotes the line, which may hold a secret.
        mark = error.problem_mark or error.context_mark
        cause = " ".join(filter(None, (error.problem, error.context)))
        raise YamlError(mark.line + 1 if mark else 1, TOO_DEEP if "nesting depth" in cause else cause) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise YamlError(line, "it holds a control character") from None
    except UnicodeError:
        raise YamlError(1, "it holds a character that is not Unicode") from None


def _build(events: Iterator[Any], doubts: list[YamlError] | None) -> Iterator[tuple[int, Any]]:
    stack: list[_Open] = []
    anchors: dict[str, tuple[Any, int, int]] = {}
    values = aliased = first_line = 0
    for event in events:
        kind, line, height = type(event), event.start_mark.line + 1, 0
        parent = stack[-1] if stack else None
        wants_key = parent is not None and parent.key is _NO_KEY and type(parent.value) is dict
        if parent is None:
            first_line = line
        if kind is yaml.ScalarEvent:
            value = _key(event) if wants_key else _scalar(event, line, doubts)
            size = 1 + len(event.value) // 100
            values += size
            if event.anchor:
                anchors[event.anchor] = event.value if wants_key else value, size, 0
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            stack.append(_Open({} if kind is yaml.MappingStartEvent else [], event.anchor, values))
            values += 1
            _check_depth(len(stack), line)
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            done = stack.pop()
            value, height = _merged(done, line), done.height
            if done.anchor:
                anchors[done.anchor] = value, values - done.values_before, height
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise YamlError(line, f"the alias *{event.anchor} names no finished anchor")
            value, size, height = anchors[event.anchor]
            values, aliased = values + size, aliased + size
            _check_depth(len(stack) + height, line)
            if aliased > limits.ALIAS_VALUES:
                raise YamlError(line, f"its aliases expand to more than the limit of {limits.ALIAS_VALUES:,} values")
        else:
            continue
        if stack:
            _add(stack[-1], value, height, line, doubts)
        elif value is not None:
            yield first_line, value


def _check_depth(depth: int, line: int) -> None:
    if depth > limits.NESTING:
        raise YamlError(line, TOO_DEEP)


def _doubt(line: int, cause: str, doubts: list[YamlError] | None) -> None:
    if doubts is None:
        raise YamlError(line, cause)
    doubts.append(YamlError(line, cause))


def _add(parent: _Open, value: Any, height: int, line: int, doubts: list[YamlError] | None) -> None:
    if height >= parent.height:
        parent.height = height + 1
    if type(parent.value) is list:
        parent.value.append(value)
    elif parent.key is _MERGE:
        parent.merged += value if isinstance(value, list) else [value]
        parent.key = _NO_KEY
    elif parent.key is not _NO_KEY:
        parent.value[parent.key] = value
        parent.key = _NO_KEY
    elif isinstance(value, dict | list):
        raise YamlError(line, "a mapping or list stands where a key belongs, as an unquoted {{ ... }} does")
    else:
        if str(value) in parent.value:
            _doubt(line, f"the key {value!r} is a duplicate", doubts)
        parent.key = value if value is _MERGE else str(value)


def _merged(done: _Open, line: int) -> Any:
    for other in done.merged:
        if not isinstance(other, dict):
            raise YamlError(line, "<< merges something that is not a mapping")
        for key, value in other.items():
            done.value.setdefault(key, value)
    return done.value


def _key(event: Any) -> Any:
    return _MERGE if event.value == "<<" and not event.style else event.value


def _scalar(event: Any, line: int, doubts: list[YamlError] | None) -> Any:
    text, tag = event.value, event.tag
    if tag and not tag.startswith(_STANDARD_TAG):
        _doubt(line, f"the tag {tag} has no meaning here", doubts)
        return text
    if tag == _STANDARD_TAG + "str" or (event.style and not tag):
        return text
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    if not number:
        return text
    return int(text, 8) if number["octal"] else int(text, 0) if number["whole"] else float(text)
