"""sysctl: a pod that sets a kernel parameter of a namespace which it shares with the host."""

from __future__ import annotations

import re

from ..admission.pods import sysctls
from ..model.findings import Finding
from ..model.objects import pod_path
from ..model.wording import listed
from ..placement.advice import how_to_set
from .check_input import CheckInput, Results

# The API server refuses these pods. Older releases accept them, and the kubelet then says SysctlForbidden.
_SHARED_BY = {
    "hostNetwork": re.compile(r"net[./]"),
    "hostIPC": re.compile(r"kernel[./](shm|msg|sem$)|fs[./]mqueue[./]"),
}


def run(given: CheckInput) -> Results:
    for workload in given.workloads:
        fields = [field for field in _SHARED_BY if workload.pod.get(field) is True]
        found = sysctls(workload.pod)
        refused = {name: field for _, name in found for field in fields if _SHARED_BY[field].match(name)}
        if not refused:
            continue
        kept = [workload.pod["securityContext"]["sysctls"][at] for at, name in found if name not in refused]
        cause = (
            f"the pods of {workload.kind} {workload.key} are refused: a pod with"
            f" {listed(sorted(set(refused.values())))} may not set {listed(list(refused))}, which is the node's"
        )
        drop = how_to_set(workload, f"{pod_path(workload.kind)}.securityContext", {"sysctls": kept})
        fix = f"If the program needs it, set it on the nodes, in /etc/sysctl.d.\nTo take it out of the pod, {drop}"
        yield Finding("sysctl", "error", workload.where, cause, fix, (workload.key,))
