"""Judges a pod against one SCC, as OpenShift 4.21's admission does: fill in what is unset, then check."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..model.namespaces import since
from ..model.objects import Obj, clone, dig, entries, mapping, texts
from . import pods
from .constraints import allows_volume, fault_that_breaks_admission, group_ranges, matches_sysctl, strategy
from .pods import Container, number
from .pods import Violation as Violation

Spans = list[tuple[int, int]]

UID_RANGE, MCS, GROUPS = (f"openshift.io/sa.scc.{name}" for name in ("uid-range", "mcs", "supplemental-groups"))
USUAL_RANGES = {UID_RANGE: "1000650000/10000", MCS: "s0:c26,c0"}
SELINUX_FIELDS = ("user", "role", "type", "level")

_VOLUME_TYPES = {"cephfs": "cephFS", "storageos": "storageOS", "vsphereVolume": "vsphere"}
_TOKEN_FILES = (("kube-root-ca.crt", "ca.crt"), ("openshift-service-ca.crt", "service-ca.crt"))
_SECCOMP_NAMES = {"RuntimeDefault": "runtime/default", "Unconfined": "unconfined"}


class RequiredIds(NamedTuple):
    """The ids and labels that an SCC demands in one namespace. None: any."""

    uids: tuple[int, int] | None
    fs_groups: Spans | None
    groups: Spans | None
    selinux: Obj | None


def violations(
    pod_spec: Obj,
    scc: Obj,
    namespace_annotations: Obj | None,
    pod_annotations: Obj | None = None,
    *,
    release: str | None = None,
) -> list[Violation]:
    """Returns why the SCC refuses the pod; empty when it admits it.

    A namespace with no ID ranges gets the usual ones.
    """
    allowance = _allowance(scc, namespace_annotations)
    if isinstance(allowance, Violation):
        return [allowance]
    return [
        *_host(pod_spec, scc),
        *_users(pod_spec, scc, allowance.uids),
        *_groups(pod_spec, allowance),
        *_selinux(pod_spec, allowance.selinux),
        *_seccomp(pod_spec, scc, pod_annotations),
        *_privileges(pod_spec, scc),
        *_volumes(pod_spec, scc, release),
        *_sysctls(pod_spec, scc, release),
    ]


def deciding_fields(pod_spec: Obj, namespace_annotations: Obj, pod_annotations: Obj) -> str:
    """Returns all that decides whether an SCC admits a pod. Names, variables and port numbers do not."""
    notes = [namespace_annotations.get(key, ()) for key in (UID_RANGE, MCS, GROUPS)]
    own = [pod_spec.get(key) for key in (*pods.HOST_NAMESPACES, "hostUsers", "securityContext")]
    containers = [(one.context, bool(pods.host_ports(pod_spec, one))) for one in pods.containers(pod_spec)]
    sources = [
        (kind, source.get("driver"), kind == "projected" and is_token(source))
        for _, kind, source in volumes(pod_spec, None)
    ]
    token = pod_spec.get("automountServiceAccountToken") is False
    return repr((notes, own, containers, sources, token, list(seccomp_profiles(pod_spec, pod_annotations))))


def trapped(pod_spec: Obj, scc: Obj) -> list[Violation]:
    """Finds the containers that the SCC admits and makes invalid.

    Kubernetes refuses the pod, and no other SCC is tried.
    """
    reason = "the SCC fills in false, which Kubernetes refuses on a container that is privileged or adds CAP_SYS_ADMIN"
    return [
        Violation(f"{container.path}.allowPrivilegeEscalation", reason, "allowPrivilegeEscalation")
        for container in pods.containers(pod_spec)
        if scc.get("allowPrivilegeEscalation") is False
        and container.always_escalates
        and container.context.get("allowPrivilegeEscalation") is None
    ]


def filled_in(pod_spec: Obj, scc: Obj, namespace_annotations: Obj | None, pod_annotations: Obj | None = None) -> Obj:
    """Returns a copy of the pod with the SCC's defaults, which is what Pod Security judges."""
    pod: Obj = clone(pod_spec)
    allowance = _allowance(scc, namespace_annotations)
    if isinstance(allowance, Violation):
        return pod
    shared = pod["securityContext"] = mapping(pod, "securityContext")
    _fill(shared, "fsGroup", allowance.fs_groups and allowance.fs_groups[0][0])
    _fill(shared, "supplementalGroups", allowance.groups and [allowance.groups[0][0]])
    _fill(shared, "seLinuxOptions", allowance.selinux)
    default = next((name for name in texts(scc, "seccompProfiles") if name != "*"), None)
    if profile := mapping(pod_annotations).get(pods.POD_SECCOMP) or default:
        _fill(shared, "seccompProfile", _seccomp_field(str(profile)))
    for container in pods.containers(pod):
        own = container.spec["securityContext"] = container.context
        if container.uid is None and allowance.uids:
            own["runAsUser"] = allowance.uids[0]
        uid = container.uid
        non_root = strategy(scc, "runAsUser") == "MustRunAsNonRoot" if uid is None else uid > 0
        if non_root and container.effective("runAsNonRoot") is None:
            own["runAsNonRoot"] = True
        add = {*container.added, *(set(texts(scc, "defaultAddCapabilities")) - set(container.dropped))}
        drop = {*container.dropped, *texts(scc, "requiredDropCapabilities")}
        if add or drop:
            own["capabilities"] = {"add": sorted(add), "drop": sorted(drop)}
        if not container.always_escalates:
            _fill(own, "allowPrivilegeEscalation", scc.get("defaultAllowPrivilegeEscalation"))
        if scc.get("allowPrivilegeEscalation") is False:
            _fill(own, "allowPrivilegeEscalation", False)
        if scc.get("readOnlyRootFilesystem") is True:
            _fill(own, "readOnlyRootFilesystem", True)
    return pod


