"""Maps the router's variables to the fields of an IngressController."""

from __future__ import annotations

from typing import NamedTuple

from . import conversions as to
from .pods import SELECTORS


class ControllerField(NamedTuple):
    """The field of an IngressController that stands for a router variable."""

    path: tuple[str, ...]
    convert: to.Convert
    since: int = 11  # the first 4.x release with it. Older fields say 11, as berth needs 4.11 for the ports.
    backported: bool = False  # only later builds of that release have it
    needs: tuple[str, ...] = ()  # without this part of the controller, the variable has no effect on a router either


def _spec(
    path: str, convert: to.Convert, since: int = 11, backported: bool = False, needs: str = ""
) -> ControllerField:
    return ControllerField(
        ("spec", *path.split(".")), convert, since, backported, ("spec", *needs.split(".")) if needs else ()
    )


def _annotation(name: str, convert: to.Convert) -> ControllerField:
    return ControllerField(("metadata", "annotations", f"ingress.operator.openshift.io/{name}"), convert)


_SYSLOG = "logging.access.destination"
_INT32 = 2**31 - 1
_FACILITIES = "kern user mail daemon auth syslog lpr news uucp cron auth2 ftp ntp audit alert cron2"
_FACILITIES += " local0 local1 local2 local3 local4 local5 local6 local7"
_TIMEOUTS = {
    "ROUTER_DEFAULT_CLIENT_TIMEOUT": "clientTimeout",
    "ROUTER_CLIENT_FIN_TIMEOUT": "clientFinTimeout",
    "ROUTER_DEFAULT_SERVER_TIMEOUT": "serverTimeout",
    "ROUTER_DEFAULT_SERVER_FIN_TIMEOUT": "serverFinTimeout",
    "ROUTER_DEFAULT_TUNNEL_TIMEOUT": "tunnelTimeout",
    "ROUTER_INSPECT_DELAY": "tlsInspectDelay",
}

# In the order of writing: a field comes after the one that it needs.
FIELDS = {
    **{variable: _spec(field, to.selector) for variable, field in SELECTORS.items()},
    "ROUTER_USE_PROXY_PROTOCOL": _spec("endpointPublishingStrategy.hostNetwork.protocol", to.switch("PROXY")),
    "ROUTER_DISABLE_NAMESPACE_OWNERSHIP_CHECK": _spec(
        "routeAdmission.namespaceOwnership", to.switch("InterNamespaceAllowed")
    ),
    "ROUTER_ALLOW_WILDCARD_ROUTES": _spec("routeAdmission.wildcardPolicy", to.switch("WildcardsAllowed")),
    "ROUTER_CIPHERS": _spec("tlsSecurityProfile", to.tls_profile),
    "ROUTER_THREADS": _spec("tuningOptions.threadCount", to.number(1, 64, {"0": None})),
    "ROUTER_MAX_CONNECTIONS": _spec("tuningOptions.maxConnections", to.number(2000, 2_000_000, {"auto": -1, "-1": -1})),
    **{variable: _spec(f"tuningOptions.{field}", to.duration()) for variable, field in _TIMEOUTS.items()},
    "ROUTER_DEFAULT_CONNECT_TIMEOUT": _spec("tuningOptions.connectTimeout", to.duration(), 14, True),
    "ROUTER_SLOWLORIS_HTTP_KEEPALIVE": _spec("tuningOptions.httpKeepAliveTimeout", to.duration("1ms", "15m"), 16, True),
    "ROUTER_BACKEND_CHECK_INTERVAL": _spec("tuningOptions.healthCheckInterval", to.duration("1s")),
    "RELOAD_INTERVAL": _spec("tuningOptions.reloadInterval", to.duration("1s", "120s"), 12),
    "ROUTER_BUF_SIZE": _spec("tuningOptions.headerBufferBytes", to.number(16384, _INT32)),
    "ROUTER_MAX_REWRITE_SIZE": _spec("tuningOptions.headerBufferMaxRewriteBytes", to.number(4096, _INT32)),
    "ROUTER_SYSLOG_ADDRESS": _spec(_SYSLOG, to.syslog),
    "ROUTER_LOG_FACILITY": _spec(
        f"{_SYSLOG}.syslog.facility", to.choice({name: name for name in _FACILITIES.split()}), needs="logging"
    ),
    "ROUTER_SYSLOG_FORMAT": _spec("logging.access.httpLogFormat", to.log_format, needs="logging"),
    "ROUTER_DONT_LOG_NULL": _spec("logging.access.logEmptyRequests", to.switch("Ignore"), needs="logging"),
    "ROUTER_MUTUAL_TLS_AUTH": _spec(
        "clientTLS.clientCertificatePolicy", to.choice({"required": "Required", "optional": "Optional", "none": None})
    ),
    "ROUTER_MUTUAL_TLS_AUTH_FILTER": _spec("clientTLS.allowedSubjectPatterns", lambda text: [text], needs="clientTLS"),
    "ROUTER_ENABLE_COMPRESSION": _spec(
        "httpCompression.mimeTypes", lambda text: ["text/html", "text/plain", "text/css"] if to.is_true(text) else None
    ),
    "ROUTER_COMPRESSION_MIME": _spec("httpCompression.mimeTypes", to.mime_types, needs="httpCompression"),
    "ROUTER_SET_FORWARDED_HEADERS": _spec(
        "httpHeaders.forwardedHeaderPolicy",
        to.choice({"append": "Append", "replace": "Replace", "if-none": "IfNone", "never": "Never"}),
    ),
    "ROUTER_HTTP_IGNORE_PROBES": _spec("httpEmptyRequestsPolicy", to.switch("Ignore")),
    "ROUTER_ENABLE_HTTP2": _annotation("default-enable-http2", lambda text: str(to.is_true(text)).lower()),
    "ROUTER_DISABLE_HTTP2": _annotation("default-enable-http2", lambda text: str(not to.is_true(text)).lower()),
    "ROUTER_HARD_STOP_AFTER": _annotation("hard-stop-after", to.duration()),
}

