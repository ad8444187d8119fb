"""Finds the ports that a ruleset written for nftables would drop, and the rules that would open them.

berth adds none itself. An accept in a table of its own would not outweigh another table's drop, and a rule put into
the owner's table is gone with the next `nft -f`.
"""

import ipaddress
import json
import re
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional, Sequence, Set, Tuple

from ._firewall_rules import Drop, Opening
from ._machine import Machine
from ._port_ranges import format_range

Json = Dict[str, Any]
_Key = Tuple[str, str, str]  # family, table, and the name of a chain or set

_FAMILIES = {"ip": (4,), "ip6": (6,), "inet": (4, 6)}
_PROTOCOL_NUMBERS = {"tcp": 6, "udp": 17, "sctp": 132}
_VERDICTS = ("accept", "drop", "reject", "return", "jump", "goto")
_WITHOUT_EFFECT = ("counter", "log", "comment", "mangle", "notrack")
_DROPPING_BLOCK = re.compile(r"(?:jump|goto) \{\n(?:\s*(?:limit|log|counter) .*\n)*\s*(?:counter .*)?(?:drop|reject)\b")
_BOUNDS: Dict[str, Callable[[int], List[int]]] = {
    "<": lambda port: [0, port - 1],
    "<=": lambda port: [0, port],
    ">": lambda port: [port + 1, 65535],
    ">=": lambda port: [port, 65535],
}
# How sure it is that a rule matches a new connection.
_NO, _MAYBE, _BY_INTERFACE, _YES = range(4)


class _Packet(NamedTuple):
    version: int
    protocol: str
    port: int
    source: str  # a network; empty for anywhere


class _Verdict(NamedTuple):
    drops: bool
    chain: _Key
    handle: Optional[int]  # of the rule; None for the chain's policy


