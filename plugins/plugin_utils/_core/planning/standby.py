"""What nodes under maintenance mean for a plan: ports that stay open, and pods that have to wait."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..inventory.wanted import Wanted
from ..model.findings import Finding
from ..model.nodes import NO_NODES
from ..model.plan import Plan
from ..model.wording import counted, listed
from ..model.workload import Workload
from ..placement.maintenance import closed_to, how_to_end, unready_nodes, with_reasons
from ..placement.placer import Placer


def with_standby(plan: Plan, placer: Placer) -> Plan:
    """Keeps a node's ports open, and its place in the load balancer, while a pod runs there despite a new taint."""
    running = {workload.key: workload for workload in plan.running}

    def marked(workload: Workload) -> Workload:
        if workload.key not in running:
            return workload
        fit = placer.fit(workload)
        standby = fit.wanted & fit.allowed & ~workload.nodes & running[workload.key].running_on
        return replace(workload, standby=standby) if standby else workload

    return replace(plan, bundles=tuple(replace(b, workloads=tuple(map(marked, b.workloads))) for b in plan.bundles))


def scaled_down(plan: Plan, wanted: Wanted) -> Iterator[Finding]:
    """Warns of each shard that has one replica for each eligible node, and loses one to a new taint."""
    running = {workload.key: workload for workload in plan.running}
    follows_nodes = {shard.where for shard in wanted.shards if shard.replicas is None}
    for shard in (workload for workload in plan.workloads if workload.standby and workload.where in follows_nodes):
        if shard.wanted_pods < (before := running[shard.key].wanted_pods):
            names = plan.fleet.names(shard.standby)
            cause = (
                f"{shard.key} goes from {before} to {counted(shard.wanted_pods, 'pod')}, since it has one for each "
                f"eligible node and a taint keeps new pods off {listed(names)}"
            )
            fix = "Run `install` once the taint is lifted; that also brings the pods back."
            yield Finding("placement", "warning", shard.where, cause, fix, (shard.key,), names)


def waiting_pods(plan: Plan, placer: Placer) -> Iterator[Finding]:
    """Warns of each workload that is short of pods until a node is back."""
    fleet, unready = plan.fleet, unready_nodes(plan.fleet)
    if not any(fleet.by_passing):
        return
    serving = {workload.key: workload.running_on & ~unready for workload in plan.running}
    for workload in plan.workloads:
        closed = workload.nodes & closed_to(workload.pod, fleet, workload.replicas is None)
        if awaited := closed & ~serving.get(workload.key, NO_NODES):
            room = placer.topology.capacity(placer.keys_apart(workload), workload.nodes & ~awaited)
            if room is not None and room < workload.wanted_pods:
                pods = f"{workload.wanted_pods - room} of its {counted(workload.wanted_pods, 'pod')}"
                cause = f"{workload.key} goes without {pods} while it waits for {with_reasons(awaited, fleet)}"
                names, fix = fleet.names(awaited), how_to_end(awaited, fleet)
                yield Finding("placement", "warning", workload.where, cause, fix, (workload.key,), names)
