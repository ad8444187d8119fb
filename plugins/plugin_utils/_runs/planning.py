"""`plan`, which needs no connection. This file must import nothing that only live runs use."""

from __future__ import annotations

from .._core.planning.gate import with_findings
from .._core.planning.planner import empty_plan
from .._core.site.site import Site
from .result import Result
from .workspace import Workspace


def plan(workspace: Workspace) -> Result:
    """Plans with no connection, and writes the manifests, the lock and the reports."""
    saved, changed = workspace.save(workspace.plan(Site(workspace.wanted)))
    return Result(workspace.report(saved), changed)


def refused(workspace: Workspace) -> Result:
    """Reports the faults of the input, for a run that they keep from starting."""
    wanted = workspace.wanted
    return Result(workspace.report(with_findings(empty_plan(wanted, Site(wanted)), wanted.findings, wanted)))
