"""What a run has done, or in check mode would do."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from .._core.lifecycle.changes import tier_of
from .._core.lifecycle.diff import changed_fields, diff_of, restarts_pods
from .._core.lifecycle.masking import Masker
from .._core.lifecycle.ownership import LONG_RUNNING
from .._core.lifecycle.stamps import applied_digest
from .._core.model.findings import Finding
from .._core.model.objects import Obj, describe, key_of
from .._core.model.record import Identity
from .options import Applied, Options, ProgressCallback


class Journal:
    """Any thread may write to it. Only `flush` calls `progress`."""

    def __init__(self, options: Options, mask: Masker, progress: ProgressCallback) -> None:
        self.findings: list[Finding] = []
        self.unfinished: set[str] = set()
        self.started: set[Identity] = set()
        self._with_diff = options.diff
        self._mask = mask
        self._progress = progress
        self._lines: deque[str] = deque()
        self._entries: list[tuple[tuple[int, str], str, str]] = []
        self._restarts: set[str] = set()

    def say(self, line: str) -> None:
        """Queues a line of progress for the next `flush`."""
        self._lines.append(line)

    def flush(self) -> None:
        while self._lines:
            self._progress(self._mask(self._lines.popleft()))

    def written(self, before: Obj | None, after: Obj, from_server: bool = True) -> None:
        """Notes that an object was created or updated, unless nothing in it changed."""
        if (
            before
            and applied_digest(before) == applied_digest(after)
            and not changed_fields(before, after, from_server)
        ):
            return
        if before and after["kind"] in LONG_RUNNING and restarts_pods(before, after, from_server):
            self._restarts.add(key_of(after))
        diff = diff_of(before, after, from_server) if self._with_diff else ""
        self.note("update" if before else "create", after, diff)

    def deleted(self, live: Obj) -> None:
        self.note("delete", live, diff_of(live, None) if self._with_diff else "")

    def restarted(self, obj: Obj) -> None:
        self._restarts.add(key_of(obj))

    def note(self, verb: str, obj: Obj, diff: str = "") -> None:
        self._entries.append(((tier_of(obj), describe(obj)), f"{verb} {describe(obj)}", diff))

    def outcome(self) -> Applied:
        """Returns all that the run has done and found, with secrets masked."""
        self.flush()
        entries = sorted(self._entries, key=lambda entry: entry[0])
        findings = {replace(finding, cause=self._mask(finding.cause)) for finding in self.findings}
        return Applied(
            changed=bool(entries),
            findings=tuple(sorted(findings, key=lambda finding: finding.message)),
            changes=tuple(line for _, line, _ in entries),
            restarts=tuple(sorted(self._restarts)),
            unfinished=frozenset(self.unfinished),
            started=frozenset(self.started),
            diff=self._mask("".join(diff for _, _, diff in entries)),
        )
