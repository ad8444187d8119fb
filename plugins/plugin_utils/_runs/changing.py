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
from .._cluster.observe import observe
from .._cluster.options import Applied, Options, Progress, Stale
from .._cluster.uninstall import uninstall as remove
from .._core.lifecycle.mark_format import check_mark_format
from .._core.model.existing import Existing
from .._core.model.findings import Refusal
from .._core.model.objects import dig
from .._core.model.plan import Plan
from .._core.planning.gate import redact
from .._core.planning.node_work import nodes_in_use, preparation_of, switched
from .._core.site.site import Probes, Site
from .checking import connect, nodes_to_clean, plan_live, snapshot_file, without_cluster
from .prepared import note_prepared, prepared_nodes
from .probing import live_site
from .result import Result
from .workspace import Workspace

_ATTEMPTS = 8


def install(workspace: Workspace, probes: Probes | None, diff: bool, progress: Progress) -> Result:
    def attempt(api: Api, site: Site) -> Result:
        planned = plan_live(workspace, site, installing=True)
        plan, _ = workspace.save(planned, installing=True)
        prepares = bool(probes) and workspace.settings.prepares_nodes and not plan.failed
        vacated, reached = nodes_to_clean(workspace, planned, site), site.fleet.named(site.preparable)
        known = site.fleet.named(prepared_nodes(workspace.folder, plan.inventory_id))
        in_use = nodes_in_use(planned) & (reached | known)
        try:
            if prepares:
                note_prepared(workspace.folder, plan.inventory_id, site.fleet.names(in_use | vacated))
            outcome = install_plan(api, plan, site.existing, _options(workspace, diff), progress)
        except Refusal as refusal:
            outcome = Applied(findings=(refusal.finding,))
        plan = workspace.with_findings(plan, *outcome.findings)
        if prepares and not plan.failed:
            # The playbook cleans the vacated nodes next. One that stays on the list costs only a visit.
            with suppress(Refusal):
                note_prepared(workspace.folder, plan.inventory_id, site.fleet.names(in_use | vacated & ~reached))
        plan = workspace.report(plan, snapshot_file(workspace, site))
        preparation = {}
        if probes and not plan.failed:
            preparation = preparation_of(planned, site, workspace.settings, outcome.unfinished)
        return _result(workspace, plan, outcome, preparation)

    try:
        return _on_a_still_cluster(workspace, probes, attempt, partial(live_site, workspace))
    except Refusal as refusal:
        return without_cluster(workspace, refusal)


def uninstall(workspace: Workspace, probes: Probes | None, diff: bool, progress: Progress) -> Result:
    def attempt(api: Api, site: Site) -> Result:
        plan = workspace.plan(site).plan
        # Only a fault that hides which inventory this is, or what is in it, stands in the way of removing it.
        faults = tuple(f for f in workspace.wanted.findings if (f.check, f.severity) == ("input", "error"))
        faults += tuple(check_mark_format(plan.objects, site.existing, plan.inventory_id))
        if faults:
            return Result(workspace.with_findings(Plan(), *faults))
        outcome = remove(api, replace(plan, findings=()), site.existing, _options(workspace, diff), progress)
        left = workspace.with_findings(Plan(), *outcome.findings, *site.uncleaned(site.host_of, "uninstall"))
        hosts = site.preparable.values() if probes and not left.failed else ()
        return _result(workspace, left, outcome, dict.fromkeys(hosts, switched(plan.inventory_id, workspace.settings)))

    try:
        return _on_a_still_cluster(
            workspace, probes, attempt, lambda _, cluster, by_ssh: Site(workspace.wanted, cluster, by_ssh)
        )
    except Refusal as refusal:
        return Result(workspace.with_findings(Plan(), refusal.finding))


def _on_a_still_cluster(
    workspace: Workspace,
    probes: Probes | None,
    attempt: Callable[[Api, Site], Result],
    site_of: Callable[[Api, Existing, Probes | None], Site],
) -> Result:
    """Plans again when another run has changed the cluster in the meantime."""
    api = connect(workspace)
    seen: set[str] = set()
    for _ in range(_ATTEMPTS):
        cluster = observe(api)
        pods = _pod_uids(cluster)
        try:
            return attempt(api, site_of(api, cluster, probes and _without_pods(probes, seen - pods)))
        except Stale:
            seen |= pods
    raise cluster_refusal("other runs of berth keep changing the cluster", "Run again when they have ended.")


def _pod_uids(cluster: Existing) -> set[str]:
    return {str(dig(pod, "metadata", "uid")) for pod in cluster.all("Pod")}


def _without_pods(probes: Probes, gone: set[str]) -> Probes:
    """The sockets of a pod that has ended since the probe are closed."""
    if not gone:
        return probes
    return {host: r if isinstance(r, str) else r.without_pods(gone.__contains__) for host, r in probes.items()}


def _options(workspace: Workspace, diff: bool) -> Options:
    return Options(**vars(workspace.settings), check_mode=workspace.check_mode, diff=diff)


def _result(workspace: Workspace, plan: Plan, outcome: Applied, preparation: dict[str, Any]) -> Result:
    values = {"changes": list(outcome.changes), "restarts": list(outcome.restarts), "preparation": preparation}
    if outcome.diff:
        values["diff"] = {"prepared": redact(outcome.diff, workspace.wanted.secrets)}
    would = "would " if workspace.check_mode else ""
    notes = [f"{would}{change}" for change in outcome.changes]
    notes += [f"{would}restart {key}" for key in outcome.restarts]
    return Result(plan, outcome.changed, values, tuple(notes))
