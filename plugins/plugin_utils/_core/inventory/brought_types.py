"""Gives the fields that berth reads the types that the API has for them, however a file spelled them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from ..model.labels import label_text
from ..model.objects import (
    PROBES,
    WORKLOAD_KINDS,
    Obj,
    containers_of,
    entries,
    is_core,
    makes_pods,
    mapping,
    pod_template,
)
from ..model.source import FieldPath, fields_in
from ..reading import values
from ..reading.values import Unusable

_Parsers = dict[str, Callable[[Any], Any]]


def _port_or_name(value: Any) -> int | str:
    word = values.word(value)
    return word if any(letter.isalpha() for letter in word) else values.count(value)


def _whole(value: Any) -> int:
    return value if type(value) is int else values.count(value)


def _port_or_unset(value: Any) -> int:
    return 0 if values.word(value) == "0" else values.port(value)


_POD: _Parsers = dict.fromkeys(("hostNetwork", "hostPID", "hostIPC", "hostUsers"), values.flag)
_SECURITY: _Parsers = {
    **dict.fromkeys(("privileged", "allowPrivilegeEscalation", "runAsNonRoot", "readOnlyRootFilesystem"), values.flag),
    **dict.fromkeys(("runAsUser", "runAsGroup", "fsGroup"), _whole),
}
_CONTAINER_PORT: _Parsers = {"containerPort": values.port, "hostPort": _port_or_unset, "protocol": values.protocol}
_SERVICE_PORT: _Parsers = {
    "port": values.port,
    "targetPort": _port_or_name,
    "nodePort": _port_or_unset,
    "protocol": values.protocol,
}
_POLICY_PORT: _Parsers = {"port": _port_or_name, "endPort": values.port, "protocol": values.protocol}
_HANDLER: _Parsers = {"port": _port_or_name}
_SERVICE: _Parsers = {"type": values.one_of("ClusterIP", "NodePort", "LoadBalancer", "ExternalName")}


def retype(obj: Obj) -> list[tuple[FieldPath, Unusable]]:
    """Changes the object in place. Returns the path and fault of each value that cannot be read, and stays as it is."""
    faults = []
    for holder, fields in _typed_parts(obj):
        for key in fields.keys() & holder.keys():
            if values.is_unset(holder[key]):
                holder[key] = None
                continue
            try:
                holder[key] = fields[key](holder[key])
            except Unusable as fault:
                path = next((path for path, value in fields_in(obj) if value is holder), ())
                faults.append(((*path, key), Unusable(f"{key}: {fault.cause}", fault.fix)))
    return sorted(faults, key=lambda found: found[1].cause)


def _typed_parts(obj: Obj) -> Iterator[tuple[Obj, _Parsers]]:
    kind, spec = obj.get("kind"), mapping(obj, "spec")
    if is_core(obj, "Service"):
        _as_text(mapping(spec, "selector"), mapping(obj, "metadata", "annotations"))
        yield spec, _SERVICE
        yield from ((port, _SERVICE_PORT) for port in entries(spec, "ports"))
    elif (obj.get("apiVersion"), kind) == ("networking.k8s.io/v1", "NetworkPolicy"):
        yield from ((port, _POLICY_PORT) for rule in entries(spec, "ingress") for port in entries(rule, "ports"))
    elif (isinstance(kind, str) and kind in WORKLOAD_KINDS) or makes_pods(obj):
        template = pod_template(obj)
        pod, metadata = mapping(template, "spec"), mapping(template, "metadata")
        _as_text(mapping(metadata, "labels"), mapping(metadata, "annotations"), mapping(pod, "nodeSelector"))
        _as_text(mapping(spec, "selector", "matchLabels"))
        yield spec, {"replicas": _whole}
        yield pod, _POD
        yield mapping(pod, "securityContext"), _SECURITY
        for container in containers_of(template):
            yield from _container_parts(container)


def _container_parts(container: Obj) -> Iterator[tuple[Obj, _Parsers]]:
    _as_text(container.get("command"), container.get("args"), *entries(container, "env"))
    yield mapping(container, "securityContext"), _SECURITY
    yield from ((port, _CONTAINER_PORT) for port in entries(container, "ports"))
    for action in (*map(container.get, PROBES), *mapping(container, "lifecycle").values()):
        if action:
            _as_text(mapping(action, "exec").get("command"))
            yield from ((mapping(action, kind), _HANDLER) for kind in ("httpGet", "tcpSocket", "grpc"))


def _as_text(*holders: Any) -> None:
    for holder in holders:
        for key, item in (
            holder.items() if isinstance(holder, dict) else enumerate(holder if isinstance(holder, list) else ())
        ):
            if isinstance(item, int | float):
                holder[key] = label_text(item)
