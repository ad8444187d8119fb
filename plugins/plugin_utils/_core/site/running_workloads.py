"""The workloads that exist, sorted by what the plan does with them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..model.findings import Finding
from ..model.workload import Workload
from ..ports.assign import HeldPorts


class RunningWorkloads(NamedTuple):
    running: Sequence[Workload] = ()
    holders: Sequence[Workload] = ()  # those that stay as they are
    left: Sequence[Workload] = ()  # this inventory installed them, and no longer has them
    held: HeldPorts = HeldPorts("the cluster", {})
    inventory_id: str = ""
    doubts: Sequence[Finding] = ()  # about which installation the inventory is
    unproven: Finding | None = None  # why that may be another inventory's, so that no run may change it

    @property
    def outgoing(self) -> list[Workload]:
        """Those that the plan replaces or prunes."""
        staying = set(self.holders)
        return [workload for workload in self.running if workload not in staying]
