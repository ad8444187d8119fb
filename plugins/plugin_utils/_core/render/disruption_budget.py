"""A shard's PodDisruptionBudget, so that the drains of an upgrade leave it pods that serve."""

from __future__ import annotations

from ..model import labels
from ..model.distribution import known_versions
from ..model.marks import bundle_of
from ..model.objects import Obj, clone, dig, mapping, name_of, namespace_of, pod_template
from ..model.release import parse_release
from .draft import Context
from .pods import labelled

KIND = "PodDisruptionBudget"
# Before these, a budget also protects pods that crash, and so may hold a drain up for ever.
_FIRST_KUBERNETES, _FIRST_OPENSHIFT = (1, 27), (4, 14)


def disruption_budget(manifest: Obj, bundle: str, context: Context) -> list[Obj]:
    """Returns the shard's PodDisruptionBudget, in a list.

    The list is empty where a budget could block a drain for good: with one replica, on an old cluster, or beside
    another budget.
    """
    replicas = dig(manifest, "spec", "replicas")
    if manifest["kind"] != "Deployment" or not isinstance(replicas, int) or replicas < 2:
        return []
    if _is_too_old(context) or KIND in context.existing.unreadable:
        return []
    if any(bundle_of(other) != bundle and _is_in_the_way(other, manifest) for other in context.existing.all(KIND)):
        return []
    # A percentage is rounded up here, so one pod can always go.
    spec = {
        "selector": clone(manifest["spec"]["selector"]),
        "maxUnavailable": "25%",
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    }
    own = mapping(manifest, "metadata", "labels")
    return [labelled("policy/v1", KIND, name_of(manifest), namespace_of(manifest), own, spec=spec)]


def _is_too_old(context: Context) -> bool:
    release = parse_release(context.release)
    if release and release[:2] < _FIRST_OPENSHIFT:
        return True
    return any(version < _FIRST_KUBERNETES for version in known_versions(context.existing))


def _is_in_the_way(other: Obj, manifest: Obj) -> bool:
    """Tells whether another budget has the shard's name or selects its pods.

    The API server refuses to evict a pod that two budgets select.
    """
    if namespace_of(other) != namespace_of(manifest):
        return False
    selector, pod_labels = dig(other, "spec", "selector"), mapping(pod_template(manifest), "metadata", "labels")
    selects = selector is not None and labels.matches(labels.from_object(selector), pod_labels)
    return selects or name_of(other) == name_of(manifest)
