"""What the hosts' sockets show of the running images, as entries for `berth_programs`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from ..hosts.reports import HostReport
from ..model.objects import Obj
from ..model.sockets import ANY_V4, Claim
from ..model.workload import Workload
from ..sockets.pod_ports import PodPorts, container_name
from ..sockets.recognition import IDLE, repository_of

_PROCESS_NAME = 15  # the kernel cuts it to this length


def seen_programs(running: Sequence[Workload], reports: Mapping[str, HostReport]) -> list[Obj]:
    """Returns an entry for each unknown image, and for each known one that opens more.

    Give `running` with its open sockets.
    """
    processes: dict[str, dict[tuple[int, str], str]] = {}
    for report in reports.values():
        for (protocol, port), sockets in report.held.items():
            for held in sockets:
                if held.role == "listener" and held.pod_uid:
                    processes.setdefault(held.pod_uid, {})[port, protocol] = held.process
    watched = [one for one in running if one.host_network and not one.is_router and one.pod_uids & processes.keys()]
    # The site's own entries are left out, so that the file can take their place.
    pods = [PodPorts(one.manifest, surroundings=one.surroundings._replace(programs=())) for one in watched]
    images = {str(container.get("image")) for pod in pods for container in pod.containers}
    entries: dict[str, Obj] = {}
    for workload, pod in zip(watched, pods, strict=True):
        opened = {port: name for uid in workload.pod_uids for port, name in processes.get(uid, {}).items()}
        for container, ports in _unexplained(workload, pod, opened):
            entry = _entry(container, pod, workload, images)
            known = entries.setdefault(str([entry["images"], entry.get("only_if")]), entry)["ports"]
            known += [port for port in ports if port not in known]
    return sorted(entries.values(), key=lambda entry: (entry["name"], entry["images"]))


def _unexplained(
    workload: Workload, pod: PodPorts, opened: Mapping[tuple[int, str], str]
) -> Iterator[tuple[Obj, list[Obj]]]:
    """Yields the containers that need an entry, each with its open ports that no setting and no entry accounts for."""
    explained = {listener.socket[:2] for listener in pod.listeners}
    ports: dict[str, list[Obj]] = {name: [] for name, program in pod.programs.items() if not program}
    for claim in sorted(workload.claims, key=lambda claim: claim.socket):
        if claim.socket[:2] in opened and claim.socket[:2] not in explained:
            ports.setdefault(_opener(claim, opened[claim.socket[:2]], pod), []).append(_port(claim))
    yield from ((one, ports[container_name(one)]) for one in pod.containers if container_name(one) in ports)


def _opener(claim: Claim, process: str, pod: PodPorts) -> str:
    """Returns the likeliest container behind a socket. A socket shows its pod and process, but not its container."""

    def likelihood(container: Obj) -> tuple[bool, ...]:
        name = container_name(container)
        own_names = (*pod.settings[name].executables, repository_of(str(container.get("image"))).rpartition("/")[2])
        runs_it = any(own[:_PROCESS_NAME] == process for own in own_names)
        return runs_it, pod.programs.get(name) is not IDLE, not pod.knows_all_of(name), name == claim.container

    return container_name(max(pod.containers, key=likelihood))


def _port(claim: Claim) -> Obj:
    port, protocol, address = claim.socket
    return {
        **({"name": claim.name} if claim.name else {}),
        "port": port,
        **({} if protocol == "TCP" else {"protocol": protocol}),
        **({} if address == ANY_V4 else {"address": address}),
    }


def _entry(container: Obj, pod: PodPorts, workload: Workload, images: set[str]) -> Obj:
    name, image = container_name(container), str(container.get("image"))
    repository, digest = repository_of(image), image.partition("@")[2]
    # OpenShift keeps all its images in one repository, where only the digest tells them apart.
    is_pooled = digest and (
        repository.endswith("-art-dev")
        or any(other != image and repository_of(other) == repository for other in images)
    )
    program = pod.programs.get(name)
    commands = [word for word in pod.settings[name].executables[-1:] if re.fullmatch(r"[\w.-]+", word)]
    return {
        "name": program.name if program else f"{workload.name}/{name}",
        "source": f"the sockets of {workload.key}",
        "images": [digest if is_pooled else "/".join(repository.split("/")[-2:])],
        **({"only_if": f"word:{commands[0]}"} if commands and not program else {}),
        "ports": [],
    }
