"""A shard's Deployment, and the variables that carry over with what each becomes."""

from ansible_collections.berth.openshift.plugins.plugin_utils._core.edits.edit import read_edits
from ansible_collections.berth.openshift.plugins.plugin_utils._core.edits.sequence import apply_edits
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ingress_controller.render import render_controller
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.fields import Fields

POD = "spec.template.spec"
CONTAINER = f"{POD}.containers[0]"
SYSLOG = {"ROUTER_SYSLOG_ADDRESS": "192.0.2.7"}
# The variables, a field of the controller, and its value.
CARRIED = [
    (
        {"ROUTE_LABELS": "a=b,!c"},
        "routeSelector",
        {"matchLabels": {"a": "b"}, "matchExpressions": [{"key": "c", "operator": "DoesNotExist"}]},
    ),
    (
        {"NAMESPACE_LABELS": "a in (b, c)"},
        "namespaceSelector.matchExpressions",
        [{"key": "a", "operator": "In", "values": ["b", "c"]}],
    ),
    ({"ROUTER_USE_PROXY_PROTOCOL": True}, "endpointPublishingStrategy.hostNetwork.protocol", "PROXY"),
    ({"ROUTER_USE_PROXY_PROTOCOL": "false"}, "endpointPublishingStrategy.hostNetwork.protocol", None),
    (
        {"ROUTER_DISABLE_NAMESPACE_OWNERSHIP_CHECK": "true"},
        "routeAdmission.namespaceOwnership",
        "InterNamespaceAllowed",
    ),
    ({"ROUTER_ALLOW_WILDCARD_ROUTES": "TRUE"}, "routeAdmission.wildcardPolicy", "WildcardsAllowed"),
    ({"ROUTER_CIPHERS": "old"}, "tlsSecurityProfile", {"type": "Old", "old": {}}),
    (
        {"ROUTER_CIPHERS": "AES128-SHA:!MD5"},
        "tlsSecurityProfile.custom",
        {"ciphers": ["AES128-SHA", "!MD5"], "minTLSVersion": "VersionTLS12"},
    ),
    ({"ROUTER_THREADS": 64}, "tuningOptions.threadCount", 64),
    ({"ROUTER_THREADS": 0}, "tuningOptions", None),
    ({"ROUTER_MAX_CONNECTIONS": "2000"}, "tuningOptions.maxConnections", 2000),
    ({"ROUTER_MAX_CONNECTIONS": "auto"}, "tuningOptions.maxConnections", -1),
    ({"ROUTER_DEFAULT_CLIENT_TIMEOUT": "45000"}, "tuningOptions.clientTimeout", "45s"),
    ({"ROUTER_CLIENT_FIN_TIMEOUT": "5000us"}, "tuningOptions.clientFinTimeout", "5ms"),
    ({"ROUTER_DEFAULT_SERVER_TIMEOUT": "5m"}, "tuningOptions.serverTimeout", "5m0s"),
    ({"ROUTER_DEFAULT_SERVER_FIN_TIMEOUT": "2s"}, "tuningOptions.serverFinTimeout", "2s"),
    ({"ROUTER_DEFAULT_TUNNEL_TIMEOUT": "2d"}, "tuningOptions.tunnelTimeout", "48h0m0s"),
    ({"ROUTER_DEFAULT_CONNECT_TIMEOUT": "9s"}, "tuningOptions.connectTimeout", "9s"),
    ({"ROUTER_INSPECT_DELAY": "1.5s"}, "tuningOptions.tlsInspectDelay", "1.5s"),
    ({"ROUTER_SLOWLORIS_HTTP_KEEPALIVE": "900s"}, "tuningOptions.httpKeepAliveTimeout", "15m0s"),
    ({"ROUTER_SLOWLORIS_HTTP_KEEPALIVE": "0h5m"}, "tuningOptions.httpKeepAliveTimeout", "5m0s"),
    ({"ROUTER_BACKEND_CHECK_INTERVAL": "1s"}, "tuningOptions.healthCheckInterval", "1s"),
    ({"RELOAD_INTERVAL": "1m30s"}, "tuningOptions.reloadInterval", "1m30s"),
    ({"ROUTER_BUF_SIZE": "65536"}, "tuningOptions.headerBufferBytes", 65536),
    ({"ROUTER_MAX_REWRITE_SIZE": "4096"}, "tuningOptions.headerBufferMaxRewriteBytes", 4096),
    (SYSLOG, "logging.access.destination", {"type": "Syslog", "syslog": {"address": "192.0.2.7", "port": 514}}),
    (
        {"ROUTER_SYSLOG_ADDRESS": "[2001:db8::1]:10514"},
        "logging.access.destination.syslog",
        {"address": "2001:db8::1", "port": 10514},
    ),
    (SYSLOG | {"ROUTER_LOG_FACILITY": "local3"}, "logging.access.destination.syslog.facility", "local3"),
    (SYSLOG | {"ROUTER_SYSLOG_FORMAT": r"%ci\ %ST"}, "logging.access.httpLogFormat", "%ci %ST"),
    (SYSLOG | {"ROUTER_SYSLOG_FORMAT": '"%ci %ST"'}, "logging.access.httpLogFormat", "%ci %ST"),
    (SYSLOG | {"ROUTER_DONT_LOG_NULL": "true"}, "logging.access.logEmptyRequests", "Ignore"),
    ({"ROUTER_LOG_FACILITY": "local3"}, "logging", None),
    ({"ROUTER_MUTUAL_TLS_AUTH": "none", "ROUTER_MUTUAL_TLS_AUTH_FILTER": "a"}, "clientTLS", None),
    ({"ROUTER_ENABLE_COMPRESSION": "true"}, "httpCompression.mimeTypes", ["text/html", "text/plain", "text/css"]),
    (
        {"ROUTER_ENABLE_COMPRESSION": "true", "ROUTER_COMPRESSION_MIME": "image/svg+xml"},
        "httpCompression.mimeTypes",
        ["image/svg+xml"],
    ),
    ({"ROUTER_COMPRESSION_MIME": "text/css"}, "httpCompression", None),
    ({"ROUTER_SET_FORWARDED_HEADERS": "if-none"}, "httpHeaders.forwardedHeaderPolicy", "IfNone"),
    ({"ROUTER_HTTP_IGNORE_PROBES": "true"}, "httpEmptyRequestsPolicy", "Ignore"),
]
MUTUAL_TLS = {"ROUTER_MUTUAL_TLS_AUTH": "required", "ROUTER_MUTUAL_TLS_AUTH_FILTER": "^/CN=shop"}


