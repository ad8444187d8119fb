"""What a plan asks of each host, as arguments for `host_port_reservations` and `host_firewall`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, collapse_addresses, ip_network
from typing import Any

from ..model.nodes import Fleet, split_alike
from ..model.plan import Plan
from ..model.workload import Workload

_INTERNAL_NAME = re.compile(
    r"(?<![a-z])(stats|prom|ready|readyz|livez?)(?![a-z])|metric|health|liveness|readiness|probe|prometheus|pprof"
)

_Ports = tuple[int, int, str]  # first, last, protocol


def prepare(
    plan: Plan, host_of: Mapping[str, str], trusted_sources: Sequence[str], extra_allow: Sequence[_Ports]
) -> dict[str, dict[str, list[Any]]]:
    """Returns each host's `reserve` (`ports` of host_port_reservations) and `open` (`rules` of host_firewall)."""
    sources = _internal_sources(plan.fleet, trusted_sources)
    workloads = plan.workloads
    wanted: dict[str, dict[str, list[Any]]] = {host: {"reserve": [], "open": []} for host in sorted(host_of.values())}
    for nodes in split_alike(plan.fleet.named(host_of), (workload.served_on for workload in workloads)):
        here = [workload for workload in workloads if workload.served_on & nodes]
        # The module picks those in the host's own source-port range.
        reserve = sorted({claim.socket.port for workload in here for claim in workload.claims})
        rules = _rules(here, sources, extra_allow)
        for name in plan.fleet.names(nodes):
            wanted[host_of[name]] = {"reserve": reserve, "open": rules}
    return wanted


def _rules(workloads: Sequence[Workload], sources: list[str], extra_allow: Sequence[_Ports]) -> list[dict[str, Any]]:
    public: set[_Ports] = set()
    internal: set[_Ports] = set()
    for workload in workloads:
        if workload.is_router:
            public.update((first, last, protocol.lower()) for first, last, protocol in extra_allow)
        for claim in workload.claims:
            if claim.bound and not claim.socket.is_loopback:
                group = internal if _INTERNAL_NAME.search(claim.name.lower()) else public
                group.add((claim.socket.port, claim.socket.port, claim.socket.protocol.lower()))
    restricted = [{**rule, "sources": sources} for rule in _by_protocol(internal - public)] if sources else []
    return [*_by_protocol(public), *restricted]


def _by_protocol(ports: Iterable[_Ports]) -> list[dict[str, Any]]:
    texts = defaultdict(list)
    for first, last, protocol in sorted(ports):
        texts[protocol].append(str(first) if first == last else f"{first}-{last}")
    return [{"ports": texts[protocol], "protocol": protocol} for protocol in sorted(texts)]


def _internal_sources(fleet: Fleet, trusted_sources: Sequence[str]) -> list[str]:
    networks = [ip_network(text) for text in trusted_sources]
    for node in fleet.nodes:
        for text in (*node.addresses, *node.pod_networks):
            with suppress(ValueError):  # a node's addresses include its host names
                networks.append(ip_network(text, strict=False))
    v4 = collapse_addresses(network for network in networks if isinstance(network, IPv4Network))
    v6 = collapse_addresses(network for network in networks if isinstance(network, IPv6Network))
    return [*map(str, v4), *map(str, v6)]
