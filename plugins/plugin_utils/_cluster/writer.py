"""Writes single objects: by server-side apply where the server has it, and whole where it does not."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from typing import Any

from .._core.lifecycle.changes import CRD
from .._core.lifecycle.deployment_configs import new_rollout
from .._core.lifecycle.drift import MANAGER, foreign_fields
from .._core.lifecycle.replacement import replacement
from .._core.lifecycle.stamps import without_server_fields
from .._core.lifecycle.take_over import as_applied, taken_over
from .._core.model.findings import Finding
from .._core.model.objects import Obj, describe, dig, key_of, name_of, namespace_of
from .client import Api, ApiError, suppress_status
from .kubeconfig import cluster_refusal
from .transport import UNKNOWN_FIELD

# Nothing is lost when one of these is deleted and made again, which is the only way to change some of their fields.
_REMADE = ("RoleBinding", "ClusterRoleBinding", "Secret", "ConfigMap", "Job", "Pod", "PriorityClass", "StorageClass")
_IMMUTABLE = re.compile(r"immutable|cannot change|may not (be )?change|updates to .* are forbidden")
_ATTEMPTS = 8
_SCHEMA_LAG = 5.0  # seconds for which a server may go on using a CRD's last schema
_FIRST_WITH_APPLY = 16


class Writer:
    """Applies, patches and deletes single objects."""

    def __init__(self, api: Api, findings: list[Finding], dry_run: bool = False) -> None:
        self._api = api
        self._findings = findings
        self._dry_run = dry_run
        self._redefined_at: dict[str, float] = {}  # by kind: when this run changed its CRD
        self._without_apply: set[str] = set()

    def apply(self, wanted: Obj, live: Obj | None) -> Obj:
        result = self._persist(wanted, live, lambda current: self._apply(wanted, current))
        if live and wanted["kind"] == CRD and not self._dry_run:
            self._redefined_at[dig(wanted, "spec", "names", "kind")] = time.monotonic()
        return result

    def restore(self, old: Obj) -> Obj:
        """Puts an object back as it was, with the record of who owns which field."""

        def write(current: Obj | None) -> Obj:
            body = without_server_fields(old)
            if current:
                body["metadata"]["resourceVersion"] = current["metadata"]["resourceVersion"]
            result = self._send("PUT" if current else "POST", body, body)
            managers = dig(old, "metadata", "managedFields")
            return self.patch(result, {"metadata": {"managedFields": managers}}) if managers else result

        return self._persist(old, self._api.find(old), write)

    def patch(self, obj: Obj, fields: Obj) -> Obj:
        return self._send("PATCH", obj, fields, "application/merge-patch+json")

    def roll_out_again(self, config: Obj) -> Obj:
        """Starts a new rollout of a DeploymentConfig's present template."""
        path = self._api.path(config["apiVersion"], config["kind"], namespace_of(config), name_of(config))
        self._api.request("POST", f"{path}/instantiate", new_rollout(config))
        return self._api.find(config) or config

    def delete(self, live: Obj, **options: int) -> None:
        """Deletes an object, but spares one that has taken its name since it was read."""
        body = {"propagationPolicy": "Background", "preconditions": {"uid": dig(live, "metadata", "uid")}}
        with suppress_status(404, 409):
            self._send("DELETE", live, body | options)

    def _persist(self, obj: Obj, live: Obj | None, write: Callable[[Obj | None], Obj]) -> Obj:
        for attempt in range(_ATTEMPTS):
            try:
                return write(live)
            except ApiError as error:
                if live and error.status == 422 and obj["kind"] in _REMADE and _IMMUTABLE.search(error.detail):
                    if self._dry_run:
                        return obj
                    self.delete(live)
                elif error.status != 409 and not (error.status == 422 and self._may_lag(obj, attempt)):
                    raise
            time.sleep(0.02 * 2**attempt)
            live = self._api.find(obj)
        cause = f"{describe(obj)} cannot be written: something else keeps changing it, or it is still being deleted"
        raise cluster_refusal(cause, "Stop the other writer, and run again.")

    def _may_lag(self, obj: Obj, attempt: int) -> bool:
        since = self._redefined_at.get(obj["kind"])
        return since is not None and time.monotonic() - since < _SCHEMA_LAG and attempt < _ATTEMPTS - 1

    def _apply(self, wanted: Obj, live: Obj | None) -> Obj:
        # An apply leaves fields in place whose owner is unknown, and a dry run cannot take fields over first.
        whole = live and (not dig(live, "metadata", "managedFields") or (self._dry_run and foreign_fields(live)))
        if whole or self._api.minor < _FIRST_WITH_APPLY or wanted["apiVersion"] in self._without_apply:
            return self._replace(as_applied(wanted, live) if whole and self._dry_run else wanted, live)
        try:
            live = live and self._take_over(live)
            return self._server_side(wanted)
        except ApiError as error:
            if error.status == 415:
                self._without_apply.add(wanted["apiVersion"])
                return self._replace(wanted, live)
            if error.status != 422 or not live or UNKNOWN_FIELD in error.detail:
                raise
        # A default that nobody owns can contradict the new fields, as `rollingUpdate` does Recreate.
        result = self._replace(wanted, live)
        return result if self._dry_run else self._take_over(self._server_side(wanted))

    def _server_side(self, wanted: Obj) -> Obj:
        return self._send("PATCH", wanted, wanted, "application/apply-patch+yaml", force="true")

    def _replace(self, wanted: Obj, live: Obj | None) -> Obj:
        return self._send("PUT" if live else "POST", wanted, replacement(wanted, live))

    def _take_over(self, live: Obj) -> Obj:
        if not foreign_fields(live):
            return live
        metadata = {"managedFields": taken_over(live), "resourceVersion": live["metadata"]["resourceVersion"]}
        return self.patch(live, {"metadata": metadata})

    def _send(self, method: str, obj: Obj, body: Any, content_type: str = "application/json", **query: str) -> Obj:
        path = self._api.path(
            obj["apiVersion"], obj["kind"], namespace_of(obj), "" if method == "POST" else name_of(obj)
        )
        action = f"{'delete' if method == 'DELETE' else 'write'} {describe(obj)}"
        if path is None:
            raise ApiError(404, action, f"it has no kind {obj['kind']} in {obj['apiVersion']}")
        query |= {"dryRun": "All"} if self._dry_run else {}
        query |= {} if method == "DELETE" else {"fieldManager": MANAGER}
        try:
            answer = self._api.request(method, path, body, query, content_type)
        except ApiError as error:
            raise ApiError(error.status, action, error.detail) from None
        for text in self._api.last_warnings() if method != "DELETE" else ():
            cause = f"the API server warns about {describe(obj)}: {text}"
            fix = "Change what the message names, in the inventory or the manifest."
            self._findings.append(Finding("cluster", "warning", "", cause, fix, (key_of(obj),)))
        return answer
