"""A kubeconfig's user, as a TLS context and request headers."""

from __future__ import annotations

import base64
import ssl
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

from .._core.lifecycle.masking import Masker, decoded
from .._core.model.objects import Obj, dig
from .kubeconfig import Target, cluster_refusal


class Credentials:
    def __init__(self, target: Target, mask: Masker) -> None:
        self._target = target
        self._mask = mask
        self._lock = threading.Lock()
        self._user = self._resolve()
        self.headers = self._headers()

    def renew(self, refused: dict[str, str]) -> bool:
        """Asks for a new token after the server refused these headers. Says whether there is one."""
        with self._lock:
            if self.headers == refused:
                self._user = self._resolve()
                self.headers = self._headers()
            return self.headers != refused

    def tls_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority = _content(self._target.cluster, "certificate-authority")
        certificate, key = _content(self._user, "client-certificate"), _content(self._user, "client-key")
        try:
            if self._target.cluster.get("insecure-skip-tls-verify"):
                context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            elif authority:
                context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
                # Go trusts any certificate that it is given, whether or not it is a root.
                context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            else:
                context.load_default_certs()
            if certificate:
                # OpenSSL reads a client's key from a file only.
                with tempfile.NamedTemporaryFile(buffering=0) as file:
                    file.write(certificate + b"\n" + key)
                    context.load_cert_chain(file.name, password="")
        except (OSError, ValueError) as error:
            cause = f"a certificate or key in the kubeconfig cannot be used: {error}"
            raise cluster_refusal(cause, "Get a new kubeconfig from the cluster.") from None
        return context

    def _headers(self) -> dict[str, str]:
        user, headers = self._user, {}
        token = str(user.get("token") or _content(user, "tokenFile").decode(errors="replace")).strip()
        if token:
            if not (token.isascii() and token.isprintable()):
                raise cluster_refusal("the token holds characters that no token has", "Log in to the cluster again.")
            self._mask.add(token)
            headers["Authorization"] = f"Bearer {token}"
        elif user.get("username"):
            pair = f"{user['username']}:{user.get('password', '')}"
            headers["Authorization"] = "Basic " + base64.b64encode(pair.encode()).decode()
        if user.get("as"):
            headers["Impersonate-User"] = str(user["as"])
        return headers

    def _resolve(self) -> Obj:
        user = self._target.user
        if user.get("token") or not (user.get("exec") or user.get("auth-provider")):
            return user
        try:
            return user | (self._from_command() if user.get("exec") else self._from_provider())
        except Exception as error:  # noqa: BLE001 - the library passes on whatever a plugin's failure raises
            name = dig(user, "exec", "command") or dig(user, "auth-provider", "name")
            cause = self._mask(f"the kubeconfig's credential plugin {name} failed: {str(error)[:300]}")
            raise cluster_refusal(cause, "Log in to the cluster again, and check that the plugin runs.") from None

    def _from_command(self) -> Obj:
        from kubernetes.config.exec_provider import ExecProvider
        from kubernetes.config.kube_config import ConfigNode

        provider = ExecProvider(ConfigNode("exec", self._target.user["exec"]), None)
        if self._target.user["exec"].get("provideClusterInfo"):
            provider.cluster = ConfigNode("cluster", self._target.cluster)
        status = provider.run()
        pems = {"client-certificate-data": "clientCertificateData", "client-key-data": "clientKeyData"}
        found = {key: base64.b64encode(status[name].encode()).decode() for key, name in pems.items() if name in status}
        return {"token": status.get("token"), **found}

    def _from_provider(self) -> Obj:
        from kubernetes.config.kube_config import KubeConfigLoader

        config = {
            "clusters": [{"name": "berth", "cluster": {}}],
            "users": [{"name": "berth", "user": self._target.user}],
            "contexts": [{"name": "berth", "context": {"cluster": "berth", "user": "berth"}}],
        }
        result = SimpleNamespace(api_key={})
        with tempfile.TemporaryDirectory() as folder:
            KubeConfigLoader(config, "berth", temp_file_path=folder).load_and_set(result)
        return {"token": next(iter(result.api_key.values()), "").removeprefix("Bearer ")}


def _content(section: Obj, key: str) -> bytes:
    if section.get(f"{key}-data"):
        return decoded(str(section[f"{key}-data"]))
    try:
        return Path(section[key]).read_bytes() if section.get(key) else b""
    except OSError as error:
        cause = f"the {key} file {section[key]} cannot be read: {error.strerror}"
        raise cluster_refusal(cause, "Correct the path in the kubeconfig or in K8S_AUTH_*.") from None
