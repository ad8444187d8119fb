"""What `install` and `uninstall` take and give."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .._core.inventory.settings import Settings
from .._core.model.findings import Finding
from .._core.model.record import Identity, Origin

ProgressCallback = Callable[[str], None]


@dataclass(frozen=True)
class Options(Settings):
    """The settings of one install or uninstall."""

    check_mode: bool = False
    diff: bool = False
    origin: Origin = Origin()  # noqa: RUF009  # it is immutable
    prepared: tuple[str, ...] | None = None  # the nodes that keep rules after this run; None if it prepares none
    named_only: bool = False  # what the plan does not name is not deleted, not even a shard's spare part
    nodes_ready: bool = True  # whether the nodes' firewalls and reservations already have the plan's ports


@dataclass(frozen=True)
class Applied:
    """What an install or uninstall did, or in check mode would do."""

    changed: bool = False
    findings: tuple[Finding, ...] = ()
    changes: tuple[str, ...] = ()  # such as "create Service default/router"
    restarts: tuple[str, ...] = ()  # namespace/name of the running workloads whose pods are replaced
    unfinished: frozenset[str] = frozenset()  # namespace/name of those whose last version may still be what serves
    started: frozenset[Identity] = frozenset()  # what it has written, or tried to, and not rolled back
    staying: frozenset[Identity] = frozenset()  # the inventory's workloads that `uninstall` has left
    diff: str = ""  # masked; empty unless Options.diff


class Stale(Exception):
    """Another run changed the cluster after it was observed. Nothing was written: observe and plan again."""


class NodesFirst(Exception):
    """The install would be accepted, and has pods to start or to wait for. Nothing was written: prepare the nodes."""
