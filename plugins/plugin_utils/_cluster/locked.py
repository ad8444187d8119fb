"""The frame around every change to a cluster."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .._core.model.existing import Existing
from .._core.model.findings import Refusal
from .installed import has_moved_on
from .lock import ClusterLock
from .options import ProgressCallback, Stale
from .run import Run


@contextmanager
def locked(run: Run, existing: Existing, progress: ProgressCallback) -> Iterator[None]:
    """Holds the cluster's lock around a change.

    Raises Stale if another run came first. A refusal inside becomes a finding, so that the outcome still says what was
    written before it.
    """
    with ClusterLock(run.api, run.options.timeout, progress) as lock:
        if lock.waited or has_moved_on(run.api, existing):
            raise Stale
        try:
            yield
        except Refusal as refusal:
            run.journal.findings.append(refusal.finding)
