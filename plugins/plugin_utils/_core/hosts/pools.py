"""The machine config pools of OpenShift 4, whose nodes the cluster configures."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..model.existing import Existing
from ..model.nodes import Fleet, Node
from ..model.objects import dig, mapping
from ..model.plan import MachineConfigPool
from ..model.release import parse_release
from .reports import HostReport

FOLDER = "node-config"
_CURRENT = "machineconfiguration.openshift.io/currentConfig"
_RENDERED = re.compile(r"rendered-([a-z0-9][a-z0-9.-]{0,62})-[0-9a-z]+")


def pool_names(fleet: Fleet, existing: Existing, release: str | None) -> dict[str, str]:
    """Returns the pool of each node that the cluster configures."""
    from_4 = fleet.source == "inventory" and (parse_release(release) or (0,))[0] >= 4
    found = ((node.name, _pool_of(node, existing, from_4)) for node in fleet.nodes)
    return {name: pool for name, pool in found if pool}


def pools_of(
    fleet: Fleet, names: Mapping[str, str], reports: Mapping[str, HostReport], assumed: tuple[int, int]
) -> tuple[MachineConfigPool, ...]:
    """Returns each pool with the port settings of its nodes.

    `assumed` is the source-port range of a node that was not read.
    """
    pools = []
    for name, nodes in sorted(fleet.partition(lambda node: names.get(node.name, "")).items()) if names else ():
        read = [reports.get(node) for node in fleet.names(nodes)]
        ranges = frozenset(report.source_ports if report else assumed for report in read)
        reserved = frozenset(pair for report in read if report for pair in report.reserved)
        is_read = all(report and not report.file for report in read)
        pools += [MachineConfigPool(name, nodes, ranges, reserved, is_read)] if name else []
    return tuple(pools)


def how_to_reserve(pools: list[str]) -> str:
    """Says how to reserve ports on the nodes of these pools."""
    files = " and ".join(f"{FOLDER}/machineconfig-{pool}.yaml" for pool in sorted(set(pools)))
    return f"apply {files} from the output folder, which reboots the pool's nodes, or the Tuned profile beside it"


def _pool_of(node: Node, existing: Existing, from_4: bool) -> str:
    obj = existing.get("Node", "", node.name)
    if rendered := _RENDERED.fullmatch(str(mapping(obj, "metadata", "annotations").get(_CURRENT))):
        return rendered[1]
    image = str(dig(obj, "status", "nodeInfo", "osImage"))
    if from_4 or node.labels.get("node.openshift.io/os_id") in ("rhcos", "scos") or "Linux CoreOS" in image:
        return "master" if node.control_plane else "worker"
    return ""
