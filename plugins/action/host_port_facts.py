"""Runs host_port_facts, with or without Python on the node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._machine import HostError, Machine, Mode
from ..module_utils._port_facts import ARGUMENTS, Unreadable, build_facts
from ..plugin_utils._hosts.action import HostAction
from ..plugin_utils._hosts.shell_probe import read_sockets


class ActionModule(HostAction):
    module = "berth.openshift.host_port_facts"
    arguments = ARGUMENTS

    def through_shell(self, machine: Machine, arguments: Mapping[str, Any], mode: Mode) -> dict[str, Any]:
        try:
            return {"ansible_facts": {"berth_host_ports": build_facts(read_sockets(machine), arguments["compact"])}}
        except Unreadable as error:
            raise HostError(str(error)) from None
