"""Finds the pods that keep crashing on each node."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..model.objects import Obj, dig, entries, mapping, name_of

# As Go, nginx and HAProxy word it.
_FAILED_BIND = re.compile(r"(?i)(?:\b(udp|sctp)[46]? )?\S*:(\d{1,5})\b.{0,24}address already in use")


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
    return frozenset(((protocol or "tcp").upper(), int(port)) for protocol, port in _FAILED_BIND.findall(text))


def _is_crashing(status: Obj) -> bool:
    state = mapping(status, "state")
    return dig(state, "waiting", "reason") == "CrashLoopBackOff" or bool(dig(state, "terminated", "exitCode"))
