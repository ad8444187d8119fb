"""Says which hosts a playbook has to visit."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail

from ..plugin_utils._ansible.live_action import LiveAction
from ..plugin_utils._runs.checking import survey

_PURPOSES = ("preflight", "install", "uninstall", "audit")


class ActionModule(LiveAction):
    own_options = ("details", "purpose")

    def answer(self, details: bool) -> dict[str, Any]:
        purpose = str(self._task.args.get("purpose", "preflight"))
        if purpose not in _PURPOSES:
            raise AnsibleActionFail(f"purpose must be one of {', '.join(_PURPOSES)}")
        found = survey(self.workspace, purpose, self.probes())
        return {"changed": False, "first_master": self.inventory.source.name, **found}
