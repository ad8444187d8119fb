"""berth's marks on cluster objects. They are a stored format: every later release must read them."""

from __future__ import annotations

from .objects import Obj, mapping

PREFIX = "berth.openshift/"
# Label on every object that berth renders. Its value is the format of the marks.
MANAGED = PREFIX + "managed"
FORMAT = "1"
# Label that `install` adds: the inventory that the object belongs to. Manifests applied by other means lack it.
INVENTORY = PREFIX + "inventory"
# Annotation: the name of the Bundle that the object is part of. Shared objects have none.
BUNDLE = PREFIX + "bundle"
# Annotation on a workload: its assigned ports, as `name=number,name=number`.
ASSIGNED_PORTS = PREFIX + "assigned-ports"


def mark(obj: Obj, bundle: str = "") -> Obj:
    metadata = obj["metadata"]
    metadata["labels"] = {**mapping(metadata, "labels"), MANAGED: FORMAT}
    if bundle:
        metadata["annotations"] = {**mapping(metadata, "annotations"), BUNDLE: bundle}
    return obj


def is_marked(obj: Obj) -> bool:
    return MANAGED in mapping(obj, "metadata", "labels")


def inventory_of(obj: Obj) -> str:
    return str(mapping(obj, "metadata", "labels").get(INVENTORY, ""))
