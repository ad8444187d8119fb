"""Renders a shard as an IngressController: it is edited as a Deployment, and then put in the operator's terms."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..edits.edit import Edit
from ..edits.sequence import Edited, apply_edits
from ..ingress_controller.pods import KIND, OPERATOR_NAMESPACE, PORT_FIELDS, deployment_of
from ..ingress_controller.render import render_controller
from ..inventory.certificates import SERVICE_CA
from ..inventory.shards import DEFAULT_IMAGE, Shard
from ..model.controller_spec import ROUTER_NAMESPACE, publishing_of, respell_durations
from ..model.derived import Derived, derive
from ..model.findings import Finding
from ..model.fix_lines import block, entry_at
from ..model.marks import mark
from ..model.objects import Obj, dig, identity_of, mapping
from ..model.plan import Bundle
from ..model.router import DEFAULTS
from ..model.wording import listed
from ..ports.slots import Berth, Slot, name_claims
from ..sockets.claims import claims_of
from .draft import Context, note_assigned
from .places import Place, PlaceReader, Writing, fill
from .router import RouterDraft, port_numbers
from .router_objects import CONTAINER
from .router_secrets import certificate_secret

_HOST_NETWORK = ("spec", "endpointPublishingStrategy", "hostNetwork")


class ControllerDraft(RouterDraft):
    """The draft of a shard that becomes an IngressController."""

    def __init__(self, shard: Shard, context: Context) -> None:
        earlier = len(context.findings)
        self._own_edits = [edit for edit in shard.edits if _is_for_controller(edit)]
        super().__init__(shard._replace(edits=tuple(e for e in shard.edits if not _is_for_controller(e))), context)
        # What an edit means on a Deployment is beside the point: the controller's own findings name each one.
        context.findings[earlier:] = [
            f for f in context.findings[earlier:] if (f.check, f.severity) != ("edit", "info")
        ]
        context.findings.extend(_operators_own(shard))
        self.key = f"{OPERATOR_NAMESPACE}/{shard.name}"
        self._live = context.existing.get(KIND, OPERATOR_NAMESPACE, shard.name)
        self.secrets = [certificate_secret(shard, ROUTER_NAMESPACE, "")] if shard.certificate else []
        self._domain = self._chosen_domain()
        # The operator's routers have one port for stats and metrics, and no SNI ports.
        by_name = {slot.name: slot for slot in self.slots}
        health = by_name["metrics" if "metrics" in by_name and by_name["metrics"].number else "stats"]
        self._as_deployment = self.slots
        self.slots = (by_name["http"], by_name["https"], health._replace(name="stats"))
        edited = self._controller()
        self.slots = self._settled_slots(edited)
        fill(edited.objects, {slot.name: slot.shown for slot in self.slots}, for_good=False)
        draft = self.berths[0].workload
        outcomes = (*draft.edits, *edited.outcomes)
        self.berths = [Berth(replace(draft, kind=KIND, namespace=OPERATOR_NAMESPACE, edits=outcomes), self.slots)]
        self.berths = [self._with_pods_of(edited.objects[0], self.berths[0])]
        self.namespaces, self.shared = set(), []

    def finish(self, berths: Sequence[Berth]) -> Bundle:
        (berth,) = berths
        numbers = {slot.name: slot.shown for slot in berth.slots}
        self.fill(berth._replace(slots=berth.slots or self._as_deployment))
        fill(self.objects, port_numbers(self._as_deployment), for_good=True)
        edited = self._controller()
        self.context.findings.extend(replace(finding, workloads=(self.key,)) for finding in edited.findings)
        fill(edited.objects, port_numbers(self._as_deployment) | numbers, for_good=True)
        (controller,) = edited.objects
        note_assigned(controller, berth.slots)
        workload = self._with_pods_of(controller, berth).workload
        return Bundle(self.bundle, self.where, (mark(controller, self.bundle),), tuple(self.secrets), (workload,))

    def _controller(self) -> Edited:
        """Returns the IngressController after its own edits. The ports that those left alone are still derived."""
        secret = self.secrets[0].name if self.secrets else None
        rendered, losses = render_controller(
            self.objects[0], self.edited.steps, self._domain, secret, self.context.release, self.where
        )
        ports = {
            PORT_FIELDS[slot.name]: derive(
                slot.name, slot.shown, frozenset({slot.number, DEFAULTS[slot.name]}) if slot.number else None
            )
            for slot in self.slots
        }
        mapping(rendered, *_HOST_NETWORK).update(ports)
        edited = apply_edits([rendered], self._own_edits)
        controller = edited.objects[0]
        if identity_of(controller) != identity_of(rendered) or not mapping(controller, "spec"):
            cause = "after the edits, its kind, name or namespace differs, or it has no spec"
            losses.append(Finding("edit", "error", self.where, cause, "Edit single fields under spec."))
            controller = rendered
        if publishing_of(controller).get("type") == "HostNetwork":
            strategy = publishing_of(controller)
            stated = {field: value for field, value in mapping(strategy, "hostNetwork").items() if value}
            strategy["hostNetwork"] = ports | stated
        elif not any("hostNetwork" in edit.key for edit in self._own_edits):
            publishing_of(controller).pop("hostNetwork", None)
        respell_durations(controller["spec"])
        return edited._replace(objects=[controller], findings=losses + edited.findings)

    def _settled_slots(self, edited: Edited) -> tuple[Slot, ...]:
        """Returns the slots with the numbers that the controller's own edits gave them.

        Off the host network it has none.
        """
        if publishing_of(edited.objects[0]).get("type") != "HostNetwork":
            return ()
        reader, slots = PlaceReader(self.objects, CONTAINER, (), self.key), []
        for slot in self.slots:
            path = (*_HOST_NETWORK, PORT_FIELDS[slot.name])
            number, writings = dig(edited.objects[0], *path), []
            if not isinstance(number, Derived):
                step = next(
                    step for step in edited.steps[::-1] if dig(step.before, *path) is not dig(step.after, *path)
                )
                writings = [Writing(number, Place("env", ".".join(path)), step.edit.where)]
            slots.append(reader.settle(slot, writings, DEFAULTS[slot.name]))
        self.context.findings.extend(reader.findings)
        return tuple(slots)

    def _with_pods_of(self, controller: Obj, berth: Berth) -> Berth:
        """Returns the berth with the pods that the operator would make, so that placement sees its rules too."""
        status = {} if publishing_of(controller) else {"endpointPublishingStrategy": publishing_of(self._live)}
        manifest = deployment_of(controller | {"status": status}, self.context.existing)
        claims = name_claims(claims_of(manifest), berth.slots)
        replicas = int(manifest["spec"]["replicas"])
        return berth._replace(workload=replace(berth.workload, manifest=manifest, replicas=replicas, claims=claims))

    def _chosen_domain(self) -> str:
        shard, context = self.shard, self.context
        default = context.existing.get(KIND, OPERATOR_NAMESPACE, "default")
        base = context.settings.subdomain or mapping(default, "status").get("domain")
        if not shard.domain and not base and not any(edit.path == ("spec", "domain") for edit in self._own_edits):
            cause = "an IngressController needs a domain of its own, and there is no default subdomain to make one from"
            own = block({"domain": f"{shard.name}.example.com"})
            fix = f"Set openshift_master_default_subdomain, or in {entry_at(shard.where)} set a domain such as:\n{own}"
            context.findings.append(Finding("input", "error", shard.where, cause, fix, (self.key,)))
        if shard.name == "default" and base:
            return shard.domain or str(base)
        return shard.domain or f"{shard.name}.{base or 'invalid'}"


def _is_for_controller(edit: Edit) -> bool:
    return KIND in edit.target and not re.search(rf"!=\W*{KIND}", edit.target)


def _operators_own(shard: Shard) -> Iterator[Finding]:
    is_set = {
        "images": shard.image != DEFAULT_IMAGE,
        "namespace": shard.namespace not in ("default", OPERATOR_NAMESPACE, ROUTER_NAMESPACE),
        "serviceaccount": shard.account != "router",
        "stats_user": shard.stats_user != "admin",
        "stats_password": bool(shard.stats_password),
        "destination_ca": shard.destination_ca not in ("", SERVICE_CA),
        "scc": shard.scc != "hostnetwork",
    }
    if keys := [key for key, differs in is_set.items() if differs]:
        cause = f"the ingress operator chooses what {listed(keys)} would set, so the value is not used"
        fix = "Nothing to do, or remove it once no 3.11 cluster uses this inventory."
        yield Finding("input", "info", shard.where, cause, fix, (f"{OPERATOR_NAMESPACE}/{shard.name}",))
