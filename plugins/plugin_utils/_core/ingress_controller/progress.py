"""Tells whether the operator's Deployment shows a controller's spec yet.

The controller's own status cannot tell: the operator raises observedGeneration before it touches the Deployment, also
for a spec that it refuses, and `Available` describes the routers that ran before.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from ..lifecycle.health import Progress, condition, progress_of
from ..lifecycle.trouble import Trouble
from ..model import labels
from ..model.controller_spec import publishing_of
from ..model.durations import nanoseconds
from ..model.objects import Obj, dig, entries, mapping, name_of, pod_template
from ..model.wording import listed
from ..reading.values import Unusable
from ..sockets.router_sockets import router_container
from .pods import OPERATOR_NAMESPACE, PORTS, SELECTORS
from .variables import FIELDS

_PATIENCE = 60
# Variables that the operator sets when the field is set, and only then. Their values are its own business.
_PRESENT_WITH = {
    "ROUTER_SYSLOG_ADDRESS": "logging.access",
    "ROUTER_SYSLOG_FORMAT": "logging.access.httpLogFormat",
    "ROUTER_MUTUAL_TLS_AUTH_FILTER": "clientTLS.allowedSubjectPatterns",
    "ROUTER_COMPRESSION_MIME": "httpCompression.mimeTypes",
    "ROUTER_ERRORFILE_503": "httpErrorCodePages.name",
    "ROUTER_UNIQUE_ID_HEADER_NAME": "httpHeaders.uniqueId.name",
    "ROUTER_HTTP_REQUEST_HEADERS": "httpHeaders.actions.request",
    "ROUTER_HTTP_RESPONSE_HEADERS": "httpHeaders.actions.response",
}
# Variables that convert back to their field, with the value that they show while it is not set.
_SHOWN_UNSET = {
    "ROUTER_THREADS": 4,
    "RELOAD_INTERVAL": "5s",
    "ROUTER_SET_FORWARDED_HEADERS": "Append",
    **dict.fromkeys(("ROUTER_ALLOW_WILDCARD_ROUTES", "ROUTER_DISABLE_NAMESPACE_OWNERSHIP_CHECK")),
    **dict.fromkeys(("ROUTER_HTTP_IGNORE_PROBES", "ROUTER_MUTUAL_TLS_AUTH", "ROUTER_MAX_CONNECTIONS")),
    **dict.fromkeys(("ROUTER_BUF_SIZE", "ROUTER_MAX_REWRITE_SIZE", "ROUTER_INSPECT_DELAY")),
    **dict.fromkeys(name for name in FIELDS if name.endswith(("_TIMEOUT", "_KEEPALIVE", "_CHECK_INTERVAL"))),
}
_SAME_AS_UNSET = ("", 0, "0", "0s", "Strict", "WildcardsDisallowed", "Respond")
# Where the field is not set, the cluster's settings or its load balancer may set these.
_ALSO_THE_CLUSTERS = ("ROUTER_DEFAULT_TUNNEL_TIMEOUT",)
_OLDEST_TLS = {"Old": "TLSv1.1", "Intermediate": "TLSv1.2", "Modern": "TLSv1.3"}


def controller_progress(controller: Obj, deployment: Obj | None) -> Progress:
    """Returns how far a controller's routers have rolled out its present spec."""
    own = progress_of(controller)
    if not own.observed or _is_refused(controller) or deployment is None or unshown_fields(controller, deployment):
        return own._replace(observed=False)
    return progress_of(deployment)


def controller_trouble(controller: Obj, deployment: Obj | None) -> Trouble | None:
    """Returns why an admitted controller's routers are not being replaced, or None."""
    if not progress_of(controller).observed or _is_refused(controller):
        return None
    name = f"router-{name_of(controller)}"
    if deployment is None:
        cause = f"the operator has admitted it, but has not made Deployment {name}"
    elif fields := unshown_fields(controller, deployment):
        cause = f"the operator has admitted it, but Deployment {name} does not show {listed(fields)}"
    else:
        return None
    fix = f"Correct what the operator's log names:\n  oc -n {OPERATOR_NAMESPACE} logs deployment/ingress-operator"
    if ca := dig(controller, "spec", "clientTLS", "clientCA", "name"):
        fix = f"Check that the ConfigMap openshift-config/{ca} exists. {fix}"
    return Trouble(cause, fix, _PATIENCE)


def unshown_fields(controller: Obj, deployment: Obj) -> list[str]:
    """Returns the fields for which the Deployment still has another value."""
    pod = mapping(pod_template(deployment), "spec")
    container = router_container(entries(pod, "containers"))
    env = {str(variable.get("name")): str(variable.get("value") or "") for variable in entries(container, "env")}
    parts = (_pod_fields(controller, deployment), _variables(controller, env), _tls(controller, env))
    return list(dict.fromkeys(field for part in parts for field, is_shown in part if not is_shown))