def deployment(ports=(7080, 7443, 1937), **pod):
    env = {
        "ROUTER_SERVICE_NAME": "side",
        "ROUTER_SERVICE_HTTP_PORT": "7080",
        "ROUTER_SERVICE_HTTPS_PORT": "7443",
        "ROUTER_SERVICE_SNI_PORT": "10445",
        "STATS_PORT": "1937",
        "ROUTER_LISTEN_ADDR": "0.0.0.0:1937",
        "ROUTER_METRICS_TYPE": "haproxy",
        "EXTENDED_VALIDATION": "true",
    }
    container = {
        "name": "router",
        "env": [{"name": name, "value": value} for name, value in env.items()],
        "ports": [{"containerPort": port} for port in ports],
        "readinessProbe": {"httpGet": {"port": 1937}},
    }
    spec = {"hostNetwork": True, "nodeSelector": {"role": "edge"}, "containers": [container], **pod}
    return new_object("apps/v1", "Deployment", "side", "default", spec={"replicas": 3, "template": {"spec": spec}})


def put(key, value, action="put"):
    return {"action": action, "key": key, "value": value}


def env(variables):
    return [put(f"{CONTAINER}.env", {"name": name, "value": value}, "append") for name, value in variables.items()]


def render(edits=(), release=None, base=None, certificate="side-certs"):
    faults = []
    edited = apply_edits(
        [base or deployment(), new_object("v1", "Service", "side")],
        read_edits(Fields({"edits": list(edits)}, "", faults), "edits"),
    )
    assert [one for one in faults + edited.findings if one.severity == "error"] == []
    return render_controller(edited.objects[0], edited.steps, "side.example.com", certificate, release, "shard")
