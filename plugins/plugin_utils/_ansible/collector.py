"""Keeps Python's cycle collector out of a run."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

_earlier_runs = count()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Turns the cycle collector off.

    It would scan the same live objects again and again, which makes the audit of a large snapshot 3 times slower.
    """
    if next(_earlier_runs):
        gc.collect()  # A task with a loop stays in one process, where each item's plan would pile up.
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
