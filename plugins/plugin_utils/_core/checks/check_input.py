"""What every check is given."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ..inventory.wanted import Wanted
from ..model.findings import Finding, Skipped
from ..model.plan import Plan
from ..model.workload import HowToMove, Workload
from ..placement.placer import Placer
from ..site.site import Site

# `plan` judges what would be installed, in every playbook but `audit`. `audit` judges what runs.
RunKind = Literal["plan", "audit"]


@dataclass(frozen=True, eq=False)
class CheckInput:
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

    @property
    def neighbours(self) -> Sequence[Workload]:
        """Running workloads that are not judged, but hold ports and room."""
        return () if self.run == "audit" else self.plan.holders


# A check yields its findings, and a Skipped for each part of its subject that it could not see.
Results = Iterable[Finding | Skipped]
CheckFunction = Callable[[CheckInput], Results]
