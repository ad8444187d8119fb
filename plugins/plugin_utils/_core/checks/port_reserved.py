"""port-reserved: a port that the platform or the site holds on that kind of node.

The registry's entry, and severity:
- applies to the release, on a node where the workload can run: error
- holds in every release of OpenShift 3 and 4, and the release is unknown: error
- holds in some releases only, and the release is unknown or before the row's `seen_from`: warning
- has `only_with`: warning; nothing for an on-premises port in a cloud
- is the router's, on a node with the infra role or `region=infra`: error; never for a shard
- is the router's, on a worker of a cluster without infra nodes: warning; never for a shard
- is for some nodes, and there is no node list: error if the workload's selector picks them, nothing if it rules them
  out, else warning

Without a node list, a selector for another role rules out the control plane and the router's nodes. A loopback entry
clashes with loopback and wildcard sockets only.

An entry reserves nothing against its owner. A workload is the owner when its name, its `namespace/name` or a name in
its `registered_as` equals the entry's owner or an alias. Case and punctuation do not count, and `*` in an owner stands
for any text. For a part of the platform the name is not enough: outside the owner's namespace, and without
`registered_as`, the workload gets a warning, as a second node-exporter does.

Where `port-conflict` or `port-in-use` finds the owner itself on the port, that finding is the only one.

The inventory's hosts add two holders:
- kubespray's API proxy: `kube_node` outside the control plane; 127.0.0.1:6443 and 8081, or as
  `loadbalancer_apiserver_*` say; error where those variables are set, else warning
- openshift-ansible's HAProxy: `[lb]`; the API's port, 9000 and any additional frontend; error, as is an `[lb]` host
  that is a master
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..inventory.nodes import LOAD_BALANCER_GROUP, Host
from ..model.findings import Finding, Severity
from ..model.fix_lines import block
from ..model.labels import as_text
from ..model.masks import union
from ..model.sockets import Claim
from ..model.wording import listed, some_nodes
from ..model.workload import HowToMove, Workload
from ..ports.registry import BlockingEntry, Registry, is_platform_workload
from ..sockets.claims import label_of
from .check_input import CheckInput, Results

_UNUSED = "its owner does not run on this cluster"


def run(given: CheckInput) -> Results:
    registry, others = given.site.registry, (*given.workloads, *given.neighbours)
    for finding in check_port_reserved(given.workloads, registry, given.how_to_move):
        users = ((other, claim.socket) for other in others for claim in other.claims)
        owners = (one.key for one, socket in users if socket.port == finding.port and registry.registers(one, socket))
        yield replace(finding, owners=tuple(key for key in owners if key not in finding.workloads))
    yield from _load_balancers_on_masters(given.wanted.hosts, given.wanted.settings.api_port)


def _load_balancers_on_masters(hosts: Sequence[Host], port: int) -> Iterator[Finding]:
    if names := tuple(host.name for host in hosts if {LOAD_BALANCER_GROUP, "masters"} <= host.groups):
        cause = f"the HAProxy of [lb] and the master's API both take {port}/TCP on {some_nodes(names)}, in both groups"
        fix = "Put a host that is no master in [lb], or remove the group and use a load balancer of your own."
        yield Finding("port-reserved", "error", "the group lb", cause, fix, nodes=names, port=port)


def check_port_reserved(workloads: Sequence[Workload], registry: Registry, how_to_move: HowToMove) -> Iterator[Finding]:
    for workload in workloads:
        for claim in () if is_platform_workload(workload) else workload.claims:
            # A router's idle stats port is still one that a later release may bind.
            if (claim.bound or workload.is_router) and (holds := registry.holds(workload, claim.reach)):
                certain = [hold for hold in holds if not hold.doubt]
                yield _finding(workload, claim, certain or holds, registry, how_to_move(workload, claim))


def _finding(workload: Workload, claim: Claim, holds: list[BlockingEntry], registry: Registry, move: str) -> Finding:
    names = registry.fleet.names(union(hold.nodes for hold in holds))
    cause = f"{workload.key} needs {label_of(claim)}{f' on {some_nodes(names)}' if names else ''}, but "
    cause += "; and ".join(dict.fromkeys(map(_describe, holds)))
    first = holds[0]
    fixes = [move]
    if first.entry.owner and workload.where and not workload.is_router:
        owners = [*workload.registered_as, first.entry.owner]
        names_it = owners if owners[1:] else owners[0]
        fixes.append(f"If it is that owner, in {workload.where} set:\n{block({'registered_as': names_it})}")
    if any("release is unknown" in hold.doubt for hold in holds):
        fixes.append("Set openshift_release to settle whether it applies.")
    if first.doubt:
        waiver = {"check": "port-reserved", "workload": workload.key, "port": claim.socket.port, "reason": _UNUSED}
        fixes.append(f"If this cluster does not use it, add to berth_waive:\n{block([waiver])}")
    severity: Severity = "warning" if first.doubt else "error"
    return Finding(
        "port-reserved", severity, workload.where, cause, "\n".join(fixes), (workload.key,), names, claim.socket.port
    )


def _describe(hold: BlockingEntry) -> str:
    entry = hold.entry
    text = f"{entry.where or 'the platform'} reserves it"
    if entry.owner:
        text += f" for {entry.owner}"
    # An installer's entry lists its nodes by name, and the sentence has named them already.
    text += " there" if entry.reason and not entry.where else f" on {listed(entry.nodes)} nodes"
    if entry.selector:
        text += f" with {as_text(entry.selector)}"
    notes = "; ".join(filter(None, (entry.reason, hold.doubt)))
    return f"{text} ({notes})" if notes else text
