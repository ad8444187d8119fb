"""Makes findings no louder and no more numerous than the facts call for."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..model.findings import SEVERITIES, Finding, Skipped, texts_of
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


def one_for_each_cause(findings: Sequence[Finding]) -> tuple[list[Finding], list[Skipped]]:
    """Leaves out a finding on a reserved port where a clash with the port's owner says the same, as loudly.

    It also returns what was left out, so that its check does not pass.
    """
    clashes: dict[tuple[str, int | None], list[Finding]] = {}
    for clash in (one for one in findings if one.check in _CLASHES and one.severity != "info" and not one.unchecked):
        for key in clash.workloads:
            clashes.setdefault((key, clash.port), []).append(clash)
    kept, left = [], []
    for finding in findings:
        is_reserved = finding.check == "port-reserved" and finding.workloads and not finding.waiver
        alike = clashes.get((finding.workloads[0], finding.port), ()) if is_reserved else ()
        if same := next((one for one in alike if _says_as_much(one, finding)), None):
            left.append(Skipped(finding.check, f"left to {same.check}: {finding.cause}", is_minor=True))
        else:
            kept.append(finding)
    return kept, left


def _says_as_much(clash: Finding, reserved: Finding) -> bool:
    # A process outside every pod that holds a reserved port is taken for its owner.
    is_host_process = clash.check == "port-in-use" and clash.workloads == reserved.workloads
    return (
        (is_host_process or any(key in clash.workloads for key in reserved.owners))
        and clash.severity in ("error", reserved.severity)
        and {*reserved.nodes} <= {*clash.nodes}
        and reserved.fix.partition("\n")[0] in clash.fix
    )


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
