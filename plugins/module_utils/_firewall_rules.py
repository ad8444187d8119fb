"""The openings that a user asks for, whatever the firewall."""

import ipaddress
from typing import Any, Dict, Iterable, List, Mapping, NamedTuple, Sequence, Set

from ._machine import HostError
from ._port_ranges import format_range, parse_range


class Opening(NamedTuple):
    first: int
    last: int
    protocol: str
    source: str  # a network; empty for anywhere

    def applies_to(self, version: int) -> bool:
        return not self.source or (":" in self.source) == (version == 6)


class Drop(NamedTuple):
    """An opening that a rule which berth does not change keeps closed."""

    opening: Opening
    version: int  # of IP
    rule: str
    fix: str


class FirewallRequest(NamedTuple):
    owner: str
    openings: Sequence[Opening]
    prune: bool
    check: bool
    closings: Sequence[Opening] = ()  # to take out even without `prune`, unless they are among the openings


class RuleChange(NamedTuple):
    """berth's rules in one place, such as the running firewall or its saved form."""

    place: str
    before: Sequence[str]
    after: Sequence[str]
    found: Sequence[Opening]  # those asked for that the owner had there already


def parse_rules(rules: Iterable[Mapping[str, Any]], option: str = "rules") -> List[Opening]:
    openings: Set[Opening] = set()
    for index, rule in enumerate(rules):
        try:
            # An empty list admits nobody. Only a rule without the key admits everybody.
            sources = [""] if rule.get("sources") is None else [_network(text) for text in rule["sources"]]
            ranges = [parse_range(text) for text in rule["ports"]]
        except ValueError as error:
            raise HostError(f"{option}[{index}]: {error}") from None
        protocol = rule["protocol"].lower()
        openings.update(Opening(first, last, protocol, source) for first, last in ranges for source in sources)
    return sorted(openings)


def as_rule(opening: Opening) -> Dict[str, Any]:
    """Returns the rule that `parse_rules` reads as this opening."""
    sources = {"sources": [opening.source]} if opening.source else {}
    return {"ports": [format_range(opening.first, opening.last)], "protocol": opening.protocol, **sources}


def _network(text: str) -> str:
    # Python keeps an IPv6 scope, which may be any text and which no firewall takes.
    if "%" in text:
        raise ValueError(f"{text!r} does not appear to be an IPv4 or IPv6 network")
    return str(ipaddress.ip_network(text.strip(), strict=False))
