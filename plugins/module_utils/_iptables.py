"""Openings in iptables and ip6tables: a chain for each owner, in the kernel and in the file that is loaded at boot."""

import hashlib
import re
from typing import Dict, List, NamedTuple, Optional, Sequence, Set, Tuple

from ._firewall_rules import Change, Opening, Request
from ._machine import NOT_INSTALLED, HostError, Machine
from ._port_ranges import format_range

_COMMANDS = {4: "iptables", 6: "ip6tables"}
# iptables-services, iptables-persistent
SAVED_FILES = {
    4: ("/etc/sysconfig/iptables", "/etc/iptables/rules.v4"),
    6: ("/etc/sysconfig/ip6tables", "/etc/iptables/rules.v6"),
}

_RULE = re.compile(r"\s*(?:\[\d+:\d+\]\s*)?(-A (\S+)\s.*?)\s*\Z")
_COMMENT = re.compile(r' --comment (?:"(?:[^"\\]|\\.)*"|\S+)')
_TARGET = re.compile(r" (?:-j|-g|--jump|--goto) (\S+)")
# A rule that turns away certain senders, or broken packets, keeps its say over berth's ports.
_BLOCKLIST = re.compile(r"(?<!!) (?:(?:-s|--source) (?!\S+/0 )|--src-range |--match-set |--(?:ct)?state INVALID )")
_FAMILY_MISSING = re.compile(r"Table does not exist|not supported")


class _Rule(NamedTuple):
    line: int
    chain: str
    target: str
    text: str


