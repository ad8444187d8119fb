"""Watches changed workloads after their rollout, since a new version may fail only once it has run for a while."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence

from .._core.lifecycle import health
from .._core.lifecycle.trouble import Trouble, exit_trouble, pod_text
from .._core.model.objects import Obj, dig, entries, key_of
from .run import Run, Task
from .watch import Failure, explained, pods_of

_INTERVAL = 1.0
_LAPSE = 5.0  # seconds for which a pod may be unready without ending the watch


def settled(run: Run, workloads: Sequence[Obj]) -> Task[Failure | None]:
    """Watches the workloads for `berth_settle` seconds. Fails when a container exits or a pod stays unready."""
    seconds = run.options.settle
    watches = [_Settling(run, obj) for obj in workloads if seconds and health.progress_of(obj).wanted != 0]
    for watch in watches:
        run.journal.say(f"{key_of(watch.obj)}: watching it for {seconds:g} s")
    started = time.monotonic()
    while watches:
        looked_at = time.monotonic()
        for watch in watches:
            if trouble := next(watch.troubles(looked_at), None):
                cause = f"{looked_at - started:.0f} s after its pods were ready, {trouble.cause}"
                return explained(run, watch.obj, trouble._replace(cause=cause))
        if looked_at - started >= seconds:
            watches = [watch for watch in watches if watch.unready_since]
        while watches and time.monotonic() - looked_at < _INTERVAL:
            yield True
    return None


class _Settling:
    def __init__(self, run: Run, obj: Obj) -> None:
        self.obj = obj
        self.unready_since: dict[str, float] = {}
        self._run = run
        self._restarts: dict[tuple[str, str], int] = {}  # by pod and container, from when the pod was first ready

    def troubles(self, now: float) -> Iterator[Trouble]:
        """Yields what has gone wrong in the workload's pods.

        A pod that is evicted, or whose node goes down, says nothing about its version.
        """
        pods = [pod for pod in pods_of(self._run.api, self.obj) if not health.is_leaving(pod)]
        earlier, self.unready_since = self.unready_since, {}
        for pod in self._run.maintenance.on_ready_nodes(pods):
            uid, statuses = pod["metadata"]["uid"], entries(pod, "status", "containerStatuses")
            for status in statuses:
                key, restarts = (uid, status["name"]), status.get("restartCount") or 0
                if dig(status, "state", "terminated") or restarts > self._restarts.get(key, restarts):
                    yield exit_trouble(pod, status)
                if health.is_ready(pod):
                    self._restarts.setdefault(key, restarts)
            unready = [status["name"] for status in statuses if not status.get("ready")]
            if unready and (uid, unready[0]) in self._restarts:
                self.unready_since[uid] = earlier.get(uid, now)
                if now - self.unready_since[uid] >= _LAPSE:
                    cause = f"container {unready[0]} of {pod_text(pod)} is no longer ready"
                    yield Trouble(cause, "Correct what its log names, or its readiness probe.", 0, pod, unready[0])
