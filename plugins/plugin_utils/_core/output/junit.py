"""findings.xml: a JUnit test case for each finding, and for each check that has none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..model.findings import Finding
from ..model.plan import Plan
from ..model.wording import listed
from .check_outcomes import CheckResult, check_outcomes
from .markup import without_controls


class _Case(NamedTuple):
    check: str
    name: str
    element: str = ""  # failure, skipped or system-out
    message: str = ""
    details: str = ""


def findings_xml(plan: Plan) -> str:
    cases = [case for outcome in check_outcomes(plan) for case in _cases(outcome)]
    ends = Counter(case.element for case in cases)
    totals = {"name": "berth", "tests": str(len(cases)), "failures": str(ends["failure"]), "errors": "0"}
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped=str(ends["skipped"]))
    seen: Counter[tuple[str, str]] = Counter()
    for check, name, element, message, details in cases:
        # CI systems merge cases of one name.
        seen[check, name] += 1
        unique = name if seen[check, name] == 1 else f"{name} ({seen[check, name]})"
        case = SubElement(suite, "testcase", classname=f"berth.{check}", name=unique)
        if element:
            SubElement(case, element, {"message": message} if message else {}).text = details
    indent(root)
    return without_controls(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n')


def _cases(outcome: CheckResult) -> Iterator[_Case]:
    yield from map(_case, outcome.findings)
    yield from (_Case(outcome.check, outcome.check, "skipped", reason) for reason in outcome.reasons)
    if not outcome.findings and not outcome.reasons:
        yield _Case(outcome.check, outcome.check)


def _case(finding: Finding) -> _Case:
    subject = listed(finding.workloads, 3) or finding.where
    name = " ".join(str(part) for part in (finding.check, subject, finding.port) if part)
    nodes = f"\nNodes: {listed(finding.nodes, 20)}" if finding.nodes else ""
    details = f"{finding.severity}: {finding.message}{nodes}\nFix: {finding.fix}"
    if finding.severity == "error":
        return _Case(finding.check, name, "failure", finding.message, details)
    if finding.waiver or finding.unchecked:
        reason = f"waived: {finding.waiver}" if finding.waiver else finding.message
        return _Case(finding.check, name, "skipped", reason, details)
    return _Case(finding.check, name, "system-out", details=details)
