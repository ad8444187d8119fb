"""Kubernetes objects as plain data."""

from __future__ import annotations

import base64
import binascii
from typing import Any

Obj = dict[str, Any]

PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
POD_TEMPLATE_KINDS = frozenset(
    {"Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "ReplicationController", "DeploymentConfig", "Job"}
)
WORKLOAD_KINDS = POD_TEMPLATE_KINDS | {"CronJob", "Pod"}
# The kinds that berth knows by name, with their API groups. OpenShift 3 serves its own kinds in the core group too.
KNOWN_KINDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("Pod", "Node", "Namespace", "Service", "ServiceAccount", "Secret", "ConfigMap"), ()),
    **dict.fromkeys(("Endpoints", "ReplicationController", "PersistentVolume", "PersistentVolumeClaim"), ()),
    **dict.fromkeys(("Deployment", "DaemonSet", "StatefulSet", "ReplicaSet"), ("apps", "extensions")),
    **dict.fromkeys(("Job", "CronJob"), ("batch",)),
    **dict.fromkeys(
        ("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
        ("rbac.authorization.k8s.io", "authorization.openshift.io"),
    ),
    "CustomResourceDefinition": ("apiextensions.k8s.io",),
    "DeploymentConfig": ("apps.openshift.io",),
    "IngressController": ("operator.openshift.io",),
    "Route": ("route.openshift.io",),
    "SecurityContextConstraints": ("security.openshift.io",),
}


def dig(value: Any, *path: str) -> Any:
    """Returns the value at a path of keys, or None where the path ends early."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def entries(value: Any, *path: str) -> list[Obj]:
    """Returns the mappings in the list at a path. Other people's YAML holds nulls where lists are empty."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def mapping(value: Any, *path: str) -> Obj:
    """Returns the mapping at a path, or an empty one."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def clone(value: Any) -> Any:
    """Returns a deep copy that shares scalars and undoes YAML aliases."""
    if isinstance(value, dict):
        return {key: item if type(item) is str else clone(item) for key, item in value.items()}
    if isinstance(value, list):
        return [clone(item) for item in value]
    return value


def name_of(obj: Obj) -> str:
    return str(dig(obj, "metadata", "name") or "")


def namespace_of(obj: Obj) -> str:
    return str(dig(obj, "metadata", "namespace") or "")


def key_of(obj: Obj) -> str:
    """Returns namespace/name, or the name of an object that has no namespace."""
    namespace = namespace_of(obj)
    return f"{namespace}/{name_of(obj)}" if namespace else name_of(obj)


def group_of(obj: Obj) -> str:
    return str(obj.get("apiVersion") or "").rpartition("/")[0]


def kind_of(obj: Obj) -> str:
    """Returns the kind as kubectl tells it from its namesakes: `Service`, but `Service.serving.knative.dev`."""
    kind, group = str(obj.get("kind")), group_of(obj)
    return kind if not group or group in KNOWN_KINDS.get(kind, ()) else f"{kind}.{group}"


def identity_of(obj: Obj) -> tuple[str, str, str]:
    """Returns the kind with its API group, the namespace and the name."""
    return kind_of(obj), namespace_of(obj), name_of(obj)


def uid_of(obj: Obj | None) -> str:
    return str(dig(obj, "metadata", "uid") or "")


def describe(obj: Obj) -> str:
    """Names an object for a message, such as `Deployment default/router`."""
    return f"{obj.get('kind')} {key_of(obj)}"


def pod_template(obj: Obj) -> Obj:
    """Returns the `{metadata, spec}` that an object's pods are made from."""
    if obj.get("kind") == "Pod":
        return obj
    if obj.get("kind") == "CronJob":
        return mapping(obj, "spec", "jobTemplate", "spec", "template")
    return mapping(obj, "spec", "template")


def pod_path(kind: str) -> str:
    """Returns the path of the pod spec in an object of this kind."""
    return {"Pod": "spec", "CronJob": "spec.jobTemplate.spec.template.spec"}.get(kind, "spec.template.spec")


def makes_pods(obj: Obj) -> bool:
    """Tells whether it is a pod or has a pod template, whatever its kind."""
    return bool(entries(pod_template(obj), "spec", "containers"))


def is_daemon_set(obj: Obj) -> bool:
    """Tells whether the kind puts a pod on each node. Custom kinds that do are named like ExtendedDaemonSet."""
    return str(obj.get("kind")).endswith("DaemonSet")


def new_object(api_version: str, kind: str, name: str, namespace: str = "", **fields: Any) -> Obj:
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def account_of(manifest: Obj) -> str:
    """Returns the name of the service account that the object's pods run as."""
    pod = mapping(pod_template(manifest), "spec")
    return str(pod.get("serviceAccountName") or pod.get("serviceAccount") or "default")


def in_host_network(manifest: Obj) -> bool:
    return dig(pod_template(manifest), "spec", "hostNetwork") is True


def decoded(encoded: str) -> bytes:
    """Decodes base64, as a Secret's values are stored. What is not base64 gives no bytes."""
    try:
        return base64.b64decode(encoded)
    except binascii.Error:
        return b""


def containers_of(template: Obj) -> list[Obj]:
    """Returns a pod template's containers, and then its init containers."""
    return entries(template, "spec", "containers") + entries(template, "spec", "initContainers")


def is_core(obj: Obj, kind: str) -> bool:
    """Tells whether the object is of this kind in the core API group."""
    return (obj.get("apiVersion"), obj.get("kind")) == ("v1", kind)


def texts(value: Any, *path: str) -> list[str]:
    """Returns the items of the list at a path as text, without the nulls."""
    found = dig(value, *path)
    return [str(item) for item in found if item is not None] if isinstance(found, list) else []