def _is_refused(controller: Obj) -> bool:
    return condition(controller, "Admitted").get("status") == "False"


def _pod_fields(controller: Obj, deployment: Obj) -> Iterator[tuple[str, bool]]:
    spec, pod = mapping(controller, "spec"), mapping(pod_template(deployment), "spec")
    yield "spec.replicas", spec.get("replicas") in (None, dig(deployment, "spec", "replicas"))
    if (selector := dig(spec, "nodePlacement", "nodeSelector")) is not None:
        wanted = {term.key: term.values[0] for term in labels.from_object(selector) if term.is_equality}
        yield "spec.nodePlacement.nodeSelector", wanted == mapping(pod, "nodeSelector")
    if tolerations := entries(spec, "nodePlacement", "tolerations"):
        yield "spec.nodePlacement.tolerations", _terms(tolerations) == _terms(entries(pod, "tolerations"))
    secret = dig(spec, "defaultCertificate", "name") or f"router-certs-{name_of(controller)}"
    yield "spec.defaultCertificate", secret in [dig(one, "secret", "secretName") for one in entries(pod, "volumes")]


def _terms(tolerations: list[Obj]) -> set[tuple[Any, ...]]:
    return {tuple(one.get(field) or "" for field in ("key", "value", "effect")) for one in tolerations}


def _variables(controller: Obj, env: dict[str, str]) -> Iterator[tuple[str, bool]]:
    spec, strategy = mapping(controller, "spec"), publishing_of(controller)
    if strategy.get("type") == "HostNetwork":
        for field, variable, default in PORTS.values():
            number = dig(strategy, "hostNetwork", field) or default
            yield f"spec.endpointPublishingStrategy.hostNetwork.{field}", env.get(variable, str(default)) == str(number)
        if protocol := dig(strategy, "hostNetwork", "protocol"):
            proxied = env.get("ROUTER_USE_PROXY_PROTOCOL") == "true"
            yield "spec.endpointPublishingStrategy.hostNetwork.protocol", proxied == (protocol == "PROXY")
    for variable, field in SELECTORS.items():
        shown = _converted(labels.parse_selector, env.get(variable, "")) or ()
        yield f"spec.{field}", _requirements(shown) == _requirements(labels.from_object(spec.get(field)))
    for variable, field in _PRESENT_WITH.items():
        needed = dig(spec, "clientTLS", "clientCertificatePolicy") if field.startswith("clientTLS") else True
        yield f"spec.{field}", bool(env.get(variable)) == bool(needed and dig(spec, *field.split(".")))
    for variable, unset in _SHOWN_UNSET.items():
        path, convert = FIELDS[variable][:2]
        value = dig(controller, *path)
        value = unset if value is None or value in _SAME_AS_UNSET else value
        length = nanoseconds(value) if isinstance(value, str) else None
        # The operator cuts a duration down to its limits, or leaves it out.
        if (length and not _converted(convert, str(value))) or (value is None and variable in _ALSO_THE_CLUSTERS):
            continue
        shown = _converted(convert, env[variable]) if env.get(variable) else unset
        yield ".".join(path), nanoseconds(str(shown)) == length if length else shown == value
    path = FIELDS["ROUTER_DISABLE_HTTP2"].path
    if (http2 := dig(controller, *path)) in ("true", "false"):
        yield path[-1], (env.get("ROUTER_DISABLE_HTTP2") == "false") == (http2 == "true")
    path = FIELDS["ROUTER_HARD_STOP_AFTER"].path
    if nanoseconds(str(dig(controller, *path))):
        yield path[-1], nanoseconds(env.get("ROUTER_HARD_STOP_AFTER", "")) is not None


def _tls(controller: Obj, env: dict[str, str]) -> Iterator[tuple[str, bool]]:
    """Yields whether the Deployment shows the controller's TLS profile.

    Without a profile of its own, a controller follows the API server's.
    """
    profile = mapping(controller, "spec", "tlsSecurityProfile")
    if oldest := _OLDEST_TLS.get(str(profile.get("type"))):
        yield "spec.tlsSecurityProfile", env.get("SSL_MIN_VERSION") == oldest
    elif profile.get("type") == "Custom":
        shown = set(re.findall("[^:]+", f"{env.get('ROUTER_CIPHERS', '')}:{env.get('ROUTER_CIPHERSUITES', '')}"))
        # A FIPS cluster drops some of the ciphers.
        yield "spec.tlsSecurityProfile", shown <= set(dig(profile, "custom", "ciphers") or ())


def _requirements(selector: labels.Selector) -> set[tuple[str, str, frozenset[str]]]:
    return {(term.key, term.operator, frozenset(term.values)) for term in selector}


def _converted(convert: Callable[[str], Any], text: str) -> Any:
    try:
        return convert(text)
    except (ValueError, Unusable):
        return None