class Ruleset:
    """The output of `nft -j list ruleset`."""

    def __init__(self, items: Sequence[Json]) -> None:
        self.input_chains: Dict[_Key, str] = {}  # with their policies
        self._rules: Dict[_Key, List[Json]] = {}
        self._sets: Dict[_Key, List[Any]] = {}
        for kind, item in (pair for entry in items for pair in entry.items()):
            key = (item.get("family"), item.get("table"), item.get("chain" if kind == "rule" else "name"))
            if kind == "chain" and item.get("hook") == "input" and item.get("family") in _FAMILIES:
                self.input_chains[key] = item.get("policy", "accept")
            elif kind == "rule":
                self._rules.setdefault(key, []).append(item)
            elif kind in ("set", "map"):
                self._sets[key] = item.get("elem", [])

    @property
    def has_rules_of_berth(self) -> bool:
        return any(chain.startswith("BERTH-") for _, _, chain in self._rules)

    def has_iptables_rules(self, chain: _Key) -> bool:
        """Tells whether the chain's table holds extensions of iptables, which nft does not show."""
        rules = (rule for key, found in self._rules.items() if key[:2] == chain[:2] for rule in found)
        return any("xt" in part for rule in rules for part in rule.get("expr", ()) if isinstance(part, dict))

    def dropper(self, chain: _Key, packet: _Packet) -> Optional[_Verdict]:
        """Returns where this base chain drops the packet, if it does."""
        verdict = self._walk(chain, packet, ()) or _Verdict(self.input_chains[chain] == "drop", chain, None)
        return verdict if verdict.drops else None

    def _walk(self, chain: _Key, packet: _Packet, callers: Tuple[_Key, ...], doubt: bool = False) -> Optional[_Verdict]:
        """Follows a packet through a chain, and returns the verdict if there is one.

        A rule that may or may not match counts only if it accepts this very port: its author has then decided.
        """
        for rule in self._rules.get(chain, ()) if chain not in callers else ():
            for sureness, names_port, statement in self._outcomes(chain, rule, packet):
                ((verb, argument),) = statement.items()
                is_sure = sureness == _YES
                if verb == "accept" and (names_port or (is_sure and not doubt)):
                    return _Verdict(False, chain, rule.get("handle"))
                if verb in ("drop", "reject") and sureness >= _BY_INTERFACE:
                    return _Verdict(True, chain, rule.get("handle"))
                if verb in ("jump", "goto"):
                    target = (chain[0], chain[1], argument.get("target"))
                    verdict = self._walk(target, packet, (*callers, chain), doubt or not is_sure)
                    if verdict and (sureness >= _BY_INTERFACE or not verdict.drops):
                        # A chain written in braces has no name to add a rule to.
                        is_named = not target[2].startswith("__chain")
                        return verdict if is_named else _Verdict(verdict.drops, chain, rule.get("handle"))
                if verb in ("return", "goto") and is_sure:
                    return None
        return None

    def _outcomes(self, chain: _Key, rule: Json, packet: _Packet) -> Iterator[Tuple[int, bool, Json]]:
        """Yields each verdict that the rule may give, how surely, and whether the rule names the packet's port."""
        sureness, names_port = _YES, False
        for statement in rule.get("expr", ()):
            ((verb, argument),) = _as_json(statement).items()
            if verb == "match":
                sureness = min(sureness, self._comparison(chain, argument, packet))
                names_port = names_port or (_names_port(argument["left"]) and argument.get("op") != "!=")
            elif verb == "vmap":
                for value, verdict in self._elements(chain, argument["data"]):
                    match = min(sureness, self._match(chain, argument["key"], value, packet))
                    if match:
                        yield match, names_port or _names_port(argument["key"]), verdict
            elif verb in _VERDICTS:
                yield sureness, names_port, {verb: argument}
            # New connections mostly stay below a rate limit.
            elif verb not in _WITHOUT_EFFECT and not (verb == "limit" and not argument.get("inv")):
                sureness = min(sureness, _MAYBE)
            if not sureness:
                return

    def _comparison(self, chain: _Key, match: Json, packet: _Packet) -> int:
        left, right, operator = match["left"], match["right"], match.get("op", "==")
        if _is_for_other_packets(left, packet):
            return _NO
        if operator in _BOUNDS and _names_port(left) and isinstance(right, int):
            right, operator = {"range": _BOUNDS[operator](right)}, "=="
        sureness = self._match(chain, left, right, packet) if operator in ("==", "!=", "in") else _MAYBE
        return {_YES: _NO, _NO: _YES}.get(sureness, sureness) if operator == "!=" else sureness

    def _match(self, chain: _Key, left: Json, right: Any, packet: _Packet) -> int:
        if _is_for_other_packets(left, packet):
            return _NO
        values = self._elements(chain, right)
        if "concat" in left:
            parts = (zip(left["concat"], _plain(value)["concat"]) for value in values)
            return max((min(self._match(chain, *pair, packet) for pair in pairs) for pairs in parts), default=_NO)
        values = [_plain(value) for value in values]
        payload = left.get("payload", {})
        field = payload.get("field") or left.get("meta", {}).get("key") or left.get("ct", {}).get("key")
        if field in ("iif", "iifname"):
            return _NO if values == ["lo"] else _BY_INTERFACE
        if field == "dport":
            found = any(low <= packet.port <= high for low, high in map(_port_range, values))
        elif field in ("l4proto", "protocol", "nexthdr") and left != {"meta": {"key": "protocol"}}:
            found = packet.protocol in values or _PROTOCOL_NUMBERS[packet.protocol] in values
        elif field == "state":
            found = "new" in values
        elif field == "nfproto":
            found = f"ipv{packet.version}" in values
        elif field == "saddr" and packet.source:
            source = ipaddress.ip_network(packet.source)
            found = any(_covers(value, source) for value in values)
        else:
            return _MAYBE
        return _YES if found else _NO

    def _elements(self, chain: _Key, value: Any) -> List[Any]:
        if isinstance(value, str) and value.startswith("@"):
            return self._sets.get((chain[0], chain[1], value[1:]), [])
        found = value.get("set", value) if isinstance(value, dict) else value
        return found if isinstance(found, list) else [found]


class Review(NamedTuple):
    filters: bool
    warnings: List[str]
    drops: List[Drop]


def review(machine: Machine, openings: Sequence[Opening], by_iptables: Set[int]) -> Optional[Review]:
    """Judges the openings against the native ruleset.

    Returns None if `nft` cannot say. The result is whether native rules filter, and a warning for each chain that drops
    an opening.

    `by_iptables` has the IP versions whose filter table iptables can manage.
    """
    status, output = machine.attempt(["sh", "-c", "nft -j list ruleset 2>/dev/null"])
    try:
        items = json.loads(output)["nftables"]
        return None if status else _judge(Ruleset(items), openings, by_iptables)
    except (AttributeError, KeyError, TypeError, ValueError):  # no `nft`, one without JSON, or a form that is new
        return None


