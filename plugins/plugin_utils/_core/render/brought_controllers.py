"""The IngressControllers among someone else's manifests, as the routers that the operator will run for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..ingress_controller.default_publishing import as_published
from ..ingress_controller.pods import KIND, PORT_FIELDS, PUBLISHING, deployment_of
from ..inventory.operators import Operator, Port
from ..model.findings import Finding
from ..model.objects import Obj, describe, in_host_network, key_of, kind_of, mapping, name_of, namespace_of
from ..model.source import Source, Written
from ..model.workload import Workload
from ..ports.brought_workload import BroughtWorkload
from ..ports.slots import ROUTER_POOLS, Berth, Slot, name_claims, with_stand_ins
from ..sockets.claims import claims_of
from .draft import Context, note_assigned


class BroughtControllers:
    def __init__(
        self, objects: list[Obj], sources: Sequence[Source | None], operator: Operator, context: Context
    ) -> None:
        self._objects, self._operator, self._context = objects, operator, context
        self._sources = sources
        self._positions = [at for at, obj in enumerate(objects) if kind_of(obj) == KIND]
        self.ports: list[Port] = []  # those of the entry's `ports` that are theirs
        self.berths = [self._berth(at) for at in self._positions]

    def finish(self, berths: Sequence[Berth]) -> list[Workload]:
        """Writes the assigned ports into the controllers."""
        workloads = []
        for position, berth in zip(self._positions, berths, strict=True):
            controller = self._objects[position]
            self._write(controller, berth.slots)
            note_assigned(controller, berth.slots)
            manifest = self._deployment(controller)
            workloads.append(
                replace(berth.workload, manifest=manifest, claims=name_claims(claims_of(manifest), berth.slots))
            )
        return workloads

    def _berth(self, position: int) -> Berth:
        controller = self._objects[position]
        operator, name = self._operator, name_of(controller)
        if not as_published(controller, self._context.existing):
            self._context.findings.append(_unknown_publishing(controller, operator.where))
        on_host = in_host_network(self._deployment(controller))
        ports = [
            port for port in operator.ports if on_host and port.slot.name in PORT_FIELDS and port.workload in ("", name)
        ]
        self.ports += ports
        slots = tuple(with_stand_ins([port.slot._replace(pool=ROUTER_POOLS[port.slot.name]) for port in ports]))
        self._write(controller, slots)
        manifest = self._deployment(controller)
        claims = name_claims(claims_of(manifest), slots)
        workload = BroughtWorkload(
            KIND,
            namespace_of(controller),
            name,
            manifest,
            operator.where,
            is_router=True,
            replicas=manifest["spec"]["replicas"],
            claims=claims,
            must_cover=operator.must_cover,
            listed_as=operator.name,
            managed=operator.managed,
            written=Written(self._objects, self._sources, position),
            written_by={
                claim.socket[:2]: f"spec.{PUBLISHING}.hostNetwork.{PORT_FIELDS[claim.name]} of {describe(controller)}"
                for claim in claims
                if claim.name in PORT_FIELDS and all(slot.name != claim.name for slot in slots)
            },
        )
        return Berth(workload, slots, moves_by_name=True)

    def _deployment(self, controller: Obj) -> Obj:
        existing = self._context.existing
        return deployment_of(as_published(controller, existing) or controller, existing)

    @staticmethod
    def _write(controller: Obj, slots: Sequence[Slot]) -> None:
        if slots:
            stated = mapping(controller, "spec", PUBLISHING)
            ports = mapping(stated, "hostNetwork") | {PORT_FIELDS[slot.name]: slot.shown for slot in slots}
            strategy = stated | {"type": "HostNetwork", "hostNetwork": ports}
            controller["spec"] = mapping(controller, "spec") | {PUBLISHING: strategy}


def _unknown_publishing(controller: Obj, where: str) -> Finding:
    cause = (
        f"{describe(controller)} has no spec.{PUBLISHING}, and the platform is unknown:"
        " on premises its routers take the host ports 80, 443 and 1936, which berth has not checked"
    )
    fix = f"Set spec.{PUBLISHING}.type, or add the output of `oc get infrastructure -o yaml` to berth_snapshot."
    return Finding("port-conflict", "warning", where, cause, fix, (key_of(controller),), unchecked=True)
