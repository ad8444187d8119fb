"""Says which hosts a playbook has to visit."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail

from ..plugin_utils._ansible.live_action import LiveAction
from ..plugin_utils._core.inventory.wanted import Given
from ..plugin_utils._runs.checking import survey
from ..plugin_utils._runs.workspace import Workspace

_PURPOSES = ("preflight", "install", "uninstall", "audit")


class ActionModule(LiveAction):
    own_options = ("details", "purpose")

    def is_changing(self) -> bool:
        return self._task.args.get("purpose") in ("install", "uninstall")

    def open_workspace(self, given: Given) -> Workspace:
        """Opens the workspace, without the snapshot where it can.

        A snapshot takes seconds to read, and tells nothing here unless there are hosts to visit.
        """
        if "berth_snapshot" in given.variables:
            others = {name: value for name, value in given.variables.items() if name != "berth_snapshot"}
            workspace = super().open_workspace(given._replace(variables=others))
            if not (workspace.wanted.hosts and workspace.settings.check_hosts):
                return workspace
        return super().open_workspace(given)

    def answer(self, details: bool) -> dict[str, Any]:
        purpose = str(self._task.args.get("purpose", "preflight"))
        if purpose not in _PURPOSES:
            raise AnsibleActionFail(f"purpose must be one of {', '.join(_PURPOSES)}")
        nothing: dict[str, Any] = {"hosts": [], "preparation": {}, "remote_files": []}
        found = nothing if self.inventory.refusals else survey(self.workspace, purpose, self.probes())
        return {"changed": False, "first_master": self.inventory.source.name, **found}
