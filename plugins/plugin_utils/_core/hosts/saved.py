"""The nodes' sockets in a snapshot: one NodeSockets object for each node."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from ..model.findings import Finding
from ..model.nodes import Fleet
from ..model.objects import Obj, name_of
from ..model.wording import listed
from ..reading.ss_output import API_VERSION, KIND
from .node_names import match_hosts
from .reports import HeldSocket, HostReport, parse_report

_WHERE = "berth_snapshot"


def sockets_object(node: str, report: HostReport, now: str) -> Obj:
    """Returns a report in the shape of `berth_host_ports`, with the time when it was read."""
    ports: dict[tuple[str, HeldSocket], list[int]] = {}
    for (protocol, port), sockets in sorted(report.held.items()):
        for held in sockets:
            ports.setdefault((protocol, held), []).append(port)
    return {
        "apiVersion": API_VERSION,
        "kind": KIND,
        "metadata": {"name": node},
        "read_at": report.read_at if report.source == "snapshot" else now,
        "file": report.file,
        "protocols": list(report.protocols),
        **({} if report.file else {"local_port_range": list(report.source_ports)}),
        "reserved_ports": [list(pair) for pair in report.reserved],
        "owners_known": report.owners_known,
        "sockets": [
            {
                "protocol": protocol,
                "port": first,
                **({"other_ports": ",".join(map(str, others))} if others else {}),
                **{key: value for key, value in held._asdict().items() if value},
            }
            for (protocol, held), (first, *others) in ports.items()
        ],
    }


def saved_reports(
    objects: Iterable[Obj], fleet: Fleet, source_ports: tuple[int, int]
) -> tuple[dict[str, HostReport], list[Finding]]:
    """Returns the reports by node, and what could not be used.

    `source_ports` stands in where `ss` does not show them.
    """
    assumed = {"local_port_range": source_ports, "reserved_ports": (), "owners_known": False}
    reports: dict[str, HostReport] = {}
    problems = []
    names = {node.name for node in fleet.nodes}
    for obj in objects:
        file = str(obj.get("file") or "")
        node = name_of(obj) if name_of(obj) in names else _node_of(str(obj.get("node") or ""), file, fleet)
        if not node:
            if file:
                problems.append(_no_node(obj, file, fleet))
            continue
        try:
            report = parse_report(node, assumed | obj)
            protocols = tuple(map(str, obj.get("protocols", report.protocols)))
        except (AttributeError, KeyError, TypeError, ValueError):
            cause = f"the sockets of {node} are not as berth saved them"
            problems.append(Finding("input", "error", _WHERE, cause, "Save the snapshot again."))
            continue
        read_at = str(obj.get("read_at") or "")
        report = report._replace(source="snapshot", read_at=read_at, file=file, protocols=protocols)
        reports[node] = _joined(reports[node], report) if node in reports else report
    return reports, problems


def _joined(one: HostReport, other: HostReport) -> HostReport:
    """Joins two reports of one node.

    TCP and UDP are often saved apart. What berth itself read says more than `ss`, and its sockets go first.
    """
    first, second = sorted((one, other), key=lambda report: bool(report.file))
    held: Mapping[tuple[str, int], list[HeldSocket]] = {**second.held, **first.held}
    return first._replace(held=held, protocols=tuple(sorted({*one.protocols, *other.protocols})))


def _node_of(stated: str, file: str, fleet: Fleet) -> str:
    """Returns the node that the file states, else the one in its name, else the one in its folder's."""
    for part in [stated] if stated else reversed(re.split(r"[/\\]", file)):
        if matched := match_hosts(fleet, {part: _stems(part)}):
            return next(iter(matched))
    return ""


def _stems(name: str) -> list[str]:
    stem = re.sub(r"(?i)(\.(ss|txt|out|log))+$", "", name)
    words = r"(?:ss|sockets|tcp|udp|-?tulpn)"
    return [stem, re.sub(rf"(?i)^(?:{words}[-_.])+|(?:[-_.]{words})+$", "", stem)]


def _no_node(obj: Obj, file: str, fleet: Fleet) -> Finding:
    cause = f"{file} is output of `ss`, and {obj.get('node') or 'its name'} is that of no known node"
    known = listed([node.name for node in fleet.nodes], 3)
    fix = f"Name the file NODE.ss, after one of {known}." if known else "Add the Nodes to the snapshot."
    return Finding("input", "error", _WHERE, cause, fix)
