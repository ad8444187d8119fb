"""Describes a router's live Deployment or DeploymentConfig as a shard."""

from __future__ import annotations

from ..lifecycle.normal_form import as_written, behaviour_of, router_first, without_defaults
from ..model import marks
from ..model.existing import Existing
from ..model.objects import (
    Obj,
    account_of,
    clone,
    containers_of,
    dig,
    entries,
    in_host_network,
    mapping,
    name_of,
    namespace_of,
    pod_template,
)
from ..model.plan import Bundle
from ..model.router import DEFAULTS, VARIABLES
from ..model.sockets import port_number
from ..render.places import named
from ..render.router_objects import LISTEN, SERVING_CERTIFICATE
from ..render.router_secrets import default_certificate_secret
from ..render.secrets import restore_arguments, secret_reference
from .differences import edits_between

_KEY_OF_VARIABLE = {"ROUTE_LABELS": "route_labels", "NAMESPACE_LABELS": "namespace_labels"}
_ENV = "spec.template.spec.containers[0].env"
_PORTS = "spec.template.spec.containers[0].ports"
# What the API server fills in, by the name of the field that holds it.
_DEFAULTS: dict[str, Obj] = {
    "spec": {"revisionHistoryLimit": 10, "progressDeadlineSeconds": 600, "minReadySeconds": 0, "test": False}
    | {"type": "ClusterIP", "sessionAffinity": "None", "ipFamilyPolicy": "SingleStack"}
    | {"internalTrafficPolicy": "Cluster", "externalTrafficPolicy": "Cluster", "allocateLoadBalancerNodePorts": True},
    "strategy": {"activeDeadlineSeconds": 21600},
    "rollingParams": {"intervalSeconds": 1, "updatePeriodSeconds": 1, "timeoutSeconds": 600, "maxSurge": 0},
    "ports": {"protocol": "TCP"},
}
_ALLOCATED = ("clusterIPs", "ipFamilies", "healthCheckNodePort")


