"""drift: a workload that berth installed, and that someone has changed since."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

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
            fix = _how_to_settle(new, name, installed, now, _is_taken(running, now, given))
            yield Finding("drift", "warning", new.where if new else "", cause, fix, (running.key,), port=now)
        if not moved and (editors or (unchanged and wanted and existing.live and has_drifted(wanted, live))):
            fields = listed(sorted({field for fields in editors.values() for field in fields}), 4)
            cause = f"{running.kind} {running.key} was changed outside the inventory{by}"
            fix = "Run `install` to undo the change. To keep it, write it into the inventory first."
            yield Finding(
                "drift", "warning", new.where if new else "", cause + (fields and f", in {fields}"), fix, (running.key,)
            )


def ports_to_go_back_to(running: Sequence[Workload], existing: Existing) -> dict[tuple[Workload, int], int]:
    """Maps each workload and port that was changed by hand to the number that berth installed."""
    found = {}
    for workload in running:
        if (live := existing.get(*workload.identity)) and is_marked(live):
            for _, installed, now in _moved_ports(workload, _installed_ports(workload, live, None, existing)):
                found[workload, now] = installed
    return found


def with_drift_undone(findings: list[Finding], given: CheckInput) -> list[Finding]:
    """Gives all findings on a port that was changed by hand, and is at fault, one fix: to move it back.

    A planned workload is judged as it will be installed, so its findings stay.
    """
    planned = {workload.identity for workload in given.plan.workloads}
    others = [workload for workload in given.plan.running if workload.identity not in planned]
    for (workload, now), installed in ports_to_go_back_to(others, given.site.existing).items():
        about = [one for one in findings if one.port == now and workload.key in one.workloads]
        faults = [one for one in about if one.is_about_a_port and one.severity != "info"]
        if faults and not _is_taken(workload, installed, given):
            fix = f"Move {now} of {workload.key} back to {installed}: run `install` with its inventory."
            fix += "\nThen check again, for the others." if any(one.workloads[2:] for one in faults) else ""
            findings = [
                replace(one, fix=fix, parts=None) if one in faults or (one in about and one.check == "drift") else one
                for one in findings
            ]
    return findings


def _is_taken(workload: Workload, port: int, given: CheckInput) -> bool:
    """Tells whether another workload, running or planned, has this number on one of the workload's nodes."""
    return any(
        other.identity != workload.identity and other.nodes & workload.nodes and claim.socket.port == port
        for other in (*given.plan.running, *given.plan.workloads)
        for claim in other.claims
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


def _how_to_settle(new: Workload | None, name: str, installed: int, now: int, is_taken: bool) -> str:
    planned = next((claim.socket.port for claim in new.claims if claim.name == name), None) if new else None
    if is_taken and planned != now:
        return f"Run `install` to move it to {planned}." if planned else "Run `install` with its inventory."
    if planned == now:
        return f"Run `install` to keep {now} and update what refers to it. To go back, write {installed} for it first."
    if planned:
        return f"Run `install` to move it to {planned}. To keep {now}, write that number in the inventory first."
    return f"Write the number that it should have, {installed} or {now}, in the inventory, and run `install`."
