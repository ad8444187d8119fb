"""Prepares someone else's objects: gives them namespaces and API types, and reports those that cannot be used."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Iterator, Sequence

from ..inventory.brought_types import retype
from ..inventory.operators import BroughtObject
from ..model.findings import Finding, Twins
from ..model.objects import (
    KNOWN_KINDS,
    WORKLOAD_KINDS,
    Obj,
    describe,
    dig,
    group_of,
    identity_of,
    is_core,
    mapping,
    name_of,
    namespace_of,
)
from ..model.plan import SecretSpec
from ..model.wording import listed, nearest
from ..reading import values
from ..reading.values import Unusable

_CLUSTER_WIDE = (
    "APIService CSIDriver CSINode ConsolePlugin CustomResourceDefinition DeviceClass FlowSchema GatewayClass "
    "IngressClass KubeletConfig MachineConfig MachineConfigPool MutatingAdmissionPolicy MutatingAdmissionPolicyBinding "
    "MutatingWebhookConfiguration Namespace Node PersistentVolume PodSecurityPolicy PriorityClass "
    "PriorityLevelConfiguration RuntimeClass SecurityContextConstraints StorageClass ValidatingAdmissionPolicy "
    "ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttributesClass VolumeSnapshotClass"
)
_OTHER_BUILT_IN_KINDS = ("Binding", "Event", "LimitRange", "PodTemplate", "ResourceQuota", "ControllerRevision")


def with_namespaces(brought: Sequence[BroughtObject], namespace: str, where: str, findings: list[Finding]) -> list[Obj]:
    """Returns each object once, in its namespace.

    One that names no namespace gets the entry's, as `kubectl apply -n` would give it.
    """
    objects = [one.obj for one in brought]
    for place, obj, _ in brought:
        if kind := _kind_meant(obj):
            cause = f"{place}: the API server knows no kind {obj['kind']}; it is spelled {kind}"
            findings.append(Finding("input", "error", where, cause, f"Write `kind: {kind}`."))
            obj["kind"] = kind  # so that the same run shows its other faults
    own = {namespace_of(obj) for obj in objects} - {""}
    namespace = namespace or (own.pop() if len(own) == 1 else "default")
    scopes = dict.fromkeys(_CLUSTER_WIDE.split(), "Cluster") | {
        str(dig(obj, "spec", "names", "kind")): str(dig(obj, "spec", "scope"))
        for obj in objects
        if obj["kind"] == "CustomResourceDefinition"
    }
    seen: dict[tuple[str, ...], tuple[str, Obj]] = {}
    for one in brought:
        place, obj, _ = one
        usual = "Cluster" if obj["kind"].startswith("Cluster") else "Namespaced"
        if scopes.get(obj["kind"], usual) == "Cluster":
            # Charts often give every object a namespace, and the API server drops it from these.
            obj["metadata"].pop("namespace", None)
        elif not namespace_of(obj):
            obj["metadata"]["namespace"] = namespace
        for path, fault in retype(obj):
            cause = f"{one.place_of(path)}: in {describe(obj)}, {fault.cause}"
            findings.append(Finding("input", "error", where, cause, fault.fix))
        if unusable := _unusable_name(obj):
            findings.append(Finding("input", "error", where, f"{place}: {unusable.cause}", unusable.fix))
        first, twin = seen.setdefault(identity_of(obj), (place, obj))
        if twin != obj:
            cause = f"{place}: {describe(obj)} is also at {first}, with other content"
            twins = Twins(describe(obj), first, place, in_one_entry=True)
            findings.append(Finding("input", "error", where, cause, "Keep one of the two.", twins=twins))
    return [obj for _, obj in seen.values()]


def helm_hooks(objects: Sequence[Obj], where: str) -> Iterator[Finding]:
    """Warns that Helm hooks are applied like any other object."""
    hooks = [
        f"{describe(obj)} ({hook})" for obj in objects if (hook := dig(obj, "metadata", "annotations", "helm.sh/hook"))
    ]
    if hooks:
        cause = (
            f"berth applies Helm hooks like any other object, at every install and not at their event: {listed(hooks)}"
        )
        fix = "Render the chart with `helm template --no-hooks`. To keep a hook, remove its helm.sh/hook annotation."
        yield Finding("input", "warning", where, cause, fix)


def _kind_meant(obj: Obj) -> str | None:
    """Returns the known kind that the object's is a misspelling of.

    Only the groups of Kubernetes itself are known whole.
    """
    kind, group = obj["kind"], group_of(obj)
    kinds = [known for known, groups in KNOWN_KINDS.items() if group in (groups or ("",))]
    if kind in KNOWN_KINDS or kind in _OTHER_BUILT_IN_KINDS:
        return None
    if group in ("", "apps", "batch", "rbac.authorization.k8s.io"):
        return nearest(kind, kinds, 0.85)
    return next((known for known in kinds if known.lower() == kind.lower()), None)


def _unusable_name(obj: Obj) -> Unusable | None:
    """Returns the fault in an object's name or namespace, if any.

    Some kinds, such as roles, may have nearly any name.
    """
    try:
        if namespace := name_of(obj) if is_core(obj, "Namespace") else namespace_of(obj):
            values.dns_label(namespace)
        if obj["kind"] in (*WORKLOAD_KINDS, "ConfigMap", "Secret", "Service", "ServiceAccount"):
            values.dns_name(name_of(obj))
    except Unusable as fault:
        return fault
    return None


def secret_spec(secret: Obj, where: str, findings: list[Finding]) -> SecretSpec:
    """Turns a Secret among the manifests into a SecretSpec, which is never written to a file."""
    data = {}
    for key, text in mapping(secret, "data").items():
        try:
            data[key] = base64.b64decode("".join(str(text or "").split()), validate=True)
        except (binascii.Error, ValueError):
            cause = f"the key {key} of {describe(secret)} is not base64"
            findings.append(Finding("input", "error", where, cause, "Encode it, or move it under stringData."))
    data |= {key: str("" if text is None else text).encode() for key, text in mapping(secret, "stringData").items()}
    metadata = {field: found for field in ("labels", "annotations") if (found := mapping(secret, "metadata", field))}
    _, namespace, name = identity_of(secret)
    return SecretSpec(namespace, name, "given", tuple(data), str(secret.get("type") or "Opaque"), data, (), metadata)
