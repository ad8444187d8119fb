"""Decides which hosts a run visits, and what it changes on each."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..hosts.preparation import prepare
from ..hosts.reports import DroppedPorts
from ..inventory.settings import Settings
from ..lifecycle.proof import has_label
from ..model.findings import Finding
from ..model.masks import union
from ..model.nodes import Node, NodeSet
from ..model.plan import Bundle
from ..model.wording import listed
from ..model.workload import Workload
from ..placement.maintenance import unready_nodes
from ..site.site import NOT_PREPARED, Site
from .planner import Planned


def nodes_in_use(planned: Planned) -> NodeSet:
    """Returns the nodes where a workload with ports can land, or stands by."""
    return union(workload.served_on for workload in planned.plan.workloads if workload.claims)


def nodes_to_read(planned: Planned) -> NodeSet:
    """Returns the nodes whose sockets matter: those in use, and those of workloads that someone else deploys."""
    return nodes_in_use(planned) | union(w.nodes for w in planned.plan.unmanaged_workloads if w.claims)


def vacated_nodes(planned: Planned, site: Site, prepared: Iterable[str]) -> NodeSet:
    """Returns the nodes where the plan has no workload, but an earlier install may have opened or reserved ports."""
    earlier = [*planned.present.outgoing, *planned.present.left]
    ran = union(workload.nodes | workload.running_on for workload in earlier if workload.claims)
    return (ran & site.fleet.named(site.host_of) | site.fleet.named(prepared)) & ~nodes_in_use(planned)


def preparation_of(
    planned: Planned, site: Site, settings: Settings, unfinished: Collection[str] = ()
) -> dict[str, dict[str, Any]]:
    """Returns the variables of the role `prepare_nodes` for each host.

    `unfinished` rollouts keep their old ports open.
    """
    if planned.present.unproven:
        return {}
    plan, staying = planned.plan, set(planned.present.holders)
    # What has left the inventory but still runs, and shards that are not managed for now, keep their ports open.
    kept = [w for w in planned.present.left if w in staying or (unfinished and settings.wait)]
    kept += [w for w in planned.present.outgoing if w.key in unfinished]
    handed_over = {workload.identity for workload in plan.unmanaged_workloads}
    kept += [w for w in plan.running if w.identity in handed_over and has_label(w.manifest, plan.inventory_id)]
    if not plan.manages_routers:
        kept += [w for w in plan.holders if w.is_router and has_label(w.manifest, plan.inventory_id)]
    plan = replace(plan, bundles=(*plan.bundles, Bundle("", "", (), workloads=tuple(kept))))
    work = prepare(plan, site.preparable, settings.trusted_sources, settings.extra_allow)
    return {host: switched(plan.inventory_id, settings, **tasks) for host, tasks in work.items()}


def switched(owner: str, settings: Settings, **tasks: list[Any]) -> dict[str, Any]:
    """Returns a host's tasks, less those that the settings switch off."""
    switches = {"reserve": settings.manage_reservations, "open": settings.manage_firewall}
    return {"owner": owner, **{name: tasks.get(name, []) for name, is_on in switches.items() if is_on}}


def new_openings(planned: Planned) -> Iterator[tuple[Workload, list[int], NodeSet]]:
    """Yields each running workload whose ports or nodes change, with the ports that have to be opened, and where."""
    running = {old.key: old for old in planned.present.outgoing}
    for new in (new for new in planned.plan.workloads if new.key in running and new.replicas != 0):
        old = running[new.key]
        held = {claim.socket[:2] for claim in old.claims}
        sockets = {claim.socket[:2] for claim in new.claims if claim.bound and not claim.socket.is_loopback}
        added = new.nodes & ~old.served_on
        if sockets and (nodes := new.nodes if sockets - held else added):
            yield new, sorted({port for port, _ in (sockets if added else sockets - held)}), nodes


