"""The report's lists: workloads, changes, nodes and reserved ports."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from ..model.nodes import Fleet, NodeSet
from ..model.plan import Plan
from ..model.sockets import ANY_V4
from ..model.wording import counted, listed
from ..model.workload import Workload
from .markup import escaped
from .node_groups import NodeGroup
from .port_map import reach, selector_text
from .report_changes import Difference
from .report_index import Index
from .report_map import group_heading, port_span

_SHORT_LIST = 12  # a list of up to this many entries starts unfolded


def _table(headings: Iterable[str], rows: Iterable[str]) -> str:
    head = "".join(f'<th scope="col">{heading}</th>' for heading in headings)
    return f'<div class="list"><table><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table></div>'


def _row(*cells: object, attributes: str = "") -> str:
    return f"<tr{attributes}><td>{'</td><td>'.join(map(escaped, cells))}</td></tr>"


def _nodes(fleet: Fleet, index: Index, nodes: NodeSet) -> str:
    if not nodes:
        return "none" if fleet else "unknown"
    return listed(index.names(nodes), 8)


def workload_cards(workloads: list[Workload], fleet: Fleet, index: Index) -> str:
    nodes_of = cache(lambda nodes: escaped(_nodes(fleet, index, nodes)))
    state = " open" if len(workloads) <= _SHORT_LIST else ""
    cards = []
    for workload in workloads:
        nodes, ports = reach(workload), [claim.socket.port for claim in workload.claims]
        pods = "a pod on each node" if workload.replicas is None else counted(workload.replicas, "replica")
        size = f" · {counted(nodes.bit_count(), 'node')}" if fleet else ""
        facts = {
            "From": escaped(workload.where) or "it already runs",
            "Selector": escaped(selector_text(workload)),
            "Nodes": nodes_of(nodes),
            "Runs on": nodes_of(workload.running_on) if workload.running_on else "",
        }
        about = "".join(f"<span>{name} <b>{value}</b></span> " for name, value in facts.items() if value)
        cards.append(
            f'<details class="workload card {index.colour(workload)}" id="{index.anchor(workload)}"{state} '
            f"{index.terms([workload.key], ports, nodes)}><summary><b>{escaped(workload.key)}</b> "
            f"<small>{escaped(workload.kind)} · {pods}{size}</small> <code>{listed(ports, 8)}</code></summary>"
            f'<p class="about">{about}</p>{_ports(workload)}{_edits(workload)}</details>'
        )
    return "\n".join(cards) or '<p class="quiet">There are none.</p>'


def _ports(workload: Workload) -> str:
    rows = [
        _row(claim.socket, claim.name + ("" if claim.bound else " (not bound)"), claim.origin, claim.source)
        for claim in workload.claims
    ]
    return _table(("Port", "Name", "Origin", "Source"), rows) if rows else ""


def _edits(workload: Workload) -> str:
    rows = [_row(edit.where, f"{edit.action} {edit.key}", edit.result) for edit in workload.edits]
    return _table(("Edit", "Action", "What it did"), rows) if rows else ""


def changes_table(changes: list[Difference], index: Index) -> str:
    # One sentence for both cases, so that a first plan and its repetition are the same bytes.
    if not changes:
        return '<p class="quiet">Nothing changed since the last plan, or this is the first.</p>'
    rows = (
        _row(*change[:3], attributes=f' class="{change.kind}" {index.terms([change.subject], change.ports)}')
        for change in changes
    )
    return f'<div class="card">{_table(("Since the last plan", "What", "Details"), rows)}</div>'


def groups_list(groups: list[NodeGroup], fleet: Fleet, index: Index) -> str:
    if not groups:
        return '<p class="quiet">No nodes are known, so the map has a column for each selector.</p>'
    cards = (
        f'<details class="group card" {index.terms([group.selector], nodes=group.nodes)}>'
        f'<summary>{group_heading(group)}</summary><p class="names">{escaped(_lines(group.names))}</p></details>'
        for group in groups
    )
    source = f" They come from the {escaped(fleet.source)}." if fleet.source else ""
    return f'<p class="quiet">The nodes of a group take the same ports.{source}</p>' + "\n".join(cards)


def _lines(names: tuple[str, ...]) -> str:
    # report.js counts on one line for each node.
    return "\n".join(name.replace("\n", " ") for name in names)


def reservations_table(plan: Plan, index: Index) -> str:
    fleet = plan.fleet
    where = cache(lambda nodes: "all" if nodes and nodes == fleet.all else _nodes(fleet, index, nodes))
    rows = [
        _row(
            f"{port_span(held.first, held.last)}/{held.protocol}",
            held.owner + ("" if held.address == ANY_V4 else f", on {held.address}"),
            where(held.nodes),
            held.doubt,
            attributes=" " + index.terms([held.owner], [port_span(held.first, held.last)], held.nodes),
        )
        for held in plan.reservations
        if held.nodes or not fleet
    ]
    if not rows:
        return '<p class="quiet">None are known.</p>'
    table = _table(("Port", "Owner", "Nodes", "Doubt"), rows)
    return (
        f'<details class="card unfolds"{" open" if len(rows) <= _SHORT_LIST else ""}><summary><b>Held by the platform '
        f"or the site</b> <small>{len(rows)}</small></summary>{table}</details>"
    )
