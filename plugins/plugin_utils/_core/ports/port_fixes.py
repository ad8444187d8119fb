"""The lines that declare a port, register it or hand it to the process."""

from __future__ import annotations

import re

from ..model.fix_lines import add_edits, block, edit_of
from ..model.objects import Obj, entries, mapping, pod_path, pod_template
from ..model.sockets import Claim, Socket
from ..model.workload import Workload
from ..sockets.container_settings import FILE, label_for
from ..sockets.pod_ports import PodPorts, container_name
from .hand_over import setting_to_add, value_for
from .port_places import PortPlaces
from .rewrites import Rewrite, Statements, how_to_rewrite, rewrites_of_port


def declaring_edit(manifest: Obj, claim: Claim, number: int) -> str:
    """Returns the edit that declares a port in the pod spec."""
    # A port that only a probe or an annotation shows would lose its name, by which `ports` finds it.
    pod = PodPorts(manifest)
    taken = {port.name for port in pod.declared}
    usable = re.fullmatch(r"[a-z][a-z0-9-]{0,14}(?<!-)", claim.name) and claim.name not in taken
    entry = {"containerPort": number, "hostPort": number, "protocol": claim.socket.protocol}
    key = f"{container_path(manifest, claim.container)}.ports"
    return block([edit_of(manifest, "append", key, {"name": claim.name, **entry} if usable else entry)])


def how_to_hand_over(workload: Workload, claim: Claim, number: int, stated: Statements = lambda where: ()) -> str:
    """Returns the fix for a port that `ports` cannot move, as no flag or variable that berth knows carries it."""
    if claim.cannot_move:
        return why_it_stays(claim)
    manifest, where = workload.manifest, workload.where
    pod = PodPorts(manifest, surroundings=workload.surroundings)
    places = PortPlaces(pod, claim)
    listener = next(iter(places.carriers), None)
    declared = [
        Rewrite(port.entry, key, port.number, number)
        for port in places.declared
        for key in ("containerPort", "hostPort")
        if port.entry.get(key) == port.number
    ]
    rewrites = rewrites_of_port(workload, claim, number)
    if rewrites and (steps := how_to_rewrite(workload, [*rewrites, *declared], stated)):
        guess = "Only one setting has that number, so berth takes it to open the port."
        return "\n".join([f"The program takes the number from {listener.source}." if listener else guess, *steps])
    too = " Change its containerPort and probes too." if claim.declared else ""
    if listener and (claim.is_in_config_map or places.texts):
        return f"Change {claim.socket.port} to {number} in {listener.source}.{too}"
    if listener and listener.known and listener.known.settings:
        name, value = listener.known.settings[0], value_for(listener, number)
        container = next(one for one in pod.containers if container_name(one) == listener.container)
        path, has_words = (
            container_path(manifest, listener.container),
            container.get("command") or container.get("args"),
        )
        if (found := setting_to_add(places)) and not pod.settings[listener.container].first_script_flag:
            name = found[1]
        elif has_words or not name.startswith("-"):
            place = "the configuration file" if name.startswith(FILE) else "the program's command line"
            setting = f"{label_for(name)} to {value}"
            return f"With an edit in {where}, set {setting} in {place} of container {claim.container}.{too}"
        if not name.startswith("-"):
            edit = edit_of(manifest, "append", f"{path}.env", {"name": name, "value": value})
            return f"To set {name}, {add_edits(where, edit)}"
        edits = add_edits(where, edit_of(manifest, "append", f"{path}.args", f"{name}={value}"))
        lead = (
            f"To set {name}," if has_words else "Args replace the image's CMD, so list its words first if it has one;"
        )
        return f"{lead} {edits}"
    if listener and listener.known:
        return "No setting of the pod moves this port, so move the other user of it, or give the two different nodes."
    port = f"its {claim.name} port" if claim.name else claim.socket.port
    unknown = f"berth does not know how this program is told {port}, so `ports` alone cannot move it."
    first = f"First look that up, and set it to {number} in {where}: berth cannot tell whether that was done."
    return "\n".join([unknown, first, *how_to_rewrite(workload, declared, stated)])


def why_it_stays(claim: Claim) -> str:
    """Says why a port cannot move."""
    return f"{claim.socket.port} cannot move, since its clients and peers expect that number."


def container_path(manifest: Obj, container: str) -> str:
    """Returns the key by which an edit finds this container, or with no name, the first."""
    sidecars = map(container_name, entries(mapping(pod_template(manifest), "spec"), "initContainers"))
    group = "initContainers" if container in sidecars else "containers"
    which = f"?name=='{container}'" if container else "0"
    return f"{pod_path(str(manifest.get('kind')))}.{group}[{which}]"


def registry_entry(workload: Workload, socket: Socket) -> str:
    """Returns the lines of berth_reserved_ports that give this port to the workload."""
    protocol = {} if socket.protocol == "TCP" else {"protocol": socket.protocol}
    return block([{"port": socket.port, **protocol, "owner": workload.name}])