def closed_to_new_ports(planned: Planned, site: Site, settings: Settings) -> Iterator[Finding]:
    """Yields an error for each workload whose new ports cannot be opened on some node.

    A node that cannot be prepared is taken to have a firewall like the others'. An unready one serves nobody.
    """
    fleet, walled = site.fleet, [name for name, report in site.reports.items() if report.has_firewall]
    if not (walled and settings.manage_firewall):
        return
    missed = fleet.named(site.host_of.keys() - site.preparable.keys()) & ~unready_nodes(fleet)
    for workload, ports, nodes in new_openings(planned):
        if names := fleet.names(nodes & missed):
            cause = (
                f"{workload.key} would not answer on {listed(names)}: this run cannot open {listed(ports)} there, "
                f"and the firewall of {walled[0]} suggests that it has to"
            )
            fix = (
                "Keep these hosts within --limit, and make `ansible HOST -b -m raw -a true` work. "
                "Or open the ports yourself, and set:\n  berth_manage_firewall: false"
            )
            yield Finding("rollout", "error", workload.where, cause, fix, (workload.key,), names, ports[0])


def rules_to_try(planned: Planned, site: Site, settings: Settings) -> dict[str, list[Any]]:
    """Returns, for each host that has to open a port for a running workload, the firewall's rules after the change."""
    names = site.fleet.names(union(nodes for _, _, nodes in new_openings(planned)))
    hosts = {name: site.host_of[name] for name in names if name in site.host_of}
    work = prepare(planned.plan, hosts, settings.trusted_sources, settings.extra_allow)
    return {host: tasks["open"] for host, tasks in work.items()}


def dropped_new_ports(planned: Planned, site: Site) -> Iterator[Finding]:
    """Yields an error for each running workload that would move to ports which a node's firewall is known to drop."""
    fleet = site.fleet
    dropping = [node for node in fleet.nodes if node.name in site.reports and site.reports[node.name].dropped]
    for workload, ports, nodes in new_openings(planned) if dropping else ():
        sockets = {c.socket for c in workload.claims if c.socket.port in ports and not c.socket.is_loopback}
        affected = set(fleet.names(nodes))
        alike: dict[tuple[str, str], list[tuple[str, int]]] = {}
        for node in (node for node in dropping if node.name in affected):
            for drop in site.reports[node.name].dropped:
                for port, protocol, _ in sockets if _is_reached_by(node, drop) else ():
                    if drop.first <= port <= drop.last and drop.protocol == protocol.lower():
                        alike.setdefault((drop.rule, drop.fix), []).append((node.name, port))
        for (rule, fix), hits in alike.items():
            names, closed = tuple(dict.fromkeys(name for name, _ in hits)), sorted({port for _, port in hits})
            cause = f"{workload.key} would stop answering on {listed(names)}, where {rule} drops {listed(closed)}"
            yield Finding("rollout", "error", workload.where, cause, f"{fix}.", (workload.key,), names, closed[0])


def _is_reached_by(node: Node, drop: DroppedPorts) -> bool:
    """Tells whether the node has an address of the IP version that is dropped."""
    has_v6 = any(":" in address for address in node.addresses)
    has_v4 = any(address.replace(".", "").isdecimal() for address in node.addresses)
    return has_v6 if drop.ip_version == 6 else has_v4 or not has_v6


def unprepared(planned: Planned, site: Site, settings: Settings) -> list[Finding]:
    """Warns of the nodes in use that could be read only without root."""
    nodes = planned.plan.fleet.names(nodes_in_use(planned))
    names = tuple(name for name in nodes if site.is_read_without_root(name))
    if not names:
        return []
    cause = f"{listed(names)} could be read only without root, so the owners of sockets are unknown"
    if settings.prepares_nodes:
        cause += NOT_PREPARED
    return [Finding("port-in-use", "warning", "", cause, "Set `ansible_become: true` for these hosts.", nodes=names)]