class WorkloadShard:
    """Finds the shard that renders a live Deployment or DeploymentConfig."""

    def __init__(self, live: Obj, existing: Existing) -> None:
        self.live = live
        self._service = existing.get("Service", namespace_of(live), name_of(live))
        self._pod = mapping(as_written(pod_template(live)), "spec")
        self._container = next(iter(router_first({"spec": self._pod})), {})
        self._env = {one.get("name"): str(one.get("value", "")) for one in entries(self._container, "env")}

    def keys(self) -> Obj:
        """Returns the shard's keys that describe most of the workload. Every port is among them."""
        live, pod, env = self.live, self._pod, self._env
        certificate = default_certificate_secret(pod)
        domain = env.get("ROUTER_DOMAIN")
        labels = dict(mapping(pod_template(live), "metadata", "labels"))
        labels.pop("router", None)
        keys = {
            "name": name_of(live),
            "kind": live["kind"],
            "namespace": namespace_of(live) or "default",
            "replicas": dig(live, "spec", "replicas"),
            "selector": pod.get("nodeSelector"),
            "tolerations": pod.get("tolerations"),
            "images": self._container.get("image"),
            "serviceaccount": account_of(live),
            "host_network": in_host_network(live),
            **self._ports(),
            "certificate": {"secret": certificate} if certificate else None,
            **{key: env.get(variable) or None for variable, key in _KEY_OF_VARIABLE.items()},
            "domain": domain if env.get("ROUTER_CANONICAL_HOSTNAME") == f"router-{name_of(live)}.{domain}" else None,
            "stats_user": env.get("STATS_USERNAME") or None,
            "labels": labels or None,
        }
        return {key: value for key, value in keys.items() if value is not None}

    def rest(self, rendered: Bundle) -> Obj:
        """Returns the `env` and `edits` that the shard needs beyond its keys, given what those keys render."""
        by_kind = {obj["kind"]: obj for obj in rendered.objects}
        workload, service = self._with_values_written(by_kind[self.live["kind"]], rendered), by_kind["Service"]
        env, edits = {}, []
        for edit in edits_between(_compared(workload), _compared(self._with_password_in_secret())):
            if (edit["action"], edit["key"]) == ("update", _ENV):
                variable = edit["value"]
                env[variable["name"]] = variable.get("value") or {"valueFrom": variable.get("valueFrom")}
            else:
                # The order and the names of the ports say which is which.
                edits.append(
                    edit | {"value": self._container["ports"]} if edit["key"] == _PORTS and "value" in edit else edit
                )
        running = self._service or service | {"spec": service["spec"] | {"selector": self._pod_selector()}}
        for edit in edits_between(_compared_service(service), _compared_service(running)):
            edits.append({"target": "kind=='Service'"} | edit)
        return {key: value for key, value in (("env", env), ("edits", edits)) if value}

    def _pod_selector(self) -> Obj:
        selector = mapping(self.live, "spec", "selector")
        return mapping(selector, "matchLabels") if self.live["kind"] == "Deployment" else selector

    def _ports(self) -> Obj:
        numbers = {
            name: port_number(self._env.get(variable, "")) or DEFAULTS[name] for name, variable in VARIABLES.items()
        }
        listens = port_number(self._env.get(LISTEN, "").rpartition(":")[2])
        if listens and not self._env.get(VARIABLES["stats"]):
            numbers["stats"] = listens
        elif listens and listens != numbers["stats"]:
            numbers["metrics"] = listens
        on_host = {port.get("containerPort"): port.get("hostPort") for port in entries(self._container, "ports")}
        ports = {name: f"{n}:{on_host[n]}" if on_host.get(n) not in (None, n) else n for name, n in numbers.items()}
        return {"ports": [ports.pop("http"), ports.pop("https")]} | {
            f"{name.replace('-', '_')}_port": port for name, port in ports.items()
        }

    def _with_values_written(self, workload: Obj, bundle: Bundle) -> Obj:
        """Returns the workload with the credentials that berth moved into a Secret written out again.

        That move is no difference while the values are the same.
        """
        lifted = {spec.name: spec.data for spec in bundle.secrets if spec.name == f"{name_of(workload)}-env"}
        written: Obj = clone(workload)
        for variable in (
            one for container in containers_of(pod_template(written)) for one in entries(container, "env")
        ):
            source = mapping(variable, "valueFrom", "secretKeyRef")
            if value := lifted.get(source.get("name", ""), {}).get(source.get("key", "")):
                del variable["valueFrom"]
                variable["value"] = value.decode()
        for container in containers_of(pod_template(written)):
            restore_arguments(container)
        return written

    def _with_password_in_secret(self) -> Obj:
        """Returns the live workload as adoption leaves it: with its stats password in the shard's Secret."""
        live: Obj = clone(self.live)
        for container in router_first(pod_template(live))[:1]:
            variable = named(container, "env", "STATS_PASSWORD") or {}
            if variable.pop("value", None):
                variable["valueFrom"] = secret_reference(f"{name_of(live)}-stats", "password")
        return live


def _compared(workload: Obj) -> Obj:
    template = clone(pod_template(workload))
    mapping(template, "metadata", "annotations").pop(marks.SECRETS, None)
    spec = without_defaults(mapping(workload, "spec"), _DEFAULTS, "spec")
    return {"spec": spec | {"template": behaviour_of(template)}}


def _compared_service(service: Obj) -> Obj:
    spec = without_defaults(mapping(service, "spec"), _DEFAULTS, "spec")
    spec = {key: item for key, item in spec.items() if key not in _ALLOCATED and (key != "clusterIP" or item == "None")}
    ports = [{"targetPort": port.get("port")} | port for port in entries(spec, "ports")]
    spec["ports"] = sorted(ports, key=lambda port: str(port.get("port")))
    # Other annotations stay as they are, and one of them is the stats password.
    serving = marks.annotation_of(service, SERVING_CERTIFICATE)
    return {"metadata": {"annotations": {SERVING_CERTIFICATE: serving} if serving else {}}, "spec": spec}
