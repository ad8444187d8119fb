"""Kubernetes objects as plain data."""

from __future__ import annotations

from typing import Any

Obj = dict[str, Any]

POD_TEMPLATE_KINDS = frozenset(
    {"Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "ReplicationController", "DeploymentConfig", "Job"}
)
WORKLOAD_KINDS = POD_TEMPLATE_KINDS | {"CronJob", "Pod"}


def dig(value: Any, *path: str) -> Any:
    """The value at a path of keys, or None where the path ends early."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def entries(value: Any, *path: str) -> list[Obj]:
    """The mappings in the list at a path. Other people's YAML holds nulls where lists are empty."""
    found = dig(value, *path)
    return [entry for entry in found if isinstance(entry, dict)] if isinstance(found, list) else []


def mapping(value: Any, *path: str) -> Obj:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def clone(value: Any) -> Any:
    """A deep copy that shares scalars and undoes YAML aliases."""
    if isinstance(value, dict):
        return {key: clone(item) for key, item in value.items()}
    if isinstance(value, list):
        return [clone(item) for item in value]
    return value


def name_of(obj: Obj) -> str:
    return str(dig(obj, "metadata", "name") or "")


def namespace_of(obj: Obj) -> str:
    return str(dig(obj, "metadata", "namespace") or "")


def key_of(obj: Obj) -> str:
    namespace = namespace_of(obj)
    return f"{namespace}/{name_of(obj)}" if namespace else name_of(obj)


def identity_of(obj: Obj) -> tuple[str, str, str]:
    return str(obj.get("kind")), namespace_of(obj), name_of(obj)


def describe(obj: Obj) -> str:
    return f"{obj.get('kind')} {key_of(obj)}"


def pod_template(obj: Obj) -> Obj:
    """The `{metadata, spec}` that an object's pods are made from."""
    if obj.get("kind") == "Pod":
        return obj
    if obj.get("kind") == "CronJob":
        return mapping(obj, "spec", "jobTemplate", "spec", "template")
    return mapping(obj, "spec", "template")


def new_object(api_version: str, kind: str, name: str, namespace: str = "", **fields: Any) -> Obj:
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def account_of(manifest: Obj) -> str:
    pod = mapping(pod_template(manifest), "spec")
    return str(pod.get("serviceAccountName") or pod.get("serviceAccount") or "default")


def in_host_network(manifest: Obj) -> bool:
    return dig(pod_template(manifest), "spec", "hostNetwork") is True
