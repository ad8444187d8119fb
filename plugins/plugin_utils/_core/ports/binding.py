"""Decides which cluster an inventory may change."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.findings import Finding, Refusal
from ..model.wording import listed
from .lock import Binding


def require_own_cluster(here: Binding, bound: Sequence[Binding], pinned: str | None) -> None:
    """Raises Refusal unless the inventory is meant for this cluster."""
    fix = "Point the kubeconfig at that cluster, or choose it with `berth_context`. If it was rebuilt, "
    setting = f"berth_cluster: {here.id or here.server}"
    if pinned:
        if pinned.strip().rstrip("/").lower() not in (here.id, here.server.lower()):
            cause = f"`berth_cluster` is {pinned}, but the kubeconfig leads to {described(here)}; nothing was changed"
            raise Refusal(Finding("cluster", "error", "", cause, f"{fix}set:\n  {setting}"))
        return
    # A run that chooses its cluster in a new way means another one. The same choice must lead to the same cluster.
    expected = [each for each in bound if each.chosen_by == here.chosen_by] or ([] if here.chosen_by else list(bound))
    if expected and not any(is_same(each, here) for each in expected):
        cause = (
            f"this inventory was installed on {listed([described(each) for each in expected])}, "
            f"but the kubeconfig leads to {described(here)}; nothing was changed"
        )
        raise Refusal(
            Finding("cluster", "error", "", cause, f"{fix}rebind the lock by running `install` once with:\n  {setting}")
        )


def is_same(one: Binding, other: Binding) -> bool:
    return one.id == other.id if one.id and other.id else one.server == other.server


def with_binding(bound: Sequence[Binding], here: Binding) -> tuple[Binding, ...]:
    """Returns the inventory's clusters with this one among them.

    Another address of a known cluster, such as a tunnel, leaves the lock as it is.
    """
    if any(is_same(each, here) and each[2:] == here[2:] for each in bound):
        return tuple(bound)
    others = (each for each in bound if each.chosen_by != here.chosen_by)
    known = (each._replace(inventory_id=here.inventory_id) if is_same(each, here) else each for each in others)
    return (*known, here)


def described(cluster: Binding) -> str:
    return f"the cluster {cluster.id} at {cluster.server}" if cluster.id else f"the cluster at {cluster.server}"
