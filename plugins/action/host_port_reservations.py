"""Runs host_port_reservations, with or without Python on the node."""

from __future__ import annotations

from ..module_utils._reservations import ARGUMENTS, reserve
from ..plugin_utils._hosts.action import HostAction


class ActionModule(HostAction):
    module = "berth.openshift.host_port_reservations"
    arguments = ARGUMENTS
    through_shell = staticmethod(reserve)
