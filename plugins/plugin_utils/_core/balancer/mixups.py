"""Finds changes that no load balancer gets through, because its health checks cannot tell who answers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..lifecycle.pace import can_start_first, changes_place
from ..model.findings import Finding
from ..model.nodes import NodeSet
from ..model.plan import Plan
from .routers import PublicPort, Router, routers_of

_RELOADING = "and reload the load balancer with haproxy.cfg from `preflight` before each"


class Mixup(NamedTuple):
    """A port that changes its meaning on some nodes, while the health checks of both meanings pass."""

    giver: Router
    old: PublicPort
    taker: Router
    new: PublicPort
    nodes: NodeSet


def mixups_of(routers: Sequence[Router], *, even_if_seen: bool = False) -> Iterator[Mixup]:
    """Yields each port that changes its meaning in a way that the health checks cannot see, or in any way."""
    outgoing = [(router, old) for router in routers for old in router.outgoing()]
    if not outgoing:
        return
    takers: dict[int, list[tuple[Router, PublicPort]]] = defaultdict(list)
    healthy_before: dict[int, NodeSet] = defaultdict(NodeSet)
    healthy_after: dict[int, NodeSet] = defaultdict(NodeSet)
    for router in routers:
        for new in router.after:
            takers[new.port].append((router, new))
        for healthy, versions in ((healthy_before, router.before), (healthy_after, router.after)):
            for each in versions:
                healthy[each.health.port if each.health else 0] |= each.nodes
    for giver, old in outgoing:
        for taker, new in takers[old.port]:
            if taker is giver and (old.purpose, old.proxy_protocol) == (new.purpose, new.proxy_protocol):
                continue
            nodes = old.nodes & new.nodes
            for earlier in (earlier for earlier in taker.before if earlier.is_like(new)):
                nodes &= ~earlier.nodes
            if old.health and new.health and not even_if_seen:
                nodes &= healthy_after[old.health.port] | healthy_before[new.health.port]
            if nodes:
                yield Mixup(giver, old, taker, new, nodes)


def check_balancer(plan: Plan) -> Iterator[Finding]:
    """Warns of each change that loses requests even though haproxy.cfg is loaded before it."""
    routers = routers_of(plan)
    seen = set()
    lasting = list(mixups_of(routers))
    for mixup in (*lasting, *mixups_of(routers, even_if_seen=True)):
        if (pair := frozenset({mixup.giver.key, mixup.taker.key})) not in seen:
            seen.add(pair)
            yield _mixed_up(mixup, plan, is_brief=mixup not in lasting)
    everyone = [*plan.running, *plan.workloads]
    for new, old in ((router.workload, old) for router in routers for old in router.running):
        moves = new.where and new.replicas == 1 and new.kind == old.kind and changes_place(new, old, new.nodes)
        if moves and not can_start_first(new, old, new.nodes, everyone):
            cause = f"{new.key} has a gap in this change: its only pod has to end before the new one can start"
            fix = "Run this when a gap is acceptable, or first give it another node and `replicas: 2`."
            yield Finding("rollout", "warning", new.where, cause, fix, (new.key,), plan.fleet.names(old.running_on))


def _mixed_up(mixup: Mixup, plan: Plan, is_brief: bool) -> Finding:
    giver, old, taker, new, nodes = mixup
    # HAProxy takes every server for healthy until it has checked it.
    briefly = "from when it loads haproxy.cfg until its first health checks end"
    if giver is taker and old.purpose == new.purpose:
        cause = (
            f"{taker.key} turns the PROXY protocol {'on' if new.proxy_protocol else 'off'} and keeps port {new.port}, "
            "so a load balancer cannot tell which pods expect it"
        ) + (f" {briefly}" if is_brief else ", and requests will fail during the change")
        fix = "Give it other ports in the same run; its frontends stay. Load haproxy.cfg from `preflight` before that."
    else:
        cause = f"{taker.key} takes port {new.port} from {giver.key} on the same nodes, " + (
            f"so a load balancer can send requests to the wrong shard {briefly}"
            if is_brief
            else "and a health check cannot tell who answers there, "
            "so a load balancer will send requests to the wrong shard during the change"
        )
        fix = (
            f"Do it in two runs, {_RELOADING}: first move {giver.key} to ports that are free, then give {taker.key} "
            "its new ones."
        ) + ("" if is_brief else " This run's haproxy.cfg is right only after the change.")
    keys = tuple(sorted({giver.key, taker.key}))
    return Finding("rollout", "warning", taker.workload.where, cause, fix, keys, plan.fleet.names(nodes), new.port)
