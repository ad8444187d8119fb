"""What a pod asks of its node's CPU, memory and pod count, and the priority with which it asks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import ceil
from typing import Any, NamedTuple

from ..model.existing import Existing
from ..model.objects import Obj, dig, entries, mapping, name_of
from ..model.quantity import quantity

RESOURCES = ("cpu", "memory", "pods")
Amounts = tuple[int, ...]  # one for each of RESOURCES: millicores, bytes and pods
NOTHING: Amounts = (0, 0, 0)
_SYSTEM_CLASSES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}


def plus(one: Amounts, other: Amounts, times: int = 1) -> Amounts:
    return one[0] + other[0] * times, one[1] + other[1] * times, one[2] + other[2] * times


def times_within(request: Amounts, free: Amounts) -> int:
    """Counts the pods with this request that fit into what is free.

    The scheduler ignores a resource that a pod does not ask for.
    """
    return max(min(have // need for need, have in zip(request, free, strict=True) if need), 0)


def allocatable_of(node: Obj) -> Amounts | None:
    stated = mapping(node, "status", "allocatable")
    if not all(resource in stated for resource in RESOURCES[:2]):
        return None
    return (*_amounts(str(stated["cpu"]), str(stated["memory"]))[:2], int(quantity(stated.get("pods")) or 110))


def request_of(pod: Obj) -> Amounts:
    """Adds up a pod's requests as the scheduler does: an init container runs alone but for the sidecars before it."""
    lasting = peak = NOTHING
    for container in entries(pod, "initContainers"):
        now = plus(lasting, _of_container(container))
        peak = tuple(map(max, peak, now))
        lasting = now if container.get("restartPolicy") == "Always" else lasting
    for container in entries(pod, "containers"):
        lasting = plus(lasting, _of_container(container))
    cpu, memory = max(lasting[0], peak[0]), max(lasting[1], peak[1])
    if "resources" in pod:
        whole = _of_container({"resources": {"requests": dig(pod, "resources", "requests")}})
        cpu, memory = whole[0] or cpu, whole[1] or memory
    overhead = _of_container({"resources": {"requests": pod["overhead"]}}) if "overhead" in pod else NOTHING
    return plus((cpu, memory, 1), overhead)


def in_words(resource: str, amount: int) -> str:
    """Writes an amount of a resource as Kubernetes does, such as 100m or 256Mi."""
    if resource == "pods":
        return str(amount)
    return f"{amount}m" if resource == "cpu" else f"{amount // 2**20}Mi" if amount >= 2**20 else str(amount)


def _of_container(container: Obj) -> Amounts:
    """Returns a container's requests. A limit stands for a request that is left out."""
    resources = container.get("resources")
    if not resources:
        return NOTHING
    stated = mapping(resources, "limits") | mapping(resources, "requests")
    return _amounts(str(stated.get("cpu")), str(stated.get("memory")))


@lru_cache(maxsize=4096)
def _amounts(cpu: str, memory: str) -> Amounts:
    return ceil((quantity(cpu) or 0) * 1000), ceil(quantity(memory) or 0), 0


class Priority(NamedTuple):
    value: int
    preempts: bool = True


class Priorities:
    """The PriorityClasses that there will be, with those that only running pods tell of."""

    def __init__(self, planned: Iterable[Obj], existing: Existing, pods: Sequence[Obj]) -> None:
        self._classes = {
            str(spec["priorityClassName"]): _priority(spec["priority"], spec)
            for spec in (mapping(pod, "spec") for pod in pods)
            if spec.get("priorityClassName") and "priority" in spec
        }
        self._classes |= {name: Priority(value) for name, value in _SYSTEM_CLASSES.items()}
        stated = [*existing.all("PriorityClass"), *(obj for obj in planned if obj["kind"] == "PriorityClass")]
        self._classes |= {name_of(obj): _priority(obj.get("value"), obj) for obj in stated}
        defaults = (self._classes[name_of(obj)] for obj in stated if obj.get("globalDefault") is True)
        self._default = min(defaults, default=Priority(0))

    def of(self, pod: Obj) -> Priority | None:
        """Returns a pod's priority, or None when its class is unknown."""
        if isinstance(pod.get("priority"), int):
            return _priority(pod["priority"], pod)
        return self._classes.get(str(pod["priorityClassName"])) if pod.get("priorityClassName") else self._default


def _priority(value: Any, holder: Obj) -> Priority:
    return Priority(value if isinstance(value, int) else 0, holder.get("preemptionPolicy") != "Never")
