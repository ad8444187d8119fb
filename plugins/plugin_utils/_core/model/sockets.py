"""Sockets, the one rule for when two clash, and a workload's claims on them."""

from __future__ import annotations

import re
from typing import Any, Literal, NamedTuple

ANY_V4 = "0.0.0.0"
ANY_V6 = "::"
LOOPBACK = "127.0.0.1"
NODE_ADDRESS = "node"  # the node's own address, which differs from node to node
SEEN_ON_A_HOST = "a socket of"  # how the source begins of a claim that no manifest shows
IN_ITS_LOG, IN_ITS_LAST_WORDS = "its log", "its termination message"  # sources that tell of a port, and do not set it
BY_DEFAULT = "the default of"  # and of one that a program opens without being told to
IN_CONFIG_MAP = " in ConfigMap "  # what the source holds of one whose number is written there
# DNS, DHCP, TFTP, NTP, BGP, IKE, DHCPv6 and BFD: their clients cannot be told another number.
_PROTOCOL_PORTS = frozenset({53, 67, 68, 69, 123, 179, 500, 546, 547, 3784, 3785, 4784})
PROTOCOLS = ("TCP", "UDP", "SCTP")

# written: a number from the inventory. default: 80 or 443. assigned: chosen by berth.
# declared: read from a pod spec's ports. inferred: read from a flag, env, probe or annotation.
PortOrigin = Literal["written", "default", "assigned", "declared", "inferred"]
PortId = tuple[int, str]  # number and protocol
FIRST_UNPRIVILEGED = 1024


class Socket(NamedTuple):
    port: int
    protocol: str = "TCP"
    address: str = ANY_V4

    @property
    def is_loopback(self) -> bool:
        return self.address.startswith("127.") or self.address == "::1"

    def clashes(self, other: Socket) -> bool:
        """Tells whether the kernel would refuse to bind both sockets on one node."""
        return (
            self.port == other.port and self.protocol == other.protocol and (self._covers(other) or other._covers(self))
        )

    def _covers(self, other: Socket) -> bool:
        if self.address in (other.address, ANY_V6):
            return True
        if self.address == ANY_V4:
            return ":" not in other.address
        # An unknown node address may be any that is not loopback.
        return self.address == NODE_ADDRESS and not other.is_loopback

    def __str__(self) -> str:
        if self.address in (ANY_V4, ANY_V6):
            return f"{self.port}/{self.protocol}"
        return f"{bracketed(self.address)}:{self.port}/{self.protocol}"


class Claim(NamedTuple):
    """A socket that a workload's pods take on their node."""

    name: str
    socket: Socket
    origin: PortOrigin
    source: str  # where it was read, for people
    declared: Socket | None = None  # the same port as the scheduler sees it, if the pod spec lists it
    bound: bool = True  # false for a port that is only held, such as stats beside a separate metrics port
    container: str = ""
    doubt: str = ""  # what must be so for the port to be open, where that is not sure
    setting: str = ""  # of a known program: what moves the port, for people
    fixed: bool = False  # of a known program: its peers expect this number
    shared: str = ""  # the program whose copies can all have this port on one node
    dual_stack: bool = False  # its wildcard takes IPv6 as well, as a Go program's does

    @property
    def reach(self) -> Socket:
        """The socket on every address that it takes: a Go program's 0.0.0.0 is `::`."""
        is_wider = self.dual_stack and self.socket.address == ANY_V4
        return self.socket._replace(address=ANY_V6) if is_wider else self.socket

    def shares_with(self, other: Claim) -> bool:
        """Tells whether both claims are on a socket that their programs are made to share."""
        return bool(self.shared) and self.shared == other.shared

    @property
    def is_default(self) -> bool:
        return self.source.startswith(BY_DEFAULT)

    @property
    def is_in_config_map(self) -> bool:
        return IN_CONFIG_MAP in self.source

    @property
    def cannot_move(self) -> bool:
        return self.fixed or self.socket.port in _PROTOCOL_PORTS


def bracketed(address: str) -> str:
    """Returns an address as it is written before a port: one of IPv6 in brackets."""
    return f"[{address}]" if ":" in address else address


def port_number(value: Any) -> int | None:
    """Returns a number or text as a port from 1 to 65535, or None."""
    if type(value) is int:
        return value if 0 < value < 65536 else None
    text = str(value).strip() if isinstance(value, (int, str)) else ""
    return int(text) if text.isdecimal() and len(text) < 6 and 0 < int(text) < 65536 else None


def as_port(number: int) -> str:
    """Returns a pattern for the number where it is no part of a word or an address."""
    return rf"(?<![\w.]){number}(?![\w.:\]])"


def with_port(value: Any, old: int, new: int) -> Any:
    """Returns a copy of a number, text, list or mapping, with one port number in place of another."""
    if isinstance(value, dict):
        return {key: with_port(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [with_port(item, old, new) for item in value]
    return re.sub(as_port(old), str(new), value) if isinstance(value, str) else new if value == old else value


def scheduler_parts(one: Socket, other: Socket) -> bool:
    """Tells whether the scheduler sees two declared ports as one.

    Unlike the kernel, it knows no wildcard but 0.0.0.0.
    """
    return one[:2] == other[:2] and (one.address == other.address or ANY_V4 in (one.address, other.address))
