"""The ports that a Service has only while its pods are renumbered, so that it reaches the old pods and the new."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..model import marks
from ..model.objects import Obj, clone, dig, entries, mapping, namespace_of, pod_template
from .stamps import applied_digest, digest


class Bridge(NamedTuple):
    """A Service's two interim forms."""

    rolling: Obj  # while the pods are replaced
    stalled: Obj  # while old pods serve on after the run


def bridge_of(wanted: Obj, live: Obj, before: Sequence[Obj], after: Sequence[Obj]) -> Bridge | None:
    """Returns the interim forms of a Service whose targets move as the workloads `before` become those `after`.

    It has its old ports and its new, and targets them by name, which each pod resolves to its own number. A port with
    no such name can reach only one version: the new while the rollout goes on, and the old if it stalls.
    """
    old, new, planned = _pod_ports(live, before), _pod_ports(wanted, after), entries(wanted, "spec", "ports")
    if not new or (dig(wanted, "spec", "type") or "ClusterIP") != dig(live, "spec", "type"):
        return None
    numbers = {port["name"]: port.get("containerPort") for port in new if port.get("name")}
    named, unnamed = [], []
    for port in entries(live, "spec", "ports"):
        target, name = _target(port), _target(_by_name(port, old))
        if name in numbers:
            if numbers[name] != target and not any(_way(each) == _way(port) for each in planned):
                named.append(port | {"targetPort": name})
        elif target not in map(_target, planned):
            unnamed.append(port)
    if not (named or unnamed):
        return None
    coming = [_by_name(port, new) for port in planned]
    return Bridge(_with_ports(wanted, named, coming) if named else wanted, _with_ports(wanted, named + unnamed, coming))


def _by_name(port: Obj, pod_ports: Sequence[Obj]) -> Obj:
    """Returns a Service's port with the name of its target in place of the number, if the pods give it one."""
    names = (each.get("name") for each in pod_ports if _on(each, each.get("containerPort")) == _on(port, _target(port)))
    return port | {"targetPort": next(names, None) or _target(port)}


def _pod_ports(service: Obj, workloads: Sequence[Obj]) -> list[Obj]:
    """Returns the container ports of the workloads that a Service selects."""
    selector = mapping(service, "spec", "selector").items()
    return [
        port
        for template in (pod_template(obj) for obj in workloads if namespace_of(obj) == namespace_of(service))
        if selector and selector <= mapping(template, "metadata", "labels").items()
        for container in entries(template, "spec", "containers")
        for port in entries(container, "ports")
    ]


def _with_ports(wanted: Obj, kept: list[Obj], coming: list[Obj]) -> Obj:
    """Returns the Service with the kept ports, and with those of the coming ones that can stand beside them."""
    added = [port for port in coming if not any(_clash(each, port) for each in kept)]
    taken = {port.get("name") for port in added}
    ports = added + [port | {"name": ""} if port.get("name") in taken else port for port in kept]
    result: Obj = clone(wanted)
    result["spec"]["ports"] = [_named(port) for port in ports] if added else ports
    # With a digest of its own, the next run completes the change.
    result["metadata"]["annotations"][marks.APPLIED] = digest([applied_digest(wanted), list(map(_way, ports))])
    return result


def _named(port: Obj) -> Obj:
    return port | {"name": port.get("name") or "interim-{}-{}".format(*_on(port, port["port"])).lower()}


def _clash(kept: Obj, coming: Obj) -> bool:
    # The server keeps a node port with the name that it was given to.
    if kept.get("nodePort") and (kept.get("name") or "") == (coming.get("name") or ""):
        return True
    return any(kept.get(key) and _on(kept, kept[key]) == _on(coming, coming.get(key)) for key in ("port", "nodePort"))


def _target(port: Obj) -> object:
    return port.get("targetPort") or port.get("port")


def _way(port: Obj) -> tuple[object, ...]:
    return *_on(port, port.get("port")), _target(port)


def _on(port: Obj, number: object) -> tuple[object, object]:
    return port.get("protocol") or "TCP", number
