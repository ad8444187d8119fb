"""The report's port map as data: a row for each port, and a column for each group of like nodes."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

from ....module_utils._port_ranges import format_range
from ..model.nodes import NO_NODES, NodeSet
from ..model.plan import Plan, Reservation
from ..model.sockets import ANY_V4, PROTOCOLS, Socket
from ..model.wording import listed
from .node_groups import NodeGroup
from .port_map import FEW_GROUPS, Column, Use, shown_workloads
from .report_index import Index, claim_words

_FAULTS = {"port-conflict": "clash", "port-reserved": "reserved", "port-in-use": "in use"}


class Chip(NamedTuple):
    """One workload's use of a port."""

    classes: str
    anchor: str
    key: str
    name: str
    notes: str
    words: str  # for the filter, beside the key
    faults: tuple[tuple[str, str], ...]  # severity and label


class Cell(NamedTuple):
    chips: list[Chip]
    reserved_for: str
    is_shared: bool  # several workloads were given this port, since they never run on one node


class PortRow(NamedTuple):
    port: int
    protocol: str
    ranges_before: list[str]  # headings of the port ranges that start since the row above
    ranges: list[str]  # the names of those that hold this port
    cells: list[Cell]


class MapTable(NamedTuple):
    groups: list[NodeGroup]
    rows: list[PortRow]
    ranges_after: list[str]
    reserved: list[str]  # for each column


_EMPTY = Cell([], "", False)


class MapTables:
    """Lays the port map out as tables."""

    def __init__(self, plan: Plan, index: Index) -> None:
        self._plan = plan
        self._index = index
        self._namesakes = Counter(workload.name for workload in shown_workloads(plan))
        self._chip, self._reserving = cache(self._new_chip), cache(self._find_reservations)
        self._reserved_on: dict[NodeSet, list[Reservation]] = defaultdict(list)
        for reservation in plan.reservations:
            self._reserved_on[reservation.nodes].append(reservation)
        self._reserved_text = cache(self._list_reserved)
        self._faults: dict[tuple[str, int | None], list[tuple[str, str, NodeSet, set[str]]]] = defaultdict(list)
        for finding in plan.findings:
            if finding.check in _FAULTS and not finding.unchecked and (finding.severity != "info" or finding.waiver):
                nodes = index.named(finding.nodes)
                for key, port in product(finding.workloads, finding.ports or (None,)):
                    # A workload may hold one number under two protocols, and only the cause tells which is meant.
                    protocols = {one for one in PROTOCOLS if re.search(rf"\b{port}/{one}", finding.cause)}
                    self._faults[key, port].append((finding.severity, finding.check, nodes, protocols or {*PROTOCOLS}))

    def tables(self, columns: list[Column]) -> list[MapTable]:
        # Several narrow tables, each with only its own ports, keep the page linear in size and fit on paper.
        # What every node runs shares few ports with the groups, so it has a table of its own.
        apart = int(bool(columns) and columns[0].group.nodes == self._plan.fleet.all != NO_NODES)
        starts = sorted({0, *range(apart, len(columns), FEW_GROUPS), len(columns)})
        return [self._table(columns[start:end]) for start, end in pairwise(starts)]

    def _table(self, columns: list[Column]) -> MapTable:
        uses: dict[tuple[int, str], list[list[Use]]] = defaultdict(lambda: [[] for _ in columns])
        for position, column in enumerate(columns):
            for use in column.uses:
                uses[use.claim.socket[:2]][position].append(use)
        groups = [column.group for column in columns]
        ranges = sorted([(*self._plan.node_ports, "NodePort"), (*self._plan.source_ports, "ephemeral")])
        ahead = [(first, f"{format_range(first, last)}: {name} range") for first, last, name in ranges]
        rows = []
        for port, protocol in sorted(uses):
            before = [heading for first, heading in ahead if first <= port]
            del ahead[: len(before)]
            cells = [self._cell(here, group.nodes) for group, here in zip(groups, uses[port, protocol], strict=True)]
            rows.append(
                PortRow(port, protocol, before, [n for first, last, n in ranges if first <= port <= last], cells)
            )
        reserved = [
            self._reserved_text(
                tuple(held for held in self._reserved_on if held & group.nodes == group.nodes != NO_NODES)
            )
            for group in groups
        ]
        return MapTable(groups, rows, [heading for _, heading in ahead], reserved)

    def _cell(self, uses: list[Use], nodes: NodeSet) -> Cell:
        if not uses:
            return _EMPTY
        chips: list[Chip] = []
        owners: dict[str, None] = {}
        for use in uses:
            port, protocol, _ = use.claim.socket
            faults = [fault for fault in self._faults.get((use.workload.key, port), ()) if protocol in fault[3]]
            here = tuple(sorted({fault[:2] for fault in faults if not fault[2] or not nodes or fault[2] & nodes}))
            chips.append(self._chip(use, here))
            # A reservation is no news beside its own owner, such as the router's beside a shard.
            if any(check == "port-reserved" for _, check in here):
                owners |= {held.owner: None for held in self._reserving(use.claim.socket) if held.nodes & nodes}
        assigned = {use.workload for use in uses if use.claim.origin == "assigned"}
        is_shared = len(assigned) > 1 and not any(chip.faults for chip in chips)
        return Cell(chips, listed(list(owners), 2) if owners else "", is_shared)

    def _new_chip(self, use: Use, faults: tuple[tuple[str, str], ...]) -> Chip:
        workload, claim = use
        address = "" if claim.socket.address == ANY_V4 else claim.socket.address
        notes = (claim.name, address, claim.origin if workload.where else "running", "" if claim.bound else "not bound")
        return Chip(
            f"chip {self._index.colour(workload)} {claim.origin} {faults[0][0] if faults else ''}".rstrip(),
            self._index.anchor(workload),
            workload.key,
            workload.name if self._namesakes[workload.name] == 1 else workload.key,
            " · ".join(filter(None, notes)),
            " ".join([*claim_words([claim]), *(word for fault in faults for word in fault)]),
            tuple((level, _FAULTS[check] + (", waived" if level == "info" else "")) for level, check in faults),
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
        return listed([format_range(*span) for span in spans], 6) if spans else ""
