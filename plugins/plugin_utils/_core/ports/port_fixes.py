"""Whole edits that declare a port or hand it to the process."""

from __future__ import annotations

import re

from ..model.objects import Obj, entries, mapping, name_of, pod_template
from ..model.sockets import Claim
from ..sockets.listeners import known_flags
from ..sockets.pod_ports import PodPorts, container_name

_POD_PATHS = {"Pod": "spec", "CronJob": "spec.jobTemplate.spec.template.spec"}


def declaring_edit(manifest: Obj, claim: Claim, number: int) -> str:
    # A port that only a probe or an annotation shows would lose its name, by which `ports` finds it.
    pod = PodPorts(manifest)
    taken = {port.name for port in pod.declared}
    usable = re.fullmatch(r"[a-z][a-z0-9-]{0,14}(?<!-)", claim.name) and claim.name not in taken
    name = f"name: {claim.name}, " if usable else ""
    value = f"{{{name}containerPort: {number}, hostPort: {number}, protocol: {claim.socket.protocol}}}"
    return _appending(manifest, claim.container, "ports", value)


def how_to_hand_over(manifest: Obj, claim: Claim, number: int, where: str) -> str:
    """For a port that no flag or variable carries."""
    pod = PodPorts(manifest)
    container = next((one for one in pod.containers if container_name(one) == claim.container), {})
    flags = [flag for flag, (_, default, _) in known_flags(container).items() if default == claim.socket.port]
    if not flags:
        return (
            f"berth does not know how this program is told its {claim.name} port, so `ports` alone cannot move it."
            f" Look that up, and set it to {number} with an edit in {where}."
            " If that is no flag or variable that berth reads, change the containerPort with an edit too."
        )
    flag = f"--{flags[0]}={number}"
    words = [str(word) for field in ("command", "args") for word in container.get(field) or ()]
    # Args would replace the image's own command, and a shell does not pass them on to its script.
    if not words or any(re.match(r"[^-\s]\S*\s", word) for word in words):
        return f"With an edit in {where}, add {flag} to the program's command line in container {claim.container}."
    return f"Add to the edits of {where}:\n{_appending(manifest, claim.container, 'args', flag)}"


def _appending(manifest: Obj, container: str, field: str, value: str) -> str:
    sidecars = map(container_name, entries(mapping(pod_template(manifest), "spec"), "initContainers"))
    group = "initContainers" if container in sidecars else "containers"
    which = f"?name=='{container}'" if container else "0"
    return (
        f"""  - target: "kind=='{manifest.get("kind")}' && metadata.name=='{name_of(manifest)}'"\n"""
        "    action: append\n"
        f'    key: "{_POD_PATHS.get(str(manifest.get("kind")), "spec.template.spec")}.{group}[{which}].{field}"\n'
        f"    value: {value}"
    )
