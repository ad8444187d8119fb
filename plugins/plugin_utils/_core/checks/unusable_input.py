"""input: manifests that cannot be used. Faults in variables are found earlier, while they are read."""

from __future__ import annotations

from ..ingress_controller.checks import check_controllers
from ..model.findings import Finding
from ..model.objects import identity_of
from ..render.secrets import exposed_secrets
from .check_input import CheckInput, Results
from .pod_spec import check_pod_spec
from .twins import check_twins


def run(given: CheckInput) -> Results:
    plan, existing = given.plan, given.site.existing
    yield from check_pod_spec([workload for workload in plan.workloads if not workload.edits])
    yield from check_twins(plan.bundles)
    for bundle in plan.bundles:
        yield from exposed_secrets(bundle.objects, given.wanted.secrets, bundle.where)
    shards = (bundle for bundle in plan.bundles if bundle.name.startswith("router/"))
    if controllers := [(b.objects[0], b.where) for b in shards if b.objects[0]["kind"] == "IngressController"]:
        planned = set(map(identity_of, plan.objects))
        yield from check_controllers(controllers, existing, plan.release, given.wanted.settings.subdomain, planned)
    if given.run == "audit" and not existing.live and not existing.knows("Pod") and not plan.running:
        fix = "Add the output of `kubectl get nodes,pods,deployments,daemonsets -A -o json` to it."
        yield Finding("input", "warning", "berth_snapshot", "it has no pods to audit", fix, unchecked=True)
