"""Removes what an inventory installed, and nothing else."""

from __future__ import annotations

from dataclasses import replace

from .._core.lifecycle.ownership import POD_MAKERS
from .._core.lifecycle.removal import copies_left, is_named, namesakes, no_longer_planned, not_named
from .._core.model.existing import Existing
from .._core.model.findings import Finding
from .._core.model.objects import identity_of
from .._core.model.plan import Plan
from .._core.model.wording import listed
from .client import Api
from .installed import read_installed
from .locked import locked
from .options import Applied, Options, ProgressCallback
from .recorder import Recorder
from .run import Run
from .sweep import Sweep
from .undo import bundles_of, is_undo_secret


def uninstall(api: Api, plan: Plan, existing: Existing, options: Options, progress: ProgressCallback) -> Applied:
    run = Run(api, options, progress, plan.inventory_id)
    found = read_installed(api, plan, existing, removing=True, reads_planned=False)
    # A Secret that the inventory has handed to another keeper stays.
    kept = [
        replace(bundle, objects=(), secrets=tuple(spec for spec in bundle.secrets if spec.source == "external"))
        for bundle in plan.bundles
    ]
    candidates = no_longer_planned(
        Plan(tuple(kept), unmanaged=plan.unmanaged, manages_routers=plan.manages_routers), found.own
    )
    if options.named_only:
        names, wanted = {bundle.name for bundle in plan.bundles}, is_named(plan)
        named = [obj for obj in candidates if (bundles_of(obj) & names if is_undo_secret(obj) else wanted(obj))]
        run.journal.findings += not_named([obj for obj in candidates if obj not in named and not is_undo_secret(obj)])
        candidates = named
    sweep = Sweep(run, candidates, existing)
    run.journal.findings += namesakes(plan.objects, existing, run.inventory)
    run.journal.findings += copies_left(found.copies)
    if found.unlisted:
        cause = f"berth could not list {listed(found.unlisted)}, so its objects of those kinds stay, if there are any"
        fix = "Run again with an account that may list and delete them, and while their webhooks answer."
        run.journal.findings.append(Finding("cluster", "warning", "", cause, fix, unchecked=True))
    recorder = Recorder(run, existing, found)
    if options.check_mode:
        run.drive([sweep.task()])
    elif sweep.writes or (run.inventory in existing.records and recorder.is_behind):
        with locked(run, existing, progress):
            run.drive([sweep.task()])
            recorder.settle()
    staying = (obj for obj in found.own if obj["kind"] in POD_MAKERS and obj not in sweep.doomed)
    return replace(run.journal.outcome(), staying=frozenset(map(identity_of, staying)))
