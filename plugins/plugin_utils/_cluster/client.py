"""The Kubernetes API as plain JSON.

What the client does on each answer:
- 429 or 5xx: tries 7 times, with pauses that double from 0.2 s, or as `Retry-After` says up to 10 s
- 410, an expired continue token: starts the list again; the third attempt is unpaged
- 409 on a write: reads the object again; 8 attempts
- no answer to the first request: stops at once
- no answer later: waits up to 120 s for the server to come back healthy, then goes on
"""

from __future__ import annotations

import importlib.util
import json
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from .._core.lifecycle.masking import Masker
from .._core.model.findings import Finding, Refusal
from .._core.model.libraries import missing
from .._core.model.objects import Obj, dig, entries, name_of, namespace_of
from .kubeconfig import cluster_refusal, find_target
from .proxies import CONNECTIONS
from .transport import UNKNOWN_FIELD, Transport

_T = TypeVar("_T")
_R = TypeVar("_R")
_PAGE = 500
_JSON = "application/json"
_METADATA_ONLY = f"{_JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{_JSON}"
# These groups show objects of other groups again, or store nothing.
_MIRRORS = ("extensions", "events.k8s.io", "metrics.k8s.io", "authorization.openshift.io", "project.openshift.io")
_FIXES = {
    401: "Log in to the cluster again, or give berth a kubeconfig with valid credentials.",
    403: "Grant the account this permission, or change what the cluster's policy objects to.",
    400: "Correct the field that the message names, in the inventory or the manifest.",
    422: "Correct the field that the message names, in the inventory or the manifest.",
}


class ApiError(Refusal):
    """The API server answered a request with an error status."""

    def __init__(self, status: int, action: str, detail: str) -> None:
        fix = _FIXES.get(status, "Check the cluster's health and run again; the next run completes this one.")
        if status == 422 and "field is immutable" in detail:
            fix = "Give the field its old value, or delete the object so that the next run makes it anew."
        super().__init__(
            Finding("cluster", "error", "", f"the API server refused to {action} ({status}): {detail}", fix)
        )
        self.status = status
        self.detail = detail


@contextmanager
def suppress_status(*statuses: int) -> Iterator[None]:
    """Like `contextlib.suppress`, for the ApiErrors with these statuses."""
    try:
        yield
    except ApiError as error:
        if error.status not in statuses:
            raise


class Resource(NamedTuple):
    """How the API server serves one kind."""

    plural: str
    namespaced: bool
    verbs: tuple[str, ...]


