"""Plans with no connection."""

from __future__ import annotations

from ..plugin_utils._ansible.action import BerthAction
from ..plugin_utils._core.site.site import Site
from ..plugin_utils._runs.result import Result


class ActionModule(BerthAction):
    def perform(self) -> Result:
        workspace = self.workspace
        plan, changed = workspace.save(workspace.plan(Site(workspace.wanted)))
        return Result(workspace.report(plan), changed)
