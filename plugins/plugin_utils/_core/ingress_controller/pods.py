"""The Deployment that the ingress operator (4.22) makes of an IngressController, as far as berth's checks read it."""

from __future__ import annotations

import json

from ..model import labels
from ..model.controller_spec import POD_LABEL, ROUTER_NAMESPACE
from ..model.existing import Existing
from ..model.objects import Obj, clone, dig, entries, mapping, name_of, new_object, pod_template
from ..model.release import parse_release
from ..model.router import DEFAULTS, VARIABLES

KIND = "IngressController"
OPERATOR_NAMESPACE = "openshift-ingress-operator"
# The container port's name -> its field under hostNetwork, its variable and its default.
PORTS = {
    "http": ("httpPort", VARIABLES["http"], DEFAULTS["http"]),
    "https": ("httpsPort", VARIABLES["https"], DEFAULTS["https"]),
    "metrics": ("statsPort", VARIABLES["stats"], DEFAULTS["stats"]),
}
# The same fields by a shard's names for the ports.
PORT_FIELDS = {"stats" if name == "metrics" else name: field for name, (field, _, _) in PORTS.items()}
SELECTORS = {"ROUTE_LABELS": "routeSelector", "NAMESPACE_LABELS": "namespaceSelector"}

# The cluster picks the real image. The tag tells readers that the TLS hand-off uses unix sockets.
_IMAGE = "quay.io/openshift/origin-haproxy-router:4.22"
_MASTER = "node-role.kubernetes.io/master"
_PROBES = {"livenessProbe": "/healthz", "readinessProbe": "/healthz/ready", "startupProbe": "/healthz/ready"}
PUBLISHING = "endpointPublishingStrategy"


def deployment_of(controller: Obj, existing: Existing) -> Obj:
    """Returns the Deployment that the operator would make of this controller."""
    name, host = name_of(controller), _host_network(controller)
    numbers = {port: _number(dig(host, field)) or default for port, (field, _, default) in PORTS.items()}
    env = _env(controller) | {PORTS[port][1]: str(number) for port, number in numbers.items()}
    on_host = host is not None
    if on_host and (dig(host, "protocol") or _protocol_of_others(name, existing)) == "PROXY":
        env["ROUTER_USE_PROXY_PROTOCOL"] = "true"
    probe = {"port": numbers["metrics"], **({"host": "localhost"} if on_host else {})}
    container = {
        "name": "router",
        "image": _IMAGE,
        "imagePullPolicy": "IfNotPresent",
        "env": [{"name": variable, "value": value} for variable, value in env.items()],
        "ports": [
            {"name": port, "containerPort": number, "protocol": "TCP", **({"hostPort": number} if on_host else {})}
            for port, number in numbers.items()
        ],
        **{kind: {"httpGet": {"path": path, **probe}} for kind, path in _PROBES.items()},
        "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}},
        "securityContext": {"allowPrivilegeEscalation": True},
    }
    pod = {
        "serviceAccountName": "router",
        "priorityClassName": "system-cluster-critical",
        "terminationGracePeriodSeconds": 3600,
        **({"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"} if on_host else {}),
        **_placement(controller, existing),
        "containers": [container],
    }
    replicas = _number(dig(controller, "spec", "replicas"))
    spec = {
        "replicas": _default_replicas(name, existing) if replicas is None else replicas,
        "minReadySeconds": 30,
        "progressDeadlineSeconds": 600,
        "selector": {"matchLabels": {POD_LABEL: name}},
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": "25%"}},
        "template": {"metadata": {"labels": {POD_LABEL: name}}, "spec": pod},
    }
    return new_object("apps/v1", "Deployment", f"router-{name}", ROUTER_NAMESPACE, spec=spec)


def port_patch(name: str, port: str, number: int) -> str:
    """Returns the command that moves a port of a controller that runs."""
    field = PORTS.get(port, PORTS["metrics"])[0]
    patch = {"spec": {PUBLISHING: {"type": "HostNetwork", "hostNetwork": {field: number}}}}
    return f"oc -n {OPERATOR_NAMESPACE} patch ingresscontroller {name} --type=merge -p '{json.dumps(patch)}'"


def cluster_config(existing: Existing, kind: str) -> Obj:
    """Returns a config.openshift.io object of the cluster. Unlike its namesakes, it has no namespace."""
    return existing.get(kind, "", "cluster") or {}


