"""certificate: one that the router cannot load, that browsers refuse, or that soon expires.

Fault, and severity:
- A file is missing or not PEM; the key does not match, or has a passphrase: error
- The certificate has expired, or is not valid yet: error
- It expires within 30 days; or its issuer in `cafile` has expired or is about to: warning
- It covers no name in the shard's `domain`: error
- It covers only some names there, or does not cover the default subdomain: warning

A live run reads a certificate that is given as `{secret: NAME}`, and a live `audit` reads that of each running router.
berth does not verify the chain up to a root.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from typing import Any, NamedTuple

from ..inventory.certificates import Certificate
from ..inventory.shards import Shard
from ..lifecycle.validity import validity
from ..model.existing import Existing
from ..model.findings import Finding, Severity, Skipped
from ..model.objects import decoded, dig
from ..model.plan import Bundle
from ..model.wording import listed
from ..model.workload import Workload
from ..placement.placer import pods_namespace
from ..render.router_secrets import default_certificate_secret, pem_blocks
from .check_input import CheckInput, Results

with suppress(ImportError):  # ansible-core requires it, but ansible-test imports each file without it
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization

_REPLACE_SECRET = (
    "Have its keeper put a valid certificate and its key there:\n"
    "  kubectl -n {0.namespace} create secret tls {0.name} --cert=FILE --key=FILE --dry-run=client -o yaml"
    " | kubectl apply -f -"
)
_NOTICE = timedelta(days=30)
_Fault = tuple[Severity, str, str, str]  # with the key of the file, the cause and the fix


def run(given: CheckInput) -> Results:
    subdomain, existing = given.wanted.settings.subdomain, given.site.existing
    yield from _check_files(given.wanted.shards, given.plan.bundles, subdomain)
    for stored in _of_running_routers(given.workloads) if given.run == "audit" else _referenced(given):
        yield from _check_stored(stored, existing, subdomain)


class _Stored(NamedTuple):
    """A certificate that lies in a Secret of the cluster."""

    namespace: str
    name: str
    where: str
    domain: str
    workloads: tuple[str, ...]


def _referenced(given: CheckInput) -> Iterator[_Stored]:
    bundles = {bundle.where: bundle for bundle in given.plan.bundles}
    for shard in given.wanted.shards:
        if shard.certificate and shard.certificate.secret and (bundle := bundles.get(shard.where)):
            keys = tuple(workload.key for workload in bundle.workloads)
            for spec in bundle.secrets:
                if (spec.source, spec.name) == ("external", shard.certificate.secret):
                    yield _Stored(spec.namespace, spec.name, f"{shard.certificate.where}.secret", shard.domain, keys)


def _of_running_routers(running: Sequence[Workload]) -> Iterator[_Stored]:
    for router in running:
        if router.is_router and (name := default_certificate_secret(router.pod)):
            yield _Stored(pods_namespace(router), name, "", "", (router.key,))


def _check_stored(stored: _Stored, existing: Existing, subdomain: str) -> Results:
    secret, label = existing.secret(stored.namespace, stored.name), f"the Secret {stored.namespace}/{stored.name}"
    texts = {
        key: decoded(value).decode("latin-1")
        for key, name in (("certfile", "tls.crt"), ("keyfile", "tls.key"))
        if (value := dig(secret, "data", name))
    }
    if "certfile" not in texts:
        yield Skipped("certificate", f"{label} {secret if isinstance(secret, str) else 'has no tls.crt'}")
        return
    # An audit does not know which domain a router is meant for.
    domains = (stored.domain, subdomain) if stored.where else ("", "")
    certificate = Certificate(stored.where, texts=texts)
    for severity, _, cause, fix in _faults(certificate, *domains, datetime.now(timezone.utc)):
        fix = fix if "domain" in fix else _REPLACE_SECRET.format(stored)
        yield Finding("certificate", severity, stored.where, f"{label} {cause}", fix, stored.workloads)


def _check_files(shards: Sequence[Shard], bundles: Sequence[Bundle], subdomain: str) -> Iterator[Finding]:
    keys = {bundle.where: tuple(workload.key for workload in bundle.workloads) for bundle in bundles}
    for shard in shards:
        given, workloads = shard.certificate, keys.get(shard.where, ())
        if given and given.texts:
            for severity, key, cause, fix in _faults(given, shard.domain, subdomain, datetime.now(timezone.utc)):
                place, path = f"{given.where}.{key}", given.paths.get(key, "")
                yield Finding("certificate", severity, place, f"{path} {cause}".strip(), fix, workloads)
        elif given and given.remote and given.paths:
            cause = "not checked: its files are on the first master, and this run did not read them"
            yield Finding("certificate", "info", given.where, cause, "Run `preflight`.", workloads, unchecked=True)


def _faults(given: Certificate, domain: str, subdomain: str, now: datetime) -> Iterator[_Fault]:
    texts = given.texts or {}
    chains = {key: _chain(texts[key]) for key in ("certfile", "cafile") if key in texts}
    for key in (key for key, chain in chains.items() if not chain):
        fix = "Give a PEM file. `openssl x509 -inform der -in FILE` converts a binary one."
        yield "error", key, "holds no readable PEM certificate", fix
    if not chains["certfile"]:
        return
    leaf = chains["certfile"][0]
    yield from _key_faults(chains["certfile"], texts.get("keyfile", texts["certfile"]), "keyfile" in texts)
    yield from _date_faults(leaf, "certfile", "error", now)
    for issuer in chains.get("cafile", ()):
        # A bundle of authorities often holds old ones that this chain never uses.
        if issuer.subject == leaf.issuer and issuer != leaf:
            yield from _date_faults(issuer, "cafile", "warning", now)
    names, wanted = _names(leaf), domain or subdomain
    if wanted and f"*.{wanted}" not in names:
        partly = any(name == wanted or name.endswith(f".{wanted}") for name in names)
        cause = f"is for {listed(names) or 'no name'}, which does not cover *.{wanted}"
        fix = f"Use a certificate for *.{wanted}, or set the shard's `domain` to the one that it serves."
        yield "error" if domain and not partly else "warning", "certfile", cause, fix


def _key_faults(chain: Sequence[x509.Certificate], text: str, is_own_file: bool) -> Iterator[_Fault]:
    key, blocks = "keyfile" if is_own_file else "certfile", pem_blocks(text, "PRIVATE KEY")
    if not blocks:
        yield "error", key, "holds no PEM private key", "Point keyfile at the certificate's key."
    elif "ENCRYPTED" in blocks[0]:
        fix = "Remove it with `openssl pkey -in KEY -out PLAIN`, and protect the file with ansible-vault."
        yield "error", key, "holds a key with a passphrase, which the router cannot enter", fix
    elif (public := _public_part(blocks[0])) is None:
        yield "error", key, "holds a private key that cannot be read", "Point keyfile at the certificate's key."
    elif public != _encoded(chain[0].public_key()):
        if any(public == _encoded(other.public_key()) for other in chain[1:]):
            cause = "does not begin with the certificate that the key belongs to"
            yield "error", "certfile", cause, "Put the server's certificate first, then its issuers."
        else:
            yield (
                "error",
                key,
                "holds a key that does not match the certificate",
                "Give the key that it was issued for.",
            )


def _date_faults(certificate: x509.Certificate, key: str, invalid: Severity, now: datetime) -> Iterator[_Fault]:
    start, end = validity(certificate)
    renew = "Put a renewed certificate there, and run `install`: only the shards that use it restart."
    if end < now:
        yield invalid, key, f"expired on {end:%Y-%m-%d}", renew
    elif start > now:
        yield invalid, key, f"is not valid before {start:%Y-%m-%d %H:%M} UTC", "Wait until then, or check the clock."
    elif end < now + _NOTICE:
        yield "warning", key, f"expires on {end:%Y-%m-%d}, within {_NOTICE.days} days", renew


def _chain(text: str) -> list[x509.Certificate]:
    try:
        chain = [x509.load_pem_x509_certificate(block.encode()) for block in pem_blocks(text, "CERTIFICATE")]
        for certificate in chain[:1]:
            # Both are parsed only when they are first read.
            certificate.public_key(), certificate.extensions
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension):
        return []
    return chain


@lru_cache(maxsize=256)
def _public_part(block: str) -> bytes | None:
    try:
        # The key is only compared, and validating one takes up to half a second.
        key = serialization.load_pem_private_key(block.encode(), None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    return _encoded(key.public_key())


def _encoded(key: Any) -> bytes:
    return bytes(key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo))


def _names(certificate: x509.Certificate) -> list[str]:
    try:
        extension = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
        names = extension.value.get_values_for_type(x509.DNSName)
    except x509.ExtensionNotFound:
        names = [str(part.value) for part in certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)]
    return [name.lower().rstrip(".") for name in names]
