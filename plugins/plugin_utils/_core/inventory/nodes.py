"""Nodes as an openshift-ansible or kubespray inventory describes them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..model.findings import Finding, Severity
from ..model.nodes import HOSTNAME, ROLE_PREFIX, Node, Taint
from ..model.objects import Obj
from ..model.wording import listed, show
from ..placement.fleet import CONTROL_PLANE_ROLES, CORDONED, fleet_of
from ..reading import limits, values
from ..reading.fields import Fields
from ..reading.values import Unusable
from .variables import is_relevant

CONTROL_PLANE_GROUPS = ("masters", "kube_control_plane", "kube-master")
KUBESPRAY_WORKER_GROUPS = ("kube_node", "kube-node")
NODE_GROUPS = ("nodes", *KUBESPRAY_WORKER_GROUPS, *CONTROL_PLANE_GROUPS)
LOAD_BALANCER_GROUP = "lb"
KNOWN_GROUPS = (*NODE_GROUPS, LOAD_BALANCER_GROUP)
_NODE_NAMES = ("openshift_kubelet_name_override", "openshift_hostname", "kube_override_hostname")
_ADDRESSES = ("openshift_ip", "ip", "access_ip", "ansible_host", "ansible_ssh_host", "openshift_public_hostname")
_TRAITS = ("openshift_node_labels", "openshift_node_group_name", "openshift_schedulable", "node_labels", "node_taints")
_INSTALLER_PORTS = (
    *(f"loadbalancer_apiserver{ending}" for ending in ("", "_localhost", "_port", "_healthcheck_port")),
    *("kube_apiserver_port", "openshift_loadbalancer_additional_frontends"),
)
HOST_VARIABLES = (*_NODE_NAMES, *_ADDRESSES, *_TRAITS, *_INSTALLER_PORTS)
_BUILT_IN = {
    f"node-config-{name}{runtime}": {ROLE_PREFIX + role: "true" for role in roles}
    for name, roles in (
        *((role, (role,)) for role in ("master", "infra", "compute")),
        ("master-infra", ("master", "infra")),
        ("all-in-one", ("master", "infra", "compute")),
    )
    for runtime in ("", "-crio")
}
# What every kubelet adds. The architecture is not known.
_KUBELET_LABELS = {"kubernetes.io/os": "linux", "beta.kubernetes.io/os": "linux"}
_effect = values.one_of("NoSchedule", "PreferNoSchedule", "NoExecute")


class Host(NamedTuple):
    """A host of the inventory."""

    name: str
    groups: frozenset[str]  # those of KNOWN_GROUPS that it is in
    variables: Mapping[str, Any]  # those of HOST_VARIABLES that it has

    @property
    def aliases(self) -> list[str]:
        """The other names and addresses that its variables give it."""
        given = filter(None, map(self.variables.get, (*_NODE_NAMES, *_ADDRESSES)))
        return [value.strip() for value in given if isinstance(value, str) and value.strip()]


def report_variables_as_hosts(hosts: Sequence[Host], variables: Fields) -> None:
    """Reports each `name=value` line that stands in a list of hosts, where Ansible takes it for a host."""
    for host in hosts:
        name, equals, _ = host.name.partition("=")
        if equals or is_relevant(name):
            cause = "this variable stands in a list of hosts, so it became a host and has no effect"
            severity: Severity = "error" if is_relevant(name) else "warning"
            variables.findings.append(Finding("input", severity, name, cause, "Move the line under [OSEv3:vars]."))


def read_nodes(hosts: Sequence[Host], variables: Fields) -> list[Node]:
    """Returns the nodes of `berth_nodes`, or else those of the inventory's node groups."""
    if variables.has("berth_nodes"):
        return _given_nodes(variables)
    members = [host for host in hosts if not host.groups.isdisjoint(NODE_GROUPS) and "=" not in host.name]
    if len(members) > limits.NODES:
        cause = f"it has {len(members):,} nodes, and the limit is {limits.NODES:,}"
        variables.report("the inventory", cause, "Split it up.")
        return []
    groups = _BUILT_IN | {
        entry.require("name", values.word, "", "node-config-edge"): entry.get("labels", values.label_map, {})
        for entry in variables.children("openshift_node_groups")
    }
    # Hosts that are described alike are read, and reported, once.
    read: dict[object, tuple[dict[str, str], tuple[Taint, ...]]] = {}
    nodes = {}
    for host in members:
        alike = host.groups, repr(list(map(host.variables.get, _TRAITS)))
        if alike not in read:
            read[alike] = _traits(Fields(host.variables, host.name, variables.findings), host.groups, groups)
        labels, taints = read[alike]
        name = str(next(filter(None, map(host.variables.get, _NODE_NAMES)), host.name))
        nodes[name] = _node(name, labels, taints, tuple(host.aliases), not host.groups.isdisjoint(CONTROL_PLANE_GROUPS))
    return list(nodes.values())


