"""berth's marks on cluster objects. They are a stored format: every later release must read them."""

from __future__ import annotations

from .objects import Obj, mapping
from .sockets import port_number

PREFIX = "berth.openshift/"
# Label on every object that berth renders. Its value is the format of the marks.
MANAGED = PREFIX + "managed"
FORMAT = "1"
# Label that `install` adds: the inventory that the object belongs to. Manifests applied by other means lack it.
INVENTORY = PREFIX + "inventory"
# Label on the ConfigMap that holds an installation's record: the inventory's id.
RECORD = PREFIX + "record"
# Annotation: the name of the Bundle that the object is part of. Shared objects have none.
BUNDLE = PREFIX + "bundle"
# Annotation on a workload: its assigned ports, as `name=number,name=number`.
ASSIGNED_PORTS = PREFIX + "assigned-ports"

# The annotations below are written by `install` only.
# A digest of the object as it was applied. It never covers a Secret's values.
APPLIED = PREFIX + "applied"
# Without server-side apply: the label and annotation names that are berth's, separated by commas.
OWN_KEYS = PREFIX + "own-keys"
# On a Secret: its SecretSpec's source, and a random token that changes with its values.
SOURCE = PREFIX + "source"
REVISION = PREFIX + "revision"
# On a pod template: a digest of its Secrets' tokens and public certificates.
SECRETS = PREFIX + "secrets"
# On the Secret that holds the last working version during a change: the bundles that it covers, as JSON.
UNDO = PREFIX + "undo"


def mark(obj: Obj, bundle: str = "") -> Obj:
    """Labels an object as berth's and notes its bundle, in place."""
    metadata = obj["metadata"]
    metadata["labels"] = {**mapping(metadata, "labels"), MANAGED: FORMAT}
    if bundle:
        metadata["annotations"] = {**mapping(metadata, "annotations"), BUNDLE: bundle}
    return obj


def is_marked(obj: Obj) -> bool:
    return MANAGED in mapping(obj, "metadata", "labels")


def inventory_of(obj: Obj) -> str:
    return str(mapping(obj, "metadata", "labels").get(INVENTORY, ""))


def annotation_of(obj: Obj | None, name: str) -> str:
    return str(mapping(obj, "metadata", "annotations").get(name, ""))


def assigned_ports_of(obj: Obj | None) -> dict[str, int]:
    """Returns the ports that a workload's annotation notes as assigned, by name."""
    pairs = (pair.partition("=") for pair in annotation_of(obj, ASSIGNED_PORTS).split(","))
    return {name: port for name, _, text in pairs if (port := port_number(text))}


def bundle_of(obj: Obj) -> str:
    return annotation_of(obj, BUNDLE)
