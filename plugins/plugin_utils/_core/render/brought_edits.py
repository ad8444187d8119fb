"""Finds the ports that an edit changed in one place of a brought workload, so that they can move in all."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..edits.sequence import AppliedEdit
from ..model.objects import Obj, clone, pod_template
from ..model.programs import Surroundings
from ..model.sockets import Claim, as_port, port_number
from ..model.wording import listed
from ..ports.port_places import PortPlaces, rewrite, texts_with_number
from ..sockets.claims import sockets_in
from ..sockets.listeners import Listener, purpose_of
from ..sockets.pod_ports import DeclaredPort, PodPorts


class EditedNumber(NamedTuple):
    """A number that an edit put in one of a port's places."""

    number: int
    place: str
    spot: Listener | tuple[Obj, str]  # a flag or variable, or else a port's entry and its field


class EditedPorts:
    """Compares a workload with what its author wrote."""

    def __init__(self, as_written: Obj, edited: Obj, surroundings: Surroundings) -> None:
        self._undone: Obj = clone(edited)
        self._before, self._after = (PodPorts(one, surroundings=surroundings) for one in (as_written, self._undone))
        self.changes: dict[Claim, list[EditedNumber]] = {}
        seen: list[Claim] = []
        for claim in sockets_in(self._before):
            if claim not in seen:
                places = PortPlaces(self._before, claim)
                seen += places.tied
                if writings := [*self._in_declarations(places), *self._in_settings(places)]:
                    self.changes[claim] = writings

    def undone(self) -> Obj:
        """Returns the edited workload with each changed port back on its old number, to be moved as a whole."""
        for claim, writings in self.changes.items():
            for _, _, spot in writings:
                if not isinstance(spot, Listener):
                    spot[0][spot[1]] = claim.socket.port
        # The last word of a script first, since a number of another length shifts those after it.
        settings = [
            (text, number, claim.socket.port)
            for claim, writings in self.changes.items()
            for number, _, spot in writings
            if isinstance(spot, Listener)
            for text in texts_with_number(self._after, [spot], number)
        ]
        for text, number, old in sorted(settings, key=lambda setting: -setting[0].start):
            rewrite([text], as_port(number), old)
        return self._undone

    def _in_declarations(self, places: PortPlaces) -> Iterator[EditedNumber]:
        for port in places.declared:
            was, now = ([p for p in pod.declared if _key(p) == _key(port)] for pod in (self._before, self._after))
            gone = [one.number for one in was if all(one.number != other.number for other in now)]
            come = [one for one in now if all(one.number != other.number for other in was)]
            kept = [one for one in now if one.number == port.number]
            for edited in kept or (come[gone.index(port.number) :][:1] if len(come) == len(gone) else ()):
                for field in ("containerPort", "hostPort") if self._after.host_network else ("containerPort",):
                    number = port_number(edited.entry.get(field))
                    if number and number not in (port.number, port_number(port.entry.get(field))):
                        yield EditedNumber(number, f"the {field} of {port}", (edited.entry, field))

    def _in_settings(self, places: PortPlaces) -> Iterator[EditedNumber]:
        gone, come = _only_in(self._before, self._after), _only_in(self._after, self._before)
        found = []
        for carrier in (carrier for carrier in places.carriers if carrier in gone):
            was, now = ([one for one in side if _setting(one) == _setting(carrier)] for side in (gone, come))
            found += now[was.index(carrier) :][:1]
        if not found and all(carrier in gone for carrier in places.carriers):
            # A new flag takes over from a default, a variable or a flag of another name.
            claim, replaced = places.claim, {_setting(one) for one in gone}
            purposes = {carrier.purpose for carrier in places.carriers} or {purpose_of(claim.name)}
            found = [
                one
                for one in come
                if one.container == claim.container and one.purpose in purposes and _setting(one) not in replaced
                if one.exact and one.evidence != "possible" and one.protocol in (None, *places.protocols)
            ][:1]
        yield from (
            EditedNumber(one.port, one.source, one) for one in found if one.port not in (None, places.claim.socket.port)
        )


def _key(port: DeclaredPort) -> tuple[str, str, str]:
    return port.container, port.name, port.protocol


def _setting(mention: Listener) -> tuple[str, str]:
    return mention.container, mention.source


def _only_in(pod: PodPorts, other: PodPorts) -> list[Listener]:
    known = {(*_setting(one), one.port) for one in other.mentions if one.evidence != "overridden"}
    in_force = (one for one in pod.mentions if one.port and one.evidence != "overridden")
    return [one for one in in_force if (*_setting(one), one.port) not in known]


def edits_that_wrote(number: int, steps: Sequence[AppliedEdit]) -> str:
    """Names the edits that put this number into the pod."""

    def count(obj: Obj) -> int:
        return len(re.findall(rf"(?<!\d){number}(?!\d)", str(pod_template(obj))))

    writers = [step for step in steps if count(step.after) > count(step.before)] or steps[-1:]
    return listed([step.edit.where for step in writers])


def keep_edited(as_written: Any, edited: Any, moved: Any, changes: set[tuple[int, int]]) -> None:
    """Copies back into `moved` each number that an edit has changed already.

    Where edits swap two ports, a probe or Service that they have changed must not be swapped back.
    """
    if not (type(as_written) is type(edited) is type(moved) and isinstance(moved, dict | list)):
        return
    sides = (as_written, edited, moved)
    keys = as_written.keys() & edited.keys() & moved.keys() if isinstance(moved, dict) else range(min(map(len, sides)))
    for key in keys:
        if (port_number(as_written[key]), port_number(edited[key])) in changes:
            moved[key] = edited[key]
        else:
            keep_edited(as_written[key], edited[key], moved[key], changes)
