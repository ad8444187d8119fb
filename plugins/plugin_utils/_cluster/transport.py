"""HTTP requests to one API server, with timeouts and bounded retries."""

from __future__ import annotations

import json
import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from .._core.lifecycle.masking import Masker
from .credentials import Credentials, Login
from .kubeconfig import Target, cluster_refusal
from .proxies import pool_for, proxy_for

with suppress(ImportError):  # `connect` says how to install it
    import urllib3
    from urllib3._collections import HTTPHeaderDict  # public from urllib3 2 on

_PATIENCE = 65  # seconds for an answer; the server ends a request itself after 60
_FIRST_PATIENCE = 10
_OUTAGE = 120.0  # seconds for which a server that has answered before may be away
_ATTEMPTS = 7
_HANGS = 3  # times that one request may go unanswered by a server that says it is healthy
# Server-side apply answers 500 to a manifest with an unknown field, and will do so again.
UNKNOWN_FIELD = "failed to create typed patch object"


class Response(NamedTuple):
    status: int
    body: bytes
    warnings: tuple[str, ...] = ()


class Transport:
    """Sends requests to one API server, and repeats those that may succeed on another try."""

    def __init__(self, target: Target, environ: Mapping[str, str], mask: Masker, say: Callable[[str], None]) -> None:
        self._url, self.server = target.url, target.server
        self._mask = mask
        self._cluster, self._environ = target.cluster, environ
        self.before_write: Callable[[], None] | None = None  # raises when this run may no longer write
        self._credentials = Credentials(target, environ, mask, say)
        self._pool_lock = threading.Lock()
        self._answered = False
        self._away_since: float | None = None
        try:
            mask.add(urlsplit(proxy_for(self._url, target.cluster, environ)).password or "")
            login = self._credentials.current()
            self._certificate, self._pool = login.certificate, self._new_pool(login)
        except (ValueError, ImportError, urllib3.exceptions.HTTPError):
            cause = "the address of the API server or of its proxy cannot be used"
            raise cluster_refusal(cause, "Write it as https://HOST:PORT. A SOCKS proxy needs PySocks.") from None

    def send(self, method: str, path: str, body: Any, headers: Mapping[str, str]) -> Response:
        data = None if body is None else _encoded(body)
        attempt, losses, hangs, renewed = 0, 0, 0, False
        while True:
            login = self._credentials.current()
            try:
                if self._away_since is not None:
                    self._confirm_return(login)
                if self.before_write and method != "GET":
                    self.before_write()
                patience = _PATIENCE if self._answered else _FIRST_PATIENCE
                response = self._open(method, path, login, headers, body=data, patience=patience)
            except (urllib3.exceptions.HTTPError, OSError) as error:
                losses += 1
                # A server that is starting accepts connections long before it answers them.
                hangs += self._away_since is None and isinstance(error, urllib3.exceptions.ReadTimeoutError)
                self._bear_with(error, losses, hangs)
                continue
            self._answered = True
            if response.status == 401 and not renewed and self._credentials.renew(login):
                renewed = True
                continue
            attempt += 1
            busy = response.status == 429 or (response.status >= 500 and UNKNOWN_FIELD.encode() not in response.data)
            if not busy or attempt >= _ATTEMPTS:
                return Response(response.status, response.data, _warnings(response.headers.get("Warning", "")))
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(int(asked), 10) if asked.isdigit() else 0.1 * 2**attempt)

    def _confirm_return(self, login: Login) -> None:
        """Checks that a server that was away is ready again.

        A server that is still starting answers 403 and 404 where it later will not.
        """
        health = self._open("GET", "/healthz", login, {}, patience=_FIRST_PATIENCE)
        starting = health.status >= 500 or health.status == 403
        if starting and time.monotonic() - (self._away_since or 0) < _OUTAGE / 2:
            raise ConnectionError("it is still starting")
        self._away_since = None

    def _bear_with(self, error: Exception, attempt: int, hangs: int) -> None:
        """Waits for another attempt, or gives up. All threads share one clock for an outage."""
        reason = self._mask(str(error.__cause__ or error))
        if "CERTIFICATE_VERIFY_FAILED" in reason and not self._answered:
            cause = f"the certificate of the API server at {self.server} is not trusted: {reason}"
            raise cluster_refusal(cause, "Give the kubeconfig the cluster's certificate-authority.") from None
        if not self._answered:
            cause = f"the API server at {self.server} cannot be reached: {reason}"
            raise cluster_refusal(cause, "Check the address, the network and `berth_context`.") from None
        self._away_since = since = self._away_since or time.monotonic()
        if time.monotonic() - since > _OUTAGE or attempt > _OUTAGE or hangs >= _HANGS:
            cause = f"the API server at {self.server} stopped answering: {reason}"
            raise cluster_refusal(cause, "Run again when it is back; the next run completes this one.") from None
        time.sleep(min(0.1 * attempt, 1))

    def _pool_of(self, login: Login) -> urllib3.PoolManager:
        """Returns the connections for a login.

        A client certificate belongs to a connection, so a new one needs new connections.
        """
        with self._pool_lock:
            if login.certificate != self._certificate:
                self._certificate, self._pool = login.certificate, self._new_pool(login)
            return self._pool

    def _new_pool(self, login: Login) -> urllib3.PoolManager:
        return pool_for(self._url, self._cluster, self._environ, self._credentials.tls_context(login))

    def _open(self, method: str, path: str, login: Login, headers: Mapping[str, str], **options: Any) -> Any:
        whole = HTTPHeaderDict({"User-Agent": "berth", "Accept-Encoding": "gzip", **headers})
        for name, value in login.headers:
            whole.add(name, value)
        timeout = urllib3.Timeout(connect=5, read=options.pop("patience"))
        return self._pool_of(login).urlopen(
            method, self._url + path, headers=whole, timeout=timeout, retries=False, redirect=False, **options
        )


def _encoded(body: Any) -> bytes:
    """Writes JSON without surrogate pairs: the server reads an apply as YAML, which has none."""
    text = json.dumps(body, separators=(",", ":"), default=str, ensure_ascii=False)
    text = re.sub(r"[\ud800-\udfff]", "\ufffd", text)
    return re.sub(r"[\x7f-\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def _warnings(header: str) -> tuple[str, ...]:
    texts = re.findall(r'299 \S+ "((?:[^"\\]|\\.)*)"', header.encode("latin-1", "replace").decode(errors="replace"))
    return tuple(re.sub(r"\\(.)", r"\1", text) for text in texts)
