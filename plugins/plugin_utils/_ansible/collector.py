"""Keeps Python's cycle collector out of a run."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Objects are trees, in which it finds nothing. On a large snapshot, looking takes twice as long as the audit."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # This makes all objects old. Otherwise the next allocation would have every one of them scanned.
            gc.freeze()
            gc.unfreeze()
            gc.enable()
