"""Works out where a workload's pods may land, and whether two pods can land together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ..model.existing import Existing
from ..model.labels import Selector, equalities, text_labels
from ..model.masks import union
from ..model.namespaces import Namespaces
from ..model.nodes import NO_NODES, Fleet, NodeSet, Taint
from ..model.objects import Obj, entries, mapping, namespace_of, pod_template
from ..model.record import Identity
from ..model.workload import Workload
from .anti_affinity import Peer, peer_of
from .namespace_selector import NamespaceSelector, namespace_selector
from .pods import Revision, pods_by_owner
from .selection import alternatives, compatible, nodes_matching, select
from .tolerations import Toleration, default_tolerations, tolerations_of
from .topology import NODE, Topology


class Fit(NamedTuple):
    """The nodes that a pod may land on, with each rule that narrows them."""

    own: Mapping[str, str]  # its nodeSelector
    added: NamespaceSelector
    terms: tuple[Selector, ...]  # what it asks for and what the namespace adds; one must match
    wanted: NodeSet  # by what it asks for
    allowed: NodeSet  # by the namespace
    barred: Mapping[Taint, NodeSet]  # by the taints that it does not tolerate
    nodes: NodeSet


def pods_namespace(workload: Workload) -> str:
    """Returns the namespace of the workload's pods. An IngressController's are not in its own."""
    return namespace_of(workload.manifest) or workload.namespace


class Placer:
    """Applies the scheduler's rules for choosing nodes to workloads, and remembers the answers."""

    def __init__(
        self,
        fleet: Fleet,
        existing: Existing,
        namespaces: Sequence[Obj],
        platform: str,
        default_selector: Mapping[str, str] | None = None,
    ) -> None:
        self.fleet, self.existing, self.platform = fleet, existing, platform
        self.namespaces = Namespaces(list(namespaces), existing)
        self.topology = Topology(fleet)
        self._default_selector = default_selector or {}
        self._added: dict[str, NamespaceSelector] = {}
        self._barred: dict[tuple[Toleration, ...], dict[Taint, NodeSet]] = {}
        self._fits: dict[Workload, Fit] = {}
        self._peers: dict[Workload, Peer] = {}

    def place(self, workload: Workload) -> Workload:
        """Returns the workload with the nodes that it may land on, and its whole node selector."""
        fit = self.fit(workload)
        placed = replace(workload, nodes=fit.nodes, selector={**fit.added.labels, **fit.own})
        self._fits[placed] = self._fits.pop(workload)
        return placed

    def can_meet(self, one: Workload, other: Workload) -> bool:
        """Tells whether a pod of each can be on one node. Given one workload twice: whether two of its replicas can."""
        if one is other and (one.replicas or 0) < 2:
            return False
        shared = one.nodes & other.nodes
        if not (shared if self.fleet else compatible(self.fit(one).terms, self.fit(other).terms)):
            return False
        if one.is_parted_from(other):
            return False
        for key in self.peer(one).keys_against(self.peer(other), self.namespaces):
            shared = self.topology.outside(self.topology.simplest(key), shared)
            if not shared:
                return False
        return True

    def keys_apart(self, workload: Workload) -> set[str]:
        """Returns the topology keys by which its own pods keep apart."""
        keys = self._keys_from(workload, self.peer(workload))
        return keys | {NODE} if workload.replicas is None else keys

    def keys_from_old_pods(self, workload: Workload) -> set[str]:
        """Returns the topology keys by which its pods keep apart from those of its last version."""
        return self._keys_from(workload, peer_of(pods_namespace(workload), pod_template(workload.manifest), "old"))

    def _keys_from(self, workload: Workload, sibling: Peer) -> set[str]:
        keys = set(map(self.topology.simplest, self.peer(workload).keys_against(sibling, self.namespaces)))
        return keys | {NODE} if any(claim.declared for claim in workload.claims) else keys

    def fit(self, workload: Workload) -> Fit:
        """Returns the nodes that the workload's selector, its namespace and its tolerations allow."""
        if workload not in self._fits:
            pod, added = workload.pod, self._added_in(pods_namespace(workload))
            if added.is_cluster_default and workload.running_on and not self._knows(pods_namespace(workload)):
                added = NamespaceSelector({})  # its pods are running, so do not guess against them
            own = text_labels(mapping(pod, "nodeSelector"))
            asked, imposed = alternatives(pod, own), equalities(added.labels)
            wanted = nodes_matching(asked, self.fleet)
            allowed = select(imposed, self.fleet) if added.readable else NO_NODES
            barred = self.barred(self._admitted(workload), daemon=workload.replicas is None)
            nodes = wanted & allowed & ~union(barred.values())
            terms = tuple(term + imposed for term in asked)
            self._fits[workload] = Fit(own, added, terms, wanted, allowed, barred, nodes)
        return self._fits[workload]

    def barred(self, pod: Obj, daemon: bool) -> dict[Taint, NodeSet]:
        """Returns each taint that the pod does not tolerate, with its nodes."""
        tolerations = tolerations_of(pod, daemon)
        if tolerations not in self._barred:
            self._barred[tolerations] = {
                taint: nodes
                for taint, nodes in self._tainted.items()
                if not any(toleration.covers(taint) for toleration in tolerations)
            }
        return self._barred[tolerations]

    def peer(self, workload: Workload) -> Peer:
        """Returns the workload's pods as anti-affinity sees them."""
        if workload not in self._peers:
            peer = peer_of(pods_namespace(workload), pod_template(workload.manifest), workload.key)
            # Only the scheduler minds anti-affinity. No term reaches a pod that has no namespace and no labels.
            unscheduled = workload.pod.get("nodeName") and workload.replicas is not None and not workload.running_on
            self._peers[workload] = Peer("", {}) if unscheduled else peer
        return self._peers[workload]

    @cached_property
    def pods(self) -> dict[Identity, list[Revision]]:
        return pods_by_owner(self.existing)

    @cached_property
    def label_keys(self) -> set[str]:
        return {key for node in self.fleet.nodes for key in node.labels}

    @cached_property
    def _tainted(self) -> dict[Taint, NodeSet]:
        found: dict[Taint, NodeSet] = {}
        for taints, nodes in self.fleet.by_taints.items():
            for taint in taints:
                if taint.effect != "PreferNoSchedule":
                    found[taint] = found.get(taint, NO_NODES) | nodes
        return dict(sorted(found.items()))

    def _admitted(self, workload: Workload) -> Obj:
        """Returns the pod with its namespace's default tolerations.

        The DaemonSet controller picks nodes without them.
        """
        added = default_tolerations(self.namespaces[pods_namespace(workload)]) if workload.replicas is not None else []
        return workload.pod | {"tolerations": entries(workload.pod, "tolerations") + added} if added else workload.pod

    def _knows(self, namespace: str) -> bool:
        return self.existing.get("Namespace", "", namespace) is not None

    def _added_in(self, namespace: str) -> NamespaceSelector:
        if namespace not in self._added:
            self._added[namespace] = namespace_selector(
                namespace, self.namespaces, self.existing, self.platform, self._default_selector
            )
        return self._added[namespace]
