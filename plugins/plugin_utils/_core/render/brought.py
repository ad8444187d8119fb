"""An operator that comes as someone else's YAML."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..inventory.operators import Operator, Port
from ..model.findings import Finding, Severity
from ..model.marks import mark
from ..model.objects import WORKLOAD_KINDS, Obj, clone, dig, entries, mapping, name_of, namespace_of, pod_template
from ..model.plan import Bundle
from ..model.sockets import Claim
from ..model.wording import listed
from ..model.workload import Workload
from ..ports.claims import claims_of, is_router, with_binds
from ..ports.moving import move_port, port_named
from ..ports.slots import LOOPBACK_POOL, Berth, Slot, name_claims
from ..reading.values import Unusable
from .brought_objects import is_core, secret_spec, settle_in
from .draft import Context, edit, note_assigned
from .pods import scc_grant
from .secrets import lift_secrets


class BroughtDraft:
    def __init__(self, operator: Operator, context: Context) -> None:
        self.operator, self.context, self.where = operator, context, operator.where
        self.bundle = f"operator/{operator.name}"
        self._as_written = settle_in(operator.brought, operator.namespace, operator.where, context.findings)
        first = next((obj for obj in self._as_written if _makes_pods(obj)), None)
        key = f"{namespace_of(first)}/{name_of(first)}" if first else operator.name
        edited = edit(self._as_written, operator.edits if self._as_written else (), frozenset(), key, context)
        self.objects = edited.objects
        for position, obj in enumerate(self.objects):
            if not (name_of(obj) and isinstance(obj.get("kind"), str) and isinstance(obj.get("apiVersion"), str)):
                self._report(self.where, "its edits leave an object with no name, kind or apiVersion", "Keep those.")
                self.objects[position] = self._as_written[position]
        self._positions = [position for position, obj in enumerate(self.objects) if _makes_pods(obj)]
        self._binds = [(bind, self._bound_by(bind.workload, bind.where)) for bind in operator.binds]
        slots: dict[int, list[Slot]] = {position: [] for position in self._positions}
        for port in operator.ports:
            for position, slot in self._slots_for(port):
                slots[position].append(slot)
        self.berths = [Berth(self._workload(at, slots[at]), tuple(slots[at]), True) for at in self._positions]
        self.berths = [b._replace(workload=replace(b.workload, edits=tuple(edited.outcomes))) for b in self.berths]
        self.namespaces = {namespace_of(obj) for obj in self.objects} - {""}
        self.shared = [obj for obj in self.objects if is_core(obj, "Namespace")]

    def _report(self, where: str, cause: str, fix: str, severity: Severity = "error") -> None:
        self.context.findings.append(Finding("input", severity, where, cause, fix))

    def _names(self, positions: Sequence[int]) -> str:
        return listed([name_of(self.objects[position]) for position in positions]) or "none"

    def _bound_by(self, name: str, where: str) -> int | None:
        """The workload that a `binds` entry is about."""
        on_host = [at for at in self._positions if dig(pod_template(self.objects[at]), "spec", "hostNetwork") is True]
        meant = [at for at in on_host if name_of(self.objects[at]) == (name or self.operator.name)]
        meant = meant or ([] if name else on_host)
        if len(meant) == 1:
            return meant[0]
        if on_host:
            cause = f"it is not clear which workload opens it; those in the host's network are {self._names(on_host)}"
            self._report(where, cause, f"Say which:\n  - {{port: ..., workload: {name_of(self.objects[on_host[0]])}}}")
        elif self.objects:
            self._report(
                where, "no workload here is in the host's network, so it has no effect", "Remove it.", "warning"
            )
        return None

    def _slots_for(self, port: Port) -> list[tuple[int, Slot]]:
        slot = port.slot
        candidates = [at for at in self._positions if port.workload in ("", name_of(self.objects[at]))]
        found = [(at, claim) for at in candidates if (claim := port_named(self.objects[at], slot.name))]
        if not found and self.objects:
            known = sorted({claim.name for at in self._positions for claim in claims_of(self.objects[at])} - {""})
            cause = f"no workload here has a port of this name; their host ports are named {listed(known) or 'nothing'}"
            self._report(slot.source, cause, "Use one of those names, or add the port with an edit first.")
        on_host = [(at, claim) for at, claim in found if _takes(self.objects[at], claim)]
        slots = []
        for position, claim in on_host or found:
            socket = claim.socket
            here = slot._replace(protocol=socket.protocol, address=socket.address, on_host=bool(on_host))
            here = here._replace(pool=LOOPBACK_POOL if socket.is_loopback else slot.pool)
            if slot.number:
                self._move(position, here, socket.port)
            slots.append((position, here if slot.number else here._replace(stand_in=socket.port, wish=socket.port)))
        return slots

    def _move(self, position: int, slot: Slot, current: int) -> None:
        if slot.shown == current:
            return
        try:
            self.objects = list(move_port(self.objects, position, slot.name, slot.shown))
        except Unusable as fault:
            self._report(slot.source, fault.cause, fault.fix)
            return
        # A `binds` entry for the old number spoke of this same socket.
        self._binds = [(b, at) for b, at in self._binds if (at, *b.socket[:2]) != (position, current, slot.protocol)]

    def _workload(self, position: int, slots: Sequence[Slot]) -> Workload:
        manifest, operator = self.objects[position], self.operator
        claims = claims_of(manifest, self.context.release)
        for bind, _ in (pair for pair in self._binds if pair[1] == position):
            claims = with_binds(claims, [bind.socket], bind.where)
        has_daemons = any(self.objects[at]["kind"] == "DaemonSet" for at in self._positions)
        is_daemon = manifest["kind"] == "DaemonSet"
        replicas = mapping(manifest, "spec").get("replicas")
        return Workload(
            manifest["kind"],
            namespace_of(manifest),
            name_of(manifest),
            manifest,
            operator.where,
            is_router=is_router(manifest),
            replicas=None if is_daemon else replicas if isinstance(replicas, int) else 1,
            claims=name_claims(claims, slots),
            must_cover=operator.must_cover if is_daemon or not has_daemons else (),
            registered_as=(*operator.registered_as, operator.name),
        )

    def finish(self, berths: Sequence[Berth]) -> Bundle:
        operator, context = self.operator, self.context
        for position, berth in zip(self._positions, berths, strict=True):
            self._move_assigned(position, [slot for slot in berth.slots if slot.origin == "assigned"])
        self.objects = [clone(obj) for obj in self.objects]
        secrets = [secret_spec(obj, self.where, context.findings) for obj in self.objects if is_core(obj, "Secret")]
        workloads, grants = [], []
        for position, berth in zip(self._positions, berths, strict=True):
            manifest = self.objects[position]
            secrets += lift_secrets(manifest, context.secrets, self._as_written[position])
            note_assigned(manifest, berth.slots)
            claims = self._workload(position, berth.slots).claims
            workloads.append(replace(berth.workload, manifest=manifest, claims=claims))
            if operator.scc and context.platform == "openshift":
                grants += scc_grant(f"berth:operator:{name_of(manifest)}:scc", operator.scc, manifest)
        own = [obj for obj in self.objects if not is_core(obj, "Secret") and not is_core(obj, "Namespace")]
        objects = tuple(mark(obj, self.bundle) for obj in (*grants, *own))
        return Bundle(self.bundle, self.where, objects, tuple(secrets), tuple(workloads))

    def _move_assigned(self, position: int, slots: Sequence[Slot]) -> None:
        """A port that takes another's old number goes after it, or the two could no longer be told apart."""
        for slot in sorted(slots, key=lambda slot: any(other.stand_in == slot.number for other in slots)):
            self._move(position, slot, slot.stand_in)


def _makes_pods(obj: Obj) -> bool:
    return obj.get("kind") in WORKLOAD_KINDS and bool(entries(pod_template(obj), "spec", "containers"))


def _takes(manifest: Obj, claim: Claim) -> bool:
    return any(other.socket[:2] == claim.socket[:2] for other in claims_of(manifest))
