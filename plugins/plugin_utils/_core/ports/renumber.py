"""Gives a port of someone else's workload another number, in every place that states it.

Ports move all at once, so two can swap numbers. The number changes in:

- `containerPort` and `hostPort`, the flags and variables that carry it, and `prometheus.io/port`;
- probes and hooks, with `exec` commands that name the pod's own host, such as `-addr=:9500` or `nc -z 127.0.0.1 9500`;
- sidecars' `localhost:PORT` addresses;
- the `targetPort` of Services that select the pods;
- NetworkPolicy ingress ports and the numbered ports of PodMonitors and ServiceMonitors, where they select this workload
  and no other of the entry.

A `port-mismatch` warning lists the entry's other places that still show the old number, such as a ConfigMap or a
headless Service's `port`. Of a port that the node forwards, without `hostNetwork`, only the `hostPort` changes.

Ports that take their number from one setting, such as TCP and UDP from `ML_BIND_PORT`, move together. `auto` finds a
number that is free for both, and different numbers are a `port-mismatch`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..model.objects import Obj, clone, mapping
from ..model.programs import Surroundings
from ..model.sockets import Claim, as_port
from ..sockets.claims import claims_in, sockets_in
from ..sockets.listeners import purpose_of
from ..sockets.pod_ports import SCRAPE_PORT, PodPorts
from .followers import follow_in_pod, followed, renumber_field
from .hand_over import setting_to_add
from .port_places import PortPlaces, is_forwarded, rewrite


def ports_in(pod: PodPorts) -> tuple[Claim, ...]:
    """Returns the host ports, and then those in the pod's own network."""
    return sockets_in(pod) if pod.host_network else claims_in(pod) + sockets_in(pod)


def port_named(manifest: Obj, name: str, surroundings: Surroundings | None = None) -> Claim | None:
    """Returns a host port of that name, or else one in the pod's own network."""
    pod = PodPorts(manifest, surroundings=surroundings)
    aliased = {listener.socket[:2] for listener in pod.listeners if listener.alias == purpose_of(name)}
    by_alias = (claim for claim in ports_in(pod) if claim.socket[:2] in aliased)
    return _named(claims_in(pod), name) or _named(sockets_in(pod), name) or next(by_alias, None)


def _named(claims: Sequence[Claim], name: str) -> Claim | None:
    by_name = (claim for claim in claims if claim.name == name)
    by_purpose = (claim for claim in claims if claim.name and purpose_of(claim.name) == purpose_of(name))
    return next(by_name, None) or next(by_purpose, None)


def is_movable(manifest: Obj, claim: Claim, surroundings: Surroundings | None = None) -> bool:
    """Tells whether the process would follow a move: a setting hands it the number, or one can be added."""
    if is_forwarded(claim):
        return True
    places = PortPlaces(PodPorts(manifest, surroundings=surroundings), claim)
    return bool(places.texts or setting_to_add(places))


def move_ports(
    objects: Sequence[Obj], position: int, numbers: Mapping[Claim, int], surroundings: Surroundings | None = None
) -> list[Obj]:
    """Moves ports of one workload all at once, so that one may take another's old number."""
    moved = list(objects)
    wanted = {claim: number for claim, number in numbers.items() if number != claim.socket.port}
    olds = {claim.socket.port for claim in wanted}
    taken = {claim.socket.port for claim in ports_in(PodPorts(objects[position], surroundings=surroundings))} | {
        *wanted.values()
    }
    spare = (number for number in range(65500, 0, -1) if number not in taken)
    stops = {claim: next(spare) if number in olds else number for claim, number in wanted.items()}
    for claim, number in stops.items():
        moved = _move(moved, position, claim, number, surroundings)
    for claim, number in wanted.items():
        if stops[claim] != number:
            moved = _move(
                moved, position, claim._replace(socket=claim.socket._replace(port=stops[claim])), number, surroundings
            )
    return moved


def _move(objects: list[Obj], position: int, meant: Claim, number: int, surroundings: Surroundings | None) -> list[Obj]:
    moved = list(objects)
    workload = moved[position] = clone(objects[position])
    pod, old = PodPorts(workload, surroundings=surroundings), meant.socket.port
    alike = [c for c in ports_in(pod) if c.socket[:2] == meant.socket[:2] and is_forwarded(c) == is_forwarded(meant)]
    if not alike:
        return moved  # it has gone along with a port that it is tied to
    claim = max(alike, key=lambda c: (c.container == meant.container, c.socket == meant.socket, c.name == meant.name))
    if is_forwarded(claim):
        for port in pod.declared:
            if (port.host_port, port.protocol, port.host_ip) == claim.socket:
                port.entry["hostPort"] = number
        return moved
    places = PortPlaces(pod, claim)
    for port in places.declared:
        for key in ("containerPort", "hostPort") if pod.host_network else ("containerPort",):
            renumber_field(port.entry, key, old, number)
    rewrite(places.texts, as_port(old), number)
    if "TCP" in places.protocols:
        follow_in_pod(places, number)
    if all(one.socket.is_loopback for one in places.tied) and any(not c.socket.is_loopback for c in places.staying):
        return moved  # Services and scrapers reach the proxy in front of it, which stays
    if "TCP" in places.protocols:
        for holder in (pod.annotations, mapping(workload, "metadata", "annotations")):
            renumber_field(holder, SCRAPE_PORT, old, number)
    return followed(moved, workload, old, number, places.protocols)
