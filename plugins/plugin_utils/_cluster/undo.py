"""The last working version of a group's objects. It is kept in the cluster, so that it outlives a killed run."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from .._core.lifecycle.groups import Group
from .._core.lifecycle.health import progress_of
from .._core.lifecycle.ownership import LONG_RUNNING
from .._core.lifecycle.stamps import applied_digest, digest, stamped
from .._core.model import marks
from .._core.model.findings import Finding
from .._core.model.objects import Obj, decoded, dig, identity_of, name_of, namespace_of, new_object
from .._core.model.record import Identity
from .client import ApiError
from .lock import HOME
from .run import Run


class UndoEntry(NamedTuple):
    """One object as it was before a change."""

    before: Obj
    existed: bool  # if not, `before` only names the object
    target: str  # the digest that the change gives it


def is_undo_secret(obj: Obj) -> bool:
    """Tells whether it is an undo Secret.

    One counts only where administrators alone can write, since berth restores whatever it holds.
    """
    return obj["kind"] == "Secret" and namespace_of(obj) == HOME and bool(bundles_of(obj))


def bundles_of(secret: Obj) -> frozenset[str]:
    try:
        return frozenset(json.loads(marks.annotation_of(secret, marks.UNDO)))
    except (ValueError, TypeError):
        return frozenset()


class Undo:
    """Keeps the last working version of one group's objects."""

    def __init__(self, run: Run, group: Group, undo_secrets: Sequence[Obj]) -> None:
        self._run, self._bundles = run, sorted(group.bundles)
        self.undo_secrets = [secret for secret in undo_secrets if bundles_of(secret) & group.bundles]
        self.entries: dict[Identity, UndoEntry] = {}
        live = {change.identity: change.live for change in group.changes}
        # A run that was killed after the rollout has not seen the new version settle.
        unproven = run.options.settle and not any(change.needed for change in group.changes)
        for entries in map(_entries_of, self.undo_secrets):
            if unproven or not all(_has_landed(entry, live.get(identity_of(entry.before))) for entry in entries):
                self.entries |= {identity_of(entry.before): entry for entry in entries}
        self.resumed = set(self.entries)
        touched = [(change.wanted, change.live) for change in group.changes if change.needed]
        for wanted, before in [*touched, *(({}, old) for old in group.retired)]:
            name = before or new_object(wanted["apiVersion"], wanted["kind"], name_of(wanted), namespace_of(wanted))
            entry = self.entries.get(identity_of(name)) or UndoEntry(name, before is not None, "")
            self.entries[identity_of(name)] = entry._replace(target=applied_digest(wanted))
        for entry in self.entries.values():
            run.api.mask.learn(entry.before)
        self._ran = [entry.before for entry in self.entries.values() if entry.existed and _runs_pods(entry.before)]

    @property
    def worthwhile(self) -> bool:
        """Whether there is a working version to go back to.

        Going back to a version that did not work either would only hide the new one's cause.
        """
        return not self._ran or any(progress_of(obj).working for obj in self._ran)

    def save(self) -> None:
        """Stores the group's present objects in the cluster, if they are worth going back to."""
        if not (self._ran and self.worthwhile):
            return
        packed = zlib.compress(json.dumps(list(self.entries.values())).encode())
        name = f"berth-undo-{digest([self._run.inventory, self._bundles])}"
        secret = new_object("v1", "Secret", name, HOME, data={"undo": base64.b64encode(packed).decode()})
        secret["metadata"]["annotations"] = {marks.UNDO: json.dumps(self._bundles)}
        earlier = next((found for found in self.undo_secrets if name_of(found) == name), None)
        try:
            saved = self._run.writer.apply(stamped(marks.mark(secret), self._run.inventory), earlier)
        except ApiError as error:
            cause = f"the last working version is kept only while this run lasts: {error.finding.cause}"
            self._run.journal.findings.append(Finding("cluster", "info", "", cause, error.finding.fix))
            return
        self.undo_secrets = [found for found in self.undo_secrets if found is not earlier]
        self.discard()
        self.undo_secrets = [saved]

    def discard(self) -> None:
        while self.undo_secrets:
            self._run.writer.delete(self.undo_secrets.pop())


def _runs_pods(obj: Obj) -> bool:
    return obj["kind"] in LONG_RUNNING


def _entries_of(secret: Obj) -> list[UndoEntry]:
    try:
        return [UndoEntry(*entry) for entry in json.loads(zlib.decompress(decoded(dig(secret, "data", "undo") or "")))]
    except (ValueError, TypeError, zlib.error):
        return []


def _has_landed(entry: UndoEntry, live: Obj | None) -> bool:
    return applied_digest(live) == entry.target and (not live or not _runs_pods(live) or progress_of(live).complete)
