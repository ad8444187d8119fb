"""Takes one group of bundles to its new version, or back to the last that worked."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from .._core.lifecycle.changes import REFERRED_TO, REFERRING, WEBHOOKS, WORKLOADS, Change, in_tiers, tier_of
from .._core.lifecycle.deployment_configs import has_failed
from .._core.lifecycle.diff import restarts_pods
from .._core.lifecycle.groups import Group, Wave
from .._core.lifecycle.health import is_stalled, progress_of
from .._core.lifecycle.ownership import LONG_RUNNING
from .._core.lifecycle.replacement import replacement
from .._core.model.findings import Finding, Severity
from .._core.model.marks import inventory_of
from .._core.model.objects import Obj, describe, dig, identity_of, key_of
from .._core.model.plan import Plan
from .._core.model.record import Identity
from .client import ApiError
from .jobs import jobs_reported
from .pacing import Pacing
from .run import Run, Task
from .settle import settled
from .undo import Undo
from .volume_claims import protect_claims
from .watch import Failure, Wait, at_rest, pods_gone, pods_of, rolled_out

# A short timeout is for the new version. The way back starts with the grace period of its pods.
_UNDO_TIMEOUT = 300
_SHORT_GRACE = 2


class Rollout:
    """The installation of one group of bundles, with its undo."""

    def __init__(self, run: Run, group: Group, records: Sequence[Obj], plan: Plan) -> None:
        self._run, self._group = run, group
        self._places = {bundle.name: bundle.where for bundle in plan.bundles if bundle.name in group.bundles}
        self._warned = {(key, f.nodes) for f in plan.findings if f.check == "placement" for key in f.workloads}
        self._undo = Undo(run, group, records)
        self._live: dict[Identity, Obj] = {change.identity: change.live for change in group.changes if change.live}
        self._touched = set(self._undo.resumed)
        self._stopped: set[Identity] = set()
        self._waits: dict[Identity, Wait] = {}
        self._changes_objects = bool(group.retired) or any(change.needed for change in group.changes)
        self._with_new_pods = {change.identity for change in group.changes if _makes_new_pods(change)}
        self._to_retry = [c.identity for c in group.changes if has_failed(c.live) and not _makes_new_pods(c)]
        self._with_new_pods |= set(self._to_retry)
        self._pacing = Pacing(run, group, plan, self._with_new_pods)
        self.put_off = self._pacing.why_not_now()

    @property
    def writes(self) -> bool:
        return not self.put_off and (
            self._changes_objects or bool(self._to_retry or (self._undo.undo_secrets and self._run.options.wait))
        )

    def task(self) -> Task[None]:
        """Installs the group. It ends with the group installed, or with a finding."""
        if self.put_off:
            self._run.journal.findings.append(self.put_off)
            self._run.journal.unfinished |= {new.key for new in self._pacing.planned.values()}
            return
        try:
            failure = yield from self._forward()
        except ApiError as error:
            where = self._places[min(self._group.bundles)]
            workloads = tuple(key_of(c.wanted) for c in self._group.changes if tier_of(c.wanted) == WORKLOADS)
            finding, ours = Finding("cluster", "error", where, error.finding.cause, error.finding.fix, workloads), True
        else:
            if failure is None:
                jobs = {c: self._places[c.bundle] for c in self._group.changes if c.wanted["kind"] == "Job"}
                yield from jobs_reported(self._run, jobs if self._run.options.wait else {})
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
        bridges = self._pacing.bridges
        for tier in (REFERRED_TO, REFERRING):
            self._apply([c for c in group.changes if c.needed and tier_of(c.wanted) == tier and c not in bridges])
            yield False
        self._apply([replace(change, wanted=bridge.rolling) for change, bridge in bridges.items()], noted=False)
        if needed:
            yield from at_rest(run, [obj for key, obj in self._live.items() if key in self._undo.resumed - needed])
        for wave in group.waves:
            if failure := (yield from self._start(wave)):
                return failure
            applied = [self._live[change.identity] for change in wave.apply]
            if wave is not group.waves[-1] and (failure := (yield from self._rolled_out(applied, vacated=True))):
                return failure
            if self._is_unfinished():  # the next wave needs ports that the old pods still hold
                self._end_waits()
                return None
        for key in self._to_retry:
            self._live[key] = run.writer.roll_out_again(self._live[key])
            run.journal.note("retry the rollout of", self._live[key])
        self._apply([change for change in group.changes if change.needed and tier_of(change.wanted) == WEBHOOKS])
        workloads = {key: obj for key, obj in self._live.items() if obj["kind"] in LONG_RUNNING}
        if run.options.wait:
            if failure := (yield from self._prove(workloads)):
                return failure
            self._end_waits()
            if self._is_unfinished():
                return None
            self._apply(self._pacing.to_apply_again, noted=False)
        else:
            run.journal.unfinished |= {key_of(obj) for obj in workloads.values() if not progress_of(obj).complete}
        for old in group.retired:
            if identity_of(old) not in self._stopped:
                protect_claims(run, [old])
                run.delete(old)
        if run.options.wait:
            if self._undo.undo_secrets and not self._changes_objects:
                for obj in workloads.values():
                    run.journal.note("finish the rollout of", obj)
            self._undo.discard()
        return None

    def _prove(self, workloads: dict[Identity, Obj]) -> Task[Failure | None]:
        """Waits until the workloads have rolled out, and those with new pods have stayed up."""
        # An IngressController's status does not tell whether its routers have the change.
        unproven = [o for o in workloads.values() if o["kind"] == "IngressController" or not progress_of(o).complete]
        if failure := (yield from self._rolled_out(unproven)):
            return failure
        changed = self._with_new_pods | self._undo.resumed
        idle = {key for key, wait in self._waits.items() if not wait.progress.available}
        return (yield from settled(self._run, [obj for key, obj in workloads.items() if key in changed - idle]))

    def _rolled_out(self, workloads: Sequence[Obj], vacated: bool = False) -> Task[Failure | None]:
        return rolled_out(self._run, workloads, vacated, self._waits)

    def _is_unfinished(self) -> bool:
        """Tells whether what served before must stay, because a node under maintenance holds up the new version."""
        return any(wait.old_pods_serve or not wait.progress.available for wait in self._waits.values())

    def _end_waits(self) -> None:
        """Leaves each Service with the ports of the pods that serve, and reports what waits for a node."""
        stalls = self._is_unfinished()
        self._apply([replace(c, wanted=b.stalled) if stalls else c for c, b in self._pacing.bridges.items()])
        journal = self._run.journal
        if self._is_unfinished():
            journal.unfinished |= {new.key for new in self._pacing.planned.values()}
        for identity, (nodes, progress, old_pods_serve) in self._waits.items():
            obj, fix = self._live[identity], nodes.fix
            cause = f"{describe(obj)} has {progress}, and waits for {nodes.text}"
            if old_pods_serve:
                cause, fix = f"{cause}; its last version serves until then", f"{fix}\nThen run `install` again."
            if old_pods_serve or (key_of(obj), nodes.names) not in self._warned:
                where = self._place_of(obj)
                journal.findings.append(Finding("rollout", "warning", where, cause, fix, (key_of(obj),), nodes.names))

    def _start(self, wave: Wave) -> Task[Failure | None]:
        for old in wave.stop:
            if identity_of(old) not in self._stopped:
                self._run.journal.say(f"{key_of(old)}: stopping it, to free its ports")
                self._stop(old)
        if failure := (yield from pods_gone(self._run, wave.stop)):
            return failure
        self._apply(self._pacing.prepare(wave, self._stopped))
        return None

    def _apply(self, changes: Sequence[Change], noted: bool = True) -> None:
        def apply(change: Change) -> None:
            self._run.journal.started.add(change.identity)
            result = self._run.writer.apply(change.wanted, self._live.get(change.identity))
            self._live[change.identity] = result
            self._touched.add(change.identity)
            if noted:
                self._run.journal.written(change.live, result)

        self._run.api.each(apply, changes)

    def _stop(self, live: Obj) -> None:
        identity = identity_of(live)
        protect_claims(self._run, [live])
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
                self._run.journal.started.difference_update(self._touched)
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
        # A new StatefulSet takes over the claims that an earlier one of its name left.
        protect_claims(run, made)
        run.api.each(run.delete, [obj for obj in made if tier_of(obj) >= WORKLOADS])
        # A Service that reaches both versions goes on doing so until the old one is back.
        bridging = {c.identity for c, bridge in self._pacing.bridges.items() if bridge.rolling is not c.wanted}
        for tier in in_tiers([obj for obj in old if tier_of(obj) != WORKLOADS and identity_of(obj) not in bridging]):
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
        run.api.each(self._restore, [obj for obj in old if identity_of(obj) in bridging])
        run.api.each(run.delete, [obj for obj in made if tier_of(obj) < WORKLOADS])
        return failure

    def _halt(self, identities: Sequence[Identity], deleted: Sequence[Obj]) -> Task[Failure | None]:
        running = [self._live[identity] for identity in identities if identity in self._live]
        for live in running:
            self._stop(live)
        return pods_gone(self._run, [*running, *deleted])

    def _bring_back(self, workloads: Sequence[Obj], vacated: bool) -> Task[Failure | None]:
        restored = self._run.api.each(self._restore, workloads)
        working = [new for new, old in zip(restored, workloads, strict=True) if progress_of(old).working]
        return rolled_out(self._run, working if self._run.options.wait else [], vacated)

    def _end_unready_pods(self, obj: Obj) -> None:
        """Deletes a Deployment's stalled pods, with a short grace period.

        They serve nobody, and would hold their ports for a whole grace period, which cannot be cut short later.
        """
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
        where = self._place_of(obj)
        node = dig(trouble.pod, "spec", "nodeName")
        cause = f"{describe(obj)} did not roll out: {trouble.cause}"
        return Finding("rollout", "error", where, cause, trouble.fix, (key_of(obj),), (node,) if node else ())

    def _place_of(self, obj: Obj) -> str:
        bundles = (change.bundle for change in self._group.changes if change.identity == identity_of(obj))
        return self._places[next(bundles, min(self._group.bundles))]


def _makes_new_pods(change: Change) -> bool:
    if change.wanted["kind"] not in LONG_RUNNING or not change.needed:
        return False
    return not change.live or restarts_pods(change.live, replacement(change.wanted, change.live), defaulted=False)
