"""Reads the live versions of the planned objects, and whatever else the inventory has installed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._core.lifecycle.ownership import LONG_RUNNING
from .._core.lifecycle.proof import has_label, is_labelled_by_berth, owned
from .._core.model import marks
from .._core.model.existing import Existing
from .._core.model.objects import Obj, dig, identity_of, name_of, namespace_of, new_object, uid_of
from .._core.model.plan import Plan
from .client import Api, ApiError
from .lock import HOME
from .observe import API_VERSIONS
from .records import kinds_of, read_records

_BUDGET = "PodDisruptionBudget"
_UNOWNED = ("Pod", "Node", "Route", "Scheduler")
_USUAL = [("v1", "Secret"), *((version, kind) for kind, version in API_VERSIONS.items() if kind not in _UNOWNED)]


class Installed(NamedTuple):
    """What the cluster holds of one inventory."""

    live: Existing
    own: list[Obj]  # what the inventory is proven to have installed or adopted
    copies: list[Obj]  # what only has its label
    unlisted: list[str]  # kinds in which more of its objects may be
    complete: bool  # whether `own` and the record together hold all that it has


def planned_objects(plan: Plan) -> list[Obj]:
    """Returns the plan's objects, and a stand-in for each of its Secrets."""
    specs = [spec for bundle in plan.bundles for spec in bundle.secrets]
    return [*plan.objects, *(new_object("v1", "Secret", spec.name, spec.namespace) for spec in specs)]


def read_installed(api: Api, plan: Plan, existing: Existing, removing: bool, reads_planned: bool = True) -> Installed:
    """Reads the kinds that the plan and the record have. An installation that has no record may have any kind."""
    inventory, planned = plan.inventory_id, planned_objects(plan)
    record = existing.records.get(inventory)
    recorded = kinds_of(record.members if record else {})
    candidates = [*((obj["apiVersion"], obj["kind"]) for obj in planned), *_USUAL, *sorted(recorded)]
    api.each(api.resources, {version for version, _ in candidates})
    is_new = not any(marks.inventory_of(obj) == inventory for found in existing.by_kind.values() for obj in found)
    complete = record.complete if record else is_new and not removing
    # The cluster may have stopped serving the version in which an object was recorded.
    is_outdated = any(kind not in api.resources(version) for version, kind in recorded)
    every_kind = not complete and (removing or not record)
    served, all_answered = api.served_kinds() if every_kind or is_outdated else ([], True)
    candidates = [(version, kind) for version, kind in (*candidates, *served) if kind in api.resources(version)]
    kinds = {(version.rpartition("/")[0], kind): (version, kind) for version, kind in reversed(candidates)}
    listed, unlisted = list_kinds(api, kinds.values(), labelSelector=f"{marks.INVENTORY}={inventory}")
    # An old server shows one object in two API groups.
    labelled = list({uid_of(obj): obj for obj in reversed(listed) if has_label(obj, inventory)}.values())[::-1]
    own = owned(labelled, inventory, existing, {identity_of(obj) for obj in planned})
    own += [obj for obj in labelled if _is_own_undo(obj) and obj not in own]
    proven = set(map(uid_of, own))
    copies = [obj for obj in labelled if uid_of(obj) not in proven and obj["kind"] != "Endpoints"]
    live = _live(api, planned if reads_planned else (), own, existing, inventory, unlisted)
    return Installed(live, own, copies, unlisted, complete or (every_kind and all_answered and not unlisted))


def _is_own_undo(obj: Obj) -> bool:
    """Tells whether it is one of berth's undo Secrets. These come and go within a run, so no record lists them."""
    is_undo = (obj["kind"], namespace_of(obj)) == ("Secret", HOME) and name_of(obj).startswith("berth-undo-")
    return is_undo and (is_labelled_by_berth(obj) or not dig(obj, "metadata", "managedFields"))


def _live(
    api: Api, planned: Sequence[Obj], own: Sequence[Obj], existing: Existing, inventory: str, unlisted: Sequence[str]
) -> Existing:
    found = {identity_of(obj): obj for obj in own}
    missing = {identity_of(obj): obj for obj in planned if identity_of(obj) not in found}
    # An account that was set up for the first release may list disruption budgets, but not get one.
    budgets = [key for key, obj in missing.items() if obj["kind"] == _BUDGET and existing.knows(_BUDGET)]
    sought = [obj for key, obj in missing.items() if key not in budgets or existing.get(*key)]
    found |= {identity_of(obj): obj for obj in api.each(api.find, sought) if obj}
    # Someone else's workload of another kind may have a planned name.
    for obj in (obj for kind in LONG_RUNNING for obj in existing.all(kind)):
        if identity_of(obj) not in missing and (marks.inventory_of(obj) != inventory or obj["kind"] in unlisted):
            found.setdefault(identity_of(obj), obj)
    by_kind: dict[str, list[Obj]] = {}
    for obj in found.values():
        by_kind.setdefault(obj["kind"], []).append(obj)
        api.mask.learn(obj)
    return Existing(by_kind, live=True, records=existing.records)


def list_kinds(
    api: Api, kinds: Iterable[tuple[str, str]], namespace: str = "", metadata_only: bool = False, **selectors: str
) -> tuple[list[Obj], list[str]]:
    """Returns the objects, and the kinds that could not be listed."""

    def read(kind: tuple[str, str]) -> list[Obj] | str:
        try:
            return api.items(*kind, namespace, metadata_only, **selectors)
        except ApiError as error:
            # A custom kind fails like this while its conversion webhook or its own API server is down.
            is_broken = (error.status == 429 or error.status >= 500) and "." in kind[0] and kind not in _USUAL
            if error.status == 403 or is_broken:
                return kind[1]
            if error.status in (404, 405):
                return []
            raise

    answers = api.each(read, kinds)
    objects = [obj for answer in answers if isinstance(answer, list) for obj in answer]
    return objects, sorted(answer for answer in answers if isinstance(answer, str))


def has_moved_on(api: Api, existing: Existing) -> bool:
    """Tells whether any of berth's workloads or records, of any inventory, changed after the cluster was observed."""

    def versions(objects: Iterable[Obj]) -> set[tuple[str, int]]:
        return {(dig(obj, "metadata", "uid"), dig(obj, "metadata", "generation")) for obj in objects}

    if read_records(api) != existing.records:
        return True
    kinds = [kind for kind in LONG_RUNNING if existing.knows(kind)]
    now, _ = list_kinds(api, [(API_VERSIONS[kind], kind) for kind in kinds], "", True, labelSelector=marks.MANAGED)
    return versions(now) != versions(obj for kind in kinds for obj in existing.all(kind) if marks.is_marked(obj))
