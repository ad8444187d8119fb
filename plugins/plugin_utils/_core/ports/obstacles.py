"""What, other than another workload, rules a port number out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..hosts.reports import HeldSocket, HostReport
from ..hosts.socket_holders import foreign_holders
from ..model.sockets import Socket
from ..model.workload import Workload
from .registry import Registry


class Obstacle(NamedTuple):
    """Why a port number is ruled out, and the check that would report it."""

    check: str
    cause: str  # completes "because ..."


class Obstacles:
    """Judges port numbers by the registry, the nodes' sockets and the kernel's ranges."""

    def __init__(
        self,
        registry: Registry,
        node_ports: tuple[int, int],
        source_ports: tuple[int, int],
        reports: Mapping[str, HostReport],
        running: Sequence[Workload] = (),
        holders: Sequence[Workload] = (),
    ) -> None:
        self._registry, self._fleet = registry, registry.fleet
        self._node_ports, self._source_ports = node_ports, source_ports
        self._reports, self._running, self._holders = reports, running, holders
        self._probed = self._fleet.named(reports)
        by_range: dict[tuple[int, int], list[str]] = {}
        self._held_on: dict[tuple[str, int], list[str]] = {}
        for name, report in sorted(reports.items()):
            by_range.setdefault(report.source_ports, []).append(name)
            for key in report.held:
                self._held_on.setdefault(key, []).append(name)
        self._ranges = {ports: self._fleet.named(names) for ports, names in by_range.items()}

    def forbids(self, workload: Workload, socket: Socket) -> Obstacle | None:
        """Returns what is reason enough to move a port that the workload has, or None."""
        if self._node_ports[0] <= socket.port <= self._node_ports[1]:
            return Obstacle("port-node-range", "it is in the NodePort range")
        for hold in self._registry.holds(workload, socket):
            if not hold.doubt:
                return Obstacle("port-reserved", f"it is reserved for {hold.entry.owner or 'the site'}")
        for node, held in self._foreign(workload, socket):
            if not held.is_connection:
                return Obstacle("port-in-use", f"{held.process or 'a process'} listens on it on {node}")
        return None

    def discourages(self, workload: Workload, socket: Socket) -> bool:
        """Tells whether assignment should pass a number over. A doubt is reason enough."""
        return (
            self._node_ports[0] <= socket.port <= self._node_ports[1]
            or self._registry.reserves(workload, socket)
            or bool(self._foreign(workload, socket))
        )

    def is_ephemeral(self, workload: Workload, port: int) -> bool:
        """Tells whether the kernel may pick this number as a source port on one of the workload's nodes."""
        assumed = not workload.nodes or workload.nodes & ~self._probed
        if assumed and self._source_ports[0] <= port <= self._source_ports[1]:
            return True
        return any(low <= port <= high and nodes & workload.nodes for (low, high), nodes in self._ranges.items())

    def _foreign(self, workload: Workload, socket: Socket) -> list[tuple[str, HeldSocket]]:
        names = self._held_on.get((socket.protocol, socket.port))
        return [
            (name, held)
            for name in (self._fleet.names(self._fleet.named(names) & workload.nodes) if names else ())
            for held in foreign_holders(
                self._reports[name], self._fleet.named([name]), socket, workload, self._running, self._holders
            )
        ]
