"""port-in-use: a socket on a host that is not the workload's own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..hosts.ownership import foreign_holders, pod_owner
from ..hosts.reports import HeldSocket, HostReport
from ..model.findings import Finding
from ..model.nodes import Fleet
from ..model.sockets import Claim
from ..model.workload import HowToMove, Workload
from ..placement.masks import union
from .check_input import CheckInput, Results

_NODES_SHOWN = 3


class _Sighting(NamedTuple):
    claim: Claim
    report: HostReport
    held: HeldSocket
    owner: Workload | None


def run(given: CheckInput) -> Results:
    plan, site = given.plan, given.site
    in_use = union(workload.nodes for workload in given.workloads if workload.claims)
    yield from site.unread_nodes(in_use, to_prepare=given.wanted.settings.prepares_nodes)
    if site.reports:
        yield from check_port_in_use(
            given.workloads, site.fleet, site.reports, plan.running, plan.holders, given.how_to_move
        )


def check_port_in_use(
    workloads: Sequence[Workload],
    fleet: Fleet,
    reports: Mapping[str, HostReport],
    running: Sequence[Workload],
    holders: Sequence[Workload],
    how_to_move: HowToMove | None = None,
) -> Iterator[Finding]:
    bits = {node.name: 1 << position for position, node in enumerate(fleet.nodes)}
    probed = fleet.named(reports)
    for workload in workloads:
        # On a second run nearly every listener is the workload's own, so the search for its pod ends at once.
        own_first = sorted(running, key=lambda other: other.key != workload.key)
        claims = [claim for claim in workload.claims if claim.bound]
        groups: dict[tuple[int, str, bool, str], dict[str, _Sighting]] = {}
        for name in fleet.names(workload.nodes & probed):
            for claim in claims:
                for held in foreign_holders(reports[name], bits[name], claim.socket, workload, own_first, holders):
                    owner = pod_owner(held, running)
                    kind = (claim.socket.port, claim.socket.protocol, held.is_connection, owner.key if owner else "")
                    groups.setdefault(kind, {}).setdefault(name, _Sighting(claim, reports[name], held, owner))
        for kind in sorted(groups):
            yield _finding(workload, groups[kind], how_to_move)


def _finding(workload: Workload, by_node: Mapping[str, _Sighting], how_to_move: HowToMove | None) -> Finding:
    seen = list(by_node.items())
    first = seen[0][1]
    places = [f"on {node} {_describe(sighting)}" for node, sighting in seen[:_NODES_SHOWN]]
    if more := len(seen[_NODES_SHOWN:]):
        places.append(f"it is also taken on {more} more node{'s' if more > 1 else ''}")
    named = f" ({first.claim.name})" if first.claim.name else ""
    cause = f"{workload.key} needs {first.claim.socket}{named}, but {'; '.join(places)}"
    if workload.is_router and first.held.process == "haproxy" and not first.held.is_connection:
        cause += ". Two HAProxy processes can both bind a port, and then serve each other's traffic"
    move = f"give {workload.key} another port in place of {first.claim.socket.port}"
    fix = f"{how_to_move(workload, first.claim) if how_to_move else move}\nor {_how_to_free(first)}"
    if any(sighting.held.pid is None and not sighting.report.owners_known for sighting in by_node.values()):
        fix += "; run with `become: true` to see which process it is"
    return Finding(
        "port-in-use",
        "error",
        workload.where,
        cause,
        fix,
        workloads=(workload.key, first.owner.key) if first.owner else (workload.key,),
        nodes=tuple(by_node),
        port=first.claim.socket.port,
    )


def _describe(sighting: _Sighting) -> str:
    held = sighting.held
    if held.pid is not None:
        who = f"{held.process or 'a process'} (pid {held.pid})"
    elif sighting.report.owners_known:
        who = "the kernel or a process that is not visible"
    else:
        who = "a process whose owner is unknown without root"
    if held.pod_uid:
        who += f" in pod {held.pod_uid}"
    if sighting.owner:
        who += f" of {sighting.owner.kind} {sighting.owner.key}"
    address = f"[{held.address}]" if ":" in held.address else held.address
    local = f"{address}:{sighting.claim.socket.port}"
    if held.is_connection:
        return f"{who} holds it as the source port of a connection from {local} to {held.peer}"
    return f"{who} listens on {local}" if held.role == "listener" else f"{who} has bound {local}"


def _how_to_free(sighting: _Sighting) -> str:
    held, report, port = sighting.held, sighting.report, sighting.claim.socket.port
    if not held.is_connection:
        holder = sighting.owner.key if sighting.owner else held.process or "the process"
        return f"stop or move {holder}, or keep the workload off these nodes with its selector"
    end = f"let the connection end or restart {held.process or 'its process'}"
    if not report.is_ephemeral(port):
        return end
    low, high = report.source_ports
    # The setting is replaced whole, so the command repeats what is reserved already.
    ranges = sorted((*report.reserved, (port, port)))
    value = ",".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)
    reserve = f"`sysctl -w net.ipv4.ip_local_reserved_ports={value}`"
    return f"take {port} out of the source ports {low}-{high} with {reserve}, then {end}"
