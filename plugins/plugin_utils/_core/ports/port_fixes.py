"""The lines that declare a port, register it or hand it to the process."""

from __future__ import annotations

import re

from ..model.fix_lines import add_edits, block, edit_of
from ..model.objects import Obj, entries, mapping, pod_template
from ..model.programs import Surroundings
from ..model.sockets import Claim, Socket
from ..model.workload import Workload
from ..sockets.container_settings import FILE, label_for
from ..sockets.pod_ports import PodPorts, container_name
from .hand_over import value_for
from .port_places import PortPlaces

_POD_PATHS = {"Pod": "spec", "CronJob": "spec.jobTemplate.spec.template.spec"}


def declaring_edit(manifest: Obj, claim: Claim, number: int) -> str:
    """Returns the edit that declares a port in the pod spec."""
    # A port that only a probe or an annotation shows would lose its name, by which `ports` finds it.
    pod = PodPorts(manifest)
    taken = {port.name for port in pod.declared}
    usable = re.fullmatch(r"[a-z][a-z0-9-]{0,14}(?<!-)", claim.name) and claim.name not in taken
    entry = {"containerPort": number, "hostPort": number, "protocol": claim.socket.protocol}
    key = f"{container_path(manifest, claim.container)}.ports"
    return block([edit_of(manifest, "append", key, {"name": claim.name, **entry} if usable else entry)])


def how_to_hand_over(manifest: Obj, claim: Claim, number: int, where: str, surroundings: Surroundings) -> str:
    """Returns the fix for a port that no flag or variable carries, and for which `ports` can add none."""
    pod = PodPorts(manifest, surroundings=surroundings)
    listener = next(iter(PortPlaces(pod, claim).carriers), None)
    too = " Change its containerPort and probes too." if claim.declared else ""
    if claim.cannot_move:
        return why_it_stays(claim)
    if listener and claim.is_in_config_map:
        return f"With an edit in {where}, change {claim.socket.port} to {number} in {listener.source}.{too}"
    if listener and listener.known and listener.known.settings:
        name = listener.known.settings[0]
        container = next(one for one in pod.containers if container_name(one) == listener.container)
        if name.startswith("-") and not (container.get("command") or container.get("args")):
            key, flag = f"{container_path(manifest, listener.container)}.args", f"{name}={value_for(listener, number)}"
            edit = add_edits(where, edit_of(manifest, "append", key, flag))
            return f"Args replace the image's CMD, so list its words first if it has one; {edit}"
        place = "the configuration file" if name.startswith(FILE) else "the program's command line"
        setting = f"{label_for(name)} to {value_for(listener, number)}"
        return f"With an edit in {where}, set {setting} in {place} of container {claim.container}.{too}"
    if listener and listener.known:
        return "No setting of the pod moves this port, so move the other user of it, or give the two different nodes."
    return (
        f"berth does not know how this program is told its {claim.name} port, so `ports` alone cannot move it."
        f" Look that up, and set it to {number} with an edit in {where}."
        " If that is no flag or variable that berth reads, change the containerPort with an edit too."
    )


def why_it_stays(claim: Claim) -> str:
    """Says why a port cannot move."""
    return f"{claim.socket.port} cannot move, since its clients and peers expect that number."


def container_path(manifest: Obj, container: str) -> str:
    """Returns the key by which an edit finds this container, or with no name, the first."""
    sidecars = map(container_name, entries(mapping(pod_template(manifest), "spec"), "initContainers"))
    group = "initContainers" if container in sidecars else "containers"
    which = f"?name=='{container}'" if container else "0"
    return f"{_POD_PATHS.get(str(manifest.get('kind')), 'spec.template.spec')}.{group}[{which}]"


def registry_entry(workload: Workload, socket: Socket) -> str:
    """Returns the lines of berth_reserved_ports that give this port to the workload."""
    protocol = {} if socket.protocol == "TCP" else {"protocol": socket.protocol}
    return block([{"port": socket.port, **protocol, "owner": workload.name}])
