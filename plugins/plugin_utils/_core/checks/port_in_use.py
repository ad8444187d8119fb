"""port-in-use: a socket on a host that is not the workload's own.

A listener, another shard's HAProxy, or an outgoing connection that has the port as its source is an error. The
workload's own pods, accepted connections and TIME_WAIT are none.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..audit.blocked_ports import CRASH_LOOPS, Blocked, blocked_ports
from ..hosts.pools import how_to_reserve
from ..hosts.reports import HeldSocket, HostReport
from ..hosts.socket_holders import foreign_holders, pod_owner
from ..model.findings import Finding, Severity, Skipped
from ..model.masks import union
from ..model.nodes import Fleet, NodeSet
from ..model.sockets import Claim, bracketed
from ..model.wording import counted, listed
from ..model.workload import HowToMove, Workload
from ..sockets.claims import label_of
from .check_input import CheckInput, Results

_NODES_SHOWN = 3
_POD_RIGHTS = "let the probe's pod have hostPID, root, SYS_PTRACE and DAC_READ_SEARCH"
_OWNERS_UNKNOWN = (
    "the owners of the sockets on {} are unknown, so a pod that claims a port is taken to hold it; " + _POD_RIGHTS
)
_EFFECTS = {
    "shares": ", so the two share its traffic",
    "beside": ", so its pod there does not have the port to itself",
    "absent": ", so a pod that lands there cannot bind it",
}


class _Sighting(NamedTuple):
    claim: Claim
    report: HostReport
    held: HeldSocket
    owner: Workload | None

    @property
    def is_unsure(self) -> bool:
        return self.held.may_miss(self.claim.reach)


def run(given: CheckInput) -> Results:
    plan, site = given.plan, given.site
    yield from site.unusable_sockets
    if given.run == "audit":
        yield from site.unread_nodes(site.fleet.all)
        for workload in given.workloads if site.reports else ():
            yield from _audit(workload, given)
        yield from _unseen(given, site.fleet.all)
        return
    in_use = union(workload.nodes for workload in given.workloads if workload.claims)
    yield from site.unread_nodes(in_use, to_prepare=given.wanted.settings.prepares_nodes)
    yield from _unseen(given, in_use)
    if site.reports:
        yield from check_port_in_use(
            given.workloads, site.fleet, site.reports, plan.running, plan.holders, given.how_to_move
        )


def _unseen(given: CheckInput, nodes: NodeSet) -> Iterator[Skipped]:
    """Yields a Skipped for what a snapshot, or a pod with few rights, does not show of these nodes."""
    site, parts = given.site, defaultdict(list)
    needed = {claim.socket.protocol for workload in given.workloads for claim in workload.claims}
    for name in site.fleet.names(nodes):
        report = site.reports.get(name)
        if report is None:
            if not site.probed:
                parts["the snapshot has no sockets of {}"].append(name)
            continue
        if report.source == "snapshot":
            time = report.read_at.replace("{", "").replace("}", "") or "`ss` ran"
            parts[f"the sockets of {{}} are saved ones, so what has opened since {time} is unknown"].append(name)
        if lacking := sorted(needed - set(report.protocols)):
            parts[f"the saved sockets of {{}} lack those of {listed(lacking)}"].append(name)
        if report.source == "pod" and not report.owners_known:
            parts[_OWNERS_UNKNOWN].append(name)
        elif given.run == "audit" and site.is_read_without_root(name):
            parts["the owners of the sockets on {} are unknown; set `ansible_become: true`"].append(name)
    yield from (Skipped("port-in-use", sentence.format(listed(names))) for sentence, names in parts.items())


def _audit(workload: Workload, given: CheckInput) -> Results:
    site = given.site
    groups: dict[tuple[int, str, str, str], dict[str, Blocked]] = {}
    for one in blocked_ports(workload, site.fleet, site.reports, given.plan.running):
        kind = (one.claim.socket.port, one.claim.socket.protocol, one.effect, one.owner.key if one.owner else "")
        found = groups.setdefault(kind, {})
        if one.node not in found or found[one.node].held.v6only_unknown:
            found[one.node] = one
    for _, by_node in sorted(groups.items()):
        first = next(iter(by_node.values()))
        seen = {node: _Sighting(b.claim, site.reports[node], b.held, b.owner) for node, b in by_node.items()}
        finding = _finding(workload, seen, given.how_to_move, is_proven=bool(first.crash))
        if first.crash:
            pod = f"pod {first.crash.pod} {CRASH_LOOPS} ({counted(first.crash.restarts, 'restart')})"
            yield replace(finding, cause=f"{pod}: {finding.cause}")
        else:
            severity: Severity = "error" if first.effect == "shares" else "warning"
            yield replace(finding, severity=severity, cause=finding.cause + _EFFECTS[first.effect])
    # A pod that is down has no socket, so the node does not show which port it tried.
    explained = {one.crash for by_node in groups.values() for one in by_node.values()}
    for node in site.fleet.names(workload.running_on):
        for uid, crash in site.reports[node].crashes.items() if node in site.reports else ():
            if uid in workload.pod_uids and crash not in explained:
                doubt = f"pod {crash.pod} on {node} {CRASH_LOOPS}, perhaps on a port that berth does not know"
                yield Skipped("port-in-use", f"{doubt}; `berth why {workload.key}` reads its log")
                return


def check_port_in_use(
    workloads: Sequence[Workload],
    fleet: Fleet,
    reports: Mapping[str, HostReport],
    running: Sequence[Workload],
    holders: Sequence[Workload],
    how_to_move: HowToMove,
) -> Iterator[Finding]:
    bits = {node.name: NodeSet(1 << position) for position, node in enumerate(fleet.nodes)}
    probed = fleet.named(reports)
    for workload in workloads:
        # On a second run nearly every listener is the workload's own, so the search for its pod ends at once.
        own_first = sorted(running, key=lambda other: other.key != workload.key)
        claims = [claim for claim in workload.claims if claim.bound]
        groups: dict[tuple[int, str, bool, str], dict[str, _Sighting]] = {}
        for name in fleet.names(workload.nodes & probed):
            for claim in claims:
                for held in foreign_holders(reports[name], bits[name], claim.reach, workload, own_first, holders):
                    owner = pod_owner(held, running)
                    if claim.shared and _is_shared(claim, held, bits[name], [owner] if owner else running):
                        continue
                    kind = (claim.socket.port, claim.socket.protocol, held.is_connection, owner.key if owner else "")
                    found = groups.setdefault(kind, {})
                    if name not in found or found[name].is_unsure:
                        found[name] = _Sighting(claim, reports[name], held, owner)
        for kind in sorted(groups):
            yield _finding(workload, groups[kind], how_to_move)


def _is_shared(claim: Claim, held: HeldSocket, node: NodeSet, candidates: Sequence[Workload]) -> bool:
    """Tells whether the socket is that of another copy of the program.

    A tunnel's is the kernel's, and shows no process.
    """
    copies = (one for one in candidates if one.running_on & node and (held.pod_uid or not held.process))
    return any(claim.shares_with(its) and claim.reach.clashes(its.reach) for one in copies for its in one.claims)


def _finding(
    workload: Workload, by_node: Mapping[str, _Sighting], how_to_move: HowToMove, is_proven: bool = False
) -> Finding:
    seen = list(by_node.items())
    first = seen[0][1]
    places = [f"on {node} {_describe(sighting)}{_when(sighting.report)}" for node, sighting in seen[:_NODES_SHOWN]]
    if more := len(seen[_NODES_SHOWN:]):
        places.append(f"it is also taken on {counted(more, 'more node')}")
    cause = f"{workload.key} needs {label_of(first.claim)}, but {'; '.join(places)}"
    if workload.is_router and first.held.process == "haproxy" and not first.held.is_connection:
        cause += " (two HAProxy processes on one port serve each other's traffic)"
    fix = f"{how_to_move(workload, first.claim)}\nOr {_how_to_free(first)}."
    if any(sighting.held.pid is None and not sighting.report.owners_known for sighting in by_node.values()):
        rights = _POD_RIGHTS if first.report.source == "pod" else "run with `become: true`"
        rights = "read the node as root" if first.report.source == "snapshot" else rights
        fix += f" To see which process it is, {rights}."
    # Still an error: Go, Java and most others take both families on `::`.
    if not is_proven and all(sighting.is_unsure for sighting in by_node.values()):
        cause += " (which takes IPv4 too unless it is IPv6-only, as few are)"
        fix += "\nTo know for sure, give `berth_probe_image`, or the host, the program `ss` of iproute2."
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
    local = f"{bracketed(held.address)}:{sighting.claim.socket.port}"
    if held.is_connection:
        return f"{who} holds it as the source port of a connection from {local} to {held.peer}"
    return f"{who} listens on {local}" if held.role == "listener" else f"{who} has bound {local}"


def _when(report: HostReport) -> str:
    if report.file:
        return f" (according to {report.file})"
    return f" (as of {report.read_at})" if report.read_at else ""


def _how_to_free(sighting: _Sighting) -> str:
    held, report, port = sighting.held, sighting.report, sighting.claim.socket.port
    if not held.is_connection:
        holder = sighting.owner.key if sighting.owner else held.process or "the process"
        return f"stop or move {holder}, or keep the workload off these nodes with its selector"
    end = f"let the connection end or restart {held.process or 'its process'}"
    if not report.is_ephemeral(port):
        return end
    low, high = report.source_ports
    if report.pool:
        return f"take {port} out of the source ports {low}-{high}: {how_to_reserve([report.pool])}. Then {end}"
    # The setting is replaced whole, so the command repeats what is reserved already.
    ranges = sorted((*report.reserved, (port, port)))
    value = ",".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)
    reserve = f"`sysctl -w net.ipv4.ip_local_reserved_ports={value}`"
    return f"take {port} out of the source ports {low}-{high} with {reserve}, then {end}"
