"""The terminal's table of workloads and their ports."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from textwrap import wrap

from ..model.nodes import NodeSet
from ..model.plan import Plan
from ..model.sockets import Claim
from ..model.wording import counted, listed
from ..model.workload import Workload
from .port_map import reach, subjects

WIDTH = 120
_MOST_ROWS = 300
_WIDEST = (42, 20, 6, 20)  # of the columns before the ports; a longer value gets a line of its own


def port_table(plan: Plan) -> str:
    workloads = subjects(plan)
    if not workloads:
        return "No workloads."

    @cache
    def nodes(members: NodeSet) -> str:
        names = plan.fleet.names(members)
        text = listed(names, 2) or ("none" if plan.fleet else "unknown")
        return text if len(names) < 3 and len(text) <= _WIDEST[3] else counted(len(names), "node")

    def pods(workload: Workload) -> str:
        return "each" if workload.replicas is None and not plan.fleet else str(workload.wanted_pods)

    rows = [("WORKLOAD", "KIND", "PODS", "NODES", "PORTS")]
    rows += [
        (w.key, w.kind, pods(w), nodes(reach(w)), " ".join(map(_port, w.claims)) or "none")
        for w in workloads[:_MOST_ROWS]
    ]
    widths = [max(len(row[at]) for row in rows if len(row[at]) <= most) for at, most in enumerate(_WIDEST)]
    lines = [line for row in rows for line in _lines(row, widths)]
    if more := len(workloads[_MOST_ROWS:]):
        lines.append(f"... and {more} more, in report.html and ports.csv")
    if any(claim.origin == "assigned" for workload in workloads for claim in workload.claims):
        lines.append("* assigned by berth")
    return "\n".join(lines)


def _lines(row: tuple[str, ...], widths: list[int]) -> Iterator[str]:
    start = ""
    for cell, width in zip(row, widths, strict=False):
        if len(cell) > width:
            yield from wrap(start + cell, WIDTH, break_on_hyphens=False)
            start, cell = " " * len(start), ""
        start += f"{cell:{width}}  "
    if len(start + row[-1]) <= WIDTH:
        yield start + row[-1]
    else:
        yield from wrap(
            row[-1], WIDTH, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False
        )


def _port(claim: Claim) -> str:
    number = str(claim.socket.port) + ("" if claim.socket.protocol == "TCP" else f"/{claim.socket.protocol.lower()}")
    return f"{f'{claim.name}=' if claim.name else ''}{number}{'*' if claim.origin == 'assigned' else ''}"
