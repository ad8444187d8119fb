"""Keeps passwords, keys and vaulted values out of manifests."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ..model.findings import Finding
from ..model.marks import PREFIX
from ..model.objects import WORKLOAD_KINDS, Obj, describe, entries, identity_of, mapping, pod_template
from ..model.plan import SecretSpec
from ..model.wording import is_secret

# berth has to read these, and they say nothing that the rest of the manifest does not.
_NEVER_SECRET = ("_PORT", "_ADDR", "_LABELS")
# Shorter texts turn up inside others by chance.
SHORTEST_SECRET = 6
_HOOKS = ("livenessProbe", "readinessProbe", "startupProbe", "lifecycle")
_KNOWN_KINDS = WORKLOAD_KINDS | {"IngressController", "Service", "ServiceMonitor"}


def secret_reference(name: str, key: str) -> Obj:
    return {"secretKeyRef": {"name": name, "key": key}}


def lift_secrets(manifest: Obj, vaulted: Collection[str], as_written: Obj | None = None) -> list[SecretSpec]:
    """Moves secret env values and arguments into a Secret, in place. What the author wrote, in `as_written`, stays."""
    _, namespace, name = identity_of(manifest)
    secret, data = f"{name}-env", {}
    authored = [entry for container in _containers(as_written or {}) for entry in entries(container, "env")]
    for position, container in enumerate(_containers(manifest)):
        _arguments_to_env(container, vaulted)
        for entry in entries(container, "env"):
            variable, value = str(entry.get("name")), entry.get("value")
            if not value or not isinstance(value, str) or variable.endswith(_NEVER_SECRET) or entry in authored:
                continue
            if _holds(value, vaulted) or (is_secret(variable, value) and "$(" not in value):
                key = f"{container.get('name')}.{variable}" if position else variable
                data[key] = entry.pop("value").encode()
                entry["valueFrom"] = secret_reference(secret, key)
    return [SecretSpec(namespace, secret, "given", tuple(data), data=data)] if data else []


def _containers(manifest: Obj) -> list[Obj]:
    pod = mapping(pod_template(manifest), "spec")
    return entries(pod, "containers") + entries(pod, "initContainers")


def _holds(text: str, vaulted: Collection[str]) -> bool:
    return text in vaulted or any(len(secret) >= SHORTEST_SECRET and secret in text for secret in vaulted)


def _arguments_to_env(container: Obj, vaulted: Collection[str]) -> None:
    """The kubelet puts `$(NAME)` back when it starts the container."""
    words = [found for field in ("command", "args") if isinstance(found := container.get(field), list)]
    used = [s for s in vaulted if len(s) >= SHORTEST_SECRET and any(s in str(word) for part in words for word in part)]
    for number, secret in enumerate(sorted(used, key=lambda text: (-len(text), text)), 1):
        variable = f"BERTH_VALUE_{number}"
        container["env"] = [*entries(container, "env"), {"name": variable, "value": secret}]
        for part in words:
            part[:] = [word.replace(secret, f"$({variable})") if isinstance(word, str) else word for word in part]


def exposed_secrets(objects: Sequence[Obj], vaulted: Collection[str], where: str) -> Iterator[Finding]:
    """Places that cannot refer to a Secret, and that nothing needs in the clear, as it does a name or an image."""
    long = [secret for secret in vaulted if len(secret) >= SHORTEST_SECRET]
    for obj in objects if long else ():
        annotations = (mapping(part, "metadata", "annotations") for part in (obj, pod_template(obj)))
        places = {
            "annotations": [
                value for found in annotations for key, value in found.items() if not key.startswith(PREFIX)
            ],
            "data": obj.get("data"),
            "probes or hooks": [container.get(field) for container in _containers(obj) for field in _HOOKS],
            "spec": None if obj["kind"] in _KNOWN_KINDS else obj.get("spec"),
        }
        for field, value in places.items():
            if any(_holds(text, long) for text in _texts(value)):
                cause = f"a secret value would stand in the clear in the {field} of {describe(obj)}"
                yield Finding("input", "error", where, cause, "Pass it as an env value, which berth keeps in a Secret.")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
