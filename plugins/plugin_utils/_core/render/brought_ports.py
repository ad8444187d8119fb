"""Moves the ports of one brought workload to the numbers that its edits and its entry's `ports` give."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..edits.sequence import AppliedEdit
from ..inventory.operators import Port
from ..model.findings import Finding, Severity
from ..model.fix_lines import one_number
from ..model.objects import Obj, describe, identity_of, key_of
from ..model.programs import Surroundings
from ..model.sockets import ANY_V4, ANY_V6, NODE_ADDRESS, Claim, PortId, Socket
from ..model.source import Written
from ..model.wording import listed
from ..model.workload import Workload
from ..ports.hand_over import handed_over
from ..ports.leftovers import leftovers
from ..ports.port_fixes import how_to_hand_over
from ..ports.port_places import PortPlaces, is_forwarded
from ..ports.renumber import is_movable, move_ports, ports_in
from ..ports.slots import LOOPBACK_POOL, OPERATOR_POOL, Slot
from ..sockets.claims import sockets_in
from ..sockets.pod_ports import PodPorts
from .brought_edits import EditedPorts, edits_that_wrote, keep_edited


class BroughtPorts:
    """Moves the ports of one brought workload."""

    def __init__(
        self, objects: list[Obj], position: int, where: str, findings: list[Finding], surroundings: Surroundings
    ) -> None:
        """Starts with no port moved. `objects` are the entry's. Those that change are replaced in that list."""
        self._objects, self._position, self._where, self._findings = objects, position, where, findings
        self._around = surroundings
        self.slots: list[Slot] = []  # sockets that can only move together have slots of one name
        self.written_by: dict[PortId, str] = {}
        self.moved_from: dict[PortId, int] = {}
        self.left: set[PortId] = set()  # what ports have moved away from
        self._changed: set[PortId] = set()  # of those that edits wrote: the ones that had another number
        self._claims: dict[str, Claim] = {}  # by slot name

    @property
    def manifest(self) -> Obj:
        return self._objects[self._position]

    def _pod(self, manifest: Obj) -> PodPorts:
        return PodPorts(manifest, surroundings=self._around)

    def follow_edits(self, as_written: Sequence[Obj], steps: Sequence[AppliedEdit]) -> None:
        """Moves each port that the edits changed in one place in all its other places too."""
        if not (steps := [step for step in steps if step.position == self._position]):
            return
        original, edited = as_written[self._position], list(self._objects)
        found, numbers = EditedPorts(original, self.manifest, self._around), {}
        for claim, writings in found.changes.items():
            numbers[claim] = writings[0].number
            if len({writing.number for writing in writings}) > 1:
                said = [f"{edits_that_wrote(w.number, steps)} sets {w.place} to {w.number}" for w in writings]
                places = [(edits_that_wrote(writing.number, steps), writing.number) for writing in writings]
                self._disagree(places[-1][0], claim, said, places)
        changes = {(claim.socket.port, number) for claim, number in numbers.items()}
        if numbers:
            self._objects[self._position] = found.undone()
            self._move(numbers)
            if {old for old, _ in changes} & {*numbers.values()}:
                keep_edited(list(as_written), edited, self._objects, changes)
        before = ports_in(self._pod(original))
        for claim in ports_in(self._pod(self.manifest)):
            port, alike = claim.socket[:2], [one for one in before if is_forwarded(one) == is_forwarded(claim)]
            is_new = all(one.socket[:2] != port for one in alike)
            if port[0] in numbers.values() or (is_new and claim.name in {one.name for one in alike}):
                self._changed.add(port)
            if is_new or port in self._changed:
                self.written_by[port] = edits_that_wrote(port[0], steps)

    def take(self, named: Sequence[tuple[Port, Claim]]) -> None:
        """Moves the ports whose number `ports` gives, and leaves the others open."""
        pod, numbers = self._pod(self.manifest), {}
        groups: dict[frozenset[Claim], list[tuple[Slot, Claim]]] = {}
        for port, claim in sorted(named, key=lambda pair: pair[0].slot.name):
            self._compare_socket(port, claim)
            tied = [claim] if is_forwarded(claim) else PortPlaces(pod, claim).tied
            groups.setdefault(frozenset(tied), []).append((port.slot, claim))
        for together, group in groups.items():
            slot, claim = next((pair for pair in group if pair[0].number), group[0])
            slot = self._agreed(slot, claim, [other for other, _ in group])
            if slot.number and self._can_move(slot, claim):
                numbers[claim] = slot.number
            elif slot.number:
                continue
            self._claims[slot.name] = claim
            for socket in (claim.socket, *sorted(one.socket for one in together if one != claim)):
                here = slot._replace(protocol=socket.protocol, address=socket.address)
                here = here._replace(pool=LOOPBACK_POOL if claim.socket.is_loopback else OPERATOR_POOL)
                self.slots.append(self._with_number(here, socket))
        self._move(numbers, by_key=True)

    def _with_number(self, slot: Slot, socket: Socket) -> Slot:
        if socket[:2] in self._changed:
            return slot._replace(number=socket.port, origin="written", source=self.written_by[socket[:2]], setting="")
        return slot if slot.number else slot._replace(stand_in=socket.port, wish=socket.port)

    def _agreed(self, slot: Slot, claim: Claim, slots: Sequence[Slot]) -> Slot:
        """Reports a port for which `ports` and the edits give different numbers, and returns the slot to use.

        A written number is never changed. An edit that adds a port may leave its number to `auto`.
        """
        written = [one for one in slots if one.number]
        said = [f"{one.source} says {one.number}" for one in written]
        edit = self.written_by.get(claim.socket[:2])
        if edit and any(one.number != claim.socket.port for one in written):
            places = [(edit, claim.socket.port), *((one.source, one.shown) for one in written)]
            self._disagree(slot.source, claim, [*said, f"{claim.socket.port} is written by {edit}"], places)
            return slot._replace(number=claim.socket.port)
        if len({one.number for one in written}) > 1:
            cause = (
                f"the ports {listed([one.name for one in written])} of {key_of(self.manifest)} take their number from"
                f" one setting, {claim.source}, but {listed(said)}"
            )
            fix = one_number([(one.source, one.shown) for one in written])
            self._report("port-mismatch", "error", written[-1].source, cause, fix)
        return slot

    def _compare_socket(self, port: Port, claim: Claim) -> None:
        slot, socket, differences = port.slot, claim.socket, []
        if "protocol" in port.stated and slot.protocol != socket.protocol:
            differences.append((slot.protocol, socket.protocol))
        if "address" in port.stated and not _is_same_address(slot.socket(socket.port), socket):
            differences.append(
                (slot.address, "the node's address" if socket.address == NODE_ADDRESS else socket.address)
            )
        for stated, actual in differences:
            cause = (
                f"it says {stated}, but the manifest has the {slot.name} port of {key_of(self.manifest)}"
                f" on {actual}, by {claim.source}"
            )
            fix = "`ports` changes only the number of a brought port. Write that alone, and change the rest with edits."
            self._report("port-mismatch", "error", slot.source, cause, fix)

    def move_assigned(self, slots: Sequence[Slot]) -> None:
        """Moves the ports to their assigned numbers. A port that cannot move keeps the one that it has."""
        numbers, stuck = {}, set()
        for name, slot in {slot.name: slot for slot in slots if slot.origin == "assigned" and slot.number}.items():
            if self._can_move(slot, self._claims[name]):
                numbers[self._claims[name]] = slot.shown
            else:
                stuck.add(name)
        self.slots = [slot for slot in slots if slot.name not in stuck]
        self._move(numbers, by_key=True)

    def _can_move(self, slot: Slot, claim: Claim) -> bool:
        old = claim.socket.port
        if slot.number == old or is_movable(self.manifest, claim, self._around):
            return True
        cause = (
            f'no flag or variable of {describe(self.manifest)} hands port "{claim.name}" ({old}, from {claim.source})'
            f" to the process, which would stay on {old}"
        )
        written = Written(self._objects, [None] * len(self._objects), self._position)
        workload = Workload(
            *identity_of(self.manifest), self.manifest, self._where, written=written, surroundings=self._around
        )
        self._report("input", "error", slot.source, cause, how_to_hand_over(workload, claim, slot.shown))
        return False

    def _move(self, wanted: Mapping[Claim, int], *, by_key: bool = False) -> None:
        if not (numbers := {claim: number for claim, number in wanted.items() if number != claim.socket.port}):
            return
        before, pod = list(self._objects), self._pod(self.manifest)
        if by_key:
            self._objects[self._position] = handed_over(self.manifest, numbers, self._around)
        self._objects[:] = move_ports(self._objects, self._position, numbers, self._around)
        tied = {claim: [claim] if is_forwarded(claim) else PortPlaces(pod, claim).tied for claim in numbers}
        gone = {one.socket for group in tied.values() for one in group}
        staying = {claim.socket.port for claim in sockets_in(pod) if claim.socket not in gone}
        for claim, number in numbers.items():
            old = claim.socket.port
            self.left |= {one.socket[:2] for one in tied[claim]}
            self.moved_from |= {(number, one.socket.protocol): old for one in tied[claim] if by_key}
            if old in staying or is_forwarded(claim):
                continue
            if places := leftovers(before, self._objects, self._position, old):
                cause = (
                    f"{_called(claim)} of {key_of(self.manifest)} moves from {old} to {number},"
                    f" but {old} still stands in {listed(places)}"
                )
                fix = f"Where it means this port, change it to {number} with an edit. If none does, waive this finding."
                self._report("port-mismatch", "warning", self._where, cause, fix, old)

    def _disagree(self, where: str, claim: Claim, said: Sequence[str], places: Sequence[tuple[str, int]]) -> None:
        cause = f"{_called(claim)} of {key_of(self.manifest)} is given different numbers: {listed(said)}"
        self._report("port-mismatch", "error", where, cause, one_number(places), places[0][1])

    def _report(
        self, check: str, severity: Severity, where: str, cause: str, fix: str, port: int | None = None
    ) -> None:
        self._findings.append(Finding(check, severity, where, cause, fix, (key_of(self.manifest),), port=port))


def _called(claim: Claim) -> str:
    return f"the {claim.name} port" if claim.name else "a port"


def _is_same_address(stated: Socket, actual: Socket) -> bool:
    if actual.address == NODE_ADDRESS:
        return not stated.is_loopback and stated.address not in (ANY_V4, ANY_V6)
    return stated.address == actual.address or {stated.address, actual.address} == {ANY_V4, ANY_V6}
