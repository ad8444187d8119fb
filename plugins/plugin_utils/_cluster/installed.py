"""Reads the live versions of the planned objects, and whatever else the inventory has installed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._core.lifecycle.ownership import LONG_RUNNING, belongs_to
from .._core.model import marks
from .._core.model.existing import Existing
from .._core.model.objects import Obj, dig, identity_of
from .client import Api, ApiError
from .observe import API_VERSIONS

_UNOWNED = ("Pod", "Node", "Route", "Scheduler")
_USUAL = [("v1", "Secret"), *((version, kind) for kind, version in API_VERSIONS.items() if kind not in _UNOWNED)]


class Installed(NamedTuple):
    live: Existing
    own: list[Obj]  # what carries the inventory's label
    unlisted: list[str]  # kinds in which more of that may be


def read_installed(api: Api, planned: Sequence[Obj], existing: Existing, inventory: str, every_kind: bool) -> Installed:
    candidates = [*((obj["apiVersion"], obj["kind"]) for obj in planned), *_USUAL]
    candidates += api.served_kinds()[0] if every_kind else []
    kinds = {(version.rpartition("/")[0], kind): (version, kind) for version, kind in reversed(candidates)}
    api.each(api.resources, {version for version, _ in kinds.values()})
    listed, unlisted = list_kinds(api, kinds.values(), labelSelector=f"{marks.INVENTORY}={inventory}")
    own = [obj for obj in listed if belongs_to(obj, inventory)]
    found = {identity_of(obj): obj for obj in own}
    missing = {identity_of(obj): obj for obj in planned if identity_of(obj) not in found}
    found |= {identity_of(obj): obj for obj in api.each(api.find, missing.values()) if obj}
    # Someone else's workload of another kind may have a planned name.
    for obj in (obj for kind in LONG_RUNNING for obj in existing.all(kind)):
        if identity_of(obj) not in missing and (marks.inventory_of(obj) != inventory or obj["kind"] in unlisted):
            found.setdefault(identity_of(obj), obj)
    by_kind: dict[str, list[Obj]] = {}
    for obj in found.values():
        by_kind.setdefault(obj["kind"], []).append(obj)
        api.mask.learn(obj)
    return Installed(Existing(by_kind, live=True), own, unlisted)


def list_kinds(
    api: Api, kinds: Iterable[tuple[str, str]], namespace: str = "", metadata_only: bool = False, **selectors: str
) -> tuple[list[Obj], list[str]]:
    """The objects, and the kinds that the account may not list."""

    def read(kind: tuple[str, str]) -> list[Obj] | str:
        try:
            return api.items(*kind, namespace, metadata_only, **selectors)
        except ApiError as error:
            if error.status == 403:
                return kind[1]
            if error.status in (404, 405):
                return []
            raise

    answers = api.each(read, kinds)
    objects = [obj for answer in answers if isinstance(answer, list) for obj in answer]
    return objects, sorted(answer for answer in answers if isinstance(answer, str))


def has_moved_on(api: Api, existing: Existing) -> bool:
    """Whether any of berth's workloads, of any inventory, changed after the cluster was observed."""

    def versions(objects: Iterable[Obj]) -> set[tuple[str, int]]:
        return {(dig(obj, "metadata", "uid"), dig(obj, "metadata", "generation")) for obj in objects}

    kinds = [kind for kind in LONG_RUNNING if existing.knows(kind)]
    now, _ = list_kinds(api, [(API_VERSIONS[kind], kind) for kind in kinds], "", True, labelSelector=marks.MANAGED)
    return versions(now) != versions(obj for kind in kinds for obj in existing.all(kind) if marks.is_marked(obj))
