"""Finds why a rollout does not finish."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..model.objects import Obj, dig, entries, mapping, name_of
from ..model.restarts import has_just_crashed
from .health import condition, is_preempting, progress_of

UNSCHEDULABLE = "unschedulable"
OVERDUE = "overdue"
_IMAGE = "Correct the image's name, or give the nodes access to its registry."
_CONTAINER = "Create what the message names, or correct the container's settings."
REFUSED = "Change the pod, or the quota or policy that the message names."
_CRASH = "Correct what the log names: usually an argument, a variable or a port that is taken."
# The kubelet tries again after 10 s, so a fault that may pass gets a little longer than that.
_WAITING = {
    "ErrImagePull": (_IMAGE, 12),
    "ImagePullBackOff": (_IMAGE, 12),
    "ErrImageNeverPull": (_IMAGE, 0),
    "InvalidImageName": (_IMAGE, 0),
    "CreateContainerConfigError": (_CONTAINER, 12),
    "CreateContainerError": (_CONTAINER, 12),
    "RunContainerError": (_CONTAINER, 0),
}
_SANDBOX = "Repair what the message names on that node: usually its network plugin or its container runtime."
# What the kubelet reports while it clears a failed sandbox away to try again.
_RETRIES = ("SandboxChanged", "FailedKillPod")
_EVENTS = {
    "FailedCreate": (REFUSED, 10),
    "FailedMount": (_CONTAINER, 45),
    "FailedCreatePodSandBox": (_SANDBOX, 90),  # a network plugin that restarts is back within that
}


class Trouble(NamedTuple):
    """Something that holds up a rollout, with its fix."""

    cause: str
    fix: str
    patience: float = 0  # seconds for which it may last before it counts
    pod: Obj | None = None
    container: str = ""  # whose log explains it
    sort: str = ""


def pod_trouble(pod: Obj) -> Trouble | None:
    """Returns what keeps a pod from running, or None."""
    scheduled = condition(pod, "PodScheduled")
    if scheduled.get("reason") == "Unschedulable" and not is_preempting(pod):
        fix = "Free the ports or resources that the scheduler names, or change the selector, tolerations or replicas."
        return Trouble(
            f"{pod_text(pod)} cannot be scheduled: {scheduled.get('message')}", fix, 15, pod, "", UNSCHEDULABLE
        )
    for field in ("initContainerStatuses", "containerStatuses"):
        for status in entries(pod, "status", field):
            waiting, ended = mapping(status, "state", "waiting"), mapping(status, "state", "terminated")
            subject = f"container {status['name']} of {pod_text(pod)}"
            if waiting.get("reason") in _WAITING:
                cause = f"{subject} cannot start: {waiting['reason']}: {waiting.get('message', status.get('image'))}"
                return Trouble(cause, *_WAITING[waiting["reason"]], pod)
            finished = field == "initContainerStatuses" and ended.get("exitCode") == 0
            # One exit may be chance. This is at least the second.
            if status.get("restartCount") and not finished and (ended or waiting.get("reason") == "CrashLoopBackOff"):
                return exit_trouble(pod, status, "is in a crash loop (CrashLoopBackOff),")
    return None


def fresh_crash(pod: Obj) -> Trouble | None:
    """Returns the crash of a container that has just been started again, or None."""
    status = next(filter(has_just_crashed, entries(pod, "status", "containerStatuses")), None)
    return exit_trouble(pod, status, "has just been started again, having ended") if status else None


def exit_trouble(pod: Obj, status: Obj, what: str = "ended") -> Trouble:
    """Describes the last exit of a container."""
    last = mapping(status, "state", "terminated") or mapping(status, "lastState", "terminated")
    how = ", ".join(str(last[key]) for key in ("reason", "message") if last.get(key))
    cause = f"container {status['name']} of {pod_text(pod)} {what} with exit code {last.get('exitCode')} ({how})"
    return Trouble(cause, _CRASH, 0, pod, status["name"])


def workload_trouble(obj: Obj) -> Trouble | None:
    """Returns what a workload's own status says holds up its rollout, or None."""
    if not progress_of(obj).observed:
        fix = "Check that the cluster's controller for this kind runs, or set `berth_wait: false`."
        return Trouble("no controller has acted on it", fix, 120)
    if (refused := condition(obj, "ReplicaFailure")).get("status") == "True":
        return Trouble(f"its pods are refused: {refused.get('message')}", REFUSED, 10)
    if (admitted := condition(obj, "Admitted")).get("status") == "False":
        return Trouble(f"its operator refuses it: {admitted.get('message')}", "Correct what the message names.")
    if (progressing := condition(obj, "Progressing")).get("reason") == "ProgressDeadlineExceeded":
        return Trouble(str(progressing.get("message")), "Look at its pods' events and logs.", 10, sort=OVERDUE)
    return None


def standing_warnings(events: Iterable[Obj]) -> list[Obj]:
    """Returns an object's events since its last ordinary one, which shows that what came before has passed."""
    warnings: list[Obj] = []
    for event in sorted(events, key=lambda event: (event.get("lastTimestamp") or "", name_of(event))):
        if event.get("reason") not in _RETRIES:
            warnings = [*warnings, event] if event.get("type") == "Warning" else []
    return warnings


def event_trouble(event: Obj) -> Trouble | None:
    known = _EVENTS.get(str(event.get("reason")))
    node = dig(event, "source", "host")
    return (
        Trouble(f"{event['reason']}{f' on {node}' if node else ''}: {event.get('message')}", *known) if known else None
    )


def pod_text(pod: Obj) -> str:
    node = dig(pod, "spec", "nodeName")
    return f"pod {name_of(pod)} on {node}" if node else f"pod {name_of(pod)}"
