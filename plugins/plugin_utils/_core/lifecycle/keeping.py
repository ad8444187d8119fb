"""Decides which objects prune and `uninstall` keep: those with data, and those that ask for it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..model.marks import annotation_of
from ..model.objects import Obj, kind_of, name_of

_DATA = ("PersistentVolumeClaim", "PersistentVolume")
_KEEP_NOTES = {
    "helm.sh/resource-policy": re.compile(r"^\s*keep\s*$", re.I),
    "argocd.argoproj.io/sync-options": re.compile(r"\b(Prune|Delete)=(false|confirm)\b"),
    "kustomize.toolkit.fluxcd.io/prune": re.compile(r"^disabled$", re.I),
}
BY_HAND = "Delete it yourself when nothing needs it any more."


class Reason(NamedTuple):
    """Why an object is kept, and how to remove it all the same."""

    cause: str
    fix: str = BY_HAND


def holds_data(obj: Obj) -> bool:
    return kind_of(obj) in _DATA


def reason_to_keep(obj: Obj, delete_data: bool) -> Reason | None:
    """Returns why prune and `uninstall` leave an object whatever else there is, or None."""
    for note, value in _KEEP_NOTES.items():
        if value.search(annotation_of(obj, note)):
            return Reason(f"its annotation {note} says to keep it")
    if holds_data(obj) and not delete_data:
        return Reason("it holds data", "To delete it with its data, run again with `berth_delete_data: true`.")
    if (kind_of(obj), name_of(obj)) == ("IngressController", "default"):
        return Reason("the cluster's console and login depend on it", "Nothing to do. It keeps its present settings.")
    return None
