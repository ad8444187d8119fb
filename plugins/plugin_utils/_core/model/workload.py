"""Workloads: what shards, operators and running pods all become for placement, assignment and the checks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .nodes import NO_NODES, NodeSet
from .objects import Obj, identity_of, mapping, pod_template
from .programs import Surroundings
from .sockets import Claim, scheduler_parts
from .source import Written


class EditOutcome(NamedTuple):
    """What one edit did, for the report."""

    where: str
    action: str
    key: str
    result: str  # for people: what the edit did, or why it did nothing


@dataclass(frozen=True, eq=False)
class Workload:
    """Something that makes pods, planned or running, with its nodes and its claims on host ports."""

    kind: str
    namespace: str
    name: str
    manifest: Obj  # the object that makes the pods; for an IngressController, the Deployment that its operator makes
    where: str = ""  # its place in the inventory; empty for one that only exists
    is_router: bool = False
    replicas: int | None = 1  # None: one on every eligible node
    claims: tuple[Claim, ...] = ()
    nodes: NodeSet = NO_NODES  # where its pods may land
    selector: Mapping[str, str] = field(default_factory=dict)  # the pod's nodeSelector, united with the namespace's
    standby: NodeSet = NO_NODES  # where a taint keeps new pods off, but one still runs
    running_on: NodeSet = NO_NODES  # of one that exists: where its pods are now
    pods_placed: int = 0  # of one that exists: how many of its pods have a node
    pod_uids: frozenset[str] = frozenset()  # of one that exists
    keeps_ports: bool = False  # of one that exists: the plan has it too, and gives it no new port
    must_cover: tuple[str, ...] = ()
    registered_as: tuple[str, ...] = ()
    listed_as: str = ""  # of a brought one: the name of its entry in the inventory
    edits: tuple[EditOutcome, ...] = ()
    managed: bool = True  # false: someone else deploys it, so a fix has to change its source
    from_chart: bool = False
    written: Written | None = field(default=None, repr=False)  # of one that is brought
    surroundings: Surroundings = field(default_factory=Surroundings)

    @cached_property
    def key(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.kind, self.namespace, self.name

    @cached_property
    def pod(self) -> Obj:
        return mapping(pod_template(self.manifest), "spec")

    @cached_property
    def pod_labels(self) -> Obj:
        return mapping(pod_template(self.manifest), "metadata", "labels")

    def brings(self, obj: Obj) -> bool:
        """Tells whether the object is among the manifests of its entry, where the entry's edits can change it."""
        objects = self.written.objects if self.managed and self.written else ()
        return identity_of(obj) in map(identity_of, objects)

    def clashes_with(self, other: Workload) -> bool:
        """Tells whether a pod of each would need the same socket."""
        return any(mine.socket.clashes(theirs.socket) for mine in self.claims for theirs in other.claims)

    def is_parted_from(self, other: Workload) -> bool:
        """Tells whether the scheduler keeps their pods apart, for a port that both declare."""
        theirs = [claim.declared for claim in other.claims if claim.declared]
        return any(scheduler_parts(mine.declared, their) for mine in self.claims if mine.declared for their in theirs)

    @property
    def host_network(self) -> bool:
        return self.pod.get("hostNetwork") is True

    @property
    def served_on(self) -> NodeSet:
        """The nodes on which its ports have to be reachable."""
        return self.nodes | self.standby | self.running_on

    @property
    def wanted_pods(self) -> int:
        return self.nodes.bit_count() if self.replicas is None else self.replicas


# The inventory lines that move a workload's port to a free one, which they name.
HowToMove = Callable[[Workload, Claim], str]
