"""The Secrets that `install` makes. What was made once, or adopted, is kept."""

from __future__ import annotations

import base64
import secrets
from collections.abc import Iterator, Mapping

from ..model import marks
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.objects import Obj, clone, decoded, dig, entries, identity_of, mapping, new_object, pod_template
from ..model.plan import Bundle, Plan, SecretSpec
from ..model.wording import listed
from .health import progress_of
from .ownership import LONG_RUNNING, other_kinds_of
from .self_signed import new_pair, still_serves

_ADOPTED = "adopted"
_PAIR = ("tls.crt", "tls.key")


def secret_for(spec: SecretSpec, bundle: Bundle, existing: Existing) -> Obj:
    """Returns the Secret to apply for a spec. It reuses a live password or certificate that is to be kept."""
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


def secret_version(secret: Obj | None) -> str:
    """Returns text that changes with a Secret's values, and from which no password can be guessed."""
    return marks.annotation_of(secret, marks.REVISION) + str(mapping(secret, "data").get("tls.crt", ""))


def missing_secrets(plan: Plan, live: Existing) -> Iterator[Finding]:
    """Reports each Secret that someone else keeps, and that is missing or lacks a key.

    New pods can wait for someone else's Secret. Pods that serve must not be replaced by ones that wait.
    """
    for bundle in plan.bundles:
        for spec in (spec for spec in bundle.secrets if spec.source == "external"):
            secret = live.get("Secret", spec.namespace, spec.name)
            absent = [key for key in spec.keys if not dig(secret, "data", key)]
            if secret is not None and not absent:
                continue
            state = f"has no {listed(absent)}" if secret else "does not exist yet"
            cause = f"the Secret {spec.namespace}/{spec.name} {state}, and the pods cannot start without it"
            keys = tuple(workload.key for workload in bundle.workloads)
            if any(progress_of(old).available for old in _running(bundle, live) if old["kind"] in LONG_RUNNING):
                fix = "Have its keeper create it, and run again. Nothing was changed, so the present pods still serve."
                yield Finding("certificate", "error", bundle.where, cause, fix, keys)
            else:
                yield Finding("certificate", "warning", bundle.where, cause, "Have its keeper create it.", keys)


def _running(bundle: Bundle, existing: Existing) -> Iterator[Obj]:
    for obj in bundle.objects:
        yield from filter(None, [existing.get(*identity_of(obj)), *other_kinds_of(obj, existing)])


def _certificate(spec: SecretSpec, held: Mapping[str, bytes], was: str) -> tuple[str, dict[str, bytes]]:
    if all(held.get(key) for key in _PAIR) and (
        was == _ADOPTED or (was == spec.source and still_serves(held["tls.crt"], spec.hosts))
    ):
        return was, {key: held[key] for key in _PAIR}
    return spec.source, dict(zip(_PAIR, new_pair(spec.hosts or (spec.name,)), strict=True))


def _router_password(bundle: Bundle, existing: Existing) -> bytes:
    """Returns the stats password that `oc adm router` wrote into a running router's env, if any."""
    for live in _running(bundle, existing):
        for container in entries(pod_template(live), "spec", "containers"):
            for variable in entries(container, "env"):
                if variable.get("name") == "STATS_PASSWORD" and variable.get("value"):
                    return str(variable["value"]).encode()
    return b""


def _new_password() -> bytes:
    # Letters and digits only: the router writes it into HAProxy's configuration unquoted.
    return secrets.token_hex(16).encode()
