"""Writes the flag or variable that hands a known program a port that it has had by default."""

from __future__ import annotations

from collections.abc import Iterable

from ..model.objects import Obj, clone
from ..model.programs import Surroundings
from ..model.sockets import ANY_V4, NODE_ADDRESS, Claim, bracketed
from ..sockets.container_settings import FILE, ContainerSetting, ContainerSettings
from ..sockets.listeners import Listener
from ..sockets.pod_ports import PodPorts, container_name
from .port_places import PortPlaces


def setting_to_add(places: PortPlaces) -> tuple[Listener, str, str] | None:
    """Finds a setting to add for a port whose number the pod does not state.

    Returns the listener, the setting's name and its value, or None.
    """
    listener = next((one for one in places.carriers if one.known), None)
    if places.texts or not (listener and listener.known) or listener.known.fixed:
        return None
    settings = places.pod.settings[listener.container]
    for name in listener.known.settings:
        present = settings.named(name)
        if name.startswith(FILE):
            if settings.config or settings.has_unseen_config:
                return None  # the file outweighs the settings after it
        elif not name.startswith("-") or (not present and settings.takes_flags):
            value = value_for(listener, listener.socket.port)
            return (listener, name, value) if _is_one_address(listener, places) else None
        elif present:
            return None
    return None


def value_for(listener: Listener, number: int) -> str:
    """Returns the number in the form that the program's setting takes."""
    if not listener.known or ":" not in listener.known.default:
        return str(number)
    scheme, slashes, default = listener.known.default.rpartition("://")
    address = listener.socket.address
    usual = "" if default.startswith(":") else ANY_V4
    host = usual if address in (ANY_V4, NODE_ADDRESS) else bracketed(address)
    return f"{scheme}{slashes}{host}:{number}"


def handed_over(manifest: Obj, claims: Iterable[Claim], surroundings: Surroundings) -> Obj:
    """Returns the workload with a setting for each of these ports that has none. The numbers stay as they are."""
    changed: Obj = clone(manifest)
    for claim in claims:
        pod = PodPorts(changed, surroundings=surroundings)
        if found := setting_to_add(PortPlaces(pod, claim)):
            listener, name, value = found
            container = next(one for one in pod.containers if container_name(one) == listener.container)
            _add(container, pod.settings[listener.container], ContainerSetting(name, value, None))
    return changed


def _is_one_address(listener: Listener, places: PortPlaces) -> bool:
    """Tells whether the listener's setting can state where its sockets are bound.

    One that takes an address cannot be written for a socket on the node's address, or on several.
    """
    if not listener.known or ":" not in listener.known.default:
        return True
    return {one.socket.address for one in places.carriers} == {listener.socket.address} - {NODE_ADDRESS}


def _add(container: Obj, settings: ContainerSettings, setting: ContainerSetting) -> None:
    flag = f"{setting.name}={setting.value}"
    if not setting.is_flag:
        entry, env = {"name": setting.name, "value": setting.value}, container.get("env") or []
        container["env"] = [*(one for one in env if one.get("name") != setting.name), entry]
    elif spot := settings.first_script_flag:
        script = spot.holder[spot.key]
        spot.holder[spot.key] = f"{script[: spot.start]}{flag} {script[spot.start :]}"
    else:
        container["args" if container.get("args") else "command"].append(flag)
