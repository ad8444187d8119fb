"""Works out which routers admit which Routes, by the router's own filters. A set of routers is an int, one bit each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..ingress_controller.conversions import is_true
from ..model.existing import Existing
from ..model.labels import Selector, label_text, parse_selector
from ..model.objects import Obj, dig, entries, mapping, namespace_of
from ..model.workload import Workload
from ..sockets.container_settings import ContainerSettings
from ..sockets.router_sockets import router_container, router_setting

ROUTE_LABELS, NAMESPACE_LABELS, WILDCARDS = "ROUTE_LABELS", "NAMESPACE_LABELS", "ROUTER_ALLOW_WILDCARD_ROUTES"
ALLOWED, DENIED = "ROUTER_ALLOWED_DOMAINS", "ROUTER_DENIED_DOMAINS"
_FLAGS = {
    ROUTE_LABELS: "labels",
    NAMESPACE_LABELS: "namespace-labels",
    ALLOWED: "allowed-domains",
    DENIED: "denied-domains",
    WILDCARDS: "allow-wildcard-routes",
    "PROJECT_LABELS": "project-labels",
    "ROUTE_FIELDS": "fields",
    "ROUTER_SUBDOMAIN": "hostname-template",
    "ROUTER_OVERRIDE_HOSTNAME": "override-hostname",
    "ROUTER_OVERRIDE_DOMAINS": "override-domains",
}


class RouterFilters:
    """What one router is set to admit. A filter that cannot be read refuses nothing, and leaves a doubt."""

    def __init__(self, router: Workload) -> None:
        container = router_container(entries(router.pod, "containers")) or {}
        settings = ContainerSettings(container)
        self.doubts = ["it has envFrom"] if entries(container, "envFrom") else []
        self.given: dict[str, str] = {}
        self.wildcards = bool(self.doubts) and WILDCARDS not in settings.env
        for variable, flag in _FLAGS.items():
            if (setting := router_setting(settings, variable, flag)) and "$(" in setting.value:
                self.doubts.append(f"its {variable} is not in its manifest")
                self.wildcards |= variable == WILDCARDS
            elif setting:
                self.given[variable] = setting.value.strip()
        self.wildcards |= self._is_on(WILDCARDS, container)
        self.doubts += [
            f"it has {variable}" for variable in ("PROJECT_LABELS", "ROUTE_FIELDS") if variable in self.given
        ]
        self.routes, self.namespaces = self._selector(ROUTE_LABELS), self._selector(NAMESPACE_LABELS)
        self.allowed, self.denied = (
            {domain.strip() for domain in self.given.get(variable, "").split(",")} - {""}
            for variable in (ALLOWED, DENIED)
        )
        renames = self._is_on("ROUTER_OVERRIDE_HOSTNAME", container) or "ROUTER_OVERRIDE_DOMAINS" in self.given
        if renames and (self.allowed or self.denied):
            self.doubts.append("it renames hosts before it looks at their domains")
            self.allowed, self.denied = set(), set()

    def _is_on(self, variable: str, container: Obj) -> bool:
        lines = (container.get("command"), container.get("args"))
        bare = any(isinstance(line, list) and f"--{_FLAGS[variable]}" in line for line in lines)
        return bare or is_true(self.given.get(variable, ""))

    def _selector(self, variable: str) -> Selector:
        try:
            return parse_selector(self.given.get(variable, ""))
        except ValueError as error:
            self.doubts.append(f"its {variable} is no selector that berth knows ({error})")
            return ()


class RefusingRouters(NamedTuple):
    """The routers that each filter keeps from a route. Routes that are alike in this are judged together."""

    by_route_labels: int
    by_namespace_labels: int
    by_domain: int
    by_wildcard: int
    in_doubt: int  # these may refuse it too

    @property
    def all(self) -> int:
        return self.by_route_labels | self.by_namespace_labels | self.by_domain | self.by_wildcard


def group_routes(filters: Sequence[RouterFilters], existing: Existing) -> dict[RefusingRouters, list[Obj]]:
    """Groups the cluster's Routes by which routers refuse them, and why."""

    def those(trait: Callable[[RouterFilters], object]) -> int:
        return sum(1 << at for at, one in enumerate(filters) if trait(one))

    by_route, by_namespace = (
        _Selectors([one.routes for one in filters]),
        _Selectors([one.namespaces for one in filters]),
    )
    by_domain = _Domains(filters)
    doubtful, choosy = those(lambda one: one.doubts), those(lambda one: one.namespaces)
    no_wildcards = those(lambda one: not one.wildcards)
    namespaces: dict[str, tuple[int, int]] = {}
    groups: dict[RefusingRouters, list[Obj]] = defaultdict(list)
    for route in existing.all("Route"):
        if (name := namespace_of(route)) not in namespaces:
            known = existing.get("Namespace", "", name)
            refusing = by_namespace.refusing(mapping(known, "metadata", "labels")) if known else 0
            namespaces[name] = refusing, doubtful if known else doubtful | choosy
        refusing, in_doubt = namespaces[name]
        refusals = RefusingRouters(
            by_route.refusing(mapping(route, "metadata", "labels")),
            refusing,
            by_domain.refusing(str(dig(route, "spec", "host") or "")),
            no_wildcards if dig(route, "spec", "wildcardPolicy") == "Subdomain" else 0,
            in_doubt,
        )
        groups[refusals].append(route)
    return groups


