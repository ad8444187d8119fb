"""The annotation in which a snapshot keeps what a pod's containers open.

A snapshot leaves out commands, most settings and all ConfigMaps, since they may hold secrets. Without this it would
lose which program a container runs, and every port that depends on those.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..model.marks import PREFIX
from ..model.objects import Obj
from ..model.programs import Program, ProgramPort
from .listeners import Listener, local_address

ANNOTATION = PREFIX + "listeners"
# The fields that are kept, with their types. None holds a setting's value, but for the port and the address.
_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("purpose", "source", "evidence", "doubt", "alias"), str),
    **dict.fromkeys(("exact", "main", "bound", "dual_stack"), bool),
    **dict.fromkeys(("address", "protocol"), str | None),
    "port": int | None,
}


class SavedContainer(NamedTuple):
    """What a container ran and opened when the snapshot was made."""

    program: str  # empty for an unknown one
    complete: bool  # as its program's
    listeners: list[Listener]


def annotation_for(programs: Mapping[str, Program | None], listeners: Iterable[Listener]) -> Obj:
    containers: dict[str, Obj] = {
        name: {"program": program.name if program else "", "complete": bool(program and program.complete), "opens": []}
        for name, program in programs.items()
    }
    for listener in listeners:
        saved = {field: getattr(listener, field) for field in _FIELDS}
        if known := listener.known:
            saved["known"] = {"set": known.settings, "fixed": known.fixed, "shared": known.shared}
        containers[listener.container]["opens"].append(saved)
    return {ANNOTATION: json.dumps(containers, separators=(",", ":"))}


def saved_containers(annotations: Obj) -> dict[str, SavedContainer]:
    """Reads the annotation. One that is absent or damaged gives nothing, and the manifest is read as any other."""
    if ANNOTATION not in annotations:
        return {}
    try:
        return {
            name: SavedContainer(
                str(saved["program"]), bool(saved["complete"]), [_listener(name, one) for one in saved["opens"]]
            )
            for name, saved in json.loads(annotations[ANNOTATION]).items()
        }
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}


def _listener(container: str, saved: Obj) -> Listener:
    if not all(isinstance(saved[field], kind) for field, kind in _FIELDS.items()):
        raise TypeError(saved)
    listener = Listener(container, **{field: saved[field] for field in _FIELDS})
    if not 0 <= (listener.port or 0) <= 65535 or (listener.address and not local_address(listener.address)):
        raise ValueError(saved)
    if not (known := saved.get("known")):
        return listener
    settings, fixed, shared = tuple(map(str, known["set"])), bool(known["fixed"]), bool(known["shared"])
    port = ProgramPort(listener.purpose, str(listener.port or 0), settings=settings, fixed=fixed, shared=shared)
    return listener._replace(known=port)
