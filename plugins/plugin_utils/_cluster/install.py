"""Brings a cluster to what a plan says."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .._core.lifecycle.changes import CRD, Change, changes_of, in_tiers
from .._core.lifecycle.groups import Group, groups_of
from .._core.lifecycle.health import condition, is_leaving, progress_of
from .._core.lifecycle.ownership import POD_MAKERS, check_ownership, is_part_of_a_shard, replaced
from .._core.lifecycle.removal import copies_left, no_longer_planned, spare_parts
from .._core.lifecycle.route_crd import ROUTE_GROUP, route_crd
from .._core.lifecycle.secrets import missing_secrets
from .._core.lifecycle.stamps import stamped
from .._core.lifecycle.transition import is_pause
from .._core.model.existing import Existing
from .._core.model.findings import Finding
from .._core.model.marks import bundle_of
from .._core.model.objects import WORKLOAD_KINDS, Obj, describe, dig, entries, identity_of, namespace_of, uid_of
from .._core.model.plan import Plan
from .._core.model.wording import counted, listed
from .certificates import with_certificates_kept
from .client import Api
from .installed import Installed, planned_objects, read_installed
from .kubeconfig import cluster_refusal
from .lock import may_create, may_lock
from .locked import locked
from .options import Applied, NodesFirst, Options, ProgressCallback
from .preview import preview, rejections
from .recorder import Recorder
from .rollout import Rollout
from .run import Run, Task
from .sweep import Sweep
from .undo import bundles_of, is_undo_secret

_FIRST_WITH_DELETION_COST = 22


class _Vetted(NamedTuple):
    plan: Plan
    found: Installed
    changes: list[Change]


def would_refuse(api: Api, plan: Plan, existing: Existing, options: Options) -> bool:
    """Tells whether `install` would stop before its first write. It changes nothing."""
    run = Run(api, replace(options, check_mode=True), lambda line: None, plan.inventory_id)
    changes = _vet(run, plan, existing).changes
    return _failed(run) or not may_lock(api) or bool(rejections(api, changes))


def install(
    api: Api,
    plan: Plan,
    existing: Existing,
    options: Options,
    progress: ProgressCallback,
    on_accepted: Callable[[], object] = lambda: None,
) -> Applied:
    """Applies a plan to the cluster.

    Raises Stale, NodesFirst or Refusal only before it writes. Later faults are findings of the outcome.
    """
    if plan.failed:
        return Applied()
    run = Run(api, options, progress, plan.inventory_id)
    plan, found, changes = _vet(run, plan, existing)
    if not (_failed(run) or options.nodes_ready or options.check_mode):
        run.journal.findings += rejections(api, changes)
    if _failed(run):
        return run.journal.outcome()
    on_accepted()

    undo_secrets = [obj for obj in found.own if is_undo_secret(obj)]
    names = {bundle.name for bundle in plan.bundles}
    # A kind that two API groups serve is one object under two identities.
    rewritten = {uid_of(change.live) for change in changes}
    left = [obj for obj in no_longer_planned(plan, found.own) if uid_of(obj) not in rewritten]
    left = [obj for obj in left if not (is_undo_secret(obj) and bundles_of(obj) & names)]
    successions = list(replaced(plan.objects, found.live, run.inventory, options.adopt))
    candidates = [] if options.named_only else left if options.prune else spare_parts(plan, left)
    sweep = Sweep(run, candidates, existing, plan.objects)
    if options.prune:
        run.journal.findings += copies_left([obj for obj in found.copies if uid_of(obj) not in rewritten])
    else:
        run.journal.findings += _loose_ends([obj for obj in left if obj not in candidates])
    pruned = [obj for obj in sweep.doomed if obj["kind"] in POD_MAKERS]
    in_step = api.minor >= _FIRST_WITH_DELETION_COST
    groups = groups_of(plan, changes, successions, pruned, map(bundles_of, undo_secrets), in_step)
    retired = [old for group in groups for old in group.retired]
    for _, old in successions:
        run.journal.restarted(old)
    rollouts = [Rollout(run, group, undo_secrets, plan) for group in groups]
    if options.check_mode:
        put_off = {rollout.put_off: group for rollout, group in zip(rollouts, groups, strict=True) if rollout.put_off}
        run.journal.findings += put_off
        later = {name for group in put_off.values() for name in group.bundles}
        _preview(run, [c for c in changes if c.bundle not in later], [g for g in groups if not g.bundles & later])
        run.drive([sweep.task(retired)])
        return run.journal.outcome()

    shared = [change for change in changes if change.needed and not change.bundle]
    recorder = Recorder(run, existing, found)
    writes = shared or sweep.writes or recorder.is_behind or any(rollout.writes for rollout in rollouts)
    if not options.nodes_ready and (writes or (options.wait and not _all_rolled_out(changes))):
        raise NodesFirst
    if not writes:
        run.drive(rollout.task() for rollout in rollouts)
        return run.journal.outcome()
    with locked(run, existing, progress):
        for pause in filter(is_pause, plan.findings):
            progress(pause.cause)
        if count := sum(change.needed for change in changes):
            progress(f"applying {counted(count, 'object')}")
        recorder.expect(changes)
        run.drive([_lay_foundation(run, shared)])
        going = [group for rollout, group in zip(rollouts, groups, strict=True) if not rollout.put_off]
        run.drive([sweep.ahead_of([old for group in going for old in group.retired if old in pruned])])
        if not _failed(run):
            run.drive(rollout.task() for rollout in rollouts)
        if not (_failed(run) or (options.wait and run.journal.unfinished)):
            run.drive([sweep.task(retired)])
        elif options.prune and any(obj not in retired for obj in sweep.doomed):
            cause, fix = "pruning was left out, because the run did not finish", "Correct the cause, and run again."
            run.journal.findings.append(Finding("ownership", "info", "", cause, fix))
        recorder.settle(None if _failed(run) else options.prepared)
    return run.journal.outcome()


def _vet(run: Run, plan: Plan, existing: Existing) -> _Vetted:
    """Reads what the plan would overwrite, and reports what speaks against it."""
    api, adopt = run.api, run.options.adopt
    plan = _scoped(api, plan)
    found = _read_installed(run, plan, existing)
    as_written, plan = plan, with_certificates_kept(run, plan, found.live)
    if len(planned_objects(plan)) > len(planned_objects(as_written)):
        found = _read_installed(run, plan, existing)  # a certificate's copy must not overwrite another's Secret
    changes = [*_route_definition(api, plan), *changes_of(plan, found.live, run.inventory, adopt)]
    changes = _without_forbidden_budgets(run, changes)
    for change in changes:
        api.mask.learn(change.wanted)
    wanted = [change.wanted for change in changes]
    run.journal.findings += check_ownership(wanted, found.live, run.inventory, adopt)
    run.journal.findings += _missing_kinds(api, wanted)
    run.journal.findings += missing_secrets(plan, found.live)
    return _Vetted(plan, found, changes)


def _without_forbidden_budgets(run: Run, changes: Sequence[Change]) -> list[Change]:
    """Leaves out the shards' disruption budgets that an account set up for the first release may not write."""
    budgets = [
        c for c in changes if c.wanted["kind"] == "PodDisruptionBudget" and is_part_of_a_shard(c.wanted) and c.needed
    ]
    homes = {namespace_of(budget.wanted) for budget in budgets}
    closed = sorted(home for home in homes if not may_create(run.api, "policy", "poddisruptionbudgets", home))
    if closed:
        cause = f"this account may not write PodDisruptionBudgets in {listed(closed)}, so drains may stop a shard"
        fix = "Let it get, create, patch, update and delete them."
        run.journal.findings.append(Finding("cluster", "warning", "", cause, fix))
    return [change for change in changes if not (change in budgets and namespace_of(change.wanted) in closed)]


