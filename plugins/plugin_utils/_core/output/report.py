"""report.html: one page that needs no network, and reads without its script."""

from __future__ import annotations

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ....module_utils._port_ranges import format_range
from ..model.findings import SEVERITIES, Finding
from ..model.nodes import ROLE_PREFIX
from ..model.objects import Obj
from ..model.plan import Plan
from ..model.wording import counted, listed, some_nodes
from .check_outcomes import check_outcomes
from .markup import without_controls
from .port_map import port_map, reach, selector_text, shown_workloads
from .report_changes import changes_since
from .report_index import Index
from .report_map import MapTables

_TEMPLATES = Path(__file__).with_name("templates")
_LINES_TO_PASTE = re.compile(r"((?:^  .*\n?)+)", re.M)
_BACKTICKS = re.compile(r"`([^`\n]+)`")


def report_html(plan: Plan, previous: Obj | None, origin: Sequence[tuple[str, str]] = ()) -> str:
    """Returns the report's page. `origin` tells this report from others: pairs such as ("Inventory", "prod/hosts")."""
    workloads = shown_workloads(plan)
    groups, columns = port_map(plan)
    index = Index(plan, groups, workloads)
    style, script = ((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("report.css", "report.js"))
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        optimized=False,  # each template runs once, so folding its constants costs more than it saves
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        counted=counted, listed=listed, port_span=format_range, reach=reach, plan=plan, index=index
    )
    environment.globals.update(split_code=_BACKTICKS.split, split_paste=_LINES_TO_PASTE.split)
    environment.globals.update(heading_of=_heading_of, some_nodes=some_nodes)
    page = environment.get_template("report.html.j2").render(
        verdict=_verdict(plan),
        origin=origin,
        folds=_folds(plan.findings),
        results=check_outcomes(plan),
        tables=MapTables(plan, index).tables(columns),
        workloads=workloads,
        selector_text=selector_text,
        changes=changes_since(plan, previous),
        groups=groups,
        reservations=[held for held in dict.fromkeys(plan.reservations) if held.nodes or not plan.fleet],
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}",
    )
    return without_controls(page)


def _folds(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Sorts findings, worst first, and gathers the notes of one kind. Every error and warning stands alone."""
    folds: dict[object, list[Finding]] = {}
    for position, one in enumerate(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))):
        kind = (one.check, one.unchecked, bool(one.waiver)) if one.severity == "info" else position
        folds.setdefault(kind, []).append(one)
    return list(folds.values())


def origin_of(inventories: Sequence[Path], plan: Plan, plan_json: str) -> list[tuple[str, str]]:
    """Returns what tells one report from another: its inventory, its cluster and its plan.json's digest."""
    here = Path.cwd()
    paths = [path.absolute() for path in inventories]
    names = [str(path.relative_to(here) if path.is_relative_to(here) else Path(*path.parts[-2:])) for path in paths]
    return [
        ("Inventory", ", ".join(names) or "none"),
        ("Cluster", plan.cluster or "none was read"),
        ("Plan", hashlib.sha256(plan_json.encode()).hexdigest()[:12]),
    ]


def _heading_of(selector: str) -> str:
    """Shortens a selector for a heading. A label with no value, as a role usually is, goes by its name."""
    terms = selector.replace(ROLE_PREFIX, "role/").split(",")
    return ", ".join(term if term.endswith("!=") else term.removesuffix("=") for term in terms)


def _digest(source: str) -> str:
    """Returns a source's hash for the content security policy.

    The policy lets only berth's own style and script apply, should any markup ever get past the escaping.
    """
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _verdict(plan: Plan) -> tuple[str, str]:
    """Returns the tone and the headline."""
    totals = Counter(finding.severity for finding in plan.findings)
    found = listed([counted(totals[severity], severity) for severity in SEVERITIES[:2] if totals[severity]])
    if plan.failed:
        return "error", f"Failed: {found}"
    return ("warning", f"Passed with {found}") if found else ("passed", "Passed")
