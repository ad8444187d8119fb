"""A lock of the first release names no cluster. This looks for signs that it was written for another one."""

from __future__ import annotations

from collections.abc import Iterator

from .._core.lifecycle.installations import made_up_id
from .._core.model.existing import Existing
from .._core.model.findings import Finding, Refusal
from .._core.model.marks import ASSIGNED_PORTS, annotation_of, inventory_of
from .._core.model.objects import entries
from .._core.model.wording import listed
from .._core.planning.planner import Planned
from .._core.ports.binding import described
from .._core.ports.lock import Binding
from .._core.site.site import Site
from .workspace import Workspace


def require_no_contradiction(workspace: Workspace, here: Binding, cluster: Existing) -> None:
    """Raises Refusal if the kubeconfig alone chose the cluster, and what runs there does not fit the lock."""
    if not workspace.locked.is_unbound or here.chosen_by or workspace.settings.cluster:
        return
    # A job whose lock is never committed starts from the old one every time.
    if (record := cluster.records.get(workspace.locked.id)) and workspace.has_written(record):
        return
    site = Site(workspace.wanted, cluster)
    planned = workspace.plan(site)
    signs = [*_other_nodes(workspace, site)]
    if planned.plan.inventory_id == workspace.locked.id:
        signs += [*_other_workloads(workspace, planned), *_other_ports(workspace, planned)]
    if signs:
        cause = f"the lock names no cluster, and does not fit {described(here)}: {signs[0]}; nothing was changed"
        fix = (
            "Point the kubeconfig at this inventory's cluster, or choose it with `berth_context`. "
            f"If this is the right one, run `install` once with:\n  berth_cluster: {here.id or here.server}"
        )
        raise Refusal(Finding("cluster", "error", "", cause, fix))


def _other_nodes(workspace: Workspace, site: Site) -> Iterator[str]:
    last = {str(node) for each in entries(workspace.previous, "workloads") for node in each.get("nodes") or ()}
    is_known = site.host_of or site.fleet.named(last)
    if workspace.wanted.hosts and workspace.settings.check_hosts and site.fleet.all and not is_known:
        yield "none of the inventory's hosts is a node there"


def _other_workloads(workspace: Workspace, planned: Planned) -> Iterator[str]:
    """Names the installed workloads that neither the lock nor the inventory knows.

    The lock forgets a workload that has left the inventory, but the last report or the id may remember it.
    """
    locked = workspace.locked
    reported = {str(key) for each in entries(workspace.previous, "findings") for key in each.get("workloads") or ()}
    running = (old.key for old in planned.plan.running if inventory_of(old.manifest) == locked.id)
    left = (old.key for old in planned.present.left if annotation_of(old.manifest, ASSIGNED_PORTS))
    unknown = sorted(set(left) - locked.ports.keys() - reported)
    if unknown and made_up_id(running) != locked.id:
        yield f"the installation there has {listed(unknown)}, which neither the lock nor the inventory knows"


def _other_ports(workspace: Workspace, planned: Planned) -> Iterator[str]:
    """Names the ports that differ between the cluster and the lock.

    One that this very plan moves does not count: `plan` may have written the new number already.
    """
    for key, locked in sorted(workspace.locked.ports.items()):
        held, assigned = planned.present.held.ports.get(key, {}), planned.assigned.get(key, {})
        for name, number in locked.items():
            if name in held and number != held[name] == assigned.get(name):
                yield f"the {name} port of {key} is {held[name]} there, and {number} in the lock"
