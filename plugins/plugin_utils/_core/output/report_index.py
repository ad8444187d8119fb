"""What report.js needs to filter the page, and each workload's colour and anchor."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import cache

from ..model.nodes import Fleet, NodeSet
from ..model.workload import Workload
from .markup import escaped
from .node_groups import NodeGroup

_COLOURS = 10  # as in report.css


class Index:
    """Numbers the nodes in the order that the page lists them, group by group, so that a set is a few ranges."""

    def __init__(self, fleet: Fleet, groups: list[NodeGroup], workloads: list[Workload]) -> None:
        self.names = cache(fleet.names)
        self._positions = {name: i for i, name in enumerate(name for group in groups for name in group.names)}
        self._sets: dict[NodeSet, int] = {}
        self._workloads = {workload: number for number, workload in enumerate(workloads)}
        # Workloads on the same nodes stand in one column, so they get colours in a row.
        by_nodes = sorted(workloads, key=lambda workload: workload.nodes)
        self._colours = {workload: number % _COLOURS for number, workload in enumerate(by_nodes)}

    def anchor(self, workload: Workload) -> str:
        return f"w{self._workloads[workload]}"

    def colour(self, workload: Workload) -> str:
        return f"c{self._colours[workload]}"

    def terms(self, words: Iterable[str] = (), ports: Iterable[object] = (), nodes: NodeSet = 0) -> str:
        """The attributes that make an element filterable."""
        number = self._sets.setdefault(nodes, len(self._sets))
        joined, numbers = escaped(" ".join(words)), escaped(" ".join(map(str, ports)))
        return f'data-words="{joined}" data-ports="{numbers}" data-nodes="{number}"'

    def node_sets(self) -> str:
        """For each set, the start and the end of each of its ranges, as JSON."""
        found = []
        for nodes in self._sets:
            members = set(map(self._positions.__getitem__, self.names(nodes)))
            found.append(sorted(members.symmetric_difference([position + 1 for position in members])))
        return json.dumps(found, separators=(",", ":"))
