"""What the parts of one install or uninstall share, and how they wait side by side."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterable
from copy import copy
from dataclasses import replace
from typing import TypeVar

from .._core.lifecycle.keeping import holds_data
from .._core.model.objects import Obj
from .client import Api
from .journal import Journal
from .maintenance import Maintenance
from .options import Options, ProgressCallback
from .writer import Writer

_T = TypeVar("_T")
# A piece of work that yields True whenever it has to wait, and False to let the others catch up.
Task = Generator[bool, None, _T]


class Run:
    """The connection, options and journal of one install or uninstall."""

    def __init__(self, api: Api, options: Options, progress: ProgressCallback, inventory: str) -> None:
        self.api = api
        self.options = options
        self.inventory = inventory
        self.journal = Journal(options, api.mask, progress)
        self.writer = Writer(api, self.journal.findings, dry_run=options.check_mode)
        self.maintenance = Maintenance(api)

    def patient(self, seconds: float) -> Run:
        """Returns the same run, with waits that last at least this long."""
        same = copy(self)
        same.options = replace(self.options, timeout=max(self.options.timeout, seconds))
        return same

    def delete(self, live: Obj) -> None:
        """Deletes an object, unless it holds data that is to stay or the run is in check mode."""
        # A rollback comes here too, with the claims that the failed version brought.
        if holds_data(live) and not self.options.delete_data:
            return
        if not self.options.check_mode:
            self.writer.delete(live)
        self.journal.deleted(live)

    def until(self, done: Callable[[], object]) -> Task[bool]:
        """Waits for a condition, and returns whether it came about in time."""
        deadline = time.monotonic() + self.options.timeout
        while not done():
            if time.monotonic() > deadline:
                return False
            yield True
        return True

    def drive(self, tasks: Iterable[Task[object]]) -> None:
        """Takes the tasks forward together until all have ended."""
        active, pause = list(tasks), 0.05
        while active:
            self.api.check_guard()
            waits = self.api.each(lambda task: next(task, None), active)
            active = [task for task, waiting in zip(active, waits, strict=True) if waiting is not None]
            self.journal.flush()
            if active and False not in waits:
                time.sleep(pause)
                pause = min(pause * 1.3, 0.4 + len(active) / 20)
