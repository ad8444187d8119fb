"""Reads a pod spec as admission sees it: after the API server's defaults, and past nulls and wrong types."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..model.objects import Obj, dig, entries, mapping, texts

HOST_NAMESPACES = {"hostNetwork": "allowHostNetwork", "hostPID": "allowHostPID", "hostIPC": "allowHostIPC"}
POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod"
CONTAINER_SECCOMP = "container.seccomp.security.alpha.kubernetes.io/"

# Each safe sysctl, with the minor version of Kubernetes from which Pod Security allows it,
# and that of OpenShift 4 from which an SCC does.
SAFE_SYSCTLS = {"kernel.shm_rmid_forced": (0, 0)} | {
    f"net.ipv4.{name}": since
    for since, names in {
        (0, 0): "ip_local_port_range tcp_syncookies ping_group_range ip_unprivileged_port_start",
        (27, 21): "ip_local_reserved_ports",
        (29, 16): "tcp_keepalive_time tcp_keepalive_intvl tcp_keepalive_probes tcp_fin_timeout",
        (32, 21): "tcp_rmem tcp_wmem",
    }.items()
    for name in names.split()
}


class Violation(NamedTuple):
    """One reason for which admission refuses a pod."""

    path: str  # in the pod, without `spec.` and `securityContext.`
    reason: str
    field: str  # the SCC's field, or the Pod Security rule, that refuses

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


def violations_text(violations: list[Violation]) -> str:
    """Lists violations on one line, with the paths that fail for the same reason put together."""
    paths: dict[str, list[str]] = {}
    for violation in violations:
        paths.setdefault(violation.reason, []).append(violation.path)
    return "; ".join(f"{', '.join(found)}: {reason}" for reason, found in paths.items())


class Container(NamedTuple):
    """A container, with the pod's security context that it inherits from."""

    path: str
    spec: Obj
    context: Obj  # its own securityContext
    pod_context: Obj

    def effective(self, key: str) -> Any:
        """Returns a security setting of the container, or else the pod's."""
        own = self.context.get(key)
        return self.pod_context.get(key) if own is None else own

    @property
    def uid(self) -> int | None:
        return number(self.effective("runAsUser"))

    @property
    def added(self) -> list[str]:
        return texts(self.context, "capabilities", "add")

    @property
    def dropped(self) -> list[str]:
        return texts(self.context, "capabilities", "drop")

    @property
    def always_escalates(self) -> bool:
        """Whether Kubernetes refuses `allowPrivilegeEscalation: false` on it. It knows only this spelling."""
        return self.context.get("privileged") is True or "CAP_SYS_ADMIN" in self.added


def number(value: Any) -> int | None:
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def indexed(value: Any, *path: str) -> list[tuple[int, Obj]]:
    """Returns the mappings of a list, at the positions where their author wrote them."""
    found = dig(value, *path)
    return [(at, item) for at, item in enumerate(found) if isinstance(item, dict)] if isinstance(found, list) else []


def containers(pod: Obj) -> list[Container]:
    shared = mapping(pod, "securityContext")
    return [
        Container(f"{key}[{at}]", spec, mapping(spec, "securityContext"), shared)
        for key in ("initContainers", "containers", "ephemeralContainers")
        for at, spec in indexed(pod, key)
    ]


def host_ports(pod: Obj, container: Container) -> list[int]:
    on_host = pod.get("hostNetwork") is True
    ports = (
        number(port.get("hostPort")) or (number(port.get("containerPort")) if on_host else None)
        for port in entries(container.spec, "ports")
    )
    return [port for port in ports if port]


def volume_source(volume: Obj) -> str:
    return next((str(key) for key, source in volume.items() if key != "name" and source is not None), "emptyDir")


def sysctls(pod: Obj) -> list[tuple[int, str]]:
    return [(at, str(entry.get("name") or "")) for at, entry in indexed(pod, "securityContext", "sysctls")]
