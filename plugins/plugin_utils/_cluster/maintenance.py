"""Tells, during a rollout, which pods only wait for a node that is cordoned or not ready."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

from .._core.lifecycle.health import condition, is_leaving, is_preempting, is_ready
from .._core.model.existing import Existing
from .._core.model.nodes import NO_NODES, Fleet, NodeSet
from .._core.model.objects import Obj, dig, name_of, namespace_of
from .._core.model.workload import Workload
from .._core.placement.fleet import fleet_of
from .._core.placement.maintenance import closed_to, how_to_end, set_aside, unready_nodes, with_reasons
from .._core.placement.placer import Placer
from .client import Api
from .installed import list_kinds

_FRESH = 5.0  # seconds for which a list of the nodes is used again


class Awaited(NamedTuple):
    """The nodes that a workload waits for."""

    names: tuple[str, ...]
    text: str
    fix: str

    @classmethod
    def of(cls, nodes: NodeSet, fleet: Fleet) -> Awaited:
        return cls(fleet.names(nodes), with_reasons(nodes, fleet), how_to_end(nodes, fleet))


class Maintenance:
    """Knows which nodes are under maintenance.

    It reads the nodes again, since one may be cordoned in the middle of a run.
    """

    def __init__(self, api: Api) -> None:
        self._api = api
        self._known = Fleet(())
        self._read_at: float | None = None

    def may_hinder(self, pods: Sequence[Obj]) -> bool:
        """Tells whether a pod is starting or ending while some node is under maintenance."""
        return any(is_leaving(pod) or not is_ready(pod) for pod in pods) and any(self._fleet().by_passing)

    def on_ready_nodes(self, pods: Sequence[Obj]) -> list[Obj]:
        """Leaves out the pods that can neither start nor end, because their node is down."""
        if not self.may_hinder(pods):
            return list(pods)
        fleet = self._fleet()
        down = set(fleet.names(unready_nodes(fleet)))
        return [pod for pod in pods if dig(pod, "spec", "nodeName") not in down]

    def awaited(self, pods: Sequence[Obj], new_pod_is_ready: bool) -> Awaited | None:
        """Returns the nodes under maintenance, if only they keep these pods of a workload from being ready."""
        fleet, reachable = self._fleet(), self.on_ready_nodes(pods)
        placed = fleet.named(dig(pod, "spec", "nodeName") for pod in pods)
        nodes = placed & unready_nodes(fleet)
        for pod in (pod for pod in reachable if not is_ready(pod) or is_leaving(pod)):
            if not (closed := _awaited_by(pod, fleet, placed, new_pod_is_ready)):
                return None
            nodes |= closed
        return Awaited.of(nodes, fleet) if nodes else None

    def _fleet(self) -> Fleet:
        if self._read_at is None or time.monotonic() - self._read_at > _FRESH:
            self._known = set_aside(fleet_of(list_kinds(self._api, [("v1", "Node")])[0], "cluster"))
            self._read_at = time.monotonic()
        return self._known


def _awaited_by(pod: Obj, fleet: Fleet, placed: NodeSet, new_pod_is_ready: bool) -> NodeSet:
    scheduled = condition(pod, "PodScheduled")
    if scheduled.get("reason") != "Unschedulable" or is_preempting(pod):
        return NO_NODES
    eligible = Placer(fleet, Existing(), (), "kubernetes").fit(Workload("Pod", namespace_of(pod), name_of(pod), pod))
    closed = eligible.nodes & closed_to(pod["spec"], fleet)
    message = str(scheduled.get("message"))
    # A version that asks for too much fits on no node, and the one under maintenance is no excuse for that.
    too_large = "Insufficient" in message and eligible.nodes & ~closed & ~placed and not new_pod_is_ready
    return NO_NODES if too_large or not ("unschedulable" in message or "taint" in message) else closed
