"""What every check is given."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ..inventory.wanted import Wanted
from ..model.distribution import kubernetes_version
from ..model.findings import Finding, Skipped
from ..model.objects import Obj
from ..model.plan import Plan
from ..model.workload import HowToMove, Workload
from ..placement.as_scheduled import where_they_run, with_ports_seen_by
from ..placement.placer import Placer
from ..site.site import Site

# `plan` judges what would be installed, in every playbook but `audit`. `audit` judges what runs.
RunKind = Literal["plan", "audit"]


@dataclass(frozen=True, eq=False)
class CheckInput:
    """The plan to judge, with all that is known of the inventory and the cluster."""

    run: RunKind
    plan: Plan
    wanted: Wanted
    site: Site
    placer: Placer
    how_to_move: HowToMove
    outgoing: Sequence[Workload] = ()  # running workloads that the plan replaces or prunes
    earlier: Sequence[Finding] = ()  # from reading, rendering and port assignment

    @cached_property
    def workloads(self) -> Sequence[Workload]:
        """The workloads to judge: the planned ones, or in an audit the running ones."""
        return self.plan.running if self.run == "audit" else self.plan.workloads

    @cached_property
    def admission_objects(self) -> Sequence[Obj]:
        """The objects that admission will go by, beside those that exist."""
        return [*self.plan.assumed, *self.plan.objects]

    @cached_property
    def scheduled(self) -> Sequence[Workload]:
        """`workloads` as the scheduler will meet them, each with the pods that it has already."""
        placed = self.workloads if self.run == "audit" else where_they_run(self.workloads, self.outgoing, self.placer)
        return with_ports_seen_by(self._kubernetes_version, placed)

    @cached_property
    def scheduled_neighbours(self) -> Sequence[Workload]:
        return with_ports_seen_by(self._kubernetes_version, self.neighbours)

    @cached_property
    def _kubernetes_version(self) -> tuple[int, ...] | None:
        return kubernetes_version(self.site.existing, self.plan.release)

    @property
    def sees_what_runs(self) -> bool:
        """Tells whether the cluster or a snapshot has shown any of what runs, or that nothing does."""
        return bool(self.site.existing.live or self.site.existing.knows("Pod") or self.plan.running)

    @property
    def neighbours(self) -> Sequence[Workload]:
        """Running workloads that are not judged, but hold ports and room."""
        return () if self.run == "audit" else self.plan.holders


# A check yields its findings, and a Skipped for each part of its subject that it could not see.
Results = Iterable[Finding | Skipped]
CheckFunction = Callable[[CheckInput], Results]
