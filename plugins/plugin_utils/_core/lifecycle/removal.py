"""What may be deleted, and what must stay."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.marks import bundle_of, inventory_of
from ..model.objects import (
    WORKLOAD_KINDS,
    Obj,
    describe,
    dig,
    entries,
    identity_of,
    key_of,
    name_of,
    namespace_of,
    pod_template,
)
from ..model.plan import Bundle, Plan
from .health import is_leaving, is_pod_of
from .ownership import POD_MAKERS, is_router, is_shared

# What a cluster puts into every namespace, as KIND/NAME.
_FURNITURE = re.compile(
    r"Event/.*|ServiceAccount/(default|builder|deployer)|ConfigMap/(kube-root-ca|openshift-service-ca)\.crt"
    r"|RoleBinding/system:(deployers|image-builders|image-pullers)"
)
_ACCOUNT_NOTES = ("kubernetes.io/service-account.name", "openshift.io/internal-registry-auth-token.service-account")


def strays(plan: Plan, own: Sequence[Obj]) -> list[Obj]:
    """Those of an inventory's live objects that its plan no longer has."""
    planned = {identity_of(obj) for obj in plan.objects}
    planned |= {("Secret", spec.namespace, spec.name) for bundle in plan.bundles for spec in bundle.secrets}
    left = [obj for obj in own if identity_of(obj) not in planned and not is_leaving(obj)]
    left = without_handed_over(left, plan.unmanaged)
    if not plan.manages_routers:
        homes = {namespace_of(obj) for obj in left if is_router(obj)}
        left = [obj for obj in left if not is_router(obj) and not (is_shared(obj) and _home(obj) in homes)]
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
    """What a shard that is still planned no longer needs, such as a role. It goes without `berth_prune`."""
    planned = {bundle.name for bundle in plan.bundles}
    return [obj for obj in left if is_router(obj) and bundle_of(obj) in planned and obj["kind"] != "Secret"]


def namesakes(planned: Sequence[Obj], existing: Existing, inventory: str) -> Iterator[Finding]:
    """The running workloads that an inventory names and `uninstall` spares, lest its success mislead."""
    for obj in (obj for obj in planned if obj["kind"] in POD_MAKERS):
        if (live := existing.get(*identity_of(obj))) and inventory_of(live) != inventory:
            why, fix = "`install` did not make it", "Delete it the way that it was made."
            if other := inventory_of(live):
                why = f"it was installed from another inventory ({other})"
                fix = f"If that is this inventory, set `berth_inventory_id: {other}`."
            yield Finding("ownership", "warning", "", f"{describe(live)} stays: {why}", fix, (key_of(live),))


def users_of(account: Obj, existing: Existing, planned: Sequence[Obj], removed: Sequence[Obj]) -> list[Obj]:
    """The workloads that stay and run under a ServiceAccount."""
    gone = {identity_of(obj) for obj in [*removed, *planned]}
    staying = [obj for kind in sorted(WORKLOAD_KINDS) for obj in existing.all(kind) if identity_of(obj) not in gone]
    return [
        obj
        for obj in [*staying, *planned]
        if namespace_of(obj) == namespace_of(account)
        and dig(pod_template(obj), "spec", "serviceAccountName") == name_of(account)
        and not is_leaving(obj)
        and not (obj["kind"] == "Pod" and any(is_pod_of(obj, maker) for maker in [*removed, *planned]))
    ]


def tenants(contents: Sequence[Obj], removed: Sequence[Obj]) -> list[Obj]:
    """What a namespace holds that is someone else's."""
    gone = {dig(obj, "metadata", "uid") for obj in removed}
    known = gone | {dig(obj, "metadata", "uid") for obj in contents}
    services = {(namespace_of(obj), name_of(obj)) for obj in removed if obj["kind"] == "Service"}

    def follows_another(obj: Obj) -> bool:
        owners = entries(obj, "metadata", "ownerReferences")
        if owners and all(owner.get("uid") in known or owner.get("kind") in WORKLOAD_KINDS for owner in owners):
            return True
        if obj["kind"] == "Secret":
            return any(dig(obj, "metadata", "annotations", note) for note in _ACCOUNT_NOTES)
        return obj["kind"] == "Endpoints" and (namespace_of(obj), name_of(obj)) in services

    return [
        obj
        for obj in contents
        if dig(obj, "metadata", "uid") not in gone
        and not (is_leaving(obj) or follows_another(obj) or _FURNITURE.fullmatch(f"{obj['kind']}/{name_of(obj)}"))
    ]


def _home(obj: Obj) -> str:
    return namespace_of(obj) or name_of(obj)
