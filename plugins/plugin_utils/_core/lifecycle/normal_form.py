"""Pod templates and IngressController specs in a form that can be compared."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..model.controller_spec import respell_durations
from ..model.objects import Obj, clone, containers_of, dig, entries, mapping
from ..model.quantity import quantity
from ..model.router import DEFAULTS, VARIABLES

PROBE_DEFAULTS = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}
PROBE_DEFAULTS["initialDelaySeconds"] = 0
_CONTAINER = {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}
# What the API server fills in, by the name of the field that holds it.
_DEFAULTS: dict[str, Obj] = {
    "spec": {"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler"}
    | {"terminationGracePeriodSeconds": 30, "hostNetwork": False},
    **dict.fromkeys(("containers", "initContainers"), _CONTAINER),
    **dict.fromkeys(("livenessProbe", "readinessProbe", "startupProbe"), PROBE_DEFAULTS),
    **{source: {"defaultMode": 420} for source in ("secret", "configMap", "projected", "downwardAPI")},
    "httpGet": {"scheme": "HTTP"},
    "ports": {"protocol": "TCP"},
    "env": {"value": ""},
    "volumeMounts": {"readOnly": False},
    "fieldRef": {"apiVersion": "v1"},
}
_EMPTY_IS_UNSET = ("securityContext", "resources", "annotations", "nodeSelector", "affinity")
# What a router does without the variable.
_ROUTER_DEFAULTS = {
    "EXTENDED_VALIDATION": "true",
    "ROUTER_EXTERNAL_HOST_INSECURE": "false",
    "ROUTER_EXTERNAL_HOST_PRIVKEY": "/etc/secret-volume/router.pem",
    "ROUTER_THREADS": "0",
    **{variable: str(DEFAULTS[port]) for port, variable in VARIABLES.items()},
}
# berth's names for the ports that `oc adm router` left unnamed.
_PORT_NAMES = ("http", "https", "stats", "router-stats")
_RESTARTED = "kubectl.kubernetes.io/restartedAt"
# An IngressController's values that mean the same as none. A field comes before the one that holds it.
_FILLED_IN: dict[str, object] = {
    "clientTLS.clientCA.name": "",
    "clientTLS.clientCA": {},
    "clientTLS.clientCertificatePolicy": "",
    "clientTLS": {},
    "closedClientConnectionPolicy": "Continue",
    "httpCompression": {},
    "httpEmptyRequestsPolicy": "Respond",
    "httpErrorCodePages.name": "",
    "httpErrorCodePages": {},
    "httpHeaders.actions": {},
    "httpHeaders.uniqueId": {},
    "httpHeaders": {},
    "idleConnectionTerminationPolicy": "Immediate",
    "logging.access.destination.syslog.maxLength": 1024,
    "logging.access.httpCaptureHeaders": {},
    "logging.access.logEmptyRequests": "Log",
    "tuningOptions.reloadInterval": "0s",
    "tuningOptions": {},
    "unsupportedConfigOverrides": None,
}


def without_defaults(value: Any, defaults: Mapping[str, Obj], under: str = "") -> Any:
    """Returns a copy without unset fields, and without those that have their default."""
    if isinstance(value, list):
        return [without_defaults(item, defaults, under) for item in value]
    if not isinstance(value, dict):
        return value
    parts = ((key, without_defaults(item, defaults, key)) for key, item in value.items())
    return {
        key: item
        for key, item in parts
        if item not in (None, [], defaults.get(under, {}).get(key)) and (item or key not in _EMPTY_IS_UNSET)
    }


def as_written(template: Obj) -> Obj:
    """Returns a template without what the API server added. Two that are then equal make the same pods."""
    result: Obj = without_defaults(template, _DEFAULTS)
    pod = mapping(result, "spec")
    if account := pod.pop("serviceAccount", None):
        pod.setdefault("serviceAccountName", account)
    for container in containers_of(result):
        for port in entries(container, "ports"):
            if pod.get("hostNetwork") and port.get("hostPort") == port.get("containerPort"):
                port.pop("hostPort", None)
    return result


def behaviour_of(template: Obj) -> Obj:
    """Returns a router's template without all that has no effect on what its pods do."""
    result: Obj = clone(as_written(template))
    metadata = mapping(result, "metadata")
    mapping(metadata, "annotations").pop(_RESTARTED, None)
    _sort(mapping(result, "spec"), "volumes", "name")
    result["spec"] = {**mapping(result, "spec"), "containers": router_first(result)}
    for container in containers_of(result):
        env = entries(container, "env")
        words = str([env, container.get("command"), container.get("args")])
        container["env"] = [one for one in env if not _is_idle(one) or f"$({one.get('name')})" in words]
        # A variable can refer only to those before it.
        if "$(" not in str(env):
            _sort(container, "env", "name")
        for port in entries(container, "ports"):
            if port.get("name") in _PORT_NAMES:
                del port["name"]
        _sort(container, "ports", "containerPort")
        _sort(container, "volumeMounts", "mountPath")
        for probe in (mapping(container, name, "httpGet") for name in container):
            if "path" in probe:
                probe["path"] = "/" + str(probe["path"]).removeprefix("/")
    behaviour: Obj = without_defaults(result, {})
    return behaviour


def same_values(one: Any, other: Any, under: str = "") -> bool:
    """Tells whether two values are equal, taking 0.5 CPUs for 500m."""
    if isinstance(one, dict) and isinstance(other, dict):
        if under in ("requests", "limits"):
            return {k: quantity(v) for k, v in one.items()} == {k: quantity(v) for k, v in other.items()}
        return one.keys() == other.keys() and all(same_values(one[key], other[key], key) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_values, one, other))
    return bool(one == other)


def router_first(template: Obj) -> list[Obj]:
    """Returns a template's containers, with the router before its sidecars."""
    containers = entries(template, "spec", "containers")
    return sorted(containers, key=lambda container: container.get("name") != "router")


def _is_idle(variable: Obj) -> bool:
    """Tells whether a router's variable has no effect: it is empty, or has its default."""
    return "valueFrom" not in variable and variable.get("value") in (
        None,
        _ROUTER_DEFAULTS.get(variable.get("name", "")),
    )


def _sort(holder: Obj, field: str, key: str) -> None:
    holder[field] = sorted(entries(holder, field), key=lambda entry: str(entry.get(key)))


def stated_spec(controller: Obj) -> Obj:
    """Returns a copy of an IngressController's spec without what was filled in."""
    spec: Obj = clone(mapping(controller, "spec"))
    respell_durations(spec)
    for path, filled_in in _FILLED_IN.items():
        *above, name = path.split(".")
        if dig(spec, *above, name) == filled_in:
            mapping(spec, *above).pop(name, None)
    return spec
