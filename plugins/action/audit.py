"""Checks what already runs."""

from __future__ import annotations

from ..plugin_utils._ansible.live_action import LiveAction
from ..plugin_utils._runs.checking import audit
from ..plugin_utils._runs.result import Result


class ActionModule(LiveAction):
    has_workloads = False

    def perform(self) -> Result:
        return audit(self.workspace, self.probes())
