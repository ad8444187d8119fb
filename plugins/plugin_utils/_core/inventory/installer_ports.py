"""The ports that kubespray and openshift-ansible take on the hosts of their inventory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..hosts.node_names import match_hosts
from ..model.nodes import Fleet
from ..model.objects import entries
from ..model.sockets import LOOPBACK, port_number
from ..ports.registry_entries import RegistryEntry
from ..reading import values
from ..reading.fields import Fields
from .nodes import CONTROL_PLANE_GROUPS, KUBESPRAY_WORKER_GROUPS, LOAD_BALANCER_GROUP, Host

_PROXY = "loadbalancer_apiserver"
_HAPROXY_STATS = 9000
_SAMPLE_HEALTH_PORT = 8081  # of kubespray's sample inventory


def installer_entries(hosts: Sequence[Host], fleet: Fleet, api_port: int) -> list[RegistryEntry]:
    """Returns registry entries for the API proxies on those hosts that are nodes."""
    held = {host.name: found for host in hosts if (found := [*_api_proxy(host), *_load_balancer(host, api_port)])}
    if not held:
        return []
    nodes: dict[RegistryEntry, list[str]] = {}
    for node, host in match_hosts(fleet, {host.name: host.aliases for host in hosts}).items():
        for entry in held.get(host, ()):
            nodes.setdefault(entry, []).append(node)
    return [entry._replace(nodes=tuple(sorted(names))) for entry, names in nodes.items()]


def _api_proxy(host: Host) -> Iterator[RegistryEntry]:
    """Yields the ports of kubespray's API proxy on a host.

    Each worker has one, unless the inventory names an outside load balancer.
    """
    if host.groups.isdisjoint(KUBESPRAY_WORKER_GROUPS) or not host.groups.isdisjoint(CONTROL_PLANE_GROUPS):
        return
    # These variables are kubespray's to judge, so one that berth cannot read counts as unset.
    given = Fields(host.variables, host.name, [])
    is_local = given.get(f"{_PROXY}_localhost", values.flag, None)
    if is_local is False or (is_local is None and given.has(_PROXY)):
        return
    port, health = (given.get(f"{_PROXY}_{name}", values.port, None) for name in ("port", "healthcheck_port"))
    proxy = RegistryEntry(0, 0, owner="nginx-proxy", reason="kubespray's proxy for the API")
    number = port or given.get("kube_apiserver_port", values.port, 6443)
    doubt = "" if is_local or port or health else f"it runs by default, and no {_PROXY}_* variable is set"
    yield proxy._replace(first=number, last=number, address=LOOPBACK, doubt=doubt)
    number = health or _SAMPLE_HEALTH_PORT
    doubt = "" if health else f"{_PROXY}_healthcheck_port is not set here, but kubespray's sample inventory sets it so"
    yield proxy._replace(first=number, last=number, doubt=doubt)


def _load_balancer(host: Host, api_port: int) -> Iterator[RegistryEntry]:
    if LOAD_BALANCER_GROUP not in host.groups:
        return
    frontends = Fields(host.variables, host.name, []).get(
        "openshift_loadbalancer_additional_frontends", values.items, []
    )
    binds = [bind for one in entries(frontends) if isinstance(one.get("binds"), list) for bind in one["binds"]]
    more = (port_number(str(bind).strip().partition(" ")[0].rpartition(":")[2]) for bind in binds)
    for port in filter(None, (api_port, _HAPROXY_STATS, *more)):
        yield RegistryEntry(port, port, owner="openshift-loadbalancer", reason="the HAProxy of a host in [lb]")
