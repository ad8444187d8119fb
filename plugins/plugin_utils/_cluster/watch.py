"""Waits for workloads to roll out or for their pods to go, and finds out why they do not."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from .._core.ingress_controller.progress import controller_progress, controller_trouble
from .._core.lifecycle import health
from .._core.lifecycle.deployment_configs import config_trouble
from .._core.lifecycle.ownership import LONG_RUNNING
from .._core.lifecycle.trouble import (
    OVERDUE,
    UNSCHEDULABLE,
    Trouble,
    event_trouble,
    pod_text,
    pod_trouble,
    standing_warnings,
    workload_trouble,
)
from .._core.model.controller_spec import ROUTER_NAMESPACE
from .._core.model.objects import (
    Obj,
    describe,
    dig,
    entries,
    identity_of,
    key_of,
    name_of,
    namespace_of,
    new_object,
    pod_template,
)
from .._core.model.record import Identity
from .client import Api, ApiError, suppress_status
from .maintenance import Awaited
from .run import Run, Task

# A container without a readiness probe is Ready for a moment, even if it exits at once.
_STEADY = 3.0
_LINGER = 10.0  # old pods may drain for an hour, which only those that need their ports wait for
_QUIET = 3.0  # seconds without progress after which events are read
_AT_REST = 6.0  # seconds without progress after which a controller has done what it can
_REMINDER = 20.0
_OPERATOR_LAG = 10.0  # until the ingress operator has passed a change on, its Deployment shows the version before
_LOG_LINES = "15"


class Failure(NamedTuple):
    """A workload whose rollout failed, and why."""

    workload: Obj
    trouble: Trouble


class Wait(NamedTuple):
    """A rollout that has gone as far as it can until a node is back."""

    nodes: Awaited
    progress: health.Progress
    old_pods_serve: bool


def pods_of(api: Api, obj: Obj) -> list[Obj]:
    pods = _listed(api, "v1", "Pod", health.pod_namespace(obj), labelSelector=health.pod_selector(obj))
    return [pod for pod in pods if health.is_pod_of(pod, obj)]


def pods_gone(run: Run, workloads: Sequence[Obj]) -> Task[Failure | None]:
    """Waits until the workloads have no pods."""
    for obj in workloads:
        if obj["kind"] in LONG_RUNNING and not _has_no_pods(run, obj):
            run.journal.say(f"{key_of(obj)}: waiting for its pods to end")
            if not (yield from run.until(partial(_has_no_pods, run, obj))):
                return Failure(obj, Trouble("its old pods have not ended", "Check their nodes, and run again."))
    return None


def rolled_out(
    run: Run, workloads: Sequence[Obj], vacated: bool = False, waits: dict[Identity, Wait] | None = None
) -> Task[Failure | None]:
    """Waits until the workloads have rolled out or one fails, and adds to `waits` those that wait for a node.

    `vacated`: the old pods must be gone too, because others need their ports.
    """
    watches = every = [
        _Watch(run, obj, vacated) for obj in workloads if obj["kind"] in LONG_RUNNING and not dig(obj, "spec", "paused")
    ]
    patience = max((dig(obj, "spec", "minReadySeconds") or 0 for obj in workloads), default=0)
    while watches := [watch for watch in watches if not watch.look()]:
        # A pod that starts or ends may yet free the ports that another waits for.
        moving = any(watch.moving for watch in watches)
        for watch in watches:
            if trouble := watch.lasting_trouble(moving, patience):
                return watch.failure(trouble)
        # A large fleet takes as long as it needs, while it gets on.
        if time.monotonic() > max(watch.advanced_at for watch in watches) + run.options.timeout and (
            late := [watch for watch in watches if not watch.wait and (watch.complete_since is None or vacated)]
        ):
            watch = next((watch for watch in late if watch.trouble), late[0])
            return watch.failure(watch.timed_out())
        yield True
    if waits is not None:
        waits |= {watch.identity: watch.wait for watch in every if watch.wait}
    return None


def explained(run: Run, obj: Obj, trouble: Trouble) -> Failure:
    """Announces a failure, and adds the log that explains it."""
    trouble = with_log(run.api, trouble)
    run.journal.say(f"{describe(obj)} failed: {trouble.cause.splitlines()[0]}")
    return Failure(obj, trouble)


def with_log(api: Api, trouble: Trouble) -> Trouble:
    if trouble.pod and trouble.container and (log := log_of(api, trouble.pod, trouble.container)):
        return trouble._replace(cause=f"{trouble.cause}. Its last log lines:\n{log}")
    return trouble


def at_rest(run: Run, workloads: Sequence[Obj]) -> Task[bool]:
    """Lets rollouts that an earlier run began go as far as they can alone."""
    watches = [_Watch(run, obj, vacated=True) for obj in workloads if obj["kind"] in LONG_RUNNING]
    return run.until(lambda: all(watch.look() or (watch.trouble and not watch.moving) for watch in watches))


class _Watch:
    def __init__(self, run: Run, obj: Obj, vacated: bool) -> None:
        self.trouble: Trouble | None = None
        self.identity = identity_of(obj)
        self.wait: Wait | None = None
        self.moving = False
        self.complete_since: float | None = None
        self._run, self._api, self._obj, self._vacated = run, run.api, obj, vacated
        self._pods: list[Obj] = []
        self._said = ""
        self._most_updated = self._generation = 0
        self.advanced_at = self._said_at = self._progressed_at = self._troubled_at = time.monotonic()
        self._judged_from = self.advanced_at + (_OPERATOR_LAG if obj["kind"] == "IngressController" else 0)
        containers = entries(pod_template(obj), "spec", "containers")
        probed = containers and all(container.get("readinessProbe") for container in containers)
        self._steady = 0 if probed or health.progress_of(obj).complete else _STEADY
        if self._steady and obj["kind"] == "IngressController":
            self._steady = _OPERATOR_LAG

    def look(self) -> bool:
        """Reads the workload again, and says whether it has rolled out."""
        now, live = time.monotonic(), self._api.find(self._obj)
        if live is None:
            self.trouble = Trouble("it was deleted during the rollout", "Find out what deletes it, and run again.")
            return False
        maker = self._pod_maker(live)
        progress = self._progress(live, maker)
        pods = pods_of(self._api, maker)
        self._pods = self._run.maintenance.on_ready_nodes(pods)
        self._report(str(progress), now)
        if progress.observed and progress.updated > self._most_updated:
            self._most_updated, self.advanced_at = progress.updated, now
        self.wait = None if progress.complete else self._wait_for_nodes(maker, pods, progress)
        if self.wait:
            self.trouble, self.moving, self.complete_since = None, False, None
            is_updated = progress.updated == progress.total == progress.wanted and progress.available
            return now - self._progressed_at >= (self._steady if is_updated else _AT_REST)
        leaving = any(map(health.is_leaving, self._pods))
        unready = [pod for pod in self._pods if not health.is_ready(pod) and not health.is_leaving(pod)]
        troubles = self._troubles(live, maker, unready, now) if not progress.complete else []
        self.moving = leaving or any(_has_a_node(pod) and not pod_trouble(pod) for pod in unready)
        trouble = min(troubles, key=lambda found: found.patience, default=None)
        if not (trouble and self.trouble and trouble.fix == self.trouble.fix):
            self._troubled_at = now
        # The kubelet's first message has the reason for a failed pull; later ones may only say that it waits.
        if not (trouble and self.trouble and "ErrImagePull" in self.trouble.cause and "BackOff" in trouble.cause):
            self.trouble = trouble
        if not progress.complete:
            self.complete_since = None
            return False
        self.complete_since = self.complete_since or now
        if leaving and (self._vacated or now - self.complete_since < _LINGER):
            return False
        return progress.wanted == 0 or now - self.complete_since >= self._steady

    def lasting_trouble(self, moving: bool, patience: float) -> Trouble | None:
        """Returns the present trouble once it has lasted long enough to count."""
        now = time.monotonic()
        if self.trouble is None or now < self._judged_from:
            return None
        if self.trouble.sort != UNSCHEDULABLE:
            patience = 0
        elif moving:
            self._troubled_at = now
        return self.trouble if now - self._troubled_at >= self.trouble.patience + patience else None

    def timed_out(self) -> Trouble:
        """Returns the likeliest reason why the rollout has not finished in time."""
        leaving = [pod for pod in self._pods if health.is_leaving(pod)]
        # The scheduler has no room for a new pod until the old one has ended.
        waits = self.trouble and self.trouble.sort == UNSCHEDULABLE and leaving
        if self.trouble and not waits:
            return self.trouble
        cause = f"after {self._run.options.timeout:g} s it has {self._said}"
        fix = "Correct what its events and log name, or allow it more time with `berth_timeout`."
        return self._with_late_pod(cause, fix, bool(waits))

    def _with_late_pod(self, cause: str, fix: str, waits: bool = False) -> Trouble:
        """Adds the pod that holds the rollout up, with its last warning. `waits`: for an old pod to end."""
        leaving = [pod for pod in self._pods if health.is_leaving(pod)]
        unready_pods = [pod for pod in self._pods if not health.is_ready(pod)]
        pod = next(iter(leaving if waits else unready_pods or leaving), None)
        if pod is None:
            return Trouble(cause, fix)
        cause += f"; {pod_text(pod)} {'has not ended' if health.is_leaving(pod) else 'is not ready'}"
        cause += "".join(f": {event.get('message')}" for event in self._warnings(pod)[-1:])
        unready = (status["name"] for status in entries(pod, "status", "containerStatuses") if not status.get("ready"))
        return Trouble(cause, fix, 0, pod, next(unready, ""))

    def failure(self, trouble: Trouble) -> Failure:
        if trouble.sort == OVERDUE:  # the controller's message names no cause
            trouble = self._with_late_pod(trouble.cause.rstrip("."), trouble.fix)
        return explained(self._run, self._obj, trouble)

    def _wait_for_nodes(self, maker: Obj, pods: list[Obj], progress: health.Progress) -> Wait | None:
        if not progress.observed or not self._run.maintenance.may_hinder(pods):
            return None
        sets = self._replica_sets(maker)
        ready = [health.is_current(pod, maker, sets) for pod in self._pods if health.is_ready(pod)]
        nodes = self._run.maintenance.awaited(pods, new_pod_is_ready=any(ready))
        # A pod that is ready, but not yet for minReadySeconds, will let the rollout go on.
        return Wait(nodes, progress, not all(ready)) if nodes and len(ready) <= progress.available else None

    def _report(self, text: str, now: float) -> None:
        if text != self._said:
            self._progressed_at = now
        if text != self._said or now - self._said_at > _REMINDER:
            reason = f"; {self.trouble.cause.splitlines()[0]}" if self.trouble and text == self._said else ""
            self._said, self._said_at = text, now
            self._run.journal.say(f"{key_of(self._obj)}: {text}{reason}")

    def _progress(self, live: Obj, maker: Obj) -> health.Progress:
        if live["kind"] != "IngressController":
            return health.progress_of(live)
        progress = controller_progress(live, None if maker is live else maker)
        if (generation := dig(maker, "metadata", "generation")) != self._generation:
            self._generation, self._most_updated = generation, 0
        # Until its Deployment is seen to roll, the operator may yet pass on a field that berth cannot find there.
        if progress.observed and not progress.complete:
            self._steady = 0
        return progress

    def _pod_maker(self, live: Obj) -> Obj:
        if live["kind"] != "IngressController":
            return live
        return self._api.find(new_object("apps/v1", "Deployment", f"router-{name_of(live)}", ROUTER_NAMESPACE)) or live

    def _troubles(self, live: Obj, maker: Obj, unready: list[Obj], now: float) -> list[Trouble]:
        found = [config_trouble(live, self._readable), workload_trouble(live), workload_trouble(maker)]
        if live["kind"] == "IngressController":
            found.append(controller_trouble(live, None if maker is live else maker))
        quiet = now - self._progressed_at > _QUIET
        observed = health.progress_of(live).observed and health.progress_of(maker).observed
        if observed and (quiet or any(map(pod_trouble, unready))):
            # The pods of a broken version that is being replaced say nothing about the new one.
            sets = self._replica_sets(maker)
            current = [pod for pod in unready if health.is_current(pod, maker, sets)]
            found += map(pod_trouble, current)
            if quiet:
                pending = [pod for pod in current if dig(pod, "status", "phase") == "Pending"]
                subjects = pending[:1] if unready else [maker]
                found += [event_trouble(event) for subject in subjects for event in self._warnings(subject)[-1:]]
        return [trouble for trouble in found if trouble]

    def _readable(self, obj: Obj) -> Obj | None:
        with suppress(ApiError):
            return self._api.find(obj)
        return None

    def _replica_sets(self, maker: Obj) -> list[Obj]:
        if maker["kind"] != "Deployment":
            return []
        sets = _listed(
            self._api, "apps/v1", "ReplicaSet", namespace_of(maker), labelSelector=health.pod_selector(maker)
        )
        return [found for found in sets if name_of(found).rpartition("-")[0] == name_of(maker)]

    def _warnings(self, obj: Obj) -> list[Obj]:
        selector = f"involvedObject.uid={obj['metadata']['uid']}"
        return standing_warnings(_listed(self._api, "v1", "Event", namespace_of(obj), fieldSelector=selector))


def _has_a_node(pod: Obj) -> bool:
    return bool(dig(pod, "spec", "nodeName")) or health.is_preempting(pod)


def _has_no_pods(run: Run, obj: Obj) -> bool:
    return not run.maintenance.on_ready_nodes(pods_of(run.api, obj))


def events_in(api: Api, namespace: str) -> list[Obj]:
    return _listed(api, "v1", "Event", namespace)


def _listed(api: Api, api_version: str, kind: str, namespace: str, **selectors: str) -> list[Obj]:
    """Lists objects, or none where the account may not: it still gets its rollout, with less said about it."""
    with suppress_status(403):
        return api.items(api_version, kind, namespace, False, **selectors)
    return []


def log_of(api: Api, pod: Obj, container: str) -> str:
    """Returns the last lines of a container's log, or of its previous run's."""
    path = f"{api.path('v1', 'Pod', namespace_of(pod), name_of(pod))}/log"
    for previous in ("false", "true"):
        with suppress(ApiError):
            query = {"container": container, "tailLines": _LOG_LINES, "limitBytes": "4000", "previous": previous}
            text = api.raw("GET", path, None, query, {}).decode(errors="replace").strip()
            if text and not text.startswith("unable to retrieve container logs"):
                return "\n".join("    " + "".join(filter(str.isprintable, line)) for line in text.splitlines())
    return ""
