"""Which live objects belong to an inventory."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.marks import APPLIED, annotation_of, bundle_of, inventory_of, is_marked
from ..model.objects import WORKLOAD_KINDS, Obj, describe, entries, identity_of, key_of

POD_MAKERS = WORKLOAD_KINDS | {"IngressController"}
# The kinds that one workload can change between.
LONG_RUNNING = ("Deployment", "DaemonSet", "StatefulSet", "DeploymentConfig", "IngressController")
# An id that a user chose belongs to the inventory that states it, so no other finds it again.
_DERIVED_ID = re.compile(r"[0-9a-f]{12}")


def inventory_id(objects: Sequence[Obj], existing: Existing, remembered: str) -> str:
    if remembered:
        return remembered
    workloads = [obj for obj in objects if obj["kind"] in POD_MAKERS]
    # A first install that was killed may have left a Service and no workload yet.
    for named in (workloads, [obj for obj in objects if not is_shared(obj)]):
        found = [existing.get(*identity_of(obj)) for obj in named]
        found += [old for obj in named for old in other_kinds_of(obj, existing)]
        votes = Counter(inventory_of(live) for live in found if live and _DERIVED_ID.fullmatch(inventory_of(live)))
        if votes:
            return min(votes, key=lambda candidate: (-votes[candidate], candidate))
    # Namespaces and accounts outlive the inventory that made them, so they do not use an id up.
    taken = {inventory_of(obj) for found in existing.by_kind.values() for obj in found if not is_shared(obj)}
    keys = ",".join(sorted(key_of(obj) for obj in workloads))
    candidates = (hashlib.sha256(f"{keys}#{attempt}".encode()).hexdigest()[:12] for attempt in count())
    return next(candidate for candidate in candidates if candidate not in taken)


def check_ownership(objects: Sequence[Obj], existing: Existing, inventory: str, adopt: bool) -> Iterator[Finding]:
    if adopt:
        return
    planned = {identity_of(obj) for obj in objects}
    for obj in objects:
        if is_shared(obj):
            continue
        rivals = other_kinds_of(obj, existing) if is_router(obj) else []
        for live in [existing.get(*identity_of(obj)), *(old for old in rivals if identity_of(old) not in planned)]:
            if live and not may_take(live, inventory):
                yield _refusal(obj, live)


def left_over(objects: Sequence[Obj], existing: Existing, inventory: str, manages_routers: bool) -> list[Obj]:
    """A workload that only changes its kind has not left."""
    planned = {identity_of(obj) for obj in objects}
    planned |= {identity_of(old) for _, old in replaced(objects, existing, inventory, adopt=False)}
    return [
        live
        for kind in sorted(POD_MAKERS)
        for live in existing.all(kind)
        if belongs_to(live, inventory) and identity_of(live) not in planned and (manages_routers or not is_router(live))
    ]


def replaced(objects: Sequence[Obj], existing: Existing, inventory: str, adopt: bool) -> Iterator[tuple[Obj, Obj]]:
    """Each planned workload, with the live one of another kind that it takes the place of."""
    planned = {identity_of(obj) for obj in objects}
    routers: dict[str, list[Obj]] = {}
    for kind in LONG_RUNNING:
        for live in existing.all(kind):
            if is_router(live) and belongs_to(live, inventory):
                routers.setdefault(bundle_of(live), []).append(live)
    for obj in objects:
        if obj["kind"] not in LONG_RUNNING:
            continue
        # An IngressController lives in its operator's namespace, so only the bundle's name links the two.
        candidates = [*other_kinds_of(obj, existing), *routers.get(bundle_of(obj), [])]
        for identity, old in {identity_of(old): old for old in candidates}.items():
            if identity not in planned and (may_take(old, inventory) or (adopt and is_router(obj))):
                yield obj, old


def other_kinds_of(obj: Obj, existing: Existing) -> list[Obj]:
    kind, namespace, name = identity_of(obj)
    others: Iterable[str] = (other for other in LONG_RUNNING if other != kind) if kind in LONG_RUNNING else ()
    return [live for other in others if (live := existing.get(other, namespace, name))]


def is_shared(obj: Obj) -> bool:
    return obj.get("kind") == "Namespace" or (obj.get("kind") == "ServiceAccount" and not bundle_of(obj))


def is_router(obj: Obj) -> bool:
    return bundle_of(obj).startswith("router/")


def may_take(live: Obj, inventory: str) -> bool:
    return is_marked(live) and inventory_of(live) in ("", inventory)


def belongs_to(live: Obj, inventory: str) -> bool:
    """Controllers copy labels onto what they make, and that is theirs to remove."""
    controlled = any(owner.get("controller") for owner in entries(live, "metadata", "ownerReferences"))
    copied = controlled or (live.get("kind") == "Endpoints" and not annotation_of(live, APPLIED))
    return bool(inventory) and inventory_of(live) == inventory and not copied


def _refusal(obj: Obj, live: Obj) -> Finding:
    fix = "Choose another name, or take the object over with `berth_adopt: true`."
    if other := inventory_of(live):
        cause = f"{describe(live)} was installed from another inventory ({other})"
        fix += f" If that is this inventory, set `berth_inventory_id: {other}`."
    else:
        cause = f"{describe(live)} exists and was not made by berth"
    return Finding("ownership", "error", "", cause, fix, (key_of(obj),) if obj["kind"] in POD_MAKERS else ())