def selinux_labels(pod: Obj) -> Iterator[tuple[str, Obj]]:
    """Yields the SELinux options that the pod and each container ask for, with their path."""
    found = [("", dig(pod, "securityContext", "seLinuxOptions"))]
    found += [(f"{container.path}.", container.effective("seLinuxOptions")) for container in pods.containers(pod)]
    for prefix, options in found:
        if isinstance(options, dict):
            yield f"{prefix}seLinuxOptions", _label(options)


def seccomp_profiles(pod: Obj, annotations: Obj | None) -> Iterator[tuple[str, str]]:
    """Yields the profiles that the pod and each container ask for, by the names that an SCC uses."""
    notes = mapping(annotations)
    shared = _seccomp_name(notes.get(pods.POD_SECCOMP), mapping(pod, "securityContext"))
    if shared:
        yield "seccompProfile", shared
    for container in pods.containers(pod):
        note = notes.get(f"{pods.CONTAINER_SECCOMP}{container.spec.get('name')}")
        if name := _seccomp_name(note, container.context) or shared:
            yield f"{container.path}.seccompProfile", name


def volumes(pod: Obj, release: str | None) -> Iterator[tuple[str, str, Obj]]:
    """Yields the path, SCC type and source of each volume. That of the service account's token comes last."""
    for at, volume in pods.indexed(pod, "volumes"):
        key = pods.volume_source(volume)
        yield f"volumes[{at}]", _VOLUME_TYPES.get(key, key), mapping(volume, key)
    if dig(pod, "automountServiceAccountToken") is not False:
        listed = dig(pod, "volumes")
        path = f"volumes[{len(listed) if isinstance(listed, list) else 0}]"
        token = {"sources": [{"serviceAccountToken": {"path": "token"}}]}
        yield path, "projected" if since(release, 4, 8) else "secret", token


def is_token(projected: Obj) -> bool:
    """Tells whether a projected volume holds only parts of the automatic token, so that `secret` allows it."""
    return all(_is_token_part(source) for source in entries(projected, "sources"))


def is_safe_sysctl(name: str, release: str | None) -> bool:
    minor = pods.SAFE_SYSCTLS[name][1] if name in pods.SAFE_SYSCTLS else None
    return minor is not None and (minor == 0 or since(release, 4, minor))


