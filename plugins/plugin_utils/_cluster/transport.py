"""HTTP requests to one API server, with timeouts and bounded retries."""

from __future__ import annotations

import ipaddress
import json
import re
import time
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import urllib3

from .._core.lifecycle.masking import Masker
from .credentials import Credentials
from .kubeconfig import Target, cluster_refusal

CONNECTIONS = 8
_TIMEOUT = urllib3.Timeout(connect=5, read=65)  # the server ends a request itself after 60 s
_FIRST_TIMEOUT = urllib3.Timeout(connect=5, read=10)
_OUTAGE = 120.0  # seconds for which a server that has answered before may be away
_ATTEMPTS = 7
_HANGS = 3  # times that one request may go unanswered by a server that says it is healthy
# Server-side apply answers 500 to a manifest with an unknown field, and will do so again.
_FINAL = b"failed to create typed patch object"


class Answer(NamedTuple):
    status: int
    body: bytes
    warnings: tuple[str, ...] = ()


class Transport:
    def __init__(self, target: Target, environ: Mapping[str, str], mask: Masker) -> None:
        server = str(target.cluster["server"]).rstrip("/")
        self._url = server if "://" in server else f"https://{server}"
        self._mask = mask
        self._credentials = Credentials(target, mask)
        self._answered = False
        self._away_since: float | None = None
        try:
            parts = urlsplit(self._url)
            self.server = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
            self._pool = self._pool_for(target, environ, parts.scheme, parts.hostname or "")
        except (ValueError, ImportError, urllib3.exceptions.HTTPError):
            cause = "the address of the API server or of its proxy cannot be used"
            raise cluster_refusal(cause, "Write it as https://HOST:PORT. A SOCKS proxy needs PySocks.") from None

    def close(self) -> None:
        self._pool.clear()

    def send(self, method: str, path: str, body: Any, headers: Mapping[str, str]) -> Answer:
        data = None if body is None else _encoded(body)
        attempt, losses, hangs, renewed = 0, 0, 0, False
        while True:
            identity = self._credentials.headers
            try:
                if self._away_since is not None:
                    self._confirm_return()
                response = self._pool.urlopen(
                    method,
                    self._url + path,
                    body=data,
                    headers={"User-Agent": "berth", "Accept-Encoding": "gzip", **headers, **identity},
                    timeout=_TIMEOUT if self._answered else _FIRST_TIMEOUT,
                    retries=False,
                    redirect=False,
                )
            except (urllib3.exceptions.HTTPError, OSError) as error:
                losses += 1
                # A server that is starting accepts connections long before it answers them.
                hangs += self._away_since is None and isinstance(error, urllib3.exceptions.ReadTimeoutError)
                self._bear_with(error, losses, hangs)
                continue
            self._answered = True
            if response.status == 401 and not renewed and self._credentials.renew(identity):
                renewed = True
                continue
            attempt += 1
            busy = response.status == 429 or (response.status >= 500 and _FINAL not in response.data)
            if not busy or attempt >= _ATTEMPTS:
                return Answer(response.status, response.data, _warnings(response.headers.get("Warning", "")))
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(int(asked), 10) if asked.isdigit() else 0.1 * 2**attempt)

    def _confirm_return(self) -> None:
        """A server that is still starting answers 403 and 404 where it later will not."""
        health = self._pool.urlopen(
            "GET", f"{self._url}/healthz", headers=self._credentials.headers, timeout=_FIRST_TIMEOUT, retries=False
        )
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

    def _pool_for(self, target: Target, environ: Mapping[str, str], scheme: str, host: str) -> urllib3.PoolManager:
        options: dict[str, Any] = {"maxsize": CONNECTIONS, "block": True}
        if scheme == "https":
            context = self._credentials.tls_context()
            options |= {"ssl_context": context, "cert_reqs": context.verify_mode}
            if name := target.cluster.get("tls-server-name"):
                options["server_hostname"] = name
        proxy = str(target.cluster.get("proxy-url") or environ.get(f"{scheme.upper()}_PROXY") or "")
        proxy = proxy or environ.get(f"{scheme}_proxy", "")
        direct = environ.get("K8S_AUTH_NO_PROXY", "")
        if not target.cluster.get("proxy-url"):
            direct += f",localhost,127.0.0.0/8,::1,{environ.get('NO_PROXY') or environ.get('no_proxy', '')}"
        if not proxy or any(_covers(entry.strip(), host) for entry in direct.split(",") if entry.strip()):
            return urllib3.PoolManager(**options)
        if proxy.startswith("socks"):
            from urllib3.contrib.socks import SOCKSProxyManager

            return SOCKSProxyManager(proxy, **options)
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        parts = urlsplit(proxy)
        if parts.username:
            self._mask.add(parts.password or "")
            login = unquote(f"{parts.username}:{parts.password or ''}")
            options["proxy_headers"] = urllib3.make_headers(proxy_basic_auth=login)
        return urllib3.ProxyManager(proxy, **options)


def _encoded(body: Any) -> bytes:
    """Writes JSON without surrogate pairs: the server reads an apply as YAML, which has none."""
    text = json.dumps(body, separators=(",", ":"), default=str, ensure_ascii=False)
    text = re.sub(r"[\ud800-\udfff]", "\ufffd", text)
    return re.sub(r"[\x7f-\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def _warnings(header: str) -> tuple[str, ...]:
    texts = re.findall(r'299 \S+ "((?:[^"\\]|\\.)*)"', header.encode("latin-1", "replace").decode(errors="replace"))
    return tuple(re.sub(r"\\(.)", r"\1", text) for text in texts)


def _covers(entry: str, host: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        domain = entry.partition(":")[0].lstrip("*.")
        return entry == "*" or host == domain or host.endswith(f".{domain}")
