"""Check mode: what a change would do, from the server's dry run where there can be one."""

from __future__ import annotations

from collections.abc import Sequence

from .._core.lifecycle.changes import CRD, Change
from .._core.lifecycle.drift import as_applied
from .._core.lifecycle.replacement import replacement
from .._core.model.findings import Finding
from .._core.model.objects import describe, dig
from .client import ApiError
from .run import Run

# An older server may ignore the request for a dry run, and write.
_FIRST_WITH_DRY_RUN = 13


def preview(run: Run, changes: Sequence[Change]) -> None:
    """Notes in the journal what each needed change would do."""
    needed = [change for change in changes if change.needed]
    definitions = [change.wanted.get("spec") for change in needed if change.wanted["kind"] == CRD]
    redefined = {(dig(spec, "group"), dig(spec, "names", "kind")) for spec in definitions}

    def is_redefined(change: Change) -> bool:
        return (change.wanted["apiVersion"].rpartition("/")[0], change.wanted["kind"]) in redefined

    run.api.each(lambda change: _try(run, change, is_redefined(change)), needed)


def _try(run: Run, change: Change, is_redefined: bool) -> None:
    """Tries one change in a dry run.

    `is_redefined`: this run changes its CRD first, so the server would judge it by a schema that will be gone.
    """
    answer = None
    try:
        if is_redefined and change.wanted["kind"] in run.api.resources(change.wanted["apiVersion"]):
            cause = f"the server has not tried {describe(change.wanted)}, because its CRD changes in the same run"
            fix = "Nothing to do: `install` changes the CRD first."
            run.journal.findings.append(Finding("cluster", "info", "", cause, fix, unchecked=True))
        elif not is_redefined and run.api.minor >= _FIRST_WITH_DRY_RUN:
            answer = run.writer.apply(change.wanted, change.live)
    except ApiError as error:
        if error.status == 403 and " cannot " in error.detail:
            cause = "this account may not write every object, so the server has not tried all of the changes"
            run.journal.findings.append(Finding("cluster", "warning", "", cause, error.finding.fix, unchecked=True))
        # 404: its namespace, kind or role is yet to be created.
        elif error.status != 404 and not (error.status == 400 and "dry" in error.detail.lower()):
            run.journal.findings.append(error.finding)
    if answer is None or answer is change.wanted:
        expected = replacement(as_applied(change.wanted, change.live), change.live)
        run.journal.written(change.live, expected, from_server=False)
    else:
        run.journal.written(change.live, answer)
