"""A shard's objects, before any edit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..inventory.shards import Shard
from ..model.derived import derive
from ..model.labels import Selector
from ..model.objects import Obj, mapping
from ..model.quantity import quantity
from ..model.router import DEFAULTS, VARIABLES
from ..ports.slots import Slot
from .pods import labelled, node_selection
from .secrets import secret_reference

CONTAINER = "router"
LISTEN = "ROUTER_LISTEN_ADDR"
METRICS_ENTRY = "router-stats"
REPLICAS = "replicas"  # derived, as the ports are, when it is left to the number of nodes
SERVING_CERTIFICATE = "service.alpha.openshift.io/serving-cert-secret-name"
_CERTIFICATE_DIR = "/etc/pki/tls/private"
_METRICS_DIR = "/etc/pki/tls/metrics/"
# A stopping router fails its health check for 45 s, then drains for up to 30 s. The default, 30 s, would kill it first.
_GRACE_SECONDS = 90
_REQUESTS = {"cpu": "100m", "memory": "256Mi"}
_F5_SETTINGS = "HOSTNAME USERNAME PASSWORD HTTP_VSERVER HTTPS_VSERVER PARTITION_PATH INTERNAL_ADDRESS VXLAN_GW_CIDR"


class RouterObjects:
    """Builds a shard's workload and Service."""

    def __init__(self, shard: Shard, slots: Mapping[str, Slot], is_config: bool) -> None:
        self.shard = shard
        self.slots = slots
        self.is_config = is_config
        self.health = "metrics" if "metrics" in slots else "stats"
        self.selector = {"router": shard.name}
        self.labels = shard.labels | self.selector

    def value(self, name: str, template: str | None = None, *, on_host: bool = False) -> Any:
        """Returns a port's number as it stands in the pod, or on the host."""
        slot, inner = self.slots[name], None if on_host else self.shard.ports.inner.get(name)
        if inner:
            return template.format(inner) if template else inner
        # 3.6 had the listen address on 1935, and 3.11 on the stats port.
        defaults = (1935, 1936) if name in ("stats", "metrics") else (DEFAULTS.get(name, 0),)
        beside = (self.slots["stats"].number or 0,) if name == "metrics" else ()
        return derive(name, slot.shown, frozenset({slot.number, *defaults, *beside}) if slot.number else None, template)

    def workload(self, image: str, nodes: Selector, certificate: str, metrics_certificate: str, ready: str) -> Obj:
        shard = self.shard
        secrets = {"server-certificate": (certificate, _CERTIFICATE_DIR)}
        if metrics_certificate:
            secrets = {"metrics-server-certificate": (metrics_certificate, _METRICS_DIR), **secrets}
        container = {
            "name": CONTAINER,
            "image": image,
            "imagePullPolicy": "IfNotPresent",
            "env": self._env(bool(metrics_certificate)),
            "ports": [self._container_port(name) for name in self._declared()],
            "livenessProbe": self._probe("/healthz") | {"initialDelaySeconds": 10},
            "readinessProbe": self._probe(ready) | {"periodSeconds": 2, "failureThreshold": 15},
            "resources": {"requests": dict(_REQUESTS)},
            "volumeMounts": [{"name": name, "mountPath": at, "readOnly": True} for name, (_, at) in secrets.items()],
        }
        pod = {
            "serviceAccountName": shard.account,
            **({"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"} if shard.host_network else {}),
            **node_selection(nodes),
            "containers": [container],
            "volumes": [{"name": name, "secret": {"secretName": secret}} for name, (secret, _) in secrets.items()],
        }
        # With no surge the old pod frees its ports first, so it rolls even when every node is taken.
        rolling = {"maxSurge": 0, "maxUnavailable": "25%"}
        spec: Obj = {"replicas": derive(REPLICAS, 1, None) if shard.replicas is None else shard.replicas}
        if self.is_config:
            spec |= {"selector": dict(self.selector), "strategy": {"type": "Rolling", "rollingParams": rolling}}
            spec["triggers"] = [{"type": "ConfigChange"}]
        else:
            pod["terminationGracePeriodSeconds"] = _GRACE_SECONDS
            spec["selector"] = {"matchLabels": dict(self.selector)}
            spec["strategy"] = {"type": "RollingUpdate", "rollingUpdate": rolling}
        spec["template"] = {"metadata": {"labels": dict(self.labels)}, "spec": pod}
        kind = ("apps.openshift.io/v1", "DeploymentConfig") if self.is_config else ("apps/v1", "Deployment")
        return labelled(*kind, shard.name, shard.namespace, self.labels, spec=spec)

    def service(self, serving_certificate: str) -> Obj:
        ports = [
            {
                "name": self.value(name, f"{{}}-{self.slots[name].protocol.lower()}") if self.is_config else name,
                "port": self.value(name, on_host=True),
                "targetPort": self.value(name),
                "protocol": self.slots[name].protocol,
            }
            for name in self._declared()
            if name != "stats" or self.health == "stats"
        ]
        spec = {"selector": dict(self.selector), "ports": ports}
        service = labelled("v1", "Service", self.shard.name, self.shard.namespace, self.labels, spec=spec)
        service["metadata"]["annotations"] = {
            "prometheus.io/port": self.value(self.health, "{}"),
            **({SERVING_CERTIFICATE: serving_certificate} if serving_certificate else {}),
        }
        return service

    def variable(self, name: str) -> Obj:
        return {"name": VARIABLES[name], "value": self.value(name, "{}")}

    def _declared(self) -> list[str]:
        """Returns the names of the declared ports in 3.11's order, which edits by position rely on."""
        further = [name for name in self.slots if name not in DEFAULTS]
        return ["http", "https", *further, *dict.fromkeys(("stats", self.health))]

    def _container_port(self, name: str) -> Obj:
        return {
            "name": METRICS_ENTRY if name == "metrics" else name,
            "containerPort": self.value(name),
            **({} if self.shard.host_network else {"hostPort": self.value(name, on_host=True)}),
            "protocol": self.slots[name].protocol,
        }

    def _probe(self, path: str) -> Obj:
        host = {"host": "localhost"} if self.shard.host_network else {}
        return {"httpGet": {**host, "path": path, "port": self.value(self.health)}}

    def _env(self, metrics_tls: bool) -> list[Obj]:
        shard = self.shard
        plain = {
            "DEFAULT_CERTIFICATE_DIR": _CERTIFICATE_DIR,
            "EXTENDED_VALIDATION": str(shard.extended_validation).lower(),
            "ROUTER_CIPHERS": "",
            LISTEN: self.value(self.health, "0.0.0.0:{}"),
            "ROUTER_METRICS_TYPE": "haproxy",
            "ROUTER_SERVICE_NAME": shard.name,
            "ROUTER_SERVICE_NAMESPACE": shard.namespace,
            "ROUTER_SUBDOMAIN": "",
            "ROUTER_THREADS": "0",
            "STATS_USERNAME": shard.stats_user,
        }
        if shard.domain:
            plain |= {"ROUTER_DOMAIN": shard.domain, "ROUTER_CANONICAL_HOSTNAME": f"router-{shard.name}.{shard.domain}"}
        if metrics_tls:
            plain["ROUTER_METRICS_TLS_CERT_FILE"] = f"{_METRICS_DIR}tls.crt"
            plain["ROUTER_METRICS_TLS_KEY_FILE"] = f"{_METRICS_DIR}tls.key"
        if self.is_config:
            f5 = dict.fromkeys(_F5_SETTINGS.split(), "")
            f5 |= {"INSECURE": "false", "PRIVKEY": "/etc/secret-volume/router.pem"}
            plain |= {f"ROUTER_EXTERNAL_HOST_{name}": value for name, value in f5.items()}
        env = [{"name": name, "value": value} for name, value in plain.items()]
        env += [self.variable(name) for name in VARIABLES if name in self.slots]
        env.append({"name": "STATS_PASSWORD", "valueFrom": secret_reference(f"{shard.name}-stats", "password")})
        return sorted(env, key=lambda entry: entry["name"])


