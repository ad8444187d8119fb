"""port-conflict: two workloads, two replicas or two sockets of one pod that need the same port on a node.

Case, and severity:
- Two sockets of one pod clash: error
- Either pod leaves the port undeclared, and they may meet on a node; replicas count: error
- Both declare it, and no order of scheduling places every pod: error
- Both declare it, and an unlucky order leaves a pod Pending: warning
- Both declare it, and every order works, as with 2 + 2 replicas on 4 nodes: none

Two pods cannot meet when no node is eligible for both, or when required anti-affinity or any port that both declare
parts them. A pod that is not the plan's holds a declared port on the node where it runs. It holds an undeclared one on
every node that it could move to. A planned workload that runs is judged from where its pods are, unless the plan gives
it a new port, a larger request, other anti-affinity, fewer replicas or a selector that leaves out one of its nodes.
Before Kubernetes 1.33.6 the scheduler does not see a native sidecar's ports, so they count as undeclared there.

With no node list, pods may meet unless their selectors contradict each other. A port that both declare is then an error
only between two DaemonSets, or where one workload's selector takes every node of the other's. Otherwise it is a warning
that says the room was not checked.

An audit also treats running pods as if they were scheduled again, and says whether two share a port now or are apart
by luck. A listener that a host shows in a pod counts as an undeclared port of that pod, unless the kernel seems to have
picked its number.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..model.findings import Finding
from ..model.nodes import NO_NODES
from ..model.workload import Workload
from ..placement.advice import MoveChooser
from ..placement.contention import Contention
from ..placement.placer import Placer
from .check_input import CheckInput, Results
from .port_conflict_declared import declared_conflicts
from .port_conflict_undeclared import conflicts_within, undeclared_conflicts
from .port_unregistered import how_to_register
from .unjudged_resources import unjudged_resources


def run(given: CheckInput) -> Results:
    chooser = MoveChooser(given.how_to_move, given.site.registry.registers, partial(how_to_register, given))
    conflicts = list(check_port_conflicts(given.scheduled, given.scheduled_neighbours, given.placer, chooser))
    if given.run == "audit" and given.site.existing.knows("Pod"):
        known = {(finding.port, key) for finding in conflicts for key in finding.workloads}
        conflicts += (one for one in _if_scheduled_again(given, chooser) if (one.port, one.workloads[0]) not in known)
    yield from _root_causes(conflicts, given.plan.workloads)
    yield from unjudged_resources(given.plan.bundles, {entry.owner for entry in given.wanted.settings.site_entries})


def check_port_conflicts(
    workloads: Sequence[Workload], holders: Sequence[Workload], placer: Placer, chooser: MoveChooser
) -> Iterator[Finding]:
    """Reports every port that two pods, or two sockets of one, need on one node.

    Workloads that run already may be given too. Their pods stay where they are.
    """
    contention = Contention(workloads, holders, placer)
    for workload in contention.named(contention.subjects):
        yield from conflicts_within(workload, placer, chooser.how_to_move)
    yield from undeclared_conflicts(contention, chooser)
    yield from declared_conflicts(contention, chooser)


def _if_scheduled_again(given: CheckInput, chooser: MoveChooser) -> Iterator[Finding]:
    """Reports, for an audit, the pods that all have a node only because of the order in which they came."""
    unplaced = [replace(workload, running_on=NO_NODES, pods_placed=0) for workload in given.scheduled]
    return declared_conflicts(Contention(unplaced, (), given.placer), chooser)


def _root_causes(conflicts: Sequence[Finding], planned: Sequence[Workload]) -> Iterator[Finding]:
    """Leaves out the conflicts on assigned ports that end when a conflict on a written port is fixed."""
    assigned = {(w.key, c.socket.port) for w in planned for c in w.claims if c.origin == "assigned"}
    derived = {f for f in conflicts if any((key, f.port) in assigned for key in f.workloads)}
    explained = {(key, f.severity) for f in conflicts if f not in derived for key in f.workloads}
    for finding in conflicts:
        ours = [key for key in finding.workloads if (key, finding.port) in assigned]
        if not ours or not all({(key, "error"), (key, finding.severity)} & explained for key in ours):
            yield finding
