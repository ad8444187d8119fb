"""One run at a time changes a cluster. The lock is a Lease, or a ConfigMap where there are no Leases."""

from __future__ import annotations

import multiprocessing
import os
import secrets
import socket
import threading
import time
from contextlib import suppress
from datetime import datetime, timezone

from .._core.model.findings import Refusal
from .._core.model.objects import Obj, dig, mapping, new_object
from .client import Api, ApiError
from .kubeconfig import cluster_refusal
from .options import ProgressCallback

HOME = "kube-system"
_NAME = "berth-lock"
_LEASES = "coordination.k8s.io/v1"
_REVIEWS = "authorization.k8s.io/v1"
_RENEWAL = 2.0
_DURATION = 12
_TRUSTED = 8  # seconds after a renewal in which no other run can have taken the lock, with a margin
_POLL = 0.5


def _has_leases(api: Api) -> bool:
    return "Lease" in api.resources(_LEASES)


def may_lock(api: Api) -> bool:
    """Tells whether this account has the right to take the lock."""
    group, resource = ("coordination.k8s.io", "leases") if _has_leases(api) else ("", "configmaps")
    return may_create(api, group, resource, HOME)


def may_create(api: Api, group: str, resource: str, namespace: str) -> bool:
    """Asks the server for this account's right. One that does not say leaves it to the attempt."""
    wish = {"namespace": namespace, "verb": "create", "group": group, "resource": resource}
    review = {"apiVersion": _REVIEWS, "kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": wish}}
    try:
        answer = api.request("POST", f"/apis/{_REVIEWS}/selfsubjectaccessreviews", review)
    except ApiError:
        return True
    return bool(dig(answer, "status", "allowed"))


class ClusterLock:
    """Holds the lock for the length of a `with` block, and renews it meanwhile."""

    def __init__(self, api: Api, timeout: float, progress: ProgressCallback) -> None:
        self.waited = False
        self._api = api
        self._timeout = timeout
        self._progress = progress
        self._holder = f"{socket.gethostname()}/{os.getpid()}/{secrets.token_hex(4)}"
        kind = (_LEASES, "Lease") if _has_leases(api) else ("v1", "ConfigMap")
        self._blank = new_object(*kind, _NAME, HOME)
        self._field = "spec" if kind[1] == "Lease" else "data"
        self._collection = str(api.path(*kind, HOME))
        self._path = f"{self._collection}/{_NAME}"
        self._held: Obj = {}
        self._lost = False
        self._renewed = (0.0, 0.0)  # when the last renewal that succeeded was sent, by both clocks
        self._renewing = threading.local()
        self._ending = threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)

    def __enter__(self) -> ClusterLock:
        try:
            self._acquire()
        except ApiError as error:
            raise ApiError(error.status, f"take the lock {HOME}/{_NAME}", error.detail) from None
        self._renewer.start()
        self._api.guard_writes(self.check)
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.set()
        self._api.guard_writes(None)
        self._renewer.join(_TRUSTED)
        # A lock that cannot be given back expires.
        with suppress(Refusal):
            if not self._lost:
                same = {key: self._held["metadata"][key] for key in ("uid", "resourceVersion")}
                self._api.request("DELETE", self._path, {"preconditions": same})

    def check(self) -> None:
        """Raises Refusal unless this run is sure to hold the lock still."""
        if getattr(self._renewing, "is_on", False):
            return
        # Ansible's worker outlives a playbook that was killed, and must not go on alone.
        parent = multiprocessing.parent_process()
        if parent and parent.pid != os.getppid():
            raise cluster_refusal("the playbook has ended", "Run it again; the next run completes this one.")
        # A renewal may hang. The wall clock counts too, since the other stands still while a laptop sleeps.
        while not self._lost and max(time.monotonic() - self._renewed[0], time.time() - self._renewed[1]) > _TRUSTED:
            self._renew_once()
        if self._lost:
            raise cluster_refusal("another run took the lock, so this one stopped", "Run again when it has finished.")

    def _acquire(self) -> None:
        deadline = time.monotonic() + max(self._timeout, 2 * _DURATION)
        # Silence is counted in answered polls, so neither a wrong clock nor an API outage ends a live holder's lock.
        version, silence = None, 0.0
        while True:
            found = self._api.get(self._path)
            holder = dig(found, self._field, "holderIdentity")
            seen = dig(found, "metadata", "resourceVersion")
            version, silence = seen, silence + _POLL if seen == version else 0
            if holder in (None, "", self._holder) or silence >= _DURATION:
                if self._write(found):
                    return
            elif not self.waited:
                self.waited = True
                self._progress(f"waiting for the lock, which {holder} holds")
            if time.monotonic() > deadline:
                cause = f"another run ({holder}) still holds the lock {HOME}/{_NAME}"
                raise cluster_refusal(cause, "Run again when it has finished.")
            time.sleep(_POLL)

    def _write(self, found: Obj | None) -> bool:
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        duration = _DURATION if self._field == "spec" else str(_DURATION)
        fields = {"holderIdentity": self._holder, "renewTime": now, "leaseDurationSeconds": duration}
        body = {**(found or self._blank), self._field: fields}
        sent = time.monotonic(), time.time()
        try:
            self._held = self._api.request(*(("PUT", self._path) if found else ("POST", self._collection)), body)
        except ApiError as error:
            if error.status == 409 or (found and error.status == 404):
                return False
            raise
        self._renewed = sent
        return True

    def _renew(self) -> None:
        while not (self._lost or self._ending.wait(_RENEWAL)):
            with suppress(Refusal):
                self._renew_once()

    def _renew_once(self) -> None:
        self._renewing.is_on = True
        try:
            if not self._write(self._held):
                # A write whose answer was lost conflicts with its own repetition.
                found = self._api.get(self._path) or {}
                if mapping(found, self._field).get("holderIdentity") == self._holder:
                    self._held = found
                else:
                    self._lost = True
        finally:
            self._renewing.is_on = False
