"""Keeps the garbage collector from deleting claims along with their StatefulSet or custom resource."""

from __future__ import annotations

from collections.abc import Sequence

from .._core.lifecycle.dependants import owners_of, with_dependants
from .._core.lifecycle.keeping import BY_HAND
from .._core.lifecycle.removal import needs_its_operator
from .._core.model.findings import Finding
from .._core.model.objects import Obj, describe, entries, mapping, uid_of
from .client import ApiError
from .installed import list_kinds
from .run import Run

CLAIMS = ("v1", "PersistentVolumeClaim")
_RETENTION = "persistentVolumeClaimRetentionPolicy"


def protect_claims(run: Run, leaving: Sequence[Obj]) -> None:
    """Frees the claims of these owners from being deleted with them.

    `leaving` are about to be deleted, or scaled to nothing.
    """
    owners = [obj for obj in leaving if obj["kind"] == "StatefulSet" or needs_its_operator(obj)]
    if run.options.delete_data or not owners:
        return
    writes = not run.options.check_mode
    deleting = [owner for owner in owners if "Delete" in mapping(owner, "spec", _RETENTION).values()]
    for owner in deleting if writes else ():
        run.writer.patch(owner, {"spec": {_RETENTION: {"whenDeleted": "Retain", "whenScaled": "Retain"}}})
    found, unlisted = list_kinds(run.api, [CLAIMS, ("apps/v1", "StatefulSet")], metadata_only=True)
    if deleting and CLAIMS[1] in unlisted:
        action = f"list claims, which {describe(deleting[0])} would take with it"
        raise ApiError(403, action, "this account may not list PersistentVolumeClaims in all namespaces")
    going = {uid_of(obj) for obj in with_dependants(owners, found, owners)}
    for claim in (obj for obj in found if obj["kind"] == CLAIMS[1] and owners_of(obj) & going):
        others = [owner for owner in entries(claim, "metadata", "ownerReferences") if owner["uid"] not in going]
        if writes:
            run.writer.patch(claim, {"metadata": {"ownerReferences": others}})
        run.journal.findings.append(
            Finding("ownership", "info", "", f"{describe(claim)} stays: it holds data", BY_HAND)
        )
