"""What `host_port_facts` found on a host, as the planner needs it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from ..model.sockets import ANY_V6, NODE_ADDRESS, PROTOCOLS, Socket
from .crashes import Crash

# Accepted connections share their listener's port, and closing ones are gone within a minute.
_HOLDING_ROLES = ("listener", "bound", "outgoing")


class HeldSocket(NamedTuple):
    """A socket that would break or share a bind. Its protocol and port are its key in `HostReport.held`."""

    address: str
    role: str = "listener"  # listener, bound (neither listening nor connected) or outgoing
    peer: str = ""  # address:port, of a connection
    pid: int | None = None
    process: str = ""
    pod_uid: str = ""
    v6only: bool = False
    v6only_unknown: bool = False  # of a socket on `::`, where neither netlink nor `ss` could be asked

    @property
    def is_connection(self) -> bool:
        return self.role == "outgoing"

    def may_miss(self, socket: Socket) -> bool:
        """Tells whether the two overlap only if this socket takes IPv4 too, which is not known."""
        return self.v6only_unknown and not self._replace(v6only=True).overlaps(socket)

    def overlaps(self, socket: Socket) -> bool:
        """Tells whether this socket's address overlaps the other's."""
        if self.v6only and self.address == ANY_V6:
            return ":" in socket.address or socket.address == NODE_ADDRESS
        return socket.clashes(socket._replace(address=self.address))


class DroppedPorts(NamedTuple):
    """Ports that a node's firewall drops, and that berth cannot open: an entry of `host_firewall`'s `dropped`."""

    first: int
    last: int
    protocol: str
    ip_version: int
    rule: str
    fix: str


class HostReport(NamedTuple):
    """One node's sockets and its settings for source ports."""

    host: str  # its name in the inventory
    source_ports: tuple[int, int]
    reserved: tuple[tuple[int, int], ...]
    owners_known: bool
    held: Mapping[tuple[str, int], list[HeldSocket]]  # by protocol and port
    source: Literal["ssh", "pod", "snapshot"] = "ssh"
    read_at: str = ""  # of one from a snapshot, where it is known
    file: str = ""  # the saved output of `ss` that it is from, which shows neither pods nor the source ports
    protocols: tuple[str, ...] = PROTOCOLS  # those that were read
    has_firewall: bool = False  # asked only when a plan changes ports
    dropped: tuple[DroppedPorts, ...] = ()  # likewise
    # The Site adds these two from the cluster.
    crashes: Mapping[str, Crash] = {}  # the node's crashing pods, by UID
    pool: str = ""  # its machine config pool

    def is_ephemeral(self, port: int) -> bool:
        """Tells whether the kernel may give this port to an outgoing connection."""
        low, high = self.source_ports
        return low <= port <= high and not any(first <= port <= last for first, last in self.reserved)

    def without_pods(self, is_gone: Callable[[str], bool]) -> HostReport:
        """Leaves out the sockets of the pods that have ended since the node was read. `is_gone` is given a UID."""
        held = {key: [s for s in found if not (s.pod_uid and is_gone(s.pod_uid))] for key, found in self.held.items()}
        return self._replace(held=held)


class Unread(NamedTuple):
    """Why a node's sockets could not be read."""

    reason: str
    fix: str


def parse_report(host: str, facts: Mapping[str, Any]) -> HostReport:
    """Reads the value of `berth_host_ports`, compact or not."""
    held: dict[tuple[str, int], list[HeldSocket]] = {}
    for entry in facts["sockets"]:
        if entry["role"] not in _HOLDING_ROLES:
            continue
        holder = HeldSocket(
            address=str(entry["address"]),
            role=str(entry["role"]),
            peer=str(entry.get("peer") or ""),
            pid=int(entry["pid"]) if entry.get("pid") else None,
            process="".join(char if char.isprintable() else "?" for char in str(entry.get("process") or "")),
            pod_uid=str(entry.get("pod_uid") or ""),
            v6only=bool(entry.get("v6only")),
            v6only_unknown=entry.get("v6only", False) is None or bool(entry.get("v6only_unknown")),
        )
        protocol, others = str(entry["protocol"]), entry.get("other_ports")
        for port in (entry["port"], *(others.split(",") if others else ())):
            held.setdefault((protocol, int(port)), []).append(holder)
    low, high = facts["local_port_range"]
    reserved = tuple((int(first), int(last)) for first, last in facts["reserved_ports"])
    return HostReport(host, (int(low), int(high)), reserved, bool(facts["owners_known"]), held)
