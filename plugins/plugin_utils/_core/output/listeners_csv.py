"""listeners.csv: all that listens on each node that was read, in a pod or not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..hosts.reports import HostReport
from ..model.workload import Workload
from .ports_csv import cell


def listeners_csv(reports: Mapping[str, HostReport], running: Sequence[Workload]) -> str:
    owners = {uid: workload.key for workload in running for uid in workload.pod_uids}
    rows = {
        (node, port, protocol, held.address, held.process, owners.get(held.pod_uid, held.pod_uid))
        for node, report in reports.items()
        for (protocol, port), sockets in report.held.items()
        for held in sockets
        if not held.is_connection
    }
    lines = (",".join(cell(str(value)) for value in row) for row in sorted(rows))
    return "\n".join(["node,port,protocol,address,process,workload", *lines]) + "\n"
