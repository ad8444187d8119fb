"""Checks, then installs; or removes."""

from __future__ import annotations

from functools import partial
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean

from ..plugin_utils._ansible.live_action import LiveAction
from ..plugin_utils._runs.changing import install, uninstall
from ..plugin_utils._runs.result import Result


class ActionModule(LiveAction):
    own_options = ("details", "state", "nodes_ready", "defer_failure")
    _to_keep: dict[str, Any] | None = None

    def is_changing(self) -> bool:
        return True

    def perform(self) -> Result:
        state = self._task.args.get("state", "present")
        if state not in ("present", "absent"):
            raise AnsibleActionFail("state must be present or absent")
        self.shows_table = state == "present"
        nodes_ready = boolean(self._task.args.get("nodes_ready", True))
        defers = boolean(self._task.args.get("defer_failure", False))
        change = partial(install, nodes_ready=nodes_ready, defer_failure=defers) if state == "present" else uninstall
        result = change(self.workspace, self.probes(), bool(self._task.diff), self.say)
        self._to_keep = result.values.get("preparation") if defers and result.plan.failed else None
        return result

    def answer(self, details: bool) -> dict[str, Any]:
        answer = super().answer(details)
        deferred = {"failed": False, "failure": answer.get("msg"), "preparation": self._to_keep}
        return answer | deferred if self._to_keep else answer
