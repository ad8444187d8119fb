"""port-privileged: a port below 1024, in the host's network, that the container's user and capabilities cannot bind.

A port below 1024 takes the capability `NET_BIND_SERVICE`. Root has it unless it is dropped. Any other user gets it only
from a file capability on the binary: `capabilities.add` and `privileged` do not help. On OpenShift berth judges the pod
after its SCC has chosen the user and dropped capabilities.

The container, and severity:
- drops the capability, or drops `ALL` and does not add it: error
- is not root, and the catalogue of programs says that its binary has no file capability: error
- is not root, and berth does not know its binary: warning
- is a router with `allowPrivilegeEscalation: false`, as under `hostnetwork-v2`: error

A port that is only declared gives a warning at most. Pods that are ready with the same image, rights and ports end the
finding. berth does not read `net.ipv4.ip_unprivileged_port_start`: waive the check where the nodes lower it.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..admission import pods
from ..admission.decision import Admission
from ..model.findings import Finding, PerPort, Severity, port_finding
from ..model.namespaces import Namespaces
from ..model.objects import Obj, dig, pod_path
from ..model.sockets import FIRST_UNPRIVILEGED, SEEN_ON_A_HOST, Claim
from ..model.wording import show
from ..model.workload import Workload
from ..placement.advice import how_to_set
from ..sockets.pod_ports import lasting_containers
from ..sockets.recognition import program_of
from ..sockets.router_sockets import router_container
from .check_input import CheckInput, Results

_CAPABILITY = "NET_BIND_SERVICE"
_ROUTER_USER = 1001


class BindObstacle(NamedTuple):
    """Why a container cannot bind a low port."""

    cause: str
    context: Obj  # the change to the container's securityContext that removes it
    certain: bool = True


def run(given: CheckInput) -> Results:
    plan, existing = given.plan, given.site.existing
    namespaces = Namespaces(given.admission_objects, existing)
    admission = cache(lambda: Admission(plan.objects, existing, plan.release))
    for workload in given.workloads:
        low = [claim for claim in workload.claims if claim.bound and claim.socket.port < FIRST_UNPRIVILEGED]
        low = [claim for claim in low if not claim.source.startswith(SEEN_ON_A_HOST)]
        if not (low and workload.host_network) or workload.kind == "IngressController" or _is_windows(workload):
            continue
        if _is_seen_to_work(workload, low, given):
            continue
        pod, scc = workload.pod, ""
        namespace = namespaces[workload.namespace]
        if given.run == "plan" and plan.platform == "openshift" and not namespace.skips_sccs:
            # The SCC chooses the user and drops capabilities. A pod that none admits is the scc check's to report.
            decision = admission().judge(workload, namespace)
            if decision.admitted and (filled := admission().filled_in(workload, namespace)):
                pod, scc = filled, decision.scc
        yield from _findings(workload, pod, scc, low, given)


def obstacle_of(
    container: pods.Container, has_file_capability: bool | None, image_user: int | None, *, is_child: bool = False
) -> BindObstacle | None:
    """Returns why the container cannot bind a low port, or None.

    `is_child`: the binary is started by one without the capability.
    """
    uid = image_user if container.uid is None else container.uid
    is_root = not uid and container.effective("runAsNonRoot") is not True
    kept = [name for name in container.dropped if name.upper() != _CAPABILITY]
    added = list(dict.fromkeys([*container.added, _CAPABILITY]))
    capable = {} if _may_have_capability(container) else {"capabilities": {"add": added, "drop": kept}}
    if not is_root and not has_file_capability:
        user = f"user {uid}" if uid else "a user other than root"
        lack = "which its binary lacks" if has_file_capability is False else "and berth knows of none on its binary"
        cause = f"runs as {user}, but low ports need root or a file capability, {lack}"
        return BindObstacle(
            cause, {"runAsUser": 0, "runAsNonRoot": False, **capable}, bool(capable) or has_file_capability is False
        )
    is_locked = is_child and not is_root and container.context.get("allowPrivilegeEscalation") is False
    if capable:
        escalation = {"allowPrivilegeEscalation": True} if is_locked else {}
        return BindObstacle(f"drops the capability {_CAPABILITY}, which even root needs", capable | escalation)
    if is_locked:
        cause = "has allowPrivilegeEscalation: false, which makes the kernel ignore the file capability of its binary"
        return BindObstacle(cause, {"allowPrivilegeEscalation": True})
    return None


def _may_have_capability(container: pods.Container) -> bool:
    """Tells whether the container may have NET_BIND_SERVICE.

    The runtime's defaults have it. Dropping ALL comes first, then what is added, then what is dropped by name.
    """
    added, dropped = ({name.upper() for name in names} for names in (container.added, container.dropped))
    is_kept = _CAPABILITY not in dropped and (_CAPABILITY in added or "ALL" not in dropped)
    return is_kept or container.context.get("privileged") is True


def _is_windows(workload: Workload) -> bool:
    return "windows" in (dig(workload.pod, "os", "name"), workload.selector.get("kubernetes.io/os"))


def _is_seen_to_work(workload: Workload, low: list[Claim], given: CheckInput) -> bool:
    """Tells whether ready pods have these ports, images and rights already, as on nodes that allow low ports to all."""

    def rights(one: Workload) -> list[object]:
        return [(each.spec.get("image"), each.context, each.pod_context) for each in pods.containers(one.pod)]

    versions = given.placer.pods.get(workload.identity, [])
    statuses = [status for version in versions for status in dig(version.sample, "status", "containerStatuses") or ()]
    if not statuses or not all(dig(status, "ready") is True for status in statuses):
        return False
    return any(
        rights(old) == rights(workload) and {claim.socket for claim in low} <= {claim.socket for claim in old.claims}
        for old in given.plan.running
        if old.identity == workload.identity
    )


def _findings(workload: Workload, pod: Obj, scc: str, low: list[Claim], given: CheckInput) -> Iterator[Finding]:
    lasting = lasting_containers(pod)
    router = router_container(lasting)
    for container in (one for one in pods.containers(pod) if one.spec in lasting):
        name = container.spec.get("name")
        claims = [claim for claim in low if claim.container == name or (not claim.container and len(lasting) == 1)]
        if not claims:
            continue
        if container.spec is router:
            obstacle = obstacle_of(container, True, _ROUTER_USER, is_child=True)
        else:
            program = program_of(container.spec, workload.surroundings.programs)
            obstacle = obstacle_of(container, program and program.low_ports, program and program.user)
        if obstacle:
            yield from _per_port(workload, container, claims, obstacle, scc, given)


def _per_port(
    workload: Workload,
    container: pods.Container,
    claims: list[Claim],
    obstacle: BindObstacle,
    scc: str,
    given: CheckInput,
) -> Iterator[Finding]:
    # A port that is only declared may be one that nothing opens.
    certain = obstacle.certain and not all(claim.source.startswith("containerPort") for claim in claims)
    subject = f"{workload.key} {'cannot' if certain else 'may be unable to'} bind"
    verdict = f": {f'under SCC {scc}, ' if scc else ''}container {container.spec.get('name')} {obstacle.cause}"
    if workload.where:
        change = how_to_set(workload, f"{pod_path(workload.kind)}.{container.path}.securityContext", obstacle.context)
    else:
        change = f"give its securityContext {show(obstacle.context)}."
    advice = f"To let it, {'grant it an SCC that allows the change, and ' if scc else ''}{change}"
    other = "Or use ports from 1024 up. If the nodes lower net.ipv4.ip_unprivileged_port_start, waive port-privileged."
    severity: Severity = "error" if certain else "warning"
    names = given.site.fleet.names(workload.nodes)
    for socket in dict.fromkeys(claim.socket for claim in claims):
        parts = PerPort(subject, str(socket), verdict, advice, other)
        yield port_finding("port-privileged", severity, workload.where, workload.key, socket.port, parts, names)
