"""Runs the table of checks."""

from __future__ import annotations

from dataclasses import replace

from ..checks import needs
from ..checks.check_input import CheckInput
from ..checks.drift import with_drift_undone
from ..checks.table import CHECKS, Check
from ..model.findings import Finding, Skipped
from ..model.plan import Plan
from ..model.wording import listed
from .gate import with_findings

_OTHER_RUN = {"audit": "it judges what an inventory would install", "plan": "it judges what runs; see `audit`"}


def checked(given: CheckInput) -> Plan:
    """Returns the plan with the findings of every check that applies, and with the list of those that ran."""
    findings: list[Finding] = list(given.earlier)
    ran: list[str] = []
    skipped: list[Skipped] = []
    for check in CHECKS:
        if reason := _why_not(check, given):
            skipped += [Skipped(check.id, reason)] if check.can_pass else []
            continue
        results = list(check.function(given))
        if not results and check.can_pass and given.run == "audit" and not given.sees_what_runs:
            results = [Skipped(check.id, "no pods are known; they come from the cluster or berth_snapshot")]
        elif unseen := _unseen_parts(check, given):
            reason = f"it did not see the cluster's {listed(unseen)}; they come from it or from berth_snapshot"
            results.append(Skipped(check.id, reason, unseen))
        findings += [result for result in results if isinstance(result, Finding)]
        skipped += dict.fromkeys(result for result in results if isinstance(result, Skipped))
        ran += [check.id] if check.can_pass else []
    findings = with_drift_undone(findings, given)
    return with_findings(replace(given.plan, ran=tuple(ran), skipped=tuple(skipped)), findings, given.wanted)


def _unseen_parts(check: Check, given: CheckInput) -> tuple[str, ...]:
    # Static and bare pods have no other object, so an audit without pods has seen only some of its subject.
    parts = (needs.pods, *check.parts) if given.run == "audit" and check.can_pass else check.parts
    return tuple(dict.fromkeys(filter(None, (part(given) for part in parts))))


def _why_not(check: Check, given: CheckInput) -> str:
    if given.run not in check.runs:
        return _OTHER_RUN[given.run]
    return next(filter(None, (need(given) for need in check.needs)), "")
