"""The ports of an audit's findings, as a `berth_reserved_ports` list to start a site's registry from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..model.findings import Finding
from ..model.objects import Obj
from ..model.sockets import Socket
from ..model.workload import Workload


def site_entries(running: Sequence[Workload], findings: Iterable[Finding]) -> list[Obj]:
    """Returns one entry for each owner, port and protocol. Give `running` as `with_open_sockets` returns it."""
    checks: dict[tuple[str, int], set[str]] = {}
    for finding in findings:
        for port in finding.ports if finding.is_about_a_port else ():
            for key in finding.workloads:
                checks.setdefault((key, port), set()).add(finding.check)
    entries = {}
    for workload in running:
        # Of several addresses for one port, one that is not loopback comes last and stays.
        for socket in sorted((claim.socket for claim in workload.claims), key=lambda socket: not socket.is_loopback):
            if found_by := checks.get((workload.key, socket.port)):
                entries[socket.port, socket.protocol, workload.key] = _entry(workload, socket, sorted(found_by))
    return [entries[key] for key in sorted(entries)]


def _entry(workload: Workload, socket: Socket, checks: list[str]) -> Obj:
    return {
        "port": socket.port,
        **({} if socket.protocol == "TCP" else {"protocol": socket.protocol}),
        **({"address": socket.address} if socket.is_loopback else {}),
        "owner": workload.key,
        **({"selector": dict(workload.selector)} if workload.selector else {}),
        "reason": f"found by the audit: {', '.join(checks)}",
    }
