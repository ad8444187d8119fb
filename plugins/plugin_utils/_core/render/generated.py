"""An operator workload that berth generates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..admission.least import least_scc
from ..inventory.operators import Generated, Operator, Port
from ..model.derived import derive
from ..model.findings import Finding
from ..model.marks import mark
from ..model.objects import Obj, clone, in_host_network, mapping, pod_template
from ..model.plan import Bundle
from ..model.programs import Surroundings
from ..model.sockets import ANY_V4, ANY_V6, Claim
from ..model.workload import Workload
from ..ports.slots import Berth, Slot, name_claims, variable_of, with_stand_ins
from ..sockets.claims import claims_of, with_binds
from .draft import Context, edit, note_assigned
from .places import PROBE_PLACES, Place, PlaceReader, fill, port_places
from .pods import broken_by_edits, grant, labelled, node_selection, scc_grant, service_accounts, tidy_strategy
from .secrets import lift_secrets


class GeneratedDraft:
    """The draft of an operator whose workload berth generates."""

    def __init__(self, operator: Operator, spec: Generated, context: Context) -> None:
        self.operator, self.spec, self.context, self.where = operator, spec, context, operator.where
        self.bundle = f"operator/{operator.name}"
        self._around = Surroundings(context.existing.config_map, context.settings.programs)
        self._selector = {"app.kubernetes.io/name": operator.name}
        self._labels = spec.labels | self._selector
        slots = with_stand_ins([port.slot for port in operator.ports])
        self._ports = {slot.name: port._replace(slot=slot) for port, slot in zip(operator.ports, slots, strict=True)}
        key, manifest = f"{operator.namespace}/{operator.name}", self._workload()
        edited = edit([manifest, *self._monitoring()], operator.edits, operator.keys, key, context)
        self.objects = edited.objects
        if broken := list(broken_by_edits(manifest, self.objects[0], operator.where)):
            context.findings.extend(broken)
            self.objects[0] = clone(manifest)
        manifest = self.objects[0]
        tidy_strategy(manifest)
        slots = self._settled(PlaceReader(self.objects, operator.name, edited.steps, key))
        fill(self.objects, {slot.name: slot.shown for slot in slots}, for_good=False)
        workload = Workload(
            spec.kind,
            operator.namespace,
            operator.name,
            manifest,
            operator.where,
            replicas=None if spec.kind == "DaemonSet" else int(mapping(manifest, "spec").get("replicas") or 0),
            claims=self._claims(slots),
            must_cover=operator.must_cover,
            registered_as=operator.registered_as,
            edits=tuple(edited.outcomes),
            surroundings=self._around,
        )
        self.berths = [Berth(workload, tuple(slots))]
        self.namespaces = {operator.namespace}
        self.shared = service_accounts(manifest)
        for where, cause, fix in self._idle_settings(workload):
            context.findings.append(Finding("input", "warning", where, cause, fix, (key,)))

    def _idle_settings(self, workload: Workload) -> Iterator[tuple[str, str, str]]:
        if self.operator.binds and not workload.host_network:
            cause = "the pod is not in the host's network, so it takes no port of the node and this has no effect"
            yield f"{self.where}.binds", cause, "Add `host_network: true`, or remove it."
        metrics = self._ports.get("metrics")
        if self.spec.service_monitor and metrics and metrics.slot.socket(0).is_loopback:
            cause = "the metrics port is on loopback, where Prometheus cannot reach it"
            yield f"{self.where}.service_monitor", cause, "Leave the port's address out, or remove service_monitor."

    def _settled(self, reader: PlaceReader) -> list[Slot]:
        slots = []
        on_host = in_host_network(self.objects[0])
        written = {port.slot.number for port in self._ports.values()}
        for name, port in self._ports.items():
            writings = reader.writings([Place("env", variable_of(name)), *port_places(name)]) + reader.service_writings(
                name
            )
            if name == "health":
                writings += [writing for writing in reader.writings(PROBE_PLACES) if writing.number not in written]
            published = Place("hostPort", name).read(reader.container) is not None
            slots.append(reader.settle(port.slot, writings)._replace(on_host=on_host or published))
        self.context.findings.extend(reader.findings)
        return slots

    def _claims(self, slots: Sequence[Slot]) -> tuple[Claim, ...]:
        claims = name_claims(claims_of(self.objects[0], self.context.release, self._around), slots)
        for bind in self.operator.binds if in_host_network(self.objects[0]) else ():
            claims = with_binds(claims, [bind.socket], bind.where)
        return claims

    def _value(self, name: str, template: str | None = None) -> Any:
        slot = self._ports[name].slot
        return derive(name, slot.shown, frozenset({slot.number}) if slot.number else None, template)

    def _workload(self) -> Obj:
        operator, spec = self.operator, self.spec
        container: Obj = {"name": operator.name, "image": spec.image}
        if self._ports:
            container["env"] = [{"name": variable_of(name), "value": self._value(name, "{}")} for name in self._ports]
            container["ports"] = [self._container_port(port.slot) for port in self._ports.values()]
        if health := self._ports.get("health"):
            container["livenessProbe"] = self._probe(health, health.path) | {"initialDelaySeconds": 15}
            container["readinessProbe"] = self._probe(health, health.ready_path) | {"periodSeconds": 5}
        pod = {
            "serviceAccountName": spec.account,
            **({"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"} if spec.host_network else {}),
            **node_selection(spec.selector),
            "containers": [container],
        }
        # With no surge the old pod frees its ports first, so an update can always finish.
        strategy = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
        body: Obj = {"updateStrategy": strategy} if spec.kind == "DaemonSet" else {"replicas": spec.replicas}
        body |= {} if spec.kind == "DaemonSet" else {"strategy": strategy}
        body["selector"] = {"matchLabels": dict(self._selector)}
        body["template"] = {"metadata": {"labels": dict(self._labels)}, "spec": pod}
        return labelled("apps/v1", spec.kind, operator.name, operator.namespace, self._labels, spec=body)

    def _container_port(self, slot: Slot) -> Obj:
        entry = {"name": slot.name, "containerPort": self._value(slot.name), "protocol": slot.protocol}
        if slot.on_host and not self.spec.host_network:
            entry["hostPort"] = self._value(slot.name)
        if slot.on_host and slot.address != ANY_V4:
            entry["hostIP"] = slot.address
        return entry

    def _probe(self, port: Port, path: str) -> Obj:
        # The kubelet shares the host's network, so it reaches a loopback port there, and only there.
        anywhere = port.slot.address in (ANY_V4, ANY_V6) or not self.spec.host_network
        host = {} if anywhere else {"host": port.slot.address}
        return {"httpGet": {**host, "path": path, "port": self._value("health"), "scheme": port.scheme}}

    def _monitoring(self) -> list[Obj]:
        metrics, operator = self._ports.get("metrics"), self.operator
        if not metrics:
            return []
        number = self._value("metrics")
        port = {"name": "metrics", "port": number, "targetPort": number, "protocol": metrics.slot.protocol}
        identity = operator.name, operator.namespace, self._labels
        objects = [labelled("v1", "Service", *identity, spec={"selector": dict(self._selector), "ports": [port]})]
        if self.spec.service_monitor:
            endpoint = {"port": "metrics", "path": metrics.path, "scheme": metrics.scheme.lower()}
            spec = {"selector": {"matchLabels": dict(self._selector)}, "endpoints": [endpoint]}
            objects.append(labelled("monitoring.coreos.com/v1", "ServiceMonitor", *identity, spec=spec))
        return objects

    def finish(self, berths: Sequence[Berth]) -> Bundle:
        operator, manifest = self.operator, self.objects[0]
        (berth,) = berths
        fill(self.objects, {slot.name: slot.shown for slot in berth.slots}, for_good=True)
        secrets = lift_secrets(manifest, self.context.secrets)
        note_assigned(manifest, berth.slots)
        objects = tuple(mark(obj, self.bundle) for obj in (*self._permissions(manifest), *self.objects[1:], manifest))
        workload = replace(berth.workload, claims=self._claims(berth.slots))
        return Bundle(self.bundle, operator.where, objects, tuple(secrets), (workload,))

    def _permissions(self, manifest: Obj) -> list[Obj]:
        operator, spec, context = self.operator, self.spec, self.context
        role, objects = f"berth:operator:{operator.name}", []
        if spec.rules:
            objects += grant(role, spec.rules, manifest, cluster_wide=False)
        if spec.cluster_rules:
            name = f"berth:operator:{operator.namespace}:{operator.name}"
            objects += grant(name, spec.cluster_rules, manifest, cluster_wide=True)
        if context.platform != "openshift":
            return objects
        scc = operator.scc or f"berth.{operator.namespace}.{operator.name}"
        if not operator.scc:
            template = pod_template(manifest)
            annotations = mapping(template, "metadata", "annotations")
            options: Obj = {"keep_image_user": True, "pod_annotations": annotations, "release": context.release}
            objects.append(least_scc(template["spec"], scc, **options))
        return objects + scc_grant(f"{role}:scc", scc, manifest)
