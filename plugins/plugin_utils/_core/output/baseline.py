"""Tells new findings from those that an earlier run reported."""

from __future__ import annotations

from dataclasses import replace

from ..model.findings import SEVERITIES, Finding, bad_input
from ..model.objects import Obj, entries
from ..model.plan import Plan
from .plan_json import read_plan_json

REASON = "it is in the baseline"


def read_baseline(text: str, name: str) -> list[Obj]:
    """Returns the findings of a plan.json. Raises Refusal."""
    data = read_plan_json(text, name)
    if data is None or not isinstance(data.get("findings"), list):
        raise bad_input("--baseline", f"{name} is not berth's JSON", "Save one with `berth audit --format json`.")
    return entries(data, "findings")


def with_baseline(plan: Plan, baseline: list[Obj]) -> Plan:
    """Waives each finding that the baseline has. An entry of the baseline excuses one finding."""
    unused: dict[str, list[Obj]] = {}
    for old in baseline:
        unused.setdefault(f"{old.get('check')} {old.get('port')}", []).append(old)

    def judged(finding: Finding) -> Finding:
        alike = unused.get(f"{finding.check} {finding.port}", [])
        known = [old for old in alike if finding.severity != "info" and _excuses(old, finding)]
        if not known or finding.stops_judging:
            return finding
        alike.remove(min(known, key=lambda old: old.get("message") != finding.message))
        return replace(finding, severity="info", waiver=REASON)

    findings = sorted(map(judged, plan.findings), key=lambda finding: SEVERITIES.index(finding.severity))
    return replace(plan, findings=tuple(findings))


def _excuses(old: Obj, finding: Finding) -> bool:
    """Tells whether a finding of the baseline excuses this one.

    Messages hold pids, pod names and counts, which change. A worse severity or a further workload is news.
    """
    if old.get("severity") not in ("error", finding.severity) and old.get("reason") != REASON:
        return False
    if not finding.workloads:
        return old.get("message") == finding.message
    return isinstance(keys := old.get("workloads"), list) and all(key in keys for key in finding.workloads)
