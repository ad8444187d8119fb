"""Renders an operator that comes as someone else's YAML."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..inventory.brought_types import retype
from ..inventory.operators import Bind, Operator, Port
from ..model.findings import Finding, Severity
from ..model.fix_lines import block
from ..model.marks import mark
from ..model.objects import (
    Obj,
    clone,
    identity_of,
    in_host_network,
    is_core,
    is_daemon_set,
    makes_pods,
    mapping,
    name_of,
    namespace_of,
)
from ..model.plan import Bundle, SecretSpec
from ..model.programs import Surroundings
from ..model.sockets import Claim
from ..model.source import Written
from ..model.wording import listed
from ..model.workload import Workload
from ..ports.brought_workload import BroughtWorkload
from ..ports.renumber import port_named
from ..ports.slots import Berth, name_claims
from ..sockets.claims import claims_of, is_router, with_binds
from .brought_controllers import BroughtControllers
from .brought_objects import helm_hooks, secret_spec, with_namespaces
from .brought_ports import BroughtPorts
from .brought_slips import slips_in
from .chart import chart_objects
from .draft import Context, edit, note_assigned
from .pods import scc_grant
from .secrets import lift_secrets
from .templates import processed


class BroughtDraft:
    """The draft of an operator that comes as someone else's manifests."""

    def __init__(self, operator: Operator, context: Context) -> None:
        self.operator, self.context, self.where = operator, context, operator.where
        self.bundle = f"operator/{operator.name}"
        brought = chart_objects(operator, operator.chart, context) if operator.chart else operator.brought
        brought = brought if operator.managed else [made for one in brought for made in processed(one)]
        self._as_written = with_namespaces(brought, operator.namespace, operator.where, context.findings)
        if operator.managed:
            context.findings.extend(helm_hooks(self._as_written, self.where))
        origins = {id(one.obj): one for one in brought}
        self._sources = [origins[id(obj)].source for obj in self._as_written]
        first = next((obj for obj in self._as_written if makes_pods(obj)), None)
        key = f"{namespace_of(first)}/{name_of(first)}" if first else operator.name
        edited = edit(self._as_written, operator.edits if self._as_written else (), frozenset(), key, context)
        self.objects = edited.objects
        for position, obj in enumerate(self.objects):
            if not (name_of(obj) and isinstance(obj.get("kind"), str) and isinstance(obj.get("apiVersion"), str)):
                self._report(self.where, "its edits leave an object with no name, kind or apiVersion", "Keep those.")
                self.objects[position] = self._as_written[position]
        for position in {step.position for step in edited.steps}:
            retype(self.objects[position])
        for written, obj in zip(self._as_written, self.objects, strict=True):
            context.findings.extend(slips_in(origins[id(written)]._replace(obj=obj), self.where))
        self._positions = [position for position, obj in enumerate(self.objects) if makes_pods(obj)]
        self._binds = [(bind, self._bound_by(bind)) for bind in operator.binds]
        own = {(namespace_of(obj), name_of(obj)): obj for obj in self.objects if is_core(obj, "ConfigMap")}
        self._around = Surroundings(
            lambda *key: own.get(key) or context.existing.config_map(*key), context.settings.programs
        )
        self._ports = {
            at: BroughtPorts(self.objects, at, self.where, context.findings, self._around) for at in self._positions
        }
        for ports in self._ports.values():
            ports.follow_edits(self._as_written, edited.steps)
        self._controllers = BroughtControllers(self.objects, self._sources, operator, context)
        own_ports = (port for port in operator.ports if port not in self._controllers.ports)
        named = [found for port in own_ports for found in self._named_by(port)]
        for position, ports in self._ports.items():
            ports.take([found for at, found in named if at == position])
        self._outcomes = tuple(edited.outcomes)
        self.berths = [Berth(self._workload(at), tuple(ports.slots), True) for at, ports in self._ports.items()]
        self.berths += self._controllers.berths
        self.namespaces = {namespace_of(obj) for obj in self.objects} - {""}
        self.shared = [obj for obj in self.objects if is_core(obj, "Namespace")]

    def _report(self, where: str, cause: str, fix: str, severity: Severity = "error") -> None:
        self.context.findings.append(Finding("input", severity, where, cause, fix))

    def _names(self, positions: Sequence[int]) -> str:
        return listed([name_of(self.objects[position]) for position in positions]) or "none"

    def _bound_by(self, bind: Bind) -> int | None:
        """Returns the workload that a `binds` entry is about."""
        name, where = bind.workload, bind.where
        on_host = [at for at in self._positions if in_host_network(self.objects[at])]
        meant = [at for at in on_host if name_of(self.objects[at]) == (name or self.operator.name)]
        meant = meant or ([] if name else on_host)
        if len(meant) == 1:
            return meant[0]
        if on_host:
            cause = f"it is not clear which workload opens it; those in the host's network are {self._names(on_host)}"
            entry = {"port": str(bind.socket), "workload": name_of(self.objects[on_host[0]])}
            self._report(where, cause, f"Say which, by writing in its place:\n{block([entry])}")
        elif self.objects:
            self._report(
                where, "no workload here is in the host's network, so it has no effect", "Remove it.", "warning"
            )
        return None

    def _named_by(self, port: Port) -> list[tuple[int, tuple[Port, Claim]]]:
        slot = port.slot
        candidates = [at for at in self._positions if port.workload in ("", name_of(self.objects[at]))]
        found = [(at, claim) for at in candidates if (claim := port_named(self.objects[at], slot.name, self._around))]
        if not found and self.objects:
            known = sorted(
                {claim.name for at in self._positions for claim in claims_of(self.objects[at], None, self._around)}
                - {""}
            )
            cause = f"no workload here has a port of this name; their host ports are named {listed(known) or 'nothing'}"
            self._report(slot.source, cause, "Use one of those names, or add the port with an edit first.")
        on_host = [(at, claim) for at, claim in found if _takes(self.objects[at], claim, self._around)]
        port = port._replace(slot=slot._replace(on_host=bool(on_host)))
        return [(position, (port, claim)) for position, claim in on_host or found]

    def _claims(self, position: int) -> tuple[Claim, ...]:
        ports = self._ports[position]
        claims = claims_of(ports.manifest, self.context.release, self._around)
        # A `binds` entry for a port's old number spoke of that same socket.
        for bind in (bind for bind, at in self._binds if at == position and bind.socket[:2] not in ports.left):
            claims = with_binds(claims, [bind.socket], bind.where)
        # A socket that only goes along with the one that `ports` names keeps its own name.
        names = {claim.socket: claim.name for claim in claims}
        slots = [
            slot._replace(name=names.get(slot.socket(slot.shown), slot.name))
            if any(other.name == slot.name for other in ports.slots[:at])
            else slot
            for at, slot in enumerate(ports.slots)
        ]
        return name_claims(claims, slots)

    def _workload(self, position: int) -> Workload:
        manifest, operator, ports = self.objects[position], self.operator, self._ports[position]
        has_daemons = any(is_daemon_set(self.objects[at]) for at in self._positions)
        is_daemon = is_daemon_set(manifest)
        replicas = mapping(manifest, "spec").get("replicas")
        return BroughtWorkload(
            manifest["kind"],
            namespace_of(manifest),
            name_of(manifest),
            manifest,
            operator.where,
            is_router=is_router(manifest),
            replicas=None if is_daemon else max(replicas, 0) if isinstance(replicas, int) else 1,
            claims=self._claims(position),
            must_cover=operator.must_cover if is_daemon or not has_daemons else (),
            registered_as=operator.registered_as,
            listed_as=operator.name,
            edits=self._outcomes,
            managed=operator.managed,
            from_chart=operator.chart is not None,
            written=Written(self.objects, self._sources, position),
            surroundings=self._around,
            written_by=ports.written_by,
            moved_from=ports.moved_from,
        )

    def finish(self, berths: Sequence[Berth]) -> Bundle:
        operator, context = self.operator, self.context
        sources = {identity_of(obj): source for obj, source in zip(self.objects, self._sources, strict=True) if source}
        if not operator.managed:
            judged = tuple(obj for obj in self.objects if not is_core(obj, "Secret"))
            names = (obj for obj in self.objects if is_core(obj, "Secret"))
            theirs = tuple(SecretSpec(namespace_of(obj), name_of(obj), "external", ()) for obj in names)
            own_workloads = tuple(berth.workload for berth in berths)
            return Bundle(self.bundle, self.where, judged, theirs, own_workloads, managed=False, sources=sources)
        berths, routers = berths[: len(self._positions)], self._controllers.finish(berths[len(self._positions) :])
        for position, berth in zip(self._positions, berths, strict=True):
            self._ports[position].move_assigned(berth.slots)
        self.objects[:] = [clone(obj) for obj in self.objects]
        secrets = [secret_spec(obj, self.where, context.findings) for obj in self.objects if is_core(obj, "Secret")]
        workloads, grants = [], []
        for position, berth in zip(self._positions, berths, strict=True):
            manifest = self.objects[position]
            secrets += lift_secrets(manifest, context.secrets, self._as_written[position])
            note_assigned(manifest, list({slot.name: slot for slot in self._ports[position].slots}.values()))
            workloads.append(replace(berth.workload, manifest=manifest, claims=self._claims(position)))
            if operator.scc and context.platform == "openshift":
                grants += scc_grant(f"berth:operator:{name_of(manifest)}:scc", operator.scc, manifest)
        own = [obj for obj in self.objects if not is_core(obj, "Secret") and not is_core(obj, "Namespace")]
        objects = tuple(mark(obj, self.bundle) for obj in (*grants, *own))
        return Bundle(self.bundle, self.where, objects, tuple(secrets), (*workloads, *routers), sources=sources)


def _takes(manifest: Obj, claim: Claim, surroundings: Surroundings) -> bool:
    return any(other.socket[:2] == claim.socket[:2] for other in claims_of(manifest, None, surroundings))
