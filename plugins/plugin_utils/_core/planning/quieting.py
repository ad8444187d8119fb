"""Makes findings no louder and no more numerous than the facts call for."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace

from ..model.findings import SEVERITIES, Finding, texts_of
from ..model.workload import Workload
from ..ports.registry import is_platform_workload

# These tell of two things that need one port, which matters whoever owns them.
_CLASHES = ("port-conflict", "port-in-use")
_MOVES = (*_CLASHES, "port-ephemeral", "port-node-range", "port-service")


def tempered(finding: Finding, workloads: Mapping[str, Workload]) -> Finding:
    """Lowers an error that rests on a doubtful port to a warning, and advice about the platform's own pods to info."""
    involved = [workloads[key] for key in finding.workloads if key in workloads]
    if finding.from_run or not involved:
        return finding
    if finding.severity == "error" and finding.port and finding.check != "port-mismatch":
        finding = _with_doubts(finding, involved)
    is_advice = finding.severity == "warning" and finding.check not in _CLASHES
    return replace(finding, severity="info") if is_advice and all(map(is_platform_workload, involved)) else finding


def _with_doubts(finding: Finding, involved: list[Workload]) -> Finding:
    on_port = {one.key: [claim for claim in one.claims if claim.socket.port == finding.port] for one in involved}
    users = {key: claims for key, claims in on_port.items() if claims}
    doubts = {key: claims[0].doubt for key, claims in users.items() if all(claim.doubt for claim in claims)}
    if doubts and len(users) - len(doubts) < 2:
        said = "".join(f" ({key} opens {finding.port} only if {doubt})" for key, doubt in doubts.items())
        parts = finding.parts
        parts = parts and parts._replace(item=f"{parts.item}, if {' and '.join(doubts.values())}")
        return replace(finding, severity="warning", cause=finding.cause + said, parts=parts)
    # A program that has this default runs well nearly everywhere, so the rare bad start does not stop an install.
    if finding.check == "port-ephemeral" and any(claim.is_default for claims in users.values() for claim in claims):
        return replace(finding, severity="warning")
    return finding


def without_contrary_advice(findings: Iterable[Finding]) -> list[Finding]:
    """Leaves out the advice to register a port that another finding says to move."""
    findings = list(findings)
    faults = (one for one in findings if one.check in _MOVES and one.severity != "info")
    moving = {(key, one.port) for one in faults for key in one.workloads}
    return [one for one in findings if one.check != "port-unregistered" or (one.workloads[0], one.port) not in moving]


def folded(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Joins the findings that say the same of several ports of one workload. The worst of them gives its `port`."""
    groups: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        if parts := finding.parts:
            key = finding.check, finding.where, finding.workloads, finding.waiver, parts.verdict, parts.advice
            groups.setdefault(key, []).append(finding)
        else:
            yield finding
    for group in groups.values():
        first, *rest = sorted(group, key=lambda one: SEVERITIES.index(one.severity))
        cause, fix = texts_of([one.parts for one in (first, *rest) if one.parts]) if rest else (first.cause, first.fix)
        more = tuple(dict.fromkeys(one.port for one in rest if one.port and one.port != first.port))
        nodes = tuple(dict.fromkeys(node for one in group for node in one.nodes))
        yield replace(first, cause=cause, fix=fix, nodes=nodes, more_ports=more, parts=None)
