"""Finds the places that still show a port's old number after it has moved."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..model.objects import Obj, describe, dig, makes_pods
from ..sockets.claims import sockets_in
from ..sockets.pod_ports import PodPorts
from .followers import is_about

_NUMBER = re.compile(r"(?<![\w.-])\d+(?![\w%-]|\.\d)")
_NO_PORTS = ("image", "name", "resources", "labels", "matchLabels", "selector", "nodeSelector", "description", "status")


def leftovers(before: Sequence[Obj], after: Sequence[Obj], position: int, old: int) -> list[str]:
    """Names the fields that still hold the old number.

    `before` and `after` are an entry's objects, and `position` is that of the workload whose port moved.
    """
    # Another workload that has this number for itself, and what selects it, are right to show it.
    keepers = [
        obj
        for at, obj in enumerate(before)
        if at != position and makes_pods(obj) and any(claim.socket.port == old for claim in sockets_in(PodPorts(obj)))
    ]
    found = []
    for was, obj in zip(before, after, strict=True):
        if obj.get("kind") == "CustomResourceDefinition" or any(k is was or is_about(was, k, before) for k in keepers):
            continue
        for path in _unchanged(was, obj, str(old), ""):
            # A Service forwards its own port, unless it is headless.
            is_own = obj.get("kind") == "Service" and path.endswith("].port")
            if not is_own or (dig(obj, "spec", "clusterIP") == "None" and is_about(obj, after[position], after)):
                found.append(f"{path[1:]} of {describe(obj)}")
    return found


def _unchanged(was: Any, now: Any, number: str, path: str) -> Iterator[str]:
    if isinstance(was, dict) and isinstance(now, dict):
        for key in (key for key in was if key not in _NO_PORTS):
            yield from _unchanged(was[key], now.get(key), number, f"{path}.{key}")
    elif isinstance(was, list) and isinstance(now, list):
        for position, pair in enumerate(zip(was, now, strict=False)):
            yield from _unchanged(pair[0], pair[1], number, f"{path}[{position}]")
    elif number in str(was) and (isinstance(was, str) or "port" in path.rpartition(".")[2].lower()):
        pairs = zip(_NUMBER.findall(str(was)), _NUMBER.findall(str(now)), strict=False)
        if (number, number) in pairs:
            yield path
