"""Finds the slips in someone else's workloads and Services that would hide a port from every check."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..edits.path import format_path
from ..edits.schema import fields_of
from ..inventory.operators import BroughtObject
from ..model.findings import Finding
from ..model.objects import WORKLOAD_KINDS, describe, kind_of, makes_pods, pod_path
from ..model.source import FieldPath
from ..model.wording import nearest

_CONTAINER, _POD = "a container's `ports` list", "the pod's spec, beside `containers`"
# Fields that people put at the wrong depth, and where they belong.
_HOMES = {"hostPort": _CONTAINER, "containerPort": _CONTAINER, "nodePort": "a Service's `ports` list"}
_HOMES |= {"hostNetwork": _POD, "initContainers": _POD, "containers": "the pod's spec", "ports": "a container"}
_DECIDE_PORTS = {*_HOMES, "spec", "template", "jobTemplate", "protocol", "hostIP"}


def slips_in(brought: BroughtObject, where: str) -> Iterator[Finding]:
    """Reports fields that are misspelled or misplaced, and a workload with no container.

    A field that is like no known one may be of a newer Kubernetes, and passes.
    """
    obj = brought.obj
    if (kind := kind_of(obj)) not in (*WORKLOAD_KINDS, "Service"):
        return
    is_explained = False
    for path, holder in _unknown_fields(obj, kind, ()):
        name = str(path[-1])
        meant = name if name in _HOMES else nearest(name, fields_of(holder), 0.85)
        if meant:
            is_explained |= meant in _DECIDE_PORTS
            cause = f"{brought.place_of(path)}: in {describe(obj)}, the API server knows no field {format_path(path)}"
            fix = _how_to_move(name, path, kind) if meant == name else f"Rename {name} to {meant}."
            yield Finding("input", "error" if meant in _DECIDE_PORTS else "warning", where, cause, fix)
    if kind != "Service" and not (is_explained or makes_pods(obj)):
        cause = f"{brought.place}: the API server would refuse {describe(obj)}: it has no container"
        pod = pod_path(kind)
        fix = f"List its containers under {pod}.containers. If it is a patch, give the folder that is built with it."
        yield Finding("input", "error", where, cause, fix)


def _how_to_move(name: str, path: FieldPath, kind: str) -> str:
    """Says where a misplaced field belongs: further out, if something around it has such a field."""
    home = "the Service's spec" if (kind, name) == ("Service", "ports") else _HOMES[name]
    fix = f"Move it into {home}."
    for depth, step in enumerate(path[:-1]):
        # The others' homes name the very list or neighbour, which is clear from any depth.
        if name in ("ports", "containers") and name in fields_of(kind):
            inner = next(str(one) for one in path[depth:] if isinstance(one, str))
            fix = f"Move it out of `{inner}`, to stand beside it in {format_path(path[:depth]) or 'the object'}."
        kind = kind[2:] if isinstance(step, int) else fields_of(kind)[str(step)]
    return fix


def _unknown_fields(value: Any, kind: str, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    """Yields the path of each field that its type lacks, with that type."""
    if isinstance(value, list) and kind.startswith("[]"):
        for position, item in enumerate(value):
            yield from _unknown_fields(item, kind[2:], (*path, position))
    elif isinstance(value, dict) and (known := fields_of(kind)):
        for name, item in value.items():
            if name not in known:
                yield from [((*path, str(name)), kind)] if item is not None else ()
            elif name != "status":
                yield from _unknown_fields(item, known[name], (*path, name))
