"""edit: edits that leave a pod which the API server would refuse. One that cannot apply is found while rendering."""

from __future__ import annotations

from .check_input import CheckInput, Results
from .pod_spec import check_pod_spec


def run(given: CheckInput) -> Results:
    return check_pod_spec([workload for workload in given.workloads if workload.edits])
