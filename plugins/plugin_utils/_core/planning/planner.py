"""Render, edit, place, assign ports, check."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..inventory.wanted import Wanted
from ..model.plan import Plan
from ..placement.masks import union
from ..placement.placer import Placer
from ..ports.assign import Assignment, Held, Ports
from ..ports.moves import Moves
from ..ports.obstacles import Obstacles
from ..render.draft import Context, Draft
from ..render.namespaces import Shared
from .inspection import Inspection
from .occupancy import Occupancy
from .scene import Scene
from .standby import scaled_down, with_standby
from .verdict import settled


class Planned(NamedTuple):
    plan: Plan
    assigned: Ports  # for the lock file
    occupancy: Occupancy


def make_plan(wanted: Wanted, scene: Scene, locked: Ports, remembered_id: str = "") -> Planned:
    settings, findings = wanted.settings, list(wanted.findings)
    release = settings.release or scene.release
    context = Context(settings, scene.existing, scene.fleet, scene.platform, release, wanted.secrets, findings)
    drafts = sorted(_drafts(wanted, context), key=lambda draft: draft.bundle)
    shared = Shared(drafts, context)

    placer = Placer(scene.fleet, scene.existing, shared.namespaces, scene.platform, settings.default_selector)
    for draft in drafts:
        draft.berths = [berth._replace(workload=placer.place(berth.workload)) for berth in draft.berths]
    occupancy = Occupancy(inventory_id=settings.inventory_id)
    if scene.existing.by_kind:
        # Imports slow a small plan, and most plans know nothing that runs.
        from .incumbents import occupancy_of

        occupancy = occupancy_of(wanted, drafts, placer, settings.inventory_id or remembered_id, findings)

    running, holders = occupancy.running, occupancy.holders
    obstacles = Obstacles(scene.registry, settings.node_ports, settings.source_ports, scene.reports, running, holders)
    drafted = [berth for draft in drafts for berth in draft.berths]
    assignment = Assignment(drafted, holders, occupancy.outgoing, placer, obstacles)
    berths = assignment.assign([occupancy.held, Held("the lock file", locked)])
    findings += assignment.findings

    numbered = iter(berths)
    bundles = tuple(draft.finish([next(numbered) for _ in draft.berths]) for draft in drafts)
    plan = empty_plan(wanted, scene)
    plan = replace(plan, bundles=bundles, running=tuple(running), holders=tuple(holders))
    plan = replace(plan, shared=shared.finish(plan.workloads, plan.objects), inventory_id=occupancy.inventory_id)

    moves = Moves(berths, assignment.ledger, obstacles)
    findings += Inspection(plan, wanted, scene, placer, occupancy, moves.how_to_move).findings(findings)
    if running:
        plan = with_standby(plan, placer)
        findings += scaled_down(plan, wanted)
    in_use = union(workload.nodes for workload in plan.workloads if workload.claims)
    findings += scene.blind_spots(in_use, to_prepare=settings.prepares_nodes)
    assigned = {
        berth.workload.key: {
            slot.name: slot.number for slot in berth.slots if slot.origin == "assigned" and slot.number
        }
        for berth in berths
    }
    # Shards that this inventory does not manage for now get their ports back when it does again.
    kept = {} if wanted.manages_routers else dict(locked)
    return Planned(replace(plan, findings=settled(findings, wanted)), kept | assigned, occupancy)


def empty_plan(wanted: Wanted, scene: Scene) -> Plan:
    return Plan(
        skipped=tuple(scene.skipped()),
        fleet=scene.fleet,
        platform=scene.platform,
        release=scene.release,
        reservations=scene.registry.reservations,
        source_ports=wanted.settings.source_ports,
        node_ports=wanted.settings.node_ports,
        manages_routers=wanted.manages_routers,
    )


def _drafts(wanted: Wanted, context: Context) -> Iterator[Draft]:
    """An entry whose name or nodes are unknown is still rendered, for the faults of its edits, and then left out."""
    for shard in wanted.shards:
        draft: Draft
        if wanted.settings.router_kind == "IngressController":
            from ..render.controller import ControllerDraft

            draft = ControllerDraft(shard, context)
        else:
            from ..render.router import RouterDraft

            draft = RouterDraft(shard, context)
        if shard.placeable:
            yield draft
    for operator in wanted.operators:
        if operator.generated:
            from ..render.generated import GeneratedDraft

            draft = GeneratedDraft(operator, operator.generated, context)
        else:
            from ..render.brought import BroughtDraft

            draft = BroughtDraft(operator, context)
        if operator.placeable:
            yield draft
