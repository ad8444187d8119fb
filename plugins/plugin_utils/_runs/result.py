"""How a run ended."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._core.model.plan import Plan


class Result(NamedTuple):
    plan: Plan
    changed: bool = False
    values: Mapping[str, Any] = {}  # further keys of the task's result
    notes: tuple[str, ...] = ()  # lines for the terminal, on what was done
    pending: bool = False  # it has stopped for work on the nodes, and is to be run again
