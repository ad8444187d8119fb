"""Tells whether a live object still is what berth applied, without asking the server."""

from __future__ import annotations

import json
from typing import Any

from ..model.objects import POD_TEMPLATE_KINDS, Obj, clone, dig, entries, mapping
from ..model.quantity import quantity
from .controller_fields import take_fields

MANAGER = "berth"
# Maps in which an empty value differs from none, and those in which one entry more changes the meaning.
_LITERAL = ("labels", "annotations", "data", "nodeSelector", "selector", "matchLabels")
_EXACT = ("nodeSelector", "selector", "matchLabels")
# Lists that controllers add to.
_OPEN = ("secrets", "imagePullSecrets", "finalizers")


def has_drifted(wanted: Obj, live: Obj) -> bool:
    own = own_entry(live)
    # An IngressController's other owners hold the same values as berth, which is no drift.
    foreign = [entry for entry in foreign_fields(live) if live["kind"] != "IngressController" or is_interim(entry)]
    return not _holds(wanted, live, mapping(own, "fieldsV1"), tracked=own is not None) or bool(own and foreign)


def foreign_fields(live: Obj) -> list[Obj]:
    """Returns the managedFields entries of others that reach into what berth alone decides."""
    managers = entries(live, "metadata", "managedFields")
    return [entry for entry in managers if is_interim(entry) or split_entry(live, entry)[0]]


def changed_by_others(live: Obj) -> dict[str, list[str]]:
    """Returns the fields that berth decides and others have written, such as `containers.env`, by field manager."""
    changed: dict[str, list[str]] = {}
    if live["kind"] == "IngressController":  # its other owners hold the same values as berth
        return changed
    for entry in entries(live, "metadata", "managedFields"):
        if entry.get("manager") != MANAGER and (fields := split_entry(live, entry)[0]):
            in_pod = mapping(fields.pop("f:template", None), "f:spec")
            containers = mapping(in_pod.pop("f:containers", None)).values()
            names = [*fields, *in_pod, *(f"f:containers.{key[2:]}" for one in containers for key in one)]
            changed.setdefault(str(entry.get("manager")), []).extend(name[2:] for name in names if name[-1] != ".")
    return changed


def is_own_apply(entry: Obj) -> bool:
    return entry.get("manager") == MANAGER and entry.get("operation") == "Apply"


def is_interim(entry: Obj) -> bool:
    """Tells whether an entry records what berth wrote by other means than an apply."""
    return entry.get("manager") == MANAGER and not is_own_apply(entry)


def own_entry(live: Obj) -> Obj | None:
    return next(filter(is_own_apply, entries(live, "metadata", "managedFields")), None)


def split_entry(live: Obj, entry: Obj) -> tuple[Obj, Obj]:
    """Splits an entry into the spec fields that berth decides, and the rest."""
    if is_own_apply(entry) or entry.get("subresource") or not dig(entry, "fieldsV1", "f:spec"):
        return {}, mapping(entry, "fieldsV1")
    rest = clone(entry["fieldsV1"])
    spec, ours = rest["f:spec"], {}
    if live["kind"] == "Service":
        ours = {key: spec.pop(key) for key in ("f:ports", "f:selector") if key in spec}
    elif live["kind"] == "IngressController":
        ours = take_fields(rest, mapping(own_entry(live), "fieldsV1", "f:spec"))
    elif live["kind"] in POD_TEMPLATE_KINDS:
        # Replicas may be an autoscaler's, and `kubectl rollout restart` writes into the template's metadata.
        ours = {key: spec.pop(key) for key in list(spec) if key not in (".", "f:replicas", "f:template")}
        if "f:spec" in mapping(spec, "f:template"):
            ours["f:template"] = {"f:spec": spec["f:template"].pop("f:spec")}
            if not spec["f:template"]:
                del spec["f:template"]
    if not spec:
        del rest["f:spec"]
    return ours, rest


def _holds(wanted: Any, live: Any, owned: Obj | None, tracked: bool, name: str = "", parent: str = "") -> bool:
    """Tells whether a live value still is the wanted one.

    `owned` is berth's managedFields at this place. A value that berth still owns is as the server stored it.
    """
    if wanted is None or wanted == live or (owned == {} and name):
        return True
    if name == "caBundle" and live:  # manifests hold a placeholder, which a controller replaces
        return True
    if wanted in ({}, []):
        return name not in _EXACT or not live
    if isinstance(wanted, dict):
        live = live if isinstance(live, dict) else {}
        if name in _EXACT and live.keys() - wanted.keys():
            return False
        return all(
            _holds(item, live.get(key), dig(owned, f"f:{key}"), tracked, key, name) for key, item in wanted.items()
        )
    if isinstance(wanted, list):
        return isinstance(live, list) and _list_holds(wanted, live, owned, tracked, name)
    if live is None:
        return not tracked and not wanted and parent not in _LITERAL
    return same_quantity(parent, wanted, live)


def _list_holds(wanted: list[Any], live: list[Any], owned: Obj | None, tracked: bool, name: str) -> bool:
    keyed = [(json.loads(key[2:]), below) for key, below in (owned or {}).items() if key.startswith("k:")]
    if not keyed and name not in _OPEN and len(wanted) != len(live):
        return False

    def fields_of(item: Any) -> Obj | None:
        return next((below for key, below in keyed if all(dig(item, part) == key[part] for part in key)), None)

    if not keyed and name not in _OPEN:
        return all(_holds(item, found, None, tracked) for item, found in zip(wanted, live, strict=True))
    candidates = [(found, fields_of(found)) for found in live]
    return all(
        any(_same_entry(item, found) and _holds(item, found, below, tracked) for found, below in candidates)
        for item in wanted
    )


def _same_entry(item: Any, found: Any) -> bool:
    keys = ("name", "containerPort", "port", "mountPath")
    return not isinstance(item, dict) or all(item[key] == dig(found, key) for key in keys if item.get(key))


def same_quantity(parent: str, one: Any, other: Any) -> bool:
    """Tells whether two resource amounts are equal. The server stores 0.5 as 500m."""
    return parent in ("requests", "limits", "hard") and quantity(one) is not None and quantity(one) == quantity(other)