def _all_rolled_out(changes: Sequence[Change]) -> bool:
    return all(c.live and progress_of(c.live).complete for c in changes if c.wanted["kind"] in WORKLOAD_KINDS)


def _failed(run: Run) -> bool:
    return any(finding.severity == "error" for finding in run.journal.findings)


def _scoped(api: Api, plan: Plan) -> Plan:
    """Takes the namespace off each object of a cluster-wide kind.

    Only the server knows which kinds those are, and it drops the namespace that a manifest gives them.
    """

    def scoped(obj: Obj) -> Obj:
        resource = api.resources(obj["apiVersion"]).get(obj["kind"])
        if resource is None or resource.namespaced:
            return obj
        return {**obj, "metadata": {key: value for key, value in obj["metadata"].items() if key != "namespace"}}

    bundles = (replace(bundle, objects=tuple(map(scoped, bundle.objects))) for bundle in plan.bundles)
    return replace(plan, bundles=tuple(bundles))


def _read_installed(run: Run, plan: Plan, existing: Existing) -> Installed:
    """Reads what the inventory has installed.

    An object that is being deleted, such as the namespace of a recent uninstall, is first waited out.
    """
    planned = planned_objects(plan)
    found = read_installed(run.api, plan, existing, run.options.prune)
    leaving = [live for obj in planned if (live := found.live.get(*identity_of(obj))) and is_leaving(live)]
    if not leaving or run.options.check_mode:
        return found

    def remaining() -> list[str]:
        return [describe(obj) for obj in leaving if is_leaving(run.api.find(obj) or {})]

    run.journal.say(f"waiting for the deletion of {listed(remaining())}")
    run.drive([run.until(lambda: not remaining())])
    if stuck := remaining():
        raise cluster_refusal(f"the deletion of {listed(stuck)} does not end", "Check the finalizers, and run again.")
    return read_installed(run.api, plan, existing, run.options.prune)


