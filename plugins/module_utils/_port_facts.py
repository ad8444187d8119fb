"""Builds `berth_host_ports`: on the node, or on the controller from what a shell read there."""

import os
import re
import sys
from typing import Any, Dict, List, Mapping, NamedTuple, Sequence, Tuple

from ._port_ranges import as_ranges, parse_ports
from ._socket_diag import inspect
from ._socket_owners import Owner, Reader, owner_of, socket_holders
from ._socket_table import TABLES, SocketEntry, address_text, parse_tables, role_finder
from ._socket_table import Unreadable as Unreadable

ARGUMENTS = {"compact": {"type": "bool", "default": False}}

HOSTNAME = "/proc/sys/kernel/hostname"
PORT_RANGE = "/proc/sys/net/ipv4/ip_local_port_range"
RESERVED_PORTS = "/proc/sys/net/ipv4/ip_local_reserved_ports"
ROUTES = "/proc/net/fib_trie"
V6_ADDRESSES = "/proc/net/if_inet6"

_LOCAL_ROUTE = re.compile(r"-- ([0-9.]+)\n(?: +/.*\n)*? +/32 host LOCAL")
_MOST_LISTED_SINGLY = 100

_Likeness = Tuple[str, Tuple[int, ...], object]  # role, processes, and what else a group of sockets shares


class HostReading(NamedTuple):
    read: Reader
    entries: Sequence[SocketEntry]
    v6only: Mapping[str, bool]  # by inode
    pids: Mapping[str, Sequence[int]]  # by inode
    is_root: bool
    denied: bool  # some process could not be read


def read_entries(read: Reader, byte_order: str) -> List[SocketEntry]:
    tables = {name: read("/proc/net/" + name) for name in TABLES}
    for path, text in (
        ("/proc/net/tcp", tables["tcp"]),
        ("/proc/net/udp", tables["udp"]),
        (PORT_RANGE, read(PORT_RANGE)),
    ):
        if not text:
            raise Unreadable(f"cannot read {path}: the host must be Linux, with all of /proc mounted")
    return parse_tables(tables, byte_order)


def read_this_host() -> HostReading:
    entries = read_entries(_read, sys.byteorder)
    bound, v6only = inspect()
    # A socket may have been listed while it was connected, and be only bound now.
    listed = {entry.inode for entry in entries} if bound else set()
    entries.extend(entry for entry in bound if entry.inode not in listed)
    pids, denied = socket_holders()
    return HostReading(_read, entries, v6only, pids, os.geteuid() == 0, denied)


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode("utf-8", "replace")
    except OSError:
        return ""


def build_facts(reading: HostReading, compact: bool) -> Dict[str, Any]:
    source_ports = [int(number) for number in reading.read(PORT_RANGE).split()]
    unowned = any(entry.inode != "0" and entry.inode not in reading.pids for entry in reading.entries)
    return {
        "hostname": reading.read(HOSTNAME).strip(),
        "addresses": _addresses(reading.read),
        "local_port_range": source_ports,
        "reserved_ports": as_ranges(parse_ports(reading.read(RESERVED_PORTS))),
        # Under hidepid, other users' processes are absent and nothing is denied, so only root can be sure.
        "owners_known": reading.is_root and not (reading.denied and unowned),
        "socket_count": len(reading.entries),
        "sockets": _sockets(reading, source_ports, compact),
    }


def _sockets(reading: HostReading, source_ports: Sequence[int], compact: bool) -> List[Dict[str, Any]]:
    owners: Dict[Tuple[int, ...], Owner] = {}
    sockets: List[Dict[str, Any]] = []
    v6only = {**dict.fromkeys(_serving_ipv4(reading.entries), False), **reading.v6only}
    for (role, pids, _), alike in _groups(reading, source_ports, compact).items():
        if pids not in owners:
            owners[pids] = owner_of(pids, reading.read)
        alike.sort()
        folded = [alike] if compact or len(alike) > _MOST_LISTED_SINGLY else [[entry] for entry in alike]
        sockets.extend(_socket(entries, role, owners[pids], v6only) for entries in folded)
    return sorted(sockets, key=lambda item: (item["protocol"], item["port"], item["address"], item["peer"] or ""))


def _serving_ipv4(entries: Sequence[SocketEntry]) -> List[str]:
    """Returns the inodes of the listeners on `::` that a connection shows to take IPv4 too."""
    over_ipv4 = [entry for entry in entries if ":" not in entry.address]
    connected = {(entry.protocol, entry.port) for entry in over_ipv4 if entry.peer_port}
    connected -= {(entry.protocol, entry.port) for entry in over_ipv4 if not entry.peer_port}
    return [entry.inode for entry in entries if entry.address == "::" and (entry.protocol, entry.port) in connected]


def _groups(reading: HostReading, source_ports: Sequence[int], compact: bool) -> Dict[_Likeness, List[SocketEntry]]:
    """Groups the sockets that are reported as one.

    Connections that differ only in the client's end belong together. Every other socket stands alone.
    """
    role_of = role_finder(reading.entries, source_ports)
    groups: Dict[_Likeness, List[SocketEntry]] = {}
    for entry in reading.entries:
        role = role_of(entry)
        if compact and role in ("accepted", "closing"):
            continue
        protocol, address, port, state, peer_address, peer_port, uid, inode = entry
        shared: object = entry
        if role == "accepted" or (role == "closing" and port < peer_port):
            shared = (protocol, address, state, uid, port)
        elif peer_port:
            shared = (protocol, address, state, uid, peer_address, peer_port)
        groups.setdefault((role, tuple(reading.pids.get(inode, ())), shared), []).append(entry)
    return groups


def _socket(entries: Sequence[SocketEntry], role: str, owner: Owner, v6only: Mapping[str, bool]) -> Dict[str, Any]:
    entry, *others = entries
    item: Dict[str, Any] = {
        "protocol": entry.protocol,
        "address": entry.address,
        "port": entry.port,
        "state": entry.state,
        "role": role,
        "peer": _peer(entry) if entry.peer_port else None,
        "uid": entry.uid,
        "pid": owner.pid,
        "process": owner.process,
        "pod_uid": owner.pod_uid,
    }
    if entry.address == "::":
        item["v6only"] = v6only.get(entry.inode)
    if owner.other_pids:
        item["other_pids"] = list(owner.other_pids)
    # One string each, because Ansible spends time on every value that it receives.
    if entries[-1].port != entry.port:
        item["other_ports"] = ",".join(str(other.port) for other in others)
    elif others:
        item["other_peers"] = ",".join(map(_peer, others))
    return item


def _peer(entry: SocketEntry) -> str:
    address = f"[{entry.peer_address}]" if ":" in entry.peer_address else entry.peer_address
    return f"{address}:{entry.peer_port}"


def _addresses(read: Reader) -> List[str]:
    v4 = {address for address in _LOCAL_ROUTE.findall(read(ROUTES)) if not address.startswith("127.")}
    rows = [line.split() for line in read(V6_ADDRESSES).splitlines()]
    v6 = {address_text(bytes.fromhex(row[0])) for row in rows if row[3] == "00"}  # global scope
    return sorted(v4) + sorted(v6)
