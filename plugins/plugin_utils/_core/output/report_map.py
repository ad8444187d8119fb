"""The report's port map: a row for each port, and a column for each group of like nodes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from ..model.nodes import NodeSet
from ..model.plan import Plan, Reservation
from ..model.sockets import ANY_V4, Socket
from ..model.wording import counted, listed
from .markup import escaped
from .node_groups import NodeGroup
from .port_map import FEW_GROUPS, Column, Use, shown_workloads
from .report_index import Index

_FAULTS = {"port-conflict": "clash", "port-reserved": "reserved", "port-in-use": "in use"}
_LEGEND = (
    '<p class="legend"><span class="chip c0 written">written <i>in the inventory</i></span>'
    '<span class="chip c0 assigned">assigned <i>by berth</i></span>'
    '<span class="chip c0 error">clash <em>✕ error</em></span>'
    '<span class="chip c0 warning">doubt <em>▲ warning</em></span>'
    '<span class="held">reserved <i>by the platform or the site</i></span></p>'
)


def port_span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def group_heading(group: NodeGroup) -> str:
    # The prefix is the same on every role, and would fill a column.
    selector = group.selector.replace("node-role.kubernetes.io/", "role/").replace(",", ", ")
    names = escaped(listed(group.names, 2))
    count = counted(len(group.names), "node") if group.names else ""
    below = f"{count}: {names}" if selector and names else count
    return f'<b title="{escaped(group.selector)}">{escaped(selector) or names}</b> <small>{below}</small>'


class MapWriter:
    def __init__(self, plan: Plan, index: Index) -> None:
        self._plan = plan
        self._index = index
        self._namesakes = Counter(workload.name for workload in shown_workloads(plan))
        self._chip_start = cache(self._start_of_chip)
        self._reserving = cache(self._find_reservations)
        self._reserved_on: dict[NodeSet, list[Reservation]] = defaultdict(list)
        for reservation in plan.reservations:
            self._reserved_on[reservation.nodes].append(reservation)
        self._reserved_cell = cache(self._list_reserved)
        self._faults: dict[tuple[str, int | None], list[tuple[str, str, NodeSet]]] = defaultdict(list)
        for finding in plan.findings:
            if finding.check in _FAULTS and finding.port and not finding.unchecked:
                label = _FAULTS[finding.check] + (", waived" if finding.waiver else "")
                if finding.severity != "info" or finding.waiver:
                    nodes = plan.fleet.named(finding.nodes)
                    for key in finding.workloads:
                        self._faults[key, finding.port].append((finding.severity, label, nodes))

    def html(self, columns: list[Column]) -> str:
        if not columns:
            return '<p class="quiet">No workload takes a host port.</p>'
        # Several narrow tables, each with only its own ports, keep the page linear in size and fit on paper.
        # What every node runs shares few ports with the groups, so it has a table of its own.
        apart = int(columns[0].group.nodes == self._plan.fleet.all > 0)
        starts = sorted({0, *range(apart, len(columns), FEW_GROUPS), len(columns)})
        tables = (columns[start:end] for start, end in pairwise(starts))
        return _LEGEND + "\n".join("".join(self._table(table)) for table in tables)

    def _table(self, columns: list[Column]) -> Iterator[str]:
        rows: dict[tuple[int, str], list[list[Use]]] = defaultdict(lambda: [[] for _ in columns])
        yield f'<div class="map card columns-{len(columns)}" tabindex="0"><table><thead><tr><th scope="col">Port</th>'
        for position, (group, uses) in enumerate(columns):
            yield f'<th scope="col" {self._index.terms(nodes=group.nodes)}>{group_heading(group)}</th>'
            for use in uses:
                rows[use.claim.socket[:2]][position].append(use)
        yield "</tr></thead><tbody>\n"
        plan = self._plan
        zones = sorted([(*plan.node_ports, "NodePort"), (*plan.source_ports, "ephemeral")])
        ahead = list(zones)
        for (port, protocol), cells in sorted(rows.items(), key=lambda row: row[0]):
            while ahead and ahead[0][0] <= port:
                yield _zone_row(*ahead.pop(0), len(columns))
            zone = "".join(f"<em>{name}</em>" for first, last, name in zones if first <= port <= last)
            yield f'<tr data-port="{port}"><th scope="row">{port}<small>/{escaped(protocol)}</small>{zone}</th>'
            for column, uses in zip(columns, cells, strict=True):
                yield f"<td>{self._cell(uses, column.group.nodes) if uses else ''}</td>"
            yield "</tr>\n"
        yield from (_zone_row(*zone, len(columns)) for zone in ahead)
        held = [
            self._reserved_cell(tuple(n for n in self._reserved_on if n & c.group.nodes == c.group.nodes > 0))
            for c in columns
        ]
        if any(held):
            yield f'<tr class="aside"><th scope="row">Reserved</th><td>{"</td><td>".join(held)}</td></tr>'
        yield "</tbody></table></div>"

    def _cell(self, uses: list[Use], nodes: NodeSet) -> str:
        chips, trespassing = [], []
        for use in uses:
            faults = self._faults.get((use.workload.key, use.claim.socket.port), ())
            here = sorted({(severity, label) for severity, label, on in faults if not on or not nodes or on & nodes})
            marks = "".join(f" <em>{'✕' if severity == 'error' else '▲'} {label}</em>" for severity, label in here)
            chips.append(f"{self._chip_start(use, here[0][0] if here else '')}{marks}</a>")
            # A reservation is no news beside its own owner, such as the router's beside a shard.
            if any(label.startswith(_FAULTS["port-reserved"]) for _, label in here):
                trespassing.append(use.claim.socket)
        owners = dict.fromkeys(r.owner for socket in trespassing for r in self._reserving(socket) if r.nodes & nodes)
        return "".join(chips) + (
            f'<span class="held">reserved <i>{escaped(listed(list(owners), 2))}</i></span>' if owners else ""
        )

    def _start_of_chip(self, use: Use, severity: str) -> str:
        workload, claim = use
        address = "" if claim.socket.address == ANY_V4 else claim.socket.address
        notes = (claim.name, address, claim.origin if workload.where else "running", "" if claim.bound else "not bound")
        classes = f"chip {self._index.colour(workload)} {claim.origin} {severity}".rstrip()
        name = workload.name if self._namesakes[workload.name] == 1 else workload.key
        return (
            f'<a class="{classes}" href="#{self._index.anchor(workload)}" title="{escaped(workload.key)}">'
            f"{escaped(name)} <i>{escaped(' · '.join(filter(None, notes)))}</i>"
        )

    def _find_reservations(self, socket: Socket) -> list[Reservation]:
        return [
            held
            for held in self._plan.reservations
            if held.first <= socket.port <= held.last
            and socket.clashes(Socket(socket.port, held.protocol, held.address))
        ]

    def _list_reserved(self, sets: tuple[NodeSet, ...]) -> str:
        spans = sorted({(held.first, held.last) for nodes in sets for held in self._reserved_on[nodes]})
        text = listed([port_span(*span) for span in spans], 6)
        return f'<a class="held" href="#reserved">{text}</a>' if spans else ""


def _zone_row(first: int, last: int, name: str, columns: int) -> str:
    return f'<tr class="aside zone"><td colspan="{columns + 1}">{port_span(first, last)}: {name} range</td></tr>'
