"""Gives a number to each port that has none. The result does not depend on the order of the workloads."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from ..model.findings import Finding, Severity
from ..model.objects import entries
from ..model.sockets import Socket
from ..model.workload import Workload
from ..placement.placer import Placer
from ..placement.versions import versions_of
from .ledger import Ledger
from .obstacles import Obstacle, Obstacles
from .slots import LAST_RESORT_POOL, Berth, PortPool, Slot

Ports = Mapping[str, Mapping[str, int]]  # namespace/name -> port name -> number


class HeldPorts(NamedTuple):
    """Numbers that workloads have had so far."""

    place: str  # for people: the cluster, or the lock file
    ports: Ports
    unchanged: frozenset[str] = frozenset()  # when two held ports come to clash, these workloads keep theirs


class Assignment:
    """One round of giving numbers to the ports that have none."""

    def __init__(
        self,
        berths: Sequence[Berth],
        holders: Sequence[Workload],
        outgoing: Sequence[Workload],
        placer: Placer,
        obstacles: Obstacles,
    ) -> None:
        """Notes the ports that are taken.

        `outgoing` runs now and is replaced or pruned: its ports are no clash, but a new port avoids them.
        """
        self.findings: list[Finding] = []
        self._berths, self._obstacles = berths, obstacles
        staying = [*(berth.workload for berth in berths), *(part for w in holders for part in versions_of(w))]
        self.ledger = Ledger([*staying, *outgoing], placer)
        for workload in staying:
            self.ledger.take_claims(workload)
        self._outgoing = outgoing
        self._numbers: dict[Workload, dict[str, int]] = {berth.workload: {} for berth in berths}
        self._own = {berth.workload: _own_ports(berth) for berth in berths}
        self._namesakes: dict[tuple[Workload, str], list[Slot]] = {}
        for berth in berths:
            for slot in berth.slots:
                self._namesakes.setdefault((berth.workload, slot.name), []).append(slot)
        self._lost: dict[tuple[Workload, str], tuple[str, int, Obstacle]] = {}
        self._cursors: dict[Hashable, int] = {}

    def assign(self, held: Sequence[HeldPorts]) -> list[Berth]:
        """Numbers every open slot, with the number that it has held where it can.

        `held` is strongest first. The berths come back in their order.
        """
        # The shard on port 80 is the one that people expect on 1936.
        ordered = sorted(self._berths, key=lambda b: (all(slot.number != 80 for slot in b.slots), _name(b.workload)))
        for source in held:
            for berth in sorted(ordered, key=lambda berth: berth.workload.key not in source.unchanged):
                for slot in self._open_slots(berth):
                    if number := source.ports.get(berth.workload.key, {}).get(slot.name):
                        self._keep(berth.workload, slot, number, source.place)
        for workload in self._outgoing:
            self.ledger.take_claims(workload)
        for berth in ordered:
            for slot in self._open_slots(berth):
                if slot.wish and self._is_free(berth.workload, slot, slot.wish, strictly=True):
                    self._give(berth.workload, slot, slot.wish)
        for berth in ordered:
            for slot in self._open_slots(berth):
                self._choose(berth.workload, slot)
        self._report_moves()
        return [
            berth._replace(slots=tuple(self._numbered(berth.workload, slot) for slot in berth.slots))
            for berth in self._berths
        ]

    def _numbered(self, workload: Workload, slot: Slot) -> Slot:
        return slot if slot.number else slot._replace(number=self._numbers[workload].get(slot.name))

    def _open_slots(self, berth: Berth) -> list[Slot]:
        numbers = self._numbers[berth.workload]
        return list({slot.name: slot for slot in berth.slots if not slot.number and slot.name not in numbers}.values())

    def _tied(self, workload: Workload, slot: Slot) -> list[Slot]:
        """Returns the slots of this slot's name. They share a number, as when one variable opens it for TCP and UDP."""
        return self._namesakes[workload, slot.name]

    def _give(self, workload: Workload, slot: Slot, number: int) -> None:
        self._numbers[workload][slot.name] = number
        for tied in self._tied(workload, slot):
            self._own[workload][number, tied.protocol] = slot.name
            if slot.on_host:
                self.ledger.take(workload, tied.socket(number))

    def _obstacle(self, workload: Workload, slot: Slot, number: int) -> Obstacle | None:
        if self._own[workload].get((number, slot.protocol), slot.name) != slot.name:
            return Obstacle("port-conflict", "another of its own ports has that number now")
        if slot.on_host and (rival := self.ledger.rival(workload, slot.socket(number))):
            return Obstacle("port-conflict", f"{rival.key} has it, and the two can share a node")
        return self._obstacles.forbids(workload, slot.socket(number)) if slot.on_host else None

    def _keep(self, workload: Workload, slot: Slot, number: int, place: str) -> None:
        obstacles = (self._obstacle(workload, tied, number) for tied in self._tied(workload, slot))
        obstacle = next(filter(None, obstacles), None)
        if obstacle:
            self._lost.setdefault((workload, slot.name), (place, number, obstacle))
        else:
            self._give(workload, slot, number)

    def _is_free(self, workload: Workload, slot: Slot, number: int, *, strictly: bool) -> bool:
        return all(self._is_free_for(workload, tied, number, strictly) for tied in self._tied(workload, slot))

    def _is_free_for(self, workload: Workload, slot: Slot, number: int, strictly: bool) -> bool:
        if self._own[workload].get((number, slot.protocol), slot.name) != slot.name:
            return False
        socket = Socket(number, slot.protocol, slot.address)
        return not slot.on_host or not (
            self.ledger.rival(workload, socket)
            or (strictly and self._obstacles.is_ephemeral(workload, number))
            or self._obstacles.discourages(workload, socket)
        )

    def _choose(self, workload: Workload, slot: Slot) -> None:
        # A source port is the last choice: it is safe only once `install` has reserved it.
        for pool, strictly in ((slot.pool, True), (LAST_RESORT_POOL, True), (slot.pool, False)):
            if number := self._first_free(workload, slot, pool, strictly):
                self._give(workload, slot, number)
                if pool is not slot.pool:
                    cause = f"{_ran_out(workload, slot)}, so it gets {number}"
                    fix = _how_to_pin(workload, slot, number)
                    self._report("port-conflict", "warning", workload, cause, fix, number)
                return
        fix = "Spread the workloads over more nodes with selectors, or reserve fewer ports."
        self._report("port-conflict", "error", workload, f"{_ran_out(workload, slot)}, nor anywhere else", fix, None)

    def _first_free(self, workload: Workload, slot: Slot, pool: PortPool, strictly: bool) -> int | None:
        # What was not free for one workload is not tried again for another of its class.
        owner = self.ledger.class_of(workload) if slot.on_host else workload
        protocols = tuple(tied.protocol for tied in self._tied(workload, slot))
        for numbers in pool:
            cursor = owner, numbers, protocols, strictly, workload.is_router
            for position in range(self._cursors.get(cursor, 0), len(numbers)):
                if self._is_free(workload, slot, numbers[position], strictly=strictly):
                    self._cursors[cursor] = position
                    return numbers[position]
            self._cursors[cursor] = len(numbers)
        return None

    def _report_moves(self) -> None:
        slots = {(berth.workload, slot.name): slot for berth in self._berths for slot in berth.slots}
        for (workload, name), (place, old, obstacle) in self._lost.items():
            if new := self._numbers[workload].get(name):
                cause = f"the {name} port of {workload.key} moves from {old}, as in {place}, to {new}: {obstacle.cause}"
                pin = _how_to_pin(workload, slots[workload, name], new)
                fix = f"Free {old} to keep it there, or update what uses it. {pin}"
                self._report(obstacle.check, "warning", workload, cause, fix, old)

    def _report(
        self, check: str, severity: Severity, workload: Workload, cause: str, fix: str, port: int | None
    ) -> None:
        self.findings.append(Finding(check, severity, workload.where, cause, fix, (workload.key,), port=port))


def _name(workload: Workload) -> tuple[str, str, str]:
    return workload.namespace, workload.name, workload.kind


def _own_ports(berth: Berth) -> dict[tuple[int, str], str]:
    """Returns the numbers that the pod has already, each with the slot that it belongs to, if any."""
    declared = (port for container in entries(berth.workload.pod, "containers") for port in entries(container, "ports"))
    own = {(port.get("containerPort"), port.get("protocol") or "TCP") for port in declared}
    return {
        **{(number, protocol): "" for number, protocol in own if isinstance(number, int)},
        **{claim.socket[:2]: "" for claim in berth.workload.claims},
        **{(slot.shown, slot.protocol): slot.name for slot in berth.slots},
    }


def _ran_out(workload: Workload, slot: Slot) -> str:
    ranges = ", ".join(f"{part[0]}-{part[-1]}" if len(part) > 1 else str(part[0]) for part in slot.pool)
    return f"no port is free in {ranges} for the {slot.name} port of {workload.key}"


def _how_to_pin(workload: Workload, slot: Slot, number: int) -> str:
    if not slot.setting:
        return f"To settle on it, write {number} in {slot.source}."
    return f"To settle on {number}, in {slot.holder(workload)} set:\n  {slot.setting.replace('{}', str(number))}"
