"""The Secrets that `install` makes. What was made once, or adopted, is kept."""

from __future__ import annotations

import base64
import secrets
from collections.abc import Mapping

from ..model import marks
from ..model.existing import Existing
from ..model.objects import Obj, clone, entries, identity_of, mapping, new_object, pod_template
from ..model.plan import Bundle, SecretSpec
from .masking import decoded
from .ownership import other_kinds_of

_ADOPTED = "adopted"
_PAIR = ("tls.crt", "tls.key")


def secret_for(spec: SecretSpec, bundle: Bundle, existing: Existing) -> Obj:
    live = existing.get("Secret", spec.namespace, spec.name)
    held = {key: decoded(value or "") for key, value in mapping(live, "data").items()}
    source: str = spec.source
    values = dict(spec.data)
    if source == "password":
        values["password"] = held.get("password") or _router_password(bundle, existing) or _new_password()
    elif source == "certificate":
        source, pair = _certificate(spec, held, marks.annotation_of(live, marks.SOURCE) or _ADOPTED)
        values |= pair
    unchanged = all(held.get(key) == value for key, value in values.items())
    revision = (unchanged and marks.annotation_of(live, marks.REVISION)) or secrets.token_hex(8)
    secret = new_object("v1", "Secret", spec.name, spec.namespace, type=spec.type)
    secret["data"] = {key: base64.b64encode(value).decode() for key, value in values.items()}
    metadata = secret["metadata"] = clone(spec.metadata) | secret["metadata"]
    metadata["annotations"] = {**mapping(metadata, "annotations"), marks.SOURCE: source, marks.REVISION: revision}
    return marks.mark(secret, bundle.name)


def version_of(secret: Obj | None) -> str:
    """Text that changes with a Secret's values, and from which no password can be guessed."""
    return marks.annotation_of(secret, marks.REVISION) + str(mapping(secret, "data").get("tls.crt", ""))


def _certificate(spec: SecretSpec, held: Mapping[str, bytes], was: str) -> tuple[str, dict[str, bytes]]:
    from .self_signed import new_pair, still_serves

    if all(held.get(key) for key in _PAIR) and (
        was == _ADOPTED or (was == spec.source and still_serves(held["tls.crt"], spec.hosts))
    ):
        return was, {key: held[key] for key in _PAIR}
    return spec.source, dict(zip(_PAIR, new_pair(spec.hosts or (spec.name,)), strict=True))


def _router_password(bundle: Bundle, existing: Existing) -> bytes:
    """`oc adm router` wrote the password into the pod's env."""
    for obj in bundle.objects:
        for live in [existing.get(*identity_of(obj)), *other_kinds_of(obj, existing)]:
            for container in entries(pod_template(live or {}), "spec", "containers"):
                for variable in entries(container, "env"):
                    if variable.get("name") == "STATS_PASSWORD" and variable.get("value"):
                        return str(variable["value"]).encode()
    return b""


def _new_password() -> bytes:
    # Letters and digits only: the router writes it into HAProxy's configuration unquoted.
    return secrets.token_hex(16).encode()
