"""Finds specs that the API server stores, and that the operator then refuses or cannot act on."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import chain

from ..model.controller_spec import duration_fields
from ..model.durations import nanoseconds
from ..model.existing import Existing
from ..model.findings import Severity
from ..model.fix_lines import add_edits, edit_of
from ..model.objects import Obj, dig, entries, mapping
from ..model.wording import listed, nearest, show
from .go_patterns import fault_in

Fault = tuple[str, str]  # cause and fix

_CONFIG_NAMESPACE = "openshift-config"
_BUFFER, _REWRITE = 32768, 8192
_TLS_1_3 = (
    *("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"),
    *("TLS_AES_128_CCM_SHA256", "TLS_AES_128_CCM_8_SHA256"),
)
# The field that names a ConfigMap, the key that it must have, and what happens without it.
_CONFIG_MAPS = (
    ("clientTLS.clientCA", "ca-bundle.pem", "no router asks for client certificates"),
    ("httpErrorCodePages", "", "its new pods cannot start"),
)


def how_to_put(controller: Obj, where: str, key: str, value: object) -> str:
    """Ends a sentence with the edit that sets one field of a controller."""
    return add_edits(where, edit_of(controller, "put", key, value))


def refusals(controller: Obj, where: str) -> Iterator[Fault]:
    """Yields each reason for which the operator would refuse a spec.

    Mirrors `validate` and `desiredRouterDeployment` of openshift/cluster-ingress-operator.
    """
    spec, put = mapping(controller, "spec"), partial(how_to_put, controller, where)
    for cause, fix in chain(
        _buffers(spec, put), _patterns(spec), _ciphers(spec, put), _durations(spec), _node_selector(spec)
    ):
        yield f"the operator would refuse it: {cause}", fix


def _buffers(spec: Obj, put: Callable[[str, object], str]) -> Iterator[Fault]:
    size = dig(spec, "tuningOptions", "headerBufferBytes") or _BUFFER
    rewrite = dig(spec, "tuningOptions", "headerBufferMaxRewriteBytes") or _REWRITE
    if isinstance(size, int) and isinstance(rewrite, int) and size <= rewrite:
        cause = f"spec.tuningOptions.headerBufferBytes ({size}) is not above headerBufferMaxRewriteBytes ({rewrite})"
        yield cause, "To enlarge the buffer, " + put("spec.tuningOptions.headerBufferBytes", rewrite * 2)


def _patterns(spec: Obj) -> Iterator[Fault]:
    for pattern in dig(spec, "clientTLS", "allowedSubjectPatterns") or ():
        if fault := fault_in(str(pattern)):
            cause = f"{show(pattern)} in spec.clientTLS.allowedSubjectPatterns is not in Go's syntax, as {fault}"
            yield cause, "List the subjects that may enter, without lookarounds or backreferences."


def _ciphers(spec: Obj, put: Callable[[str, object], str]) -> Iterator[Fault]:
    if dig(spec, "tlsSecurityProfile", "type") != "Custom":
        return
    field, custom = "spec.tlsSecurityProfile.custom", mapping(spec, "tlsSecurityProfile", "custom")
    ciphers, oldest = [str(cipher) for cipher in custom.get("ciphers") or ()], custom.get("minTLSVersion")
    modern = [cipher for cipher in ciphers if cipher in _TLS_1_3]
    if not ciphers or not oldest:
        yield f"{field} lacks ciphers or minTLSVersion", "Give both, or choose the type Intermediate."
    elif faulty := [one for one in ciphers if not re.fullmatch(r"!?[A-Za-z][A-Za-z0-9_+-]+", one)]:
        yield f"{field}.ciphers holds {listed(faulty)}", "Give each entry one OpenSSL cipher name."
    elif oldest == "VersionTLS13" and not modern:
        cause = f"{field} is for TLS 1.3 only, and none of {listed(ciphers)} is a TLS 1.3 cipher"
        yield cause, f"Write {nearest(ciphers[0], _TLS_1_3, cutoff=0)}, or another of {listed(_TLS_1_3[:3])}."
    elif oldest != "VersionTLS13" and modern == ciphers:
        fix = "To ask for TLS 1.3, " + put(f"{field}.minTLSVersion", "VersionTLS13")
        yield f"{field} allows {oldest}, and has only TLS 1.3 ciphers", fix


def _durations(spec: Obj) -> Iterator[Fault]:
    for path, holder, name in duration_fields(spec):
        if holder[name] is not None and nanoseconds(str(holder[name])) is None:
            yield f"spec.{path}.{name} is {show(holder[name])}, which is no duration", "Add a unit, as in 30s or 2m."


def _node_selector(spec: Obj) -> Iterator[Fault]:
    for term in entries(spec, "nodePlacement", "nodeSelector", "matchExpressions"):
        if term.get("operator") != "In" or len(term.get("values") or ()) != 1:
            cause = f"spec.nodePlacement.nodeSelector has a term on {term.get('key')} that is not key=value"
            yield cause, "Label the nodes, and select them under matchLabels."


def missing_config_maps(
    spec: Obj, existing: Existing, planned: Collection[tuple[str, str, str]]
) -> Iterator[tuple[Severity, Fault]]:
    """Yields a fault for each ConfigMap that the spec names and that may be missing.

    The operator waits for these in silence: it sets no condition, and leaves the routers as they are.
    """
    for field, key, effect in _CONFIG_MAPS:
        name = dig(spec, *field.split("."), "name")
        if not name or ("ConfigMap", _CONFIG_NAMESPACE, name) in planned:
            continue
        subject = f"spec.{field} names the ConfigMap {_CONFIG_NAMESPACE}/{name}"
        source = f"-n {_CONFIG_NAMESPACE} --from-file={f'{key}=CA_FILE' if key else 'FOLDER'}"
        create = f"`oc create configmap {name} {source}`"
        found = existing.config_map(_CONFIG_NAMESPACE, name)
        if found is None:
            yield "error", (f"{subject}, which does not exist, so {effect}", f"Run {create}.")
        elif isinstance(found, str):
            yield "warning", (f"{subject}, which {found}; without it {effect}", f"If it is missing, run {create}.")
        elif key and not dig(found, "data", key):
            yield "error", (f"{subject}, which has no {key}", f"Run `oc set data configmap/{name} {source}`.")