# What the operator's routers do anyway, so that asking for it loses nothing.
ALREADY_SO = {
    "ROUTER_METRICS_TYPE": "haproxy",
    "ROUTER_LOAD_BALANCE_ALGORITHM": "random",
    "ROUTER_TCP_BALANCE_SCHEME": "source",
    "ROUTER_LOG_LEVEL": "info",
    "ROUTER_SLOWLORIS_TIMEOUT": "10s",
    "ROUTER_STRICT_SNI": "false",
    "ROUTER_OVERRIDE_HOSTNAME": "false",
    "ROUTER_BIND_PORTS_AFTER_SYNC": "false",
}
# The operator sets these, so even taking one away has no equivalent.
OPERATORS_OWN = ("STATS_USERNAME", "STATS_PASSWORD", "ROUTER_METRICS_T", "DEFAULT_CERTIFICATE")

_BY_HAND = "Set spec.{} instead, in an edit with the target `kind=='IngressController'`."
# By the start of the variable's name.
_ADVICE = {
    ("ROUTER_SERVICE_SNI_", "ROUTER_SERVICE_NO_SNI_"): "Routers of 4.10 and later use unix sockets, not these ports.",
    ("ROUTER_SERVICE_NAME",): "A controller's routers go by its name, which is the shard's.",
    ("ROUTER_DOMAIN",): "Give the domain in the shard's `domain` key.",
    ("DEFAULT_CERTIFICATE",): "Give the certificate in the shard's `certificate` key.",
    ("ROUTER_SUBDOMAIN", "ROUTER_OVERRIDE_"): "Give routes spec.subdomain, which the controller's domain completes.",
    ("ROUTER_ALLOWED_", "ROUTER_DENIED_", "ROUTE_FIELDS"): "Label the routes, and choose them with ROUTE_LABELS.",
    ("PROJECT_LABELS",): "Use NAMESPACE_LABELS.",
    ("ROUTER_LOAD_BALANCE_", "ROUTER_TCP_BALANCE_"): "Annotate routes with haproxy.router.openshift.io/balance.",
    ("ROUTER_COOKIE_NAME",): "Annotate routes with router.openshift.io/cookie_name.",
    ("STATS_", "ROUTER_METRICS_", "ROUTER_CANONICAL_", "ROUTER_IP_", "ROUTER_LOG_LEVEL"): "The operator chooses it.",
    ("ROUTER_UNIQUE_ID_", "ROUTER_H1_", "ROUTER_HTTP_RE"): _BY_HAND.format("httpHeaders"),
    ("ROUTER_CAPTURE_", "ROUTER_LOG_MAX_"): _BY_HAND.format("logging.access"),
    ("ROUTER_ERRORFILE_",): _BY_HAND.format("httpErrorCodePages"),
    ("ROUTER_HAPROXY_CONFIG_", "ROUTER_HAPROXY_CONTSTATS"): _BY_HAND.format("unsupportedConfigOverrides"),
    ("ROUTER_CIPHERSUITES", "SSL_MIN_"): _BY_HAND.format("tlsSecurityProfile"),
}


def advice(variable: str) -> str:
    """Returns the advice for a variable that has no field, or empty text."""
    return next((text for starts, text in _ADVICE.items() if variable.startswith(starts)), "")
