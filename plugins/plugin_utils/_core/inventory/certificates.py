"""A shard's certificate, as the inventory names it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..model.findings import Finding
from ..reading import limits, values
from ..reading.fields import Fields
from ..reading.files import FileProblem, Files, decode

FILE_KEYS = ("certfile", "keyfile", "cafile")
CERTIFICATE_KEYS = (*FILE_KEYS, "secret")
SERVICE_CA, NO_CA = "service", "none"
# The content of each file on the first master, or why it could not be read.
RemoteFiles = Mapping[str, bytes | str]


class Certificate(NamedTuple):
    """Where a shard's certificate comes from, with its files' texts once they are read."""

    where: str
    secret: str = ""  # the name of a Secret that someone else keeps
    paths: Mapping[str, str] = {}  # by FILE_KEYS, as written
    texts: Mapping[str, str] | None = None  # None: not read
    remote: bool = False

    def __repr__(self) -> str:
        return f"Certificate({self.where})"


class CertificateReader(NamedTuple):
    """Reads the certificate files that an inventory names."""

    files: Files
    from_remote: bool
    remote_files: RemoteFiles | None  # None: this run has no connection to the master

    def read(self, holder: Fields, key: str) -> Certificate | None:
        """Reads the certificate under `key`, or under its plural."""
        plural = f"{key}s"
        if holder.has(plural):
            used = "it is used" if not holder.given.get(key) else f"{key} is used instead"
            holder.report(plural, f"this is an old spelling of {key}; {used}", f"Rename it to {key}.", "warning")
            key = key if holder.given.get(key) else plural
        entry = holder.child(key, holder.given[key]) if holder.has(key) else None
        if entry is None or not any(map(entry.has, entry.given)):
            return None
        entry.reject_unknown(CERTIFICATE_KEYS)
        if entry.has("secret"):
            if any(map(entry.has, FILE_KEYS)):
                entry.report("secret", "it stands beside certificate files", "Give the Secret or the files, not both.")
            return Certificate(entry.where, entry.get("secret", values.dns_name, "unusable"))
        entry.require("certfile", values.text, "", "files/router.crt")
        paths = {name: path for name in FILE_KEYS if (path := entry.get(name, values.text, ""))}
        for name in [name for name, path in paths.items() if "-----BEGIN" in path]:
            entry.report(name, "it holds PEM text, but a file's path belongs here", "Put the text in a file.")
        if entry.faulty:
            return Certificate(entry.where)
        if self.from_remote and self.remote_files is None:
            return Certificate(entry.where, paths=paths, remote=True)
        texts = {name: self._text(entry, name, path) for name, path in paths.items()}
        complete = {name: text for name, text in texts.items() if text is not None}
        return Certificate(entry.where, "", paths, complete if complete == texts else None, self.from_remote)

    def destination_ca(self, shard: Fields) -> str:
        """Returns a shard's `destination_ca`: SERVICE_CA, NO_CA, a PEM file's text, or empty text if unset."""
        key = "destination_ca"
        written = shard.get(key, values.text, "")
        if written.lower() in ("", SERVICE_CA, NO_CA):
            return written.lower()
        text = self._replace(from_remote=False)._text(shard, key, written)
        if text is not None and "-----BEGIN CERTIFICATE-----" not in text:
            shard.report(key, f"{written} holds no certificate", f"Name a PEM file, or write {SERVICE_CA} or {NO_CA}.")
        return text or NO_CA

    def _text(self, entry: Fields, name: str, path: str) -> str | None:
        try:
            if not self.from_remote:
                return _pem_text(self.files.content(self.files.find(path), limits.CERTIFICATE_BYTES))
            content = (self.remote_files or {}).get(path, "it was not fetched")
            if isinstance(content, str):
                raise FileProblem(f"cannot be read on the first master: {content}")
            return _pem_text(content)
        except FileProblem as problem:
            fix = f"Point {name} at a PEM file. A relative path starts at the inventory, else at the current folder."
            entry.findings.append(Finding("certificate", "error", entry.place(name), f"{path} {problem}", fix))
            return None


def _pem_text(content: bytes) -> str:
    try:
        return decode(content)
    except FileProblem:
        # The notes around a PEM block may be in any encoding.
        return content.decode("latin-1")
