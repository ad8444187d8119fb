"""Turns what the checks said into what the user reads."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from ..inventory.wanted import Wanted
from ..model.findings import CHECKS, SEVERITIES, Finding
from ..model.wording import MASK
from ..render.secrets import SHORTEST_SECRET


def settled(findings: Iterable[Finding], wanted: Wanted) -> tuple[Finding, ...]:
    """Waived, made strict, merged, free of secrets, and worst first."""
    merged: dict[Finding, dict[str, None]] = {}
    for finding in findings:
        finding = _judged(finding, wanted)
        # A fault in something that all entries share is one fault.
        merged.setdefault(replace(finding, workloads=()), {}).update(dict.fromkeys(finding.workloads))
    whole = (replace(finding, workloads=tuple(keys)) for finding, keys in merged.items())
    return tuple(sorted(redacted(whole, wanted.secrets), key=_rank))


def redacted(findings: Iterable[Finding], secrets: Collection[str]) -> list[Finding]:
    return [replace(f, cause=redact(f.cause, secrets), fix=redact(f.fix, secrets)) if secrets else f for f in findings]


def redact(text: str, secrets: Collection[str]) -> str:
    for secret in sorted(secrets, key=lambda secret: (-len(secret), secret)):
        for form in (secret, secret.strip(), json.dumps(secret.strip(), ensure_ascii=False)[1:-1]):
            if len(form) >= SHORTEST_SECRET:
                text = text.replace(form, MASK)
                # A long value is shown cut short.
                text = re.sub(rf"{re.escape(form[:12])}.*?\.\.\.", MASK, text) if len(form) > 12 else text
    return text


def _judged(finding: Finding, wanted: Wanted) -> Finding:
    is_fatal = (finding.check, finding.severity) == ("cluster", "error")
    waiver = next((waiver for waiver in wanted.waivers if waiver.covers(finding)), None)
    if waiver and not is_fatal:
        return replace(finding, severity="info", waiver=waiver.reason)
    return replace(finding, severity="error") if wanted.settings.strict and finding.severity == "warning" else finding


def _rank(finding: Finding) -> tuple[object, ...]:
    place = re.sub(r"\d+", lambda digits: digits[0].zfill(8), finding.where)
    return SEVERITIES.index(finding.severity), CHECKS.index(finding.check), place, finding.port or 0, finding.cause
