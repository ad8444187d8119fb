"""Check mode: what a change would do, from the server's dry run where there can be one."""

from __future__ import annotations

from .._core.lifecycle.changes import Change
from .._core.lifecycle.replacement import replacement
from .._core.model.findings import Finding
from .client import ApiError
from .run import Run

# An older server may ignore the request for a dry run, and write.
_FIRST_WITH_DRY_RUN = 13


def preview(run: Run, change: Change) -> None:
    answer = None
    try:
        if run.api.minor >= _FIRST_WITH_DRY_RUN:
            answer = run.writer.apply(change.wanted, change.live)
    except ApiError as error:
        if error.status == 403 and " cannot " in error.detail:
            cause = "this account may not write every object, so the server has not tried all of the changes"
            run.journal.findings.append(Finding("cluster", "warning", "", cause, error.finding.fix, unchecked=True))
        # 404: its namespace, kind or role is yet to be created.
        elif error.status != 404 and not (error.status == 400 and "dry" in error.detail.lower()):
            run.journal.findings.append(error.finding)
    if answer is None or answer is change.wanted:
        run.journal.written(change.live, replacement(change.wanted, change.live), from_server=False)
    else:
        run.journal.written(change.live, answer)
