"""Works out which of a cluster's installations an inventory is."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.marks import bundle_of, inventory_of
from ..model.objects import Obj, identity_of, key_of
from ..model.record import Identity, Origin, Record
from ..model.wording import listed
from .ownership import LONG_RUNNING, POD_MAKERS, is_shared
from .proof import owned

# An id that a user chose belongs to the inventory that states it, so no other finds it again.
_DERIVED_ID = re.compile(r"[0-9a-f]{12}")


class Recognised(NamedTuple):
    """An inventory's id, with any doubts about it."""

    id: str
    findings: tuple[Finding, ...] = ()


def recognise(objects: Sequence[Obj], existing: Existing, origin: Origin) -> Recognised:
    """Returns the id of an inventory that states none: the lock's, that of its earlier checkout, or a new one."""
    installations = _installations(existing)
    common = Counter({found: _in_common(objects, members) for found, members in installations.items()})
    findings: tuple[Finding, ...] = ()
    locked, record = origin.locked_id, existing.records.get(origin.locked_id)
    # Inventories whose workloads have the same names get the same id, each on its own cluster.
    if locked and (origin.is_bound or not record or record.name == origin.name or not installations[locked]):
        theirs = sorted(f"{key[1]}/{key[2]}" for key in installations.get(locked, ()) if key[0] in POD_MAKERS)
        # With no record to tell where it came from, only an emptied inventory cannot be a copy with other names.
        is_original = record.place == origin.place if record else not objects
        # A snapshot has no records and may lack workloads, so it cannot speak against the lock.
        if common[locked] or is_original or not installations.get(locked) or not existing.live:
            return Recognised(locked)
        findings = (_copied(locked, theirs),) if theirs else ()
    for found in sorted(+common, key=lambda found: (-common[found], found)):
        record = existing.records.get(found)
        is_namesake = record is None or record.name == origin.name
        if is_namesake and _DERIVED_ID.fullmatch(found) and found not in origin.other_ids:
            return Recognised(found, findings)
    keys = [key_of(obj) for obj in objects if obj["kind"] in POD_MAKERS]
    candidates = (made_up_id(keys, attempt) for attempt in count())
    return Recognised(next(candidate for candidate in candidates if not installations.get(candidate)), findings)


def lack_of_proof(inventory: str, unnamed: Sequence[Obj], existing: Existing, origin: Origin) -> Finding | None:
    """Returns a warning if the installation that `recognise` found may be another inventory's, with a shared workload.

    `unnamed` are its workloads that this inventory does not have.
    """
    record, keys = existing.records.get(inventory), sorted(map(key_of, unnamed))
    if record:
        if not record.members or _shares_name(record, origin) or _was_renamed_in_place(record, origin):
            return None
        why = f"it was installed from {record.name or 'an inventory of no name'} in another folder"
    elif not (keys and existing.live) or (origin.locked_id == inventory and not origin.is_renamed):
        return None
    else:
        why = "it has no record, and no lock names it for this inventory file"
    cause = f"the installation {inventory} may be another inventory's, so berth leaves it as it is: {why}"
    cause += f"; it also has {listed(keys)}" if keys else ""
    fix = (
        "If this is another inventory, give it its own names and `berth_inventory_id`. "
        f'If the installation is this one\'s, run once with:\n  berth_inventory_id: "{inventory}"'
    )
    return Finding("ownership", "warning", "", cause, fix)


def place_of(paths: Iterable[str]) -> str:
    """Returns a digest of where an inventory's files are."""
    return hashlib.sha256(os.fsencode(",".join(sorted(paths)))).hexdigest()[:16]


def _shares_name(record: Record, origin: Origin) -> bool:
    """Tells whether the two have the same file names, but for those that a further `-i` adds to one."""
    theirs, ours = set(record.name.split(",")), set(origin.name.split(","))
    return theirs <= ours or ours <= theirs


def _was_renamed_in_place(record: Record, origin: Origin) -> bool:
    """Tells whether the record's inventory was beside this one, inside it, or the folder that holds it."""
    names, parents = record.name.split(","), set(map(os.path.dirname, origin.paths))
    candidates = [[os.path.join(folder, name) for name in names] for folder in (*origin.paths, *parents)]
    return record.place in map(place_of, [*candidates, *([parent] for parent in parents)])


def made_up_id(workloads: Iterable[str], attempt: int = 0) -> str:
    """The id of a new installation with these workloads, each as namespace/name."""
    return hashlib.sha256(f"{','.join(sorted(workloads))}#{attempt}".encode()).hexdigest()[:12]


def _installations(existing: Existing) -> dict[str, dict[Identity, str]]:
    """Returns each installation's objects, with their bundles.

    Namespaces and accounts outlive an inventory, so they do not count.
    """
    labelled: dict[str, list[Obj]] = {}
    for obj in (obj for kind, found in existing.by_kind.items() if kind != "Pod" for obj in found):
        if (found := inventory_of(obj)) and not is_shared(obj):
            labelled.setdefault(found, []).append(obj)
    installations = {
        found: {identity_of(obj): bundle_of(obj) for obj in owned(objects, found, existing)}
        for found, objects in labelled.items()
    }
    for found, record in existing.records.items():
        # Of what can be seen, the live object has the last word: another inventory may have adopted it.
        members = record.members.items()
        recorded = {identity: each.bundle for identity, each in members if each.bundle and not existing.get(*identity)}
        installations[found] = recorded | installations.get(found, {})
    return installations


def _in_common(objects: Sequence[Obj], members: dict[Identity, str]) -> int:
    """Counts the workloads that a plan and an installation both have.

    Of an installation that has none, as after a killed run, any object counts.
    """
    workloads = {_whatever_kind(identity, bundle) for identity, bundle in members.items() if identity[0] in POD_MAKERS}
    if workloads:
        planned = (obj for obj in objects if obj["kind"] in POD_MAKERS)
        return sum(_whatever_kind(identity_of(obj), bundle_of(obj)) in workloads for obj in planned)
    bundles = set(members.values())
    return sum(identity_of(obj) in members or bundle_of(obj) in bundles for obj in objects if not is_shared(obj))


def _whatever_kind(identity: Identity, bundle: str) -> object:
    # An IngressController lives in its operator's namespace, so only the bundle's name links it to its Deployment.
    return bundle if bundle.startswith("router/") else identity[1:] if identity[0] in LONG_RUNNING else identity


def _copied(locked: str, workloads: Sequence[str]) -> Finding:
    cause = (
        f"the lock names the installation {locked}, of which this inventory has no workload, "
        f"so berth takes this for a copied folder and leaves {listed(workloads)} alone"
    )
    fix = (
        "If it is a copy, there is nothing to do. If those are this inventory's, run `install` once with:\n"
        f'  berth_inventory_id: "{locked}"\n  berth_prune: true\n  berth_adopt: true'
    )
    return Finding("ownership", "warning", "", cause, fix)
