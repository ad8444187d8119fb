"""Keeps secret values out of text that people see."""

from __future__ import annotations

import re

from ..model.objects import Obj, containers_of, decoded, entries, mapping, pod_template
from ..model.wording import MASK, passwords_in

SENSITIVE_NAME = re.compile(r"passw|passphrase|pwd|secret|token|credential|(?<![a-z])(api_?key|key|pass|pin)$", re.I)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|\Z)", re.S)
# What a program may print of a secret that berth has never seen, such as one that it got through `valueFrom`.
_CREDENTIAL = re.compile(
    r"""((?:password|passwd|passphrase|token|api[-_]?key|client[-_]secret)(?:=|["']\s*:\s*)["']?"""
    r"""|--[\w-]*(?:password|token) (?!-)|Authorization["']?[:=] *["']?(?:Basic|Bearer) )(?![$/])[^\s"']+"""
    r"""|(://[^/:@\s]*:)[^/@\s]+(?=@)""",
    re.I,
)
_INSIDE = re.compile(r"PRIVATE KEY-----|://[^/@\s]*:[^/@\s]+@|(passw\w*|passphrase|token|secret)=\S", re.I)
_HEADER = re.compile(r"authorization|^cookie$|api-?key", re.I)
# Masking anything shorter would garble ordinary words and numbers.
_SHORTEST = 4


class Masker:
    """Remembers secret values, and masks them in any text."""

    def __init__(self) -> None:
        self._values: set[str] = set()

    def add(self, value: str) -> None:
        self._values.update(part for line in value.splitlines() if len(part := line.strip()) >= _SHORTEST)

    def learn(self, obj: Obj) -> None:
        """Remembers a Secret's values, or the passwords written into a workload's env and arguments."""
        if obj.get("kind") == "Secret":
            for key, encoded in mapping(obj, "data").items():
                if key not in ("username", "namespace") and encoded:
                    self.add(encoded)
                    self.add(decoded(encoded).decode(errors="replace"))
        for container in containers_of(pod_template(obj)):
            for password in passwords_in([*(container.get("command") or ()), *(container.get("args") or ())]):
                self.add(password)
            for variable in entries(container, "env"):
                value = str(variable.get("value") or "")
                if SENSITIVE_NAME.search(str(variable.get("name"))) and not _is_setting(value):
                    self.add(value)

    def __call__(self, text: str) -> str:
        text = _PRIVATE_KEY.sub(MASK, text)
        for value in sorted(self._values.copy(), key=len, reverse=True):
            text = text.replace(value, MASK)
        return _CREDENTIAL.sub(lambda found: (found[1] or found[2]) + MASK, text)


def _is_setting(value: str) -> bool:
    return value.startswith(("/", "$(")) or value in ("true", "false")


def is_credential(name: str, value: str) -> bool:
    """Tells whether the value of a variable, flag, header or annotation is a secret."""
    is_named = SENSITIVE_NAME.search(name) or _HEADER.search(name)
    return bool(_INSIDE.search(value) or (is_named and value and not _is_pointer(name, value)))


def _is_pointer(name: str, value: str) -> bool:
    """Tells whether it only says where a credential is."""
    names_a_place = re.search(r"(name|file|path|dir)$", name, re.I)
    return bool(names_a_place or value in ("true", "false") or re.fullmatch(r"\$\(\w+\)", value))
