"""Reads a large JSON list one object at a time, so that the whole of it is never in memory.

Python's own decoder parses each object. ijson takes twice as long, which is slower than reading the file whole.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from ..model.objects import Obj
from ..reading.files import encoding_of

_PIECE = 2**18
_WORTH_STREAMING = 4 * 2**20
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class NotStreamable(Exception):
    """The file is no plain JSON list of objects. The parser that reads it whole can read it, or name the fault."""


def is_worth_streaming(path: Path, limit: int) -> bool:
    try:
        return path.is_file() and _WORTH_STREAMING < path.stat().st_size <= limit
    except (OSError, ValueError):
        return False


def header_and_items(path: Path) -> Iterator[Any]:
    """Yields a mapping of the keys that stand before `items`, and then each item."""
    try:
        with _opened(path) as file:
            yield from _Window(file).header_and_items()
    except (OSError, ValueError, RecursionError):
        raise NotStreamable from None


def _opened(path: Path) -> TextIO:
    with path.open("rb") as file:
        encoding = encoding_of(file.read(4))
    return path.open(encoding=encoding, newline="")


class _Window:
    """The part of a file that is being read. Whatever does not fit the shape of a list raises ValueError."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._position = file, "", 0

    def header_and_items(self) -> Iterator[Any]:
        header: Obj = {}
        self._take("{")
        while (key := self._key()) != "items":
            header[key] = self._value()
            self._take(",")
        yield header
        self._take("[")
        yield self._value()
        while self._take(",", "]") == ",":
            yield self._value()
        while self._take(",", "}") == ",":
            if self._key() in ("items", "berth"):
                raise ValueError("this key bears on items that have gone by")
            self._value()
        self._take("")

    def _key(self) -> str:
        if self._next() != '"':
            raise ValueError("no key")
        key: str = self._value()
        self._take(":")
        return key

    def _value(self) -> Any:
        self._next()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except ValueError:
                if not self._widen():
                    raise
            else:
                # A number at the window's edge may go on beyond it.
                if end < len(self._text) or not self._widen():
                    self._position = end
                    return value

    def _take(self, *expected: str) -> str:
        if (found := self._next()) not in expected:
            raise ValueError(f"{found} in place of {expected}")
        self._position += 1
        return found

    def _next(self) -> str:
        """Skips white space, and returns the character after it, or empty text at the file's end."""
        while True:
            if space := _SPACE.match(self._text, self._position):
                self._position = space.end()
            if self._position < len(self._text) or not self._widen():
                return self._text[self._position : self._position + 1]

    def _widen(self) -> bool:
        """Reads on, and tells whether there was more. It doubles what is left, so a huge object takes few tries."""
        if more := self._file.read(max(_PIECE, len(self._text) - self._position)):
            self._text, self._position = self._text[self._position :] + more, 0
        return bool(more)
