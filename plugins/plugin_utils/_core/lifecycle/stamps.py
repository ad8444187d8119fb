"""The digest by which an object shows what `install` last applied."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from ..model import marks
from ..model.objects import Obj, mapping

_SERVER_SET = ("resourceVersion", "uid", "creationTimestamp", "generation", "managedFields", "selfLink")


def applied_digest(obj: Obj | None) -> str:
    return marks.annotation_of(obj, marks.APPLIED)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def stamped(obj: Obj, inventory: str) -> Obj:
    """Returns the object as it is applied: with the inventory's label and the digest of its content."""
    metadata = without_server_fields(obj)["metadata"]
    if inventory:
        metadata["labels"] = {**mapping(metadata, "labels"), marks.INVENTORY: inventory}
    result = {key: value for key, value in obj.items() if key != "status"} | {"metadata": metadata}
    covered = {**result, "data": sorted(mapping(obj, "data"))} if obj["kind"] == "Secret" else result
    metadata["annotations"] = {**mapping(metadata, "annotations"), marks.APPLIED: digest(covered)}
    return result


def is_as_applied(obj: Obj, live: Obj) -> bool:
    """Tells whether a planned workload is what `install` last applied, its Secrets aside."""
    wanted = as_json(obj)
    if secrets := marks.annotation_of(mapping(live, "spec", "template"), marks.SECRETS):
        template = mapping(wanted, "spec", "template")
        metadata = template["metadata"] = mapping(template, "metadata")
        metadata["annotations"] = {**mapping(metadata, "annotations"), marks.SECRETS: secrets}
    return applied_digest(stamped(wanted, marks.inventory_of(live))) == applied_digest(live)


def without_server_fields(obj: Obj) -> Obj:
    return {**obj, "metadata": {key: value for key, value in obj["metadata"].items() if key not in _SERVER_SET}}


def as_json(value: Any) -> Any:
    """Returns a copy as JSON holds it, without the nulls that templates leave."""
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)
