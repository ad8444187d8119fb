"""Which ports a shard has, and the numbers that its edits gave them."""

from __future__ import annotations

from ..inventory.shards import Shard
from ..model.derived import Derived
from ..model.objects import Obj, entries
from ..model.release import Release
from ..model.router import DEFAULTS, FIRST_WITH_UNIX_SOCKETS, HAND_OFF, VARIABLES
from ..ports.slots import Slot, with_stand_ins
from .places import PROBE_PLACES, Place, PlaceReader, Writing, named, port_places
from .router_objects import LISTEN, METRICS_ENTRY, RouterObjects


def first_slots(shard: Shard, release: Release | None, early_build: bool) -> dict[str, Slot]:
    """Returns a shard's slots before any edit.

    The SNI ports are always there at first: an edit may state them, or change the image and so the release.
    """
    addressed = any(
        edit.action != "remove" and (edit.mentions(LISTEN) or edit.mentions(METRICS_ENTRY)) for edit in shard.edits
    )
    early = release is not None and release[:2] == (3, 6) and (early_build or (3, 6, 0) < release < (3, 6, 128))
    slots = dict(shard.ports.slots)
    if not (shard.ports.separate_metrics or addressed or early):
        del slots["metrics"]
    return {slot.name: slot for slot in with_stand_ins(list(slots.values()))}


def settled_slots(objects: RouterObjects, reader: PlaceReader, release: Release | None) -> dict[str, Slot]:
    """Returns a shard's slots after the edits, and mends the container in place where an edit replaced a whole list."""
    shard, container = objects.shard, reader.container
    _name_ports(container)
    slots = {}
    for name, slot in objects.slots.items():
        if name in HAND_OFF and (not shard.host_network or (release or ()) >= FIRST_WITH_UNIX_SOCKETS):
            continue
        writings = reader.writings(_places(name, objects))
        writings += [] if name in shard.ports.inner else reader.service_writings(name)
        if name in VARIABLES and named(container, "env", VARIABLES[name]) is None:
            writings += _without_variable(name, objects, reader)
        slots[name] = reader.settle(slot, writings, DEFAULTS.get(name))
    health = slots[objects.health]
    # A probe may aim at the HTTP port on purpose.
    others = {slot.number for slot in slots.values() if slot.name not in ("stats", "metrics")}
    probed = [writing for writing in reader.writings(PROBE_PLACES) if writing.number not in others]
    if probed and health.name not in shard.ports.inner:
        edited = health.source != objects.slots[health.name].source
        slots[health.name] = reader.settle(health, probed, None if edited else DEFAULTS[health.name])
    if "metrics" in slots and slots["metrics"].number and slots["metrics"].number == slots["stats"].number:
        del slots["metrics"]
    _drop_unused(container, slots)
    return slots


def _places(name: str, objects: RouterObjects) -> list[Place]:
    declared = port_places(METRICS_ENTRY if name == "metrics" else name)
    if name in objects.shard.ports.inner:
        return [declared[1]]
    places = [Place("env", VARIABLES[name])] if name in VARIABLES else []
    if name == "stats":
        places.insert(0, Place("flag", "--stats-port"))
    if name == objects.health:
        places = [Place("flag", "--listen-addr"), Place("env", LISTEN), *places]
    return [*places, *declared]


def _without_variable(name: str, objects: RouterObjects, reader: PlaceReader) -> list[Writing]:
    """Handles a port whose variable the edits have taken out.

    Removing a port's variable asks for the router's default. Replacing the whole list says nothing of the port.
    """
    place = Place("env", VARIABLES[name])
    step = reader.last_step(place)
    if step and step.edit.action == "remove":
        stays = name == "stats" and named(reader.container, "env", LISTEN)
        return [] if stays else [Writing(DEFAULTS[name], place, step.edit.where)]
    reader.container["env"] = [*entries(reader.container, "env"), objects.variable(name)]
    return []


def _name_ports(container: Obj) -> None:
    """Names the container's first two ports, in place.

    3.11's ports had no names: the first is HTTP and the second HTTPS.
    """
    unnamed = (entry for entry in entries(container, "ports")[:2] if not entry.get("name"))
    for name in ("http", "https"):
        if named(container, "ports", name) is None and (entry := next(unnamed, None)):
            entry["name"] = name


def _drop_unused(container: Obj, slots: dict[str, Slot]) -> None:
    def is_unused(value: object) -> bool:
        return isinstance(value, Derived) and value.port in HAND_OFF and value.port not in slots

    if "env" in container:
        container["env"] = [entry for entry in entries(container, "env") if not is_unused(entry.get("value"))]
    # An edit that adds a port which the shard has anyway must not make it two.
    ours = {(slot.number, slot.protocol) for slot in slots.values() if named(container, "ports", slot.name)}
    if "ports" in container:
        container["ports"] = [
            entry
            for entry in entries(container, "ports")
            if (entry.get("name") or (entry.get("containerPort"), entry.get("protocol") or "TCP") not in ours)
            and (entry.get("name") != METRICS_ENTRY or "metrics" in slots)
        ]
