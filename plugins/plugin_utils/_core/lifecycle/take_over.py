"""Makes the fields that others have written berth's own, and works out what an apply then leaves."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.objects import Obj, clone, dig, entries, mapping
from .drift import MANAGER, is_interim, is_own_apply, own_entry, split_entry


def taken_over(live: Obj) -> list[Obj]:
    """Returns managedFields with the foreign fields made berth's.

    The next apply removes those that it does not name.
    """
    own = clone(own_entry(live)) or {
        "manager": MANAGER,
        "operation": "Apply",
        "apiVersion": live["apiVersion"],
        "fieldsType": "FieldsV1",
        "fieldsV1": {},
    }
    result = [own]
    for entry in entries(live, "metadata", "managedFields"):
        if is_interim(entry):
            _unite(own["fieldsV1"], mapping(entry, "fieldsV1"))
        elif not is_own_apply(entry):
            ours, theirs = split_entry(live, entry)
            if ours:
                _unite(own["fieldsV1"], {"f:spec": ours})
            if theirs:
                result.append({**entry, "fieldsV1": theirs})
    return result


def as_applied(wanted: Obj, live: Obj | None) -> Obj:
    """Returns the object with the fields of others that an apply would keep, for a preview that cannot apply.

    Only an IngressController has such fields in its spec: berth takes over those of a workload.
    """
    if not live or live["kind"] != "IngressController" or not dig(live, "metadata", "managedFields"):
        return wanted
    own, *others = (mapping(entry, "fieldsV1", "f:spec") for entry in taken_over(live))
    return wanted | {"spec": _applied_over(mapping(wanted, "spec"), mapping(live, "spec"), own, others)}


def _unite(fields: Obj, more: Obj) -> None:
    for key, below in more.items():
        _unite(fields.setdefault(key, {}), below)


def _applied_over(wanted: Obj, live: Obj, own: Obj, others: Sequence[Obj]) -> Obj:
    """Returns the fields that a server-side apply would leave, given berth's and the others' managedFields trees."""
    result: Obj = {}
    for key in live | wanted:
        field, value = f"f:{key}", wanted.get(key, {})
        theirs = [tree[field] for tree in others if field in tree]
        if key not in wanted and field in own and not theirs:
            continue
        if isinstance(value, dict) and isinstance(live.get(key), dict) and not _is_atomic(wanted, key, own, theirs):
            result[key] = _applied_over(value, live[key], own.get(field, {}), theirs)
        else:
            result[key] = wanted.get(key, live.get(key))
    return result


def _is_atomic(wanted: Obj, key: str, own: Obj, theirs: Sequence[Obj]) -> bool:
    """Tells whether a wanted map replaces the live one whole, as a label selector does."""
    return bool(wanted.get(key)) and key.endswith("Selector") and not any([own.get(f"f:{key}"), *theirs])