def yield_to_limits(container: Obj) -> None:
    """Lowers berth's default requests to the container's limits, in place.

    The API server refuses a request above its limit, and berth, not the user, chose this one.
    """
    requests, limits = (mapping(container, "resources", part) for part in ("requests", "limits"))
    for name, default in _REQUESTS.items():
        limit = quantity(limits.get(name))
        if requests.get(name) == default and limit is not None and limit < (quantity(default) or 0):
            requests[name] = limits[name]


def router_rules(lists_namespaces: bool) -> list[Obj]:
    """Returns the RBAC rules that a router needs."""

    def rule(group: str, resources: list[str], *verbs: str) -> Obj:
        return {"apiGroups": [group], "resources": resources, "verbs": list(verbs)}

    return [
        rule("", ["endpoints", "services", *(["namespaces"] if lists_namespaces else [])], "list", "watch"),
        rule("discovery.k8s.io", ["endpointslices"], "list", "watch"),
        rule("route.openshift.io", ["routes"], "list", "watch"),
        rule("route.openshift.io", ["routes/status"], "update"),
        # The metrics endpoint asks the API server about its callers.
        rule("authentication.k8s.io", ["tokenreviews"], "create"),
        rule("authorization.k8s.io", ["subjectaccessreviews"], "create"),
    ]
