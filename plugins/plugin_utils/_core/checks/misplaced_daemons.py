"""placement: daemon pods that run on a node whose taints they do not tolerate."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.findings import Finding
from ..model.masks import union
from ..model.wording import listed, some_nodes
from ..model.workload import Workload
from ..placement.fleet import CONDITION_PREFIX
from ..placement.misses import how_to_tolerate
from ..placement.placer import Placer


def misplaced_daemons(running: Sequence[Workload], placer: Placer) -> Iterator[Finding]:
    for workload in running:
        if workload.replicas is not None:
            continue
        # A node's condition passes, and a daemon pod is meant to sit it out.
        barred = {
            taint: nodes & workload.running_on
            for taint, nodes in placer.fit(workload).barred.items()
            if nodes & workload.running_on and not taint.key.startswith(CONDITION_PREFIX)
        }
        if barred:
            names = placer.fleet.names(union(barred.values()))
            cause = (
                f"{workload.key} runs on {some_nodes(names)} but does not tolerate {listed(list(barred))},"
                " so a pod that is deleted or updated there will not come back"
            )
            fix = f"{how_to_tolerate(workload, list(barred))}\nIf it should not run there, delete those pods."
            yield Finding("placement", "warning", "", cause, fix, (workload.key,), names)
