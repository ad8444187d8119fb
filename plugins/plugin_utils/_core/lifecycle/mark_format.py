"""Finds objects that a newer berth installed. This one might misread their marks, so it leaves them alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.marks import FORMAT, MANAGED
from ..model.objects import Obj, describe, identity_of, mapping
from ..model.wording import listed
from .ownership import is_shared
from .proof import has_label


def check_mark_format(objects: Sequence[Obj], existing: Existing, inventory: str) -> Iterator[Finding]:
    """Reports the objects that this inventory would change or remove, and that have marks of a newer format."""
    if (record := existing.records.get(inventory)) and record.fault:
        fix = "If a newer berth wrote it, upgrade berth. Otherwise delete it: the next `install` makes it anew."
        yield Finding("ownership", "error", "", record.fault, fix)
    planned = {identity_of(obj) for obj in objects if not is_shared(obj)}
    newer = {
        describe(live): number
        for kind, found in existing.by_kind.items()
        if kind != "Pod"
        for live in found
        if (number := _format_of(live)) > int(FORMAT) and (identity_of(live) in planned or has_label(live, inventory))
    }
    if newer:
        cause = f"the marks on {listed(sorted(newer))} have format {max(newer.values())}"
        fix = "A newer berth installed them: upgrade berth."
        yield Finding("ownership", "error", "", f"{cause}, and this berth reads format {FORMAT}", fix)


def _format_of(live: Obj) -> int:
    text = str(mapping(live, "metadata", "labels").get(MANAGED, ""))
    return int(text) if text.isdecimal() and len(text) < 10 else 0
