"""Which hosts a run visits, and what it changes on each."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..hosts.preparation import prepare
from ..inventory.settings import Settings
from ..lifecycle.ownership import belongs_to
from ..model.findings import Finding
from ..model.nodes import NodeSet
from ..model.plan import Bundle
from ..model.wording import listed
from ..placement.masks import union
from .planner import Planned
from .scene import Scene


def nodes_to_visit(planned: Planned, earlier: Iterable[str] | None) -> NodeSet:
    """Where a workload can land. Given the nodes of an earlier plan, also where ports may be left to close."""
    plan, occupancy = planned.plan, planned.occupancy
    workloads = plan.workloads if earlier is None else [*plan.workloads, *occupancy.outgoing, *occupancy.left]
    return union(workload.nodes for workload in workloads if workload.claims) | plan.fleet.named(earlier or ())


def preparation_of(planned: Planned, scene: Scene, settings: Settings) -> dict[str, dict[str, Any]]:
    """For each host, the variables of the role `prepare_nodes`."""
    plan, staying = planned.plan, set(planned.occupancy.holders)
    # What has left the inventory but still runs, and shards that are not managed for now, keep their ports open.
    kept = [w for w in planned.occupancy.left if w in staying]
    if not plan.manages_routers:
        kept += [w for w in plan.holders if w.is_router and belongs_to(w.manifest, plan.inventory_id)]
    plan = replace(plan, bundles=(*plan.bundles, Bundle("", "", (), workloads=tuple(kept))))
    work = prepare(plan, scene.preparable, settings.trusted_sources, settings.extra_allow)
    return {host: switched(plan.inventory_id, settings, **tasks) for host, tasks in work.items()}


def switched(owner: str, settings: Settings, **tasks: list[Any]) -> dict[str, Any]:
    switches = {"reserve": settings.manage_reservations, "open": settings.manage_firewall}
    return {"owner": owner, **{name: tasks.get(name, []) for name, is_on in switches.items() if is_on}}


def unprepared(planned: Planned, scene: Scene, settings: Settings) -> list[Finding]:
    nodes = planned.plan.fleet.names(union(workload.nodes for workload in planned.plan.workloads if workload.claims))
    names = tuple(name for name in nodes if name in scene.reports and name not in scene.preparable)
    if not names:
        return []
    cause = f"{listed(names)} could be read only without root, so the owners of sockets are unknown"
    if settings.manage_firewall or settings.manage_reservations:
        cause += ", and `install` neither opens nor reserves ports there"
    return [Finding("port-in-use", "warning", "", cause, "Set `ansible_become: true` for these hosts.", nodes=names)]
