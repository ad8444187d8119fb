"""A HAProxy configuration that passes TCP through to each router's nodes, before, during and after a change."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from socket import AF_INET, AF_INET6, inet_pton
from typing import NamedTuple

from ..balancer.frontends import assign_frontends, haproxy_name
from ..balancer.mixups import mixups_of
from ..balancer.routers import PublicPort, Router, routers_of
from ..model.frontends import Frontend, Frontends
from ..model.nodes import Fleet, Node, NodeSet
from ..model.plan import Plan
from ..model.sockets import bracketed, port_number

_COVERAGE = {
    "cluster": "# It covers every router on the cluster.\n",
    "snapshot": "# It covers every router in the snapshot, and is partial if the cluster has others.\n",
    "": (
        "# This file is partial: berth has not seen the cluster's routers, so deploying it drops any other.\n"
        "# `preflight` writes one with all of them.\n"
    ),
}
_DURING_A_CHANGE = "# It has old and new servers. After the change, the next run writes the final one.\n"
# HAProxy takes every server for healthy until its first check, so those are made at once, and a refusal is retried.
_PREAMBLE = """\
# Check it with: haproxy -c -f FILE
# Where the nodes have a firewall, its health checks need this machine's address in berth_trusted_sources.
global
    max-spread-checks 100ms

defaults
    mode tcp
    balance leastconn
    option redispatch 1
    retries 8
    timeout connect 2s
    timeout client 1h
    timeout server 1h
    timeout check 5s
