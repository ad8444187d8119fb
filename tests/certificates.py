"""Certificate files for inventories."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def write_certificate(folder, name="router", host="*.apps.example.com", days=(-1, 365), passphrase=None):
    """The value of a shard's `certificate`. `days` are its first and last day, from today."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host)])
    start, end = (now + timedelta(days=day) for day in days)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number(), start, end)
    named = x509.IPAddress(ip_address(host)) if host[0].isdigit() else x509.DNSName(host)
    certificate = builder.add_extension(x509.SubjectAlternativeName([named]), False)
    lock = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
    paths = {"certfile": Path(folder, f"{name}.crt"), "keyfile": Path(folder, f"{name}.key")}
    paths["certfile"].write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))
    paths["keyfile"].write_bytes(key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, lock))
    return {field: str(path) for field, path in paths.items()}
