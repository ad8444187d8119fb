"""Openings in iptables and ip6tables: a chain for each owner, in the kernel and in the file that is loaded at boot."""

import hashlib
import re
from typing import List, NamedTuple, Optional, Sequence, Set, Tuple

from ._firewall_rules import Drop, FirewallRequest, Opening, RuleChange
from ._iptables_table import PLUGIN, Rule, Table, is_closed
from ._machine import NOT_INSTALLED, HostError, Machine
from ._port_ranges import format_range

_COMMANDS = {4: "iptables", 6: "ip6tables"}
# iptables-services, iptables-persistent
SAVED_FILES = {
    4: ("/etc/sysconfig/iptables", "/etc/iptables/rules.v4"),
    6: ("/etc/sysconfig/ip6tables", "/etc/iptables/rules.v6"),
}

_FAMILY_MISSING = re.compile(r"Table does not exist|not supported")
_NATIVE = re.compile(r"is incompatible, use 'nft'|Parsing nftables rule failed")


class _Edit(NamedTuple):
    """What one table needs."""

    remove: List[Rule]
    add: List[str]  # to the owner's chain
    jump: Optional[str]  # to put into INPUT
    jump_before: Optional[Rule]  # None: at the end
    needs_chain: bool
    change: RuleChange


def chain_of(owner: str) -> str:
    """Returns the name of an owner's chain."""
    # A chain's name has at most 28 characters; an owner's may have 63.
    return "BERTH-" + hashlib.sha256(owner.encode()).hexdigest()[:16].upper()


class Converged(NamedTuple):
    filters: bool
    changes: List[RuleChange]
    warnings: List[str]
    managed: Set[int]  # the IP versions whose filter table iptables could read
    native: List[str]  # the commands that refused a table written for nftables
    drops: List[Drop]


def converge(machine: Machine, request: FirewallRequest, may_open: bool) -> Converged:
    """Opens the ports where iptables filters. Where it does not, rules are only taken out."""
    active, done = False, Converged(False, [], [], set(), [], [])
    for version, command in _COMMANDS.items():
        table = _running(machine, command, done.native)
        opens = may_open and table is not None and table.filters
        active = active or opens
        openings = [opening for opening in request.openings if opening.applies_to(version)]
        if table and may_open and openings:
            done.warnings.extend(_closed_by_guards(table, command, openings))
            done.drops.extend(_drops(table, version, openings))
        # The saved rules go first: if the run is killed, a reboot does not bring back a port that was closed.
        saved = False
        for path in SAVED_FILES[version]:
            text = machine.read(path) or ""
            edited = edit_saved(text, path, request, version, opens)
            if edited:
                saved = True
                done.changes.append(edited[1])
                if edited[0] != text and not request.check:
                    machine.write(path, edited[0])
        if table is None:
            continue
        done.managed.add(version)
        edit = _plan(table, command, request, version, opens)
        done.changes.append(edit.change)
        commands = _commands(table, edit, chain_of(request.owner))
        if commands and not request.check:
            # One transaction, which leaves every other rule and counter as it is.
            machine.run([command + "-restore", "-w", "--noflush"], "\n".join(["*filter", *commands, "COMMIT\n"]))
        if opens and edit.needs_chain and not saved:
            files = " or ".join(SAVED_FILES[version])
            done.warnings.append(f"{command} has no saved rules in {files}, so berth's last only until the next reboot")
    return done._replace(filters=active)


def _running(machine: Machine, command: str, native: List[str]) -> Optional[Table]:
    status, output = machine.attempt([command, "-w", "-S"])
    if _NATIVE.search(output):
        native.append(command)
        return None
    if status == NOT_INSTALLED or (status and _FAMILY_MISSING.search(output)):
        return None
    if status:
        raise HostError(f"`{command} -S` failed with status {status}: {output.strip()}")
    return Table(output.splitlines())


def _closed_by_guards(table: Table, command: str, openings: Sequence[Opening]) -> List[str]:
    """Warns of the chains that berth will not go round, where they keep a port closed."""
    unreached = table.unreached_guard()
    if unreached:
        return [
            f"{command}: the jump to {unreached.target} comes after the rule that denies the rest, so an opening would "
            "bypass that chain, and berth adds none. Move the jump before that rule"
        ]
    warnings = []
    for guard in (rule for rule in table.guards if not PLUGIN.match(rule.target)):
        closed = [opening for opening in openings if is_closed(table.below(guard), opening)]
        if closed:
            rules = "; ".join(dict.fromkeys(f"{command} -I {guard.target} {_match(one)} -j ACCEPT" for one in closed))
            warnings.append(
                f"{command}: the chain {guard.target} may deny a port, and berth does not go round a chain that holds "
                f"a policy. If it is your own, run `{rules}`"
            )
    return warnings


