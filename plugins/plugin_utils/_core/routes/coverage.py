"""Compares who admits each Route before and after a plan, and puts the gaps and overlaps into words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from ..ingress_controller.pods import KIND, OPERATOR_NAMESPACE, deployment_of
from ..model.controller_spec import ROUTER_NAMESPACE
from ..model.existing import Existing
from ..model.findings import Finding, Severity
from ..model.masks import members
from ..model.objects import Obj, dig, key_of, name_of, namespace_of
from ..model.wording import counted, listed
from ..model.workload import Workload
from ..sockets.claims import is_router
from .admitting import (
    ALLOWED,
    DENIED,
    NAMESPACE_LABELS,
    ROUTE_LABELS,
    WILDCARDS,
    RefusingRouters,
    RouterFilters,
    group_routes,
)

_NAMED_ROUTES = 20
_NAMED_CHANGES = 6
_OVERLAPS = 10  # further sets of shards share one finding
# Why no shard admits a route, by the last filter that it fails on, and the fix.
_GAPS = {
    "labels": (
        f"no shard's {ROUTE_LABELS} and {NAMESPACE_LABELS} match",
        "Label the routes or their namespaces for a shard, or add a shard that selects them.",
    ),
    "domain": (
        f"the shards that select them refuse the host through {ALLOWED} or {DENIED}",
        "Change the hosts, or those shards' domain lists.",
    ),
    "wildcard": (
        "the shards that select them take no wildcard routes",
        f'Set {WILDCARDS} to "true" on the shard that should serve them.',
    ),
}


class Coverage:
    """Which routers admit each Route, before and after a plan."""

    def __init__(
        self,
        workloads: Sequence[Workload],
        holders: Sequence[Workload],
        running: Sequence[Workload],
        existing: Existing,
    ) -> None:
        self._planned = {one.key: one for one in workloads}
        unlisted = list(_without_host_ports(running, existing))
        kept = [one for one in unlisted if one.key not in self._planned]
        # A controller's Deployment is the same router over again.
        made = {f"{ROUTER_NAMESPACE}/router-{name_of(controller)}" for controller in existing.all(KIND)}
        before, after = (
            {one for one in side if one.is_router and one.replicas != 0 and one.key not in made}
            for side in ([*running, *unlisted], [*workloads, *holders, *kept])
        )
        self._routers = sorted(before | after, key=lambda one: (one.key, one.kind, one in before, one in after))
        self._before, self._after = (
            sum(1 << at for at, one in enumerate(self._routers) if one in side) for side in (before, after)
        )
        self._successors = {self._routers[at].key: at for at in members(self._after)}
        self._filters = [RouterFilters(one) for one in self._routers]
        self._existing = existing

    def findings(self) -> Iterator[Finding]:
        if not self._routers:
            return
        lost: dict[tuple[int, str], list[Obj]] = defaultdict(list)
        gaps: dict[str, list[Obj]] = defaultdict(list)
        shared: dict[int, list[Obj]] = defaultdict(list)
        unsure, doubted = [], 0
        for refusals, routes in group_routes(self._filters, self._existing).items():
            possible = self._after & ~refusals.all
            certain = possible & ~refusals.in_doubt
            if certain.bit_count() > 1:
                shared[certain] += routes
            elif possible and not certain:
                unsure += routes
                doubted |= possible
            elif not possible and (served := self._before & ~refusals.all & ~refusals.in_doubt):
                changes = (self._change(at, refusals) for at in islice(members(served), _NAMED_CHANGES))
                lost[served, "; ".join(changes) + ("; ..." if served.bit_count() > _NAMED_CHANGES else "")] += routes
            elif not possible:
                gaps[self._gap(refusals)] += routes
        for (served, change), routes in sorted(lost.items()):
            cause = f"this change leaves {counted(len(routes), 'route')} without a shard ({change})"
            fix = "First label the routes or their namespaces for another shard, or keep one that admits them."
            fix += " If they are meant to go dark, waive route-coverage in berth_waive."
            yield self._finding("error", cause, routes, fix, served)
        for gap, routes in sorted(gaps.items()):
            cause, fix = _GAPS[gap]
            yield self._finding("warning", f"no shard admits {counted(len(routes), 'route')} ({cause})", routes, fix)
        yield from self._overlaps(shared)
        if unsure:
            yield self._unchecked(unsure, doubted)

    def _change(self, old: int, refusals: RefusingRouters) -> str:
        key = self._routers[old].key
        if (new := self._successors.get(key)) is None:
            return f"{key} {'is scaled to 0' if key in self._planned else 'is removed'}"
        variables = ((ROUTE_LABELS,), (NAMESPACE_LABELS,), (ALLOWED, DENIED), (WILDCARDS,))
        was, given = self._filters[old].given, self._filters[new].given
        changes = [
            f"{variable}={given[variable]}" if variable in given else f"no {variable}"
            for refusing, names in zip(refusals, variables, strict=False)
            for variable in names
            if refusing >> new & 1 and given.get(variable) != was.get(variable)
        ]
        return f"{key} gets {listed(changes) or 'other filters'}"

    def _gap(self, refusals: RefusingRouters) -> str:
        selecting = self._after & ~(refusals.by_route_labels | refusals.by_namespace_labels)
        return "wildcard" if selecting & ~refusals.by_domain else "domain" if selecting else "labels"

    def _overlaps(self, shared: dict[int, list[Obj]]) -> Iterator[Finding]:
        fix = "Nothing to do if that is meant. Otherwise make their selectors exclude each other, as with `key!=value`."
        largest = sorted(shared, key=lambda routers: (-len(shared[routers]), routers))
        for routers in largest[:_OVERLAPS]:
            names = listed([self._routers[at].key for at in members(routers)])
            cause = f"several shards, {names}, admit {counted(len(shared[routers]), 'route')}"
            yield self._finding("info", cause, shared[routers], fix, routers)
        if rest := [route for routers in largest[_OVERLAPS:] for route in shared[routers]]:
            yield self._finding("info", f"several shards admit {counted(len(rest), 'more route')}", rest, fix)

    def _unchecked(self, routes: list[Obj], routers: int) -> Finding:
        unseen = [f"it has {NAMESPACE_LABELS}, and the namespaces are unknown"]
        doubts = [f"{self._routers[at].key}: {listed(self._filters[at].doubts or unseen)}" for at in members(routers)]
        cause = f"whether a shard admits {counted(len(routes), 'route')} is unknown ({listed(doubts)})"
        fix = "Add the namespaces to berth_snapshot, and write each shard's filters as plain env values;"
        fix += " or read the routes' status after the change."
        return self._finding("warning", cause, routes, fix, routers, unchecked=True)

    def _finding(
        self, severity: Severity, cause: str, routes: list[Obj], fix: str, routers: int = 0, unchecked: bool = False
    ) -> Finding:
        keys = tuple(dict.fromkeys(self._routers[at].key for at in members(routers)))
        where = next((self._planned[key].where for key in keys if key in self._planned), "")
        cause += f": {listed(sorted(map(key_of, routes)), _NAMED_ROUTES)}"
        return Finding("route-coverage", severity, where, cause, fix, keys, unchecked=unchecked)


def _without_host_ports(running: Sequence[Workload], existing: Existing) -> Iterator[Workload]:
    """Yields the routers that hold no host port, as those behind a cloud's load balancer.

    Nothing else in a plan knows them, but they serve routes.
    """
    known = {(one.kind, one.key) for one in running}
    for kind in (KIND, "Deployment", "DeploymentConfig", "DaemonSet"):
        for obj in existing.all(kind):
            namespace = OPERATOR_NAMESPACE if kind == KIND else namespace_of(obj)
            if (kind, f"{namespace}/{name_of(obj)}") not in known:
                manifest = deployment_of(obj, existing) if kind == KIND else obj
                if dig(manifest, "spec", "replicas") != 0 and is_router(manifest):
                    yield Workload(kind, namespace, name_of(obj), manifest, is_router=True)
