"""input: manifests that cannot be used. Faults in variables are found earlier, while they are read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..ingress_controller.checks import check_controllers
from ..ingress_controller.default_publishing import as_published
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.objects import Obj, identity_of, kind_of
from ..model.plan import Bundle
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
    if controllers := list(_controllers(plan.bundles, existing)):
        planned = set(map(identity_of, plan.objects))
        yield from check_controllers(controllers, existing, plan.release, given.wanted.settings.subdomain, planned)
    has_no_pods = given.run == "audit" and not given.sees_what_runs
    # Where the snapshot could not be read, that error says it all.
    if has_no_pods and not any(one.stops_judging for one in given.wanted.findings):
        fix = "Add the output of `kubectl get nodes,pods,deployments,daemonsets -A -o json` to it."
        yield Finding("input", "warning", "berth_snapshot", "it has no pods to audit", fix, unchecked=True)


def _controllers(bundles: Sequence[Bundle], existing: Existing) -> Iterator[tuple[Obj, str]]:
    """Yields the shards' IngressControllers, and the brought ones of which it is known how they are published."""
    for bundle in bundles:
        for obj in (obj for obj in bundle.objects if kind_of(obj) == "IngressController"):
            if controller := obj if bundle.name.startswith("router/") else as_published(obj, existing):
                yield controller, bundle.where
