"""Checks, then installs; or removes."""

from __future__ import annotations

from functools import partial

from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean

from ..plugin_utils._ansible.live_action import LiveAction
from ..plugin_utils._runs.changing import install, uninstall
from ..plugin_utils._runs.result import Result


class ActionModule(LiveAction):
    own_options = ("details", "state", "nodes_ready")

    def is_changing(self) -> bool:
        return True

    def perform(self) -> Result:
        state = self._task.args.get("state", "present")
        if state not in ("present", "absent"):
            raise AnsibleActionFail("state must be present or absent")
        self.shows_table = state == "present"
        nodes_ready = boolean(self._task.args.get("nodes_ready", True))
        change = partial(install, nodes_ready=nodes_ready) if state == "present" else uninstall
        return change(self.workspace, self.probes(), bool(self._task.diff), self.say)
