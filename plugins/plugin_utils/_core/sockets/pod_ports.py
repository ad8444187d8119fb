"""Everything that a manifest says about its pods' ports, before any of it is reconciled."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..model.objects import Obj, entries, mapping, pod_template
from ..model.release import Release
from ..model.sockets import ANY_V4, LOOPBACK, Socket, port_number
from .container_settings import Settings
from .listeners import Listener, is_own_address, listeners_of, local_address
from .router_sockets import router_container, router_listeners

PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
SCRAPE_PORT = "prometheus.io/port"


class DeclaredPort(NamedTuple):
    container: str
    name: str
    number: int  # containerPort
    host_port: int | None
    protocol: str
    host_ip: str
    entry: Obj

    def __str__(self) -> str:
        return f'port "{self.name}"' if self.name else "a port"

    def is_opened_by(self, listener: Listener) -> bool:
        return listener.port == self.number and listener.protocol in (None, self.protocol)


class Probe(NamedTuple):
    """A probe of the pod's own host."""

    container: str
    kind: str
    number: int | None  # None: it names a port that its container does not have
    address: str  # a wildcard where the kubelet uses the pod's address
    handler: Obj

    @property
    def socket(self) -> Socket:
        return Socket(self.number or 0, "TCP", self.address)


def lasting_containers(pod: Obj) -> list[Obj]:
    """Init containers end before the others start, unless they are sidecars."""
    sidecars = [entry for entry in entries(pod, "initContainers") if entry.get("restartPolicy") == "Always"]
    return entries(pod, "containers") + sidecars


class PodPorts:
    def __init__(self, manifest: Obj, release: Release | None = None) -> None:
        template = pod_template(manifest)
        pod = mapping(template, "spec")
        self.annotations = mapping(template, "metadata", "annotations")
        self.host_network = pod.get("hostNetwork") is True
        self.containers = lasting_containers(pod)
        self.declared = [port for container in self.containers for port in _declared_ports(container)]
        self._release = release

    @cached_property
    def router(self) -> Obj | None:
        return router_container(self.containers)

    @cached_property
    def router_name(self) -> str | None:
        return None if self.router is None else container_name(self.router)

    @cached_property
    def settings(self) -> dict[str, Settings]:
        return {container_name(container): Settings(container) for container in self.containers}

    @cached_property
    def mentions(self) -> list[Listener]:
        """With those that are switched off, unreadable, overridden or doubtful."""
        found = []
        for container in self.containers:
            settings = self.settings[container_name(container)]
            if container is self.router:
                found += router_listeners(container, settings, self._release)
            # A sidecar with the router's variables runs its HAProxy, whose sockets are counted already.
            elif not (self.router and "ROUTER_SERVICE_NAME" in settings.env):
                found += map(self._in_context, listeners_of(container, settings))
        return found

    def _in_context(self, mention: Listener) -> Listener:
        """RAFT_PORT is a listener after all where the container has a port named raft."""
        named = any((port.container, port.name) == mention[:2] for port in self.declared)
        return mention._replace(evidence="likely") if named and mention.evidence == "possible" else mention

    @cached_property
    def listeners(self) -> list[Listener]:
        """The mentions that stand for a socket, the best evidence first."""
        confirmed = {(port.container, port.number) for port in self.declared}
        confirmed |= {(probe.container, probe.number or 0) for probe in self.probes}
        return [
            mention
            for evidence in ("certain", "likely", "possible")
            for mention in self.mentions
            if mention.evidence == evidence
            and mention.port
            and (evidence != "possible" or (mention.container, mention.port) in confirmed)
        ]

    @cached_property
    def probes(self) -> list[Probe]:
        found = []
        for container in self.containers:
            name = container_name(container)
            for kind in PROBES:
                for handler in own_handlers(mapping(container, kind)):
                    stated = handler["port"]
                    named = (port.number for port in self.declared if (port.container, port.name) == (name, stated))
                    address = local_address(str(handler.get("host") or "")) or LOOPBACK
                    found.append(Probe(name, kind, port_number(stated) or next(named, None), address, handler))
        return found

    @property
    def scraped_port(self) -> int | None:
        scraped = str(self.annotations.get("prometheus.io/scrape")).lower() != "false"
        return port_number(self.annotations.get(SCRAPE_PORT)) if scraped else None


def container_name(container: Obj) -> str:
    return str(container.get("name") or "")


def own_handlers(action: Obj) -> Iterator[Obj]:
    """The parts of a probe or hook that connect to a port of the pod's own host."""
    for kind in ("httpGet", "tcpSocket", "grpc"):
        handler = mapping(action, kind)
        if "port" in handler and is_own_address(local_address(str(handler.get("host") or ""))):
            yield handler


def _declared_ports(container: Obj) -> Iterator[DeclaredPort]:
    for entry in entries(container, "ports"):
        host_port = port_number(entry.get("hostPort"))
        if number := port_number(entry.get("containerPort")) or host_port:
            protocol = str(entry.get("protocol") or "TCP").upper()
            host_ip = local_address(str(entry.get("hostIP") or "")) or ANY_V4
            name = str(entry.get("name") or "")
            yield DeclaredPort(container_name(container), name, number, host_port, protocol, host_ip, entry)