def _node(name: str, labels: Obj, taints: tuple[Taint, ...], addresses: tuple[str, ...], master: bool) -> Node:
    master = master or any(role in labels for role in CONTROL_PLANE_ROLES)
    return Node(name, {HOSTNAME: name, **_KUBELET_LABELS, **labels}, taints, addresses, (), master)


def _traits(host: Fields, member_of: frozenset[str], groups: Obj) -> tuple[dict[str, str], tuple[Taint, ...]]:
    labels = {ROLE_PREFIX + "master": "true"} if "masters" in member_of else {}
    taints = host.each("node_taints", _taint)
    if not member_of.isdisjoint(CONTROL_PLANE_GROUPS[1:]):
        labels[ROLE_PREFIX + "control-plane"] = ""
        if member_of.isdisjoint(KUBESPRAY_WORKER_GROUPS):
            taints.append(Taint(ROLE_PREFIX + "control-plane", "", "NoSchedule"))
    group = host.get("openshift_node_group_name", values.word, "")
    if group and group not in groups:
        fix = f"Add it to openshift_node_groups, or name one of: {listed(sorted(groups), 20)}."
        host.report("openshift_node_group_name", f"there is no node group {show(group)}", fix)
    labels |= groups.get(group, {})
    labels |= host.get("openshift_node_labels", _labels, {}) | host.get("node_labels", _labels, {})
    if not host.get("openshift_schedulable", values.flag, True):
        taints.append(CORDONED)
    return labels, tuple(taints)


def _labels(value: Any) -> dict[str, str]:
    # An unquoted dictionary on a host line loses its own quotes, and reads `{region:infra}`.
    if isinstance(value, str) and not re.search("""['"]""", value):
        value = re.sub(r":(?=\S)", ": ", value)
    return values.label_map(value)


def _taint(value: Any) -> Taint:
    if isinstance(value, dict):
        return Taint(values.word(value.get("key")), values.word(value.get("value")), _effect(value.get("effect")))
    pair, colon, effect = values.word(value).rpartition(":")
    if not colon:
        raise Unusable(f"{show(value)} is not a taint", 'Write it like "dedicated=edge:NoSchedule".')
    key, _, text = pair.partition("=")
    return Taint(key, text, _effect(effect))


def _given_nodes(variables: Fields) -> list[Node]:
    """Reads `berth_nodes`, which holds Node objects or their short form."""
    nodes, objects = [], []
    for position, item in enumerate(variables.get("berth_nodes", _node_items, [])[: limits.NODES]):
        entry = variables.child(f"berth_nodes[{position}]", {"name": item} if isinstance(item, str) else item)
        if entry and entry.has("metadata"):
            objects.append(dict(entry.given))
        elif entry:
            entry.reject_unknown(("name", "labels", "taints", "addresses", "unschedulable"))
            cordon = [CORDONED] if entry.get("unschedulable", values.flag, False) else []
            name, labels = entry.require("name", values.word, "", "node1"), entry.get("labels", _labels, {})
            addresses = tuple(entry.each("addresses", values.word))
            nodes.append(_node(name, labels, (*entry.each("taints", _taint), *cordon), addresses, False))
    return [*nodes, *fleet_of(objects, "inventory").nodes]


def _node_items(value: Any) -> list[Any]:
    found = values.structure(value)
    return values.items(found["items"] if isinstance(found, dict) and "items" in found else found)
