"""Finds the pods that keep crashing on each node."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..model.objects import Obj, dig, entries, mapping, name_of
from ..model.restarts import has_just_crashed

# As Go, nginx, HAProxy and Spring word it.
PORT_IN_USE = re.compile(r"(?i)address (already )?in use|EADDRINUSE|\bport (\d+ )?(is|was) already (in use|allocated)")
# The colons of a log line's time, and of its place in the source, lead to no port.
_TIME_OR_PLACE = re.compile(r"(?<![\d.:])\d\d:\d\d:\d\d(?!\d)|\w\.(?:go|py|cc|c|rs|js|java|rb):\d+")
# After an address, after the word, or as in Python's ('0.0.0.0', 80).
_PORT = re.compile(r"(?i)(?::|\bport |', )(\d{1,5})(?![\w]|[.:]\d)")
_PROTOCOL = re.compile(r"(?i)\b(udp|sctp)[46]?\b")
_NEAR = 64


class Crash(NamedTuple):
    """A pod that keeps crashing."""

    pod: str
    containers: frozenset[str]
    restarts: int
    failed_binds: frozenset[tuple[str, int]]  # the protocols and ports that its termination messages name


def crashes_by_node(pods: Iterable[Obj]) -> dict[str, dict[str, Crash]]:
    """Returns each node's crashing host-network pods, by UID."""
    found: dict[str, dict[str, Crash]] = {}
    for pod in pods:
        if dig(pod, "spec", "hostNetwork") is not True:
            continue
        statuses = (*entries(pod, "status", "containerStatuses"), *entries(pod, "status", "initContainerStatuses"))
        if crashing := [status for status in statuses if _is_crashing(status)]:
            said = " ".join(
                str(dig(s, key, "terminated", "message")) for s in crashing for key in ("state", "lastState")
            )
            crash = Crash(
                name_of(pod),
                frozenset(str(status.get("name")) for status in crashing),
                max(count if isinstance(count := s.get("restartCount"), int) else 0 for s in crashing),
                failed_binds_in(said),
            )
            found.setdefault(str(dig(pod, "spec", "nodeName")), {})[str(dig(pod, "metadata", "uid"))] = crash
    return found


def failed_binds_in(text: str) -> frozenset[tuple[str, int]]:
    """Returns the protocols and ports that a program says it could not bind."""
    found = set()
    for line in _TIME_OR_PLACE.sub("", text).splitlines():
        for error in PORT_IN_USE.finditer(line):
            before, after = line[max(error.start() - _NEAR, 0) : error.end()], line[error.end() :][:_NEAR]
            if ports := _PORT.findall(before)[-1:] or _PORT.findall(after)[:1]:
                protocol = _PROTOCOL.search(before)
                found.add((protocol[1].upper() if protocol else "TCP", int(ports[0])))
    return frozenset(found)


def _is_crashing(status: Obj) -> bool:
    state = mapping(status, "state")
    is_down = dig(state, "waiting", "reason") == "CrashLoopBackOff" or bool(dig(state, "terminated", "exitCode"))
    return is_down or has_just_crashed(status)
