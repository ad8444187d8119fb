"""An action that also knows what earlier tasks read on the hosts."""

from __future__ import annotations

import base64
import re
from collections.abc import Mapping
from typing import Any

from .._core.hosts.reports import DroppedPorts, HostReport, parse_report
from .._core.inventory.certificates import RemoteFiles
from .action import BerthAction

# What the role `preflight` registers.
_SURVEY, _PROBE, _FILES = "__preflight_survey", "__preflight_probe", "__preflight_files"
_FIREWALL = "__preflight_firewall"
_FACT = "berth_host_ports"


class LiveAction(BerthAction):
    def probes(self) -> dict[str, HostReport | str] | None:
        """Returns the sockets that the role read, or in another playbook the facts that `host_port_facts` left."""
        if _SURVEY in self.task_vars:
            hosts = [str(host) for host in self.task_vars[_SURVEY].get("hosts", ())]
            return {host: _probe(host, self.inventory.variables_of(host)) for host in hosts}
        facts = {
            host.name: self.inventory.variables_of(host.name).get("ansible_facts", {}).get(_FACT)
            for host in self.workspace.wanted.hosts
        }
        return {host: parse_report(host, found) for host, found in facts.items() if found} or None

    def remote_files(self) -> RemoteFiles | None:
        results = self.task_vars.get(_FILES, {}).get("results")
        if not results:
            return None
        return {
            str(result["item"]): base64.b64decode(str(result["content"])) if "content" in result else _reason(result)
            for result in results
        }


def _probe(host: str, variables: Mapping[str, Any]) -> HostReport | str:
    result = variables.get(_PROBE)
    if not result:
        return ""
    if facts := result.get("ansible_facts", {}).get(_FACT):
        firewall = variables.get(_FIREWALL, {})
        dropped = tuple(DroppedPorts(**entry) for entry in firewall.get("dropped", ()))
        has_firewall = firewall.get("firewall", "none") != "none"
        return parse_report(host, facts)._replace(has_firewall=has_firewall, dropped=dropped)
    if result.get("unreachable"):
        # Without the address, so that hosts with one fault make one finding.
        return f"the host is unreachable ({_reason(result).rpartition(': ')[2]})"
    return f"the probe failed ({_reason(result)})"


def _reason(result: Mapping[str, Any]) -> str:
    return re.sub(r"\s+", " ", str(result.get("msg") or "no reason was given")).strip()[:300]
