"""The ports that running pods really listen on, as claims."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..hosts.reports import HeldSocket, HostReport
from ..model.nodes import Fleet
from ..model.sockets import ANY_V4, ANY_V6, NODE_ADDRESS, SEEN_ON_A_HOST, Claim, Socket
from ..model.wording import listed
from ..model.workload import Workload

_Sightings = dict[str, list[HeldSocket]]  # by node


def with_open_sockets(running: Sequence[Workload], fleet: Fleet, reports: Mapping[str, HostReport]) -> list[Workload]:
    """Adds a claim for each port that the hosts show a workload's pods to listen on, and its manifest does not."""
    owners = {uid: one for one in running if reports and one.host_network for uid in one.pod_uids}
    seen: dict[Workload, dict[tuple[str, int], _Sightings]] = {}
    for node, report in reports.items():
        for port, sockets in report.held.items():
            for held in sockets:
                if held.role == "listener" and (owner := owners.get(held.pod_uid)):
                    seen.setdefault(owner, {}).setdefault(port, {}).setdefault(node, []).append(held)
    probed, found = fleet.named(reports), []
    for workload in running:
        known = {(claim.socket.protocol, claim.socket.port) for claim in workload.claims}
        hosts = (workload.running_on & probed).bit_count()
        added = tuple(
            _claim(protocol, port, sightings)
            for (protocol, port), sightings in sorted(seen.get(workload, {}).items())
            if (protocol, port) not in known and not _is_random(protocol, port, sightings, hosts, reports)
        )
        found.append(replace(workload, claims=workload.claims + added) if added else workload)
    return found


def _is_random(protocol: str, port: int, sightings: _Sightings, hosts: int, reports: Mapping[str, HostReport]) -> bool:
    """Tells whether the kernel seems to have picked the number: it then differs from node to node."""
    if not all(reports[node].is_ephemeral(port) for node in sightings):
        return False
    # A UDP client looks like a listener.
    return 2 * len(sightings) <= hosts or (protocol == "UDP" and len(sightings) == 1)


def _claim(protocol: str, port: int, sightings: _Sightings) -> Claim:
    sockets = [held for on_node in sightings.values() for held in on_node]
    addresses = {_address(held) for held in sockets}
    address = next((wide for wide in (ANY_V6, ANY_V4, NODE_ADDRESS) if wide in addresses), min(addresses))
    source = f"{SEEN_ON_A_HOST} {sockets[0].process or 'its pod'} on {listed(sorted(sightings), 3)}"
    return Claim("", Socket(port, protocol, address), "inferred", source)


def _address(held: HeldSocket) -> str:
    is_everywhere = held.address in (ANY_V4, ANY_V6) or Socket(0, address=held.address).is_loopback
    return held.address if is_everywhere else NODE_ADDRESS
