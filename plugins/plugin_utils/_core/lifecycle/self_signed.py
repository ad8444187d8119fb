"""The certificate of a shard that was given none."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from .validity import validity

with suppress(ImportError):  # ansible-core requires it, but ansible-test imports each file without it
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.x509.oid import ExtendedKeyUsageOID

_LIFETIME = timedelta(days=3650)
_RENEWAL = timedelta(days=30)
_LONGEST_COMMON_NAME = 64


def new_pair(hosts: Sequence[str]) -> tuple[bytes, bytes]:
    """Returns a certificate and its key, as PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, hosts[0][:_LONGEST_COMMON_NAME])])
    start = datetime.now(timezone.utc) - timedelta(hours=1)  # clocks differ
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), start, start + _LIFETIME)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(host) for host in hosts]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, layout = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    return certificate.public_bytes(pem), key.private_bytes(pem, layout, serialization.NoEncryption())


def still_serves(pem: bytes, hosts: Sequence[str]) -> bool:
    """Tells whether a certificate covers these hosts and is not yet due for renewal."""
    try:
        certificate = x509.load_pem_x509_certificate(pem)
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (ValueError, x509.ExtensionNotFound):
        return False
    covered = set(hosts) <= set(names.get_values_for_type(x509.DNSName))
    return covered and validity(certificate)[1] > datetime.now(timezone.utc) + _RENEWAL


def is_self_signed(pem: bytes) -> bool:
    """Tells whether a certificate is its own issuer.

    What is no certificate at all counts too, since nothing is lost with it.
    """
    try:
        certificate = x509.load_pem_x509_certificate(pem)
    except ValueError:
        return True
    return certificate.issuer == certificate.subject
