"""Makes a plan: renders, edits, places, assigns ports and checks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..checks.check_input import CheckInput
from ..checks.drift import ports_to_go_back_to
from ..inventory.statements import statements_of
from ..inventory.wanted import Wanted
from ..model.frontends import HeldFrontends
from ..model.plan import Plan
from ..model.record import Origin
from ..placement.placer import Placer
from ..ports.advice import MoveAdvice
from ..ports.assign import Assignment, HeldPorts, Ports
from ..ports.obstacles import Obstacles
from ..render.brought import BroughtDraft
from ..render.controller import ControllerDraft
from ..render.draft import Context, Draft
from ..render.generated import GeneratedDraft
from ..render.namespaces import Shared
from ..render.router import RouterDraft
from ..site.running_workloads import RunningWorkloads
from ..site.site import Site
from .checking import checked
from .first_blocks import with_first_blocks
from .frontends import with_frontends
from .gate import with_findings
from .incumbents import sort_running
from .locations import with_locations
from .standby import scaled_down, waiting_pods, with_standby


class Planned(NamedTuple):
    """A plan, with what the lock and the nodes need to know of its making."""

    plan: Plan
    assigned: Ports  # for the lock file
    present: RunningWorkloads


def make_plan(
    wanted: Wanted, site: Site, locked: Ports, origin: Origin | None = None, frontends: HeldFrontends | None = None
) -> Planned:
    """Plans an inventory for a site. `locked` and `frontends` are what earlier runs have settled."""
    settings, findings = wanted.settings, list(wanted.findings)
    release = settings.release or site.stated_release
    context = Context(settings, site.existing, site.fleet, site.platform, release, wanted.secrets, findings)
    drafts = sorted(_drafts(wanted, context), key=lambda draft: draft.bundle)
    unmanaged = [draft for draft in drafts if isinstance(draft, BroughtDraft) and not draft.operator.managed]
    shared = Shared([draft for draft in drafts if draft not in unmanaged], context)

    namespaces = [*(obj for draft in unmanaged for obj in draft.shared), *shared.assumed, *shared.namespaces]
    placer = Placer(site.fleet, site.existing, namespaces, site.platform, settings.default_selector)
    for draft in drafts:
        draft.berths = [berth._replace(workload=placer.place(berth.workload)) for berth in draft.berths]
    present = RunningWorkloads(inventory_id=settings.inventory_id)
    if site.existing.by_kind:
        present = sort_running(wanted, drafts, placer, origin or Origin(), findings)

    running, holders = present.running, present.holders
    obstacles = Obstacles(site.registry, settings.node_ports, settings.source_ports, site.reports, running, holders)
    drafted = [berth for draft in drafts for berth in draft.berths]
    assignment = Assignment(drafted, holders, present.outgoing, placer, obstacles)
    berths = assignment.assign([present.held, HeldPorts("the lock file", locked)])
    findings += assignment.findings

    numbered = iter(berths)
    bundles = tuple(draft.finish([next(numbered) for _ in draft.berths]) for draft in drafts)
    plan = empty_plan(wanted, site)
    plan = replace(plan, bundles=bundles, running=tuple(running), holders=tuple(holders), assumed=shared.assumed)
    inventory = present.inventory_id
    plan = replace(plan, shared=shared.finish(plan.workloads, plan.objects, inventory), inventory_id=inventory)

    stated, registers = partial(statements_of, wanted), bool(settings.site_entries)
    installed = ports_to_go_back_to(holders, site.existing).values()
    moves = MoveAdvice(
        berths, assignment.ledger, obstacles, site.release, stated, registers=registers, spoken_for=installed
    )
    plan = checked(CheckInput("plan", plan, wanted, site, placer, moves.how_to_move, present.outgoing, findings))
    if running:
        plan = with_standby(plan, placer)
    plan = with_findings(plan, [*scaled_down(plan, wanted), *waiting_pods(plan, placer)], wanted)
    plan = with_frontends(plan, wanted, site.existing, frontends or HeldFrontends(), locked)
    plan = with_first_blocks(with_locations(plan), wanted).with_unmanaged_apart()
    assigned = {
        berth.workload.key: {
            slot.name: slot.number for slot in berth.slots if slot.origin == "assigned" and slot.number
        }
        for berth in berths
    }
    # Shards that this inventory does not manage for now get their ports back when it does again.
    kept = {} if wanted.manages_routers else dict(locked)
    return Planned(plan, kept | assigned, present)


def empty_plan(wanted: Wanted, site: Site) -> Plan:
    """Returns a plan that describes the site and has no workload."""
    return Plan(
        fleet=site.fleet,
        cluster=site.existing.source,
        platform=site.platform,
        release=site.release,
        reservations=site.registry.reservations,
        pools=site.pools,
        source_ports=wanted.settings.source_ports,
        node_ports=wanted.settings.node_ports,
        manages_routers=wanted.manages_routers,
    )


def _drafts(wanted: Wanted, context: Context) -> Iterator[Draft]:
    """Renders and edits each entry of the inventory.

    An entry whose name or nodes are unknown is still rendered, for the faults of its edits, and then left out.
    """
    for shard in wanted.shards:
        draft: Draft = (ControllerDraft if shard.kind == "IngressController" else RouterDraft)(shard, context)
        if shard.placeable:
            yield draft
    for operator in wanted.operators:
        if operator.generated:
            draft = GeneratedDraft(operator, operator.generated, context)
        else:
            draft = BroughtDraft(operator, context)
        if operator.placeable:
            yield draft