"""
_CHECKING = "inter 2s downinter 500ms fall 2 rise 1"
# Where a port changes hands, its server has to be down before the next pod can have started.
# `inter` also limits the time that a check has to connect, so it is no shorter.
_CHECKING_CLOSELY = "inter 250ms downinter 500ms fall 1 rise 1"
_LOOKUP = "init-addr libc,none"
_FRONTEND = re.compile(r"^frontend ([^_\s]+)_([^_\s]+)_(https?)\s+(?:#.*\n\s*)*bind :(\d+)", re.M)


class _Nodes(NamedTuple):
    addresses: list[tuple[str, str]]  # with the server's name
    lines: list[str]  # of a backend, cut where the port goes, so that shards on the same nodes share the work


_Servers = Callable[[NodeSet], _Nodes]


def haproxy_config(plan: Plan) -> str:
    """Returns the text of haproxy.cfg for a plan."""
    routers = routers_of(plan)
    frontends = assign_frontends(routers, {}, {**plan.frontends.others, **plan.frontends.own})
    servers = cache(lambda nodes: _servers(plan.fleet, nodes))
    outgoing, mistakable = _outgoing(routers), _mistakable(routers)
    is_changing = any(outgoing.values())
    contested = {mixup.new.port for mixup in mixups_of(routers, even_if_seen=True)} if is_changing else None
    parts = [_COVERAGE[plan.routers_from] + (_DURING_A_CHANGE if is_changing else "") + _PREAMBLE]
    names: set[str] = set()
    for router in routers:
        name = _new_name(f"{router.workload.namespace}_{router.workload.name}", names)
        if router.key in mistakable:
            parts.append(
                f"# Another shard has the same ports on nodes of {name}, and a health check cannot tell the two\n"
                "# apart. Give them different nodes, or different stats ports, before you use this file.\n"
            )
        for purpose in router.purposes:
            backend, frontend = f"{name}_{purpose}", frontends[router.key][purpose]
            new = next((each for each in router.after if each.purpose == purpose), None)
            olds = [each for each in outgoing[router.key] if each.purpose == purpose]
            note = ""
            if new and new.port != frontend.port:
                note = f"    # Its nodes listen on {new.port}. A shard's `frontend` key moves this one.\n"
            parts.append(f"frontend {backend}\n{note}    bind {frontend}\n    default_backend {backend}\n")
            parts += _backends(backend, new, olds, contested, servers)
    return "\n".join(parts)


def frontends_in(config: str) -> Frontends:
    """Reads the frontends out of a haproxy.cfg that berth wrote, for a lock that has none."""
    found: dict[str, dict[str, Frontend]] = defaultdict(dict)
    for namespace, name, purpose, port in _FRONTEND.findall(config):
        if number := port_number(port):
            found[f"{namespace}/{name}"][purpose] = Frontend(number)
    return found


def _new_name(text: str, taken: set[str]) -> str:
    name = haproxy_name(text)
    while name in taken:
        name += f"_{len(taken)}"
    taken.add(name)
    return name


def _outgoing(routers: Sequence[Router]) -> dict[str, list[PublicPort]]:
    """Returns the servers that a change ends, less those whose health check would pass for their successor."""
    misleading: dict[tuple[str, PublicPort], NodeSet] = defaultdict(NodeSet)
    for mixup in mixups_of(routers):
        misleading[mixup.giver.key, mixup.old] |= mixup.nodes
    return {
        router.key: [
            old._replace(nodes=nodes)
            for old in router.outgoing()
            if (nodes := old.nodes & ~misleading[router.key, old])
        ]
        for router in routers
    }


def _mistakable(routers: Sequence[Router]) -> set[str]:
    """Returns the routers whose health check another router could answer.

    The scheduler parts shards that declare the same ports, but which of them a node gets is its choice.
    """
    once: dict[int, NodeSet] = defaultdict(NodeSet)
    twice: dict[int, NodeSet] = defaultdict(NodeSet)
    first = {router.key: router.after[0] for router in routers if router.after}
    checked = {key: (each.health.port if each.health else each.port, each.nodes) for key, each in first.items()}
    for port, nodes in checked.values():
        twice[port] |= once[port] & nodes
        once[port] |= nodes
    return {key for key, (port, nodes) in checked.items() if twice[port] & nodes}


def _backends(
    name: str, new: PublicPort | None, olds: list[PublicPort], contested: set[int] | None, servers: _Servers
) -> Iterator[str]:
    """Yields the backends behind one frontend.

    A backend has one set of check rules, so old servers follow those of a backend that only checks.
    `contested` are the ports that change hands, or None if nothing changes.
    """
    if new:
        for old in (old for old in olds if old.is_like(new)):
            new = new._replace(nodes=new.nodes | old.nodes)
        olds = [old for old in olds if not old.is_like(new)]
    followers, watchers = [], []
    for number, old in enumerate(olds, 1):
        suffix, options = f"old{number}", _LOOKUP + (" send-proxy" if old.proxy_protocol else "")
        watchers.append(f"backend {name}_{suffix}\n{_checked_servers(old, contested, servers)}")
        followers += [
            f"    server {node}_{suffix} {address}:{old.port} track {name}_{suffix}/{node} {options}\n"
            for node, address in servers(old.nodes).addresses
        ]
    # The followers come first, where `default-server` does not reach them.
    yield f"backend {name}\n{''.join(followers)}{_checked_servers(new, contested, servers) if new else ''}"
    yield from watchers


def _checked_servers(listening: PublicPort, contested: set[int] | None, servers: _Servers) -> str:
    return _health_check(listening, contested) + str(listening.port).join(servers(listening.nodes).lines)


def _health_check(listening: PublicPort, contested: set[int] | None) -> str:
    pace = _CHECKING_CLOSELY if listening.port in (contested or ()) else _CHECKING
    health, options = listening.health, f"{pace} {_LOOKUP}" + (" send-proxy" if listening.proxy_protocol else "")
    if health is None:
        note = "No health port can be reached from outside, so the check only connects."
        return f"    # {note}\n    default-server {options}\n"
    if contested is None:
        options += " check-ssl verify none" if health.tls else ""
        return f"    option httpchk GET /{health.path}\n    default-server port {health.port} {options}\n"
    # Old and new pods may share a health port, so the check also asks which of them listens.
    return (
        "    option tcp-check\n"
        f"    tcp-check connect port {listening.port}\n"
        f"    tcp-check connect port {health.port}{' ssl' if health.tls else ''}\n"
        f'    tcp-check send "GET /{health.path} HTTP/1.0\\r\\n\\r\\n"\n'
        "    tcp-check expect rstring ^HTTP/1...200\n"
        f"    default-server {options}{' verify none' if health.tls else ''}\n"
    )


def _servers(fleet: Fleet, nodes: NodeSet) -> _Nodes:
    if not nodes:
        return _Nodes([], ["    # No node is known for this shard.\n"])
    taken: set[str] = set()
    addresses = [(_new_name(name, taken), _address(fleet.node(name))) for name in fleet.names(nodes)]
    starts = [f"    server {name} {address}:" for name, address in addresses]
    return _Nodes(addresses, [starts[0], *(f" check\n{start}" for start in starts[1:]), " check\n"])


def _address(node: Node) -> str:
    """Returns the node's first IP address, else its first host name."""
    for address in node.addresses:
        with suppress(OSError, ValueError):
            inet_pton(AF_INET6 if ":" in address else AF_INET, address)
            return bracketed(address)
    return haproxy_name(next(filter(None, node.addresses), node.name))
