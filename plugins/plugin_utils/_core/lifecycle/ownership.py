"""What a plan may overwrite or replace, and which of an inventory's workloads it no longer has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.marks import APPLIED, annotation_of, bundle_of, inventory_of, is_marked
from ..model.objects import WORKLOAD_KINDS, Obj, describe, identity_of, key_of
from .keeping import reason_to_keep
from .proof import owned

POD_MAKERS = WORKLOAD_KINDS | {"IngressController"}
# The kinds that one workload can change between.
LONG_RUNNING = ("Deployment", "DaemonSet", "StatefulSet", "DeploymentConfig", "IngressController")


def check_ownership(
    objects: Sequence[Obj], existing: Existing, inventory: str, adopt: bool, installing: bool = True
) -> Iterator[Finding]:
    """Reports each live object that the plan would overwrite or replace, and may not.

    Manifests that GitOps applied stand in the way of `install` only: `preflight` is how they are checked.
    """
    if adopt:
        return
    planned = {identity_of(obj) for obj in objects}
    for obj in objects:
        if is_shared(obj):
            continue
        rivals = [old for old in other_kinds_of(obj, existing) if is_part_of_a_shard(obj) or is_applied_by_others(old)]
        for live in [existing.get(*identity_of(obj)), *(old for old in rivals if identity_of(old) not in planned)]:
            if live and not may_take(live, inventory, existing) and (installing or not is_applied_by_others(live)):
                yield _refusal(obj, live, inventory, existing)


def left_over(objects: Sequence[Obj], existing: Existing, inventory: str, manages_routers: bool) -> list[Obj]:
    """Returns the inventory's running workloads that its plan no longer has.

    A workload that only changes its kind has not left.
    """
    planned = {identity_of(obj) for obj in objects}
    planned |= {identity_of(old) for _, old in replaced(objects, existing, inventory, adopt=False)}
    own = owned((live for kind in sorted(POD_MAKERS) for live in existing.all(kind)), inventory, existing, planned)
    return [
        live for live in own if identity_of(live) not in planned and (manages_routers or not is_part_of_a_shard(live))
    ]


def replaced(objects: Sequence[Obj], existing: Existing, inventory: str, adopt: bool) -> Iterator[tuple[Obj, Obj]]:
    """Yields each planned workload, with the live one of another kind that it takes the place of."""
    planned = {identity_of(obj) for obj in objects}
    routers: dict[str, list[Obj]] = {}
    for live in owned((live for kind in LONG_RUNNING for live in existing.all(kind)), inventory, existing):
        if is_part_of_a_shard(live):
            routers.setdefault(bundle_of(live), []).append(live)
    for obj in objects:
        if obj["kind"] not in LONG_RUNNING:
            continue
        # An IngressController lives in its operator's namespace, so only the bundle's name links the two.
        candidates = [*other_kinds_of(obj, existing), *routers.get(bundle_of(obj), [])]
        for identity, old in {identity_of(old): old for old in candidates}.items():
            if identity in planned or reason_to_keep(old, delete_data=False):
                continue
            if may_take(old, inventory, existing) or is_applied_by_others(old) or (adopt and is_part_of_a_shard(obj)):
                yield obj, old


def other_kinds_of(obj: Obj, existing: Existing) -> list[Obj]:
    """Returns the live workloads that have this one's name and another kind."""
    kind, namespace, name = identity_of(obj)
    others: Iterable[str] = (other for other in LONG_RUNNING if other != kind) if kind in LONG_RUNNING else ()
    return [live for other in others if (live := existing.get(other, namespace, name))]


def is_shared(obj: Obj) -> bool:
    """Tells whether it is a namespace or an account that belongs to no single bundle."""
    return obj.get("kind") == "Namespace" or (obj.get("kind") == "ServiceAccount" and not bundle_of(obj))


def is_part_of_a_shard(obj: Obj) -> bool:
    """Tells whether the object is any part of a shard, by the bundle that its marks name."""
    return bundle_of(obj).startswith("router/")


def may_take(live: Obj, inventory: str, existing: Existing) -> bool:
    """Tells whether an object with a planned name may be overwritten."""
    return _is_released(live) or bool(owned([live], inventory, existing, {identity_of(live)}))


def is_applied_by_others(live: Obj) -> bool:
    """Tells whether berth rendered the object, and GitOps or a person applied it."""
    return is_marked(live) and not inventory_of(live) and not _is_released(live)


def _is_released(live: Obj) -> bool:
    """Tells whether it is a CRD that berth installed and no inventory holds."""
    is_definition = live["kind"] == "CustomResourceDefinition"
    return is_definition and is_marked(live) and bool(annotation_of(live, APPLIED)) and not inventory_of(live)


def other_inventory(other: str, existing: Existing) -> tuple[str, str]:
    """Says that an object is another inventory's, and what to do if that is a mistake."""
    record = existing.records.get(other)
    name = f"{record.name}, with the id {other}" if record and record.name else other
    return f"was installed from another inventory ({name})", f"If that is this one, set `berth_inventory_id: {other}`."


def _refusal(obj: Obj, live: Obj, inventory: str, existing: Existing) -> Finding:
    fix = "Choose another name, or take the object over with `berth_adopt: true`."
    if inventory_of(live) == inventory:
        cause = "has this inventory's label, but is not the object that berth made"
    elif other := inventory_of(live):
        cause, hint = other_inventory(other, existing)
        fix += f" {hint}"
    elif is_marked(live):
        cause = "was applied from berth's manifests by something else, such as GitOps"
        fix = "Choose another name. Or stop what applies it, and take it over with `berth_adopt: true`."
    else:
        cause = "exists and was not made by berth"
    workloads = (key_of(obj),) if obj["kind"] in POD_MAKERS else ()
    return Finding("ownership", "error", "", f"{describe(live)} {cause}", fix, workloads)