def _allowance(scc: Obj, annotations: Obj | None) -> RequiredIds | Violation:
    notes = mapping(annotations)
    if not any(key in notes for key in (UID_RANGE, MCS, GROUPS)):
        notes = USUAL_RANGES
    uids, groups = _blocks(notes.get(UID_RANGE)), _blocks(notes.get(GROUPS, notes.get(UID_RANGE)))
    for key, usable in (UID_RANGE, len(uids) == 1), (MCS, notes.get(MCS)), (GROUPS, groups):
        if not usable:
            return Violation("namespace", f"its annotation {key} is missing or malformed", key)
    user, kind = mapping(scc, "runAsUser"), strategy(scc, "runAsUser")
    if fault := fault_that_breaks_admission(scc):
        return Violation("scc", fault[0], "runAsUser")
    for field in ("runAsUser", "seLinuxContext"):
        if strategy(scc, field) not in ("RunAsAny", "MustRunAs", "MustRunAsRange", "MustRunAsNonRoot"):
            return Violation("scc", f"{field}.type is {strategy(scc, field) or 'missing'}", field)
    span = None
    if kind == "MustRunAs":
        span = user["uid"], user["uid"]
    elif kind == "MustRunAsRange":
        span = uids[0] if number(user.get("uidRangeMin")) is None else (user["uidRangeMin"], user["uidRangeMax"])
    fs_groups, others = (
        group_ranges(scc, field) or fallback if strategy(scc, field) == "MustRunAs" else None
        for field, fallback in (("fsGroup", [(groups[0][0], groups[0][0])]), ("supplementalGroups", groups))
    )
    selinux = None
    if strategy(scc, "seLinuxContext") == "MustRunAs":
        selinux = _label({"level": notes[MCS]}) | _label(mapping(scc, "seLinuxContext", "seLinuxOptions"))
    return RequiredIds(span, fs_groups, others, selinux)


def _blocks(text: Any) -> Spans:
    blocks = []
    for block in str(text).split(","):
        if not (found := re.fullmatch(r"\s*([0-9]{1,19})([/-])([0-9]{1,19})\s*", block)):
            return []
        first, second = int(found[1]), int(found[3])
        blocks.append((first, first + second - 1 if found[2] == "/" else second))
    return blocks


def _label(options: Obj) -> Obj:
    label = {key: str(options[key]) for key in SELINUX_FIELDS if options.get(key)}
    sensitivity, _, categories = label.get("level", "").partition(":")
    return label | {"level": f"{sensitivity}:{','.join(sorted(categories.split(',')))}"} if categories else label


def _fill(context: Obj, key: str, value: Any) -> None:
    if context.get(key) is None and value is not None:
        context[key] = value


def _seccomp_name(annotation: Any, context: Obj) -> str:
    kind = str(dig(context, "seccompProfile", "type"))
    local = f"localhost/{dig(context, 'seccompProfile', 'localhostProfile')}" if kind == "Localhost" else ""
    return str(annotation or _SECCOMP_NAMES.get(kind, local)).replace("docker/default", "runtime/default")


def _seccomp_field(name: str) -> Obj:
    if name.startswith("localhost/"):
        return {"type": "Localhost", "localhostProfile": name.removeprefix("localhost/")}
    return {"type": "Unconfined" if name == "unconfined" else "RuntimeDefault"}


def _is_token_part(source: Obj) -> bool:
    if token := mapping(source, "serviceAccountToken"):
        return token.get("path") == "token" and not token.get("audience")
    if config := mapping(source, "configMap"):
        items = [(item.get("key"), item.get("path")) for item in entries(config, "items")]
        return any(config.get("name") == name and items == [(file, file)] for name, file in _TOKEN_FILES)
    fields = [
        (item.get("path"), dig(item, "fieldRef", "fieldPath")) for item in entries(source, "downwardAPI", "items")
    ]
    return bool(fields) and all(field == ("namespace", "metadata.namespace") for field in fields)


def _outside(ids: Iterable[int | None], spans: Spans) -> str:
    bad = [str(one) for one in ids if one is not None and not any(low <= one <= high for low, high in spans)]
    allowed = ", ".join(str(low) if low == high else f"{low}-{high}" for low, high in spans) if bad else ""
    return f"{', '.join(bad)} is not allowed, only {allowed}" if bad else ""


def _host(pod: Obj, scc: Obj) -> Iterator[Violation]:
    for key, flag in pods.HOST_NAMESPACES.items():
        if dig(pod, key) is True and scc.get(flag) is not True:
            yield Violation(key, f"needs {flag}", flag)
    if scc.get("userNamespaceLevel") == "RequirePodLevel" and dig(pod, "hostUsers") is not False:
        yield Violation("hostUsers", "must be false, as userNamespaceLevel is RequirePodLevel", "userNamespaceLevel")
    for container in pods.containers(pod) if scc.get("allowHostPorts") is not True else ():
        if ports := pods.host_ports(pod, container):
            reason = f"{', '.join(map(str, dict.fromkeys(ports)))} needs allowHostPorts"
            yield Violation(f"{container.path}.hostPort", reason, "allowHostPorts")


