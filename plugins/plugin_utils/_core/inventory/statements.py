"""The places in an entry of the inventory that can hold a port, so that a fix can name the one to change."""

from __future__ import annotations

from collections.abc import Iterator

from .wanted import Wanted


def statements_of(wanted: Wanted, where: str) -> Iterator[tuple[str, object]]:
    """Yields each edit, key and bind of the entry at this place, with its own place and its value."""
    operators = [operator for operator in wanted.operators if operator.where == where]
    shards = [shard for shard in wanted.shards if shard.where == where]
    for edit in (*(edit for one in shards for edit in one.edits), *(edit for one in operators for edit in one.edits)):
        if edit.where.endswith((".args", ".command")) and isinstance(edit.value, list):
            yield from ((f"{edit.where}[{position}]", word) for position, word in enumerate(edit.value))
        else:
            yield edit.where, edit.value
    yield from ((bind.where, bind.socket.port) for operator in operators for bind in operator.binds)
