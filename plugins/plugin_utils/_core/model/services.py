"""The ports that Services take on nodes, apart from any pod."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from .nodes import Fleet, NodeSet
from .objects import Obj, entries, is_core, mapping
from .sockets import ANY_V4, Socket, port_number


class ServicePort(NamedTuple):
    """A port that a Service takes on some nodes."""

    service: Obj
    way: Literal["nodePort", "healthCheckNodePort", "externalIPs", "ServiceLB"]
    socket: Socket
    nodes: NodeSet
    target: object = None  # the port of the pods that it leads to, by number or name


def core_services(objects: Iterable[Obj]) -> list[Obj]:
    """Returns the Services of Kubernetes itself. Knative has a kind of the same name."""
    return [obj for obj in objects if is_core(obj, "Service")]


def service_ports(services: Iterable[Obj], fleet: Fleet) -> Iterator[ServicePort]:
    """Yields each node port, and each port on an external IP that is a node's own address."""
    names_at: dict[str, list[str]] = {}
    for service in services:
        spec = mapping(service, "spec")
        external = spec["externalIPs"] if isinstance(spec.get("externalIPs"), list) else []
        for node in fleet.nodes if external and not names_at else ():
            for address in node.addresses:
                names_at.setdefault(address, []).append(node.name)
        if number := port_number(spec.get("healthCheckNodePort")):
            yield ServicePort(service, "healthCheckNodePort", Socket(number), fleet.all)
        for port in entries(spec, "ports"):
            protocol, target = str(port.get("protocol") or "TCP"), port.get("targetPort") or port.get("port")
            if number := port_number(port.get("nodePort")):
                yield ServicePort(service, "nodePort", Socket(number, protocol, ANY_V4), fleet.all, target)
            for address in filter(names_at.__contains__, map(str, external)):
                if number := port_number(port.get("port")):
                    socket = Socket(number, protocol, address)
                    yield ServicePort(service, "externalIPs", socket, fleet.named(names_at[address]), target)
