"""Deletes an inventory's objects in a safe order, but for data and for what others depend on."""

from __future__ import annotations

from collections.abc import Sequence

from .._core.lifecycle.changes import CRD, FOUNDATION, WEBHOOKS, WORKLOADS, in_tiers, tier_of
from .._core.lifecycle.dependants import still_used
from .._core.lifecycle.health import is_leaving
from .._core.lifecycle.keeping import Reason, reason_to_keep
from .._core.lifecycle.ownership import POD_MAKERS, is_part_of_a_shard
from .._core.lifecycle.removal import foreign_contents, needs_its_operator
from .._core.model import marks
from .._core.model.existing import Existing
from .._core.model.findings import Finding
from .._core.model.objects import Obj, describe, dig, identity_of, name_of, uid_of
from .._core.model.wording import listed
from .installed import list_kinds
from .observe import RBAC
from .run import Run, Task
from .volume_claims import CLAIMS, protect_claims
from .watch import pods_gone

_POD_USERS = (("batch/v1", "Job"), ("batch/v1", "CronJob"), ("batch/v1beta1", "CronJob"))
# For each kind, the kinds of its possible users that planning has not read.
_USERS = {
    **dict.fromkeys(("ConfigMap", "ServiceAccount", "PersistentVolumeClaim", "PriorityClass"), _POD_USERS),
    "Secret": (*_POD_USERS, ("networking.k8s.io/v1", "Ingress")),
    "PersistentVolume": (CLAIMS,),
    **dict.fromkeys(("Role", "ClusterRole"), ((RBAC, "RoleBinding"), (RBAC, "ClusterRoleBinding"))),
}


