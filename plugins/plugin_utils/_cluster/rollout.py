"""Takes one group of bundles to its new version, or back to the last that worked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from .._core.lifecycle.changes import REFERRED_TO, REFERRING, WEBHOOKS, WORKLOADS, Change, Identity, in_tiers, tier_of
from .._core.lifecycle.groups import Group, Wave
from .._core.lifecycle.health import is_stalled, progress_of
from .._core.lifecycle.ownership import LONG_RUNNING
from .._core.model.findings import Finding, Severity
from .._core.model.marks import inventory_of
from .._core.model.objects import Obj, describe, dig, identity_of, key_of
from .client import ApiError
from .run import Run, Task
from .undo import Undo
from .watch import Failure, at_rest, pods_gone, pods_of, rolled_out

_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
# A short timeout is for the new version. The way back starts with the grace period of its pods.
_UNDO_TIMEOUT = 300
_SHORT_GRACE = 2


class Rollout:
    def __init__(self, run: Run, group: Group, records: Sequence[Obj], places: Mapping[str, str]) -> None:
        self._run, self._group, self._places = run, group, places
        self._undo = Undo(run, group, records)
        self._live: dict[Identity, Obj] = {change.identity: change.live for change in group.changes if change.live}
        self._touched = set(self._undo.resumed)
        self._stopped: set[Identity] = set()
        self._changes_objects = bool(group.retired) or any(change.needed for change in group.changes)

    @property
    def writes(self) -> bool:
        return self._changes_objects or bool(self._undo.records and self._run.options.wait)

    def task(self) -> Task[None]:
        """Ends with the group installed, or with a finding."""
        try:
            failure = yield from self._forward()
        except ApiError as error:
            where = self._places[min(self._group.bundles)]
            workloads = tuple(key_of(c.wanted) for c in self._group.changes if tier_of(c.wanted) == WORKLOADS)
            finding, ours = Finding("cluster", "error", where, error.finding.cause, error.finding.fix, workloads), True
        else:
            if failure is None:
                return
            finding, ours = self._finding(failure), identity_of(failure.workload) in self._touched
        self._run.journal.findings.append(finding)
        if ours and self._run.options.rollback:
            yield from self._undo_after(finding)

    def _forward(self) -> Task[Failure | None]:
        run, group = self._run, self._group
        needed = {change.identity for change in group.changes if change.needed}
        if self._changes_objects:
            if run.options.wait:
                self._undo.save()
            else:
                self._undo.discard()
        for tier in (REFERRED_TO, REFERRING):
            self._apply([change for change in group.changes if change.needed and tier_of(change.wanted) == tier])
            yield False
        if needed:
            yield from at_rest(run, [obj for key, obj in self._live.items() if key in self._undo.resumed - needed])
        for wave in group.waves:
            if failure := (yield from self._start(wave)):
                return failure
            applied = [self._live[change.identity] for change in wave.apply]
            if wave is not group.waves[-1] and (failure := (yield from rolled_out(run, applied, vacated=True))):
                return failure
        self._apply([change for change in group.changes if change.needed and tier_of(change.wanted) == WEBHOOKS])
        if run.options.wait:
            workloads = [obj for obj in self._live.values() if obj["kind"] in LONG_RUNNING]
            if failure := (yield from rolled_out(run, [obj for obj in workloads if not progress_of(obj).complete])):
                return failure
        for old in group.retired:
            if identity_of(old) not in self._stopped:
                run.delete(old)
        if run.options.wait:
            if self._undo.records and not self._changes_objects:
                for obj in workloads:
                    run.journal.note("finish the rollout of", obj)
            self._undo.discard()
        return None

    def _start(self, wave: Wave) -> Task[Failure | None]:
        for old in wave.stop:
            if identity_of(old) not in self._stopped:
                self._run.journal.say(f"{key_of(old)}: stopping it, to free its ports")
                self._stop(old)
        if failure := (yield from pods_gone(self._run, wave.stop)):
            return failure
        self._align(wave.in_step)
        self._apply(wave.apply)
        return None

    def _apply(self, changes: Sequence[Change]) -> None:
        def apply(change: Change) -> None:
            result = self._run.writer.apply(change.wanted, self._live.get(change.identity))
            self._live[change.identity] = result
            self._touched.add(change.identity)
            self._run.journal.written(change.live, result)

        self._run.api.each(apply, changes)

    def _stop(self, live: Obj) -> None:
        identity = identity_of(live)
        self._touched.add(identity)
        self._stopped.add(identity)
        wanted = next((change.wanted for change in self._group.changes if change.identity == identity), None)
        if wanted is None:
            self._run.delete(live)
            return
        self._run.journal.restarted(live)
        # Scaling is enough where the next apply will scale it up again.
        if dig(wanted, "spec", "replicas") is not None:
            self._live[identity] = self._run.writer.patch(live, {"spec": {"replicas": 0}})
        else:
            self._run.writer.delete(live)
            self._live.pop(identity, None)

    def _align(self, workloads: Sequence[Obj]) -> None:
        """Makes Deployments give up their nodes in the same order, so that each frees what the other needs."""
        pods = [pod for obj in workloads for pod in pods_of(self._run.api, obj) if dig(pod, "spec", "nodeName")]
        costs = {node: str(rank) for rank, node in enumerate(sorted({pod["spec"]["nodeName"] for pod in pods}), 1)}
        for pod in pods:
            self._run.writer.patch(pod, {"metadata": {"annotations": {_DELETION_COST: costs[pod["spec"]["nodeName"]]}}})

    def _undo_after(self, finding: Finding) -> Task[None]:
        if not self._touched:
            self._undo.discard()
            return
        severity: Severity = "info"
        fix = "Correct the cause and run again. With `berth_rollback: false` a failed version stays."
        rolled = [key for key in self._touched if key[0] in LONG_RUNNING]
        if rolled and not self._undo.worthwhile:
            cause = "the failed version stays, because the one before it did not work either"
        else:
            self._run.journal.say(f"{', '.join(finding.workloads)}: rolling back")
            try:
                failure = yield from self._back()
                problem = failure and f"{describe(failure.workload)}: {failure.trouble.cause}"
            except ApiError as error:
                problem = error.finding.cause
            if problem:
                severity, fix = "error", "Correct both causes and run again."
                cause = f"the change could not be rolled back: {problem}"
            else:
                self._undo.discard()
                ran = any(self._undo.entries[key].existed for key in rolled)
                cause = "the change was rolled back" + (", and the last working version serves again" if ran else "")
        self._run.journal.findings.append(Finding("rollout", severity, finding.where, cause, fix, finding.workloads))

    def _back(self) -> Task[Failure | None]:
        run = self._run = self._run.patient(_UNDO_TIMEOUT)
        entries = [entry for identity, entry in self._undo.entries.items() if identity in self._touched]
        made = [live for entry in entries if not entry.existed and (live := run.api.find(entry.before))]
        made = [live for live in made if inventory_of(live) == run.inventory]
        old = [entry.before for entry in entries if entry.existed]
        workloads = {identity_of(obj): obj for obj in old if tier_of(obj) == WORKLOADS}
        run.api.each(run.delete, [obj for obj in made if tier_of(obj) >= WORKLOADS])
        for tier in in_tiers([obj for obj in old if tier_of(obj) != WORKLOADS]):
            run.api.each(self._restore, tier)
        # Ports go back the way they came: takers first, and last those that were stopped for them.
        paused = [key for key in workloads if key in self._stopped]
        failure = yield from self._halt(paused, made if workloads else [])
        waves = [[change.identity for change in wave.apply] for wave in reversed(self._group.waves)]
        if self._undo.resumed:
            waves = [list(workloads)]
        for keys in [*([key for key in wave if key in workloads and key not in paused] for wave in waves), paused]:
            failure = failure or (yield from self._bring_back([workloads[key] for key in keys], len(workloads) > 1))
        if failure and len(workloads) > 1:
            # They may be waiting for each other's ports. With all of them stopped, none can be.
            yield from self._halt(list(workloads), [])
            failure = yield from self._bring_back(list(workloads.values()), vacated=False)
        run.api.each(run.delete, [obj for obj in made if tier_of(obj) < WORKLOADS])
        return failure

    def _halt(self, identities: Sequence[Identity], deleted: Sequence[Obj]) -> Task[Failure | None]:
        running = [self._live[identity] for identity in identities if identity in self._live]
        for live in running:
            self._stop(live)
        return pods_gone(self._run, [*running, *deleted])

    def _bring_back(self, workloads: Sequence[Obj], vacated: bool) -> Task[Failure | None]:
        restored = self._run.api.each(self._restore, workloads)
        working = [new for new, old in zip(restored, workloads, strict=True) if progress_of(old).complete]
        return rolled_out(self._run, working if self._run.options.wait else [], vacated)

    def _end_unready_pods(self, obj: Obj) -> None:
        """They serve nobody, and would hold their ports for a whole grace period, which cannot be cut short later."""
        for pod in pods_of(self._run.api, obj) if obj["kind"] == "Deployment" else ():
            if is_stalled(pod):
                with suppress(ApiError):
                    self._run.writer.delete(pod, gracePeriodSeconds=_SHORT_GRACE)

    def _restore(self, old: Obj) -> Obj:
        self._end_unready_pods(old)
        result = self._live[identity_of(old)] = self._run.writer.restore(old)
        self._run.journal.note("restore", old)
        return result

    def _finding(self, failure: Failure) -> Finding:
        obj, trouble = failure
        bundles = (change.bundle for change in self._group.changes if change.identity == identity_of(obj))
        where = self._places[next(bundles, min(self._group.bundles))]
        node = dig(trouble.pod, "spec", "nodeName")
        cause = f"{describe(obj)} did not roll out: {trouble.cause}"
        return Finding("rollout", "error", where, cause, trouble.fix, (key_of(obj),), (node,) if node else ())