class Table:
    """The filter table, as lines of `iptables -S` or of a saved file."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.chains: Dict[str, List[_Rule]] = {}
        for number, line in enumerate(lines):
            found = _RULE.match(line)
            if found:
                target = _TARGET.search(_COMMENT.sub("", line))
                rule = _Rule(number, found.group(2), target.group(1) if target else "", found.group(1))
                self.chains.setdefault(rule.chain, []).append(rule)
        self.input = self.chains.get("INPUT", [])

    @property
    def filters(self) -> bool:
        drops = any(
            line.split()[:3] == ["-P", "INPUT", "DROP"] or line.startswith(":INPUT DROP") for line in self.lines
        )
        return drops or self.first_denial() is not None

    def first_denial(self) -> Optional[_Rule]:
        seen: Set[str] = set()
        return next((rule for rule in self.input if self._denies(rule, seen)), None)

    def declares(self, chain: str) -> bool:
        return any(line.rstrip() == "-N " + chain or line.startswith(f":{chain} ") for line in self.lines)

    def _denies(self, rule: _Rule, seen: Set[str]) -> bool:
        # Kubernetes drops marked packets on every node, firewall or not.
        if rule.target in seen or rule.target.startswith("KUBE-") or _BLOCKLIST.search(_COMMENT.sub("", rule.text)):
            return False
        if rule.target in ("DROP", "REJECT"):
            return True
        seen.add(rule.target)
        return any(self._denies(inner, seen) for inner in self.chains.get(rule.target, ()))


class _Edit(NamedTuple):
    """What one table needs."""

    remove: List[_Rule]
    add: List[str]  # to the owner's chain
    jump: Optional[str]  # to put into INPUT
    jump_before: Optional[_Rule]  # None: at the end
    needs_chain: bool
    change: Change


def chain_of(owner: str) -> str:
    # A chain's name has at most 28 characters; an owner's may have 63.
    return "BERTH-" + hashlib.sha256(owner.encode()).hexdigest()[:16].upper()


def converge(machine: Machine, request: Request, may_open: bool) -> Tuple[bool, List[Change], List[str]]:
    """Whether iptables filters, the changes, and warnings. Where it does not filter, rules are only taken out."""
    active, changes, warnings = False, [], []
    for version, command in _COMMANDS.items():
        table = _running(machine, command)
        opens = may_open and table is not None and table.filters
        active = active or opens
        # The saved rules go first: if the run is killed, a reboot does not bring back a port that was closed.
        saved = False
        for path in SAVED_FILES[version]:
            text = machine.read(path) or ""
            edited = edit_saved(text, path, request, version, opens)
            if edited:
                saved = True
                changes.append(edited[1])
                if edited[0] != text and not request.check:
                    machine.write(path, edited[0])
        if table is None:
            continue
        edit = _plan(table, command, request, version, opens)
        changes.append(edit.change)
        commands = _commands(table, edit, chain_of(request.owner))
        if commands and not request.check:
            # One transaction, which leaves every other rule and counter as it is.
            machine.run([command + "-restore", "-w", "--noflush"], "\n".join(["*filter", *commands, "COMMIT\n"]))
        if opens and edit.needs_chain and not saved:
            files = " or ".join(SAVED_FILES[version])
            warnings.append(f"{command} has no saved rules in {files}, so berth's last only until the next reboot")
    return active, changes, warnings


def _running(machine: Machine, command: str) -> Optional[Table]:
    status, output = machine.attempt([command, "-w", "-S"])
    if status == NOT_INSTALLED or (status and _FAMILY_MISSING.search(output)):
        return None
    if status:
        raise HostError(f"`{command} -S` failed with status {status}: {output.strip()}")
    return Table(output.splitlines())


def _plan(table: Table, place: str, request: Request, version: int, opens: bool) -> _Edit:
    chain = chain_of(request.owner)
    mark = f"berth_{request.owner}"
    # iptables quotes a comment or not, depending on its version and the characters in it.
    ours = [rule for rule in table.chains.get(chain, ()) if f" --comment {mark} " in rule.text.replace('"', "")]
    have = [rule.text.replace('"', "") for rule in ours]
    asked = dict.fromkeys(_text(opening, chain, mark) for opening in request.openings if opening.applies_to(version))
    present = set(have)
    remove = [rule for rule, text in zip(ours, have) if request.prune and text not in asked]
    add = [text for text in asked if opens and text not in present]
    after = [text for text in have if text in asked or not request.prune] + add
    # Someone else's rule in the chain keeps the chain, and the way to it.
    needs_chain = bool(add) or len(table.chains.get(chain, ())) > len(remove)

    jump = f"-A INPUT -j {chain}"
    jumps = [rule for rule in table.input if rule.text == jump]
    denial = table.first_denial()
    shadowed = bool(jumps and denial and denial.line < jumps[0].line and denial.target != chain)
    insert = opens and bool(after) and (not jumps or shadowed)
    if insert or not needs_chain:
        remove.extend(jumps)
    frame_before = ["-N " + chain] * table.declares(chain) + [jump + (" (too late)" if shadowed else "")] * len(jumps)
    frame_after = ["-N " + chain, jump] if insert else frame_before if needs_chain else []
    change = Change(place, frame_before + have, frame_after + after)
    return _Edit(remove, add, jump if insert else None, denial, needs_chain, change)


def _text(opening: Opening, chain: str, mark: str) -> str:
    """The rule as iptables prints it."""
    source = f" -s {opening.source}" if opening.source and not opening.source.endswith("/0") else ""
    match = f"-p {opening.protocol} -m {opening.protocol} --dport {format_range(opening.first, opening.last, ':')}"
    return f"-A {chain}{source} {match} -m comment --comment {mark} -j ACCEPT"


def _commands(table: Table, edit: _Edit, chain: str) -> List[str]:
    declared = table.declares(chain)
    commands = ["-N " + chain] if edit.needs_chain and not declared else []
    commands.extend("-D" + rule.text[2:] for rule in edit.remove)
    commands.extend(edit.add)
    if edit.jump and edit.jump_before:
        commands.append(f"-I INPUT {table.input.index(edit.jump_before) + 1} -j {chain}")
    elif edit.jump:
        commands.append(edit.jump)
    if declared and not edit.needs_chain:
        commands.append("-X " + chain)
    return commands


def edit_saved(text: str, path: str, request: Request, version: int, opens: bool) -> Optional[Tuple[str, Change]]:
    """The file with berth's lines changed and every other line as it was. None when it has no filter table."""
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
