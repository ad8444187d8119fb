"""Fixes for a workload that someone else deploys. They change its source, since the inventory has no say in it."""

from __future__ import annotations

from typing import NamedTuple

from ..model.fix_lines import block
from ..model.sockets import Claim, with_port
from ..model.source import ChartValue, FieldPath, Location, fields_in, merged, nested, value_at
from ..model.wording import listed
from ..model.workload import Workload
from ..placement.source_advice import how_to_set_in_source, values_named
from .brought_workload import BroughtWorkload
from .renumber import is_movable, move_ports
from .rewrites import Statements, how_to_rewrite, rewrites_of_port

_OTHER_NUMBER = 65432


class PortField(NamedTuple):
    """A field that states a port's number."""

    is_own: bool  # false: it is in another object, such as the workload's Service
    path: FieldPath
    location: Location | None
    value: ChartValue | None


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
                found.append(PortField(position == written.position, path, location, behind))
    # Without hostNetwork the hostPort alone counts. With it, the number that the process is told counts most.
    return sorted(
        found,
        key=lambda field: (not field.is_own, not {"args", "command", "env"} & {*field.path}, "ports" not in field.path),
    )


def how_to_move_in_source(workload: Workload, claim: Claim, new: int, stated: Statements) -> str:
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
    places = sorted({field.location for field in fields if field.location and not field.value})
    if places:
        lines.append(f"Change {old} to {new} at {listed(places, 12)}.")
    if values := list({field.value.keys: field.value for field in fields if field.value}.values()):
        changed: object = {}
        for value in values:
            changed = merged(changed, nested(value.keys, with_port(value.value, old, new)))
        lines.append(f"Set {values_named(values)}:\n{block(changed)}")
    return "\n".join(lines)


def how_to_declare_in_source(workload: Workload, claim: Claim) -> str:
    port, protocol, _ = claim.socket
    containers = [
        (str(container.get("name")) != claim.container, path[-2] != "containers", path)
        for path, container in fields_in(workload.manifest)
        if path[-2:-1] in (("containers",), ("initContainers",)) and isinstance(container, dict)
    ]
    entry = {"containerPort": port, "hostPort": port, "protocol": protocol}
    return f"To declare it, {how_to_set_in_source(workload, (*min(containers)[2], 'ports'), [entry])}"
