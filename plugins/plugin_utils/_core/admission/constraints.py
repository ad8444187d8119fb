"""The SCC object itself: its defaults, its validity and its place in admission's order."""

from __future__ import annotations

from collections.abc import Iterator

from ..model.objects import Obj, dig, entries, mapping, name_of, texts
from .pods import number

_SCORES = {"RunAsAny": 40_000, "MustRunAsNonRoot": 30_000, "MustRunAsRange": 20_000, "MustRunAs": 10_000}
_PLAIN_VOLUMES = {"secret", "configMap", "emptyDir", "downwardAPI", "projected", "none"}
_TWO_WAYS = ("MustRunAs", "RunAsAny")


def strategy(scc: Obj, field: str) -> str:
    """Returns the type of one of an SCC's strategies, such as runAsUser."""
    return str(dig(scc, field, "type") or ("RunAsAny" if field in ("fsGroup", "supplementalGroups") else ""))


def allows_volume(scc: Obj, kind: str) -> bool:
    if kind == "hostPath":  # the flag overrules the list, both ways
        return scc.get("allowHostDirVolumePlugin") is True
    listed = scc.get("volumes")
    return not isinstance(listed, list) or "*" in listed or kind in listed


def matches_sysctl(pattern: str, name: str) -> bool:
    return name.startswith(pattern[:-1]) if pattern.endswith("*") else name == pattern


def rank(scc: Obj) -> tuple[int, int, str]:
    """Returns the key that sorts SCCs into the order in which admission tries them.

    The weights are those of OpenShift 4.9 and later.
    """
    flags = {"allowPrivilegedContainer": 1_600_000, "allowHostPorts": 800_000, "allowHostNetwork": 400_000}
    score = sum(points for flag, points in flags.items() if scc.get(flag) is True)
    if allows_volume(scc, "hostPath"):
        score += 200_000
    elif allows_volume(scc, "*") or set(texts(scc, "volumes")) - _PLAIN_VOLUMES - {"hostPath"}:
        score += 100_000
    score += sum(_SCORES.get(strategy(scc, field), 0) for field in ("runAsUser", "seLinuxContext"))
    allowed, dropped = (
        [name.upper() for name in texts(scc, field)] for field in ("allowedCapabilities", "requiredDropCapabilities")
    )
    capabilities = 5000 + 300 * len(texts(scc, "defaultAddCapabilities"))
    capabilities += 4000 if "*" in allowed or "ALL" in allowed else 10 * len(allowed)
    capabilities -= 3000 if "ALL" in dropped else 50 * len(dropped)
    return -(number(scc.get("priority")) or 0), score + min(max(capabilities, 0), 9999), name_of(scc)


def fault_that_breaks_admission(scc: Obj) -> tuple[str, str] | None:
    """Returns a fault and its fix, where the API server stores the SCC and admission then cannot prepare it."""
    user, kind = mapping(scc, "runAsUser"), strategy(scc, "runAsUser")
    if kind == "MustRunAs" and number(user.get("uid")) is None:
        return "runAsUser is MustRunAs with no uid", "set runAsUser.uid, or make runAsUser.type MustRunAsRange"
    low, high = number(user.get("uidRangeMin")), number(user.get("uidRangeMax"))
    if kind == "MustRunAsRange" and (low is None) != (high is None):
        return "runAsUser is MustRunAsRange with one bound", "set both uidRangeMin and uidRangeMax, or neither"
    return None


def faults(scc: Obj) -> Iterator[tuple[str, str]]:
    """Yields each reason for which the API server would refuse the SCC, with its fix."""
    for field in ("runAsUser", "seLinuxContext", "fsGroup", "supplementalGroups"):
        valid = tuple(_SCORES) if field == "runAsUser" else _TWO_WAYS
        if (kind := strategy(scc, field)) not in valid:
            yield f"{field}.type is {kind or 'missing'}", f"set {field}.type to one of {', '.join(valid)}"
    for field, value in scc.items():
        is_flag = str(field).startswith(("allowHost", "allowPrivilege", "defaultAllow", "readOnly"))
        is_list = str(field).endswith(("Capabilities", "Sysctls", "olumes", "Profiles", "users", "groups"))
        if value is not None and is_flag and not isinstance(value, bool):
            yield f"{field} is {value!r}", f"set {field} to true or false, without quotes"
        if value is not None and is_list and not isinstance(value, list):
            yield f"{field} is {value!r}", f"make {field} a list"
    for field, value in ("priority", scc.get("priority")), ("runAsUser.uid", dig(scc, "runAsUser", "uid")):
        if (number(value) or 0) < 0:
            yield f"{field} is negative", f"set {field} to 0 or more"
    for field in ("fsGroup", "supplementalGroups"):
        for low, high in group_ranges(scc, field):
            if not 0 <= low <= high:
                yield f"{field} has the range {low} to {high}", f"give each range of {field} 0 <= min <= max"
    allowed, dropped = texts(scc, "allowedCapabilities"), texts(scc, "requiredDropCapabilities")
    if both := sorted(set(dropped) & {*allowed, *texts(scc, "defaultAddCapabilities")}):
        yield f"{', '.join(both)} is both granted and dropped", "take it out of requiredDropCapabilities"
    if "*" in allowed and dropped:
        yield "it allows every capability and also drops some", "empty requiredDropCapabilities"
    if scc.get("defaultAllowPrivilegeEscalation") is True and scc.get("allowPrivilegeEscalation") is False:
        yield "privilege escalation is both the default and forbidden", "remove defaultAllowPrivilegeEscalation"
    volumes = set(texts(scc, "volumes")) - {"hostPath"}
    if "none" in volumes and (len(volumes) > 1 or allows_volume(scc, "hostPath")):
        yield "volumes has none beside other types", "take none out of volumes"
    if entries(scc, "allowedFlexVolumes") and not allows_volume(scc, "flexVolume"):
        yield "allowedFlexVolumes is set but flex volumes are not allowed", "add flexVolume to volumes"
    unsafe, forbidden = texts(scc, "allowedUnsafeSysctls"), texts(scc, "forbiddenSysctls")
    for field, patterns in ("allowedUnsafeSysctls", unsafe), ("forbiddenSysctls", forbidden):
        if "*" in patterns and len(patterns) > 1:
            yield f"{field} has * beside other entries", f"keep either * or the other entries of {field}"
    for one in unsafe:
        for other in forbidden:
            if matches_sysctl(one, other) or matches_sysctl(other, one):
                yield f"allowed sysctl {one} overlaps forbidden {other}", "remove one of the two"


def group_ranges(scc: Obj, field: str) -> list[tuple[int, int]]:
    return [(number(span.get("min")) or 0, number(span.get("max")) or 0) for span in entries(scc, field, "ranges")]
