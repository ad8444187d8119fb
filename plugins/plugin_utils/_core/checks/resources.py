"""resources: pods that find no CPU, memory or pod's place on their nodes, given what runs there and its priority.

berth adds up each pod's requests as the scheduler does, and compares them with each node's allocatable CPU, memory and
pod count, less the pods that stay there. A pod may take the room of those with a lower priority. It needs Node and Pod
objects, and any PriorityClass that a pod names.

Case, and severity:
- A new pod fits in no order of scheduling, alone or beside the plan's others: error
- The live cluster lacks its PriorityClass: error
- The plan's other pods may take its room first: warning
- It fits only by preempting pods that run: info
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..model.findings import Finding, Severity, Skipped
from ..model.masks import union
from ..model.nodes import NodeSet
from ..model.objects import Obj, dig, name_of, pod_path
from ..model.record import Identity
from ..model.wording import listed
from ..model.workload import Workload
from ..placement.advice import how_to_set, keys_of
from ..placement.capacity import Capacity, ResourceShortage, WaitingPods, scarce_resources
from ..placement.placer import pods_namespace
from ..placement.pods import owner_identity
from ..placement.requests import RESOURCES, Amounts, Priorities, Priority, allocatable_of, in_words, request_of
from ..placement.versions import pods_waiting
from .check_input import CheckInput, Results

_SHOWN = 3


def run(given: CheckInput) -> Results:
    fleet, existing = given.site.fleet, given.site.existing
    workloads = [one for one in given.scheduled if pods_waiting(one) and (one.nodes or not fleet)]
    # Without nodes a DaemonSet wants no pod, which does not show that its pods find room.
    if not (workloads or (given.workloads and not fleet)):
        return
    stated = {name_of(node): allocatable_of(node) for node in existing.all("Node")}
    allocatable = {at: amounts for at, node in enumerate(fleet.nodes) if (amounts := stated.get(node.name))}
    if not allocatable:
        yield Skipped("resources", "no node's CPU and memory are known; they come from the cluster or berth_snapshot")
        return
    if not existing.knows("Pod"):
        yield Skipped("resources", "the pods that run are unknown, so the nodes were taken to be empty")
    samples = [version.sample for versions in given.placer.pods.values() for version in versions]
    priorities = Priorities(given.plan.objects, existing, samples)
    unknown = fleet.all & ~union(NodeSet(1 << at) for at in allocatable)
    needs = []
    for workload in workloads:
        if (priority := priorities.of(workload.pod)) is None:
            yield _unknown_class(workload, given)
        elif workload.nodes & unknown:
            yield Skipped("resources", f"the CPU and memory of {listed(fleet.names(unknown))} are unknown")
        elif need := _need_of(workload, priority, given):
            needs.append(need)
    if needs:
        capacity = Capacity(allocatable, _staying_pods(allocatable, priorities, given))
        yield from (_finding(lack, given) for lack in capacity.lacks(needs))


def _unknown_class(workload: Workload, given: CheckInput) -> Finding | Skipped:
    name, existing = workload.pod["priorityClassName"], given.site.existing
    # Every cluster has this class, so without it the list is not whole.
    if not (existing.live and existing.get("PriorityClass", "", "system-node-critical")):
        return Skipped("resources", f"the PriorityClass {name} of {workload.key} is unknown")
    cause = f"{workload.key} would get no pods: its PriorityClass {name} does not exist"
    fix = "Create that PriorityClass, or name one that `kubectl get priorityclass` lists."
    return Finding("resources", "error", workload.where, cause, fix, (workload.key,))


def _need_of(workload: Workload, priority: Priority, given: CheckInput) -> WaitingPods | None:
    """Returns what a workload's waiting pods need, or None.

    Pods that are too many for their nodes in any case are the placement check's to report.
    """
    is_apart = bool(given.placer.keys_apart(workload))
    nodes = workload.nodes & ~workload.running_on if is_apart else workload.nodes
    pods = min(pods_waiting(workload), nodes.bit_count()) if is_apart else pods_waiting(workload)
    return (
        WaitingPods(workload, request_of(workload.pod), priority, nodes, pods, 1 if is_apart else pods)
        if pods
        else None
    )


def _staying_pods(
    allocatable: Mapping[int, Amounts], priorities: Priorities, given: CheckInput
) -> Iterator[tuple[int, int, Amounts]]:
    existing = given.site.existing
    positions = {given.site.fleet.nodes[at].name: at for at in allocatable}
    staying = {_pods_owner(one) for one in given.scheduled if one.running_on}
    replaced = {_pods_owner(one) for one in (*given.outgoing, *given.plan.workloads)} - staying
    namespaces = {namespace for _, namespace, _ in replaced}
    for pod in existing.all("Pod"):
        spec: Obj = pod.get("spec") or {}
        node = positions.get(str(dig(spec, "nodeName")))
        if node is None or dig(pod, "status", "phase") in ("Succeeded", "Failed"):
            continue
        metadata = pod["metadata"]
        is_replaced = str(metadata.get("namespace")) in namespaces and owner_identity(pod, existing) in replaced
        if not (is_replaced or metadata.get("deletionTimestamp")):
            yield node, (priorities.of(spec) or Priority(0)).value, request_of(spec)


def _pods_owner(workload: Workload) -> Identity:
    """Returns the object that owns the workload's pods. An IngressController's belong to its Deployment."""
    return workload.manifest["kind"], pods_namespace(workload), name_of(workload.manifest)


def _finding(lack: ResourceShortage, given: CheckInput) -> Finding:
    need, workload = lack.need, lack.need.workload
    scarce = {resource: RESOURCES.index(resource) for resource in scarce_resources(lack)}
    names = tuple(given.site.fleet.nodes[node].name for node in lack.free)
    asks = [f"{in_words(name, need.request[at])} of {name}" for name, at in scarce.items() if name != "pods"]
    asks += ["a place among the node's pods"] if "pods" in scarce else []
    left = [
        f"{name} has {listed([f'{in_words(one, max(free[at], 0))} {one}' for one, at in scarce.items()])}"
        for name, free in zip(names, lack.free.values(), strict=True)
    ]
    rivals = listed(keys_of(rival.workload for rival in lack.rivals), _SHOWN)
    outcomes: dict[str, tuple[Severity, str, str]] = {
        "alone": ("error", "", "so a pod will stay Pending"),
        "together": ("error", f"beside {rivals}, ", "so a pod will stay Pending"),
        "unlucky": ("warning", f"beside {rivals} at worst, ", "so an unlucky order of scheduling leaves a pod Pending"),
        "preempting": ("info", "", "so it will preempt pods of a lower priority"),
    }
    severity, beside, effect = outcomes[lack.outcome]
    cause = (
        f"{workload.key} needs {listed(asks)} for {f'each of {need.pods} new pods' if need.pods > 1 else 'a new pod'}"
    )
    cause += f", but {beside}{listed(left, _SHOWN)} left, {effect}"
    fix = f"Lower its requests, or make room; this shows what takes it:\n  kubectl describe node {names[0]}"
    if lack.outcome == "alone" and workload.replicas is None and not workload.pod.get("priorityClassName"):
        change = how_to_set(workload, f"{pod_path(workload.kind)}.priorityClassName", "system-node-critical")
        fix += f"\nOr, to let it preempt other pods, {change}"
    return Finding("resources", severity, workload.where, cause, fix, (workload.key,), names)
