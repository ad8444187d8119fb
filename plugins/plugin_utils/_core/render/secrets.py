"""Keeps passwords, keys and vaulted values out of manifests."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ..model.findings import Finding
from ..model.marks import PREFIX
from ..model.objects import (
    PROBES,
    WORKLOAD_KINDS,
    Obj,
    containers_of,
    describe,
    entries,
    identity_of,
    mapping,
    pod_template,
)
from ..model.plan import SecretSpec
from ..model.wording import is_secret, passwords_in

# berth has to read these. Unless an address has a login, they say nothing that the rest of the manifest does not.
_NEVER_SECRET = ("_PORT", "_ADDR", "_LABELS")
# Shorter texts turn up inside others by chance.
SHORTEST_SECRET = 6
_ARGUMENT = "BERTH_VALUE_"
_HOOKS = (*PROBES, "lifecycle")
_KNOWN_KINDS = WORKLOAD_KINDS | {"IngressController", "Service", "ServiceMonitor"}


def secret_reference(name: str, key: str) -> Obj:
    return {"secretKeyRef": {"name": name, "key": key}}


def lift_secrets(manifest: Obj, vaulted: Collection[str], as_written: Obj | None = None) -> list[SecretSpec]:
    """Moves secret env values and arguments into a Secret, in place. What the author wrote, in `as_written`, stays."""
    _, namespace, name = identity_of(manifest)
    secret, data = f"{name}-env", {}
    authored = [entry for container in _containers(as_written or {}) for entry in entries(container, "env")]
    authors = {found for container in _containers(as_written or {}) for found in _passwords(container)}
    for position, container in enumerate(_containers(manifest)):
        moved = _arguments_to_env(container, vaulted, authors)
        for entry in entries(container, "env"):
            variable, value = str(entry.get("name")), entry.get("value")
            if not value or not isinstance(value, str) or entry in authored:
                continue
            if variable.endswith(_NEVER_SECRET) and "@" not in value:
                continue
            if variable in moved or _holds(value, vaulted) or (is_secret(variable, value) and "$(" not in value):
                key = f"{container.get('name')}.{variable}" if position else variable
                data[key] = entry.pop("value").encode()
                entry["valueFrom"] = secret_reference(secret, key)
    return [SecretSpec(namespace, secret, "given", tuple(data), data=data)] if data else []


def _containers(manifest: Obj) -> list[Obj]:
    return containers_of(pod_template(manifest))


def _holds(text: str, vaulted: Collection[str]) -> bool:
    return text in vaulted or any(len(secret) >= SHORTEST_SECRET and secret in text for secret in vaulted)


def _command_line(container: Obj) -> list[list[Any]]:
    return [found for field in ("command", "args") if isinstance(found := container.get(field), list)]


def _passwords(container: Obj) -> list[str]:
    return passwords_in([word for part in _command_line(container) for word in part])


def _arguments_to_env(container: Obj, vaulted: Collection[str], authors: Collection[str]) -> list[str]:
    """Returns the variables that it adds. The kubelet puts `$(NAME)` back when it starts the container."""
    words = _command_line(container)
    moved: list[str] = []

    def move(secrets: Collection[str]) -> None:
        used = [s for s in secrets if len(s) >= SHORTEST_SECRET and any(s in str(w) for part in words for w in part)]
        for secret in sorted(used, key=lambda text: (-len(text), text)):
            moved.append(variable := f"{_ARGUMENT}{len(moved) + 1}")
            container["env"] = [*entries(container, "env"), {"name": variable, "value": secret}]
            for part in words:
                part[:] = [word.replace(secret, f"$({variable})") if isinstance(word, str) else word for word in part]

    move(vaulted)
    move(set(_passwords(container)).difference(authors))
    return moved


def restore_arguments(container: Obj) -> None:
    """Puts the values that were moved out of the arguments back, where the container's env holds them in the clear."""
    for entry in list(entries(container, "env")):
        if str(entry.get("name")).startswith(_ARGUMENT) and "value" in entry:
            container["env"].remove(entry)
            for part in _command_line(container):
                part[:] = [str(word).replace(f"$({entry['name']})", entry["value"]) for word in part]


def exposed_secrets(objects: Sequence[Obj], vaulted: Collection[str], where: str) -> Iterator[Finding]:
    """Yields an error for each vaulted value that would stand in the clear in an annotation or in data.

    Those places cannot refer to a Secret, and nothing needs them in the clear, as it does a name or an image.
    """
    long = [secret for secret in vaulted if len(secret) >= SHORTEST_SECRET]
    for obj in objects if long else ():
        annotations = (mapping(part, "metadata", "annotations") for part in (obj, pod_template(obj)))
        places = {
            "annotations": [
                value
                for found in annotations
                for key, value in found.items()
                if not (key.startswith(PREFIX) or _is_checksum(key, value))
            ],
            "data": obj.get("data"),
            "probes or hooks": [container.get(field) for container in _containers(obj) for field in _HOOKS],
            "spec": None if obj["kind"] in _KNOWN_KINDS else obj.get("spec"),
        }
        for field, value in places.items():
            if any(_holds(text, long) for text in _texts(value)):
                cause = f"a secret value would stand in the clear in the {field} of {describe(obj)}"
                yield Finding("input", "error", where, cause, "Pass it as an env value, which berth keeps in a Secret.")


def _is_checksum(key: str, value: object) -> bool:
    """Tells whether an annotation holds a digest, which is the usual way to restart pods when a secret changes."""
    return bool(re.search("sum|hash|digest|sha", key, re.I) and re.fullmatch("[0-9a-f]{32,}", str(value)))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
