"""Keeps a shard's certificate when the inventory names none, so that a forgotten file downgrades nothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from .._core.ingress_controller.pods import KIND as CONTROLLER
from .._core.lifecycle.ownership import LONG_RUNNING, is_part_of_a_shard, replaced
from .._core.lifecycle.self_signed import is_self_signed
from .._core.model import marks
from .._core.model.controller_spec import ROUTER_NAMESPACE
from .._core.model.existing import Existing
from .._core.model.findings import Finding, Severity
from .._core.model.objects import (
    Obj,
    clone,
    decoded,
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
from .._core.model.plan import Bundle, Plan, SecretSpec
from .._core.model.record import Identity
from .._core.render.places import named
from .._core.render.router_secrets import TLS_KEYS, default_certificate_secret
from .run import Run

_FINGERPRINT = marks.PREFIX + "certificate"
_OR_REPLACE = "To replace it with a self-signed one, run once with `berth_replace_certificates: true`."


def with_certificates_kept(run: Run, plan: Plan, live: Existing) -> Plan:
    if run.options.replace_certificates:
        return plan
    former = {identity_of(new): old for new, old in replaced(plan.objects, live, run.inventory, run.options.adopt)}
    return replace(plan, bundles=tuple(_kept(run, bundle, live, former) for bundle in plan.bundles))


def _kept(run: Run, bundle: Bundle, live: Existing, former: Mapping[Identity, Obj]) -> Bundle:
    """Returns a shard's bundle with the certificate that it serves now, if the inventory names none.

    `former` has the workloads of another kind that the planned ones replace.
    """
    new = next((obj for obj in bundle.objects if obj["kind"] in LONG_RUNNING and is_part_of_a_shard(obj)), None)
    if new is None:
        return bundle
    old = live.get(*identity_of(new)) or former.get(identity_of(new), {})

    def report(severity: Severity, cause: str, secret: str = "") -> None:
        given = f"secret: {secret}" if secret else "certfile: router.crt\n    keyfile: router.key"
        fix = f"{_OR_REPLACE} Otherwise give the shard its certificate:\n  certificate:\n    {given}"
        cause = f"the inventory names no certificate for {key_of(new)}, {cause}"
        run.journal.findings.append(Finding("certificate", severity, bundle.where, cause, fix, (key_of(new),)))

    def with_workload(changed: Obj) -> Bundle:
        return replace(bundle, objects=tuple(changed if obj is new else obj for obj in bundle.objects))

    if new["kind"] == CONTROLLER:
        if not old or _served(new):
            return bundle
        if old["kind"] == CONTROLLER:
            if name := _served(old):
                report("warning", f"so it keeps the one in the Secret {name}", name)
            return with_workload(_serving(new, name)) if name else bundle
        spec = SecretSpec(ROUTER_NAMESPACE, f"{name_of(new)}-certs", "certificate", TLS_KEYS, "kubernetes.io/tls")
    elif generated := _generated(bundle, _served(new)):
        spec = generated
    else:
        return bundle

    home = ROUTER_NAMESPACE if old.get("kind") == CONTROLLER else namespace_of(old or new)
    name = _served(old)
    if not name and new["kind"] != CONTROLLER:
        home, name = spec.namespace, spec.name
    is_own = (home, name) == (spec.namespace, spec.name)
    secret = live.get("Secret", home, name)
    if name and not secret and not is_own:
        secret = run.api.find(new_object("v1", "Secret", name, home))
    pair = {key: decoded(dig(secret, "data", key) or "") for key in TLS_KEYS}
    if any(_inline_certificates(old)) or (secret and not is_own and not all(pair.values())):
        report("error", "and berth cannot carry over the one that it serves")
        return bundle
    source = marks.annotation_of(secret, marks.SOURCE)
    is_generated = source == "certificate" and is_self_signed(pair["tls.crt"])
    changes_form = (new["kind"] == CONTROLLER) != (old.get("kind") == CONTROLLER)
    if not all(pair.values()) or (is_generated and (is_own or changes_form)):
        return bundle
    # What was adopted under berth's own name is kept as it is.
    if is_own and source in ("", "adopted") and not changes_form:
        return bundle
    if is_own:
        report("warning", "so it keeps the one that it has")
    else:
        cause = f"so it keeps a copy of the one in the Secret {home}/{name}, which nothing renews"
        report("warning", cause, name if home == spec.namespace else "")
    secrets = (*(each for each in bundle.secrets if each is not spec), replace(spec, source="given", data=pair))
    kept = _serving(new, spec.name) if new["kind"] == CONTROLLER else _with_fingerprint_of(old, new)
    return replace(with_workload(kept), secrets=secrets)


def _generated(bundle: Bundle, name: str) -> SecretSpec | None:
    return next((spec for spec in bundle.secrets if (spec.source, spec.name) == ("certificate", name)), None)


def _served(router: Obj) -> str:
    """Returns the name of the Secret with a router's default certificate."""
    if router.get("kind") == CONTROLLER:
        return str(dig(router, "spec", "defaultCertificate", "name") or "")
    return default_certificate_secret(mapping(pod_template(router), "spec"))


def _serving(controller: Obj, secret: str) -> Obj:
    return {**controller, "spec": {**controller["spec"], "defaultCertificate": {"name": secret}}}


def _with_fingerprint_of(old: Obj, new: Obj) -> Obj:
    """Copies the running pods' fingerprint, without which they would restart for an unchanged certificate."""
    kept: Obj = clone(new)
    if fingerprint := marks.annotation_of(pod_template(old), _FINGERPRINT):
        metadata = pod_template(kept)["metadata"]
        metadata["annotations"] = {**mapping(metadata, "annotations"), _FINGERPRINT: fingerprint}
    return kept


def _inline_certificates(workload: Obj) -> Iterator[object]:
    for container in entries(pod_template(workload), "spec", "containers"):
        entry = named(container, "env", "DEFAULT_CERTIFICATE") or {}
        yield entry.get("value") or entry.get("valueFrom")
