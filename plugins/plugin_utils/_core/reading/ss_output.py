"""Reads saved output of `ss -tulpn`, as the NodeSockets objects that a snapshot holds."""

from __future__ import annotations

import re
from ipaddress import IPv6Address, ip_address

from ..model.findings import bad_input
from ..model.objects import Obj

KIND = "NodeSockets"
API_VERSION = "berth.openshift/v1"

_STATE = r"LISTEN|UNCONN|ESTAB|SYN-SENT|SYN-RECV|FIN-WAIT-[12]|TIME-WAIT|CLOSE-WAIT|LAST-ACK|CLOSING"
_ROW = re.compile(rf"(?m)^[ \t]*(?:([a-z_?]+)[ \t]+)?({_STATE})[ \t]+\d+[ \t]+\d+[ \t]+(.*)")
_HEADING = re.compile(r"(?m)^[ \t]*(?:Netid[ \t]+)?State[ \t]+Recv-Q[ \t]+Send-Q")
# How commatrix, `ansible -a` and `oc debug` say which node the following lines are from.
_NODE = re.compile(r"node: (\S+)\s*$|(\S+) \| (?:CHANGED|SUCCESS) \| rc=0 >>|.*\b(?:oc|kubectl) debug nodes?/(\S+)")
_PROCESS = re.compile(r'\("(.*?)",(?:pid=)?(\d+),')
_PROTOCOLS = {"tcp": "TCP", "mptcp": "TCP", "udp": "UDP", "sctp": "SCTP"}
_HOW_TO_MAKE = "Save it again with `ss -tulpn > NODE.ss`, as root on the node."


def is_ss_output(text: str) -> bool:
    start = text[:4000]
    is_manifest = re.search(r'(?m)^(apiVersion|kind):|"apiVersion"', start)
    return not is_manifest and bool(_HEADING.search(start) or _ROW.search(start))


def ss_documents(text: str, name: str, where: str) -> list[tuple[int, Obj]]:
    """Returns one object for each node in the file `name`, with the line where it starts. Raises Refusal."""
    sections: list[tuple[int, str, list[tuple[int, str]]]] = [(1, "", [])]
    for number, line in enumerate(text.splitlines(), 1):
        if named := _NODE.match(line):
            sections.append((number, next(filter(None, named.groups())), []))
        elif _ROW.match(line):
            sections[-1][2].append((number, line))
    if not any(rows for _, _, rows in sections):
        raise bad_input(where, f"{name}, line 1: it lists no socket in the form that `ss` prints", _HOW_TO_MAKE)
    return [(start, _document(start, node, rows, name, where)) for start, node, rows in sections if rows]


def _document(start: int, node: str, rows: list[tuple[int, str]], name: str, where: str) -> Obj:
    # Newer releases write * for both families and [::] for IPv6 alone. Older ones write * for IPv4.
    is_new = any("0.0.0.0" in line for _, line in rows)
    sockets, protocols = [], set()
    for number, line in rows:
        ((netid, state, rest),) = _ROW.findall(line)
        # ss leaves the first column out when it is asked for one protocol.
        protocol = _PROTOCOLS.get(netid or {"UNCONN": "udp", "LISTEN": "tcp"}.get(state, ""))
        if protocol and state in ("LISTEN", "UNCONN"):
            protocols |= {protocol, *(("TCP", "UDP") if netid else ())}
            try:
                sockets.append({"protocol": protocol, "role": "listener", **_socket(rest, is_new)})
            except ValueError as error:
                raise bad_input(where, f"{name}, line {number}: {error}", _HOW_TO_MAKE) from None
    return {
        "apiVersion": API_VERSION,
        "kind": KIND,
        "metadata": {"name": f"{name}:{start}"},
        "node": node,
        "file": name,
        "protocols": sorted(protocols),
        "sockets": sockets,
    }


def _socket(columns: str, is_new: bool) -> Obj:
    local = columns.strip().split(" ")[0].split("\t")[0]
    host, _, port = local.rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise ValueError(f"{local!r} does not end in a port number, as it does with `ss -n`")
    if len(columns.split()) < 2:
        raise ValueError("the line is cut short")
    written = host.partition("%")[0]
    address = ip_address(("::" if is_new else "0.0.0.0") if written == "*" else written.strip("[]"))
    mapped = address.ipv4_mapped if isinstance(address, IPv6Address) else None
    # systemd only passes sockets on.
    owners = sorted(((int(pid), process) for process, pid in _PROCESS.findall(columns)), key=lambda o: (o[0] == 1, o))
    pid, process = owners[0] if owners else (None, "")
    v6only = "v6only:1" in columns or (is_new and written == "[::]")
    return {"address": str(mapped or address), "port": int(port), "pid": pid, "process": process, "v6only": v6only}
