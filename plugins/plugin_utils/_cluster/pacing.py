"""Decides when and in which order a group's pods are replaced, so that some pod serves throughout."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from .._core.lifecycle.changes import Change, paced
from .._core.lifecycle.groups import Group, Wave
from .._core.lifecycle.health import progress_of
from .._core.lifecycle.ownership import LONG_RUNNING
from .._core.lifecycle.pace import can_start_first, changes_place
from .._core.lifecycle.service_bridge import Bridge, bridge_of
from .._core.model.findings import Finding
from .._core.model.objects import Obj, dig
from .._core.model.plan import Plan
from .._core.model.record import Identity
from .._core.model.services import core_services
from .._core.placement.maintenance import closed_to
from .client import ApiError
from .maintenance import Awaited
from .run import Run
from .watch import pods_of

_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"


class Pacing:
    """Paces the replacement of one group's pods."""

    def __init__(self, run: Run, group: Group, plan: Plan, with_new_pods: Collection[Identity]) -> None:
        self._run, self._group, self._plan, self._with_new_pods = run, group, plan, with_new_pods
        bundles = [bundle for bundle in plan.bundles if bundle.name in group.bundles]
        self.planned = {new.identity: new for bundle in bundles for new in bundle.workloads}
        self._running = {old.identity: old for old in plan.running if old.identity in self.planned}
        self.to_apply_again: list[Change] = []  # once they have rolled out with interim settings
        self.bridges = dict(self._bridges()) if run.options.wait else {}  # the Services whose pods are renumbered

    def why_not_now(self) -> Finding | None:
        """Returns a finding that puts the change off, if it would end serving pods that no node can replace."""
        replaced = [c.live for c in self._group.changes if c.live and c.identity in self._with_new_pods]
        if not any(progress_of(obj).available for obj in (*self._group.retired, *replaced)):
            return None
        for new in (new for key, new in self.planned.items() if key in self._with_new_pods and new.replicas):
            if new.nodes and not new.nodes & ~closed_to(new.pod, self._plan.fleet):
                nodes = Awaited.of(new.nodes, self._plan.fleet)
                cause = f"{new.key} keeps its last version for now, because its new pods would wait for {nodes.text}"
                fix = f"{nodes.fix}\nThen run `install` again."
                return Finding("rollout", "warning", new.where, cause, fix, (new.key,), nodes.names)
        return None

    def prepare(self, wave: Wave, stopped: Collection[Identity]) -> list[Change]:
        """Ranks the pods that a wave replaces, and gives the changes to apply for it."""
        self._align(wave.in_step)
        for change in wave.apply if not wave.in_step else ():
            self._rank_pods_on_closed_nodes(change)
        return [self._paced(change, not wave.in_step and change.identity not in stopped) for change in wave.apply]

    def _bridges(self) -> Iterator[tuple[Change, Bridge]]:
        group = self._group
        workloads = [change for change in group.changes if change.wanted["kind"] in LONG_RUNNING and change.live]
        rolling = [c for c in workloads if c.needed or not progress_of(c.live or {}).complete]
        before = [*group.retired, *(change.live for change in rolling if change.live)]
        after = [c.wanted for c in group.changes if c in rolling or (group.retired and not c.live)]
        for change in (change for change in group.changes if change.needed and core_services([change.wanted])):
            if change.live and (bridge := bridge_of(change.wanted, change.live, before, after)):
                yield change, bridge

    def _paced(self, change: Change, may_overlap: bool) -> Change:
        new, old = self.planned.get(change.identity), self._running.get(change.identity)
        if not (new and old and new.is_router):
            return change
        open_nodes = new.nodes & ~closed_to(new.pod, self._plan.fleet)
        restarts = change.identity in self._with_new_pods or not progress_of(change.live or change.wanted).complete
        if not (restarts and changes_place(new, old, open_nodes)):
            return change
        others = (*self._plan.running, *self._plan.workloads)
        starts_first = may_overlap and new.replicas == 1 and can_start_first(new, old, open_nodes, others)
        # A run that does not wait leaves these settings for the next to take back.
        if not (starts_first or self._run.options.wait):
            return change
        self.to_apply_again.append(change)
        return Change(paced(change.wanted, starts_first), change.live, change.bundle)

    def _align(self, workloads: Sequence[Obj]) -> None:
        """Makes Deployments give up their nodes in the same order, so that each frees what the other needs."""
        pods = [pod for obj in workloads for pod in pods_of(self._run.api, obj) if dig(pod, "spec", "nodeName")]
        costs = {node: str(rank) for rank, node in enumerate(sorted({pod["spec"]["nodeName"] for pod in pods}), 1)}
        for pod in pods:
            self._set_deletion_cost(pod, costs[pod["spec"]["nodeName"]])

    def _rank_pods_on_closed_nodes(self, change: Change) -> None:
        """Makes a pod on a cordoned node the last to be replaced, since its successor waits, or the first to be cut."""
        new, old = self.planned.get(change.identity), self._running.get(change.identity)
        if not (new and old and change.live and new.kind == "Deployment"):
            return
        closed = self._plan.fleet.names(old.running_on & closed_to(new.pod, self._plan.fleet))
        cost = "1000" if change.identity in self._with_new_pods else "-1000"
        for pod in pods_of(self._run.api, change.live) if closed else ():
            if dig(pod, "spec", "nodeName") in closed:
                with suppress(ApiError):  # only a preference, and the pod may be gone
                    self._set_deletion_cost(pod, cost)

    def _set_deletion_cost(self, pod: Obj, cost: str) -> None:
        self._run.writer.patch(pod, {"metadata": {"annotations": {_DELETION_COST: cost}}})
