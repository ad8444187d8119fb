"""The sockets of a container whose program is in the catalogue."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from ..model.programs import Program, ProgramPort, Version
from ..model.sockets import ANY_V4, BY_DEFAULT, port_number
from .conditions import holds, settings_in
from .container_settings import FILE, ContainerSetting, ContainerSettings, label_for
from .listeners import ENDPOINT, REPEATABLE, Listener, bound_address, inferred_listeners, local_address, usual_meaning


def program_listeners(
    container: str, settings: ContainerSettings, program: Program, version: Version
) -> list[Listener]:
    """Returns the listeners that the program's entry lists, and those of the settings that it does not explain."""
    found: list[Listener] = []
    explained = {one.name for name in program.ignores for one in settings.named(name)}
    explained |= {name for name in settings.env for pattern in program.ignores if fnmatchcase(name, pattern)}
    for port in program.ports:
        if not _is_in(port, version):
            continue
        explained |= {setting.name for name in (*port.settings, *port.hosts) for setting in settings.named(name)}
        if (not port.when or holds(port.when, settings)) and not holds(port.unless, settings):
            found += _listeners(container, settings, program, port, version)
    found += inferred_listeners(container, settings, explained, with_config=not program.complete)
    return [one._replace(dual_stack=program.go, bound=not one.known or one.known.bound) for one in found]


def _is_in(port: ProgramPort, version: Version) -> bool:
    """Tells whether this version of the program has the port.

    An image with no version in its tag counts as the newest.
    """
    return version >= port.since and not (port.before and version >= port.before) if version else not port.before


def _listeners(
    container: str, settings: ContainerSettings, program: Program, port: ProgramPort, version: Version
) -> Iterator[Listener]:
    given = _strongest(port.settings, settings)
    host_settings = _strongest(port.hosts, settings)
    hosts = [bound_address(host.strip()) for setting in host_settings for host in setting.value.split(",")]
    default_host, default_number, _ = _endpoint(port.default)
    default_host = None if default_host == ANY_V4 else default_host
    usual: list[str | None] = [host for host in hosts if host]
    usual = usual or [local_address(port.address) if port.address else default_host]
    doubt = _doubt(port, settings, is_set=bool(given)) or ("" if given else _version_doubt(program, port, version))
    if not given:
        source = f"{BY_DEFAULT} {program.name}"
        for protocol in port.protocols:
            for address in usual:
                yield Listener(
                    container, port.name, default_number, address, source, protocol=protocol, known=port, doubt=doubt
                )
    for setting in given:
        for value in setting.value.split(","):
            word = (value.split() or ["0"])[0]
            host, number, stated = _endpoint(word)
            if number == 0 and not word.isdecimal() and ":" in port.default and word != "off":
                host = bound_address(word)  # an address alone keeps the default's number
                number = default_number if host else 0
            alias, is_main = usual_meaning(setting.name)
            listener = Listener(container, port.name, number, host, setting.label, setting.text, main=is_main)
            for protocol in [stated] if stated else port.protocols:
                for address in [host] if host else usual:
                    yield listener._replace(address=address, protocol=protocol, known=port, doubt=doubt, alias=alias)


def _strongest(names: Sequence[str], settings: ContainerSettings) -> list[ContainerSetting]:
    """Returns what the first of these settings that the container has is set to. Only a flag can be set to nothing."""
    for name in names:
        if found := [one for one in settings.named(name) if one.is_flag or one.value.strip()]:
            repeats = not found[0].is_flag or found[0].in_script or name.lstrip("-") in REPEATABLE
            return found if repeats else found[-1:]
    return []


def _endpoint(value: str) -> tuple[str | None, int | None, str | None]:
    """Returns the address, number and protocol in a value.

    The number is 0 for off, and None where a variable hides it.
    """
    found = ENDPOINT.fullmatch(value)
    if not found:
        return None, 0, None
    # A name that is no address is a placeholder or an interface, and stands for the port's usual address.
    host = None if found["host"] is None else bound_address(found["host"])
    number = None if found["port"].startswith("$") else port_number(found["port"]) or 0
    return host, number, (found["protocol"] or "").upper() or None


def _doubt(port: ProgramPort, settings: ContainerSettings, is_set: bool) -> str:
    """Returns what must be so for the port to be open, where the manifest does not show it."""
    if port.doubt:
        return port.doubt
    deciding = settings_in(port.when + port.unless)
    for name in deciding:
        if any("$" in setting.value for setting in settings.named(name)):
            return f"{label_for(name)}, whose value berth was not given, leaves it on"
    if is_set:
        return ""
    unset = [name for name in (*port.settings, *deciding) if not settings.named(name)]
    if any(name.startswith(FILE) for name in unset) and settings.has_unseen_config:
        return "its configuration file, which berth was not given, leaves it there"
    if any(not name.startswith(("-", FILE)) for name in unset) and settings.has_unseen_env:
        return "its envFrom, which berth was not given, leaves it there"
    return ""


def _version_doubt(program: Program, port: ProgramPort, version: Version) -> str:
    """Returns the doubt about an image with no version, unless the older ones open the same socket."""
    older = (one for one in program.ports if one.before and not one.since)
    same = (port.default, port.protocols, port.address, port.when)
    if port.since and not version and all((one.default, one.protocols, one.address, one.when) != same for one in older):
        return f"its version, which the image's tag does not give, is {'.'.join(map(str, port.since))} or later"
    return ""
