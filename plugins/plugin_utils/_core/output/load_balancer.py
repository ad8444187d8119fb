"""A HAProxy configuration that passes TCP through to each shard's nodes."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from socket import AF_INET, AF_INET6, inet_pton
from typing import Any

from ..model.labels import label_text
from ..model.nodes import Fleet, Node, NodeSet
from ..model.objects import Obj, dig, entries
from ..model.plan import Plan
from ..model.sockets import Socket
from ..model.workload import Workload
from ..sockets.router_sockets import router_container

_PREAMBLE = """\
# Check it with: haproxy -c -f FILE
# Where the nodes have a firewall, its health checks need this machine's address in berth_trusted_sources.
defaults
    mode tcp
    balance leastconn
    option redispatch
    retries 3
    timeout connect 5s
    timeout client 1h
    timeout server 1h
    timeout check 5s
"""
_SPARE_PORTS = range(10000, 30000)
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9._-]")
_PATH = re.compile(r"[A-Za-z0-9/._~?=&-]+")


def haproxy_config(plan: Plan) -> str:
    shards = [workload for workload in plan.workloads if workload.is_router]
    parts = [_PREAMBLE]
    servers = cache(lambda nodes: _server_lines(plan.fleet, nodes))
    fronts, mistakable = _frontend_ports(shards), _mistakable(shards)
    names: set[str] = set()
    for shard in shards:
        name = _new_name(f"{shard.namespace}_{shard.name}", names)
        if shard in mistakable:
            parts.append(
                f"# Another shard has the same ports on nodes of {name}, and a health check cannot tell the two\n"
                "# apart. Give them different nodes, or different stats ports, before you use this file.\n"
            )
        check = _health_check(shard)
        for purpose, port in _traffic(shard):
            front, backend = fronts[shard, purpose], f"{name}_{purpose}"
            note = (
                ""
                if front == port
                else f"    # An earlier shard has {port}. To use it, bind each to its own address.\n"
            )
            parts.append(f"frontend {backend}\n{note}    bind :{front}\n    default_backend {backend}\n")
            parts.append(f"backend {backend}\n{check}{str(port).join(servers(shard.served_on))}")
    return "\n".join(parts)


def _word(text: str) -> str:
    return _NOT_IN_NAMES.sub("_", text)


def _new_name(text: str, taken: set[str]) -> str:
    name = _word(text)
    while name in taken:
        name += f"_{len(taken)}"
    taken.add(name)
    return name


def _socket(shard: Workload, name: str) -> Socket | None:
    return next((claim.socket for claim in shard.claims if claim.name == name and claim.bound), None)


def _traffic(shard: Workload) -> Iterator[tuple[str, int]]:
    return ((purpose, socket.port) for purpose in ("http", "https") if (socket := _socket(shard, purpose)))


def _frontend_ports(shards: list[Workload]) -> dict[tuple[Workload, str], int]:
    """A port goes to the first shard that has it. The others get one from their name, which new shards leave alone."""
    wanted = {(shard, purpose): port for shard in shards for purpose, port in _traffic(shard)}
    taken, given, fronts = set(wanted.values()), set(), {}
    for (shard, purpose), port in wanted.items():
        front = port
        if port in given:
            start = zlib.crc32(_word(f"{shard.key} {purpose}").encode())
            spare = (_SPARE_PORTS[(start + step) % len(_SPARE_PORTS)] for step in range(len(_SPARE_PORTS)))
            front = next((number for number in spare if number not in taken), port)
            taken.add(front)
        given.add(port)
        fronts[shard, purpose] = front
    return fronts


def _health_port(shard: Workload) -> int | None:
    socket = _socket(shard, "metrics") or _socket(shard, "stats")
    return socket.port if socket and not socket.is_loopback else None


def _mistakable(shards: list[Workload]) -> set[Workload]:
    """The scheduler parts shards that declare the same ports, but which of them a node gets is its choice."""
    once: dict[int | None, NodeSet] = defaultdict(int)
    twice: dict[int | None, NodeSet] = defaultdict(int)
    checked = {shard: _health_port(shard) or dict(_traffic(shard)).get("http") for shard in shards}
    for shard, port in checked.items():
        twice[port] |= once[port] & shard.served_on
        once[port] |= shard.served_on
    return {shard for shard, port in checked.items() if port and twice[port] & shard.served_on}


def _health_check(shard: Workload) -> str:
    router = router_container(entries(shard.pod, "containers")) or {}
    options = "inter 2s fall 2 rise 2 init-addr libc,none"
    if label_text(_variable(router, "ROUTER_USE_PROXY_PROTOCOL")).lower() == "true":
        options += " send-proxy"
    port = _health_port(shard)
    if port is None:
        note = "No health port can be reached from outside, so the check only connects."
        return f"    # {note}\n    default-server {options}\n"
    path = str(dig(router, "readinessProbe", "httpGet", "path") or "")
    if dig(router, "readinessProbe", "httpGet", "scheme") == "HTTPS":
        options += " check-ssl verify none"
    path = path.lstrip("/") if _PATH.fullmatch(path) else "healthz"
    return f"    option httpchk GET /{path}\n    default-server port {port} {options}\n"


def _variable(container: Obj, name: str) -> Any:
    return next((entry.get("value") for entry in entries(container, "env") if entry.get("name") == name), None)


def _server_lines(fleet: Fleet, nodes: NodeSet) -> list[str]:
    """The lines of a backend, cut where the port goes, so that shards on the same nodes share the work."""
    if not nodes:
        return ["    # No node is known for this shard.\n"]
    taken: set[str] = set()
    starts = [f"    server {_new_name(name, taken)} {_address(fleet.node(name))}:" for name in fleet.names(nodes)]
    return [starts[0], *(f" check\n{start}" for start in starts[1:]), " check\n"]


def _address(node: Node) -> str:
    """The node's first IP address, else its first host name."""
    for address in node.addresses:
        with suppress(OSError, ValueError):
            inet_pton(AF_INET6 if ":" in address else AF_INET, address)
            return f"[{address}]" if ":" in address else address
    return _word(next(filter(None, node.addresses), node.name))
