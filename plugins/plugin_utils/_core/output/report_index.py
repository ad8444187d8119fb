"""What the report's script needs to filter the page, and the anchors that links to findings and workloads use."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from ..model.findings import Finding
from ..model.masks import union
from ..model.nodes import NO_NODES, ROLE_PREFIX, NodeSet
from ..model.plan import Plan
from ..model.sockets import ANY_V4, Claim
from ..model.wording import listed
from ..model.workload import Workload
from .node_groups import NodeGroup
from .port_map import reach

_COLOURS = 10  # as in report.css
Terms = dict[str, object]  # the attributes that make an element filterable


class Index:
    """Numbers the nodes in the order that the page lists them, group by group, so that a set is a few ranges."""

    def __init__(self, plan: Plan, groups: list[NodeGroup], workloads: list[Workload]) -> None:
        self._plan = plan
        self.names, self.named = cache(plan.fleet.names), cache(plan.fleet.named)
        self._positions = {name: i for i, name in enumerate(name for group in groups for name in group.names)}
        self._sets: dict[NodeSet, int] = {}
        self._taken: Counter[str] = Counter()
        self._anchors = {workload: self._unique(f"w-{workload.key}") for workload in workloads}
        self._by_key = {workload.key: workload for workload in reversed(workloads)}
        # Workloads on the same nodes stand in one column, so they get colours in a row.
        by_nodes = sorted(workloads, key=lambda workload: workload.nodes)
        self._colours = {workload: number % _COLOURS for number, workload in enumerate(by_nodes)}
        self._troubles: dict[str, dict[str, None]] = defaultdict(dict)
        for finding in plan.findings:
            for key in finding.workloads:
                self._troubles[key] |= dict.fromkeys(_kind_words(finding))

    def anchor(self, workload: Workload) -> str:
        return self._anchors[workload]

    def anchor_of_key(self, key: str) -> str:
        return self._anchors[self._by_key[key]] if key in self._by_key else ""

    def new_finding_anchor(self, finding: Finding) -> str:
        """Returns a new anchor for a finding. It stays the same from run to run, whatever else is found."""
        subject = json.dumps([sorted(finding.workloads) or finding.where, finding.port])
        return self._unique(f"f-{finding.check}-{hashlib.sha256(subject.encode()).hexdigest()[:8]}")

    def colour(self, workload: Workload) -> str:
        return f"c{self._colours[workload]}"

    def port_list(self, workload: Workload) -> str:
        return listed(list({claim.socket.port: None for claim in workload.claims}), 8)

    def set_number(self, nodes: NodeSet) -> int:
        """Returns the number by which the page refers to a set of nodes."""
        return self._sets.setdefault(nodes, len(self._sets))

    def terms(self, words: Iterable[str] = (), ports: Iterable[object] = (), nodes: NodeSet = NO_NODES) -> Terms:
        """Returns the attributes by which the filter finds an element.

        A port is a number or a range, and may end in /PROTOCOL.
        """
        joined, numbers = " ".join(filter(None, words)), " ".join(map(str, ports))
        return {"data-words": joined, "data-ports": numbers, "data-nodes": self.set_number(nodes)}

    def workload_terms(self, workload: Workload) -> Terms:
        words = [workload.key, *claim_words(workload.claims), *self._troubles.get(workload.key, ())]
        # With no nodes known, its selector is all that tells where it runs.
        words += [] if self._plan.fleet else [f"{key}={value}" for key, value in workload.selector.items()]
        return self.terms(words, map(_port_term, workload.claims), reach(workload))

    def finding_terms(self, finding: Finding) -> Terms:
        concerned = [self._by_key[key] for key in finding.workloads if key in self._by_key]
        numbers = list(finding.ports)
        claims = [claim for workload in concerned for claim in workload.claims if claim.socket.port in numbers]
        # A workload may hold one number under two protocols, and then only the cause tells which is meant.
        stated = {claim.socket.port for claim in claims if _port_term(claim) in finding.cause}
        claims = [claim for claim in claims if claim.socket.port not in stated or _port_term(claim) in finding.cause]
        ports = [*map(_port_term, claims), *(n for n in numbers if all(c.socket.port != n for c in claims))]
        words = [*_kind_words(finding), *finding.workloads, *claim_words(claims)]
        nodes = self.named(finding.nodes) if finding.nodes else union(map(reach, concerned))
        words += finding.nodes if nodes.bit_count() < len(finding.nodes) else ()
        return self.terms(dict.fromkeys(words), dict.fromkeys(ports), nodes)

    def node_labels(self) -> str:
        """Returns the set of nodes for each role, and for each label that a workload selects by, as JSON."""
        fleet = self._plan.fleet
        keys = {key for workload in self._anchors for key in workload.selector if not key.endswith("/hostname")}
        keys |= {key for key in {key for node in fleet.nodes for key in node.labels} if key.startswith(ROLE_PREFIX)}
        labels = ((key, value) for key in sorted(keys) for value in sorted(fleet.label_values(key)))
        return json.dumps({f"{key}={value}": self.set_number(fleet.labelled(key, value)) for key, value in labels})

    def node_sets(self) -> str:
        """Returns the start and the end of each range of each set, as JSON. Call it last."""
        found = []
        for nodes in self._sets:
            members = set(map(self._positions.__getitem__, self.names(nodes)))
            found.append(sorted(members.symmetric_difference([position + 1 for position in members])))
        return json.dumps(found, separators=(",", ":"))

    def _unique(self, name: str) -> str:
        anchor = re.sub(r"[^\w./-]", "_", name, flags=re.ASCII)
        self._taken[anchor] += 1
        return anchor if self._taken[anchor] == 1 else f"{anchor}~{self._taken[anchor]}"


def claim_words(claims: Iterable[Claim]) -> Iterator[str]:
    """Yields the words by which the filter finds these ports: their names, and any address but the wildcard."""
    for claim in claims:
        yield from [claim.name] if claim.name else ()
        yield from [claim.socket.address] if claim.socket.address != ANY_V4 else ()
        yield from ["loopback"] if claim.socket.is_loopback else ()


def _port_term(claim: Claim) -> str:
    return f"{claim.socket.port}/{claim.socket.protocol}"


def _kind_words(finding: Finding) -> tuple[str, str]:
    return finding.check, "waived" if finding.waiver else finding.severity
