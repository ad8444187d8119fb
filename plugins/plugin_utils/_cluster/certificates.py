"""Keeps a shard's certificate when the inventory names none, so that a forgotten file downgrades nothing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from .._core.lifecycle.masking import decoded
from .._core.lifecycle.ownership import LONG_RUNNING, is_router, other_kinds_of
from .._core.lifecycle.self_signed import is_self_signed
from .._core.model import marks
from .._core.model.existing import Existing
from .._core.model.findings import Finding, Severity
from .._core.model.objects import (
    Obj,
    clone,
    dig,
    entries,
    identity_of,
    key_of,
    mapping,
    name_of,
    namespace_of,
    new_object,
    pod_template,
)
from .._core.model.plan import Bundle, Plan
from .._core.render.places import named
from .._core.render.router_secrets import TLS_KEYS, default_certificate_secret
from .run import Run

_FINGERPRINT = marks.PREFIX + "certificate"
_OR_REPLACE = "To replace it with a self-signed one, run once with `berth_replace_certificates: true`."


def with_certificates_kept(run: Run, plan: Plan, live: Existing) -> Plan:
    if run.options.replace_certificates:
        return plan
    return replace(plan, bundles=tuple(_kept(run, bundle, live) for bundle in plan.bundles))


def _kept(run: Run, bundle: Bundle, live: Existing) -> Bundle:
    new = next((obj for obj in bundle.objects if obj["kind"] in LONG_RUNNING and is_router(obj)), None)
    if new is None:
        return bundle
    old = live.get(*identity_of(new)) or next(iter(other_kinds_of(new, live)), {})

    def report(severity: Severity, cause: str, secret: str = "") -> None:
        given = f"secret: {secret}" if secret else "certfile: router.crt\n    keyfile: router.key"
        fix = f"{_OR_REPLACE} Otherwise give the shard its certificate:\n  certificate:\n    {given}"
        cause = f"the inventory names no certificate for {key_of(new)}, {cause}"
        run.journal.findings.append(Finding("certificate", severity, bundle.where, cause, fix, (key_of(new),)))

    def with_workload(changed: Obj) -> Bundle:
        return replace(bundle, objects=tuple(changed if obj is new else obj for obj in bundle.objects))

    if new["kind"] == "IngressController":
        name = dig(old, "spec", "defaultCertificate", "name")
        if not name or dig(new, "spec", "defaultCertificate"):
            return bundle
        report("warning", f"so it keeps the one in the Secret {name}", name)
        return with_workload({**new, "spec": {**new["spec"], "defaultCertificate": {"name": name}}})

    spec = next((spec for spec in bundle.secrets if spec.source == "certificate"), None)
    if spec is None or _mounted(new) != spec.name:
        return bundle
    name = _mounted(old) or spec.name
    is_own = name == spec.name
    wanted = new_object("v1", "Secret", name, namespace_of(new))
    secret = live.get(*identity_of(wanted)) if is_own else run.api.find(wanted)
    pair = {key: decoded(dig(secret, "data", key) or "") for key in TLS_KEYS}
    if any(_inline_certificates(old)) or (secret and not is_own and not all(pair.values())):
        report("error", "and berth cannot carry over the one that it serves")
        return bundle
    source = marks.annotation_of(secret, marks.SOURCE)
    is_generated = source == "certificate" and is_self_signed(pair["tls.crt"])
    # What was adopted under berth's own name is kept as it is.
    if not all(pair.values()) or (is_own and (is_generated or source in ("", "adopted"))):
        return bundle
    if is_own:
        report("warning", "so it keeps the one that it has")
    else:
        report("warning", f"so it keeps a copy of the one in the Secret {name_of(wanted)}, which nothing renews", name)
    kept = clone(new)
    if fingerprint := marks.annotation_of(pod_template(old), _FINGERPRINT):
        metadata = pod_template(kept)["metadata"]
        metadata["annotations"] = {**mapping(metadata, "annotations"), _FINGERPRINT: fingerprint}
    secrets = tuple(replace(spec, source="given", data=pair) if each is spec else each for each in bundle.secrets)
    return replace(with_workload(kept), secrets=secrets)


def _mounted(workload: Obj) -> str:
    return default_certificate_secret(mapping(pod_template(workload), "spec"))


def _inline_certificates(workload: Obj) -> Iterator[object]:
    for container in entries(pod_template(workload), "spec", "containers"):
        entry = named(container, "env", "DEFAULT_CERTIFICATE") or {}
        yield entry.get("value") or entry.get("valueFrom")