class Api:
    """A client of one API server."""

    def __init__(self, transport: Transport, mask: Masker) -> None:
        self.server = transport.server
        self.mask = mask
        self._transport = transport
        self._last_write = threading.local()
        self._resources: dict[str, dict[str, Resource]] = {}
        self.version = str(self.request("GET", "/version").get("gitVersion"))
        version = re.match(r"v1\.(\d+)", self.version)
        if not version:
            raise cluster_refusal(f"{self.server} is not a Kubernetes API server", "Check the kubeconfig's server.")
        self.minor = int(version[1])

    def guard_writes(self, guard: Callable[[], None] | None) -> None:
        """Has `guard` called before every attempt to write, repeated ones too."""
        self._transport.before_write = guard

    def check_guard(self) -> None:
        """Calls the guard, which raises Refusal when the run may no longer write."""
        if self._transport.before_write:
            self._transport.before_write()

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: Mapping[str, str] | None = None,
        content_type: str = _JSON,
        accept: str = _JSON,
    ) -> Obj:
        """Sends a request, and returns the object that the server answers with. Raises ApiError or Refusal."""
        answer = _parsed(self.raw(method, path, body, query, {"Content-Type": content_type, "Accept": accept}))
        if answer is None:
            cause = f"{self.server} did not answer {method} {path} with a Kubernetes object"
            raise cluster_refusal(cause, "Check the kubeconfig's server, and any proxy in front of it.")
        return answer

    def raw(
        self, method: str, path: str, body: Any, query: Mapping[str, str] | None, headers: Mapping[str, str]
    ) -> bytes:
        """Sends a request, and returns the body of the answer. Raises ApiError."""
        target = f"{path}?{urlencode(query)}" if query else path
        status, data, warnings = self._transport.send(method, target, body, headers)
        if method != "GET":
            self._last_write.warnings = warnings
        if status < 300:
            return data
        message = dig(_parsed(data), "message") or data[:2000].decode(errors="replace")
        detail = " ".join(self.mask(str(message)).split())
        # The server quotes whole structures, env values and all, before it says what is wrong with them.
        detail = re.sub(r"Invalid value: [\w.&\[\]]*\{.*\}: ", "Invalid value: ", detail)
        if status == 500 and UNKNOWN_FIELD in detail:
            status = 422
        raise ApiError(status, f"{method} {path}", detail[:800])

    def last_warnings(self) -> tuple[str, ...]:
        """Returns the server's Warning headers for this thread's last write."""
        return getattr(self._last_write, "warnings", ())

    def get(self, path: str | None) -> Obj | None:
        """Returns the object at a path, or None if there is none."""
        with suppress_status(404):
            return self.request("GET", path) if path else None
        return None

    def find(self, obj: Obj) -> Obj | None:
        """Returns the live version of an object."""
        return self.get(self.path(obj["apiVersion"], obj["kind"], namespace_of(obj), name_of(obj)))

    def items(
        self, api_version: str, kind: str, namespace: str = "", metadata_only: bool = False, **selectors: str
    ) -> list[Obj]:
        """Returns every object of a kind; none if the server does not have the kind."""
        path = self.path(api_version, kind, namespace)
        if path is None:
            return []
        found: list[Obj] = []
        token, expiries = "", 0
        while True:
            # On a list that keeps expiring, the last attempt asks for everything at once.
            query = {**selectors, "limit": str(_PAGE if expiries < 2 else 0), **({"continue": token} if token else {})}
            try:
                page = self.request("GET", path, query=query, accept=_METADATA_ONLY if metadata_only else _JSON)
            except ApiError as error:
                if error.status != 410 or expiries >= 2:
                    raise
                found, token, expiries = [], "", expiries + 1
                continue
            for item in entries(page, "items"):
                item["apiVersion"], item["kind"] = api_version, kind
                found.append(item)
            token = dig(page, "metadata", "continue")
            if not token:
                return found

    def resources(self, api_version: str, fresh: bool = False) -> dict[str, Resource]:
        """Returns the kinds that the server has in an API version."""
        if fresh or api_version not in self._resources:
            self._resources[api_version] = {
                found["kind"]: Resource(found["name"], found["namespaced"], tuple(found.get("verbs") or ()))
                for found in entries(self.get(_root(api_version)), "resources")
                if "/" not in found["name"]
            }
        return self._resources[api_version]

    def served_kinds(self) -> tuple[list[tuple[str, str]], bool]:
        """Returns each kind that can be listed and deleted, and whether every API group answered."""

        def kinds_of(api_version: str) -> list[tuple[str, str]] | None:
            try:
                found = self.resources(api_version).items()
            except ApiError:
                return None
            return [(api_version, kind) for kind, resource in found if {"list", "delete"} <= set(resource.verbs)]

        groups = [group for group in entries(self.get("/apis"), "groups") if group["name"] not in _MIRRORS]
        # A group lists its preferred version first, and a kind may be in a later one only.
        versions = ["v1", *(version["groupVersion"] for group in groups for version in entries(group, "versions"))]
        answers = self.each(kinds_of, versions)
        kinds: dict[tuple[str, str], tuple[str, str]] = {}
        for api_version, kind in (pair for answer in answers for pair in answer or ()):
            kinds.setdefault((api_version.rpartition("/")[0], kind), (api_version, kind))
        return list(kinds.values()), None not in answers

    def path(self, api_version: str, kind: str, namespace: str = "", name: str = "") -> str | None:
        """Returns the URL path of an object or a list, or None if the server does not have the kind."""
        resource = self.resources(api_version).get(kind)
        if resource is None:
            return None
        scope = ["namespaces", namespace] if namespace and resource.namespaced else []
        parts = [*scope, resource.plural, *([name] if name else [])]
        return "/".join([_root(api_version), *(quote(part, safe=":") for part in parts)])

    def each(self, work: Callable[[_T], _R], items: Iterable[_T]) -> list[_R]:
        """Calls `work` on the items concurrently, and returns the results in order.

        The first failure cancels what has not started.
        """
        items = list(items)
        if len(items) < 2:
            return [work(item) for item in items]
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            return list(pool.map(work, items))


def connect(
    kubeconfig: str | None,
    context: str | None,
    environ: Mapping[str, str],
    announce: Callable[[str], None] | None = None,
) -> Api:
    """Connects to the cluster that the kubeconfig or the environment names.

    `announce` gets what the user should see at once: the cluster's address, and a login plugin's prompts.
    """
    if not importlib.util.find_spec("urllib3"):
        raise cluster_refusal(*missing("urllib3"))
    target = find_target(kubeconfig, context, environ)
    if announce:
        announce(f"cluster: {target.server}, {f'context {target.context}' if target.context else 'no context'}")
    mask = Masker()
    transport = Transport(target, environ, mask, announce or (lambda text: print(text, file=sys.stderr, flush=True)))
    return Api(transport, mask)


def _root(api_version: str) -> str:
    return f"/apis/{quote(api_version)}" if "/" in api_version else f"/api/{quote(api_version)}"


def _parsed(data: bytes) -> Obj | None:
    try:
        answer = json.loads(data)
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None
