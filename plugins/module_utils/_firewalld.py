"""Openings in firewalld, as rich rules in the runtime and in the permanent configuration.

firewalld cannot label a rule, so a ledger on the host says which are berth's. A service of berth's own would need
a reload, which drops other people's runtime rules; plain ports merge with other people's ranges.
"""

import json
from typing import Dict, List, NamedTuple, Optional, Sequence, Set

from ._firewall_rules import FirewallRequest, Opening, RuleChange
from ._machine import HostError, Machine
from ._port_ranges import format_range

FOLDER = "/etc/berth"
LEDGER = FOLDER + "/firewalld.json"
RUNTIME, PERMANENT = "runtime", "permanent"

_RUNNING_BUT_FAILED = 251
_NEVER_OPENED = ("block", "drop", "trusted")  # closed on purpose, or open already
_RULES_PER_COMMAND = 200


class Item(NamedTuple):
    layer: str
    zone: str
    rule: str


class Zone(NamedTuple):
    bindings: List[str]  # interfaces and sources
    rules: Set[str]


# The owners of each rule that berth added. The last to leave removes it.
RuleOwners = Dict[Item, Set[str]]


def is_running(machine: Machine) -> bool:
    status, _ = machine.attempt(["firewall-cmd", "--state"])
    if status == _RUNNING_BUT_FAILED:
        raise HostError("firewalld runs but could not load its configuration; see `firewall-cmd --check-config`")
    return status == 0


def converge(
    machine: Machine, request: FirewallRequest, running: bool, zone_names: Optional[Sequence[str]]
) -> List[RuleChange]:
    """Brings the owner's rules in firewalld to what is asked for.

    With firewalld stopped, only takes rules out of its permanent configuration.
    """
    ledger = _load(machine)
    mine = {item for item, owners in ledger.items() if request.owner in owners}
    if not mine and not (running and request.openings):
        if not ledger and not request.check:
            _store(machine, ledger)  # clears what a killed run left
        return []
    commands = {RUNTIME: ["firewall-cmd"], PERMANENT: ["firewall-cmd", "--permanent"]} if running else _offline(machine)
    zones = {layer: parse_zones(machine.run([*argv, "--list-all-zones"])) for layer, argv in commands.items()}
    present = {Item(layer, name, rule) for layer in zones for name, zone in zones[layer].items() for rule in zone.rules}
    rules = {_rich_rule(opening) for opening in request.openings}
    if running:
        chosen = _choose_zones(machine, zones[RUNTIME], zone_names)
        wanted = {
            Item(layer, name, rule) for layer in zones for name in chosen if name in zones[layer] for rule in rules
        }
    else:
        wanted = {item for item in mine & present if item.rule in rules}

    add = wanted - present
    claimed = {item for item in wanted if item in add or item in ledger}
    closing = {_rich_rule(opening) for opening in request.closings} - rules
    dropped = {item for item in mine - wanted if request.prune or item.rule in closing}
    remove = {item for item in dropped & present if ledger[item] == {request.owner}}
    # After a reload, the runtime copy of someone else's permanent rule is theirs too.
    theirs = {item._replace(layer=RUNTIME) for item in present if item.layer == PERMANENT and item not in ledger}
    remove -= theirs
    if not request.check:
        # A rule is in the ledger for as long as it may exist, so the next run can finish one that was killed.
        if claimed - mine:
            for item in claimed:
                ledger.setdefault(item, set()).add(request.owner)
            _store(machine, ledger)
        _apply(machine, commands, "--add-rich-rule", add)
        _apply(machine, commands, "--remove-rich-rule", remove)
        if dropped:
            for item in dropped:
                ledger[item].discard(request.owner)
            _store(machine, ledger)
    before = [_line(item, item in present) for item in sorted(mine)]
    after = [_line(item, item in present or item in add) for item in sorted((mine | claimed) - dropped)]
    had = {item.rule for item in mine}
    return [RuleChange("firewalld", before, after, [one for one in request.openings if _rich_rule(one) in had])]


def parse_zones(text: str) -> Dict[str, Zone]:
    """Reads `--list-all-zones`."""
    zones: Dict[str, Zone] = {}
    zone = Zone([], set())
    for line in text.splitlines():
        words = line.split()
        if not words:
            continue
        if not line[0].isspace():
            zone = zones[words[0]] = Zone([], set())
        elif words[0] in ("interfaces:", "sources:"):
            zone.bindings.extend(words[1:])
        elif words[0] == "rule":
            zone.rules.add(line.strip())
    return zones


def _offline(machine: Machine) -> Dict[str, List[str]]:
    installed = machine.attempt(["sh", "-c", "command -v firewall-offline-cmd"])[0] == 0
    return {PERMANENT: ["firewall-offline-cmd"]} if installed else {}


def _choose_zones(machine: Machine, zones: Dict[str, Zone], names: Optional[Sequence[str]]) -> Set[str]:
    if names:
        unknown = sorted(set(names) - set(zones))
        if unknown:
            raise HostError(f"zones: firewalld has no zone {unknown[0]!r}; it has {', '.join(sorted(zones))}")
        return set(names)
    default = machine.run(["firewall-cmd", "--get-default-zone"]).split()[-1]
    return {default} | {name for name, zone in zones.items() if zone.bindings and name not in _NEVER_OPENED}


def _rich_rule(opening: Opening) -> str:
    """Returns the rule as firewalld prints it."""
    family = "ipv6" if ":" in opening.source else "ipv4"
    source = f'family="{family}" source address="{opening.source}" ' if opening.source else ""
    return f'rule {source}port port="{format_range(opening.first, opening.last)}" protocol="{opening.protocol}" accept'


def _line(item: Item, exists: bool) -> str:
    return f"{item.layer}, zone {item.zone}: {item.rule}" + ("" if exists else " (missing)")


def _apply(machine: Machine, commands: Dict[str, List[str]], option: str, items: Set[Item]) -> None:
    for layer, zone in sorted({item[:2] for item in items}):
        options = sorted(f"{option}={item.rule}" for item in items if item[:2] == (layer, zone))
        for at in range(0, len(options), _RULES_PER_COMMAND):
            machine.run([*commands[layer], "--zone=" + zone, *options[at : at + _RULES_PER_COMMAND]])


def _load(machine: Machine) -> RuleOwners:
    try:
        rows = json.loads(machine.read(LEDGER) or "[]")
        return {Item(row["layer"], row["zone"], row["rule"]): set(row["owners"]) for row in rows}
    except (ValueError, KeyError, TypeError) as error:
        cause = f"{LEDGER} is damaged ({error})"
        raise HostError(f"{cause}; restore it, or remove it and berth will treat its old rules as yours") from None


def _store(machine: Machine, ledger: RuleOwners) -> None:
    rows = [json.dumps(dict(item._asdict(), owners=sorted(ledger[item]))) for item in sorted(ledger) if ledger[item]]
    if rows:
        machine.write(LEDGER, "[\n" + ",\n".join(rows) + "\n]\n")
    else:
        machine.remove(LEDGER)
        machine.attempt(["rmdir", FOLDER])
