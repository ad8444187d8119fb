"""Renders a shard, from its inventory entry to its bundle."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ..inventory.shards import Shard
from ..model.labels import Requirement, Selector
from ..model.marks import PREFIX, mark
from ..model.objects import Obj, clone, dig, in_host_network, pod_template
from ..model.plan import Bundle, SecretSpec
from ..model.release import parse_release, release_of_image
from ..model.workload import Workload
from ..ports.slots import Berth, Slot, name_claims
from ..sockets.claims import claims_of
from .destination_ca import add_destination_ca
from .disruption_budget import disruption_budget
from .draft import Context, edit, note_assigned
from .places import PlaceReader, fill, main_container, named
from .pods import broken_by_edits, grant, scc_grant, service_accounts, tidy_strategy
from .router_objects import CONTAINER, REPLICAS, RouterObjects, router_rules, yield_to_limits
from .router_ports import first_slots, settled_slots
from .router_secrets import certificate_secret, fingerprint, stats_secret
from .secrets import lift_secrets

PINNED_TAG = "4.22"
_INFRA = "node-role.kubernetes.io/infra"
_READY_PATH_SINCE = (3, 10)


class RouterDraft:
    """The draft of a shard that becomes a Deployment or a DeploymentConfig."""

    def __init__(self, shard: Shard, context: Context) -> None:
        self.shard, self.context, self.where = shard, context, shard.where
        self.bundle = f"router/{shard.namespace}/{shard.name}"
        self.key = f"{shard.namespace}/{shard.name}"
        image = shard.image.replace("${component}", "haproxy-router").replace("${version}", _tag(context))
        self._pinned = image if "${version}" in shard.image and not context.release else ""
        earlier = len(context.findings)
        self._render(image)
        if in_host_network(self.objects[0]) != shard.host_network:
            # An edit switched it, and host ports, probes and DNS policy have to follow.
            del context.findings[earlier:]
            self.shard = shard._replace(host_network=not shard.host_network)
            self._render(image)
        manifest = self.objects[0]
        workload = Workload(
            str(manifest.get("kind")),
            shard.namespace,
            shard.name,
            manifest,
            shard.where,
            is_router=True,
            replicas=self.replicas(),
            claims=name_claims(claims_of(manifest, context.release), self.slots),
            edits=tuple(self.edited.outcomes),
        )
        self.berths = [Berth(workload, self.slots)]
        self.namespaces = {shard.namespace}
        self.shared = service_accounts(manifest)

    def _render(self, image: str) -> None:
        shard, context = self.shard, self.context
        is_config = shard.kind == "DeploymentConfig"
        release = self._release(image)
        early_build = bool(re.search("alpha|beta", image.rpartition(":")[2] + (context.release or "")))
        parts = RouterObjects(shard, first_slots(shard, release, early_build), is_config)
        secret = certificate_secret(shard, shard.namespace, shard.domain or context.settings.subdomain)
        # Only OpenShift has a controller that makes serving certificates.
        serves = context.platform == "openshift"
        served = secret.name if serves and not shard.certificate and not shard.create_certificate else ""
        metrics = served or f"{shard.name}-metrics-tls" if serves and is_config else ""
        ready = "/healthz" if release and release < _READY_PATH_SINCE else "/healthz/ready"
        manifest = parts.workload(image, self._nodes(), secret.name, metrics, ready)
        if digest := fingerprint(shard, secret):
            pod_template(manifest)["metadata"]["annotations"] = {f"{PREFIX}certificate": digest}
        self.secrets: list[SecretSpec] = [] if served else [secret]
        self.edited = edit([manifest, parts.service(served or metrics)], shard.edits, shard.keys, self.key, context)
        self.objects = self.edited.objects
        if self.edited.steps and (broken := list(broken_by_edits(manifest, self.objects[0], shard.where))):
            context.findings.extend(broken)
            self.objects[0] = clone(manifest)
        tidy_strategy(self.objects[0])
        reader = PlaceReader(self.objects, CONTAINER, self.edited.steps, self.key)
        yield_to_limits(reader.container)
        release = self._release(str(reader.container.get("image")))
        slots = settled_slots(parts, reader, release)
        self.slots = tuple(slots.values())
        context.findings.extend(reader.findings)
        if shard.kind != "IngressController":
            self.secrets += add_destination_ca(self.objects[0], shard, context, release)
        fill(self.objects, port_numbers(self.slots), for_good=False)

    def _release(self, image: str) -> tuple[int, ...] | None:
        # The tag that berth pins says nothing of the release that the user runs.
        return None if image == self._pinned else release_of_image(image) or parse_release(self.context.release)

    def _nodes(self) -> Selector:
        if self.shard.selector is not None:
            return self.shard.selector
        fleet = self.context.fleet
        # Before 3.10 openshift-ansible went by this label. Nodes that have the role keep the pods that they run.
        if (parse_release(self.context.release) or (4,)) < (3, 10) and not fleet.labelled(_INFRA):
            return (Requirement("region", "In", ("infra",)),)
        # 3.x labels the role `true`, and 4.x leaves the value empty.
        modern = (parse_release(self.context.release) or ()) >= (4,)
        modern = modern or self.shard.kind == "IngressController"
        empty = not fleet.labelled(_INFRA, "true") and (fleet.labelled(_INFRA, "") or modern)
        return (Requirement(_INFRA, "In", ("" if empty else "true",)),)

    def replicas(self) -> int:
        replicas = dig(self.objects[0], "spec", "replicas")
        return int(replicas) if isinstance(replicas, int) else 1

    def fill(self, berth: Berth) -> None:
        """Writes the port numbers and the replica count into the objects."""
        numbers = port_numbers(berth.slots) | {REPLICAS: max(berth.workload.nodes.bit_count(), 1)}
        fill(self.objects, numbers, for_good=True)

    def finish(self, berths: Sequence[Berth]) -> Bundle:
        shard, context, manifest = self.shard, self.context, self.objects[0]
        (berth,) = berths
        self.fill(berth)
        container = main_container(manifest, CONTAINER)
        secrets = [*self.secrets, stats_secret(shard, container), *lift_secrets(manifest, context.secrets)]
        role = f"berth:router:{shard.namespace}:{shard.name}"
        objects = grant(role, router_rules(_filters_namespaces(container)), manifest, cluster_wide=True)
        if context.platform == "openshift":
            objects += scc_grant(f"berth:router:{shard.name}:scc", shard.scc, manifest)
        objects += [*disruption_budget(manifest, self.bundle, context), *reversed(self.objects)]
        note_assigned(manifest, berth.slots)
        claims = name_claims(claims_of(manifest, context.release), berth.slots)
        workload = replace(berth.workload, replicas=self.replicas(), claims=claims)
        marked = tuple(mark(obj, self.bundle) for obj in objects)
        return Bundle(self.bundle, shard.where, marked, tuple(secrets), (workload,))


def _tag(context: Context) -> str:
    release = parse_release(context.release)
    if context.settings.image_tag or not release:
        return context.settings.image_tag or PINNED_TAG
    return f"v{context.release}" if release < (4,) else f"{release[0]}.{release[1]}"


def port_numbers(slots: Sequence[Slot]) -> dict[str, int]:
    numbers = {slot.name: slot.shown for slot in slots}
    return {"metrics": numbers["stats"], **numbers}


def _filters_namespaces(container: Obj) -> bool:
    entry = named(container, "env", "NAMESPACE_LABELS") or {}
    flags = f"{container.get('args')} {container.get('command')}"
    return bool(entry.get("value") or entry.get("valueFrom") or "--namespace-labels" in flags)
