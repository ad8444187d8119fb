"""The one way by which a finding enters a plan. It applies waivers, strictness and redaction."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from ..checks.table import WAIVABLE
from ..inventory.wanted import Wanted
from ..model.findings import SEVERITIES, Finding
from ..model.plan import Plan
from ..model.wording import MASK
from ..render.secrets import SHORTEST_SECRET
from .quieting import folded, one_for_each_cause, tempered, without_contrary_advice

_ORDER = {check: position for position, check in enumerate(WAIVABLE)}


def with_findings(plan: Plan, findings: Iterable[Finding], wanted: Wanted) -> Plan:
    """Adds findings to a plan: tempered, waived, made strict, folded, free of secrets, merged, and worst first."""
    merged: dict[Finding, dict[str, None]] = {}
    workloads = {workload.key: workload for workload in (*plan.running, *plan.workloads)}
    # Waivers come before folding, so that one for a single port leaves the others in the finding.
    judged, left = one_for_each_cause(
        without_contrary_advice(_judged(tempered(new, workloads), wanted) for new in findings)
    )
    for finding in (*plan.findings, *(_redacted(new, wanted.secrets) for new in folded(judged))):
        # A fault in something that all entries share is one fault.
        merged.setdefault(replace(finding, workloads=()), {}).update(dict.fromkeys(finding.workloads))
    skipped = (replace(one, reason=redact(one.reason, wanted.secrets)) for one in left)
    whole = (replace(finding, workloads=tuple(keys)) for finding, keys in merged.items())
    return replace(plan, findings=tuple(sorted(whole, key=_rank)), skipped=(*plan.skipped, *skipped))


def _redacted(finding: Finding, secrets: Collection[str]) -> Finding:
    if not secrets:
        return finding
    return replace(finding, cause=redact(finding.cause, secrets), fix=redact(finding.fix, secrets))


def redact(text: str, secrets: Collection[str]) -> str:
    """Masks each secret in a text, also where it is quoted or cut short."""
    for secret in sorted(secrets, key=lambda secret: (-len(secret), secret)):
        for form in (secret, secret.strip(), json.dumps(secret.strip(), ensure_ascii=False)[1:-1]):
            if len(form) >= SHORTEST_SECRET:
                text = text.replace(form, MASK)
                # A long value is shown cut short.
                text = re.sub(rf"{re.escape(form[:12])}.*?\.\.\.", MASK, text) if len(form) > 12 else text
    return text


def _judged(finding: Finding, wanted: Wanted) -> Finding:
    # No waiver undoes a step that failed, and strictness cannot stop a change that is made already.
    has_failed = finding.severity == "error" and (finding.from_run or finding.check == "cluster")
    waiver = next((waiver for waiver in wanted.waivers if waiver.covers(finding)), None)
    if waiver and not has_failed:
        return replace(finding, severity="info", waiver=waiver.reason)
    is_strict = wanted.settings.strict and finding.severity == "warning" and not finding.from_run
    return replace(finding, severity="error") if is_strict else finding


def _rank(finding: Finding) -> tuple[object, ...]:
    severity = SEVERITIES.index(finding.severity)
    if finding.from_run:
        # In the order in which they happened: a failure before all else, and the rest after the checks' findings.
        return severity, -1 if finding.severity == "error" else len(_ORDER)
    place = re.sub(r"\d+", lambda digits: digits[0].zfill(8), finding.where)
    return severity, _ORDER[finding.check], place, finding.port or 0, finding.cause
