"""report.html: one page that needs no network, and reads without its script."""

from __future__ import annotations

import base64
import hashlib
import re
from collections import Counter
from functools import cache
from pathlib import Path

from ..model.findings import SEVERITIES, Finding
from ..model.objects import Obj
from ..model.plan import Plan
from ..model.wording import counted, listed
from .check_outcomes import CheckResult, check_outcomes
from .markup import escaped
from .port_map import port_map, shown_workloads
from .report_changes import changes_since
from .report_index import Index
from .report_map import MapWriter
from .report_tables import changes_table, groups_list, reservations_table, workload_cards

_SIGNS = {"error": "✕", "warning": "▲", "info": "●"}
_COMMAND = re.compile("`([a-z]+)`")
_LINES_TO_PASTE = re.compile(r"((?:^  .*\n?)+)", re.M)


def report_html(plan: Plan, previous: Obj | None) -> str:
    workloads = shown_workloads(plan)
    groups, columns = port_map(plan)
    index = Index(plan.fleet, groups, workloads)
    outcomes = check_outcomes(plan)
    sections = {
        "findings": ("Findings", _findings(plan, index) + _checks(outcomes)),
        "map": ("Port map", MapWriter(plan, index).html(columns)),
        "workloads": ("Workloads", workload_cards(workloads, plan.fleet, index)),
        "changes": ("Changes", changes_table(changes_since(plan, previous), index)),
        "nodes": ("Nodes", groups_list(groups, plan.fleet, index)),
        "reserved": ("Reserved ports", reservations_table(plan, index)),
    }
    tone, verdict, reason = _verdict(plan, outcomes)
    figures = {
        "workload": len(workloads),
        "host port": sum(len(workload.claims) for workload in workloads),
        "node": len(plan.fleet.nodes),
        "node group": len(groups),
    }
    tiles = "".join(f"<li><b>{n:,}</b> {noun}{'' if n == 1 else 's'}</li>" for noun, n in figures.items())
    links = "".join(f'<a href="#{name}">{title}</a>' for name, (title, _) in sections.items())
    body = "\n".join(
        f'<section id="{name}"><h2>{title}</h2>\n{html}</section>' for name, (title, html) in sections.items()
    )
    platform = {"openshift": "OpenShift", "kubernetes": "Kubernetes"}.get(plan.platform, plan.platform)
    style, script = (Path(__file__).with_suffix(suffix).read_text(encoding="utf-8") for suffix in (".css", ".js"))
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src {_digest(style)}; \
script-src {_digest(script)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>berth: {verdict}</title>
<style>{style}</style></head><body>
<header class="{tone}"><span class="sign" aria-hidden="true">{_SIGNS.get(tone, "✓")}</span>
<div><p class="brand">berth <span>{escaped(platform)} {escaped(plan.release or "")}</span></p>
<h1>{verdict}</h1><p>{reason}</p></div><ul>{tiles}</ul></header>
<nav><div>{links}</div><input type="search" id="filter" hidden aria-label="Filter" autocomplete="off" \
placeholder="Filter by node, port or workload"><output for="filter"></output></nav>
<main data-node-sets="{index.node_sets()}">
{body}
</main><script>{script}</script></body></html>
"""


def _digest(source: str) -> str:
    """The policy lets only berth's own style and script apply, should any markup ever get past the escaping."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _verdict(plan: Plan, outcomes: list[CheckResult]) -> tuple[str, str, str]:
    totals = Counter(finding.severity for finding in plan.findings)
    found = listed([counted(totals[severity], severity) for severity in SEVERITIES[:2] if totals[severity]])
    ran = sum(outcome.is_complete for outcome in outcomes)
    reason = f"{ran} of {len(outcomes)} checks ran in full."
    if plan.failed:
        return "error", f"Failed: {found}", reason
    return ("warning", f"Passed with {found}", reason) if found else ("passed", "Passed", reason)


def _findings(plan: Plan, index: Index) -> str:
    named = cache(plan.fleet.named)
    cards = []
    for finding in sorted(plan.findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        terms = index.terms((finding.check, *finding.workloads), filter(None, [finding.port]), named(finding.nodes))
        cards.append(f'<article class="finding card {finding.severity}" {terms}>{_finding(finding)}</article>')
    return "\n".join(cards) or '<p class="quiet">Nothing was found.</p>'


def _finding(finding: Finding) -> str:
    state = "waived" if finding.waiver else finding.severity
    facts = (
        ("Workloads", listed(finding.workloads)),
        ("Port", finding.port),
        ("Nodes", listed(finding.nodes)),
        ("Waived because", finding.waiver),
    )
    about = "".join(f"<span>{name} <b>{escaped(value)}</b></span> " for name, value in facts if value)
    where = f"<code>{escaped(finding.where)}</code>: " if finding.where else ""
    fix = _LINES_TO_PASTE.sub(r"<code>\1</code>", escaped(finding.fix))
    return (
        f'<h3><span class="badge">{_SIGNS[finding.severity]} {state}</span> {escaped(finding.check)}</h3>'
        f'<p class="cause">{where}{escaped(finding.cause)}</p><p class="about">{about}</p>'
        + (f'<div class="fix">{fix}</div>' if fix else "")
    )


def _checks(outcomes: list[CheckResult]) -> str:
    passed, not_run = [], []
    for outcome in outcomes:
        check = escaped(outcome.check)
        if not outcome.is_complete:
            reasons = [*outcome.reasons, *(finding.cause for finding in outcome.findings if finding.unchecked)]
            why = _COMMAND.sub(r"<code>\1</code>", escaped(listed(reasons, 3)))
            not_run.append(f"<dt>{check}</dt><dd>{why}</dd>")
        elif all(finding.severity == "info" and not finding.waiver for finding in outcome.findings):
            passed.append(f"<li>✓ {check}</li>")
    return (
        '<div class="checks">'
        + (
            f'<div class="card"><h3>Did not run, or ran in part</h3><dl>{"".join(not_run)}</dl></div>'
            if not_run
            else ""
        )
        + (f'<div class="card"><h3>Checks that passed</h3><ul>{"".join(passed)}</ul></div>' if passed else "")
        + "</div>"
    )
