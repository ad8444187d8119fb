"""Decides which of the fields that others own in an IngressController berth takes over before it writes."""

from __future__ import annotations

from ..model.objects import Obj, mapping

_FINALIZER = 'v:"ingresscontroller.operator.openshift.io/finalizer-ingresscontroller"'


def take_fields(entry: Obj, own: Obj) -> Obj:
    """Moves those fields out of a managedFields entry's tree, and returns them. `own` is the tree of berth's spec.

    A field with a second owner would stay when it leaves the inventory. The operator becomes one by storing the whole
    spec with its finalizer, and a person by having set it before the adoption. What only a person set stays theirs.
    """
    spec = entry["f:spec"]
    if _FINALIZER in mapping(entry, "f:metadata", "f:finalizers"):
        return {key: spec.pop(key) for key in list(spec) if key in own or key == "f:tuningOptions"}
    return _take_shared(spec, own)


def _take_shared(theirs: Obj, own: Obj) -> Obj:
    taken = {}
    for key in theirs.keys() & own.keys() - {"."}:
        taken[key] = _take_shared(theirs[key], own[key])
        if theirs[key].keys() <= {"."}:
            taken[key] |= theirs.pop(key)
        elif not taken[key]:
            del taken[key]
    return taken
