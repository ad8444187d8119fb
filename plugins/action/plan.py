"""Plans with no connection."""

from __future__ import annotations

from ..plugin_utils._ansible.action import BerthAction
from ..plugin_utils._runs.planning import plan
from ..plugin_utils._runs.result import Result


class ActionModule(BerthAction):
    def perform(self) -> Result:
        return plan(self.workspace)
