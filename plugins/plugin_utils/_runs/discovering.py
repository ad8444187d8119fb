"""`discover`: an inventory of what runs. It changes nothing on the cluster."""

from __future__ import annotations

import os
from typing import NamedTuple

from .._core.discovery.inventory import discover_inventory
from .._core.discovery.text import inventory_text, is_as_written
from .._core.model.findings import Finding, Refusal, bad_input
from .._core.model.plan import Plan
from .._core.planning.gate import with_findings
from .._core.planning.planner import empty_plan
from .._core.site.site import Site
from . import outputs
from .checking import audits_snapshot, read_cluster
from .result import Result
from .workspace import Workspace


class Discovery(NamedTuple):
    text: str  # inventory.yml; empty when the plan has failed
    plan: Plan  # only its findings count: errors in the input, and warnings of what the inventory leaves out


def discover(workspace: Workspace) -> Result:
    """Writes the inventory to the output folder."""
    text, plan = discovered(workspace)
    if plan.failed:
        return Result(plan)
    path, earlier = workspace.folder.path / outputs.INVENTORY, workspace.folder.read(outputs.INVENTORY)
    try:
        if os.path.lexists(path) and not is_as_written(earlier):
            cause = f"{path} is in the way: it has been edited, or berth did not write it"
            raise bad_input("berth_output_dir", cause, "Move that file, or choose another output folder.")
        workspace.folder.write({outputs.INVENTORY: text})
    except Refusal as refusal:
        return Result(workspace.with_findings(plan, refusal.finding))
    note = f"{'would write' if workspace.check_mode else 'wrote'} {path}"
    return Result(plan, text != earlier, {"inventory": str(path)}, (note,))


def discovered(workspace: Workspace) -> Discovery:
    """Reads the cluster or the snapshot, and writes nothing. Make the workspace with `workloads=False`."""
    wanted = workspace.wanted
    findings: list[Finding] = list(wanted.findings)
    site, text = Site(wanted), ""
    try:
        site = Site(wanted, None if audits_snapshot(workspace) else read_cluster(workspace))
    except Refusal as refusal:
        findings.append(refusal.finding)
    if not any(finding.severity == "error" for finding in findings):
        variables, notes = discover_inventory(wanted, site.existing)
        text = inventory_text(variables, [f"{note.cause}. {note.fix}" for note in notes])
        findings += notes
    return Discovery(text, with_findings(empty_plan(wanted, site), findings, wanted))
