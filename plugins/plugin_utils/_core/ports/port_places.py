"""The places in a pod spec that set one port's number."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..model.sockets import Claim, as_port
from ..sockets.claims import sockets_in
from ..sockets.container_settings import Text
from ..sockets.listeners import Listener
from ..sockets.pod_ports import PodPorts


class PortPlaces:
    """The places in one pod that set a claim's number."""

    def __init__(self, pod: PodPorts, claim: Claim) -> None:
        same = [
            other for other in sockets_in(pod) if other.socket.port == claim.socket.port and not _is_same(other, claim)
        ]
        everyone = [claim, *same]
        carriers = {one: _carriers(pod, one, everyone) for one in everyone}
        texts = {one: texts_with_number(pod, carriers[one], claim.socket.port) for one in everyone}
        spots = {one: _spots(texts[one], carriers[one]) for one in everyone}
        self.pod, self.claim = pod, claim
        # One variable may open a number for both TCP and UDP. Such sockets can only move together.
        self.tied = [claim, *(other for other in same if spots[other] & spots[claim])]
        self.protocols = {one.socket.protocol for one in self.tied}
        # Other sockets on the same number, such as an exporter's on loopback behind a proxy on the node's address.
        self.staying = [one for one in same if one not in self.tied and one.socket.protocol in self.protocols]
        self.carriers = list({id(carrier): carrier for one in self.tied for carrier in carriers[one]}.values())
        self.texts = [text for one in self.tied for text in texts[one]]
        self.declared = [
            port
            for port in pod.declared
            if port.number == claim.socket.port
            and any(one.declared and one.socket.protocol == port.protocol for one in self.tied)
            and not any(other.declared and other.container == port.container for other in self.staying)
        ]


def is_forwarded(claim: Claim) -> bool:
    """Tells whether the node forwards the port: a hostPort without hostNetwork. The process keeps its number."""
    return claim.source.startswith("hostPort")


def texts_with_number(pod: PodPorts, mentions: Sequence[Listener], number: int) -> list[Text]:
    """Returns the texts in which the number of these flags and variables is written."""
    origins = (text for one in mentions if one.text for text in pod.settings[one.container].origins(one.text))
    return [text for text in origins if re.search(as_port(number), text.written)]


def _is_same(one: Claim, other: Claim) -> bool:
    return (one.name, one.socket, one.container) == (other.name, other.socket, other.container)


def _spots(texts: Sequence[Text], carriers: Sequence[Listener]) -> set[object]:
    """Returns the places that give a port its number: texts, and entries of the catalogue."""
    entries = {(one.container, one.known) for one in carriers if one.known}
    return {*entries, *((id(text.holder), text.key, text.start) for text in texts)}


def _carriers(pod: PodPorts, claim: Claim, everyone: Sequence[Claim]) -> list[Listener]:
    rivals = [other for other in everyone if other.socket[:2] == claim.socket[:2] and other != claim]
    found = [mention for mention in pod.mentions if _carries(mention, claim, rivals)]
    # A doubtful setting that happens to hold the number is the carrier only where there is no other.
    sure = [carrier for carrier in found if carrier.evidence != "possible"]
    return sure or [carrier for carrier in found if carrier.container == claim.container]


def _carries(mention: Listener, claim: Claim, rivals: Sequence[Claim]) -> bool:
    if mention.port != claim.socket.port or mention.protocol not in (None, claim.socket.protocol):
        return False
    if any(other.container == mention.container != claim.container for other in rivals):
        return False
    if any(other.container == mention.container for other in rivals):
        return claim.source.startswith(f"{mention.source} ") and mention.address in (None, claim.socket.address)
    return True


def rewrite(texts: Sequence[Text], pattern: str, number: int) -> None:
    """Writes the number into the texts, in place of the pattern's last group, or of all that it matches."""
    places = {
        (id(text.holder), text.key, text.start + found.start(found.re.groups)): (text, len(found[found.re.groups]))
        for text in texts
        for found in re.finditer(pattern, text.written)
    }
    # From the right, so that a longer number does not shift the places that are yet to come.
    for (_, key, start), (text, length) in sorted(places.items(), key=lambda place: -place[0][2]):
        value = text.holder[key]
        text.holder[key] = f"{value[:start]}{number}{value[start + length :]}" if isinstance(value, str) else number
