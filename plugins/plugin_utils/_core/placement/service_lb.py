"""The host ports that ServiceLB, of k3s and RKE2, takes for each LoadBalancer Service.

It follows pkg/cloudprovider/servicelb.go in k3s-io/k3s.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..model.distribution import distribution_of
from ..model.labels import label_text
from ..model.masks import union
from ..model.objects import Obj, dig, entries
from ..model.services import ServicePort
from ..model.sockets import Socket, port_number
from ..model.workload import Workload
from .fleet import CONTROL_PLANE_ROLES
from .placer import Placer

_TOLERATIONS = [{"key": key, "operator": "Exists"} for key in (*CONTROL_PLANE_ROLES, "CriticalAddonsOnly")]


def service_lb_ports(services: Iterable[Obj], placer: Placer) -> Iterator[ServicePort]:
    """Yields each port that ServiceLB takes for these Services, with its nodes."""
    distribution, fleet = distribution_of(placer.existing.all("Node")), placer.fleet
    if not distribution.runs_service_lb:
        return
    prefix = f"svccontroller.{distribution.name}.cattle.io/"
    tolerated = fleet.all & ~union(placer.barred({"tolerations": _TOLERATIONS}, daemon=True).values())
    for service in services:
        if dig(service, "spec", "type") != "LoadBalancer" or dig(service, "spec", "loadBalancerClass"):
            continue
        nodes = tolerated
        # Once any node has this label, only those that opt in are used.
        if fleet.labelled(f"{prefix}enablelb"):
            nodes &= fleet.labelled(f"{prefix}enablelb", "true")
            if pool := label_text(dig(service, "metadata", "labels", f"{prefix}lbpool")):
                nodes &= fleet.labelled(f"{prefix}lbpool", pool)
        for port in entries(service, "spec", "ports"):
            if number := port_number(port.get("port")):
                yield ServicePort(service, "ServiceLB", Socket(number, str(port.get("protocol") or "TCP")), nodes)


def service_of_load_balancer(workload: Workload) -> str:
    """Returns the namespace/name of the Service that ServiceLB made this workload for; empty for any other workload."""
    own = {
        str(key).partition("/")[2]: value for key, value in workload.pod_labels.items() if "svccontroller." in str(key)
    }
    return f"{own.get('svcnamespace') or workload.namespace}/{own['svcname']}" if "svcname" in own else ""
