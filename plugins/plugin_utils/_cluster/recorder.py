"""Keeps an installation's record true through one run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from .._core.lifecycle.changes import Change
from .._core.lifecycle.proof import owned
from .._core.lifecycle.removal import is_as_good_as_gone
from .._core.model import marks
from .._core.model.existing import Existing
from .._core.model.findings import Finding
from .._core.model.objects import Obj, dig, identity_of, name_of, uid_of
from .._core.model.record import Identity, Member, Record
from .client import ApiError, suppress_status
from .installed import Installed, list_kinds
from .lock import HOME
from .records import holder_of, kinds_of
from .run import Run
from .undo import is_undo_secret


class Recorder:
    """Writes the installation's record before and after a change."""

    def __init__(self, run: Run, existing: Existing, found: Installed) -> None:
        self._run = run
        self._stored = existing.records.get(run.inventory)
        self._is_refused = False
        before, origin = self._stored or Record(), run.options.origin
        self._record = Record(
            origin.name or before.name,
            origin.place or before.place,
            _of_kinds(before.members, found.unlisted) | _members(found.own),
            tuple(sorted({*before.nodes, *(run.options.prepared or ())})),
            found.complete,
        )

    @property
    def is_behind(self) -> bool:
        """Tells whether the record has to be written although no object does. Another folder is no reason."""
        if self._stored is None:
            return bool(self._record.members)
        nodes = self._record.nodes if self._run.options.prepared is None else self._run.options.prepared
        return (
            self._record._replace(place=self._stored.place, version=self._stored.version, nodes=nodes) != self._stored
        )

    def expect(self, changes: Sequence[Change]) -> None:
        """Lists what is about to be made or adopted, so that the run after a killed one knows it."""
        members = dict(self._record.members)
        for change in changes:
            if change.needed and marks.inventory_of(change.wanted):
                # Only a field manager could vouch for an object that is deleted and made again.
                is_vouched = change.identity in members and dig(change.live, "metadata", "managedFields")
                uid = members[change.identity].uid if is_vouched else ""
                members[change.identity] = Member(change.wanted["apiVersion"], marks.bundle_of(change.wanted), uid)
        self._record = self._record._replace(members=members)
        self._write()

    def settle(self, nodes: tuple[str, ...] | None = None) -> None:
        """Lists what there is now. A record with nothing left in it is deleted."""
        run, members = self._run, self._record.members
        selector = f"{marks.INVENTORY}={run.inventory}"
        now, unlisted = list_kinds(run.api, kinds_of(members), metadata_only=True, labelSelector=selector)
        # While the lock is held, what has a member's name and berth's digest was put there by this run.
        expected = self._record._replace(members={key: each._replace(uid="") for key, each in members.items()})
        known = {member.uid for member in members.values()}
        records = Existing(live=True, records={run.inventory: expected._replace(complete=True)})
        own = [*(obj for obj in now if uid_of(obj) in known), *owned(now, run.inventory, records)]
        members = _of_kinds(members, unlisted) | _members(own)
        self._record = self._record._replace(members=members, nodes=self._record.nodes if nodes is None else nodes)
        self._write()

    def _write(self) -> None:
        run, record = self._run, self._record
        is_stored = record == self._stored._replace(version="") if self._stored else not record.members
        if self._is_refused or is_stored:
            return
        holder = holder_of(run.inventory, record)
        collection = str(run.api.path("v1", "ConfigMap", HOME))
        own = f"{collection}/{name_of(holder)}"
        run.api.check_guard()
        try:
            if not record.members:
                self._send("DELETE", own, None)
            elif not self._send("PUT", own, holder):
                run.api.request("POST", collection, holder)
        except ApiError as error:
            if error.status != 403:
                raise
            self._is_refused = True
            cause = f"this account may not write the installation's record, the ConfigMap {HOME}/{name_of(holder)}"
            if self._stored:
                cause += ", so prune and `uninstall` will leave what this run adds"
            fix = f"Let it list, create, update and delete ConfigMaps in {HOME}."
            run.journal.findings.append(Finding("cluster", "warning", "", cause, fix))
        else:
            self._stored = record

    def _send(self, method: str, path: str, body: Obj | None) -> bool:
        """Sends a request for an object, and tells whether it was there."""
        with suppress_status(404):
            self._run.api.request(method, path, body)
            return True
        return False


def _members(objects: Iterable[Obj]) -> dict[Identity, Member]:
    listed = (obj for obj in objects if not (is_undo_secret(obj) or is_as_good_as_gone(obj)))
    return {identity_of(obj): Member(obj["apiVersion"], marks.bundle_of(obj), uid_of(obj)) for obj in listed}


def _of_kinds(members: Mapping[Identity, Member], kinds: Sequence[str]) -> dict[Identity, Member]:
    return {identity: member for identity, member in members.items() if identity[0].partition(".")[0] in kinds}
