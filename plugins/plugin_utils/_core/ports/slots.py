"""Slots: the one place where berth keeps the number of each port that it writes into a workload."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..model.fix_lines import entry_at
from ..model.sockets import ANY_V4, Claim, PortOrigin, Socket
from ..model.workload import Workload

# Where assignment looks, in order of preference.
PortPool = tuple[range, ...]
OPERATOR_POOL: PortPool = (range(9000, 10000),)
LOOPBACK_POOL: PortPool = (range(29000, 30000),)
SPARE_POOL: PortPool = (range(20000, 29000),)
LAST_RESORT_POOL: PortPool = (*SPARE_POOL, range(2000, 8000))
ROUTER_POOLS: dict[str, PortPool] = {
    "http": (range(80, 81), range(8080, 8443), range(14000, 17000)),
    "https": (range(443, 444), range(8443, 9000), range(17000, 20000)),
    "stats": (range(1936, 8000),),
    "metrics": (range(1935, 8000),),
    "sni": (range(10444, 14000, 2),),
    "no-sni": (range(10443, 14000, 2),),
}


class Slot(NamedTuple):
    """A port that berth writes into a workload: its name, its number if it has one yet, and what set it."""

    name: str
    number: int | None  # None: to be assigned
    origin: PortOrigin
    source: str  # the key or edit that set it
    setting: str  # the inventory line that sets it, with {} for the number; empty when an edit does
    pool: PortPool
    protocol: str = "TCP"
    address: str = ANY_V4
    on_host: bool = True
    stand_in: int = 0  # what the draft shows while it has no number
    wish: int = 0  # tried before the pool: the number that a brought manifest came with

    @property
    def shown(self) -> int:
        return self.number or self.stand_in

    def holder(self, workload: Workload) -> str:
        """Returns the place in the inventory where `setting` goes."""
        ports = f"{workload.where}.ports"
        return ports if self.source.startswith(f"{ports}.") else entry_at(workload.where)

    def socket(self, number: int) -> Socket:
        return Socket(number, self.protocol, self.address)


class Berth(NamedTuple):
    """A workload, and the ports that berth writes into it."""

    workload: Workload
    slots: tuple[Slot, ...]
    moves_by_name: bool = False  # its entry's `ports` can move any port that its manifest names


def with_stand_ins(slots: Sequence[Slot]) -> list[Slot]:
    """Gives each slot that has no number a stand-in to show.

    Stand-ins differ from each other and from every real number, so that edits tell the entries apart.
    """
    taken = {slot.number for slot in slots}
    free = (number for number in range(65500, 0, -1) if number not in taken)
    return [slot if slot.number else slot._replace(stand_in=next(free)) for slot in slots]


def name_claims(claims: Sequence[Claim], slots: Sequence[Slot]) -> tuple[Claim, ...]:
    """Gives the claims that were read from a manifest the names and origins of their slots.

    Those yet to be assigned are left out.
    """
    rest, named = list(claims), []
    names = {slot.name for slot in slots}
    for slot in (slot for slot in slots if slot.on_host):
        number = slot.shown
        same = [claim for claim in rest if claim.socket.port == number and claim.socket.protocol == slot.protocol]
        if len(same) > 1:
            same.sort(key=lambda claim: (claim.name != slot.name, claim.name in names))
        if same:
            rest.remove(same[0])
        if slot.number:
            claim = same[0] if same else Claim("", slot.socket(slot.number), slot.origin, "")
            named.append(claim._replace(name=slot.name, origin=slot.origin, source=slot.source))
    return (*named, *rest)


def variable_of(port: str) -> str:
    """Returns the variable that hands a generated operator this port."""
    return f"{port.upper().replace('-', '_')}_PORT"
