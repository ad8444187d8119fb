"""`who`, `why`, `free` and `snapshot`: questions about a cluster or a snapshot. They change nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .._cluster.watch import events_in, log_of
from .._core.audit.blocked_ports import CRASH_LOOPS
from .._core.inventory.operators import BroughtObject, unmanaged_operator
from .._core.lifecycle.masking import Masker
from .._core.model import labels
from .._core.model.findings import Finding, Refusal, bad_input
from .._core.model.nodes import NO_NODES
from .._core.model.objects import Obj, clone
from .._core.model.plan import Plan
from .._core.model.wording import listed, nearest
from .._core.model.workload import Workload
from .._core.planning.audit import audit_input, audited, make_audit
from .._core.planning.planner import make_plan
from .._core.questions.diagnosis import Diagnosis
from .._core.questions.free_ports import free_ports
from .._core.questions.port_users import PortUser, users_of_port
from .._core.questions.subject import Subject, find_subject
from .._core.reading.fields import Fields
from .._core.site.site import Site
from .._core.snapshots.logs import collected_log
from .checking import audited_site, connect, snapshot_text
from .workspace import Workspace

_UNSEEN = ("port-in-use", "cluster")  # the checks that say which nodes and kinds berth could not read


class Who(NamedTuple):
    plan: Plan  # with the audit's errors on that port
    users: list[PortUser]


class Why(NamedTuple):
    plan: Plan  # its findings are the causes
    seen: list[str]


class Free(NamedTuple):
    plan: Plan
    nodes: tuple[str, ...]
    ranges: list[tuple[int, int]]


def _usable_site(workspace: Workspace) -> Site:
    """Reads the snapshot, or else the cluster. Raises Refusal, for a fault in the variables too."""
    for finding in workspace.wanted.findings:
        if finding.severity == "error":
            raise Refusal(finding)
    return audited_site(workspace)


def who(workspace: Workspace, port: int, protocol: str | None, node: str | None) -> Who:
    """Finds who holds, plans or reserves a port. Raises Refusal."""
    site = _usable_site(workspace)
    if node and not site.fleet.named([node]):
        known = site.fleet.names(site.fleet.all)
        near = next((name for name in known if name.startswith(f"{node}.")), None) or nearest(node, known)
        fix = f"The nodes are {listed(known, 8)}." if known else "Leave it out."
        raise bad_input("--node", f"there is no node {node}", f"Did you mean {near}?" if near else fix)
    plan, nodes = make_audit(workspace.wanted, site), site.fleet.named([node]) if node else ~NO_NODES
    users = [
        user._replace(nodes=user.nodes & nodes)
        for user in users_of_port(port, site, plan, _planned(workspace, site))
        if protocol in (None, user.socket.protocol) and (not node or user.nodes & nodes)
    ]
    errors = [f for f in plan.findings if f.is_about_a_port and port in f.ports and f.severity == "error"]
    errors = [f for f in errors if not node or node in f.nodes]
    return Who(workspace.restyled(_answered(plan, errors if users else [])), users)


def why(workspace: Workspace, name: str) -> Why:
    """Finds why a pod or workload is in trouble. Raises Refusal."""
    site = _usable_site(workspace)
    subject, given = find_subject(site.existing, name), audit_input(workspace.wanted, site)
    plan, namespace = audited(given), name.partition("/")[0]
    api = connect(workspace) if site.existing.live else None
    events = events_in(api, namespace) if api else site.existing.all("Event")
    mask = api.mask if api else Masker()

    def read_log(pod: Obj, container: str) -> str:
        return mask(log_of(api, pod, container) if api else collected_log(site.existing.paths, pod, container))

    diagnosis = Diagnosis(
        subject,
        site,
        plan,
        given.how_to_move,
        [event for event in events if event["metadata"].get("namespace") == namespace],
        read_log,
        lambda: _judged_anew(workspace, site, subject),
    )
    # The pod is in trouble now, so what the checks only warn of has happened.
    causes = [replace(finding, severity="error") for finding in diagnosis.findings()]
    # Only now, since a masked value could hide a port's number from the diagnosis.
    for pod in subject.pods:
        mask.learn(pod)
    causes = [replace(one, cause=mask(one.cause)) if one.from_run else one for one in causes]
    # The audit's advice for a crash that it cannot explain is to ask this very question.
    plan = replace(plan, skipped=tuple(one for one in plan.skipped if CRASH_LOOPS not in one.reason))
    return Why(workspace.restyled(_answered(plan, causes)), list(map(mask, diagnosis.seen)))


def free(workspace: Workspace, selector: labels.Selector, protocol: str, within: tuple[int, int]) -> Free:
    """Finds the ports that are free on all nodes that a selector picks. Raises Refusal."""
    site = _usable_site(workspace)
    nodes = site.fleet.partition(lambda node: labels.matches(selector, node.labels)).get(True, NO_NODES)
    if not site.fleet:
        raise bad_input("", "no node is known", "Add the output of `kubectl get nodes -o json` to the snapshot.")
    if not nodes:
        known = sorted({key for node in site.fleet.nodes for key in node.labels})
        cause = f"no node matches {labels.as_text(selector)}"
        raise bad_input("--selector", cause, f"The nodes have the labels {listed(known, 12)}.")
    plan = make_audit(workspace.wanted, site)
    ranges = free_ports(nodes, protocol, site, plan, _planned(workspace, site), within)
    return Free(_answered(plan, []), site.fleet.names(nodes), ranges)


def snapshot(workspace: Workspace) -> tuple[str, Plan]:
    """Returns a snapshot's text, and a plan whose findings name what could not be read. Raises Refusal."""
    site = _usable_site(workspace)
    return snapshot_text(site), _answered(make_audit(workspace.wanted, site), [])


def _planned(workspace: Workspace, site: Site) -> list[Workload]:
    if not (workspace.wanted.shards or workspace.wanted.operators):
        return []
    plan = workspace.plan(site).plan
    for finding in plan.findings:
        if finding.stops_judging:
            raise Refusal(finding)
    return [*plan.workloads, *plan.unmanaged_workloads]


def _judged_anew(workspace: Workspace, site: Site, subject: Subject) -> Sequence[Finding]:
    if not subject.manifest:
        return ()
    brought = [BroughtObject(subject.key, clone(subject.manifest), None)]
    operator = unmanaged_operator(subject.key, "live", brought, Fields({}, "", []))
    wanted = workspace.wanted._replace(shards=(), operators=(operator,), manages_routers=False)
    return [replace(finding, where="") for finding in make_plan(wanted, site, {}).plan.findings]


def _answered(plan: Plan, findings: Sequence[Finding]) -> Plan:
    """Keeps, beside these findings, what says that the answer is incomplete."""
    doubts = [f for f in plan.findings if f.unchecked and f.check in (*_UNSEEN, "input")]
    skipped = tuple(one for one in plan.skipped if one.check in _UNSEEN)
    return replace(plan, findings=tuple(dict.fromkeys((*findings, *doubts))), skipped=skipped, ran=())