def _judge(ruleset: Ruleset, openings: Sequence[Opening], by_iptables: Set[int]) -> Review:
    managed = [("ip" if version == 4 else "ip6", "filter", "INPUT") for version in by_iptables]
    chains = [chain for chain in ruleset.input_chains if chain[1] != "firewalld" and chain not in managed]
    dropped: Dict[_Verdict, List[Opening]] = {}
    for chain in chains:
        for opening in openings:
            for verdict in _droppers(ruleset, chain, opening):
                dropped.setdefault(verdict, []).append(opening)
    drops = [
        Drop(one, _version(verdict.chain, one), _chain_text(verdict), _fix(verdict, found))
        for verdict, found in dropped.items()
        for one in found
    ]
    filters = bool(dropped) or any(ruleset.dropper(c, _Packet(_FAMILIES[c[0]][0], "tcp", 1, "")) for c in chains)
    mixed = [chain for chain in chains if chain[1] == "filter" and ruleset.has_iptables_rules(chain)]
    warnings = [_warning(verdict, found) for verdict, found in dropped.items()]
    for family, table, _ in mixed if openings or ruleset.has_rules_of_berth else ():
        warnings.append(
            f"the table {family} {table} mixes rules of iptables and of nftables, so berth can neither judge it nor "
            f"change its own rules there. Move the native rules to a table of their own"
            + (f", or see that it opens {_ports_text(openings)}" if openings else "")
        )
    return Review(filters or bool(mixed), warnings, drops)


def _droppers(ruleset: Ruleset, chain: _Key, opening: Opening) -> List[_Verdict]:
    """Returns the verdicts by which a chain drops an opening.

    Judges by IPv4 where the chain has both families: a ruleset that opens only that one is taken to mean it.
    """
    versions = [version for version in _FAMILIES[chain[0]] if opening.applies_to(version)][:1]
    ports = range(opening.first, opening.last + 1)
    packets = (_Packet(version, opening.protocol, port, opening.source) for version in versions for port in ports)
    return list(dict.fromkeys(filter(None, (ruleset.dropper(chain, packet) for packet in packets))))


def _version(chain: _Key, opening: Opening) -> int:
    return next(version for version in _FAMILIES[chain[0]] if opening.applies_to(version))


def _chain_text(verdict: _Verdict) -> str:
    return "the nftables chain " + " ".join(verdict.chain)


def _ports_text(openings: Sequence[Opening]) -> str:
    return ", ".join(dict.fromkeys(f"{format_range(one.first, one.last)}/{one.protocol}" for one in openings))


def _warning(verdict: _Verdict, openings: Sequence[Opening]) -> str:
    cause = f"{_chain_text(verdict)} drops {_ports_text(openings)}, and berth does not change a native ruleset"
    return f"{cause}. {_fix(verdict, openings)}"


def _fix(verdict: _Verdict, openings: Sequence[Opening]) -> str:
    place = " ".join(verdict.chain)
    command = f"add rule {place}" if verdict.handle is None else f"insert rule {place} position {verdict.handle}"
    sources: Dict[Tuple[str, str, str], List[str]] = {}
    for opening in openings:
        family = "" if not opening.source else "ip6" if ":" in opening.source else "ip"
        key = (opening.protocol, format_range(opening.first, opening.last), family)
        sources.setdefault(key, []).append(opening.source)
    rules = [
        (f"{family} saddr {{ {', '.join(networks)} }} " if family else "") + f"{protocol} dport {ports} accept"
        for (protocol, ports, family), networks in sources.items()
    ]
    commands = "; ".join(f"{command} {rule}" for rule in rules)
    return f"Run `nft '{commands}'`, and add the same rules to the file that is loaded at boot"


def _is_for_other_packets(left: Json, packet: _Packet) -> bool:
    """Tells whether a match is on another protocol's header.

    A field of a header, such as `udp dport`, matches only packets that have that header.
    """
    header = left.get("payload", {}).get("protocol")
    return header not in (None, "th", "ether", packet.protocol, "ip" if packet.version == 4 else "ip6")


def _as_json(statement: Any) -> Json:
    """Returns a statement as JSON. nft prints as text what it has no JSON for, such as a chain written in braces."""
    if isinstance(statement, dict):
        return statement
    return {"drop" if _DROPPING_BLOCK.match(statement) else "unknown": None}


def _plain(value: Any) -> Any:
    """Returns an element without its comment or timeout."""
    return value["elem"]["val"] if isinstance(value, dict) and "elem" in value else value


def _names_port(left: Json) -> bool:
    return any(part.get("payload", {}).get("field") == "dport" for part in left.get("concat", [left]))


def _port_range(value: Any) -> Tuple[int, int]:
    low, high = value.get("range", (0, -1)) if isinstance(value, dict) else (value, value)
    return (low, high) if isinstance(low, int) and isinstance(high, int) else (0, -1)


def _covers(value: Any, source: Any) -> bool:
    if isinstance(value, dict) and "prefix" in value:
        network = ipaddress.ip_network("{addr}/{len}".format(**value["prefix"]), strict=False)
        ends = [network[0], network[-1]]
    else:
        ends = [ipaddress.ip_address(text) for text in (value["range"] if isinstance(value, dict) else (value, value))]
    return ends[0].version == source.version and bool(ends[0] <= source[0] and source[-1] <= ends[1])
