"""Reports the Jobs of an inventory that fail. What a Job has done cannot be undone, so nothing is rolled back."""

from __future__ import annotations

import time
from collections.abc import Mapping

from .._core.lifecycle import health
from .._core.lifecycle.changes import Change
from .._core.lifecycle.trouble import Trouble, exit_trouble, pod_trouble
from .._core.model.findings import Finding, Severity
from .._core.model.objects import Obj, describe, dig, entries, key_of, name_of, namespace_of
from .client import ApiError
from .installed import list_kinds
from .run import Run, Task
from .watch import with_log

_PATIENCE = 60  # a Job may run for hours, so only its start is waited for


def jobs_reported(run: Run, places: Mapping[Change, str]) -> Task[None]:
    """Waits a while for the Jobs that this run started, and looks once at the others."""
    deadline = time.monotonic() + min(max(_PATIENCE, run.options.settle), run.options.timeout)
    for change, where in places.items():
        try:
            job = (yield from _after_a_while(run, change.wanted, deadline)) if change.needed else change.live
            if job and (finding := _finding(run, job, where, change.needed)):
                run.journal.findings.append(finding)
        except ApiError as error:
            run.journal.findings.append(error.finding)


def _after_a_while(run: Run, wanted: Obj, deadline: float) -> Task[Obj | None]:
    run.journal.say(f"{key_of(wanted)}: waiting for the Job to end")
    while (job := run.api.find(wanted)) and _is_active(job) and time.monotonic() < deadline:
        yield True
    return job


def _has(job: Obj, kind: str) -> bool:
    return health.condition(job, kind).get("status") == "True"


def _is_active(job: Obj) -> bool:
    return not (_has(job, "Complete") or _has(job, "Failed") or dig(job, "spec", "suspend"))


def _finding(run: Run, job: Obj, where: str, is_new: bool) -> Finding | None:
    if not (_has(job, "Failed") or _is_active(job)):
        return None
    trouble, selected = _trouble_of(run, job), f"-n {namespace_of(job)} job/{name_of(job)}"
    detail = f"; {trouble.cause}" if trouble else ""
    severity: Severity
    if _has(job, "Failed"):
        severity, cause = "error", f"failed: {health.condition(job, 'Failed').get('message')}{detail}"
        fix = f"Correct the cause, and delete the Job so that the next `install` runs it:\n  kubectl delete {selected}"
    elif trouble:
        severity, cause, fix = "warning", f"has not succeeded so far{detail}", trouble.fix
    elif is_new:
        severity, cause, fix = (
            "info",
            "still runs",
            f"The next `install` reports a failure. See:\n  kubectl logs {selected}",
        )
    else:
        return None
    return Finding("rollout", severity, where, f"{describe(job)} {cause}", fix, (key_of(job),))


def _trouble_of(run: Run, job: Obj) -> Trouble | None:
    pods, _ = list_kinds(run.api, [("v1", "Pod")], namespace_of(job), labelSelector=health.pod_selector(job))
    for pod in sorted(pods, key=lambda pod: str(dig(pod, "metadata", "creationTimestamp")), reverse=True):
        statuses = [*entries(pod, "status", "initContainerStatuses"), *entries(pod, "status", "containerStatuses")]
        exits = (exit_trouble(pod, status) for status in statuses if dig(status, "state", "terminated", "exitCode"))
        if trouble := next(exits, None) or pod_trouble(pod):
            return with_log(run.api, trouble)
    return None
