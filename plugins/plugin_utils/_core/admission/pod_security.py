"""The Pod Security Standards, as Kubernetes 1.34 enforces them, with the rules of earlier policy versions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from ..model.objects import Obj, dig, mapping
from . import pods
from .pods import Container, Violation

Level = Literal["restricted", "baseline", "privileged"]
LEVELS: tuple[Level, ...] = ("restricted", "baseline", "privileged")
LATEST = 34

_CAPABILITIES = {"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"}
_CAPABILITIES |= {"SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"}
_VOLUMES = {"configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim"}
_VOLUMES |= {"projected", "secret"}
_SELINUX_TYPES = {"container_t": 0, "container_init_t": 0, "container_kvm_t": 0, "container_engine_t": 31}
_CONFINED = ("RuntimeDefault", "Localhost")
_APPARMOR = "container.apparmor.security.beta.kubernetes.io/"
_HANDLERS = ("livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop")


def violations(pod_template: Obj, level: str, version: str = "latest") -> list[Violation]:
    """Returns why a namespace at this level refuses the pod.

    Like the API server, it takes an unknown level as restricted.
    """
    if level == "privileged":
        return []
    pod, minor = mapping(pod_template, "spec"), minor_of(version)
    containers = pods.containers(pod)
    found = [
        *_baseline_pod(pod, mapping(pod_template, "metadata", "annotations"), minor),
        *(violation for container in containers for violation in _baseline_container(pod, container, minor)),
        *(violation for prefix, context in _contexts(pod, containers) for violation in _labels(prefix, context, minor)),
    ]
    if level != "baseline":  # where both levels refuse a field, the stricter reason replaces the other
        found += _restricted(pod, containers, minor)
    return list({violation.path: violation for violation in found}.values())


def least_level(pod_template: Obj, version: str = "latest") -> Level:
    """Returns the strictest Pod Security level that admits the pod."""
    return next(level for level in LEVELS if not violations(pod_template, level, version))


def minor_of(version: str) -> int:
    """Returns the minor number of a policy version such as v1.25. Anything else counts as the latest."""
    found = re.fullmatch(r"v1\.(0|[1-9][0-9]{0,8})", version)
    return min(int(found[1]), LATEST) if found else LATEST


def _contexts(pod: Obj, containers: list[Container]) -> list[tuple[str, Obj]]:
    return [("", mapping(pod, "securityContext")), *((f"{one.path}.", one.context) for one in containers)]


def _baseline_pod(pod: Obj, annotations: Obj, minor: int) -> Iterator[Violation]:
    for key in pods.HOST_NAMESPACES:
        if pod.get(key) is True:
            yield Violation(key, "must not be true", "hostNamespaces")
    for at, volume in pods.indexed(pod, "volumes"):
        if volume.get("hostPath") is not None:
            yield Violation(f"volumes[{at}]", "hostPath is not allowed", "hostPathVolumes")
    for at, name in pods.sysctls(pod):
        if name not in pods.SAFE_SYSCTLS or minor < pods.SAFE_SYSCTLS[name][0]:
            yield Violation(f"sysctls[{at}]", f"{name} is not allowed", "sysctls")
    # Policies before 1.19 read seccomp from annotations, and later ones only from fields.
    seccomp = [pods.POD_SECCOMP, *(f"{pods.CONTAINER_SECCOMP}{one.spec.get('name')}" for one in pods.containers(pod))]
    for key, value in annotations.items():
        profile = str(value or "")
        if profile == "runtime/default" or profile.startswith("localhost/"):
            continue
        if str(key).startswith(_APPARMOR) and profile:
            yield Violation(f"annotations[{key}]", f"{profile} is not allowed", "appArmorProfile")
        elif minor < 19 and key in seccomp and profile != "docker/default":
            yield Violation(f"annotations[{key}]", f"{profile} is not allowed", "seccompProfile")


def _baseline_container(pod: Obj, container: Container, minor: int) -> Iterator[Violation]:
    path = container.path
    if container.context.get("privileged") is True:
        yield Violation(f"{path}.privileged", "must not be true", "privileged")
    if extra := set(container.added) - _CAPABILITIES:
        yield Violation(f"{path}.capabilities.add", f"{', '.join(sorted(extra))} is not allowed", "capabilities")
    if ports := pods.host_ports(pod, container):
        yield Violation(f"{path}.hostPort", f"{', '.join(map(str, dict.fromkeys(ports)))} is not allowed", "hostPorts")
    if container.context.get("procMount") not in (None, "Default"):
        yield Violation(f"{path}.procMount", "must be Default", "procMount")
    for handler in _HANDLERS if minor >= 34 else ():
        for action in ("httpGet", "tcpSocket"):
            if dig(container.spec, *handler.split("."), action, "host"):
                yield Violation(f"{path}.{handler}.{action}.host", "must be unset", "hostProbesAndHostLifecycle")


def _labels(prefix: str, context: Obj, minor: int) -> Iterator[Violation]:
    """Applies the baseline rules that read the pod's and a container's securityContext alike."""
    if dig(context, "windowsOptions", "hostProcess") is True:
        yield Violation(f"{prefix}windowsOptions.hostProcess", "must not be true", "windowsHostProcess")
    for key in ("appArmorProfile", "seccompProfile") if minor >= 19 else ("appArmorProfile",):
        if context.get(key) is not None and dig(context, key, "type") not in _CONFINED:
            yield Violation(f"{prefix}{key}", "must be RuntimeDefault or Localhost", key)
    for key in ("user", "role", "type"):
        value = str(dig(context, "seLinuxOptions", key) or "")
        if value and (key != "type" or minor < _SELINUX_TYPES.get(value, LATEST + 1)):
            yield Violation(f"{prefix}seLinuxOptions.{key}", f"{value} is not allowed", "seLinuxOptions")


def _restricted(pod: Obj, containers: list[Container], minor: int) -> Iterator[Violation]:
    for at, volume in pods.indexed(pod, "volumes"):
        if (kind := pods.volume_source(volume)) not in _VOLUMES:
            yield Violation(f"volumes[{at}]", f"{kind} is not allowed", "restrictedVolumes")
    for prefix, context in _contexts(pod, containers):
        if context.get("runAsNonRoot") is False:
            yield Violation(f"{prefix}runAsNonRoot", "must be true", "runAsNonRoot")
        if minor >= 23 and pods.number(context.get("runAsUser")) == 0:
            yield Violation(f"{prefix}runAsUser", "must not be 0", "runAsUser")
    windows = minor >= 25 and dig(pod, "os", "name") == "windows"
    for container in containers:
        path = container.path
        if container.effective("runAsNonRoot") is None:
            yield Violation(f"{path}.runAsNonRoot", "must be true", "runAsNonRoot")
        if windows:
            continue
        if minor >= 8 and container.context.get("allowPrivilegeEscalation") is not False:
            yield Violation(f"{path}.allowPrivilegeEscalation", "must be false", "allowPrivilegeEscalation")
        if minor >= 19 and container.effective("seccompProfile") is None:
            yield Violation(f"{path}.seccompProfile", "must be RuntimeDefault or Localhost", "seccompProfile")
        if minor >= 22 and "ALL" not in container.dropped:
            yield Violation(f"{path}.capabilities.drop", "must include ALL", "capabilities")
        if minor >= 22 and (extra := set(container.added) - {"NET_BIND_SERVICE"}):
            yield Violation(f"{path}.capabilities.add", f"{', '.join(sorted(extra))} is not allowed", "capabilities")
