"""A shard's certificate and stats password."""

from __future__ import annotations

import hashlib
import re

from ..inventory.shards import Shard
from ..model.objects import Obj, dig, entries
from ..model.plan import SecretSpec
from .places import named
from .secrets import secret_reference

TLS_KEYS = ("tls.crt", "tls.key")
_TLS = "kubernetes.io/tls"
_BLOCK = re.compile(r"-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \1-----", re.S)


def pem_blocks(text: str, kind: str) -> list[str]:
    """Returns the PEM blocks whose label ends in `kind`, free of notes, blank lines and odd line ends."""
    return [
        "\n".join((f"-----BEGIN {label}-----", *body.split(), f"-----END {label}-----\n"))
        for label, body in _BLOCK.findall(text)
        if label.endswith(kind)
    ]


def tls_data(texts: dict[str, str]) -> dict[str, bytes]:
    """Returns the `tls.crt` and `tls.key` of a Secret, from the texts of the user's files."""
    chain = dict.fromkeys(pem_blocks(texts["certfile"] + "\n" + texts.get("cafile", ""), "CERTIFICATE"))
    keys = pem_blocks(texts.get("keyfile", texts["certfile"]), "PRIVATE KEY")
    return {"tls.crt": "".join(chain).encode(), "tls.key": "".join(keys[:1]).encode()}


def certificate_secret(shard: Shard, namespace: str, domain: str) -> SecretSpec:
    given, name = shard.certificate, f"{shard.name}-certs"
    if given and given.secret:
        return SecretSpec(namespace, given.secret, "external", TLS_KEYS, _TLS)
    if given:
        return SecretSpec(namespace, name, "given", TLS_KEYS, _TLS, tls_data(dict(given.texts)) if given.texts else {})
    service = f"{shard.name}.{shard.namespace}.svc"
    hosts = (f"*.{domain}", domain) if domain else (service, f"{service}.cluster.local")
    return SecretSpec(namespace, name, "certificate", TLS_KEYS, _TLS, hosts=hosts)


def default_certificate_secret(pod: Obj) -> str:
    """Returns the name of the Secret that a router's pod mounts as its default certificate, or empty text."""
    for container in entries(pod, "containers"):
        settings = (named(container, "env", f"DEFAULT_CERTIFICATE_{suffix}") for suffix in ("PATH", "DIR"))
        for path in (str(setting["value"]) for setting in settings if setting and setting.get("value")):
            for mount in entries(container, "volumeMounts"):
                if f"{path}/".startswith(f"{str(mount.get('mountPath')).rstrip('/')}/"):
                    return str(dig(named(pod, "volumes", str(mount.get("name"))), "secret", "secretName") or "")
    return ""


def fingerprint(shard: Shard, secret: SecretSpec) -> str:
    """Returns a digest of the certificate's public part.

    A remote certificate has none, since `plan` and `install` must render the same.
    """
    if not secret.data or (shard.certificate and shard.certificate.remote):
        return ""
    return hashlib.sha256(secret.data["tls.crt"]).hexdigest()[:16]


def stats_secret(shard: Shard, container: Obj) -> SecretSpec:
    """Returns the Secret with the stats credentials. A password that an edit wrote into the container moves there."""
    name, password = f"{shard.name}-stats", shard.stats_password
    entry = named(container, "env", "STATS_PASSWORD")
    if entry and entry.get("value"):
        password = str(entry.pop("value"))
        entry["valueFrom"] = secret_reference(name, "password")
    user = (named(container, "env", "STATS_USERNAME") or {}).get("value") or shard.stats_user
    data = {"username": str(user).encode(), **({"password": password.encode()} if password else {})}
    return SecretSpec(shard.namespace, name, "given" if password else "password", ("username", "password"), data=data)
