"""An entry of the port registry, and how the site's own are read."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from ..model.labels import Selector
from ..model.sockets import ANY_V4, LOOPBACK
from ..model.wording import nearest
from ..reading import values
from ..reading.fields import Fields

ALL, CONTROL_PLANE, WORKER, ROUTER = "all", "control-plane", "worker", "router"
AGENT = "agent"  # any node outside the control plane
_ROLES = {
    spelling: role
    for role, spellings in {
        ALL: "all any * nodes",
        CONTROL_PLANE: "control-plane control_plane controlplane master masters",
        WORKER: "worker workers compute",
        ROUTER: "router routers",
        "infra": "infra",
    }.items()
    for spelling in spellings.split()
}
_PORT_KEYS = ("port", "ports", "range", "port_range")
_OWNER_KEYS = ("owner", "name", "workload", "process")
_NODE_KEYS = ("nodes", "role", "roles", "node_role")
_SELECTOR_KEYS = ("selector", "node_selector", "nodeSelector")
_REASON_KEYS = ("reason", "note", "notes", "description", "comment")
_OTHER_KEYS = ("first", "last", "protocol", "protocols", "address", "loopback", "only_with")
_KEYS = (*_PORT_KEYS, *_OWNER_KEYS, *_NODE_KEYS, *_SELECTOR_KEYS, *_REASON_KEYS, *_OTHER_KEYS)


class RegistryEntry(NamedTuple):
    """A range of ports in the registry, with who holds it and on which nodes."""

    first: int
    last: int
    protocol: str = "TCP"
    address: str = ANY_V4
    owner: str = ""
    aliases: tuple[str, ...] = ()  # other names of the owner; * stands for any text
    nodes: tuple[str, ...] = (ALL,)  # roles or node names, any of which will do
    selector: Selector = ()
    doubt: str = ""  # why it may not apply to this cluster
    reason: str = ""
    where: str = ""  # empty for one that ships
    namespaces: tuple[str, ...] = ()  # where the owner runs; empty when its name is proof enough


def only_with(feature: str | None) -> str:
    """Words the doubt about a port that only an optional feature opens."""
    return f"only some installations use it ({feature})" if feature else ""


def read_site_entries(fields: Fields, key: str) -> tuple[RegistryEntry, ...]:
    found: list[RegistryEntry] = []
    for position, item in enumerate(fields.get(key, values.comma_items, [])):
        place = f"{key}[{position}]"
        given: Any = fields.parse(place, item, values.structure, {})
        if entry := fields.child(place, given if isinstance(given, dict) else {"port": given}):
            found += _site_entries(entry)
    return tuple(found)


def _site_entries(fields: Fields) -> list[RegistryEntry]:
    fields.reject_unknown(_KEYS)
    protocols = fields.each(fields.first("protocol", "protocols"), values.protocol, _protocol_names) or ["TCP"]
    address = fields.get("address", values.address, LOOPBACK if fields.get("loopback", values.flag, False) else ANY_V4)
    ranges = [
        found
        for key in _PORT_KEYS
        for found in fields.each(key, _ports, _range if "range" in key else values.comma_items)
    ]
    if fields.has("first"):
        ends = [fields.given["first"], fields.given[fields.first("last", "first")]]
        ranges += filter(None, [fields.parse("first", ends, _ports, None)])
    if not ranges and not fields.faulty:
        fields.report("", "it names no port", 'Add one, such as `port: 9100` or `range: "9200-9219"`.')
    owners = [fields.get(key, values.text, "") for key in _OWNER_KEYS if fields.has(key)]
    nodes, selector = _nodes(fields)
    shared = (
        owners[0] if owners else "",
        tuple(owners[1:]),
        nodes,
        selector + fields.get(fields.first(*_SELECTOR_KEYS), values.selector, ()),
        only_with(fields.get("only_with", values.text, "")),
        fields.get(fields.first(*_REASON_KEYS), values.text, ""),
        fields.where,
    )
    return [
        RegistryEntry(first, last, protocol, host or address, *shared)
        for first, last, host, stated in ([] if fields.faulty else ranges)
        for protocol in ([stated] if stated else protocols)
    ]


def _protocol_names(value: Any) -> list[Any]:
    names = values.comma_items(value.replace("/", ",") if isinstance(value, str) else value)
    return ["TCP", "UDP"] if [str(name).lower() for name in names] == ["both"] else names


def _range(value: Any) -> list[Any]:
    """Returns the items under `range`, where two numbers are the ends of one range."""
    found = values.comma_items(value)
    return [found] if len(found) == 2 and all(str(end).strip().isdecimal() for end in found) else found


def _ports(value: Any) -> tuple[int, int, str, str]:
    """Parses `[address:]first[-last][/protocol]`, with address and protocol empty where they are left out."""
    if isinstance(value, list) or re.fullmatch(r"\d+:\d+", values.word(value)):
        return *values.port_range(value), "", ""
    host, numbers, protocol = values.socket_parts(value)
    return *values.port_range(numbers), host if ":" in str(value) else "", protocol if "/" in str(value) else ""


def _nodes(fields: Fields) -> tuple[tuple[str, ...], Selector]:
    key = fields.first(*_NODE_KEYS)
    given = fields.given.get(key)
    if isinstance(given, dict) or (isinstance(given, str) and re.search(r"[=/!({]", given)):
        return (ALL,), fields.get(key, values.selector, ())
    names = fields.each(key, values.word, values.comma_items)
    for name in names:
        if name.lower() not in _ROLES and not re.search(r"[\d.]", name) and (near := nearest(name, _ROLES, 0.85)):
            cause = f'"{name}" is taken as a node or a role of that name; the nearest known role is {near}'
            fields.report(key, cause, f"Write {near}, if that is meant.", "warning")
    return tuple(_ROLES.get(name.lower(), name) for name in names) or (ALL,), ()