def _users(pod: Obj, scc: Obj, span: tuple[int, int] | None) -> Iterator[Violation]:
    non_root = strategy(scc, "runAsUser") == "MustRunAsNonRoot"
    for container in pods.containers(pod):
        if non_root and container.effective("runAsNonRoot") is False:
            yield Violation(f"{container.path}.runAsNonRoot", "false is not allowed by MustRunAsNonRoot", "runAsUser")
        elif non_root and container.uid == 0:
            yield Violation(f"{container.path}.runAsUser", "0 is not allowed by MustRunAsNonRoot", "runAsUser")
        elif span and (reason := _outside([container.uid], [span])):
            yield Violation(f"{container.path}.runAsUser", reason, "runAsUser")


def _groups(pod: Obj, allowance: RequiredIds) -> Iterator[Violation]:
    context = mapping(pod, "securityContext")
    if allowance.fs_groups and (reason := _outside([number(context.get("fsGroup"))], allowance.fs_groups)):
        yield Violation("fsGroup", reason, "fsGroup")
    if allowance.groups and isinstance(ids := context.get("supplementalGroups"), list):
        reason = _outside(map(number, ids), allowance.groups) if ids else "an empty list is not allowed by MustRunAs"
        if reason:
            yield Violation("supplementalGroups", reason, "supplementalGroups")


def _selinux(pod: Obj, required: Obj | None) -> Iterator[Violation]:
    if required is None:
        return
    for path, label in selinux_labels(pod):
        for key in SELINUX_FIELDS:
            if label.get(key) != required.get(key):
                reason = f"is {label.get(key, 'unset')}, and seLinuxContext needs it {required.get(key, 'unset')}"
                yield Violation(f"{path}.{key}", reason, "seLinuxContext")


def _seccomp(pod: Obj, scc: Obj, annotations: Obj | None) -> Iterator[Violation]:
    allowed = {_seccomp_name(name, {}) for name in texts(scc, "seccompProfiles")}
    for path, name in seccomp_profiles(pod, annotations):
        if not allowed & {"*", name}:
            yield Violation(path, f"{name} is not in seccompProfiles", "seccompProfiles")


def _privileges(pod: Obj, scc: Obj) -> Iterator[Violation]:
    allowed = texts(scc, "allowedCapabilities")
    for container in pods.containers(pod):
        if container.context.get("privileged") is True and scc.get("allowPrivilegedContainer") is not True:
            yield _needs(container, "privileged", "needs allowPrivilegedContainer", "allowPrivilegedContainer")
        extra = set() if "*" in allowed else set(container.added) - {*allowed, *texts(scc, "defaultAddCapabilities")}
        if extra:
            reason = f"{', '.join(sorted(extra))} is not in allowedCapabilities"
            yield _needs(container, "capabilities.add", reason, "allowedCapabilities")
        for key, strict in ("allowPrivilegeEscalation", False), ("readOnlyRootFilesystem", True):
            if scc.get(key) is strict and container.context.get(key) is (not strict):
                yield _needs(container, key, f"must be {str(strict).lower()}, as in the SCC", key)


def _needs(container: Container, key: str, reason: str, field: str) -> Violation:
    return Violation(f"{container.path}.{key}", reason, field)


def _volumes(pod: Obj, scc: Obj, release: str | None) -> Iterator[Violation]:
    drivers = [str(entry.get("driver")) for entry in entries(scc, "allowedFlexVolumes")]
    for path, kind, source in volumes(pod, release):
        if allows_volume(scc, kind):
            if kind == "flexVolume" and drivers and str(source.get("driver")) not in drivers:
                reason = f"{source.get('driver')} is not in allowedFlexVolumes"
                yield Violation(f"{path}.driver", reason, "allowedFlexVolumes")
        elif kind == "hostPath":
            yield Violation(path, "hostPath needs allowHostDirVolumePlugin", "allowHostDirVolumePlugin")
        elif not (kind == "projected" and allows_volume(scc, "secret") and is_token(source)):
            token = ", for the service account's token," if source.get("sources") and is_token(source) else ""
            yield Violation(path, f"{kind}{token} is not in volumes", "volumes")


def _sysctls(pod: Obj, scc: Obj, release: str | None) -> Iterator[Violation]:
    for at, name in pods.sysctls(pod):
        forbidden, allowed = (
            any(matches_sysctl(pattern, name) for pattern in texts(scc, field))
            for field in ("forbiddenSysctls", "allowedUnsafeSysctls")
        )
        if forbidden:
            yield Violation(f"sysctls[{at}]", f"{name} is in forbiddenSysctls", "forbiddenSysctls")
        elif not allowed and not is_safe_sysctl(name, release):
            yield Violation(f"sysctls[{at}]", f"{name} is not in allowedUnsafeSysctls", "allowedUnsafeSysctls")
