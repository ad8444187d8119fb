"""Nodes that take no new pod for now, but where a workload serves or soon may again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..inventory.wanted import Wanted
from ..model.findings import Finding
from ..model.plan import Plan
from ..model.wording import counted, listed
from ..model.workload import Workload
from ..placement.masks import union
from ..placement.placer import Placer

# Kubernetes sets and lifts these itself: cordoned, not ready, short of disk and so on.
_PASSING_TAINT = "node.kubernetes.io/"


def with_standby(plan: Plan, placer: Placer) -> Plan:
    """Maintenance on a node must not close its ports, or take it out of the load balancer."""
    running = {workload.key: workload for workload in plan.running}

    def marked(workload: Workload) -> Workload:
        if workload.key not in running:
            return workload
        fit = placer.fit(workload)
        lasting = union(nodes for taint, nodes in fit.barred.items() if not taint.key.startswith(_PASSING_TAINT))
        standby = fit.wanted & fit.allowed & ~workload.nodes & (~lasting | running[workload.key].running_on)
        return replace(workload, standby=standby) if standby else workload

    return replace(plan, bundles=tuple(replace(b, workloads=tuple(map(marked, b.workloads))) for b in plan.bundles))


def scaled_down(plan: Plan, wanted: Wanted) -> Iterator[Finding]:
    """A shard with one replica for each eligible node loses one with each node that is barred."""
    running = {workload.key: workload for workload in plan.running}
    follows_nodes = {shard.where for shard in wanted.shards if shard.replicas is None}
    for shard in (workload for workload in plan.workloads if workload.standby and workload.where in follows_nodes):
        if shard.wanted_pods < (before := running[shard.key].wanted_pods):
            names = plan.fleet.names(shard.standby)
            cause = (
                f"{shard.key} goes from {before} to {counted(shard.wanted_pods, 'pod')}, since it has one for each "
                f"eligible node and no new pod can go to {listed(names)} now"
            )
            fix = "Run `install` once the cordon or taint is lifted; that also brings the pods back."
            yield Finding("placement", "warning", shard.where, cause, fix, (shard.key,), names)
