"""What `install` and `uninstall` take and give."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .._core.inventory.settings import Settings
from .._core.model.findings import Finding

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Options(Settings):
    check_mode: bool = False
    diff: bool = False


@dataclass(frozen=True)
class Applied:
    changed: bool = False
    findings: tuple[Finding, ...] = ()
    changes: tuple[str, ...] = ()  # such as "create Service default/router"
    restarts: tuple[str, ...] = ()  # namespace/name of the running workloads whose pods are replaced
    unfinished: frozenset[str] = frozenset()  # namespace/name of those whose last version may still be what serves
    diff: str = ""  # masked; empty unless Options.diff


class Stale(Exception):
    """Another run changed the cluster after it was observed. Nothing was written: observe and plan again."""
