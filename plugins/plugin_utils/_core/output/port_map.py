"""Who takes which port on each group of like nodes."""

from __future__ import annotations

from typing import NamedTuple

from ..model.nodes import NodeSet
from ..model.plan import Plan
from ..model.sockets import Claim
from ..model.workload import Workload
from .node_groups import NodeGroup, group_nodes

# With more groups than this, what every node runs is listed once, or it would be repeated for each of them.
FEW_GROUPS = 5


class Use(NamedTuple):
    """A workload's use of a port."""

    workload: Workload
    claim: Claim


class Column(NamedTuple):
    """The ports that are used on one group of nodes."""

    group: NodeGroup
    uses: list[Use]  # by port


class PortMap(NamedTuple):
    groups: list[NodeGroup]  # every node is in one
    columns: list[Column]  # none is empty


def subjects(plan: Plan) -> list[Workload]:
    """Returns the workloads that the plan is about. An audit plans nothing, so it is about what runs."""
    return [*plan.workloads, *plan.unmanaged_workloads] if plan.bundles or plan.unmanaged else list(plan.running)


def shown_workloads(plan: Plan) -> list[Workload]:
    """Returns the workloads that the reports show: the subjects, and those that hold ports beside them."""
    return [*subjects(plan), *(plan.holders if plan.bundles else ())]


def reach(workload: Workload) -> NodeSet:
    """Returns the nodes that the workload may land on or runs on.

    A pod stays on its node when the node stops being eligible.
    """
    return workload.nodes | workload.running_on if workload.running_on else workload.nodes


def selector_text(workload: Workload) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(workload.selector.items()))


def port_map(plan: Plan) -> PortMap:
    fleet = plan.fleet
    workloads = [workload for workload in shown_workloads(plan) if workload.claims]
    sets = [*map(reach, workloads), *(reservation.nodes for reservation in plan.reservations)]
    groups, parts = group_nodes(fleet, sets, {key for workload in workloads for key in workload.selector})
    everywhere = Column(NodeGroup("all nodes", fleet.all, fleet.names(fleet.all)), [])
    by_group = [Column(group, []) for group in groups]
    nowhere: dict[str, Column] = {}
    for workload in workloads:
        nodes = reach(workload)
        if not nodes:
            name = "no node" if fleet else selector_text(workload) or "any node"
            targets = [nowhere.setdefault(name, Column(NodeGroup(name), []))]
        elif nodes == fleet.all and len(groups) > FEW_GROUPS:
            targets = [everywhere]
        else:
            targets = [by_group[position] for position in parts[nodes]]
        uses = [Use(workload, claim) for claim in workload.claims]
        for column in targets:
            column.uses.extend(uses)
    columns = [column for column in (everywhere, *by_group, *nowhere.values()) if column.uses]
    for column in columns:
        column.uses.sort(key=lambda use: (use.claim.socket, use.workload.key))
    return PortMap(groups, columns)
