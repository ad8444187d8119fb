"""Every router of a plan or a cluster as a load balancer sees it: where it will listen, and where it still does."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..ingress_controller.conversions import is_true
from ..model.labels import label_text
from ..model.nodes import NO_NODES, NodeSet
from ..model.objects import dig, entries
from ..model.plan import Plan
from ..model.sockets import Claim
from ..model.workload import Workload
from ..placement.versions import Running
from ..sockets.router_sockets import router_container

PURPOSES = ("http", "https")
_PATH = re.compile(r"[A-Za-z0-9/._~?=&-]+")


class Health(NamedTuple):
    """Where a load balancer checks a router's health."""

    port: int
    path: str
    tls: bool


class PublicPort(NamedTuple):
    """One public port of one version of a router."""

    purpose: str
    port: int
    health: Health | None  # None: no health port can be reached from outside
    proxy_protocol: bool
    nodes: NodeSet

    def is_like(self, other: PublicPort) -> bool:
        """Tells whether the two differ in nothing but their nodes."""
        return self._replace(nodes=NO_NODES) == other._replace(nodes=NO_NODES)


class Router(NamedTuple):
    """A router with its public ports before and after the plan."""

    workload: Workload
    after: tuple[PublicPort, ...]  # once the plan is installed; none if the plan prunes it
    before: tuple[PublicPort, ...]  # of what runs now, the oldest version first
    running: tuple[Workload, ...]

    @property
    def key(self) -> str:
        return self.workload.key

    @property
    def purposes(self) -> list[str]:
        return list(dict.fromkeys(each.purpose for each in self.after or self.before))

    def outgoing(self) -> Iterator[PublicPort]:
        """Yields what listens now and will not after the change."""
        for old in self.before:
            kept = next((new.nodes for new in self.after if new.is_like(old)), NO_NODES)
            if nodes := old.nodes & ~kept:
                yield old._replace(nodes=nodes)


def routers_of(plan: Plan) -> list[Router]:
    """Returns the plan's shards in its order, and then the cluster's other routers."""
    planned = [workload for workload in (*plan.workloads, *plan.unmanaged_workloads) if workload.is_router]
    running: dict[str, list[Workload]] = {}
    for old in plan.running:
        if old.is_router:
            running.setdefault(old.key, []).append(old)
    staying = {workload.key for workload in plan.holders}
    earlier = {new.key: running.pop(new.key, []) for new in planned}
    leaving = [key for key in running if key not in staying]
    for new in (new for new in planned if not earlier[new.key]):
        if key := next((key for key in leaving if key in running and _succeeds(new, running[key][0])), None):
            earlier[new.key] = running.pop(key)
    routers = [_router(new, earlier[new.key], stays=True) for new in planned]
    routers += [_router(olds[0], olds, key in staying) for key, olds in running.items()]
    return [router for router in routers if router.purposes]


def _succeeds(new: Workload, old: Workload) -> bool:
    """Tells whether a new shard takes the place of one that goes, under another kind or name."""
    return new.name == old.name or _port(new.claims, "http") == _port(old.claims, "http")


def _router(workload: Workload, running: Sequence[Workload], stays: bool) -> Router:
    after = tuple(_listening(workload, workload.claims, workload.served_on)) if stays else ()
    before: list[PublicPort] = []
    for old in running:
        lingering = old.lingering if isinstance(old, Running) else {}
        for nodes in dict.fromkeys(lingering.values()):
            claims = [claim for claim, held_on in lingering.items() if held_on & nodes]
            before += _listening(old, [*claims, *old.claims], nodes)
        before += _listening(old, old.claims, old.served_on)
    return Router(workload, after, tuple(dict.fromkeys(before)), tuple(running))


def _port(claims: Iterable[Claim], name: str) -> int | None:
    socket = next((claim.socket for claim in claims if claim.name == name and claim.bound), None)
    return socket.port if socket and not socket.is_loopback else None


def _listening(workload: Workload, claims: Sequence[Claim], nodes: NodeSet) -> Iterator[PublicPort]:
    container = router_container(entries(workload.pod, "containers")) or {}
    switch = next((each for each in entries(container, "env") if each.get("name") == "ROUTER_USE_PROXY_PROTOCOL"), {})
    # Earlier snapshots kept the variable without its value.
    is_scrubbed = switch.keys() == {"name"} and not (
        workload.where or dig(workload.manifest, "metadata", "managedFields")
    )
    proxy_protocol = is_scrubbed or is_true(label_text(switch.get("value")))
    health = None
    serves = "metrics" if any(claim.name == "metrics" and claim.bound for claim in claims) else "stats"
    if port := _port(claims, serves):
        probe = dig(container, "readinessProbe", "httpGet")
        path = str(dig(probe, "path") or "")
        health = Health(port, path.lstrip("/") if _PATH.fullmatch(path) else "healthz", dig(probe, "scheme") == "HTTPS")
    for purpose in PURPOSES:
        if port := _port(claims, purpose):
            yield PublicPort(purpose, port, health, proxy_protocol, nodes)