def _route_definition(api: Api, plan: Plan) -> list[Change]:
    if not any(map(is_part_of_a_shard, plan.objects)) or "Route" in api.resources(f"{ROUTE_GROUP}/v1"):
        return []
    definition = stamped(route_crd(), "")
    brought = any(identity_of(obj) == identity_of(definition) for obj in plan.objects)
    return [] if brought or api.find(definition) else [Change(definition, None)]


def _defined_by(definition: Obj) -> list[tuple[str, str]]:
    spec = definition.get("spec")
    versions = [version.get("name") for version in entries(spec, "versions") if version.get("served")]
    kind = dig(spec, "names", "kind")
    return [(f"{dig(spec, 'group')}/{version}", kind) for version in versions or [dig(spec, "version")]]


def _missing_kinds(api: Api, wanted: Sequence[Obj]) -> Iterator[Finding]:
    coming = {kind for obj in wanted if obj["kind"] == CRD for kind in _defined_by(obj)}
    for api_version, kind in sorted({(obj["apiVersion"], obj["kind"]) for obj in wanted} - coming):
        if kind not in api.resources(api_version):
            users = [describe(obj) for obj in wanted if (obj["apiVersion"], obj["kind"]) == (api_version, kind)]
            cause = f"the cluster has no kind {kind} in {api_version}, for {listed(users, 3)}"
            fix = "Install its CRD first or use a version that the cluster has. For a shard, check `berth_router_kind`."
            yield Finding("cluster", "error", "", cause, fix)


def _loose_ends(left: Sequence[Obj]) -> Iterator[Finding]:
    """Notes the objects that left the inventory and belong to no workload that did.

    The planner reports the workloads that left the inventory, and so what belongs to them.
    """
    reported = {"", *(bundle_of(obj) for obj in left if obj["kind"] in POD_MAKERS)}
    if loose := sorted(describe(obj) for obj in left if bundle_of(obj) not in reported):
        cause = f"the inventory no longer has {listed(loose)}"
        yield Finding("ownership", "info", "", cause, "Run with `berth_prune: true` to delete what it no longer has.")


def _preview(run: Run, changes: Sequence[Change], groups: Sequence[Group]) -> None:
    preview(run, changes)
    for group in groups:
        for old in group.retired:
            run.delete(old)


def _lay_foundation(run: Run, changes: Sequence[Change]) -> Task[None]:
    live = {change.identity: change.live for change in changes}

    def apply(wanted: Obj) -> None:
        before = live[identity_of(wanted)]
        run.journal.written(before, run.writer.apply(wanted, before))

    def is_served(definition: Obj) -> bool:
        return condition(run.api.find(definition) or {}, "Established").get("status") == "True" and all(
            kind in run.api.resources(version, fresh=True) for version, kind in _defined_by(definition)
        )

    for tier in in_tiers([change.wanted for change in changes]):
        run.api.each(apply, tier)
    definitions = [change.wanted for change in changes if change.wanted["kind"] == CRD]
    if not (yield from run.until(lambda: all(map(is_served, definitions)))):
        cause = f"the API server does not serve {listed([describe(obj) for obj in definitions if not is_served(obj)])}"
        raise cluster_refusal(cause, "Look at its conditions: another CRD may have its names.")
