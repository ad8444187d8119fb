"""Deletes an inventory's objects, but for those that others depend on."""

from __future__ import annotations

from collections.abc import Sequence

from .._core.lifecycle.changes import CRD, FOUNDATION, WORKLOADS, in_tiers, tier_of
from .._core.lifecycle.removal import tenants, users_of
from .._core.model import marks
from .._core.model.existing import Existing
from .._core.model.findings import Finding
from .._core.model.objects import Obj, describe, name_of
from .._core.model.wording import listed
from .installed import list_kinds
from .run import Run, Task
from .watch import pods_gone


class Sweep:
    def __init__(self, run: Run, candidates: Sequence[Obj], existing: Existing, planned: Sequence[Obj] = ()) -> None:
        self._run = run
        self._definitions = [obj for obj in candidates if obj["kind"] == CRD]
        self.doomed = [obj for obj in candidates if tier_of(obj) != FOUNDATION]
        for account in [obj for obj in self.doomed if obj["kind"] == "ServiceAccount"]:
            if users := users_of(account, existing, planned, candidates):
                self.doomed.remove(account)
                self._keep(account, f"it is used by {listed([describe(obj) for obj in users], 3)}")
        self.doomed += [obj for obj in candidates if obj["kind"] == "Namespace" and self._is_vacant(obj)]
        for definition in self._definitions:
            self._keep(definition, "deleting it would delete every object of its kind")

    @property
    def writes(self) -> bool:
        return bool(self.doomed or self._definitions)

    def task(self, already_deleted: Sequence[Obj] = ()) -> Task[None]:
        run = self._run
        waits = run.options.wait and not run.options.check_mode
        for definition in self._definitions:
            # Without the label, any inventory may install it again.
            if not run.options.check_mode:
                run.writer.patch(definition, {"metadata": {"labels": {marks.INVENTORY: None}}})
            run.journal.note("release", definition)
        for tier in reversed(in_tiers([obj for obj in self.doomed if obj not in already_deleted])):
            if tier_of(tier[0]) == FOUNDATION:
                # Something may have moved in while the pods were ending.
                tier = [obj for obj in tier if run.options.check_mode or self._is_vacant(obj)]
            run.api.each(run.delete, tier)
            # Pods need their account and Secrets until they have ended.
            if waits and tier and tier_of(tier[0]) == WORKLOADS and (failure := (yield from pods_gone(run, tier))):
                cause = f"{describe(failure.workload)} is deleted, but {failure.trouble.cause}"
                run.journal.findings.append(Finding("rollout", "warning", "", cause, failure.trouble.fix))

    def _is_vacant(self, namespace: Obj) -> bool:
        api = self._run.api
        kinds, complete = api.served_kinds()
        namespaced = [(version, kind) for version, kind in kinds if api.resources(version)[kind].namespaced]
        contents, unlisted = list_kinds(api, namespaced, name_of(namespace), metadata_only=True)
        if others := tenants(contents, self.doomed):
            self._keep(namespace, f"it holds {listed([describe(obj) for obj in others], 3)}")
        elif unlisted or not complete:
            self._keep(namespace, f"berth cannot list {listed(unlisted, 3) or 'every kind'} in it")
        return complete and not others and not unlisted

    def _keep(self, obj: Obj, reason: str) -> None:
        fix = "Delete it yourself when nothing needs it any more."
        self._run.journal.findings.append(Finding("ownership", "info", "", f"{describe(obj)} stays: {reason}", fix))
