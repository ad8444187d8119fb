"""Fixes for a workload that someone else deploys. They change its source, since the inventory has no say in it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..model.fix_lines import block
from ..model.objects import Obj
from ..model.sockets import Claim, with_port
from ..model.source import ChartValue, FieldPath, Location, fields_in, merged, nested, value_at
from ..model.wording import listed
from ..model.workload import Workload
from ..placement.source_advice import how_to_set_in_source, values_named
from ..reading.kustomize import Kustomization
from .brought_workload import BroughtWorkload
from .renumber import is_movable, move_ports
from .rewrites import Statements, can_be_pasted, how_to_rewrite, rewrites_of_port

_OTHER_NUMBER = 65432


class PortField(NamedTuple):
    """A field that states a port's number."""

    is_own: bool  # false: it is in another object, such as the workload's Service
    path: FieldPath
    location: Location | None
    value: ChartValue | None
    obj: Obj


def fields_of_port(workload: Workload, claim: Claim) -> list[PortField]:
    """Returns every field that has to change when the port moves.

    The one that takes the port on the node comes first.
    """
    if not (written := workload.written):
        return []
    old, found = claim.socket.port, []
    numbers = {claim: _OTHER_NUMBER - (old == _OTHER_NUMBER)}
    moved = move_ports(written.objects, written.position, numbers, workload.surroundings)
    for position, (obj, after, source) in enumerate(zip(written.objects, moved, written.sources, strict=True)):
        for path, value in fields_in(obj) if after != obj else ():
            if isinstance(value, int | str) and str(old) in str(value) and value_at(after, path) != value:
                behind = source.value_behind(obj, path, old) if source else None
                location = (behind and behind.location) or (source.locate(obj, path) if source else None)
                found.append(PortField(position == written.position, path, location, behind, obj))
    # Without hostNetwork the hostPort alone counts. With it, the number that the process is told counts most.
    return sorted(
        found,
        key=lambda field: (not field.is_own, not {"args", "command", "env"} & {*field.path}, "ports" not in field.path),
    )


def how_to_move_in_source(
    workload: Workload, claim: Claim, new: int, stated: Statements, others: Iterable[Workload]
) -> str:
    old = claim.socket.port
    fields, is_moved = fields_of_port(workload, claim), is_movable(workload.manifest, claim, workload.surroundings)
    lines = [f"Move {old} of {workload.key} to the free port {new}, in the source that it is deployed from."]
    if isinstance(workload, BroughtWorkload) and (field := workload.written_by.get(claim.socket[:2])):
        lines.append(f"Set it in {field}.")
    elif not is_moved and (rewrites := rewrites_of_port(workload, claim, new)):
        lines += how_to_rewrite(workload, rewrites, stated)
    elif claim.is_in_config_map or (claim.setting and claim.is_default):
        place = claim.source if claim.is_in_config_map else f"{claim.setting} of container {claim.container}"
        lines.append(f"The program takes the number from {place}: set that to {new}.")
    elif not is_moved:
        lines.append(f"No flag or variable there holds {old}, so set the program's own setting for it to {new} too.")
    if isinstance(overlay := workload.written and workload.written.source, Kustomization):
        shared = _shared_files(overlay, old, others)
        if patched := [field for field in fields if field.location and field.location.file in shared]:
            fields = [field for field in fields if field not in patched]
            lines.append(_how_to_patch(overlay, patched, old, new))
    places = sorted({field.location for field in fields if field.location and not field.value})
    if places:
        lines.append(f"Change {old} to {new} at {listed(places, 12)}.")
    if values := list({field.value.keys: field.value for field in fields if field.value}.values()):
        changed: object = {}
        for value in values:
            changed = merged(changed, nested(value.keys, with_port(value.value, old, new)))
        lines.append(f"Set {values_named(values)}:\n{block(changed)}")
    return "\n".join(lines)


def _shared_files(overlay: Kustomization, port: int, others: Iterable[Workload]) -> set[str]:
    """Returns the overlay's files from which another overlay may take the port too. A change there would move both."""
    sources = {one.written.source for one in others if one.written and any(c.socket.port == port for c in one.claims)}
    return {name for one in sources - {overlay} if isinstance(one, Kustomization) for name in overlay.shared_with(one)}


def _how_to_patch(overlay: Kustomization, fields: Sequence[PortField], old: int, new: int) -> str:
    patches = []
    for field in fields:
        pointer = "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in field.path)
        value = with_port(value_at(field.obj, field.path), old, new)
        if not can_be_pasted(value):
            return f"Another overlay has the same base, so patch {old} to {new} in {overlay.own_file}."
        step = json.dumps([{"op": "replace", "path": pointer, "value": value}])
        patches.append(f"{block([{'target': overlay.patch_target(field.obj)}])}\n    patch: |-\n      {step}")
    return "\n".join([f"Another overlay has the same base, so add to the patches of {overlay.own_file}:", *patches])


def how_to_declare_in_source(workload: Workload, claim: Claim) -> str:
    port, protocol, _ = claim.socket
    containers = [
        (str(container.get("name")) != claim.container, path[-2] != "containers", path)
        for path, container in fields_in(workload.manifest)
        if path[-2:-1] in (("containers",), ("initContainers",)) and isinstance(container, dict)
    ]
    entry = {"containerPort": port, "hostPort": port, "protocol": protocol}
    return f"To declare it, {how_to_set_in_source(workload, (*min(containers)[2], 'ports'), [entry])}"
