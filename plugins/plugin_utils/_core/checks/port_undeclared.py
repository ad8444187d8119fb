"""port-undeclared: a host port that the pod spec does not list, so that the scheduler cannot keep its users apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model.findings import Finding
from ..model.sockets import Claim
from ..model.workload import Workload
from ..ports.brought_workload import BroughtWorkload
from ..ports.port_fixes import declaring_edit
from ..ports.registry import is_platform_workload
from ..ports.source_fixes import how_to_declare_in_source
from ..sockets.claims import is_vouched_for, label_of
from ..sockets.pod_ports import PodPorts
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    if given.run == "plan":
        yield from check_port_undeclared(given.workloads)
        return
    fleet = given.site.fleet
    seen_whole = fleet.named(node for node, report in given.site.reports.items() if report.owners_known)
    for workload in given.workloads:
        # The guess at framework defaults is idle where a host has shown the pod's sockets, or the platform made it.
        if workload.claims or not (workload.running_on & seen_whole or is_platform_workload(workload)):
            for finding in check_port_undeclared([workload]):
                yield replace(finding, nodes=fleet.names(workload.running_on))


def check_port_undeclared(workloads: Sequence[Workload]) -> Iterator[Finding]:
    users: dict[int, list[tuple[Workload, Claim]]] = {}
    for workload in workloads:
        for claim in workload.claims:
            users.setdefault(claim.socket.port, []).append((workload, claim))
    for workload in workloads:
        if not workload.host_network:
            continue
        declared = [claim.declared for claim in workload.claims if claim.declared]
        for claim in workload.claims:
            # Beside a declared port of the same number, the scheduler parts the pods all the same.
            if claim.declared or not claim.bound or any(claim.socket.clashes(other) for other in declared):
                continue
            if not (workload.is_router and claim.socket.is_loopback):
                yield _undeclared(workload, claim, users[claim.socket.port])
        if not workload.claims:
            yield _no_known_port(workload)
        if workload.where and not workload.is_router:
            yield from _unreadable(workload)


def how_to_declare(workload: Workload, claim: Claim) -> str:
    port, protocol, _ = claim.socket
    if not workload.managed:
        return how_to_declare_in_source(workload, claim)
    if not workload.where:
        container = f"container {claim.container}" if claim.container else "its container"
        return (
            f"Add to the ports of {container}:\n  - {{containerPort: {port}, hostPort: {port}, protocol: {protocol}}}"
        )
    seen = workload.moved_from.get((port, protocol), port) if isinstance(workload, BroughtWorkload) else port
    note = "" if seen == port else f", with the number that `ports` then moves to {port}"
    return f"Add to the edits of {workload.where}{note}:\n{declaring_edit(workload.manifest, claim, seen)}"


def _undeclared(workload: Workload, claim: Claim, users: Sequence[tuple[Workload, Claim]]) -> Finding:
    port, fix = claim.socket.port, how_to_declare(workload, claim)
    rivals = (
        other
        for other, theirs in users
        if other is not workload and other.nodes & workload.nodes and theirs.socket.clashes(claim.socket)
    )
    if rival := next(rivals, None):
        fix += (
            f"\nThat is not the whole cure, since {rival.key} needs {port} on the same nodes: once both declare it,"
            " a pod that finds no other node stays Pending. Move one of the two, or give them different nodes."
        )
    return Finding(
        "port-undeclared",
        "warning",
        workload.where,
        f"{workload.key} opens {label_of(claim)}, going by {claim.source}, but does not declare it,"
        " so the scheduler may put it beside another user of that port",
        fix,
        (workload.key,),
        port=port,
    )


def _no_known_port(workload: Workload) -> Finding:
    return Finding(
        "port-undeclared",
        "warning",
        workload.where,
        f"{workload.key} runs in the host's network and shows no port, yet operator frameworks open some by default:"
        " 8080 (metrics), 8081 or 9440 (health) and 9443 (webhooks)",
        f"Declare what it opens in its pod spec{', or list it under `binds`' if workload.where else ''}."
        " If it opens nothing, waive this finding in berth_waive.",
        (workload.key,),
    )


def _unreadable(workload: Workload) -> Iterator[Finding]:
    """Ports that come from a ConfigMap or Secret, where no declared port or `binds` entry can be the answer."""
    if any(is_vouched_for(claim) or claim.source.startswith("containerPort") for claim in workload.claims):
        return
    for mention in PodPorts(workload.manifest).mentions:
        if mention.port is None and mention.evidence == "certain":
            yield Finding(
                "port-undeclared",
                "warning",
                workload.where,
                f"{workload.key} opens a port that was not checked: the manifest does not give the number"
                f" for {mention.source} of container {mention.container}",
                "Declare the port in the pod spec, or list it under `binds`.",
                (workload.key,),
                unchecked=True,
            )
