"""A plan as text for the terminal."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from ..model.findings import SEVERITIES, Finding
from ..model.plan import Plan
from ..model.sockets import Claim
from ..model.wording import counted, listed
from .port_map import reach, subjects

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_FINDINGS = 100  # of each severity
_MOST_ROWS = 300


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def findings_text(findings: Sequence[Finding]) -> str:
    """Takes findings of one severity."""
    parts = []
    for finding in findings[:_MOST_FINDINGS]:
        label = "waived" if finding.waiver else finding.severity
        note = f"reason: {finding.waiver}" if finding.waiver else f"fix: {finding.fix}"
        body = "\n".join((finding.message, note)).replace("\n", "\n    ")
        parts.append(f"{label.upper()} [{finding.check}] {body}")
    if more := len(findings[_MOST_FINDINGS:]):
        parts.append(f"... and {more} more, in report.html and plan.json")
    return printable("\n\n".join(parts) + "\n")


def port_table(plan: Plan) -> str:
    names = cache(lambda nodes: listed(plan.fleet.names(nodes), 2) or ("none" if plan.fleet else "unknown"))
    workloads = subjects(plan)
    rows = [("WORKLOAD", "KIND", "PODS", "NODES", "PORTS")]
    rows += [
        (w.key, w.kind, str(w.wanted_pods), names(reach(w)), " ".join(map(_port, w.claims)) or "none")
        for w in workloads[:_MOST_ROWS]
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    lines = ["  ".join((*map(str.ljust, row, widths), row[-1])) for row in rows] if workloads else ["No workloads."]
    if more := len(workloads[_MOST_ROWS:]):
        lines.append(f"... and {more} more, in report.html and ports.csv")
    if any(claim.origin == "assigned" for workload in workloads for claim in workload.claims):
        lines.append("* assigned by berth")
    return printable("\n".join((*lines, *_not_checked(plan))) + "\n")


def verdict(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(counts[severity], severity) for severity in SEVERITIES[:2])


def _port(claim: Claim) -> str:
    number = str(claim.socket.port) + ("" if claim.socket.protocol == "TCP" else f"/{claim.socket.protocol.lower()}")
    return f"{f'{claim.name}=' if claim.name else ''}{number}{'*' if claim.origin == 'assigned' else ''}"


def _not_checked(plan: Plan) -> Iterator[str]:
    return (f"Not checked: {skipped.check} ({skipped.reason})" for skipped in plan.skipped)
