"""`install` and `uninstall`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from .._cluster.client import Api
from .._cluster.install import install as install_plan
from .._cluster.kubeconfig import cluster_refusal
from .._cluster.options import Applied, NodesFirst, Options, ProgressCallback, Stale
from .._cluster.uninstall import uninstall as remove
from .._core.inventory.settings import Settings
from .._core.lifecycle.mark_format import check_mark_format
from .._core.model.existing import Existing
from .._core.model.findings import SEVERITIES, Finding, Refusal
from .._core.model.objects import dig
from .._core.model.plan import Plan
from .._core.model.wording import listed
from .._core.planning.gate import redact
from .._core.planning.node_work import nodes_in_use, preparation_of
from .._core.planning.planner import Planned
from .._core.site.site import Site, SshReports
from .checking import connect, nodes_to_clean, plan_live, read_cluster, snapshot_file, without_cluster
from .prepared import note_prepared, prepared_nodes
from .probing import live_site
from .result import Result
from .slips import require_clear_choice
from .workspace import Workspace

_ATTEMPTS = 8


def install(
    workspace: Workspace,
    probes: SshReports | None,
    diff: bool,
    progress: ProgressCallback,
    *,
    nodes_ready: bool = True,
    defer_failure: bool = False,
) -> Result:
    """Plans against the cluster, and applies the plan.

    Unless `nodes_ready`, a run that would change the cluster stops before it does, and returns the nodes' work.
    With `defer_failure`, one that fails returns the ports that the nodes still need.
    """

    def attempt(api: Api, site: Site) -> Result:
        planned = plan_live(workspace, site, installing=True)
        plan = planned.plan
        if planned.present.unproven:
            return _without_proof(workspace, api, site, plan, planned.present.unproven)
        prepares = bool(probes) and workspace.settings.prepares_nodes
        vacated, reached = nodes_to_clean(workspace, planned, site), site.fleet.named(site.preparable)
        known = site.fleet.named(prepared_nodes(workspace.folder, site.existing, plan.inventory_id))
        in_use = nodes_in_use(planned) & (reached | known)
        # The playbook cleans the vacated nodes next. One that stays on the list costs only a visit.
        prepared = tuple(sorted(site.fleet.names(in_use | vacated & ~reached))) if prepares else None

        def save() -> None:
            saved, _ = workspace.save(planned, installing=True)
            if saved.failed:
                raise Refusal(replace(saved.findings[0], from_run=False))
            if prepares:
                note_prepared(workspace.folder, plan.inventory_id, site.fleet.names(in_use | vacated))

        options = replace(_options(workspace, diff), prepared=prepared, named_only=bool(workspace.misspelt))
        options = replace(options, nodes_ready=nodes_ready or not prepares)
        try:
            outcome = install_plan(api, plan, site.existing, options, progress, on_accepted=save)
        except NodesFirst:
            return Result(plan, values={"preparation": preparation_of(planned, site, workspace.settings)}, pending=True)
        except Refusal as refusal:
            outcome = Applied(findings=(refusal.finding,))
        plan = workspace.with_findings(plan, *outcome.findings)
        plan = plan if workspace.check_mode else _with_drift_ended(plan, outcome)
        if prepared is not None and not plan.failed:
            with suppress(Refusal):
                note_prepared(workspace.folder, plan.inventory_id, prepared)
        plan = workspace.report(plan, snapshot_file(workspace, site))
        preparation = {}
        if probes and not plan.failed:
            preparation = preparation_of(planned, site, workspace.settings, outcome.unfinished)
        elif probes and defer_failure:
            preparation = _work_after_failure(planned, site, workspace.settings, outcome)
        return _result(workspace, plan, outcome, preparation)

    try:
        return _on_a_still_cluster(workspace, probes, attempt, partial(live_site, workspace))
    except Refusal as refusal:
        return without_cluster(workspace, refusal)


def uninstall(workspace: Workspace, probes: SshReports | None, diff: bool, progress: ProgressCallback) -> Result:
    """Removes what the inventory installed."""

    def attempt(api: Api, site: Site) -> Result:
        planned, settings = workspace.plan(site), workspace.settings
        plan = planned.plan
        # Only a fault that hides which inventory this is, or what is in it, stands in the way of removing it.
        faults = tuple(f for f in workspace.wanted.findings if (f.check, f.severity) == ("input", "error"))
        faults += tuple(check_mark_format(plan.objects, site.existing, plan.inventory_id))
        faults += (replace(planned.present.unproven, severity="error"),) if planned.present.unproven else ()
        if faults:
            return Result(workspace.restyled(workspace.with_findings(Plan(), *faults)))
        named_only = bool(workspace.misspelt) or not (settings.inventory_id or settings.prune)
        options = replace(_options(workspace, diff), named_only=named_only)
        outcome = remove(api, replace(plan, findings=()), site.existing, options, progress)
        # These explain why something stays.
        doubts = [f for f in workspace.wanted.findings if f.where in (*workspace.misspelt, "berth_prune")]
        doubts += planned.present.doubts
        uncleaned = site.uncleaned(site.host_of, "uninstall")
        left = workspace.restyled(workspace.with_findings(Plan(), *doubts, *outcome.findings, *uncleaned))
        work = _work_after_uninstall(planned, site, settings, outcome) if probes and not left.failed else {}
        return _result(workspace, left, outcome, work)

    try:
        return _on_a_still_cluster(
            workspace, probes, attempt, lambda _, cluster, by_ssh: Site(workspace.wanted, cluster, by_ssh)
        )
    except Refusal as refusal:
        return Result(workspace.restyled(workspace.with_findings(Plan(), refusal.finding)))


def _with_drift_ended(plan: Plan, outcome: Applied) -> Plan:
    """Turns the warnings on drift into notes, for the workloads that the install has written."""
    written = {f"{namespace}/{name}" for _, namespace, name in outcome.started}
    # Without a failure, an unfinished one has been written and only not waited for.
    written -= outcome.unfinished if plan.failed else set()

    def ended(finding: Finding) -> Finding:
        if (finding.check, finding.severity) != ("drift", "warning") or not written.issuperset(finding.workloads):
            return finding
        fix = "Nothing to do: this install has made it as the inventory says."
        return replace(finding, severity="info", cause=f"before this run, {finding.cause}", fix=fix, from_run=True)

    findings = sorted(map(ended, plan.findings), key=lambda finding: SEVERITIES.index(finding.severity))
    return replace(plan, findings=tuple(findings))


def _without_proof(workspace: Workspace, api: Api, site: Site, plan: Plan, doubt: Finding) -> Result:
    """Changes nothing of an installation that may be another inventory's, and fails if the inventory asks for a change.

    Not even the record and the lock are written: the next run would take them for proof.
    """
    options = replace(_options(workspace, diff=False), check_mode=True, named_only=True)
    trial = install_plan(api, plan, site.existing, options, lambda line: None)
    errors = [finding for finding in trial.findings if finding.severity == "error"]
    # An upgrade of berth adds disruption budgets by itself, and they can wait.
    if asked := [change for change in trial.changes if not change.startswith("create PodDisruptionBudget ")]:
        cause = f"nothing was changed: without proof that the installation is its own, berth will not {listed(asked)}"
        errors.append(replace(doubt, severity="error", cause=cause))
    plan = workspace.report(workspace.with_findings(plan, *errors), snapshot_file(workspace, site))
    return _result(workspace, plan, Applied(), {})


def _work_after_failure(planned: Planned, site: Site, settings: Settings, outcome: Applied) -> dict[str, Any]:
    """Returns the ports that must stay open: those of all that ran before, and of each new version that stays."""
    bundles = tuple(
        replace(bundle, workloads=tuple(new for new in bundle.workloads if new.identity in outcome.started))
        for bundle in planned.plan.bundles
    )
    ran = {old.key for old in planned.present.outgoing}
    return preparation_of(planned._replace(plan=replace(planned.plan, bundles=bundles)), site, settings, ran)


def _work_after_uninstall(planned: Planned, site: Site, settings: Settings, outcome: Applied) -> dict[str, Any]:
    """Returns the nodes' work after an uninstall: they keep the rules and reservations of the workloads that stay."""
    staying = tuple(workload for workload in planned.plan.running if workload.identity in outcome.staying)
    plan = replace(planned.plan, bundles=(), holders=())
    present = planned.present._replace(running=staying, holders=staying, left=staying)
    return preparation_of(planned._replace(plan=plan, present=present), site, settings)


