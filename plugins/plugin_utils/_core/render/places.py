"""Reads what the edits left in each place of a port, so that a port changed in one place moves in all."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..edits.sequence import AppliedEdit
from ..model.derived import Derived, find_derived
from ..model.findings import Finding
from ..model.fix_lines import change, one_number
from ..model.objects import PROBES, Obj, dig, entries, pod_template
from ..model.sockets import port_number
from ..model.wording import listed, show
from ..ports.slots import Slot


class Place(NamedTuple):
    """One place in a container that states a port's number."""

    kind: str  # env, flag, probe, containerPort or hostPort
    name: str

    def __str__(self) -> str:
        return self.name if self.kind in ("env", "flag", "probe") else f"the {self.kind} of {self.name}"

    def read(self, container: Obj) -> Any:
        """Returns what the container has in this place, or None."""
        if self.kind == "env":
            entry = named(container, "env", self.name)
            return None if entry is None else entry.get("valueFrom") or entry.get("value", "")
        if self.kind == "probe":
            return dig(container, self.name, "httpGet", "port") or dig(container, self.name, "tcpSocket", "port")
        if self.kind == "flag":
            words = [str(word) for field in ("command", "args") for word in container.get(field) or ()]
            for word, following in zip(words, [*words[1:], ""], strict=False):
                if word.partition("=")[0] == self.name:
                    return word.partition("=")[2] if "=" in word else following
            return None
        return dig(named(container, "ports", self.name), self.kind)


def port_places(name: str) -> tuple[Place, ...]:
    return Place("containerPort", name), Place("hostPort", name)


PROBE_PLACES = tuple(Place("probe", probe) for probe in PROBES)


def named(holder: Obj, field: str, name: str) -> Obj | None:
    """Returns the entry of this name in a list field, or None."""
    for entry in entries(holder, field):
        if entry.get("name") == name:
            return entry
    return None


def main_container(manifest: Obj, name: str) -> Obj:
    """Returns the container of this name, or else the first."""
    pod = dig(pod_template(manifest), "spec")
    return named(pod, "containers", name) or next(iter(entries(pod, "containers")), {})


class Writing(NamedTuple):
    """A number that an edit put in a place."""

    number: int
    place: Place
    where: str


class PlaceReader:
    """Reads the port numbers that edits wrote into one container and its Service."""

    def __init__(self, objects: Sequence[Obj], container: str, steps: Sequence[AppliedEdit], key: str) -> None:
        """Finds the container to read. `objects` are the workload and, if it has one, its Service."""
        self.container = main_container(objects[0], container)
        self._service = objects[1] if len(objects) > 1 else {}
        self._service_steps = [step for step in steps if step.position == 1]
        self.findings: list[Finding] = []
        self._name = container
        self._steps = [step for step in steps if step.position == 0]
        self._key = key

    def last_step(self, place: Place) -> AppliedEdit | None:
        """Returns the last edit that changed this place, or None."""
        for step in self._steps[::-1]:
            before, after = (place.read(main_container(obj, self._name)) for obj in (step.before, step.after))
            if before != after or isinstance(before, Derived) != isinstance(after, Derived):
                return step
        return None

    def writings(self, places: Iterable[Place]) -> list[Writing]:
        """Returns the numbers that edits put in these places, and reports those that are no ports."""
        found = []
        for place in places if self._steps else ():
            value = place.read(self.container)
            if value is None or isinstance(value, Derived):
                continue
            step = self.last_step(place) or self._steps[-1]
            text = str(value).rpartition(":")[2].strip()
            if text.isascii() and (number := port_number(text)):
                found.append(Writing(number, place, step.edit.where))
            elif isinstance(value, dict):
                cause = f"{place} is read from another object, so berth cannot tell which port is bound"
                where = step.edit.where
                fix = f"In {where}, write `value` with the number in place of `valueFrom`."
                doubt = Finding("port-mismatch", "warning", where, cause, fix, (self._key,), unchecked=True)
                self.findings.append(doubt)
            # A probe may name its port, and the port checks judge one that is switched off or refers to another.
            elif place.kind != "probe" and text not in ("", "0", "-1") and "$(" not in text:
                cause = f"it sets {place} to {show(value)}, which is not a port"
                self._report("edit", "error", step.edit.where, cause, "Write a number from 1 to 65535.")
        return found

    def service_writings(self, name: str) -> list[Writing]:
        """Returns the number that an edit gave the Service's `targetPort`, if any. Its own `port` is free to differ."""
        for step in self._service_steps[::-1]:
            target = _target_of(self._service, name)
            if type(target) is int and _target_of(step.before, name) is not target:
                return [Writing(target, Place("targetPort", f"the Service's port {name}"), step.edit.where)]
        return []

    def settle(self, slot: Slot, writings: Sequence[Writing], default: int | None = None) -> Slot:
        """Returns the slot with the number that the edits gave it."""
        if not writings or all(w.number == slot.number and slot.origin == "written" for w in writings):
            return slot
        first = writings[0]
        said = [f"{w.where} sets {w.place} to {w.number}" for w in writings]
        key_differs = slot.origin == "written" and slot.number not in (default, first.number)
        if key_differs or any(writing.number != first.number for writing in writings):
            said = [f"{slot.source} says {slot.number}", *said] if slot.origin == "written" else said
            cause = f"the {slot.name} port of {self._key} is given different numbers: {listed(said)}"
            places = [(writing.where, writing.number) for writing in writings]
            places += [(slot.source, slot.shown)] if key_differs else []
            # An edit that takes a variable out asks for the default, and has no number to change.
            removals = [step.edit.where for step in self._steps if step.edit.action == "remove"]
            removal = next((place for place, _ in places if place in removals), "")
            fix = f"Remove {removal}." if removal else one_number(places)
            self._report("port-mismatch", "error", writings[-1].where, cause, fix, first.number)
        elif slot.origin == "written":
            cause = f"{said[0]}, while {slot.source} still has the default {slot.number}; {first.number} is used"
            fix = f"{change(slot.source, slot.number, first.number)} The edit is then not needed."
            self._report("port-mismatch", "warning", first.where, cause, fix, first.number)
        return slot._replace(number=first.number, origin="written", source=first.where, setting="")

    def _report(self, check: str, severity: Any, where: str, cause: str, fix: str, port: int | None = None) -> None:
        self.findings.append(Finding(check, severity, where, cause, fix, (self._key,), port=port))


def _target_of(service: Obj, name: str) -> Any:
    for entry in entries(service, "spec", "ports"):
        derived = {value.port for value in entry.values() if isinstance(value, Derived)}
        if entry.get("name") == name or name in derived:
            return entry.get("targetPort")
    return None


def fill(objects: Sequence[Obj], numbers: Mapping[str, int], *, for_good: bool) -> None:
    """Rewrites each derived value from its port's number. Unless that is for good, it stays derived."""
    for obj in objects:
        for holder, key, value in find_derived(obj, []):
            if value.port in numbers:
                number = numbers[value.port]
                holder[key] = value.filled(number) if for_good else value.moved(number)
