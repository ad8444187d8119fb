"""Decides whether a live object is an inventory's. A label is no proof: copies and controllers carry it on."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ..model import marks
from ..model.existing import Existing
from ..model.objects import Obj, dig, entries, identity_of, mapping, name_of, namespace_of, uid_of
from ..model.record import Identity, Record
from .drift import MANAGER

_ROUTER_SUFFIXES = ("", "-certs", "-stats", "-env")


def has_label(live: Obj, inventory: str) -> bool:
    """Tells whether an object has the inventory's label and no controller.

    Controllers copy labels onto what they make, and that is theirs to remove.
    """
    controlled = any(owner.get("controller") for owner in entries(live, "metadata", "ownerReferences"))
    return bool(inventory) and marks.inventory_of(live) == inventory and not controlled


def owned(objects: Iterable[Obj], inventory: str, existing: Existing, planned: Collection[Identity] = ()) -> list[Obj]:
    """Returns those of the objects that the inventory installed or adopted."""
    labelled = [obj for obj in objects if has_label(obj, inventory)]
    if not existing.live:
        return labelled  # a snapshot holds no proof, and nothing is changed on its word
    record = existing.records.get(inventory)
    by_digest: dict[str, list[tuple[str, bool]]] = {}
    for obj in labelled:
        by_digest.setdefault(marks.annotation_of(obj, marks.APPLIED), []).append(_seniority(obj))

    def is_proven(obj: Obj) -> bool:
        member = record.members.get(identity_of(obj)) if record else None
        if member and member.uid == uid_of(obj):
            return True
        is_expected = bool(member) or identity_of(obj) in planned
        if not (is_expected or _may_lack_members(record)):
            return False
        if dig(obj, "metadata", "managedFields"):
            return is_labelled_by_berth(obj)
        # This server keeps no field managers. A copy has the digest of its original, and is younger.
        digest = marks.annotation_of(obj, marks.APPLIED)
        if not digest or (member and member.uid):
            return False
        return is_expected or (
            _has_its_bundles_name(obj) and sum(one <= _seniority(obj) for one in by_digest[digest]) == 1
        )

    return list(filter(is_proven, labelled))


def is_labelled_by_berth(live: Obj) -> bool:
    """Tells whether berth itself wrote the inventory's label.

    The API server gives every field of a new object to whoever made it, so a copy's label is not berth's.
    """
    return any(
        entry.get("manager") == MANAGER
        and f"f:{marks.INVENTORY}" in mapping(entry, "fieldsV1", "f:metadata", "f:labels")
        for entry in entries(live, "metadata", "managedFields")
    )


def _may_lack_members(record: Record | None) -> bool:
    return record is None or not record.complete


def _seniority(obj: Obj) -> tuple[str, bool]:
    """Returns a key that puts an original before its copies. Times are whole seconds, so the name breaks a tie."""
    return str(dig(obj, "metadata", "creationTimestamp")), not _has_its_bundles_name(obj)


def _has_its_bundles_name(obj: Obj) -> bool:
    """Tells whether an object has a name that its bundle would give it. berth names a shard's objects itself.

    An operator's may have any name.
    """
    kind, _, key = marks.bundle_of(obj).partition("/")
    if kind != "router" or obj["kind"] not in ("Secret", "Service", "Deployment", "DeploymentConfig"):
        return True
    return f"{namespace_of(obj)}/{name_of(obj)}" in (key + suffix for suffix in _ROUTER_SUFFIXES)
