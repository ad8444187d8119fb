"""Workloads that the API server would refuse.

Each rule mirrors one of k8s.io/kubernetes/pkg/apis/{core,apps}/validation that holds in every release.

Part, and rule:
- workload: `maxSurge` and `maxUnavailable` are numbers or percentages; `restartPolicy` is `Always` unless it is a Pod,
  Job or CronJob
- choices: the pod's, containers' and tolerations' own fields, and a probe's `scheme`, are spelled exactly
- container: its name is unique; each mount names a volume; no request is above its limit; no variable has both `value`
  and `valueFrom`
- probe: it has one handler; only a `readinessProbe` has a `successThreshold` above 1
- toleration: `Exists` has no value; `Equal` has a key; `tolerationSeconds` goes with `NoExecute`
- volume: it has at most one source
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ..edits.narrow_types import CHOICES, narrowed
from ..model.findings import Finding
from ..model.objects import POD_TEMPLATE_KINDS, PROBES, Obj, dig, entries, mapping, name_of
from ..model.quantity import quantity
from ..model.wording import listed
from ..model.workload import Workload
from ..reading.values import Unusable

_FieldFault = tuple[str, str, str]  # the field, what is wrong with it, the fix
_HANDLERS = ("exec", "httpGet", "tcpSocket", "grpc")


def check_pod_spec(workloads: Sequence[Workload]) -> Iterator[Finding]:
    for workload in workloads:
        check = "edit" if workload.edits else "input"
        for field, problem, fix in (*_of_workload(workload.manifest), *_of_pod(workload)):
            cause = f"the API server would refuse {workload.kind} {workload.key}: {field}: {problem}"
            yield Finding(check, "error", workload.where, cause, fix, (workload.key,))


def _values(holder: str, given: Obj, at: str, *more: str) -> Iterator[_FieldFault]:
    """Yields the fields whose values the API server does not take.

    An edit's values were checked as they came; those of someone else's manifests were not.
    """
    for field in (*CHOICES.get(holder, ()), *more):
        value = given.get(field)
        try:
            if isinstance(value, str | int) and (right := narrowed(holder, field, value)) != value:
                yield f"{at}{field}", f"{value} is spelled {right}", f"Write {right}."
        except Unusable as fault:
            yield f"{at}{field}", fault.cause, fault.fix


def _of_workload(manifest: Obj) -> Iterator[_FieldFault]:
    for strategy in ("strategy", "updateStrategy"):
        rolling = mapping(manifest, "spec", strategy, "rollingUpdate")
        yield from _values("", rolling, f"spec.{strategy}.rollingUpdate.", "maxSurge", "maxUnavailable")


def _of_pod(workload: Workload) -> Iterator[_FieldFault]:
    pod = workload.pod
    yield from _values("PodSpec", pod, "")
    if workload.kind in POD_TEMPLATE_KINDS - {"Job"} and pod.get("restartPolicy") in ("Never", "OnFailure"):
        yield "restartPolicy", f"a {workload.kind} takes only Always", "Remove it."
    for position, toleration in enumerate(entries(pod, "tolerations")):
        yield from _of_toleration(toleration, f"tolerations[{position}]")
    volumes = [str(volume.get("name")) for volume in entries(pod, "volumes")]
    volumes += map(name_of, entries(workload.manifest, "spec", "volumeClaimTemplates"))
    for volume in entries(pod, "volumes"):
        if len(sources := [key for key, item in volume.items() if key != "name" and isinstance(item, dict)]) > 1:
            yield f"volume {volume.get('name')}", f"it has {listed(sources)}", "Keep one source."
    containers = [*entries(pod, "initContainers"), *entries(pod, "containers")]
    for name, times in Counter(str(one["name"]) for one in containers if one.get("name")).items():
        if times > 1:
            yield f"container {name}", f"{times} containers have this name", "Rename one."
    for container in containers:
        for field, problem, fix in _of_container(container, volumes):
            yield f"{field} of container {container.get('name')}", problem, fix


def _of_toleration(toleration: Obj, at: str) -> Iterator[_FieldFault]:
    yield from _values("Toleration", toleration, f"{at}.")
    operator = toleration.get("operator") or "Equal"
    if operator == "Exists" and toleration.get("value"):
        yield at, "the operator Exists takes no value", "Remove the value, or write operator: Equal."
    if operator == "Equal" and not toleration.get("key"):
        yield at, "it has no key", "Give it a key, or write operator: Exists to tolerate every taint."
    if toleration.get("tolerationSeconds") is not None and toleration.get("effect") != "NoExecute":
        yield at, "tolerationSeconds needs the effect NoExecute", "Write effect: NoExecute, or remove the seconds."


def _of_container(container: Obj, volumes: list[str]) -> Iterator[_FieldFault]:
    yield from _values("Container", container, "")
    for position, mount in enumerate(entries(container, "volumeMounts")):
        if (name := str(mount.get("name") or "")) not in volumes:
            problem = f"it names {f'the volume {name}' if name else 'no volume'}, and the pod has "
            fix = "Add the volume to the pod's volumes, or name one that is there."
            yield f"volumeMounts[{position}]", problem + (listed(volumes) or "none"), fix
    for variable in entries(container, "env"):
        if variable.get("value") and variable.get("valueFrom"):
            yield f"variable {variable.get('name')}", "it has both value and valueFrom", "Keep one."
    for name in PROBES:
        if isinstance(container.get(name), dict):
            yield from _of_probe(container[name], name)
    for resource, request in mapping(container, "resources", "requests").items():
        if _exceeds(request, limit := dig(container, "resources", "limits", resource)):
            fix = f"Raise resources.limits.{resource} to {request} or more, or lower the request."
            yield f"resources.requests.{resource}", f"{request} is above the limit of {limit}", fix


def _of_probe(probe: Obj, name: str) -> Iterator[_FieldFault]:
    yield from _values("HTTPGetAction", mapping(probe, "httpGet"), f"{name}.httpGet.")
    handlers = [handler for handler in _HANDLERS if probe.get(handler) is not None]
    if len(handlers) > 1:
        yield name, f"it has {listed(handlers)}", "Keep one: remove the other, or set the whole probe at once."
    elif not handlers:
        yield name, "it does not say what to try", f"Give it one of {', '.join(_HANDLERS)}, or remove the whole probe."
    threshold = probe.get("successThreshold")
    if name != "readinessProbe" and isinstance(threshold, int) and threshold > 1:
        yield f"{name}.successThreshold", "only a readinessProbe takes more than 1", "Write 1."


def _exceeds(request: Any, limit: Any) -> bool:
    wanted, allowed = quantity(request), quantity(limit)
    return wanted is not None and allowed is not None and wanted > allowed
