"""Reads `berth_programs`, the site's own entries for the catalogue of programs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from ..model.objects import Obj
from ..model.programs import Program
from ..model.sockets import NODE_ADDRESS, PROTOCOLS
from ..model.wording import show
from ..reading import values
from ..reading.fields import Fields
from ..reading.values import Unusable
from ..sockets.catalogue import catalogue, program_from, version_in
from ..sockets.conditions import OTHER_TERMS
from ..sockets.listeners import ENDPOINT
from ..sockets.recognition import repository_of

_Parser = Callable[[Any], Any]


def read_programs(variables: Fields, key: str) -> tuple[Program, ...]:
    programs = []
    for entry in variables.children(key):
        known = len(variables.findings)
        entry.reject_unknown((*PROGRAM_KEYS, "ports"))
        entry.require("name", str, "", "my-agent")
        read = _read(entry, PROGRAM_KEYS)
        if not any(map(entry.has, ("images", "commands", "signs"))):
            fix = "Add the end of its image's name:\n  images:\n    - team/my-agent"
            entry.report("", "it has no images, commands or signs, so no container would be recognised", fix)
        ports = enumerate(entry.get("ports", values.items, []))
        read["ports"] = [_port(entry, f"ports[{position}]", item) for position, item in ports]
        if not any(finding.severity == "error" for finding in variables.findings[known:]):
            programs.append(_joined(program_from(read)))
    return tuple(programs)


def _joined(own: Program) -> Program:
    """Merges a site's entry into the catalogue's entry of the same name, whose ports of the same names it replaces."""
    base = next((program for program in catalogue() if program.name == own.name), None)
    if base is None:
        return own
    replaced = {port.name for port in own.ports}
    return base._replace(
        images=own.images + base.images,
        commands=own.commands + base.commands,
        entrypoints=own.entrypoints + base.entrypoints,
        signs=own.signs + base.signs,
        ignores=own.ignores + base.ignores,
        reads=own.reads + base.reads,
        ports=(*(port for port in base.ports if port.name not in replaced), *own.ports),
        low_ports=base.low_ports if own.low_ports is None else own.low_ports,
        user=base.user if own.user is None else own.user,
    )


def _port(program: Fields, key: str, item: Any) -> Obj:
    """Reads one port of an entry: a mapping, or a socket as `binds` takes it."""
    if not isinstance(item, Mapping):
        socket = program.parse(key, item, values.socket, None)
        return {"port": str(socket.port), "protocol": socket.protocol, "address": socket.address} if socket else {}
    entry = Fields(item, program.place(key), program.findings)
    entry.reject_unknown(PORT_KEYS)
    if not entry.has("set"):
        entry.require("port", str, "", "9440")
    return _read(entry, PORT_KEYS)


def _read(entry: Fields, keys: Mapping[str, _Parser]) -> Obj:
    """Returns the values as the catalogue's own files give them, which is as text."""
    return {key: value for key, parser in keys.items() if (value := entry.get(key, parser, None)) is not None}


def _each(parser: _Parser) -> _Parser:
    return lambda value: [parser(item) for item in values.items(value if isinstance(value, list) else [value])]


def _flag(value: Any) -> str:
    return str(values.flag(value)).lower()


def _image(value: Any) -> str:
    """Reduces an image to its repository, so that any version matches. A digest alone stands for that one image."""
    name = values.word(value)
    return name if name.startswith("sha256:") else repository_of(name)


def _default(value: Any) -> str:
    found = ENDPOINT.fullmatch(text := values.word(value))
    if not (found and found["port"].isdecimal() and int(found["port"]) < 65536):
        raise Unusable(f"{show(value)} is no port", "Write a number, or an address such as 127.0.0.1:9440.")
    return text


def _address(value: Any) -> str:
    return NODE_ADDRESS if value == NODE_ADDRESS else values.address(value)


def _setting(value: Any) -> str:
    if not re.fullmatch(r"--?[A-Za-z][\w.-]*|[A-Za-z_*][\w*]*|file:.+", name := values.text(value)):
        raise Unusable(f"{show(value)} is no setting", "Write a --flag, a VARIABLE, or file:some.key, with no value.")
    return name


def _condition(value: Any) -> str:
    for term in (text := values.text(value)).split() or [""]:
        if not term.lstrip("!").startswith(OTHER_TERMS):
            _setting(term.lstrip("!").partition("=")[0])
    return text


def _version(value: Any) -> str:
    if not (isinstance(value, str) and version_in(value)):
        raise Unusable(f"{show(value)} is no version in quotes", 'Write one such as "1.10".')
    return value


PROGRAM_KEYS: dict[str, _Parser] = {
    "name": values.text,
    "source": values.text,
    "images": _each(_image),
    "commands": _each(values.word),
    "entrypoints": _each(values.word),
    "signs": _each(_condition),
    "only_if": _each(_condition),
    "ignores": _each(_setting),
    "reads": _each(values.word),
    "go": _flag,
    "complete": _flag,
    "low_ports": _flag,
    "user": lambda value: str(values.count(value)),
}
PORT_KEYS: dict[str, _Parser] = {
    "name": values.word,
    "port": _default,
    "protocol": _each(values.one_of(*PROTOCOLS)),
    "address": _address,
    "set": _each(_setting),
    "host": _each(_setting),
    "when": _each(_condition),
    "unless": _each(_condition),
    "since": _version,
    "before": _version,
    "doubt": values.text,
    "fixed": _flag,
    "shared": _flag,
    "bound": _flag,
}
