"""port-undeclared: a host port that the pod spec does not list, so that the scheduler cannot keep its users apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.findings import Finding
from ..model.sockets import Claim
from ..model.workload import Workload
from ..ports.claims import is_vouched_for, label_of
from ..ports.pod_ports import PodPorts


def check_port_undeclared(workloads: Sequence[Workload]) -> Iterator[Finding]:
    for workload in workloads:
        if not workload.host_network:
            continue
        declared = [claim.declared for claim in workload.claims if claim.declared]
        for claim in workload.claims:
            # Beside a declared port of the same number, the scheduler parts the pods all the same.
            if claim.declared or not claim.bound or any(claim.socket.clashes(other) for other in declared):
                continue
            if not (workload.is_router and claim.socket.is_loopback):
                yield _undeclared(workload, claim)
        if not workload.claims:
            yield _no_known_port(workload)
        if workload.where and not workload.is_router:
            yield from _unreadable(workload)


def _undeclared(workload: Workload, claim: Claim) -> Finding:
    port, protocol, _ = claim.socket
    container = f"container {claim.container}" if claim.container else "its container"
    return Finding(
        "port-undeclared",
        "warning",
        workload.where,
        f"{workload.key} opens {label_of(claim)}, going by {claim.source}, but does not declare it,"
        " so the scheduler may put it beside another user of that port",
        f"Add to the ports of {container}{', with an edit' if workload.where else ''}:\n"
        f"  - {{containerPort: {port}, hostPort: {port}, protocol: {protocol}}}",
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