def _on_a_still_cluster(
    workspace: Workspace,
    probes: SshReports | None,
    attempt: Callable[[Api, Site], Result],
    site_of: Callable[[Api, Existing, SshReports | None], Site],
) -> Result:
    """Plans again when another run has changed the cluster in the meantime."""
    require_clear_choice(workspace)
    api = connect(workspace)
    seen: set[str] = set()
    for _ in range(_ATTEMPTS):
        cluster = read_cluster(workspace, api)
        pods = _pod_uids(cluster)
        try:
            return attempt(api, site_of(api, cluster, probes and _without_pods(probes, seen - pods)))
        except Stale:
            seen |= pods
    raise cluster_refusal("other runs of berth keep changing the cluster", "Run again when they have ended.")


def _pod_uids(cluster: Existing) -> set[str]:
    return {str(dig(pod, "metadata", "uid")) for pod in cluster.all("Pod")}


def _without_pods(probes: SshReports, gone: set[str]) -> SshReports:
    """Drops the sockets of the pods that have ended since the probe."""
    if not gone:
        return probes
    return {host: r if isinstance(r, str) else r.without_pods(gone.__contains__) for host, r in probes.items()}


def _options(workspace: Workspace, diff: bool) -> Options:
    return Options(**vars(workspace.settings), check_mode=workspace.check_mode, diff=diff, origin=workspace.origin)


def _result(workspace: Workspace, plan: Plan, outcome: Applied, preparation: dict[str, Any]) -> Result:
    values = {"changes": list(outcome.changes), "restarts": list(outcome.restarts), "preparation": preparation}
    if outcome.diff:
        values["diff"] = {"prepared": redact(outcome.diff, workspace.wanted.secrets)}
    would = "would " if workspace.check_mode else ""
    notes = [f"{would}{change}" for change in outcome.changes]
    notes += [f"{would}restart {key}" for key in outcome.restarts]
    return Result(plan, outcome.changed, values, tuple(notes))
