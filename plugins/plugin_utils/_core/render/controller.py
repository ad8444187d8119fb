"""A shard as an IngressController: rendered and edited as a Deployment, then told in the operator's terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..ingress_controller.pods import KIND, OPERATOR_NAMESPACE, ROUTER_NAMESPACE, deployment_of
from ..ingress_controller.render import render_controller
from ..inventory.shards import DEFAULT_IMAGE, Shard
from ..model.findings import Finding
from ..model.marks import mark
from ..model.objects import mapping
from ..model.plan import Bundle
from ..model.wording import listed
from ..ports.slots import Berth, name_claims
from ..sockets.claims import claims_of
from .draft import Context, note_assigned
from .places import fill
from .router import RouterDraft, port_numbers
from .router_secrets import certificate_secret


class ControllerDraft(RouterDraft):
    def __init__(self, shard: Shard, context: Context) -> None:
        earlier = len(context.findings)
        super().__init__(shard, context)
        # What an edit means on a Deployment is beside the point: the controller's own findings name each one.
        context.findings[earlier:] = [
            f for f in context.findings[earlier:] if (f.check, f.severity) != ("edit", "info")
        ]
        context.findings.extend(_operators_own(shard))
        self.secrets = [certificate_secret(shard, ROUTER_NAMESPACE, "")] if shard.certificate else []
        # The operator's routers have one port for stats and metrics, and no SNI ports.
        by_name = {slot.name: slot for slot in self.slots}
        health = by_name["metrics" if "metrics" in by_name and by_name["metrics"].number else "stats"]
        self._as_deployment = self.slots
        self.slots = (by_name["http"], by_name["https"], health._replace(name="stats"))
        manifest = {**self.objects[0], "metadata": {"name": shard.name, "namespace": ROUTER_NAMESPACE}}
        draft = self.berths[0].workload
        claims = tuple(claim for claim in draft.claims if claim.name in ("http", "https", health.name))
        workload = replace(draft, kind=KIND, namespace=OPERATOR_NAMESPACE, manifest=manifest, claims=claims)
        self.berths, self.namespaces, self.shared = [Berth(workload, self.slots)], set(), []

    def finish(self, berths: Sequence[Berth]) -> Bundle:
        shard, context = self.shard, self.context
        (berth,) = berths
        self.fill(berth)
        fill(self.objects, port_numbers(self._as_deployment), for_good=True)
        secret = self.secrets[0].name if self.secrets else None
        controller, findings = render_controller(
            self.objects[0], self.edited.steps, self._domain(), secret, context.release, shard.where
        )
        context.findings.extend(findings)
        note_assigned(controller, berth.slots)
        manifest = deployment_of(controller, context.existing)
        claims = name_claims(claims_of(manifest), berth.slots)
        workload = replace(berth.workload, manifest=manifest, replicas=self.replicas(), claims=claims)
        return Bundle(self.bundle, shard.where, (mark(controller, self.bundle),), tuple(self.secrets), (workload,))

    def _domain(self) -> str:
        shard, context = self.shard, self.context
        default = context.existing.get(KIND, OPERATOR_NAMESPACE, "default")
        base = context.settings.subdomain or mapping(default, "status").get("domain")
        if not shard.domain and not base:
            cause = "an IngressController needs a domain of its own, and there is no default subdomain to make one from"
            fix = f"Give the shard one, or set openshift_master_default_subdomain:\n  domain: {shard.name}.example.com"
            context.findings.append(Finding("input", "error", shard.where, cause, fix, (self.berths[0].workload.key,)))
        return shard.domain or f"{shard.name}.{base or 'invalid'}"


def _operators_own(shard: Shard) -> Iterator[Finding]:
    is_set = {
        "images": shard.image != DEFAULT_IMAGE,
        "namespace": shard.namespace not in ("default", OPERATOR_NAMESPACE, ROUTER_NAMESPACE),
        "serviceaccount": shard.account != "router",
        "stats_user": shard.stats_user != "admin",
        "stats_password": bool(shard.stats_password),
        "scc": shard.scc != "hostnetwork",
    }
    if keys := [key for key, differs in is_set.items() if differs]:
        cause = f"the ingress operator chooses what {listed(keys)} would set, so the value is not used"
        fix = "Nothing to do, or remove it once no 3.11 cluster uses this inventory."
        yield Finding("input", "info", shard.where, cause, fix, (f"{OPERATOR_NAMESPACE}/{shard.name}",))
