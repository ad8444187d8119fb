"""What stays although its inventory lets go of it: data, what asks to be kept, and what something else uses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..model.marks import annotation_of
from ..model.objects import Obj, dig, entries, kind_of, mapping, name_of, namespace_of, pod_template
from ..model.record import Identity

_DATA = ("PersistentVolumeClaim", "PersistentVolume")
_KEEP_NOTES = {
    "helm.sh/resource-policy": re.compile(r"^\s*keep\s*$", re.I),
    "argocd.argoproj.io/sync-options": re.compile(r"\b(Prune|Delete)=(false|confirm)\b"),
    "kustomize.toolkit.fluxcd.io/prune": re.compile(r"^disabled$", re.I),
}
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
BY_HAND = "Delete it yourself when nothing needs it any more."


class Reason(NamedTuple):
    """Why an object is kept, and how to remove it all the same."""

    cause: str
    fix: str = BY_HAND


def holds_data(obj: Obj) -> bool:
    return kind_of(obj) in _DATA


def reason_to_keep(obj: Obj, delete_data: bool) -> Reason | None:
    """Returns why prune and `uninstall` leave an object whatever else there is, or None."""
    for note, value in _KEEP_NOTES.items():
        if value.search(annotation_of(obj, note)):
            return Reason(f"its annotation {note} says to keep it")
    if holds_data(obj) and not delete_data:
        return Reason("it holds data", "To delete it with its data, run again with `berth_delete_data: true`.")
    if (kind_of(obj), name_of(obj)) == ("IngressController", "default"):
        return Reason("the cluster's console and login depend on it", "Nothing to do. It keeps its present settings.")
    return None


def used_by(obj: Obj) -> Iterator[Identity]:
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


def accounts_of(binding: Obj) -> Iterator[Identity]:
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
