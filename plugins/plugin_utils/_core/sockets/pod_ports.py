"""Everything that a manifest says about its pods' ports, before any of it is reconciled."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..model.objects import PROBES, Obj, entries, mapping, namespace_of, pod_template
from ..model.programs import Program, Surroundings
from ..model.release import Release
from ..model.sockets import ANY_V4, BY_DEFAULT, LOOPBACK, Socket, port_number
from .container_settings import ContainerSettings
from .listeners import Listener, inferred_listeners, is_link_local, is_own_address, local_address, purpose_of
from .program_sockets import program_listeners
from .recognition import program_of, version_of
from .router_sockets import router_container, router_listeners
from .saved_listeners import SavedContainer, annotation_for, saved_containers

SCRAPE_PORT = "prometheus.io/port"
_LOOPBACK_UPSTREAM = re.compile(r"(?:\w+://)?(localhost|127\.0\.0\.1|\[::1\]):(\d+)(?:/.*)?")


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
    """Returns the containers that run for as long as the pod does.

    Init containers end before the others start, unless they are sidecars.
    """
    sidecars = [entry for entry in entries(pod, "initContainers") if entry.get("restartPolicy") == "Always"]
    return entries(pod, "containers") + sidecars


class PodPorts:
    """The declared ports, listeners and probes of one manifest's pods."""

    def __init__(self, manifest: Obj, release: Release | None = None, surroundings: Surroundings | None = None) -> None:
        template = pod_template(manifest)
        pod = mapping(template, "spec")
        self.annotations = mapping(template, "metadata", "annotations")
        self.host_network = pod.get("hostNetwork") is True
        self.containers = lasting_containers(pod)
        self.declared = [port for container in self.containers for port in _declared_ports(container)]
        self._release, self._surroundings = release, surroundings or Surroundings()
        self._namespace, self._spec = namespace_of(manifest), pod

    @cached_property
    def router(self) -> Obj | None:
        return router_container(self.containers)

    @cached_property
    def router_name(self) -> str | None:
        return None if self.router is None else container_name(self.router)

    @cached_property
    def settings(self) -> dict[str, ContainerSettings]:
        return {container_name(one): ContainerSettings(one, self._spec, self._config_map) for one in self.containers}

    def _config_map(self, name: str) -> Obj | None:
        found = self._surroundings.config_map(self._namespace, name)
        return found if isinstance(found, dict) else None

    @cached_property
    def programs(self) -> dict[str, Program | None]:
        """The catalogue's program, or None, for each container but the router's, which has rules of its own."""
        found = {}
        for container in self.containers:
            name = container_name(container)
            # A sidecar with the router's variables runs its HAProxy, whose sockets are counted already.
            if container is not self.router and not (self.router and "ROUTER_SERVICE_NAME" in self.settings[name].env):
                program = program_of(container, self._surroundings.programs, self.settings[name])
                saved = self._saved.get(name)
                found[name] = Program(saved.program, complete=saved.complete) if saved and saved.program else program
                self.settings[name].also_read(program.reads if program else ())
        return found

    @cached_property
    def _saved(self) -> dict[str, SavedContainer]:
        return saved_containers(self.annotations)

    def for_snapshot(self) -> Obj:
        """Returns the annotation that keeps this pod's listeners in a snapshot. A router's variables are kept as is."""
        if self.router or not (self.host_network or any(port.host_port for port in self.declared)):
            return {}
        telling = (one for one in self.mentions if one.evidence != "possible" or one in self.listeners)
        return annotation_for(self.programs, telling)

    def knows_all_of(self, container: str) -> bool:
        """Tells whether every socket that the container opens is among the listeners."""
        program = self.programs.get(container)
        mentions = (mention for mention in self.mentions if mention.container == container and mention.known)
        return bool(program and program.complete) and not any(one.doubt or one.port is None for one in mentions)

    def leaves_unanswered(self, probe: Probe) -> bool:
        """Tells whether it is known that no container opens the port that a probe aims at."""
        is_open = any(one.port == probe.number and one.protocol in (None, "TCP") for one in self.listeners)
        return not is_open and all(self.knows_all_of(container_name(one)) for one in self.containers)

    @property
    def upstreams(self) -> Iterator[tuple[Socket, str]]:
        """What a proxy forwards to on loopback, with the proxy's name, where another container may be its server."""
        for name, settings in self.settings.items():
            for flag in settings.named("--upstream"):
                others = (other for other in self.settings if other != name)
                found = _LOOPBACK_UPSTREAM.fullmatch(flag.value)
                if found and not all(map(self.knows_all_of, others)):
                    yield Socket(port_number(found[2]) or 0, "TCP", local_address(found[1]) or LOOPBACK), name

    @cached_property
    def mentions(self) -> list[Listener]:
        """Every listener that a setting speaks of, even if it is off, unreadable, overridden or doubtful."""
        found = []
        for container in self.containers:
            name = container_name(container)
            settings = self.settings[name]
            if container is self.router:
                found += router_listeners(container, settings, self._release)
            elif name in self._saved and name in self.programs:
                found += self._as_saved(container, self._saved[name])
            elif program := self.programs.get(name):
                known = program_listeners(name, settings, program, version_of(container))
                found += (self._in_context(one) for one in known if not self._is_outvoted(one))
            elif name in self.programs:
                found += map(self._in_context, inferred_listeners(name, settings))
        return found

    def _as_saved(self, container: Obj, saved: SavedContainer) -> list[Listener]:
        """Returns the saved listeners, and those of a program that berth or the site has come to know since."""
        name = container_name(container)
        program = program_of(container, self._surroundings.programs, self.settings[name])
        if not program or (saved.program and program not in self._surroundings.programs):
            return saved.listeners
        taken = {one.purpose for one in saved.listeners} | {one.port for one in saved.listeners}
        known = program_listeners(name, self.settings[name], program, version_of(container))
        # A condition may rest on a setting that the snapshot left out.
        always = (one for one in known if one.known and not one.known.unless)
        return saved.listeners + [one for one in always if taken.isdisjoint((one.purpose, one.port))]

    def _is_outvoted(self, mention: Listener) -> bool:
        """Tells whether a doubtful default gives way to a declared port that is named for the same purpose."""
        own = [port for port in self.declared if port.container == mention.container]
        is_named = any(port.name and purpose_of(port.name) == mention.purpose for port in own)
        is_guess = bool(mention.doubt) and mention.source.startswith(BY_DEFAULT)
        return is_guess and is_named and all(port.number != mention.port for port in own)

    def _in_context(self, mention: Listener) -> Listener:
        """Raises a possible listener to likely where the container has a port of its name, as `raft` for RAFT_PORT."""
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
            for kind in filter(container.__contains__, PROBES):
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
    """Yields the parts of a probe or hook that connect to a port of the pod's own host."""
    for kind in ("httpGet", "tcpSocket", "grpc"):
        if kind in action and "port" in (handler := mapping(action, kind)):
            host = local_address(str(handler.get("host") or ""))
            if is_own_address(host) or is_link_local(host):
                yield handler


def _declared_ports(container: Obj) -> Iterator[DeclaredPort]:
    for entry in entries(container, "ports"):
        host_port = port_number(entry.get("hostPort"))
        if number := port_number(entry.get("containerPort")) or host_port:
            protocol = str(entry.get("protocol") or "TCP").upper()
            host_ip = local_address(str(entry.get("hostIP") or "")) or ANY_V4
            name = str(entry.get("name") or "")
            yield DeclaredPort(container_name(container), name, number, host_port, protocol, host_ip, entry)
