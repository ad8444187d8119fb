"""The port conflicts that the scheduler sees: it keeps the pods apart, and may run out of nodes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from ..model.findings import Finding, Severity
from ..model.fix_lines import add_edits, edit_of
from ..model.labels import Selector
from ..model.masks import components, members, union
from ..model.nodes import HOSTNAME
from ..model.sockets import Claim, PortId, Socket
from ..model.wording import listed, some_nodes
from ..model.workload import Workload
from ..placement.advice import MoveChooser, keys_of, last_place, outcome_of, shared_nodes, with_their_needs
from ..placement.contention import Contention
from ..placement.placer import Placer
from ..placement.room import Room
from ..placement.selection import NODE_NAME
from ..placement.tolerations import tolerations_of
from ..ports.port_fixes import container_path


def declared_conflicts(contention: Contention, chooser: MoveChooser) -> Iterator[Finding]:
    """Reports the declared ports for which workloads may run out of nodes."""
    if not contention.placer.fleet:
        yield from _without_nodes(contention, chooser)
        return
    room = Room(contention)
    for shortage in room.shortages():
        groups = room.contested_ports(shortage)
        # Parted from the others by anti-affinity alone, these would appear under no port.
        unnamed = shortage.involved & ~union(groups.values())
        for port, group in groups.items():
            names = contention.placer.fleet.names(shared_nodes(map(room.reach, members(group))))
            others = keys_of(contention.named(shortage.involved & ~group))
            besides = f" (other ports or anti-affinity bring in {listed(others)})" if others else ""
            outcome = f" on {some_nodes(names)}{besides}, and {outcome_of(shortage, contention)}"
            finding = _finding(contention, port, group, "error" if shortage.certain else "warning", outcome, chooser)
            keys = keys_of(contention.named(group | unnamed))
            yield replace(finding, workloads=keys, nodes=names, unchecked=not shortage.settled)


def _without_nodes(contention: Contention, chooser: MoveChooser) -> Iterator[Finding]:
    for port, users in sorted(contention.declarers.items()):
        edges = {}
        for position in members(union(users.values())):
            among = contention.all if contention.subjects >> position & 1 else contention.subjects
            edges[position] = contention.sharing(position, among & contention.by_this_port(position, port))
        for group in components(union(edges.values()), edges.__getitem__):
            greedy = (at for at in members(group) if _fills_its_nodes(contention.workloads[at], contention.placer))
            pairs = ((contention.workloads[at], other) for at in greedy for other in contention.named(edges[at]))
            if any(_leaves_no_node(one, other, contention.placer) for one, other in pairs):
                outcome = " and select the same nodes, so a pod will stay Pending"
                yield _finding(contention, port, group, "error", outcome, chooser)
            else:
                outcome = ", and with no node list it is unknown whether their pods all find a node"
                finding = _finding(contention, port, group, "warning", outcome, chooser)
                fix = f"{finding.fix}\nTo have it checked, give the nodes in the inventory or in berth_snapshot."
                yield replace(finding, fix=fix, unchecked=True)


def _fills_its_nodes(workload: Workload, placer: Placer) -> bool:
    return workload.replicas is None or all(map(_names_one_node, placer.fit(workload).terms[:1]))


def _names_one_node(term: Selector) -> bool:
    return any(one.is_equality and one.key in (HOSTNAME, NODE_NAME) for one in term)


def _leaves_no_node(greedy: Workload, other: Workload, placer: Placer) -> bool:
    if greedy.replicas is None and other.replicas is None:
        return True
    ours, theirs = placer.fit(greedy).terms, placer.fit(other).terms
    if greedy.replicas is not None and len(ours) > 1:
        return False
    tolerated = tolerations_of(greedy.pod, greedy.replicas is None)
    tolerates_all = any(not one.key and not one.effect and one.operator == "Exists" for one in tolerated)
    tolerates_as_much = tolerates_all or set(tolerations_of(other.pod, other.replicas is None)) <= set(tolerated)
    return tolerates_as_much and all(any(set(our) <= set(their) for our in ours) for their in theirs)


def _finding(
    contention: Contention, port: PortId, group: int, severity: Severity, outcome: str, chooser: MoveChooser
) -> Finding:
    workloads = contention.named(group)
    movable = [
        (workload, next(claim for claim in workload.claims if claim.declared and claim.declared[:2] == port))
        for workload in contention.named(group & contention.subjects)
    ]
    who = with_their_needs(workloads, contention.placer.fleet)
    cause = f"{who} each declare {Socket(*port)}{outcome}"
    fewer = "" if all(workload.replicas in (None, 1) for workload, _ in movable) else ", or fewer replicas"
    hidden = list(_hidden_clashes(workloads, [workload for workload, _ in movable], port, chooser))
    fix = "\n".join(
        [chooser.fix(movable, len(workloads)), *hidden, f"Or give them selectors that share no node{fewer}."]
    )
    if movable[1:] and all(claim.shares_with(movable[0][1]) for _, claim in movable):
        steps = (_how_to_undeclare(workload, claim) for workload, claim in movable)
        fix = "\n".join(
            [f"These programs can share {port[0]} once the scheduler does not know of it.", *steps, *hidden]
        )
    return Finding("port-conflict", severity, last_place(workloads), cause, fix, keys_of(workloads), (), port[0])


def _hidden_clashes(
    workloads: list[Workload], subjects: list[Workload], port: PortId, chooser: MoveChooser
) -> Iterator[str]:
    """Yields the fixes for undeclared ports that only this declared one keeps from clashing."""
    users: dict[PortId, dict[Workload, Claim]] = {}
    for workload in workloads:
        for claim in workload.claims:
            if claim.bound and claim.origin != "assigned" and claim.socket[:2] != port:
                users.setdefault(claim.socket[:2], {}).setdefault(workload, claim)
    for other, claims in sorted(users.items()):
        pairs = combinations(claims.values(), 2) if not all(claim.declared for claim in claims.values()) else ()
        if any(one.reach.clashes(two.reach) and not one.shares_with(two) for one, two in pairs):
            movable = [(workload, claims[workload]) for workload in subjects if workload in claims]
            if movable:
                yield f"On one node they would then clash on {Socket(*other)} too.\n{chooser.fix(movable, len(claims))}"


def _how_to_undeclare(workload: Workload, claim: Claim) -> str:
    port, protocol, _ = claim.socket
    if not workload.brings(workload.manifest):
        return f"Remove {port}/{protocol} from the ports of {workload.key}."
    key = f"{container_path(workload.manifest, claim.container)}.ports"
    edit = edit_of(workload.manifest, "remove", key, {"containerPort": port, "protocol": protocol})
    return f"For {workload.key}, {add_edits(workload.where, edit)}"
