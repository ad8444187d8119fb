"""Reads an iptables filter table: whether it filters, and where an opening overtakes nobody's policy."""

import re
from typing import Dict, List, NamedTuple, Optional, Sequence, Set

from ._firewall_rules import Opening

_RULE = re.compile(r"\s*(?:\[\d+:\d+\]\s*)?(-A (\S+)\s.*?)\s*\Z")
_COMMENT = re.compile(r' --comment (?:"(?:[^"\\]|\\.)*"|\S+)')
_TARGET = re.compile(r" (?:-j|-g|--jump|--goto) (\S+)")
# A rule that turns away certain senders, or broken packets, keeps its say over berth's ports.
_BLOCKLIST = re.compile(r"(?<!!) (?:(?:-s|--source) (?!\S+/0 )|--src-range |--match-set |--(?:ct)?state INVALID )")
_SOURCE = re.compile(r"(?<!!) (?:-s|--source) \S+")
_DENIALS = ("DROP", "REJECT")
PLUGIN = re.compile(r"cali-|f2b-|fail2ban-|(?:OLD_)?CILIUM_|(?:KUBE|WEAVE|ANTREA|FLANNEL|OPENSHIFT|OVN|CNI|AZURE|AWS)-")
# kube-proxy's and the kubelet's chains hold no policy. kube-router's do.
_SERVICE_CHAIN = re.compile(r"KUBE-(?!ROUTER|NWPLCY|POD-FW)")
_POLICY = re.compile(r" (?:--mark|--match-set|--queue-num|-j (?:MARK|CONNMARK|NFQUEUE|NFLOG|RETURN))\b")
_EVERYONE = re.compile(
    r"-A \S+(?: (?:! )?-i \S+| -p tcp| -m (?:tcp|state|conntrack)| --(?:ct)?state (?:INVALID,)?NEW\S*)* -[jg] "
)
_PORTS = re.compile(r" -p (\w+) .*(?<!!) --dports? ([\d:,]+)")


class Rule(NamedTuple):
    line: int
    chain: str
    target: str
    text: str


class Table:
    """The filter table, as lines of `iptables -S` or of a saved file."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.chains: Dict[str, List[Rule]] = {}
        for number, line in enumerate(lines):
            found = _RULE.match(line)
            if found:
                target = _TARGET.search(_COMMENT.sub("", line))
                rule = Rule(number, found.group(2), target.group(1) if target else "", found.group(1))
                self.chains.setdefault(rule.chain, []).append(rule)
        self.input = self.chains.get("INPUT", [])

    @property
    def filters(self) -> bool:
        drops = any(
            line.split()[:3] == ["-P", "INPUT", "DROP"] or line.startswith(":INPUT DROP") for line in self.lines
        )
        return drops or self.first_denial() is not None

    def first_denial(self) -> Optional[Rule]:
        """Returns the rule that berth's jump must come before: the site's first denial after any plugin's chain."""
        denials = [rule for rule in self.input if self._denies(rule, set())]
        closing = next((rule for rule in denials if self._closes(rule, set())), None)
        guards = [rule.line for rule in self.guards if not closing or rule.line < closing.line]
        return next((rule for rule in denials if rule.line > max(guards, default=-1)), None)

    @property
    def guards(self) -> List[Rule]:
        """The rules of INPUT that hand packets to a plugin, or to a chain that picks among them."""
        return [rule for rule in self.input if self._is_guard(rule)]

    def unreached_guard(self) -> Optional[Rule]:
        """Returns a plugin's policy behind the site's denial. An opening before that denial would go round it."""
        denial = self.first_denial()
        behind = [rule for rule in self.guards if denial and rule.line > denial.line]
        policies = (rule for rule in behind if not _SERVICE_CHAIN.match(rule.target) and " -i " not in rule.text)
        return next((rule for rule in policies if self._decides(rule)), None)

    def declares(self, chain: str) -> bool:
        return any(line.rstrip() == "-N " + chain or line.startswith(f":{chain} ") for line in self.lines)

    def below(self, rule: Rule) -> List[Rule]:
        """Returns the rule, and those of every chain that it leads to."""
        found, seen = [rule], set()
        for each in found:
            if each.target not in seen:
                seen.add(each.target)
                found.extend(self.chains.get(each.target, ()))
        return found

    def turns_away(self, opening: Opening) -> bool:
        """Tells whether the site's own rules deny the port. A rule that admits some senders counts as opening it."""
        rules = [
            rule._replace(text=_SOURCE.sub("", rule.text)) if rule.target == "ACCEPT" else rule
            for entry in self.input
            if not self._is_guard(entry)
            for rule in self._in_order(entry, set())
        ]
        return is_closed(rules, opening)

    def _in_order(self, rule: Rule, seen: Set[str]) -> List[Rule]:
        """Returns the rules that a packet meets in this rule's place."""
        if rule.target not in self.chains or rule.target in seen:
            return [rule]
        return [each for inner in self.chains[rule.target] for each in self._in_order(inner, seen | {rule.target})]

    def _is_guard(self, rule: Rule) -> bool:
        if rule.target.startswith("BERTH-") or rule.target == "ACCEPT":
            return False
        if PLUGIN.match(rule.target) or rule.target == "NFQUEUE":
            return True
        if rule.target not in self.chains:
            return rule.target in _DENIALS and " --mark " in rule.text
        # Whatever its name, only a plain list that ends in turning everyone away is the site's firewall.
        below = self.below(rule)
        is_plain = not any(PLUGIN.match(each.target) or _POLICY.search(_bare(each)) for each in below)
        return self._decides(rule) and not (is_plain and self._closes(rule, set()))

    def _decides(self, rule: Rule) -> bool:
        return any(each.target in (*_DENIALS, "NFQUEUE") for each in self.below(rule))

    def _denies(self, rule: Rule, seen: Set[str]) -> bool:
        if rule.target in seen or _BLOCKLIST.search(_bare(rule)) or (rule.chain == "INPUT" and self._is_guard(rule)):
            return False
        if rule.target in _DENIALS:
            return True
        seen.add(rule.target)
        return any(self._denies(inner, seen) for inner in self.chains.get(rule.target, ()))

    def _closes(self, rule: Rule, seen: Set[str]) -> bool:
        """Tells whether it turns away every new connection that gets this far."""
        if rule.target in seen or not _EVERYONE.match(_bare(rule)):
            return False
        inner = self.chains.get(rule.target, ())
        return rule.target in _DENIALS or any(self._closes(each, seen | {rule.target}) for each in inner)


def _bare(rule: Rule) -> str:
    return re.sub(r" -m comment\b", "", _COMMENT.sub("", rule.text))


def is_closed(rules: Sequence[Rule], opening: Opening) -> bool:
    """Tells whether the first rule that names the port, or applies to everyone, is a denial."""
    for rule in rules:
        named = _PORTS.search(_bare(rule))
        ranges = [part.split(":") for part in named.group(2).split(",")] if named else []
        covers = any(int(ends[0] or 0) <= opening.first <= int(ends[-1] or 65535) for ends in ranges)
        if named and covers and named.group(1) == opening.protocol and not _BLOCKLIST.search(rule.text):
            return rule.target in _DENIALS
        if rule.target in _DENIALS and _EVERYONE.match(_bare(rule)):
            return True
    return False
