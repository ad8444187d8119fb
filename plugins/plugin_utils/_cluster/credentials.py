"""A kubeconfig's user, as a TLS context and request headers that are renewed when they expire."""

from __future__ import annotations

import base64
import ssl
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import quote

from .._core.lifecycle.masking import Masker
from .._core.model.findings import Refusal
from .._core.model.libraries import missing
from .._core.model.objects import Obj, dig, mapping
from .exec_plugin import run_plugin
from .kubeconfig import LoginFailed, Target, cluster_refusal, file_content
from .oidc import oidc_token

_OWN_LOGIN = ("token", "tokenFile", "username", "client-certificate", "client-certificate-data")
_REREAD = 60  # seconds for which a token from a file is used, as in client-go


class Login(NamedTuple):
    """What a request carries to prove who sends it."""

    headers: tuple[tuple[str, str], ...]
    certificate: bytes  # with its key, as PEM; empty for none

    def __repr__(self) -> str:
        return "Login()"


class Credentials:
    """Logs in as a kubeconfig's user, and again when that login expires."""

    def __init__(self, target: Target, environ: Mapping[str, str], mask: Masker, say: Callable[[str], None]) -> None:
        self._target, self._environ, self._mask, self._say = target, environ, mask, say
        self._lock = threading.Lock()
        self._token = ""
        self._expiry: float | None = None
        self._login = self._log_in()

    def current(self) -> Login:
        """Returns the login to use, renewed if it has expired."""
        with self._lock:
            if self._expiry is not None and time.time() > self._expiry:
                self._login = self._log_in()
            return self._login

    def renew(self, refused: Login) -> bool:
        """Logs in again after the server refused this login. Says whether that gave another."""
        with self._lock:
            if self._login == refused:
                self._login = self._log_in(refused_token=self._token)
            return self._login != refused

    def tls_context(self, login: Login) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority = file_content(self._target.cluster, "certificate-authority")
        try:
            if self._target.cluster.get("insecure-skip-tls-verify"):
                context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            elif authority:
                context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
                # Go trusts any certificate that it is given, whether or not it is a root.
                context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            else:
                context.load_default_certs()
            if login.certificate:
                # OpenSSL reads a client's key from a file only.
                with tempfile.NamedTemporaryFile(buffering=0) as file:
                    file.write(login.certificate)
                    context.load_cert_chain(file.name, password="")
        except (OSError, ValueError) as error:
            cause = f"a certificate or key in the kubeconfig cannot be used: {error}"
            raise cluster_refusal(cause, "Get a new kubeconfig from the cluster.") from None
        return context

    def _log_in(self, refused_token: str = "") -> Login:
        user = self._target.user
        try:
            fields, self._expiry = self._fresh_fields(refused_token)
        except LoginFailed as failure:
            name = dig(user, "exec", "command") or dig(user, "auth-provider", "name")
            cause = self._mask(f"the kubeconfig's credential plugin {name} failed: {failure}")
            raise cluster_refusal(
                cause, "Log in to the cluster again, and check that `kubectl version` works."
            ) from None
        user = user | fields
        self._token = str(user.get("token") or "").strip()
        self._mask.add(self._token)
        headers = (*_authorization(self._token, user), *_impersonation(user))
        if not all(value.isprintable() for _, value in headers) or not self._token.isascii():
            cause = "the token, or a name to impersonate, holds characters that it cannot have"
            raise cluster_refusal(cause, "Log in to the cluster again.")
        certificate = file_content(user, "client-certificate")
        return Login(
            tuple((name, value.encode().decode("latin-1")) for name, value in headers),
            certificate and certificate + b"\n" + file_content(user, "client-key"),
        )

    def _fresh_fields(self, refused_token: str) -> tuple[Obj, float | None]:
        """Returns the fields of the user that change over time, and when to ask for them again."""
        user = self._target.user
        if user.get("tokenFile"):
            return {"token": self._token_from_file()}, time.time() + _REREAD
        if user.get("exec") and not any(map(user.get, _OWN_LOGIN)):
            return run_plugin(self._target, self._environ, lambda text: self._say(self._mask(text)))
        if user.get("token") or not user.get("auth-provider"):
            return {}, None
        if dig(user, "auth-provider", "name") != "oidc" or not self._target.user_file:
            return {"token": _token_of_legacy_provider(user)}, None
        token, expiry = oidc_token(self._target.user_file, self._target.user_name, self._environ, refused_token)
        return {"token": token}, expiry

    def _token_from_file(self) -> str:
        """Reads the user's `tokenFile`. The file beats `token`, which stands in while the file cannot be read."""
        fallback = self._token or str(self._target.user.get("token") or "")
        try:
            return file_content(self._target.user, "tokenFile").decode(errors="replace").strip() or fallback
        except Refusal:
            if not fallback:
                raise
            return fallback


def _authorization(token: str, user: Obj) -> Iterator[tuple[str, str]]:
    if token:
        yield "Authorization", f"Bearer {token}"
    elif user.get("username"):
        yield (
            "Authorization",
            "Basic " + base64.b64encode(f"{user['username']}:{user.get('password', '')}".encode()).decode(),
        )


def _impersonation(user: Obj) -> Iterator[tuple[str, str]]:
    if not user.get("as"):
        if any(map(user.get, ("as-uid", "as-groups", "as-user-extra"))):
            cause = "berth is told to impersonate groups, but no user"
            raise cluster_refusal(cause, "Set `as` in the kubeconfig, or K8S_AUTH_IMPERSONATE_USER.")
        return
    lists = {"User": user["as"], "Uid": user.get("as-uid"), "Group": user.get("as-groups")}
    lists |= {f"Extra-{quote(str(key), safe='')}": values for key, values in mapping(user, "as-user-extra").items()}
    for name, values in lists.items():
        yield from (
            (f"Impersonate-{name}", str(one)) for one in (values if isinstance(values, list) else [values]) if one
        )


def _token_of_legacy_provider(user: Obj) -> str:
    """Returns the token of an old auth provider.

    Providers such as `gcp`, which kubectl dropped in 1.26, are left to the `kubernetes` library.
    """
    try:
        from kubernetes.config.kube_config import KubeConfigLoader
    except ImportError:
        raise cluster_refusal(*missing("kubernetes")) from None
    config = {
        "clusters": [{"name": "berth", "cluster": {}}],
        "users": [{"name": "berth", "user": user}],
        "contexts": [{"name": "berth", "context": {"cluster": "berth", "user": "berth"}}],
    }
    result = SimpleNamespace(api_key={})
    try:
        with tempfile.TemporaryDirectory() as folder:
            KubeConfigLoader(config, "berth", temp_file_path=folder).load_and_set(result)
    except Exception as error:  # noqa: BLE001 - the library passes on whatever a provider's failure raises
        raise LoginFailed(str(error)[:300]) from None
    return str(next(iter(result.api_key.values()), "")).removeprefix("Bearer ")
