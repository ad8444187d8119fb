"""Finds what still depends on the objects that are about to be deleted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..model.marks import bundle_of
from ..model.objects import (
    WORKLOAD_KINDS,
    Obj,
    dig,
    entries,
    identity_of,
    kind_of,
    mapping,
    name_of,
    namespace_of,
    pod_template,
    uid_of,
)
from ..model.record import Identity
from .health import is_leaving, is_pod_of

# The ingress operator marks a controller's Deployment and pods with these, and removes them with it.
_CONTROLLER_LABELS = [
    f"ingresscontroller.operator.openshift.io/{word}-ingresscontroller" for word in ("owning", "deployment")
]
# The fields of a pod spec that name an object in the pod's namespace, as (parent, field).
_REFERENCES = {
    ("secret", "secretName"): "Secret",
    **{(parent, "name"): "Secret" for parent in ("secret", "secretRef", "secretKeyRef", "imagePullSecrets")},
    ("nodePublishSecretRef", "name"): "Secret",
    ("azureFile", "secretName"): "Secret",
    **{(parent, "name"): "ConfigMap" for parent in ("configMap", "configMapRef", "configMapKeyRef")},
    ("persistentVolumeClaim", "claimName"): "PersistentVolumeClaim",
    ("", "serviceAccountName"): "ServiceAccount",
}


def still_used(removed: Sequence[Obj], live: Sequence[Obj], planned: Sequence[Obj]) -> dict[Identity, list[Obj]]:
    """Returns the removed objects that something staying needs, each with its users."""
    doomed = {identity_of(obj): obj for obj in removed}
    replaced = {identity_of(obj) for obj in planned}
    going = with_dependants([*removed, *(obj for obj in live if identity_of(obj) in replaced)], live, removed)
    gone = {uid_of(obj) for obj in going}
    makers = [obj for obj in going if obj["kind"] in WORKLOAD_KINDS - {"Pod"}]
    controllers = {name_of(obj) for obj in going if obj["kind"] == "IngressController"}

    def stays(obj: Obj) -> bool:
        if uid_of(obj) in gone or is_leaving(obj) or dig(obj, "status", "completionTime"):
            return False
        if any(mapping(obj, "metadata", "labels").get(label) in controllers for label in _CONTROLLER_LABELS):
            return False
        return not (obj["kind"] == "Pod" and any(is_pod_of(obj, maker) for maker in makers))

    users: dict[Identity, list[Obj]] = {}
    waiting = [*planned, *(obj for obj in live if doomed.keys() & set(_used_by(obj)) and stays(obj))]
    while waiting:
        user = waiting.pop()
        needs = doomed.keys() & set(_used_by(user))
        if kind_of(user) == "ServiceAccount" and identity_of(user) in users:
            # An account that stays keeps the rights that came with it.
            siblings = (obj for obj in removed if bundle_of(obj) == bundle_of(user))
            needs |= {identity_of(obj) for obj in siblings if identity_of(user) in _accounts_of(obj)}
        for identity in needs:
            waiting += [] if identity in users else [doomed[identity]]
            users.setdefault(identity, []).append(user)
    return users


def with_dependants(going: Sequence[Obj], live: Sequence[Obj], deleted: Sequence[Obj]) -> list[Obj]:
    """Returns `going`, and the live objects that the garbage collector removes after the deleted ones."""
    result, uids = list(going), {uid_of(obj) for obj in deleted}
    owned = [obj for obj in live if owners_of(obj)]
    while following := [obj for obj in owned if uid_of(obj) not in uids and owners_of(obj) <= uids]:
        result += following
        uids |= {uid_of(obj) for obj in following}
    return result


def owners_of(obj: Obj) -> set[str]:
    return {str(owner.get("uid")) for owner in entries(obj, "metadata", "ownerReferences")}


def _used_by(obj: Obj) -> Iterator[Identity]:
    """Yields the objects that this one cannot work without."""
    kind, namespace = kind_of(obj), namespace_of(obj)
    if kind == "IngressController":
        yield "Secret", "openshift-ingress", str(dig(obj, "spec", "defaultCertificate", "name"))
    elif obj["kind"] == "Ingress":
        yield from (("Secret", namespace, str(tls.get("secretName"))) for tls in entries(obj, "spec", "tls"))
    elif kind == "Route":
        yield "Secret", namespace, str(dig(obj, "spec", "tls", "externalCertificate", "name"))
    elif kind == "ServiceAccount":
        yield from ((kind, namespace, name) for kind, name in _references(obj))
    elif kind == "PersistentVolumeClaim":
        yield "PersistentVolume", "", str(dig(obj, "spec", "volumeName"))
    elif kind in ("RoleBinding", "ClusterRoleBinding"):
        role = str(dig(obj, "roleRef", "kind"))
        yield role, namespace if role == "Role" else "", str(dig(obj, "roleRef", "name"))
    elif pod := mapping(pod_template(obj), "spec"):
        yield from ((kind, namespace, name) for kind, name in _references(pod))
        yield "PriorityClass.scheduling.k8s.io", "", str(pod.get("priorityClassName"))


def _accounts_of(binding: Obj) -> Iterator[Identity]:
    for subject in entries(binding, "subjects"):
        if subject.get("kind") == "ServiceAccount":
            yield "ServiceAccount", str(subject.get("namespace") or namespace_of(binding)), str(subject.get("name"))


def _references(value: Any, parent: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for item in value:
            yield from _references(item, parent)
    elif isinstance(value, dict):
        for key, item in value.items():
            if kind := _REFERENCES.get((parent, key)):
                yield kind, str(item)
            yield from _references(item, key)
