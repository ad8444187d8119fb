"""Signs that a run was started with a variable misspelt or a file left out, so that it must change nothing."""

from __future__ import annotations

from collections.abc import Iterator

from .._core.inventory.variables import VARIABLES
from .._core.model.findings import Finding, bad_input
from .._core.model.wording import listed, nearest
from .._core.planning.planner import Planned
from .workspace import Workspace

_NAMING_SHARDS = {"openshift_hosted_routers", "openshift_hosted_router_name"}


def require_clear_choice(workspace: Workspace) -> None:
    """Raises Refusal if the kubeconfig would choose the cluster only because a variable is misspelt."""
    settings = workspace.settings
    choices = {"berth_context": settings.context, "berth_kubeconfig": settings.kubeconfig}
    for name in () if settings.cluster else workspace.misspelt:
        meant = nearest(name, VARIABLES)
        if meant in choices and not choices[meant] and isinstance(workspace.variables[name], str):
            cause = f"it may be a misspelling of {meant}, so berth cannot tell which cluster is meant"
            raise bad_input(name, cause, f"Rename it to {meant}. If it is your own, set {meant} too.")


def forgotten_shards(workspace: Workspace, planned: Planned) -> Iterator[Finding]:
    """Reports a prune that would replace all shards with the default router, because no variable names one."""
    if not workspace.settings.prune or _NAMING_SHARDS & workspace.variables.keys():
        return
    default = {workload.key for workload in planned.plan.workloads if workload.is_router}
    pruned = sorted(old.key for old in planned.present.left if old.is_router)
    if default and pruned and not default & {old.key for old in planned.plan.running}:
        cause = f"no variable names a shard, so prune would replace {listed(pruned)} with the default router"
        fix = (
            "Add the file that has `openshift_hosted_routers`. If you do mean the default router, set:\n"
            "  openshift_hosted_router_name: router"
        )
        yield Finding("ownership", "error", "berth_prune", cause, fix, tuple(pruned))