def _number(value: object) -> int | None:
    return value if isinstance(value, int) and not isinstance(value, bool) and value >= 0 else None


def _host_network(controller: Obj) -> Obj | None:
    """Returns a controller's `hostNetwork` settings, or None if it is published in another way.

    The operator copies the spec to the status, and writes there what it chose for a spec that says nothing.
    """
    strategies = (mapping(controller, part, PUBLISHING) for part in ("spec", "status"))
    return next((mapping(one, "hostNetwork") for one in strategies if one.get("type") == "HostNetwork"), None)


def _protocol_of_others(name: str, existing: Existing) -> str | None:
    """Returns the live controller's protocol, unless berth set it.

    An apply leaves the fields of other managers in place.
    """
    live = existing.get(KIND, OPERATOR_NAMESPACE, name) or {}
    path = ("fieldsV1", "f:spec", "f:endpointPublishingStrategy", "f:hostNetwork", "f:protocol")
    owners = {one.get("manager") for one in entries(live, "metadata", "managedFields") if dig(one, *path) is not None}
    return None if owners == {"berth"} else mapping(_host_network(live)).get("protocol")


def _env(controller: Obj) -> dict[str, str]:
    spec = mapping(controller, "spec")
    wildcards = dig(spec, "routeAdmission", "wildcardPolicy") == "WildcardsAllowed"
    env = {
        "ROUTER_SERVICE_NAME": name_of(controller),
        "ROUTER_SERVICE_NAMESPACE": ROUTER_NAMESPACE,
        "ROUTER_METRICS_TYPE": "haproxy",
        "ROUTER_DOMAIN": str(dig(controller, "status", "domain") or spec.get("domain") or ""),
        "ROUTER_ALLOW_WILDCARD_ROUTES": "true" if wildcards else "",
    } | {variable: labels.as_text(labels.from_object(spec.get(field))) for variable, field in SELECTORS.items()}
    return {variable: value for variable, value in env.items() if value}


def _placement(controller: Obj, existing: Existing) -> Obj:
    on_masters = _defaults_to_masters(existing)
    own = dig(controller, "spec", "nodePlacement", "nodeSelector")
    selector = {"kubernetes.io/os": "linux", _MASTER if on_masters else "node-role.kubernetes.io/worker": ""}
    if isinstance(own, dict):
        selector = {one.key: one.values[0] for one in labels.from_object(own) if one.is_equality}
    placement: Obj = {"nodeSelector": selector}
    if tolerations := entries(controller, "spec", "nodePlacement", "tolerations"):
        placement["tolerations"] = clone(tolerations)
    # From 4.13 routers keep off remote workers, whatever their selector.
    if not on_masters and (parse_release(existing.release) or (4, 13)) >= (4, 13):
        term = {"matchExpressions": [{"key": "node.openshift.io/remote-worker", "operator": "NotIn", "values": [""]}]}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
        placement["affinity"] = {"nodeAffinity": required}
    return placement


def _running(name: str, existing: Existing) -> Obj:
    return existing.get("Deployment", ROUTER_NAMESPACE, f"router-{name}") or {}


def _defaults_to_masters(existing: Existing) -> bool:
    if stated := dig(cluster_config(existing, "Ingress"), "status", "defaultPlacement"):
        return bool(stated == "ControlPlane")
    # Without the cluster's configuration, the default controller shows what the operator does.
    default = existing.get(KIND, OPERATOR_NAMESPACE, "default")
    chose = dig(default, "spec", "nodePlacement", "nodeSelector") is not None
    return not chose and _MASTER in mapping(pod_template(_running("default", existing)), "spec", "nodeSelector")


def _default_replicas(name: str, existing: Existing) -> int:
    field = "controlPlaneTopology" if _defaults_to_masters(existing) else "infrastructureTopology"
    if topology := dig(cluster_config(existing, "Infrastructure"), "status", field):
        return 1 if topology == "SingleReplica" else 2
    return _number(dig(_running(name, existing), "spec", "replicas")) or 2


def chooses_ports(release: str | None) -> bool:
    """Tells whether this release lets a controller choose its host ports. An unknown release is taken to."""
    return (parse_release(release) or (4, 11)) >= (4, 11)
