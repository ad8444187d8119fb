"""Removes what an inventory installed, and nothing else."""

from __future__ import annotations

from dataclasses import replace

from .._core.lifecycle.ownership import inventory_id
from .._core.lifecycle.removal import namesakes, strays
from .._core.model.existing import Existing
from .._core.model.findings import Finding
from .._core.model.plan import Plan
from .._core.model.wording import listed
from .client import Api
from .installed import read_installed
from .locked import locked
from .options import Applied, Options, Progress
from .run import Run
from .sweep import Sweep


def uninstall(api: Api, plan: Plan, existing: Existing, options: Options, progress: Progress) -> Applied:
    run = Run(api, options, progress, inventory_id(plan.objects, existing, plan.inventory_id))
    found = read_installed(api, [], existing, run.inventory, every_kind=True)
    # A Secret that the inventory has handed to another keeper stays.
    kept = [
        replace(bundle, objects=(), secrets=tuple(spec for spec in bundle.secrets if spec.source == "external"))
        for bundle in plan.bundles
    ]
    sweep = Sweep(
        run,
        strays(Plan(tuple(kept), unmanaged=plan.unmanaged, manages_routers=plan.manages_routers), found.own),
        existing,
    )
    run.journal.findings += namesakes(plan.objects, existing, run.inventory)
    if found.unlisted:
        cause = f"this account may not list {listed(found.unlisted)}, so berth's objects of those kinds stay"
        fix = "Run it with an account that may list and delete them."
        run.journal.findings.append(Finding("cluster", "warning", "", cause, fix, unchecked=True))
    if options.check_mode:
        run.drive([sweep.task()])
    elif sweep.writes:
        with locked(run, existing, progress):
            run.drive([sweep.task()])
    return run.journal.outcome()
