"""node-config/: a plan's reservations and ports, for nodes that the cluster configures. berth never applies them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._port_ranges import format_ports
from ..hosts.pools import FOLDER
from ..model.nodes import HOSTNAME, ROLE_PREFIX, Fleet, NodeSet
from ..model.objects import Obj
from ..model.plan import MachineConfigPool, Plan
from ..model.workload import Workload
from ..ports.registry import is_platform_workload
from .manifests import HEADER
from .yaml_writer import dump_documents

_KEY = "net.ipv4.ip_local_reserved_ports"
# The lowest number wins. This goes before the stock profiles, at 30 and 40, and after a performance profile, at 20.
_PRIORITY = 29

_MACHINE_CONFIG_NOTE = """\
# berth never applies this file. Applying, changing or deleting it drains and REBOOTS every node of the pool {pool}.
# It adds its ports to those that are reserved at boot. A Tuned profile that sets the same key replaces them later.
# Use either this file or tuned-{pool}.yaml.
"""
_TUNED_NOTE = """\
# berth never applies this file. It reboots nothing, but a node runs one Tuned profile, so it can DISPLACE another.
# See `oc get profiles.tuned.openshift.io -A` first. If a node has a profile of your own, add the sysctl line to it.
# Use either this file or machineconfig-{pool}.yaml.
"""
_UNREAD_NOTE = (
    "# The setting is replaced whole, and not every node was read: add the ports that are reserved already.\n"
)
_COMMATRIX_NOTE = """\
# berth never applies this file. It lists the ports for a firewall made with openshift-kni/commatrix:
#   oc commatrix generate --customEntriesPath commatrix.yaml --customEntriesFormat yaml
"""
# systemd turns $$ into $.
_UNIT = """\
[Unit]
Description=Keep outgoing connections from taking the ports of host-network pods
After=systemd-sysctl.service ocp-tuned-one-shot.service
Before=crio.service kubelet.service

[Service]
Type=oneshot
ExecStart=/usr/bin/flock /etc /bin/sh -c 'now=$$(sysctl -n {key}) && sysctl -w {key}={ports}$${{now:+,$$now}}'

[Install]
WantedBy=multi-user.target
"""


def node_config_files(plan: Plan) -> dict[str, str]:
    """Returns the files of node-config/, by path.

    They cover what already runs too, so that no inventory drops another's ports.
    """
    exposed = {key for finding in plan.findings if finding.check == "port-ephemeral" for key in finding.workloads}
    others = [one for one in plan.holders if plan.pools and (one.key in exposed or not is_platform_workload(one))]
    files, entries = {}, []
    for pool in plan.pools:
        here = [workload for workload in (*plan.workloads, *others) if workload.served_on & pool.nodes]
        entries += list(_commatrix_entries(pool, here))
        claimed = {claim.socket.port for workload in here for claim in workload.claims}
        if ports := {port for port in claimed if any(low <= port <= high for low, high in pool.source_ports)}:
            note = _MACHINE_CONFIG_NOTE.format(pool=pool.name)
            files[f"machineconfig-{pool.name}.yaml"] = note + dump_documents([_machine_config(pool, ports)])
            note = _TUNED_NOTE.format(pool=pool.name) + ("" if pool.is_read else _UNREAD_NOTE)
            files[f"tuned-{pool.name}.yaml"] = note + dump_documents([_tuned(pool, ports, plan.fleet)])
    if entries:
        files["commatrix.yaml"] = _COMMATRIX_NOTE + dump_documents([{"Ports": entries}])
    return {f"{FOLDER}/{name}": HEADER + text for name, text in files.items()}


def possible_files(plan: Plan) -> list[str]:
    """Returns every path that a plan for these pools may have written."""
    names = [f"{kind}-{pool.name}.yaml" for pool in plan.pools for kind in ("machineconfig", "tuned")]
    return [f"{FOLDER}/{name}" for name in (*names, "commatrix.yaml")]


def is_whole(plan: Plan) -> bool:
    """Tells whether the plan has every workload and port. Other errors hold no file back, since it may be their fix."""
    return not any(f.severity == "error" and f.check in ("input", "edit", "cluster") for f in plan.findings)


def _machine_config(pool: MachineConfigPool, ports: set[int]) -> Obj:
    """Returns the MachineConfig that reserves these ports on a pool.

    A unit adds to the setting. A file in /etc/sysctl.d would replace what others reserve.
    """
    contents = _UNIT.format(key=_KEY, ports=format_ports(ports))
    # A custom pool gets the units of `worker` too, so the names differ.
    unit = {"name": f"berth-reserved-ports-{pool.name}.service", "enabled": True, "contents": contents}
    labels = {"machineconfiguration.openshift.io/role": pool.name}
    return {
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "MachineConfig",
        "metadata": {"name": f"99-{pool.name}-berth-reserved-ports", "labels": labels},
        "spec": {"config": {"ignition": {"version": "3.2.0"}, "systemd": {"units": [unit]}}},
    }


def _tuned(pool: MachineConfigPool, ports: set[int], fleet: Fleet) -> Obj:
    name = f"berth-reserved-ports-{pool.name}"
    value = format_ports(ports | {port for first, last in pool.reserved for port in range(first, last + 1)})
    # Each node keeps the stock profile that the operator gives it, as the parent of this one.
    control = fleet.control_plane | fleet.labelled(ROLE_PREFIX + "infra")
    parents = {"control-plane": pool.nodes & control, "node": pool.nodes & ~control}
    profiles, recommend = [], []
    for parent, nodes in parents.items():
        if nodes:
            data = f"[main]\nsummary=Reserve host ports\ninclude=openshift-{parent}\n[sysctl]\n{_KEY}={value}\n"
            profiles.append({"name": f"{name}-{parent}", "data": data})
            recommend.append(
                {"profile": f"{name}-{parent}", "priority": _PRIORITY, "match": _match(pool, nodes, fleet)}
            )
    return {
        "apiVersion": "tuned.openshift.io/v1",
        "kind": "Tuned",
        "metadata": {"name": name, "namespace": "openshift-cluster-node-tuning-operator"},
        "spec": {"profile": profiles, "recommend": recommend},
    }


def _match(pool: MachineConfigPool, nodes: NodeSet, fleet: Fleet) -> list[Obj]:
    """Matches by role where that picks just these nodes. Infra and control-plane nodes often have `worker` too."""
    for role in (pool.name, "infra"):
        if fleet.labelled(ROLE_PREFIX + role) == nodes:
            return [{"label": ROLE_PREFIX + role}]
    return [{"label": HOSTNAME, "value": fleet.node(name).labels.get(HOSTNAME, name)} for name in fleet.names(nodes)]


def _commatrix_entries(pool: MachineConfigPool, workloads: Sequence[Workload]) -> Iterator[Obj]:
    claims = {
        (claim.socket.port, claim.socket.protocol): (workload, claim)
        for workload in reversed(workloads)
        for claim in workload.claims
        if claim.bound and not claim.socket.is_loopback
    }
    for (port, protocol), (workload, claim) in sorted(claims.items()):
        yield {
            "direction": "Ingress",
            "protocol": protocol,
            "port": port,
            "namespace": workload.namespace,
            "service": workload.name,
            "pod": workload.name,
            "container": claim.container,
            "nodeGroup": pool.name,
            "optional": False,
        }
