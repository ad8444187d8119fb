"""Plans against the real nodes, pods and sockets."""

from __future__ import annotations

from ..plugin_utils._ansible.live_action import LiveAction
from ..plugin_utils._runs.checking import preflight
from ..plugin_utils._runs.result import Result


class ActionModule(LiveAction):
    def perform(self) -> Result:
        return preflight(self.workspace, self.probes())
