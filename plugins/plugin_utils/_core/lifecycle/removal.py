"""Decides what may be deleted, and what must stay."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.marks import bundle_of, inventory_of
from ..model.objects import (
    WORKLOAD_KINDS,
    Obj,
    describe,
    dig,
    entries,
    group_of,
    identity_of,
    key_of,
    name_of,
    namespace_of,
    uid_of,
)
from ..model.plan import Bundle, Plan
from ..model.wording import listed
from .changes import REFERRING, tier_of
from .health import is_leaving
from .keeping import BY_HAND, holds_data
from .ownership import POD_MAKERS, is_part_of_a_shard, is_shared, other_inventory

# What a cluster puts into every namespace, as KIND/NAME.
_IN_EVERY_NAMESPACE = re.compile(
    r"Event/.*|ServiceAccount/(default|builder|deployer)|ConfigMap/(kube-root-ca|openshift-service-ca)\.crt"
    r"|RoleBinding/system:(deployers|image-builders|image-pullers)"
)
_ACCOUNT_NOTES = ("kubernetes.io/service-account.name", "openshift.io/internal-registry-auth-token.service-account")


def no_longer_planned(plan: Plan, own: Sequence[Obj]) -> list[Obj]:
    """Returns those of an inventory's live objects that its plan no longer has."""
    planned = {identity_of(obj) for obj in plan.objects}
    planned |= {("Secret", spec.namespace, spec.name) for bundle in plan.bundles for spec in bundle.secrets}
    left = [obj for obj in own if identity_of(obj) not in planned and not is_as_good_as_gone(obj)]
    left = without_handed_over(left, plan.unmanaged)
    if not plan.manages_routers:
        homes = {namespace_of(obj) for obj in left if is_part_of_a_shard(obj)}
        left = [obj for obj in left if not is_part_of_a_shard(obj) and not (is_shared(obj) and _home(obj) in homes)]
    # A planned namespace is left out of the plan once it exists, but what lives in it still needs it.
    used = {namespace for _, namespace, _ in planned}
    return [obj for obj in left if obj["kind"] != "Namespace" or name_of(obj) not in used]


def without_handed_over(own: Sequence[Obj], unmanaged: Sequence[Bundle]) -> list[Obj]:
    """Leaves out what berth installed for an entry that now says `managed: false`, and the namespaces of that."""
    names = {bundle.name for bundle in unmanaged}
    theirs = {identity_of(obj) for bundle in unmanaged for obj in bundle.objects}
    theirs |= {("Secret", spec.namespace, spec.name) for bundle in unmanaged for spec in bundle.secrets}
    theirs |= {identity_of(obj) for obj in own if bundle_of(obj) in names}
    homes = {identity[1] for identity in theirs}
    return [obj for obj in own if identity_of(obj) not in theirs and not (is_shared(obj) and _home(obj) in homes)]


def spare_parts(plan: Plan, left: Sequence[Obj]) -> list[Obj]:
    """Returns what a planned shard no longer needs, such as a role. That is deleted even without `berth_prune`."""
    planned = {bundle.name for bundle in plan.bundles}
    return [obj for obj in left if is_part_of_a_shard(obj) and bundle_of(obj) in planned and obj["kind"] != "Secret"]


def namesakes(planned: Sequence[Obj], existing: Existing, inventory: str) -> Iterator[Finding]:
    """Warns of the running workloads that an inventory names and `uninstall` spares, lest its success mislead."""
    for obj in (obj for obj in planned if obj["kind"] in POD_MAKERS):
        if (live := existing.get(*identity_of(obj))) and inventory_of(live) != inventory:
            why, fix = "`install` did not make it", "Delete it the way that it was made."
            if other := inventory_of(live):
                why, fix = other_inventory(other, existing)
                why = f"it {why}"
            yield Finding("ownership", "warning", "", f"{describe(live)} stays: {why}", fix, (key_of(live),))


def is_named(plan: Plan) -> Callable[[Obj], bool]:
    """Returns a test for whether an object belongs to an entry that the inventory still has."""
    bundles = {bundle.name for bundle in plan.bundles}
    # A workload may have changed its kind.
    workloads = {key_of(obj) for obj in plan.objects if obj["kind"] in POD_MAKERS}
    identities = set(map(identity_of, plan.objects))

    def tell(obj: Obj) -> bool:
        if obj["kind"] in POD_MAKERS and not is_part_of_a_shard(obj):
            return key_of(obj) in workloads
        return is_shared(obj) or bundle_of(obj) in bundles or identity_of(obj) in identities

    return tell


def not_named(others: Sequence[Obj]) -> Iterator[Finding]:
    """Warns of the installed objects that `uninstall` leaves because the inventory does not name them."""
    workloads = [obj for obj in others if obj["kind"] in POD_MAKERS]
    if shown := sorted(map(describe, workloads or others)):
        cause = (
            f"the inventory does not name {listed(shown, 50)}, so `uninstall` leaves {'them' if shown[1:] else 'it'}"
        )
        fix = "To delete all that this inventory once installed, run `uninstall` with `berth_prune: true`."
        yield Finding("ownership", "warning", "", cause, fix, tuple(sorted(map(key_of, workloads))))


def copies_left(copies: Sequence[Obj]) -> Iterator[Finding]:
    """Notes each object that stays because it only bears a copy of the inventory's label."""
    for obj in copies:
        cause = f"{describe(obj)} stays: it has this inventory's label, but berth did not make it"
        yield Finding("ownership", "info", "", cause, BY_HAND)


def needs_its_operator(obj: Obj) -> bool:
    """Tells whether an object is a custom resource, or has a finalizer, that a workload may have to see to."""
    if tier_of(obj) != REFERRING or holds_data(obj) or obj["kind"] in ("Service", "SecurityContextConstraints"):
        return False
    is_custom = "." in group_of(obj) and not group_of(obj).endswith(".k8s.io")
    return is_custom or bool(dig(obj, "metadata", "finalizers"))


def is_as_good_as_gone(obj: Obj) -> bool:
    """Whether an object is being deleted, and needs no operator for that."""
    return is_leaving(obj) and not needs_its_operator(obj)


def foreign_contents(contents: Sequence[Obj], removed: Sequence[Obj], delete_data: bool = False) -> list[Obj]:
    """Returns what a namespace holds that is someone else's, or has to stay."""
    gone = {uid_of(obj) for obj in removed}
    known = gone | {uid_of(obj) for obj in contents}
    services = {(namespace_of(obj), name_of(obj)) for obj in removed if obj["kind"] == "Service"}

    def follows_another(obj: Obj) -> bool:
        owners = entries(obj, "metadata", "ownerReferences")
        if holds_data(obj) and not delete_data and not any(owner.get("kind") == "Pod" for owner in owners):
            return False
        if owners and all(owner.get("uid") in known or owner.get("kind") in WORKLOAD_KINDS for owner in owners):
            return True
        if obj["kind"] == "Secret":
            return any(dig(obj, "metadata", "annotations", note) for note in _ACCOUNT_NOTES)
        return obj["kind"] == "Endpoints" and (namespace_of(obj), name_of(obj)) in services

    return [
        obj
        for obj in contents
        if uid_of(obj) not in gone
        and not (
            is_leaving(obj) or follows_another(obj) or _IN_EVERY_NAMESPACE.fullmatch(f"{obj['kind']}/{name_of(obj)}")
        )
    ]


def _home(obj: Obj) -> str:
    return namespace_of(obj) or name_of(obj)