class _Selectors:
    """Many selectors, indexed by label, so that a set of labels is matched against all of them at once."""

    def __init__(self, selectors: Sequence[Selector]) -> None:
        # By key: who refuses its absence, who refuses an unnamed value, and who treats a named value otherwise.
        self._absent: dict[str, int] = defaultdict(int)
        self._unnamed: dict[str, int] = defaultdict(int)
        self._exceptions: dict[tuple[str, str], int] = defaultdict(int)
        self._seen: dict[frozenset[tuple[str, str]], int] = {}
        for at, selector in enumerate(selectors):
            for key in {one.key for one in selector}:
                on_key = [one for one in selector if one.key == key]
                named = {value for one in on_key for value in one.values}
                refuses = {value: not all(one.admits(value) for one in on_key) for value in (None, "\0", *named)}
                self._absent[key] |= refuses[None] << at
                self._unnamed[key] |= refuses["\0"] << at
                for value in named:
                    self._exceptions[key, value] |= (refuses[value] != refuses["\0"]) << at

    def refusing(self, labels: Mapping[str, Any]) -> int:
        """Returns the routers whose selector refuses these labels."""
        relevant = {key: label_text(value) for key, value in labels.items() if key in self._absent}
        if (alike := frozenset(relevant.items())) not in self._seen:
            found = 0
            for key, absent in self._absent.items():
                found |= (
                    self._unnamed[key] ^ self._exceptions.get((key, relevant[key]), 0) if key in relevant else absent
                )
            self._seen[alike] = found
        return self._seen[alike]


class _Domains:
    def __init__(self, filters: Sequence[RouterFilters]) -> None:
        self._allowing: dict[str, int] = defaultdict(int)
        self._denying: dict[str, int] = defaultdict(int)
        self._restricted = 0
        for at, one in enumerate(filters):
            self._restricted |= bool(one.allowed) << at
            for index, domains in (self._allowing, one.allowed), (self._denying, one.denied):
                for domain in domains:
                    index[domain] |= 1 << at

    def refusing(self, host: str) -> int:
        """Returns the routers whose domain lists refuse this host.

        A listed domain covers itself and all below it. Denial wins, and a route with no host passes.
        """
        if not host or not (self._restricted or self._denying):
            return 0
        allowing = denying = 0
        while host:
            allowing |= self._allowing.get(host, 0)
            denying |= self._denying.get(host, 0)
            host = host.partition(".")[2]
        return denying | (self._restricted & ~allowing)