def _drops(table: Table, version: int, openings: Sequence[Opening]) -> List[Drop]:
    """Returns the openings that stay closed because a plugin's chain comes after the site's denial."""
    guard, denial, command = table.unreached_guard(), table.first_denial(), _COMMANDS[version]
    if not (guard and denial):
        return []
    closed, position = [one for one in openings if table.turns_away(one)], table.input.index(denial) + 1
    rules = "; ".join(f"{command} -I INPUT {position} {_match(one)} -j ACCEPT" for one in closed)
    fix = (
        f"Move the jump to {guard.target} before that rule, so that berth can open ports behind it. "
        f"Or, to bypass that chain, run `{rules}` and save the rules"
    )
    return [Drop(one, version, f"rule {position} of the {command} chain INPUT", fix) for one in closed]


def _plan(table: Table, place: str, request: FirewallRequest, version: int, opens: bool) -> _Edit:
    chain = chain_of(request.owner)
    opens = opens and not table.unreached_guard()
    mark = f"berth_{request.owner}"
    # iptables quotes a comment or not, depending on its version and the characters in it.
    ours = [rule for rule in table.chains.get(chain, ()) if f" --comment {mark} " in rule.text.replace('"', "")]
    have = [rule.text.replace('"', "") for rule in ours]
    asked = dict.fromkeys(_text(opening, chain, mark) for opening in request.openings if opening.applies_to(version))
    present = set(have)
    closing = {_text(opening, chain, mark) for opening in request.closings}
    unwanted = (present if request.prune else closing) - set(asked)
    remove = [rule for rule, text in zip(ours, have) if text in unwanted]
    add = [text for text in asked if opens and text not in present]
    after = [text for text in have if text not in unwanted] + add
    # Someone else's rule in the chain keeps the chain, and the way to it.
    needs_chain = bool(add) or len(table.chains.get(chain, ())) > len(remove)

    jump = f"-A INPUT -j {chain}"
    jumps = [rule for rule in table.input if rule.text == jump]
    denial = table.first_denial()
    shadowed = bool(jumps and denial and denial.line < jumps[0].line and denial.target != chain)
    # An earlier release, or a plugin that came later, may have left the jump ahead of that plugin's.
    overtakes = bool(jumps) and any(
        jumps[0].line < guard.line and not (denial and denial.line < guard.line) for guard in table.guards
    )
    insert = bool(after) and (overtakes or (opens and (not jumps or shadowed)))
    if insert or not needs_chain:
        remove.extend(jumps)
    fault = " (too late)" if shadowed else " (too early)" if overtakes else ""
    frame_before = ["-N " + chain] * table.declares(chain) + [jump + fault] * len(jumps)
    frame_after = ["-N " + chain, jump] if insert else frame_before if needs_chain else []
    found = [opening for opening in request.openings if _text(opening, chain, mark) in present]
    change = RuleChange(place, frame_before + have, frame_after + after, found)
    return _Edit(remove, add, jump if insert else None, denial, needs_chain, change)


def _text(opening: Opening, chain: str, mark: str) -> str:
    """Returns the rule as iptables prints it."""
    return f"-A {chain} {_match(opening)} -m comment --comment {mark} -j ACCEPT"


def _match(opening: Opening) -> str:
    source = f"-s {opening.source} " if opening.source and not opening.source.endswith("/0") else ""
    ports = format_range(opening.first, opening.last, ":")
    return f"{source}-p {opening.protocol} -m {opening.protocol} --dport {ports}"


def _commands(table: Table, edit: _Edit, chain: str) -> List[str]:
    declared = table.declares(chain)
    commands = ["-N " + chain] if edit.needs_chain and not declared else []
    commands.extend("-D" + rule.text[2:] for rule in edit.remove)
    commands.extend(edit.add)
    if edit.jump and edit.jump_before:
        kept = [rule for rule in table.input if rule not in edit.remove]
        commands.append(f"-I INPUT {kept.index(edit.jump_before) + 1} -j {chain}")
    elif edit.jump:
        commands.append(edit.jump)
    if declared and not edit.needs_chain:
        commands.append("-X " + chain)
    return commands


def edit_saved(
    text: str, path: str, request: FirewallRequest, version: int, opens: bool
) -> Optional[Tuple[str, RuleChange]]:
    """Returns the file with berth's lines changed and every other line as it was. None when it has no filter table."""
    found = re.search(r"(?ms)^\*filter[ \t\r]*\n(.*?)^COMMIT", text)
    if not found:
        return None
    chain = chain_of(request.owner)
    table = Table(found.group(1).splitlines(True))
    edit = _plan(table, path, request, version, opens)
    lines = list(table.lines)
    for rule in edit.remove:
        lines[rule.line] = ""
    lines.append("".join(rule + "\n" for rule in edit.add))
    if edit.jump:
        at = edit.jump_before.line if edit.jump_before else -1
        lines[at] = edit.jump + "\n" + lines[at]
    if not edit.needs_chain:
        lines = [line for line in lines if not line.startswith(f":{chain} ")]
    elif not table.declares(chain):
        after_chains = max((number + 1 for number, line in enumerate(lines) if line.startswith(":")), default=0)
        lines.insert(after_chains, f":{chain} - [0:0]\n")
    return text[: found.start(1)] + "".join(lines) + text[found.end(1) :], edit.change
