"""How each check ended. Unknown is never passed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..model.findings import Finding, Skipped
from ..model.plan import Plan


class CheckResult(NamedTuple):
    """How one check ended."""

    check: str
    findings: list[Finding]
    reasons: list[str]  # why it did not run

    @property
    def gaps(self) -> list[str]:
        """Why it did not run, or which parts it did not see."""
        return [*self.reasons, *(finding.cause for finding in self.findings if finding.unchecked)]

    @property
    def is_complete(self) -> bool:
        return not self.gaps

    @property
    def has_passed(self) -> bool:
        return self.is_complete and all(one.severity == "info" and not one.waiver for one in self.findings)


def unseen_parts(findings: Iterable[Finding]) -> Iterator[Skipped]:
    """Yields, as skipped parts, the notes that say what a check did not see."""
    for note in findings:
        if note.unchecked and note.severity == "info" and not note.waiver:
            yield Skipped(note.check, note.cause)


def not_checked(plan: Plan) -> Iterator[Skipped]:
    """Yields all that was not checked, also where a finding says so too."""
    for result in check_outcomes(plan):
        yield from (Skipped(result.check, gap) for gap in dict.fromkeys(result.gaps))


def check_outcomes(plan: Plan) -> list[CheckResult]:
    """Returns each check with its findings, and the reasons why it did not run."""
    findings, reasons = defaultdict(list), defaultdict(list)
    for finding in plan.findings:
        findings[finding.check].append(finding)
    for skipped in plan.skipped:
        reasons[skipped.check].append(skipped.reason)
    if plan.failed and not plan.workloads and not plan.unmanaged_workloads and not plan.running:
        for check in plan.ran:
            if check not in findings and check not in reasons:
                reasons[check].append("the errors left no workload to check")
    elif any(finding.stops_judging and not finding.from_run for finding in plan.findings):
        for check in plan.ran:
            if check != "input" and check not in reasons:
                reasons[check].append("it saw only the input that could be used")
    return [
        CheckResult(check, findings[check], reasons[check]) for check in dict.fromkeys([*plan.ran, *findings, *reasons])
    ]
