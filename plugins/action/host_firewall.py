"""Runs host_firewall, with or without Python on the node."""

from __future__ import annotations

from ..module_utils._firewall import ARGUMENTS, set_openings
from ..plugin_utils._hosts.action import HostAction


class ActionModule(HostAction):
    module = "berth.openshift.host_firewall"
    arguments = ARGUMENTS
    through_shell = staticmethod(set_openings)
