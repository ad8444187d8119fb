"""The kernel's socket tables in /proc/net, and the part that each socket plays."""

import socket
from typing import Callable, Dict, Iterator, List, Mapping, NamedTuple, Sequence, Set, Tuple

TABLES = ("tcp", "tcp6", "udp", "udp6", "sctp/eps", "sctp/assocs")

# include/net/tcp_states.h and include/net/sctp/constants.h
_TCP_STATES = {
    "01": "ESTABLISHED",
    "02": "SYN_SENT",
    "03": "SYN_RECV",
    "04": "FIN_WAIT1",
    "05": "FIN_WAIT2",
    "06": "TIME_WAIT",
    "07": "CLOSE",
    "08": "CLOSE_WAIT",
    "09": "LAST_ACK",
    "0A": "LISTEN",
    "0B": "CLOSING",
    "0C": "SYN_RECV",
}
_UDP_STATES = {"01": "ESTABLISHED", "07": "UNCONNECTED"}
_SCTP_STATES = {"0": "CLOSE", "1": "COOKIE_WAIT", "2": "COOKIE_ECHOED", "3": "ESTABLISHED"}
_ROLES = {
    "LISTEN": "listener",
    "UNCONNECTED": "listener",
    "BOUND": "bound",
    "SYN_SENT": "outgoing",
    "SYN_RECV": "accepted",
    "TIME_WAIT": "closing",
}
_V4_MAPPED = bytes(10) + b"\xff\xff"
_USUAL_FIRST_SOURCE_PORT = 32768


class Unreadable(Exception):
    """The host shows no usable socket table, which must not pass for a host without sockets."""


class SocketEntry(NamedTuple):
    protocol: str
    address: str
    port: int
    state: str
    peer_address: str
    peer_port: int  # 0 without a peer
    uid: int
    inode: str  # "0" when no process has the socket open


def address_text(packed: bytes) -> str:
    if packed.startswith(_V4_MAPPED):
        packed = packed[12:]
    return socket.inet_ntop(socket.AF_INET if len(packed) == 4 else socket.AF_INET6, packed)


class _Addresses(Dict[str, str]):
    """Decodes each distinct address once. The tables print 32-bit words in the host's byte order."""

    def __init__(self, byte_order: str) -> None:
        super().__init__()
        self._step = -1 if byte_order == "little" else 1

    def __missing__(self, text: str) -> str:
        raw = bytes.fromhex(text)
        self[text] = address_text(b"".join(raw[at : at + 4][:: self._step] for at in range(0, len(raw), 4)))
        return self[text]


def parse_tables(tables: Mapping[str, str], byte_order: str) -> List[SocketEntry]:
    """Parses the kernel's socket tables. `tables` holds the text of each of TABLES that the host has."""
    addresses = _Addresses(byte_order)
    found: List[SocketEntry] = []
    for name, entries in (
        ("tcp", _inet(tables.get("tcp", ""), "TCP", _TCP_STATES, addresses)),
        ("tcp6", _inet(tables.get("tcp6", ""), "TCP", _TCP_STATES, addresses)),
        ("udp", _inet(tables.get("udp", ""), "UDP", _UDP_STATES, addresses)),
        ("udp6", _inet(tables.get("udp6", ""), "UDP", _UDP_STATES, addresses)),
        ("sctp", _sctp(tables.get("sctp/eps", ""), tables.get("sctp/assocs", ""))),
    ):
        try:
            found.extend(entries)
        except (ValueError, IndexError, OSError) as error:
            raise Unreadable(f"/proc/net/{name} has a line that is cut short, or not in Linux's format") from error
    # A table that changes while it is read can repeat a line.
    return list(dict.fromkeys(found))


def _inet(text: str, protocol: str, states: Mapping[str, str], addresses: _Addresses) -> Iterator[SocketEntry]:
    for line in text.splitlines()[1:]:
        _, local, peer, state, _, _, _, uid, _, inode, _ = line.split(None, 10)
        yield SocketEntry(
            protocol,
            addresses[local[:-5]],
            int(local[-4:], 16),
            states.get(state, "UNKNOWN"),
            addresses[peer[:-5]],
            int(peer[-4:], 16),
            int(uid),
            inode,
        )


def _sctp(endpoints: str, associations: str) -> Iterator[SocketEntry]:
    """Parses the SCTP tables, with one entry for each local address, since a socket may have several."""
    associated = set()
    for line in associations.splitlines()[1:]:
        fields = line.split()
        arrow = fields.index("<->")
        peers = [field for field in fields[arrow + 1 :] if "." in field or ":" in field]
        peer = _sctp_address(next((field for field in peers if field.startswith("*")), peers[0]))
        state = _SCTP_STATES.get(fields[4], "SHUTDOWN")
        associated.add(fields[10])
        for address in map(_sctp_address, fields[13:arrow]):
            yield SocketEntry(
                "SCTP", address, int(fields[11]), state, peer, int(fields[12]), int(fields[9]), fields[10]
            )
    for line in endpoints.splitlines()[1:]:
        fields = line.split()
        listening = fields[3] == "10"
        if listening or fields[7] not in associated:
            state = "LISTEN" if listening else "BOUND"
            for address in map(_sctp_address, fields[8:]):
                yield SocketEntry("SCTP", address, int(fields[5]), state, "", 0, int(fields[6]), fields[7])


def _sctp_address(text: str) -> str:
    return address_text(socket.inet_pton(socket.AF_INET6 if ":" in text else socket.AF_INET, text.lstrip("*")))


def role_finder(entries: Sequence[SocketEntry], source_ports: Sequence[int]) -> Callable[[SocketEntry], str]:
    """Returns a function that tells a socket's role: listener, bound, outgoing, accepted or closing.

    The kernel does not say which end connected.
    """
    listening: Dict[Tuple[str, int], Set[str]] = {}
    for entry in entries:
        if _ROLES.get(entry.state) == "listener":
            listening.setdefault((entry.protocol, entry.port), set()).add(entry.address)
    low, high = source_ports
    lowest_client = min(low, _USUAL_FIRST_SOURCE_PORT)

    def listens(protocol: str, address: str, port: int) -> bool:
        bound = listening.get((protocol, port), ())
        return address in bound or "::" in bound or ("0.0.0.0" in bound and ":" not in address)

    def role(entry: SocketEntry) -> str:
        protocol, address, port, state, peer_address, peer_port, _, inode = entry
        if state in _ROLES:
            return _ROLES[state]
        if listens(protocol, address, port):
            return "accepted"
        if inode == "0" and state != "ESTABLISHED":
            return "closing"
        # A server that has closed its listener and is draining: a fixed port here, a source port there.
        draining = protocol != "UDP" and not low <= port <= high and peer_port >= lowest_client
        if draining and not (peer_address == address and listens(protocol, peer_address, peer_port)):
            return "accepted"
        return "outgoing"

    return role
