"""Finds what differs from the last plan.json, which may hold anything."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from ..model.nodes import NO_NODES, NodeSet
from ..model.objects import Obj, entries, mapping
from ..model.plan import Plan
from ..model.sockets import ANY_V6, Socket
from ..model.wording import listed
from .check_outcomes import check_outcomes
from .fingerprints import DIGEST, fingerprints
from .port_map import reach, shown_workloads, subjects


class Difference(NamedTuple):
    """One line of the report's changes since the last plan."""

    kind: str  # added, removed, changed, new, resolved, waived or not checked
    subject: str
    details: str
    ports: tuple[Any, ...] = ()
    nodes: NodeSet = NO_NODES


def changes_since(plan: Plan, previous: Obj | None) -> list[Difference]:
    """Returns how the plan's workloads and findings differ from the previous plan's."""
    if not isinstance(previous, dict):
        return []
    return [*_workload_changes(plan, previous), *_finding_changes(plan, previous)]


def _is_partial(findings: Iterable[tuple[Any, Any]]) -> bool:
    """Tells whether a plan with these findings may lack workloads that it was meant to have."""
    return any(finding in (("input", "error"), ("cluster", "error")) for finding in findings)


def _workload_changes(plan: Plan, previous: Obj) -> Iterator[Difference]:
    earlier: dict[str, list[Obj]] = {}
    for old in entries(previous, "workloads"):
        earlier.setdefault(f"{old.get('namespace')}/{old.get('name')}", []).append(old)
    was_partial = _is_partial((old.get("check"), old.get("severity")) for old in entries(previous, "findings"))
    is_partial = _is_partial((finding.check, finding.severity) for finding in plan.findings)
    names = cache(lambda nodes: list(plan.fleet.names(nodes)))
    parts = fingerprints(plan)
    for workload in subjects(plan):
        now, nodes = [(claim.name, claim.socket) for claim in workload.claims], reach(workload)
        if not earlier.get(workload.key):
            if was_partial:
                yield Difference(
                    "not checked", workload.key, "the last plan could not read all of its input", (), nodes
                )
            else:
                yield Difference("added", workload.key, _described(now), _numbers(now), nodes)
            continue
        old = earlier[workload.key].pop(0)
        before = _ports(old)
        gone, come = [port for port in before if port not in now], [port for port in now if port not in before]
        details = [f"{old.get('kind')} → {workload.kind}"] if old.get("kind") != workload.kind else []
        if isinstance(old.get("replicas"), int) and old["replicas"] != workload.wanted_pods:
            details.append(f"replicas {old['replicas']} → {workload.wanted_pods}")
        details += [*_port_changes(gone, come), *_node_changes(old.get("nodes"), names(nodes))]
        details += _part_changes(mapping(previous, "fingerprints", workload.key), parts.get(workload.key, {}))
        if details:
            yield Difference("changed", workload.key, "; ".join(details), _numbers(gone + come), nodes)
    for key, left in earlier.items():
        for old in left:
            details_if_gone = "this run could not read all of its input" if is_partial else _described(_ports(old))
            yield Difference("not checked" if is_partial else "removed", key, details_if_gone, _numbers(_ports(old)))


def _part_changes(before: Obj, now: dict[str, str]) -> Iterator[str]:
    if not (before and now) or before == now:
        return
    named: dict[str, list[str]] = {"sets": [], "changes": [], "drops": []}
    for name in sorted(before.keys() | now.keys()):
        old, new = (str(parts.get(name, "(none)")) for parts in (before, now))
        if old == new:
            continue
        if old.startswith(DIGEST) or new.startswith(DIGEST):
            named["sets" if name not in before else "changes" if name in now else "drops"].append(name)
        else:
            yield f"{name} {old} → {new}"
    yield from (f"{verb} {listed(names, 12)}" for verb, names in named.items() if names)


def _ports(workload: Obj) -> list[tuple[str, Socket]]:
    return [
        (str(port.get("name") or ""), Socket(port["port"], str(port.get("protocol")), str(port.get("address"))))
        for port in entries(workload, "ports")
        if isinstance(port.get("port"), int)
    ]


def _numbers(ports: list[tuple[str, Socket]]) -> tuple[str, ...]:
    return tuple(f"{socket.port}/{socket.protocol}" for _, socket in ports)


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
        (str(old.get("check")), str(old.get("message"))): old
        for old in entries(previous, "findings")
        if old.get("severity") in serious
    }
    now = {(found.check, found.message): found for found in plan.findings if found.severity in serious}
    for key, found in now.items():
        if key not in before:
            yield Difference("new", *key, (found.port,) if found.port else (), plan.fleet.named(found.nodes))
    # A finding that is gone is resolved only if its check has looked at its subject again.
    complete = {result.check for result in check_outcomes(plan) if result.is_complete}
    present = {workload.key for workload in shown_workloads(plan)}
    is_partial = _is_partial((finding.check, finding.severity) for finding in plan.findings)
    waived = {(found.check, found.message) for found in plan.findings if found.waiver}
    skipped = {(skip.check, skip.reason) for skip in plan.skipped}
    skipped -= {(str(old.get("check")), str(old.get("reason"))) for old in entries(previous, "not_checked")}
    for key, old in before.items():
        if key not in now:
            keys = set(map(str, old["workloads"])) if isinstance(old.get("workloads"), list) else set()
            # A check that misses the same part as last time has seen again whatever it found then.
            has_run = key[0] in complete or (key[0] in plan.ran and all(check != key[0] for check, _ in skipped))
            is_seen = has_run and (not is_partial or (bool(keys) and keys <= present))
            kind = "waived" if key in waived else "resolved" if is_seen else "not checked"
            yield Difference(kind, *key, (old["port"],) if old.get("port") else ())
