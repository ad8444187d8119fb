"""What runs already, and what the plan does with each of those workloads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..inventory.wanted import Wanted
from ..lifecycle.installations import lack_of_proof, recognise
from ..lifecycle.keeping import reason_to_keep
from ..lifecycle.ownership import POD_MAKERS, left_over, replaced
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.marks import assigned_ports_of, inventory_of, mark
from ..model.objects import Obj, identity_of, name_of, namespace_of, new_object
from ..model.record import Origin
from ..model.workload import Workload
from ..placement.placer import Placer
from ..placement.running import running_workloads
from ..ports.assign import HeldPorts
from ..render.draft import Draft
from ..site.running_workloads import RunningWorkloads


def sort_running(
    wanted: Wanted, drafts: Sequence[Draft], placer: Placer, origin: Origin, findings: list[Finding]
) -> RunningWorkloads:
    """Sorts the running workloads into those that stay, those that the plan replaces, and those that it has dropped."""
    existing, settings = placer.existing, wanted.settings
    planned = {berth.workload.identity: berth.workload for draft in drafts for berth in draft.berths}
    objects = [obj for draft in drafts for obj in _outline(draft)]
    inventory, doubts = (settings.inventory_id, ()) if settings.inventory_id else recognise(objects, existing, origin)
    findings.extend(doubts)
    successor = {
        identity_of(old): identity_of(new) for new, old in replaced(objects, existing, inventory, settings.adopt)
    }
    routers = {workload.key: identity for identity, workload in planned.items() if workload.is_router}
    # An entry with a fault is missing from the plan, but it has not left the inventory.
    is_whole = not any(finding.check == "input" and finding.severity == "error" for finding in findings)
    dropped = left_over(objects, existing, inventory, wanted.manages_routers) if is_whole else []
    gone = set(map(identity_of, dropped))
    kept = {identity_of(obj) for obj in dropped if reason_to_keep(obj, settings.delete_data)}
    unnamed = [obj for obj in dropped if identity_of(obj) not in kept]
    unproven = None if settings.inventory_id else lack_of_proof(inventory, unnamed, existing, origin)

    running, holders, left = [], [], []
    ports: dict[str, dict[str, int]] = {}
    unchanged = set()
    for old in running_workloads(existing, placer, wanted.settings.programs):
        identity = old.identity
        new = planned.get(identity) or planned.get(successor.get(identity) or routers.get(old.key) or identity)
        if new:
            ports[new.key] = _ports_of(old, existing) | ports.get(new.key, {})
            known = {claim.socket[:2] for claim in old.claims}
            if all(claim.socket[:2] in known for claim in new.claims if claim.declared or claim.origin == "inferred"):
                old = replace(old, keeps_ports=True)
                unchanged |= {new.key} if not new.nodes & ~old.nodes else set()
        elif identity in gone:
            left.append(old)
        if not new and not (identity in gone and identity not in kept and settings.prune and not unproven):
            holders.append(old)
        running.append(old)
    prunable = [old for old in left if old.identity not in kept]
    findings.extend([unproven] if unproven else _left_the_inventory(prunable, settings.prune))
    if settings.adopt and wanted.hosts and settings.prepares_nodes:
        findings.extend(_former_owners(planned, existing, inventory))
    held = HeldPorts("the cluster" if existing.live else "the snapshot", ports, frozenset(unchanged))
    return RunningWorkloads(running, holders, left, held, inventory, doubts, unproven)


def _outline(draft: Draft) -> Iterator[Obj]:
    """Yields a stand-in for each object that a draft will hold. Its manifests are not final before the ports are."""
    for obj in (obj for obj in draft.objects if obj["kind"] not in POD_MAKERS):
        yield mark(new_object(obj["apiVersion"], obj["kind"], name_of(obj), namespace_of(obj)), draft.bundle)
    for berth in draft.berths:
        yield mark(new_object("", berth.workload.kind, berth.workload.name, berth.workload.namespace), draft.bundle)


def _ports_of(workload: Workload, existing: Existing) -> dict[str, int]:
    """Returns a running workload's ports by name.

    The pod spec has the last word. The annotation adds the ports that it does not show.
    """
    ports = assigned_ports_of(existing.get(*workload.identity))
    shown = {claim.name: claim.socket.port for claim in reversed(workload.claims) if claim.name}
    numbers = {claim.socket.port for claim in workload.claims}
    return ports | shown | {name: number for name, number in ports.items() if number in numbers}


def _former_owners(planned: Iterable[tuple[str, str, str]], existing: Existing, inventory: str) -> Iterator[Finding]:
    for former in sorted({inventory_of(existing.get(*identity) or {}) for identity in planned} - {"", inventory}):
        cause = f"workloads are adopted from the inventory {former}, whose firewall rules and reservations stay its own"
        fix = f"Its next `install` drops them. If it is gone, run `uninstall` with `berth_inventory_id: {former}`."
        yield Finding("ownership", "warning", "", cause, fix)


def _left_the_inventory(left: Sequence[Workload], prune: bool) -> Iterator[Finding]:
    for old in left:
        cause = f"{old.kind} {old.key} is no longer in the inventory"
        if prune:
            fix = "To keep it, put it back or set `berth_prune: false`."
            yield Finding("ownership", "info", "", f"{cause}, so `install` deletes it", fix, (old.key,))
        else:
            fix = "Put it back, or delete it by running `install` with `berth_prune: true`."
            yield Finding("ownership", "warning", "", f"{cause}, and still runs and holds its ports", fix, (old.key,))
