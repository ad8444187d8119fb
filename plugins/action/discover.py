"""Writes an inventory of what runs."""

from __future__ import annotations

from ..plugin_utils._ansible.action import BerthAction
from ..plugin_utils._runs.discovering import discover
from ..plugin_utils._runs.result import Result


class ActionModule(BerthAction):
    has_workloads = False
    shows_table = False

    def perform(self) -> Result:
        return discover(self.workspace)
