"""Finds what still depends on the objects that are about to be deleted."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.marks import bundle_of
from ..model.objects import WORKLOAD_KINDS, Obj, dig, entries, identity_of, kind_of, mapping, name_of, uid_of
from ..model.record import Identity
from .health import is_leaving, is_pod_of
from .keeping import accounts_of, used_by

# The ingress operator marks a controller's Deployment and pods with these, and removes them with it.
_CONTROLLER_LABELS = [
    f"ingresscontroller.operator.openshift.io/{word}-ingresscontroller" for word in ("owning", "deployment")
]


def still_used(removed: Sequence[Obj], live: Sequence[Obj], planned: Sequence[Obj]) -> dict[Identity, list[Obj]]:
    """Returns the removed objects that something staying needs, each with its users."""
    doomed = {identity_of(obj): obj for obj in removed}
    replaced = {identity_of(obj) for obj in planned}
    going = with_dependants([*removed, *(obj for obj in live if identity_of(obj) in replaced)], live, removed)
    gone = {uid_of(obj) for obj in going}
    makers = [obj for obj in going if obj["kind"] in WORKLOAD_KINDS - {"Pod"}]
    controllers = {name_of(obj) for obj in going if obj["kind"] == "IngressController"}

    def stays(obj: Obj) -> bool:
        if uid_of(obj) in gone or is_leaving(obj) or dig(obj, "status", "completionTime"):
            return False
        if any(mapping(obj, "metadata", "labels").get(label) in controllers for label in _CONTROLLER_LABELS):
            return False
        return not (obj["kind"] == "Pod" and any(is_pod_of(obj, maker) for maker in makers))

    users: dict[Identity, list[Obj]] = {}
    waiting = [*planned, *(obj for obj in live if doomed.keys() & set(used_by(obj)) and stays(obj))]
    while waiting:
        user = waiting.pop()
        needs = doomed.keys() & set(used_by(user))
        if kind_of(user) == "ServiceAccount" and identity_of(user) in users:
            # An account that stays keeps the rights that came with it.
            siblings = (obj for obj in removed if bundle_of(obj) == bundle_of(user))
            needs |= {identity_of(obj) for obj in siblings if identity_of(user) in accounts_of(obj)}
        for identity in needs:
            waiting += [] if identity in users else [doomed[identity]]
            users.setdefault(identity, []).append(user)
    return users


def with_dependants(going: Sequence[Obj], live: Sequence[Obj], deleted: Sequence[Obj]) -> list[Obj]:
    """Returns `going`, and the live objects that the garbage collector removes after the deleted ones."""
    result, uids = list(going), {uid_of(obj) for obj in deleted}
    owned = [obj for obj in live if owners_of(obj)]
    while following := [obj for obj in owned if uid_of(obj) not in uids and owners_of(obj) <= uids]:
        result += following
        uids |= {uid_of(obj) for obj in following}
    return result


def owners_of(obj: Obj) -> set[str]:
    return {str(owner.get("uid")) for owner in entries(obj, "metadata", "ownerReferences")}
