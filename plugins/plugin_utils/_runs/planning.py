"""`plan`, which needs no connection. This file must import nothing that only live runs use."""

from __future__ import annotations

from .._core.model.findings import Finding
from .._core.planning.gate import with_findings
from .._core.planning.planner import empty_plan
from .._core.site.site import Site
from .result import Result
from .workspace import Workspace


def plan(workspace: Workspace) -> Result:
    """Plans with no connection, and writes the manifests, the lock and the reports."""
    saved, changed = workspace.save(workspace.plan(Site(workspace.wanted)))
    return Result(workspace.report(saved), changed)


def refused(workspace: Workspace, *causes: Finding) -> Result:
    """Reports a run that cannot start: the faults of its input, and any other causes."""
    wanted = workspace.wanted
    plan = with_findings(empty_plan(wanted, Site(wanted)), wanted.findings, wanted)
    return Result(workspace.report(workspace.with_findings(plan, *causes)))
