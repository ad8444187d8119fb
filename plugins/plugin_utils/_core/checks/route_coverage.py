"""`route-coverage`: Routes that lose their shard (error), that have none (warning), or that have several (info)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.workload import Workload


def check_route_coverage(
    workloads: Sequence[Workload], holders: Sequence[Workload], running: Sequence[Workload], existing: Existing
) -> Iterator[Finding]:
    if existing.all("Route"):
        # Most plans know no Routes, and imports slow a small plan.
        from ..admission.coverage import Coverage

        yield from Coverage(workloads, holders, running, existing).findings()
