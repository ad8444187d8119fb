"""The port conflicts that the scheduler cannot see."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from ..model.findings import Finding
from ..model.masks import components, members, union
from ..model.sockets import Claim, PortId, Socket
from ..model.wording import listed, some_nodes
from ..model.workload import HowToMove, Workload
from ..placement.advice import MoveChooser, keys_of, last_place, shared_nodes
from ..placement.as_scheduled import UNSEEN_SIDECAR
from ..placement.contention import Contention, SocketUsers, socket_users, users_of
from ..placement.placer import Placer
from ..placement.versions import stays_put
from ..sockets.claims import label_of
from .port_undeclared import how_to_declare

_SHOWN = 4


def conflicts_within(workload: Workload, placer: Placer, how_to_move: HowToMove) -> Iterator[Finding]:
    """Reports the ports on which a workload clashes with itself: within a pod, or between its replicas."""
    by_port: dict[PortId, list[Claim]] = {}
    for claim in _real_claims(workload):
        by_port.setdefault(claim.socket[:2], []).append(claim)
    stacks = bool(by_port) and not any(claim.declared for claim in workload.claims) and not stays_put(workload)
    stacks = stacks and placer.can_meet(workload, workload)
    for claims in by_port.values():
        if pair := next((pair for pair in combinations(claims, 2) if pair[0].reach.clashes(pair[1].reach)), None):
            first, second = (f"{label_of(claim)} by {claim.source}" for claim in pair)
            cause = f"{workload.key} needs one port twice in the same pod: {first}, and {second}"
            yield _own_finding(workload, pair[1], cause, how_to_move(workload, pair[1]), placer)
        if stacks and not claims[0].shared:
            claim = claims[0]
            cause = (
                f"the {workload.replicas} replicas of {workload.key} each open {label_of(claim)}, going by"
                f" {claim.source}, but do not declare it, so the scheduler may put two on one node"
            )
            is_sidecars = claim.source.endswith(UNSEEN_SIDECAR)
            fix = "Declare the port on a regular container." if is_sidecars else how_to_declare(workload, claim)
            yield _own_finding(workload, claim, cause, fix, placer)


def undeclared_conflicts(contention: Contention, chooser: MoveChooser) -> Iterator[Finding]:
    """Reports the ports that workloads share where the scheduler will not keep them apart."""
    users = socket_users([[claim.reach for claim in _real_claims(workload)] for workload in contention.workloads])
    for port in sorted(users):
        edges = _meetings(contention, users, port)
        for group in components(union(edges.values()), edges.__getitem__):
            yield _finding(contention, port, {position: edges[position] for position in members(group)}, chooser)


def _real_claims(workload: Workload) -> list[Claim]:
    return [claim for claim in workload.claims if claim.bound or claim.declared]


def _meetings(contention: Contention, users: SocketUsers, port: PortId) -> dict[int, int]:
    """Maps each user of the port to those whose socket clashes with its own and whose pod may be beside its own."""
    edges: dict[int, int] = {}
    everyone = union(users[port].values())
    sharers: dict[int, int] = {}  # for a user that shares the port, the others that run the same program
    if everyone.bit_count() > 1:
        claims = {at: claim for at in members(everyone) if (claim := _claim_on(contention.workloads[at], port)).shared}
        sharers = {at: union(1 << to for to in claims if claims[to].shares_with(one)) for at, one in claims.items()}
    for socket, having in users[port].items():
        clashing = users_of([socket], users, Socket.clashes)
        for position in members(having if clashing & contention.subjects and clashing.bit_count() > 1 else 0):
            among = clashing & ~contention.by_port[position] & ~sharers.get(position, 0)
            among &= -1 if contention.subjects >> position & 1 else contention.subjects
            # Anti-affinity does not move pods that were together before it was added.
            if met := among and contention.meeting(position, among) | contention.beside(position, among):
                edges[position] = edges.get(position, 0) | met
    return edges


def _finding(contention: Contention, port: PortId, edges: dict[int, int], chooser: MoveChooser) -> Finding:
    fleet = contention.placer.fleet
    claims = {position: _claim_on(contention.workloads[position], port) for position in edges}
    users = [(contention.workloads[position], claim) for position, claim in claims.items()]
    workloads = [workload for workload, _ in users]
    # Workloads with the same nodes and the same partners are looked at once.
    cases = {(contention.workloads[at].nodes, partners | 1 << at): at for at, partners in edges.items()}.values()
    nodes = union(
        contention.workloads[at].nodes & union(one.nodes for one in contention.named(edges[at])) for at in cases
    )
    together = shared_nodes(workload.running_on for workload in workloads) & nodes
    names = fleet.names(nodes)
    shown = [f"{workload.key} ({_evidence(workload, claim)})" for workload, claim in users[:_SHOWN]]
    cause = f"{listed([*shown, *users[_SHOWN:]], _SHOWN)} each need {Socket(*port)}"
    cause += f", and {_encounter(workloads, names, fleet.names(together))}"
    if sum(workload.is_router for workload in workloads) > 1:
        cause += ", where both routers report Ready and serve each other's traffic"
    movable = [pair for at, pair in zip(claims, users, strict=True) if contention.subjects >> at & 1]
    fix = chooser.fix(movable, len(users))
    fix += "\nOr give them selectors that share no node."
    return Finding("port-conflict", "error", last_place(workloads), cause, fix, keys_of(workloads), names, port[0])


def _claim_on(workload: Workload, port: PortId) -> Claim:
    on_port = [claim for claim in _real_claims(workload) if claim.socket[:2] == port]
    return min(on_port, key=lambda claim: claim.declared is not None)


def _evidence(workload: Workload, claim: Claim) -> str:
    name = f"{claim.name}, " if claim.name else ""
    address = "" if str(claim.socket) == str(Socket(*claim.socket[:2])) else f"on {claim.socket.address}, "
    how = "declared" if claim.declared else f"not declared, by {claim.source}"
    return f"{'' if workload.where else f'{workload.kind} that exists; '}{name}{address}{how}"


def _encounter(workloads: Sequence[Workload], names: Sequence[str], together: Sequence[str]) -> str:
    if together:
        return f"they share it now on {some_nodes(together)}"
    if not names:
        return "their selectors do not rule out a common node"
    if all(workload.running_on for workload in workloads):
        return f"they are apart today only by luck: the scheduler may put them together on {some_nodes(names)}"
    return f"the scheduler can put them together on {some_nodes(names)}"


def _own_finding(workload: Workload, claim: Claim, cause: str, fix: str, placer: Placer) -> Finding:
    names = placer.fleet.names(workload.nodes)
    return Finding("port-conflict", "error", workload.where, cause, fix, (workload.key,), names, claim.socket.port)
