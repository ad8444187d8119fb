"""A brought workload, with the history of its ports that a pasted fix has to fit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..model.sockets import PortId
from ..model.workload import Workload


@dataclass(frozen=True, eq=False)
class BroughtWorkload(Workload):
    """A workload from someone else's manifests, with what has changed its ports."""

    written_by: Mapping[PortId, str] = field(default_factory=dict)  # the edits, or the field, that set the number
    moved_from: Mapping[PortId, int] = field(default_factory=dict)  # the number that edits see, before `ports` moves it
