"""How each check ended. Unknown is never passed."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from ..model.findings import CHECKS, Finding
from ..model.plan import Plan

# These speak only when a cluster refuses something, so their silence proves nothing.
_ONLY_WHEN_THEY_SPEAK = ("ownership", "cluster")


class Outcome(NamedTuple):
    check: str
    findings: list[Finding]
    reasons: list[str]  # why it did not run

    @property
    def is_complete(self) -> bool:
        return not self.reasons and not any(finding.unchecked for finding in self.findings)


def check_outcomes(plan: Plan) -> list[Outcome]:
    findings, reasons = defaultdict(list), defaultdict(list)
    for finding in plan.findings:
        findings[finding.check].append(finding)
    for skipped in plan.skipped:
        reasons[skipped.check].append(skipped.reason)
    usual = [check for check in CHECKS if check not in _ONLY_WHEN_THEY_SPEAK]
    if plan.failed and not plan.workloads and not plan.running:
        for check in usual:
            if check not in findings and check not in reasons:
                reasons[check].append("the errors left no workload to check")
    return [Outcome(check, findings[check], reasons[check]) for check in dict.fromkeys([*usual, *findings, *reasons])]
