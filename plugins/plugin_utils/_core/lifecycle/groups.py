"""Bundles that change, and are undone, together: those that hand ports to one another."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..model.objects import Obj, identity_of
from ..model.plan import Plan
from .changes import WORKLOADS, Change, tier_of
from .transition import order_of


@dataclass
class Wave:
    """The workloads of a group that are applied at the same time."""

    stop: list[Obj] = field(default_factory=list)  # live workloads whose pods must be gone first
    apply: list[Change] = field(default_factory=list)
    in_step: list[Obj] = field(default_factory=list)  # live workloads that must leave their nodes in the same order


@dataclass
class Group:
    """Bundles that are installed, and undone, as one."""

    bundles: frozenset[str]
    changes: list[Change] = field(default_factory=list)  # of every object, needed or not
    waves: list[Wave] = field(default_factory=list)
    retired: list[Obj] = field(default_factory=list)  # live workloads that it deletes


def groups_of(
    plan: Plan,
    changes: Sequence[Change],
    replaced: Sequence[tuple[Obj, Obj]],
    pruned: Sequence[Obj],
    ties: Iterable[frozenset[str]],
    in_step: bool,
) -> list[Group]:
    """Sorts the changes into groups and their waves.

    `ties` are bundles that an unfinished run was changing together.
    """
    rolling = {change.identity: change for change in changes if tier_of(change.wanted) == WORKLOADS and change.needed}
    leaving = {identity_of(obj): obj for obj in [*pruned, *(old for _, old in replaced)]}
    live = leaving | {identity: change.live for identity, change in rolling.items() if change.live}
    running = [old for old in plan.running if old.identity in live]
    order = order_of(
        [new for new in plan.workloads if new.identity in rolling],
        running,
        [old for old in running if old.identity in leaving],
        in_step,
    )
    bundle = {change.identity: change.bundle for change in changes}
    bundle |= {identity_of(old): bundle[identity_of(new)] for new, old in replaced}
    links = list(ties)
    for handover in (handover for wave in order for step in wave for handover in step.handovers):
        taker = bundle[handover.taker.identity]
        links.append(frozenset({taker, bundle.setdefault(handover.giver.identity, taker)}))

    groups = {each.name: Group(frozenset({each.name})) for each in plan.bundles}
    for link in links:
        merged = Group(frozenset(name for member in link if member in groups for name in groups[member].bundles))
        groups |= dict.fromkeys(merged.bundles, merged)
    distinct = list({group.bundles: group for group in groups.values()}.values())
    for group in distinct:
        group.waves = [Wave() for _ in range(len(order) + 1)]
    for change in changes:
        if change.bundle:
            groups[change.bundle].changes.append(change)
    for identity in leaving.keys() & bundle.keys():
        groups[bundle[identity]].retired.append(leaving[identity])
    for position, steps in enumerate(order):
        for step in steps:
            members = [rolling.pop(new.identity) for new in step.workloads]
            wave = groups[members[0].bundle].waves[position]
            wave.apply += members
            wave.stop += [obj for old in step.stop if (obj := live[old.identity]) not in wave.stop]
            if len(members) > 1:
                wave.in_step += [live[member.identity] for member in members]
    for change in rolling.values():
        groups[change.bundle].waves[0].apply.append(change)
    for group in distinct:
        group.waves = [wave for wave in group.waves if wave.apply] or [Wave()]
    return distinct
