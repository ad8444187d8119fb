"""An inventory entry that is rendered and edited, and waits for its nodes and ports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from ..edits.edit import Edit
from ..edits.sequence import Edited, apply_edits
from ..inventory.settings import Settings
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.marks import ASSIGNED_PORTS
from ..model.nodes import Fleet
from ..model.objects import Obj, mapping
from ..model.plan import Bundle
from ..ports.slots import Berth, Slot


class Context(NamedTuple):
    """What rendering knows of the settings and the cluster."""

    settings: Settings
    existing: Existing
    fleet: Fleet
    platform: str
    release: str | None
    secrets: frozenset[str]
    findings: list[Finding]  # where rendering reports


class Draft(Protocol):
    where: str
    bundle: str  # the name of the Bundle that it becomes
    objects: list[Obj]
    berths: list[Berth]
    namespaces: set[str]  # those that its objects are in
    shared: list[Obj]  # what other entries may need too

    def finish(self, berths: Sequence[Berth]) -> Bundle:
        """Returns the finished bundle, given the draft's berths with their nodes and every port number."""


def edit(objects: list[Obj], edits: Sequence[Edit], keys: frozenset[str], key: str, context: Context) -> Edited:
    """Applies an entry's edits and reports their faults.

    The edits that berth made from `keys` are left out of the outcomes, since the user wrote those as plain settings.
    """
    edited = apply_edits(objects, edits, keys)
    context.findings.extend(replace(finding, workloads=(key,)) for finding in edited.findings)
    return edited._replace(outcomes=[outcome for outcome in edited.outcomes if outcome.where not in keys])


def note_assigned(obj: Obj, slots: Sequence[Slot]) -> None:
    """Notes the assigned ports in an annotation, so that the cluster can stand in for a missing lock file."""
    if text := ",".join(f"{slot.name}={slot.number}" for slot in slots if slot.origin == "assigned"):
        obj["metadata"]["annotations"] = {**mapping(obj, "metadata", "annotations"), ASSIGNED_PORTS: text}
