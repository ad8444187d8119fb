"""Builds the narrowest SCC that admits a pod."""

from __future__ import annotations

from ..model.namespaces import SCC_KIND, since
from ..model.objects import Obj, dig, mapping, new_object
from . import pods
from . import scc as rules
from .pods import Container, number

_ANY = {"type": "RunAsAny"}
_FROM_NAMESPACE = {
    "runAsUser": "MustRunAsRange",
    "seLinuxContext": "MustRunAs",
    "fsGroup": "MustRunAs",
    "supplementalGroups": "MustRunAs",
}


def least_scc(
    pod_spec: Obj,
    name: str,
    namespace_annotations: Obj | None = None,
    *,
    keep_image_user: bool = False,
    pod_annotations: Obj | None = None,
    release: str | None = None,
) -> Obj:
    """Returns an SCC that is granted to nobody yet.

    It holds in any namespace, unless it is given one's ID ranges: then it pins no id that they allow anyway.
    An SCC that constrains the user also picks one for a container that names none. `keep_image_user` prevents that,
    and leaves a container that may run as root its default capabilities.
    """
    pod = mapping(pod_spec)
    containers = pods.containers(pod)
    added = sorted({capability for container in containers for capability in container.added})
    profiles = {profile for _, profile in rules.seccomp_profiles(pod, pod_annotations)}
    scc = new_object("security.openshift.io/v1", SCC_KIND, name) | {
        "priority": None,
        **{flag: pod.get(key) is True for key, flag in pods.HOST_NAMESPACES.items()},
        "allowHostPorts": any(pods.host_ports(pod, container) for container in containers),
        "allowPrivilegedContainer": any(container.context.get("privileged") is True for container in containers),
        "allowPrivilegeEscalation": any(
            container.always_escalates or container.context.get("allowPrivilegeEscalation") is True
            for container in containers
        ),
        "readOnlyRootFilesystem": bool(containers)
        and all(container.context.get("readOnlyRootFilesystem") is True for container in containers),
        "allowedCapabilities": added,
        "defaultAddCapabilities": [],
        "requiredDropCapabilities": _drops(containers, added, keep_image_user),
        "runAsUser": _user(containers, keep_image_user),
        "seLinuxContext": _selinux(pod, containers),
        **_groups(pod),
        # The first profile becomes the default of containers that name none, so the safest leads.
        "seccompProfiles": sorted(profiles, key=lambda profile: (profile != "runtime/default", profile)),
        **_volumes(pod, release),
    }
    if unsafe := {sysctl for _, sysctl in pods.sysctls(pod) if not rules.is_safe_sysctl(sysctl, release)}:
        scc["allowedUnsafeSysctls"] = sorted(unsafe)
    if pod.get("hostUsers") is False and since(release, 4, 18):
        scc["userNamespaceLevel"] = "RequirePodLevel"
    if rules.UID_RANGE in mapping(namespace_annotations):
        for field, kind in _FROM_NAMESPACE.items():
            if field == "runAsUser" and keep_image_user and any(container.uid is None for container in containers):
                continue
            trial = scc | {field: {"type": kind}}
            if not rules.violations(pod, trial, namespace_annotations, pod_annotations, release=release):
                scc = trial
    return scc


def _user(containers: list[Container], keep_image_user: bool) -> Obj:
    uids = sorted({container.uid for container in containers if container.uid is not None})
    unset = any(container.uid is None for container in containers)
    if unset and keep_image_user:
        return {"type": "MustRunAsNonRoot"} if all(map(_is_never_root, containers)) else dict(_ANY)
    if not uids:
        return {"type": "MustRunAsRange"}
    if unset and uids[0] == 0:  # a range from 0 would make the other containers root
        return dict(_ANY)
    if len(uids) == 1:
        return {"type": "MustRunAs", "uid": uids[0]}
    return {"type": "MustRunAsRange", "uidRangeMin": uids[0], "uidRangeMax": uids[-1]}


def _is_never_root(container: Container) -> bool:
    non_root = container.effective("runAsNonRoot")
    return non_root is True if container.uid is None else container.uid > 0 and non_root is not False


def _drops(containers: list[Container], added: list[str], keep_image_user: bool) -> list[str]:
    drops = {"ALL"}
    if keep_image_user:
        own = [set(one.dropped) for one in containers if "ALL" not in one.dropped and not _is_never_root(one)]
        drops = set.intersection(*own) if own else drops
    # An SCC that drops what it allows is invalid.
    return [] if "*" in added else sorted(drops - set(added))


def _selinux(pod: Obj, containers: list[Container]) -> Obj:
    labels = [label for _, label in rules.selinux_labels(pod)]
    if not labels:
        return {"type": "MustRunAs"}
    # MustRunAs always demands a level, and hands its type to every container that names none.
    spreads = len(labels[0]) > 1 and any(container.effective("seLinuxOptions") is None for container in containers)
    if "level" not in labels[0] or spreads or any(label != labels[0] for label in labels):
        return dict(_ANY)
    return {"type": "MustRunAs", "seLinuxOptions": labels[0]}


def _groups(pod: Obj) -> Obj:
    listed = dig(pod, "securityContext", "supplementalGroups")
    wanted = {
        "fsGroup": [dig(pod, "securityContext", "fsGroup")],
        "supplementalGroups": listed if isinstance(listed, list) else [],
    }
    fields: Obj = {}
    for field, values in wanted.items():
        ranges = [{"min": one, "max": one} for one in sorted({one for one in values if number(one) is not None})]
        fields[field] = {"type": "MustRunAs", "ranges": ranges} if ranges else {"type": "MustRunAs"}
    return fields | {"supplementalGroups": dict(_ANY)} if listed == [] else fields


def _volumes(pod: Obj, release: str | None) -> Obj:
    volumes = [(kind, source) for _, kind, source in rules.volumes(pod, release)]
    kinds = {kind for kind, _ in volumes}
    if "secret" in kinds and all(rules.is_token(source) for kind, source in volumes if kind == "projected"):
        kinds.discard("projected")
    fields: Obj = {"allowHostDirVolumePlugin": "hostPath" in kinds, "volumes": sorted(kinds) or ["none"]}
    if drivers := {str(source.get("driver")) for kind, source in volumes if kind == "flexVolume"}:
        fields["allowedFlexVolumes"] = [{"driver": driver} for driver in sorted(drivers)]
    return fields
