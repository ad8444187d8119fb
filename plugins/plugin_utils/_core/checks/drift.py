"""drift: a workload that berth installed, and that someone has changed since."""

from __future__ import annotations

from collections.abc import Iterator

from ..lifecycle.drift import changed_by_others, has_drifted
from ..lifecycle.stamps import is_as_applied
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.marks import APPLIED, annotation_of, assigned_ports_of, bundle_of, is_marked
from ..model.objects import Obj, entries, identity_of
from ..model.sockets import port_number
from ..model.wording import listed
from ..model.workload import Workload
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    existing = given.site.existing
    planned = {workload.identity: workload for workload in given.plan.workloads}
    objects = {identity_of(obj): obj for obj in given.plan.objects}
    for running in given.plan.running:
        live, new = existing.get(*running.identity), planned.get(running.identity)
        if not (live and is_marked(live)) or (given.run == "plan" and not (new and new.managed)):
            continue
        wanted = objects.get(running.identity)
        # Where the inventory still says what it said at the install, every difference is someone else's.
        unchanged = new if wanted and is_as_applied(wanted, live) else None
        editors = changed_by_others(live) if annotation_of(live, APPLIED) else {}
        by = f" by {listed(sorted(editors))}" if editors else ""
        moved = list(_moved_ports(running, _installed_ports(running, live, unchanged, existing)))
        for name, installed, now in moved:
            cause = f"the {name} port of {running.key} is {now}, but berth installed it as {installed}"
            cause += f": it was changed outside the inventory{by}"
            fix = _how_to_settle(new, name, installed, now)
            yield Finding("drift", "warning", new.where if new else "", cause, fix, (running.key,), port=now)
        if not moved and (editors or (unchanged and wanted and existing.live and has_drifted(wanted, live))):
            fields = listed(sorted({field for fields in editors.values() for field in fields}), 4)
            cause = f"{running.kind} {running.key} was changed outside the inventory{by}"
            fix = "Run `install` to undo the change. To keep it, write it into the inventory first."
            yield Finding(
                "drift", "warning", new.where if new else "", cause + (fields and f", in {fields}"), fix, (running.key,)
            )


def _installed_ports(running: Workload, live: Obj, unchanged: Workload | None, existing: Existing) -> dict[str, int]:
    """Returns the ports that were installed, by name, as far as the plan, the annotation and a shard's Service tell."""
    ports: dict[str, int | None] = {}
    service = existing.get("Service", running.namespace, running.name)
    if running.is_router and running.host_network and service and bundle_of(service) == bundle_of(live):
        served = entries(service, "spec", "ports")
        names = [str(entry.get("name")) for entry in served]
        # A DeploymentConfig's Service names its ports by number, in the order of HTTP and HTTPS first.
        names = ["http", "https"] if running.kind == "DeploymentConfig" and len(served) == 3 else names
        ports |= {name: port_number(entry.get("targetPort")) for name, entry in zip(names, served, strict=False)}
    if unchanged:
        ports |= {claim.name: claim.socket.port for claim in unchanged.claims if claim.origin != "assigned"}
    ports |= assigned_ports_of(live)
    return {name: port for name, port in ports.items() if name and port}


def _moved_ports(running: Workload, installed: dict[str, int]) -> Iterator[tuple[str, int, int]]:
    # Pods of the version before may still hold its ports.
    lingering = getattr(running, "lingering", ())
    for claim in running.claims:
        if claim not in lingering and installed.get(claim.name, claim.socket.port) != claim.socket.port:
            yield claim.name, installed[claim.name], claim.socket.port


def _how_to_settle(new: Workload | None, name: str, installed: int, now: int) -> str:
    planned = next((claim.socket.port for claim in new.claims if claim.name == name), None) if new else None
    if planned == now:
        return f"Run `install` to keep {now} and update what refers to it. To go back, write {installed} for it first."
    if planned:
        return f"Run `install` to move it to {planned}. To keep {now}, write that number in the inventory first."
    return f"Write the number that it should have, {installed} or {now}, in the inventory, and run `install`."
