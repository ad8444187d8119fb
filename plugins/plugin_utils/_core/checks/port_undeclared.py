"""port-undeclared: a host port that the pod spec does not list, so that the scheduler cannot keep its users apart.

It is `info` unless another workload needs one of the ports, or a listen flag's number is not in the manifest.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model.findings import Finding, PerPort, port_finding
from ..model.fix_lines import block, edits_of
from ..model.sockets import Claim
from ..model.wording import listed
from ..model.workload import Workload
from ..ports.brought_workload import BroughtWorkload
from ..ports.port_fixes import declaring_edit
from ..ports.rivals import Rivals
from ..ports.source_fixes import how_to_declare_in_source
from ..sockets.claims import is_vouched_for, label_of
from ..sockets.pod_ports import PodPorts, container_name
from ..sockets.recognition import repository_of
from .check_input import CheckInput, Results

_CHECK = "port-undeclared"


def run(given: CheckInput) -> Results:
    fleet, by_key = given.site.fleet, {workload.key: workload for workload in given.workloads}
    seen_whole = fleet.named(node for node, report in given.site.reports.items() if report.owners_known)
    crashing = {uid for report in given.site.reports.values() for uid in report.crashes}
    for finding in check_port_undeclared(given.workloads, given.neighbours):
        workload = by_key[finding.workloads[0]]
        running_on = workload.running_on
        if given.run == "plan":
            yield finding
        # A host that has shown the pod's sockets leaves nothing unknown about them, unless the pod is down.
        elif finding.port or not running_on & seen_whole or workload.pod_uids & crashing:
            yield replace(finding, nodes=fleet.names(running_on))


def check_port_undeclared(workloads: Sequence[Workload], neighbours: Sequence[Workload] = ()) -> Iterator[Finding]:
    rivals = Rivals([*workloads, *neighbours])
    for workload in workloads:
        if not workload.host_network:
            continue
        declared = [claim.declared for claim in workload.claims if claim.declared]
        for claim in workload.claims:
            # Beside a declared port of the same number, the scheduler parts the pods all the same.
            if claim.declared or not claim.bound or any(claim.socket.clashes(other) for other in declared):
                continue
            # To declare a shared port would keep the second copy off the node.
            if not (claim.shared or (workload.is_router and claim.socket.is_loopback)):
                yield _undeclared(workload, claim, rivals.first(workload, claim))
        if not workload.is_router:
            pod = PodPorts(workload.manifest, surroundings=workload.surroundings)
            yield from _unknown_programs(workload, pod)
            yield from _unreadable(workload, pod) if workload.where else ()


def how_to_declare(workload: Workload, claim: Claim) -> str:
    return "\n".join(filter(None, _declaring(workload, claim)))


def _declaring(workload: Workload, claim: Claim) -> tuple[str, str]:
    """Returns the advice, and the lines for this port."""
    port, protocol, _ = claim.socket
    if not workload.managed:
        return "", how_to_declare_in_source(workload, claim)
    if not workload.where:
        container = f"container {claim.container}" if claim.container else "its container"
        entry = block([{"containerPort": port, "hostPort": port, "protocol": protocol}])
        return "Declare what it opens.", f"Add to the ports of {container}:\n{entry}"
    moved = workload.moved_from if isinstance(workload, BroughtWorkload) else {}
    note = " these, with the numbers that `ports` then moves" if moved else ""
    edit = declaring_edit(workload.manifest, claim, moved.get((port, protocol), port))
    return f"Add to {edits_of(workload.where)}{note}:", edit


def _undeclared(workload: Workload, claim: Claim, rival: Workload | None) -> Finding:
    doubt = f", if {claim.doubt}" if claim.doubt else ""
    item = f"{label_of(claim)} by {claim.source}{doubt}"
    advice, step = _declaring(workload, claim)
    if rival:
        # Declared on both sides, the port would only leave one of the pods Pending.
        item, step = f"{item} ({rival.key} needs it on the same nodes)", ""
    verdict = ", which the pod spec does not declare to the scheduler"
    parts = PerPort(f"{workload.key} opens", item, verdict, advice, step, "Follow the fix of the port conflict first.")
    return port_finding(_CHECK, "warning" if rival else "info", workload.where, workload.key, claim.socket.port, parts)


def _unknown_programs(workload: Workload, pod: PodPorts) -> Iterator[Finding]:
    images = {container_name(container): str(container.get("image")) for container in pod.containers}
    unknown = [
        f"{name} ({repository_of(images[name])})"
        for name, program in pod.programs.items()
        if not program or (not program.complete and pod.settings[name].has_unseen_config)
    ]
    if unknown:
        yield Finding(
            _CHECK,
            "info",
            workload.where,
            f"{'containers' if unknown[1:] else 'container'} {listed(unknown)} of {workload.key}"
            " may open host ports that berth does not know",
            f"If there are more, list them under {'`binds` or ' if workload.where else ''}berth_programs."
            " An audit that reads the nodes' sockets writes such entries.",
            (workload.key,),
            unchecked=True,
        )


def _unreadable(workload: Workload, pod: PodPorts) -> Iterator[Finding]:
    """Reports ports whose number is in a Secret or ConfigMap that berth was not given.

    It says nothing where a declared port or `binds` can be the answer.
    """
    if any(is_vouched_for(claim) or claim.source.startswith("containerPort") for claim in workload.claims):
        return
    hidden = (one for one in pod.mentions if one.port is None and one.evidence == "certain")
    if places := list(dict.fromkeys(f"{one.source} of container {one.container}" for one in hidden)):
        yield Finding(
            _CHECK,
            "warning",
            workload.where,
            f"{workload.key} opens a port that was not checked: the manifest does not give the number"
            f" for {listed(places)}",
            "Declare the port in the pod spec, or list it under `binds`.",
            (workload.key,),
            unchecked=True,
        )
