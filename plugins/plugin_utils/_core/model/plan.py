"""The planner's result: objects, ports and findings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from .findings import Finding, Skipped
from .frontends import HeldFrontends
from .nodes import Fleet, NodeSet
from .objects import Obj
from .source import Source
from .workload import Workload


@dataclass(frozen=True)
class SecretSpec:
    """A Secret that the manifests refer to. It is never written to a file; `install` makes it.

    given:       holds exactly `data`.
    certificate: a self-signed tls.crt and tls.key for `hosts`, made once and kept while it covers them.
    password:    `data`, plus a random `password` that is made once and kept.
    external:    someone else keeps it, so berth never writes it.
    """

    namespace: str
    name: str
    source: Literal["given", "certificate", "password", "external"]
    keys: tuple[str, ...]
    type: str = "Opaque"
    data: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    hosts: tuple[str, ...] = ()
    metadata: Obj = field(default_factory=dict, repr=False)  # labels and annotations that its author gave it


@dataclass(frozen=True, eq=False)
class Bundle:
    """One entry of the inventory: what is installed, and undone, together."""

    name: str  # router/NAMESPACE/NAME or operator/NAME
    where: str
    objects: tuple[Obj, ...]  # marked, with namespaces filled in; never a Secret
    secrets: tuple[SecretSpec, ...] = ()
    workloads: tuple[Workload, ...] = ()
    managed: bool = True  # false: someone else deploys it, and its objects bear no marks
    sources: Mapping[tuple[str, str, str], Source] = field(default_factory=dict, compare=False)  # by identity


class Reservation(NamedTuple):
    """A range of ports that the platform or the site holds on some nodes."""

    first: int
    last: int
    protocol: str
    address: str
    owner: str
    nodes: NodeSet
    doubt: str = ""  # why it may not apply to this cluster


class MachineConfigPool(NamedTuple):
    """A machine config pool."""

    name: str
    nodes: NodeSet
    source_ports: frozenset[tuple[int, int]]  # each range that one of its nodes has
    reserved: frozenset[tuple[int, int]]  # the ranges that any of its nodes has reserved
    is_read: bool  # whether those of every node are known


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that a run has worked out: what to install, on which nodes and ports, and what the checks found."""

    bundles: tuple[Bundle, ...] = ()
    # Namespaces and ServiceAccounts that bundles may share. One that exists and is not berth's is used as it is.
    shared: tuple[Obj, ...] = ()
    # Entries with `managed: false`. The checks find them among `bundles`; all that comes after finds them here.
    unmanaged: tuple[Bundle, ...] = ()
    # Brought Namespaces that berth leaves to the platform. Where the real ones are unknown, they stand for them.
    assumed: tuple[Obj, ...] = ()
    findings: tuple[Finding, ...] = ()
    ran: tuple[str, ...] = ()  # the checks that ran, in full or in part; only these can have passed
    skipped: tuple[Skipped, ...] = ()
    fleet: Fleet = field(default_factory=lambda: Fleet(()))
    cluster: str = ""  # for people: where the objects that exist were read
    platform: str = "openshift"
    release: str | None = None
    # What exists now and takes host ports, or is berth's. It includes the current versions of the planned workloads.
    running: tuple[Workload, ...] = ()
    holders: tuple[Workload, ...] = ()  # those of `running` that this plan leaves in place
    reservations: tuple[Reservation, ...] = ()
    pools: tuple[MachineConfigPool, ...] = ()
    source_ports: tuple[int, int] = (32768, 60999)
    node_ports: tuple[int, int] = (30000, 32767)
    manages_routers: bool = True  # false: shards that exist are left alone, never pruned
    frontends: HeldFrontends = field(default_factory=HeldFrontends)
    routers_from: str = ""  # cluster or snapshot, if `running` has all of its routers
    inventory_id: str = ""  # known only with a cluster, or when the user sets it

    @property
    def workloads(self) -> list[Workload]:
        return [workload for bundle in self.bundles for workload in bundle.workloads]

    @property
    def objects(self) -> list[Obj]:
        return [*self.shared, *(obj for bundle in self.bundles for obj in bundle.objects)]

    @property
    def unmanaged_workloads(self) -> list[Workload]:
        return [workload for bundle in self.unmanaged for workload in bundle.workloads]

    def with_unmanaged_apart(self) -> Plan:
        """Returns the plan with only what berth may write in `bundles`, and the rest in `unmanaged`."""
        apart = tuple(bundle for bundle in self.bundles if not bundle.managed)
        own = tuple(bundle for bundle in self.bundles if bundle.managed)
        return replace(self, bundles=own, unmanaged=(*self.unmanaged, *apart))

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)
