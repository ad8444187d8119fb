"""Runs host_port_facts, with or without Python on the node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._machine import HostError, Machine, Mode
from ..module_utils._port_facts import ARGUMENTS, Unreadable, build_facts
from ..plugin_utils._core.hosts.socket_script import FILES, SCRIPT, parse_output
from ..plugin_utils._hosts.action import HostAction


class ActionModule(HostAction):
    module = "berth.openshift.host_port_facts"
    arguments = ARGUMENTS

    def through_shell(self, machine: Machine, arguments: Mapping[str, Any], mode: Mode) -> dict[str, Any]:
        try:
            reading = parse_output(machine.script("read the host's sockets", SCRIPT, *FILES))
            return {"ansible_facts": {"berth_host_ports": build_facts(reading, arguments["compact"])}}
        except Unreadable as error:
            raise HostError(str(error)) from None
