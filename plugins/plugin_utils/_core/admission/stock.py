"""What the SCCs that come with OpenShift allow, for when the cluster's own are unknown."""

from __future__ import annotations

from ..model.namespaces import SCC_KIND, since
from ..model.objects import Obj, new_object

EVERYONE = "system:authenticated"

_ANY = {"type": "RunAsAny"}
_OWN = {"type": "MustRunAs"}
_HOST_NETWORK: Obj = {"allowHostNetwork": True, "allowHostPorts": True}
_HOST: Obj = _HOST_NETWORK | {"allowHostPID": True, "allowHostIPC": True, "allowHostDirVolumePlugin": True}
_ANY_UID: Obj = {"runAsUser": _ANY, "fsGroup": _ANY, "requiredDropCapabilities": ["MKNOD"]}
_HOST_MOUNT: Obj = _ANY_UID | {"allowHostDirVolumePlugin": True, "volumes": ["nfs"]}
_NON_ROOT: Obj = {"runAsUser": {"type": "MustRunAsNonRoot"}, "fsGroup": _ANY}
_V2: Obj = {
    "allowPrivilegeEscalation": False,
    "allowedCapabilities": ["NET_BIND_SERVICE"],
    "requiredDropCapabilities": ["ALL"],
    "seccompProfiles": ["runtime/default"],
}


def _user_namespace(first: int) -> Obj:
    groups = _OWN | {"ranges": [{"min": first, "max": 65534}]}
    users = {"type": "MustRunAsRange", "uidRangeMin": first, "uidRangeMax": 65534}
    return {
        "userNamespaceLevel": "RequirePodLevel",
        "runAsUser": users,
        "fsGroup": groups,
        "supplementalGroups": groups,
    }


_RESTRICTED: Obj = {
    "requiredDropCapabilities": ["KILL", "MKNOD", "SETUID", "SETGID"],
    "runAsUser": {"type": "MustRunAsRange"},
    "seLinuxContext": _OWN,
    "fsGroup": _OWN,
}
_NESTED: Obj = {
    "allowedCapabilities": ["SETUID", "SETGID"],
    "requiredDropCapabilities": [],
    "seccompProfiles": ["*"],
    "seLinuxContext": _OWN | {"seLinuxOptions": {"type": "container_engine_t"}},
}
_PRIVILEGED: Obj = {
    **{field: ["*"] for field in ("allowedCapabilities", "allowedUnsafeSysctls", "seccompProfiles", "volumes")},
    "allowPrivilegedContainer": True,
    "requiredDropCapabilities": [],
    "seLinuxContext": _ANY,
}
# Name -> the first 4.x release that has it (0: 3.x too), and how it differs from `restricted`.
_STOCK: dict[str, tuple[int, Obj]] = {
    "restricted": (0, {}),
    "restricted-v2": (11, _V2),
    "restricted-v3": (20, _V2 | _user_namespace(1000)),
    "nested-container": (20, _NESTED | _user_namespace(0)),
    "nonroot": (0, _NON_ROOT),
    "nonroot-v2": (11, _NON_ROOT | _V2),
    "anyuid": (0, _ANY_UID | {"priority": 10}),
    "hostmount-anyuid": (0, _HOST_MOUNT),
    "hostmount-anyuid-v2": (17, _HOST_MOUNT | {"seLinuxContext": _ANY}),
    "hostnetwork": (0, _HOST_NETWORK | {"supplementalGroups": _OWN}),
    "hostnetwork-v2": (11, _HOST_NETWORK | _V2 | {"supplementalGroups": _OWN}),
    "hostaccess": (0, _HOST),
    "privileged": (0, _HOST | _ANY_UID | _PRIVILEGED),
}
STOCK_NAMES = frozenset(_STOCK)
IN_EVERY_RELEASE = frozenset(name for name, (first, _) in _STOCK.items() if not first)
# Open to everyone through a ClusterRoleBinding that the platform keeps in place.
BOUND_TO_EVERYONE = ("restricted-v2", "restricted-v3")


def stock_sccs(release: str | None) -> dict[str, Obj]:
    """Returns the SCCs that come with a release, by name. They share their parts, so change only a copy."""
    volumes = ["configMap", "downwardAPI", "emptyDir", "persistentVolumeClaim", "projected", "secret"]
    volumes += [kind for kind, minor in (("ephemeral", 12), ("csi", 13), ("image", 20)) if since(release, 4, minor)]
    sccs = {
        name: new_object("security.openshift.io/v1", SCC_KIND, name, **_RESTRICTED)
        | fields
        | {"volumes": volumes + fields.get("volumes", [])}
        for name, (first, fields) in _STOCK.items()
        if not first or since(release, 4, first)
    }
    if not since(release, 4, 11):
        sccs["restricted"]["groups"] = [EVERYONE]
    return sccs
