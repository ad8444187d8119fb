"""Check mode: what a change would do, from the server's dry run where there can be one."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from .._core.lifecycle.changes import CRD, Change
from .._core.lifecycle.replacement import replacement
from .._core.lifecycle.take_over import as_applied
from .._core.model.findings import Finding
from .._core.model.objects import describe, dig, group_of, name_of, namespace_of
from .client import Api, ApiError
from .run import Run
from .writer import Writer

# An older server may ignore the request for a dry run, and write.
_FIRST_WITH_DRY_RUN = 13
_STAND_IN = "default"
_BY_POLICY = re.compile(r"admission webhook|ValidatingAdmissionPolicy|is forbidden: User .* cannot ")
_MAY_PASS_LATER = re.compile(r"dry.?run|not found|does not exist|already (allocated|defined)", re.I)
# A change to one of these can change what the server admits, or what this account may do.
_RULES = re.compile(r"Namespace|(Cluster)?Role(Binding)?|(Validating|Mutating).*")


def preview(run: Run, changes: Sequence[Change]) -> None:
    """Notes in the journal what each needed change would do."""
    needed = [change for change in changes if change.needed]
    is_redefined = _redefined_by(needed)
    run.api.each(lambda change: _try(run, change, is_redefined(change)), needed)


def rejections(api: Api, changes: Sequence[Change]) -> list[Finding]:
    """Finds what the server would refuse for certain, so that no node is prepared for it. Nothing is written."""
    needed = [change for change in changes if change.needed]
    is_redefined, writer = _redefined_by(needed), Writer(api, [], dry_run=True)
    new = {name_of(change.wanted) for change in needed if change.wanted["kind"] == "Namespace" and not change.live}
    changes_rules = any(_RULES.fullmatch(change.wanted["kind"]) and change.live for change in needed)

    def rejection(change: Change) -> Finding | None:
        # A namespace that is yet to be made gives 404 for everything, so another one stands in for it.
        is_moved = namespace_of(change.wanted) in new
        wanted = change.wanted
        if is_moved:
            wanted = {**wanted, "metadata": wanted["metadata"] | {"namespace": _STAND_IN}}
        try:
            if not (is_moved and api.find(wanted)):
                writer.apply(wanted, change.live)
        except ApiError as error:
            if _is_final(error, with_policies=not (is_moved or changes_rules)):
                cause = error.finding.cause.replace(describe(wanted), describe(change.wanted))
                return replace(error.finding, cause=cause)
        return None

    tried = [change for change in needed if not is_redefined(change)] if api.minor >= _FIRST_WITH_DRY_RUN else []
    return list(filter(None, api.each(rejection, tried)))


def _is_final(error: ApiError, with_policies: bool) -> bool:
    """Tells whether the real write would fail too, although other objects are written before it."""
    if _BY_POLICY.search(error.detail):
        return with_policies and not _MAY_PASS_LATER.search(error.detail)
    return error.status in (400, 422) and not _MAY_PASS_LATER.search(error.detail)


def _redefined_by(needed: Sequence[Change]) -> Callable[[Change], bool]:
    """Returns a test for whether an object's CRD is among the changes."""
    definitions = [change.wanted.get("spec") for change in needed if change.wanted["kind"] == CRD]
    kinds = {(dig(spec, "group"), dig(spec, "names", "kind")) for spec in definitions}
    return lambda change: (group_of(change.wanted), change.wanted["kind"]) in kinds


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
