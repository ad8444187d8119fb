"""Who holds which host port on which nodes, by the platform's registry and the site's."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..model.existing import Existing
from ..model.labels import equalities, matches, satisfiable
from ..model.nodes import NO_NODES, ROLE_PREFIX, Fleet, NodeSet
from ..model.plan import Reservation
from ..model.release import Release, parse_release
from ..model.services import core_services, service_ports
from ..model.sockets import Socket
from ..model.workload import Workload
from .registry_entries import AGENT, ALL, CONTROL_PLANE, ROUTER, WORKER, RegistryEntry
from .registry_shipped import platform_entries

_ROLE_LABELS = {CONTROL_PLANE: ("control-plane", "master"), WORKER: ("worker", "compute"), ROUTER: ("infra",)}
_BLOCK = 16  # ports in one bucket of the index, so that a wide range stays small


class BlockingEntry(NamedTuple):
    """An entry that stands in a workload's way."""

    entry: RegistryEntry
    nodes: NodeSet
    doubt: str


def is_platform_workload(workload: Workload) -> bool:
    """Tells whether it exists already, as a part of the platform."""
    return not workload.where and workload.namespace.partition("-")[0] in ("openshift", "kube")


class Registry:
    """The ports that the platform and the site hold on a fleet's nodes."""

    def __init__(
        self,
        fleet: Fleet,
        platform: str,
        release: Release | str | None,
        site_entries: Iterable[RegistryEntry],
        api_port: int = 8443,
        dns_port: int = 8053,
        existing: Existing | None = None,
    ) -> None:
        self.fleet = fleet
        known = parse_release(release) if isinstance(release, str) else release
        existing = existing or Existing()
        self._entries = [
            *site_entries,
            *platform_entries(platform, known, {"api_port": api_port, "dns_port": dns_port}, existing),
        ]
        self._service_nodes: dict[tuple[int, str], NodeSet] = {}
        for taken in service_ports(core_services(existing.all("Service")), fleet):
            self._service_nodes[taken.socket[:2]] = self._service_nodes.get(taken.socket[:2], NO_NODES) | taken.nodes
        self._node_sets: dict[object, NodeSet] = {}
        self._index: dict[int, list[RegistryEntry]] = {}
        for entry in self._entries:
            for block in range(entry.first // _BLOCK, entry.last // _BLOCK + 1):
                self._index.setdefault(block, []).append(entry)
        self._entries_at = lru_cache(maxsize=None)(self._find)

    @cached_property
    def reservations(self) -> tuple[Reservation, ...]:
        return tuple(
            Reservation(*entry[:4], entry.owner, self._nodes_of(entry), self._doubt_of(entry))
            for entry in sorted(self._entries, key=lambda entry: entry[:5])
        )

    def reserves(self, workload: Workload, socket: Socket) -> bool:
        """Tells whether assignment should pass the socket over.

        A doubtful entry is reason enough, and so is a Service.
        """
        if self._service_nodes.get(socket[:2], NO_NODES) & workload.nodes:
            return True
        return bool(self._entries_at(socket.port, socket.protocol) and self.holds(workload, socket))

    def holds(self, workload: Workload, socket: Socket) -> list[BlockingEntry]:
        """Returns the registry's entries that stand in the way of a workload's socket."""
        entries = self._entries_at(socket.port, socket.protocol)
        own = [entry for entry in entries if _owns(workload, entry)]
        clashing = (entry for entry in entries if socket.clashes(Socket(*socket[:2], entry.address)))
        found = list(filter(None, (self._hold(workload, entry) for entry in clashing)))
        holds = [hold for hold in found if hold.entry not in own and not self._gives_way(hold, own)]
        if any(_is_proven_owner(workload, entry) for entry in own):
            return holds
        doubt = f"it has the owner's name, but the owner does not run in namespace {workload.namespace}"
        return holds + [hold._replace(doubt=doubt) for hold in found if hold.entry in own]

    def registers(self, workload: Workload, socket: Socket) -> bool:
        """Tells whether the registry lists this port as the workload's own."""
        return any(_owns(workload, entry) for entry in self._entries_at(socket.port, socket.protocol))

    def _find(self, port: int, protocol: str) -> list[RegistryEntry]:
        block = self._index.get(port // _BLOCK, ())
        return [entry for entry in block if entry.first <= port <= entry.last and entry.protocol == protocol]

    def _hold(self, workload: Workload, entry: RegistryEntry) -> BlockingEntry | None:
        if entry.nodes == (ALL,) and not entry.selector:
            return BlockingEntry(entry, workload.nodes, entry.doubt)
        if self.fleet:
            nodes = self._nodes_of(entry) & workload.nodes
            return BlockingEntry(entry, nodes, self._doubt_of(entry)) if nodes else None
        certain = _selects(workload, entry)
        doubt = entry.doubt or ("" if certain else "with no node list, they may never meet")
        return None if certain is False else BlockingEntry(entry, NO_NODES, doubt)

    def _gives_way(self, hold: BlockingEntry, own: list[RegistryEntry]) -> bool:
        """Tells whether an entry yields to one of the workload's own.

        A port may have several owners, such as two network plugins. Each yields to the others' own entries.
        """
        covered = NO_NODES
        for entry in own:
            if _is_routers(entry):
                continue
            if hold.doubt or not (entry.where or hold.entry.where):
                return True
            if entry.where and hold.entry.where:
                covered |= self._nodes_of(entry) if self.fleet else ~NO_NODES
        return bool(covered) and not hold.nodes & ~covered

    def _nodes_of(self, entry: RegistryEntry) -> NodeSet:
        key = entry.nodes, entry.selector
        if key not in self._node_sets:
            nodes = self.fleet.named(entry.nodes)
            for role in set(entry.nodes) - (set(self.fleet.names(nodes)) - {ALL, *_ROLE_LABELS}):
                nodes |= self._with_role(role)
            if entry.selector:
                nodes &= self.fleet.partition(lambda node: matches(entry.selector, node.labels)).get(True, NO_NODES)
            self._node_sets[key] = nodes
        return self._node_sets[key]

    def _labelled(self, role: str) -> NodeSet:
        nodes = self.fleet.labelled("region", "infra") if role in (ROUTER, "infra") else NO_NODES
        for label in _ROLE_LABELS.get(role, (role,)):
            nodes |= self.fleet.labelled(ROLE_PREFIX + label)
        return nodes

    def _with_role(self, role: str) -> NodeSet:
        fleet = self.fleet
        if role == ALL:
            return fleet.all
        if role == CONTROL_PLANE:
            return fleet.control_plane | self._labelled(role)
        if role == WORKER:
            return self._labelled(role) or fleet.all & ~self._with_role(CONTROL_PLANE)
        if role == ROUTER:
            return self._labelled(role) or self._with_role(WORKER)
        if role == AGENT:
            return self._labelled(role) or fleet.all & ~self._with_role(CONTROL_PLANE)
        return self._labelled(role)

    def _doubt_of(self, entry: RegistryEntry) -> str:
        guessed = entry.nodes == (ROUTER,) and self.fleet and not self._labelled(ROUTER)
        return entry.doubt or ("no node has the infra role, so routers may run on any worker" if guessed else "")


def _selects(workload: Workload, entry: RegistryEntry) -> bool | None:
    """Tells whether the workload's selector picks the entry's nodes, when there is no node list. None: it may."""
    if not satisfiable(entry.selector + equalities(workload.selector)):
        return False
    roles = {key.removeprefix(ROLE_PREFIX) for key in workload.selector if key.startswith(ROLE_PREFIX)}
    wanted = {label for role in entry.nodes for label in _ROLE_LABELS.get(role, (role,))}
    if ALL in wanted or roles & wanted:
        return matches(entry.selector, workload.selector) or None
    return False if roles and entry.nodes in ((CONTROL_PLANE,), (ROUTER,)) else None


def _is_routers(entry: RegistryEntry) -> bool:
    return entry.nodes == (ROUTER,) and not entry.where


def _owns(workload: Workload, entry: RegistryEntry) -> bool:
    if workload.is_router and _is_routers(entry):
        return True
    names = workload.name, workload.key, workload.listed_as, *workload.registered_as
    return _answers_to(names, entry.owner, entry.aliases)


def _is_proven_owner(workload: Workload, entry: RegistryEntry) -> bool:
    """Tells whether more than its name shows that the workload owns the entry.

    A chart may have the name of a part of the platform, and still be a second copy of it.
    """
    return (
        not entry.namespaces
        or (workload.is_router and _is_routers(entry))
        or any(fnmatchcase(workload.namespace, pattern) for pattern in entry.namespaces)
        or _answers_to(workload.registered_as, entry.owner, entry.aliases)
    )


@lru_cache(maxsize=8192)
def _answers_to(names: tuple[str, ...], owner: str, aliases: tuple[str, ...]) -> bool:
    patterns = [_plain(name) for name in (owner, *aliases) if name]
    return any(
        fnmatchcase(name, pattern) if "*" in pattern else name == pattern
        for name in map(_plain, names)
        for pattern in patterns
    )


@lru_cache(maxsize=8192)
def _plain(name: str) -> str:
    """Normalises an owner's name. The registry spells one owner as `oauth proxy` and as `oauth-proxy`."""
    return re.sub(r"[^\w/*]+", "-", name.lower()).strip("-")
