"""`scc`: pods that no SCC would admit, and SCCs that are invalid or dangerous."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..admission.decision import Admission
from ..admission.scc_findings import broken_sccs, pod_finding
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.namespaces import SCC_KIND, Namespaces, since
from ..model.objects import Obj, dig
from ..model.workload import Workload
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    return check_scc(given.workloads, given.plan.objects, given.site.existing, given.plan.release)


def check_scc(
    workloads: Sequence[Workload], objects: Sequence[Obj], existing: Existing, release: str | None
) -> Iterator[Finding]:
    namespaces = Namespaces(objects, existing)
    judged = [
        workload
        for workload in workloads
        if workload.kind != "IngressController"  # its operator sees to its pods' admission
        and not namespaces[workload.namespace].skips_sccs
        and not (dig(workload.pod, "os", "name") == "windows" and since(release, 4, 11))
    ]
    if not judged and not any(obj.get("kind") == SCC_KIND for obj in objects):
        return
    admission = Admission(objects, existing, release)
    yield from broken_sccs(admission.access, workloads, judged, release)
    for workload in judged:
        outcome = admission.judge(workload, namespaces[workload.namespace])
        if finding := pod_finding(workload, outcome, admission.access, existing):
            yield finding
