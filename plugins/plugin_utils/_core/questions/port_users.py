"""Finds who holds, plans or reserves a port, and how berth knows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..hosts.crashes import crashes_by_node
from ..hosts.reports import HeldSocket, HostReport
from ..hosts.socket_holders import pod_owner
from ..model.nodes import NO_NODES, NodeSet
from ..model.objects import describe
from ..model.plan import Plan
from ..model.services import service_ports
from ..model.sockets import SEEN_ON_A_HOST, Socket
from ..model.workload import Workload
from ..site.site import Site


class PortUser(NamedTuple):
    """Something that holds, plans or reserves a port, with how berth knows."""

    # listens: a socket shows it. holds: a running pod's spec shows it. wants: a pod that waits or crashes needs it.
    state: Literal["listens", "connects", "holds", "wants", "plans", "reserves"]
    socket: Socket
    who: str
    nodes: NodeSet
    evidence: str
    workload: str = ""  # namespace/name


def users_of_port(port: int, site: Site, audited: Plan, planned: Sequence[Workload]) -> list[PortUser]:
    """Returns who holds, plans or reserves a port number in any protocol, the surest first."""
    return [
        *_sockets(port, site, audited.running),
        *_running(port, site, audited.running),
        *_services(port, site),
        *(
            PortUser("plans", claim.socket, f"{one.kind} {one.key}", one.nodes, claim.source or one.where, one.key)
            for one in planned
            for claim in one.claims
            if claim.socket.port == port
        ),
        *_reservations(port, site, audited),
    ]


def _sockets(port: int, site: Site, running: Sequence[Workload]) -> Iterator[PortUser]:
    for node, report in site.reports.items():
        for (protocol, number), sockets in report.held.items():
            for held in dict.fromkeys(sockets) if number == port else ():
                owner, socket = pod_owner(held, running), Socket(port, protocol, held.address)
                who = _process(held) + (f" of {owner.kind} {owner.key}" if owner else "")
                who += f" in pod {held.pod_uid}" if held.pod_uid and not owner else ""
                who += f", to {held.peer}" if held.is_connection else ""
                nodes, key = site.fleet.named([node]), owner.key if owner else ""
                yield PortUser("connects" if held.is_connection else "listens", socket, who, nodes, _how(report), key)


def _process(held: HeldSocket) -> str:
    return f"{held.process or 'a process'} (pid {held.pid})" if held.pid else "a process that berth cannot name"


def _how(report: HostReport) -> str:
    if report.source == "snapshot":
        return f"socket, saved {f'in {report.file}' if report.file else f'at {report.read_at}'}"
    return f"socket, read {'over SSH' if report.source == 'ssh' else 'by a pod'}"


def _running(port: int, site: Site, running: Sequence[Workload]) -> Iterator[PortUser]:
    crashes = crashes_by_node(site.existing.all("Pod"))
    for workload in running:
        who = f"{workload.kind} {workload.key}"
        for claim in workload.claims:
            if claim.socket.port != port or claim.source.startswith(SEEN_ON_A_HOST):
                continue
            evidence = claim.source + ("" if claim.declared else ", not declared")
            down = site.fleet.named(
                node
                for node, by_uid in crashes.items()
                for uid, crash in by_uid.items()
                if uid in workload.pod_uids and (not claim.container or claim.container in crash.containers)
            )
            if up := workload.running_on & ~down:
                yield PortUser("holds", claim.socket, who, up, evidence, workload.key)
            if down:
                yield PortUser("wants", claim.socket, who, down, f"{evidence}; it crash-loops", workload.key)
            if not workload.running_on or workload.pods_placed < workload.wanted_pods:
                elsewhere = workload.nodes & ~workload.running_on
                yield PortUser("wants", claim.socket, who, elsewhere, evidence, workload.key)


def _services(port: int, site: Site) -> Iterator[PortUser]:
    for taken in service_ports(site.existing.all("Service"), site.fleet):
        if taken.socket.port == port:
            yield PortUser("holds", taken.socket, describe(taken.service), taken.nodes, taken.way)


def _reservations(port: int, site: Site, plan: Plan) -> Iterator[PortUser]:
    # The registry may give one owner a port once for each role of node.
    nodes: dict[tuple[Socket, str, str], NodeSet] = {}
    for entry in plan.reservations:
        if entry.first <= port <= entry.last and (entry.nodes or not site.fleet):
            evidence = "the port registry" + (f"; {entry.doubt}" if entry.doubt else "")
            key = Socket(port, entry.protocol, entry.address), entry.owner or "the site", evidence
            nodes[key] = nodes.get(key, NO_NODES) | entry.nodes
    return (PortUser("reserves", socket, who, on, evidence) for (socket, who, evidence), on in nodes.items())
