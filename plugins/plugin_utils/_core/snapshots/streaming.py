"""Reads a large JSON list one object at a time, so that the whole of it is never in memory."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..model.objects import Obj
from ..reading import limits

try:
    import ijson
except ImportError:
    ijson = None  # The file is then parsed whole, with the same result.

_PIECE = 16384  # small enough that its objects are handled while they are in the processor's cache
_SAMPLE = 2048
_WORTH_STREAMING = 4 * 2**20


class NotStreamable(Exception):
    """The file is no plain JSON list of objects. The parser that reads it whole can read it, or name the fault."""


def is_worth_streaming(path: Path, limit: int) -> bool:
    try:
        return ijson is not None and path.is_file() and _WORTH_STREAMING < path.stat().st_size <= limit
    except (OSError, ValueError):
        return False


def list_header(path: Path) -> Obj:
    """Returns the keys that stand before `items`."""
    builder = ijson.ObjectBuilder()
    try:
        with _opened(path) as stream:
            for prefix, event, value in ijson.parse(stream, use_float=True):
                if (prefix, event, value) == ("", "map_key", "items"):
                    return dict(builder.value)
                if not prefix and event not in ("start_map", "map_key"):
                    break
                builder.event(event, value)
    except (ijson.JSONError, OSError, ValueError):
        pass
    raise NotStreamable


def list_items(path: Path) -> Iterator[Any]:
    try:
        with _opened(path) as stream:
            yield from ijson.items(stream, "items.item", use_float=True, buf_size=_PIECE)
    except (ijson.JSONError, OSError, ValueError):
        raise NotStreamable from None


class _Shallow(io.FileIO):
    """A file that stops at runaway nesting, for which ijson's memory grows with the square of the depth."""

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer) or 0
        # Only the end of each piece is looked at: nesting that runs away shows there too.
        tail = bytes(buffer[max(size - _SAMPLE, 0) : size])
        opened, closed = (sum(map(tail.count, brackets)) for brackets in (b"{[", b"}]"))
        if opened - closed > limits.NESTING // 2:
            raise NotStreamable
        return size


def _opened(path: Path) -> io.FileIO:
    stream = _Shallow(path)
    if stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        stream.seek(0)
    return stream