class Sweep:
    """One deletion of a set of an inventory's objects."""

    def __init__(self, run: Run, candidates: Sequence[Obj], existing: Existing, planned: Sequence[Obj] = ()) -> None:
        self._run = run
        self._deleted: set[str] = set()
        self._definitions = [obj for obj in candidates if obj["kind"] == CRD]
        for definition in self._definitions:
            self._keep(definition, Reason("deleting it would delete every object of its kind"))
        kept, free = [], []
        for obj in (obj for obj in candidates if obj["kind"] != CRD):
            if reason := reason_to_keep(obj, run.options.delete_data):
                self._keep(obj, reason)
                kept.append(obj)
            else:
                free.append(obj)
        users = still_used(free, self._possible_users(free, existing), [*planned, *kept]) if free else {}
        for obj in (obj for obj in free if identity_of(obj) in users):
            makers = [user for user in users[identity_of(obj)] if user["kind"] != "Pod"] or users[identity_of(obj)]
            self._keep(obj, Reason(f"it is used by {listed(sorted(set(map(describe, makers))), 3)}"))
        self.doomed = [obj for obj in free if tier_of(obj) != FOUNDATION and identity_of(obj) not in users]
        self.doomed += [obj for obj in free if obj["kind"] == "Namespace" and self._is_vacant(obj)]

    @property
    def writes(self) -> bool:
        return bool(self.doomed or self._definitions)

    def ahead_of(self, retired: Sequence[Obj]) -> Task[None]:
        """Deletes what has finalizers now, if an operator that may have to run them is about to give up its ports."""
        resources = [obj for obj in self.doomed if needs_its_operator(obj) and dig(obj, "metadata", "finalizers")]
        if resources and not all(map(is_part_of_a_shard, retired)):
            protect_claims(self._run, resources)
            yield from self._delete_resources(resources, self.doomed)

    def task(self, already_deleted: Sequence[Obj] = ()) -> Task[None]:
        """Deletes the objects in order, and waits for their pods to end."""
        run = self._run
        waits = run.options.wait and not run.options.check_mode
        doomed = [obj for obj in self.doomed if obj not in already_deleted and uid_of(obj) not in self._deleted]
        protect_claims(run, doomed)
        if not (yield from self._delete_resources([obj for obj in doomed if needs_its_operator(obj)], doomed)):
            return
        for definition in self._definitions:
            # Without the label, any inventory may install it again.
            if not run.options.check_mode:
                run.writer.patch(definition, {"metadata": {"labels": {marks.INVENTORY: None}}})
            run.journal.note("release", definition)
        for tier in reversed(in_tiers([obj for obj in doomed if uid_of(obj) not in self._deleted])):
            if tier_of(tier[0]) == FOUNDATION:
                # Something may have moved in while the pods were ending.
                tier = [obj for obj in tier if run.options.check_mode or self._is_vacant(obj)]
            run.api.each(run.delete, tier)
            # Pods need their account and Secrets until they have ended.
            if waits and tier and tier_of(tier[0]) == WORKLOADS and (failure := (yield from pods_gone(run, tier))):
                cause = f"{describe(failure.workload)} is deleted, but {failure.trouble.cause}"
                run.journal.findings.append(Finding("rollout", "warning", "", cause, failure.trouble.fix))

    def _delete_resources(self, resources: Sequence[Obj], doomed: Sequence[Obj]) -> Task[bool]:
        """Deletes webhooks and then custom resources, and tells whether the workloads may go."""
        run = self._run
        # A webhook that is down would refuse the deletions, and an operator that is gone cannot complete them.
        hooks = [obj for obj in doomed if tier_of(obj) == WEBHOOKS and obj["kind"] != "APIService"]
        for first in (hooks, resources):
            run.api.each(run.delete, [obj for obj in first if not is_leaving(obj)])
            self._deleted |= set(map(uid_of, first))
        return run.options.check_mode or (yield from self._finalized(resources, doomed))

    def _finalized(self, resources: Sequence[Obj], doomed: Sequence[Obj]) -> Task[bool]:
        """Waits for custom resources to go, and returns whether the workloads may go too.

        They may be what removes the resources' finalizers.
        """
        run = self._run

        def remaining() -> list[str]:
            return [describe(obj) for obj in resources if uid_of(run.api.find(obj)) == uid_of(obj)]

        operators = [obj for obj in doomed if obj["kind"] in POD_MAKERS and not is_part_of_a_shard(obj)]
        if not operators or not (waiting := remaining()):
            return True
        run.journal.say(f"waiting for the finalizers of {listed(waiting)}")
        if (yield from run.until(lambda: not remaining())):
            return True
        cause = f"the finalizers of {listed(remaining())} have not run, so their operator and all the rest stay"
        fix = "Get the operator running, or remove those finalizers by hand, and run again."
        run.journal.findings.append(Finding("ownership", "error", "", cause, fix))
        return False

    def _possible_users(self, objects: Sequence[Obj], existing: Existing) -> list[Obj]:
        kinds = {kind for obj in objects for kind in _USERS.get(obj["kind"], ()) if not existing.knows(kind[1])}
        observed = [obj for found in existing.by_kind.values() for obj in found]
        return [*observed, *list_kinds(self._run.api, kinds)[0]]

    def _is_vacant(self, namespace: Obj) -> bool:
        api = self._run.api
        kinds, complete = api.served_kinds()
        namespaced = [(version, kind) for version, kind in kinds if api.resources(version)[kind].namespaced]
        contents, unlisted = list_kinds(api, namespaced, name_of(namespace), metadata_only=True)
        if others := foreign_contents(contents, self.doomed, self._run.options.delete_data):
            self._keep(namespace, Reason(f"it holds {listed([describe(obj) for obj in others], 3)}"))
        elif unlisted or not complete:
            self._keep(namespace, Reason(f"berth cannot list {listed(unlisted, 3) or 'every kind'} in it"))
        return complete and not others and not unlisted

    def _keep(self, obj: Obj, reason: Reason) -> None:
        cause = f"{describe(obj)} stays: {reason.cause}"
        self._run.journal.findings.append(Finding("ownership", "info", "", cause, reason.fix))
