"""`route-coverage`: Routes that lose their shard (error), that have none (warning), or that have several (info)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.workload import Workload
from ..routes.coverage import Coverage
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    plan = given.plan
    return check_route_coverage(plan.workloads, plan.holders, plan.running, given.site.existing)


def check_route_coverage(
    workloads: Sequence[Workload], holders: Sequence[Workload], running: Sequence[Workload], existing: Existing
) -> Iterator[Finding]:
    if existing.all("Route"):
        yield from Coverage(workloads, holders, running, existing).findings()
