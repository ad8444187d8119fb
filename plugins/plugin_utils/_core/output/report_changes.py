"""What differs from the last plan.json, which may hold anything."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from ..model.objects import Obj, entries
from ..model.plan import Plan
from ..model.sockets import ANY_V6, Socket
from ..model.wording import listed
from .port_map import subjects


class Difference(NamedTuple):
    kind: str  # added, removed, changed, new or resolved
    subject: str
    details: str
    ports: tuple[Any, ...] = ()


def changes_since(plan: Plan, previous: Obj | None) -> list[Difference]:
    if not isinstance(previous, dict):
        return []
    return [*_workload_changes(plan, previous), *_finding_changes(plan, previous)]


def _workload_changes(plan: Plan, previous: Obj) -> Iterator[Difference]:
    earlier: dict[str, list[Obj]] = {}
    for old in entries(previous, "workloads"):
        earlier.setdefault(f"{old.get('namespace')}/{old.get('name')}", []).append(old)
    names = cache(lambda nodes: list(plan.fleet.names(nodes)))
    for workload in subjects(plan):
        now = [(claim.name, claim.socket) for claim in workload.claims]
        if not earlier.get(workload.key):
            yield Difference("added", workload.key, _described(now), _numbers(now))
            continue
        old = earlier[workload.key].pop(0)
        before = _ports(old)
        gone, come = [port for port in before if port not in now], [port for port in now if port not in before]
        details = [*_port_changes(gone, come), *_node_changes(old.get("nodes"), names(workload.nodes))]
        if old.get("kind") != workload.kind:
            details.insert(0, f"{old.get('kind')} → {workload.kind}")
        if details:
            yield Difference("changed", workload.key, "; ".join(details), _numbers(gone + come))
    for key, left in earlier.items():
        yield from (Difference("removed", key, _described(_ports(old)), _numbers(_ports(old))) for old in left)


def _ports(workload: Obj) -> list[tuple[str, Socket]]:
    return [
        (str(port.get("name") or ""), Socket(port["port"], str(port.get("protocol")), str(port.get("address"))))
        for port in entries(workload, "ports")
        if isinstance(port.get("port"), int)
    ]


def _numbers(ports: list[tuple[str, Socket]]) -> tuple[int, ...]:
    return tuple(socket.port for _, socket in ports)


def _text(socket: Socket) -> str:
    # Elsewhere both wildcards are left out. Here a move from one to the other has to show.
    return f"[::]:{socket}" if socket.address == ANY_V6 else str(socket)


def _described(ports: list[tuple[str, Socket]]) -> str:
    return ", ".join(f"{name} {_text(socket)}".strip() for name, socket in ports)


def _port_changes(gone: list[tuple[str, Socket]], come: list[tuple[str, Socket]]) -> Iterator[str]:
    left = list(gone)
    for name, socket in come:
        old = next((port for port in left if name and port[0] == name), None)
        if old:
            left.remove(old)
        yield f"{name} {_text(old[1])} → {_text(socket)}" if old else f"takes {_described([(name, socket)])}"
    if left:
        yield f"frees {_described(left)}"


def _node_changes(before: Any, now: list[str]) -> Iterator[str]:
    if isinstance(before, list) and before != now:
        known = set(map(str, before))
        for verb, names in (("gains", set(now) - known), ("loses", known - set(now))):
            if names:
                yield f"{verb} {listed(sorted(names), 4)}"


def _finding_changes(plan: Plan, previous: Obj) -> Iterator[Difference]:
    serious = ("error", "warning")
    before = {
        (str(old.get("check")), str(old.get("message"))): old.get("port")
        for old in entries(previous, "findings")
        if old.get("severity") in serious
    }
    now = {(found.check, found.message): found.port for found in plan.findings if found.severity in serious}
    for kind, these, others in (("new", now, before), ("resolved", before, now)):
        yield from (Difference(kind, *key, (port,) if port else ()) for key, port in these.items() if key not in others)
