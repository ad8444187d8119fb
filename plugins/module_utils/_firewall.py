"""Opens and closes an owner's ports in whichever firewall is active."""

from typing import Any, Dict, List, Mapping, Sequence

from . import _firewalld, _iptables, _nftables
from ._firewall_rules import Drop, FirewallRequest, Opening, as_rule, parse_rules
from ._machine import HostError, Machine, Mode, checked_owner

_RULE = {
    "ports": {"type": "list", "elements": "str", "required": True},
    "protocol": {"type": "str", "default": "tcp", "choices": ["tcp", "udp", "sctp", "TCP", "UDP", "SCTP"]},
    "sources": {"type": "list", "elements": "str"},
}
ARGUMENTS = {
    "owner": {"type": "str", "required": True},
    "rules": {"type": "list", "elements": "dict", "required": True, "options": _RULE},
    "close": {"type": "list", "elements": "dict", "options": _RULE},
    "prune": {"type": "bool", "default": True},
    "zones": {"type": "list", "elements": "str"},
}


def set_openings(machine: Machine, arguments: Mapping[str, Any], mode: Mode) -> Dict[str, Any]:
    """Makes the owner's openings those that are asked for, and returns the module's result."""
    owner, openings = checked_owner(arguments["owner"]), parse_rules(arguments["rules"])
    closings = parse_rules(arguments.get("close") or (), "close")
    request = FirewallRequest(owner, openings, arguments["prune"], mode.check, closings)
    # To anyone else, a firewall that refuses to answer would look like none.
    if machine.run(["id", "-u"]).strip() != "0":
        raise HostError("only root can read or change the firewall; set `become: true`")
    # Both are visited, because the host may have changed firewalls since the last run.
    firewalld = _firewalld.is_running(machine)
    changes = _firewalld.converge(machine, request, firewalld, arguments.get("zones"))
    iptables = _iptables.converge(machine, request, may_open=not firewalld)
    # A drop in any table is final, so native rules count beside either firewall.
    reviewed = _nftables.review(machine, request.openings, iptables.managed)
    native, warnings, drops = reviewed or (bool(iptables.native), [], [])
    if iptables.native and not reviewed and request.openings:
        warnings = [
            "the filter table is written for nftables, and `nft -j` could not read it; check that it opens the ports"
        ]
    diff = [
        {
            "before_header": change.place,
            "after_header": change.place,
            "before": "".join(line + "\n" for line in change.before),
            "after": "".join(line + "\n" for line in change.after),
        }
        for change in changes + iptables.changes
        if change.before != change.after
    ]
    found = {opening for change in changes + iptables.changes for opening in change.found}
    return {
        "changed": bool(diff),
        "added": [as_rule(opening) for opening in openings if diff and opening not in found],
        "firewall": "firewalld" if firewalld else "iptables" if iptables.filters else "nftables" if native else "none",
        "warnings": iptables.warnings + warnings,
        "dropped": _dropped(iptables.drops + drops, request.openings),
        **({"diff": diff} if mode.diff else {}),
    }


def _dropped(drops: Sequence[Drop], openings: Sequence[Opening]) -> List[Dict[str, Any]]:
    """Returns the ports that stay closed to every source that they were to be opened to."""
    closed = {(drop.opening, drop.version) for drop in drops}
    result: List[Dict[str, Any]] = []
    for opening, version, rule, fix in drops:
        alike = (one for one in openings if one[:3] == opening[:3] and one.applies_to(version))
        entry = dict(zip(("first", "last", "protocol"), opening), ip_version=version, rule=rule, fix=fix)
        if entry not in result and all((one, version) in closed for one in alike):
            result.append(entry)
    return result
