"""Finds running workloads whose port something else holds on a node."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ..hosts.crashes import Crash
from ..hosts.reports import HeldSocket, HostReport
from ..hosts.socket_holders import crash_of, owners_of_socket
from ..model.nodes import Fleet
from ..model.sockets import IN_ITS_LAST_WORDS, Claim, Socket
from ..model.workload import Workload

CRASH_LOOPS = "crash-loops"

# The workload's pod on that node crashes, listens too, runs without listening, or could land there.
Effect = Literal["crashes", "shares", "beside", "absent"]


class Blocked(NamedTuple):
    """A workload's port that another socket holds on one node."""

    node: str
    claim: Claim
    held: HeldSocket
    owner: Workload | None
    effect: Effect
    crash: Crash | None


def blocked_ports(
    workload: Workload, fleet: Fleet, reports: Mapping[str, HostReport], running: Sequence[Workload]
) -> Iterator[Blocked]:
    """Yields each socket of something else that is on one of the workload's ports.

    Two healthy pods are left to `port-conflict`.
    """
    own_first = sorted(running, key=lambda other: other is not workload)
    for name in fleet.names((workload.nodes | workload.running_on) & fleet.named(reports)):
        report, node = reports[name], fleet.named([name])
        for claim in _claims_on(workload, report):
            on_port = report.held.get((claim.socket.protocol, claim.socket.port), ())
            # A crash is the proof that the program does bind both address families.
            socket = claim.reach if crash_of(report, workload, claim) else claim.socket
            sockets = [held for held in on_port if held.overlaps(socket)]
            owners = [owners_of_socket(report, held, node, socket, own_first) for held in sockets]
            # A runtime holds a hostPort on behalf of a pod, so that is no second listener.
            listens = any(held.pod_uid in workload.pod_uids for held in sockets)
            for held, of_held in zip(sockets, owners, strict=True):
                if workload in of_held:
                    continue
                crash = None if listens else crash_of(report, workload, claim)
                if crash:
                    yield Blocked(name, claim, held, next(iter(of_held), None), "crashes", crash)
                elif not (of_held or held.pod_uid or held.is_connection):
                    effect: Effect = "shares" if listens else "beside" if workload.running_on & node else "absent"
                    yield Blocked(name, claim, held, None, effect, None)


def _claims_on(workload: Workload, report: HostReport) -> list[Claim]:
    """Returns a workload's claims, and the ports that its crashed containers on this node say they could not bind."""
    claims = [claim for claim in workload.claims if claim.bound]
    known = {(claim.socket.protocol, claim.socket.port) for claim in claims}
    said = {bind for uid, crash in report.crashes.items() if uid in workload.pod_uids for bind in crash.failed_binds}
    sockets = (Socket(port, protocol) for protocol, port in sorted(said - known))
    return claims + [Claim("", socket, "inferred", IN_ITS_LAST_WORDS) for socket in sockets]
