"""port-service: a port that a Service takes on the nodes, and that a workload or another Service needs too.

`port-service` compares host ports with the Services that exist or are brought. Each of these is an error:

- a host port, or a second Service's node port, that a Service has as its `nodePort` or `healthCheckNodePort`;
- a host port that a Service has on one of its `externalIPs`, where that is the node's address;
- on k3s, or RKE2 with ServiceLB on, a host port or a second Service on the port of a LoadBalancer Service. It is a
  warning when no server's Node shows whether ServiceLB is on.

A node port or external IP that leads to the workload's own socket is no finding.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from ..model.distribution import distribution_of
from ..model.findings import Finding, PerPort, Severity, Skipped, port_finding
from ..model.labels import label_text
from ..model.objects import key_of, mapping, namespace_of
from ..model.services import ServicePort, core_services, service_ports
from ..model.sockets import Claim
from ..model.wording import some_nodes
from ..model.workload import Workload
from ..placement.placer import pods_namespace
from ..placement.service_lb import service_lb_ports, service_of_load_balancer
from ..sockets.claims import label_of
from .check_input import CheckInput, Results

_NODE_PORTS = ("nodePort", "healthCheckNodePort")


def run(given: CheckInput) -> Results:
    existing = given.site.existing
    if not existing.knows("Service") and any(workload.claims for workload in given.workloads):
        yield Skipped("port-service", "the cluster's Services are unknown; they come from it or from berth_snapshot")
    places = {key_of(obj): bundle.where for bundle in given.plan.bundles for obj in core_services(bundle.objects)}
    if not (ports := _taken_ports(given)):
        return
    is_sure = distribution_of(existing.all("Node")).options is not None
    by_number: dict[tuple[int, str], list[ServicePort]] = {}
    for port in ports:
        by_number.setdefault(port.socket[:2], []).append(port)
    for workloads, is_judged in ((given.workloads, True), (given.neighbours, False)):
        for workload, claim, port in _clashes(workloads, by_number, given):
            if is_judged or key_of(port.service) in places:
                yield _with_workload(workload, claim, port, places, is_sure, given)
    free = _free_node_ports(ports, given)
    for one, other in (pair for same in by_number.values() for pair in combinations(same, 2)):
        if _compete(one, other) and (given.run == "audit" or key_of(other.service) in places):
            yield _with_service(other, one, places, is_sure, free)


def _taken_ports(given: CheckInput) -> list[ServicePort]:
    """Returns the ports of the Services that there will be, the planned ones last."""
    planned = {key_of(obj): obj for obj in core_services(given.plan.objects)}
    staying = [obj for obj in core_services(given.site.existing.all("Service")) if key_of(obj) not in planned]
    # port-conflict sees the ServiceLB pods that exist.
    seen = {service_of_load_balancer(workload) for workload in given.plan.running}
    unseen = [obj for obj in staying if key_of(obj) not in seen]
    return [
        *service_ports(staying, given.site.fleet),
        *service_lb_ports([*unseen, *planned.values()], given.placer),
        *service_ports(planned.values(), given.site.fleet),
    ]


def _free_node_ports(taken: Sequence[ServicePort], given: CheckInput) -> Iterator[int]:
    """Yields the node ports that no Service, workload or reservation has."""
    used = {port.socket.port for port in taken}
    used |= {claim.socket.port for workload in (*given.workloads, *given.neighbours) for claim in workload.claims}
    first, last = given.plan.node_ports
    for number in range(first, last + 1):
        if number not in used and not any(held.first <= number <= held.last for held in given.plan.reservations):
            yield number


def _clashes(
    workloads: Sequence[Workload], by_number: dict[tuple[int, str], list[ServicePort]], given: CheckInput
) -> Iterator[tuple[Workload, Claim, ServicePort]]:
    for workload in (one for one in workloads if one.replicas != 0):
        for claim in (claim for claim in workload.claims if claim.bound or claim.declared):
            for port in by_number.get(claim.socket[:2], ()):
                if given.site.fleet and not port.nodes & workload.nodes:
                    continue
                if port.way == "ServiceLB":
                    is_harmless = service_of_load_balancer(workload) == key_of(port.service)
                    is_harmless |= claim.socket.is_loopback and not claim.declared
                else:
                    is_harmless = _leads_to(port, workload, claim)
                    is_harmless |= port.way == "externalIPs" and not port.socket.clashes(claim.socket)
                if not is_harmless:
                    yield workload, claim, port


def _leads_to(port: ServicePort, workload: Workload, claim: Claim) -> bool:
    """Tells whether the Service hands the traffic to this very socket."""
    selector = mapping(port.service, "spec", "selector")
    return (
        bool(selector)
        and namespace_of(port.service) == pods_namespace(workload)
        and all(label_text(workload.pod_labels.get(key)) == label_text(value) for key, value in selector.items())
        and port.target in (claim.socket.port, claim.name)
    )


def _compete(one: ServicePort, other: ServicePort) -> bool:
    if one.service is other.service:
        return False
    if one.way in _NODE_PORTS or other.way in _NODE_PORTS:
        return one.way in _NODE_PORTS and other.way in _NODE_PORTS
    return one.way == other.way and one.socket == other.socket and bool(one.nodes & other.nodes)


def _use(port: ServicePort) -> str:
    key = key_of(port.service)
    if port.way == "ServiceLB":
        return f"ServiceLB gives the LoadBalancer Service {key} a pod with that host port on each node"
    if port.way == "externalIPs":
        return f"Service {key} has that port on {port.socket.address}, a node's address, in its externalIPs"
    return f"Service {key} has it as a {port.way} on every node"


def _how_to_free(port: ServicePort) -> str:
    key = key_of(port.service)
    if port.way == "ServiceLB":
        return f"give Service {key} other ports or the type ClusterIP, or turn ServiceLB off (k3s: --disable servicelb)"
    if port.way == "externalIPs":
        return f"take {port.socket.address} out of the externalIPs of Service {key}"
    return f"give Service {key} another {port.way}"


def _verdict(port: ServicePort, is_sure: bool) -> tuple[Severity, str]:
    if port.way == "ServiceLB" and not is_sure:
        return "warning", ", unless ServiceLB is turned off, which no known node shows"
    return "error", ""


def _with_workload(
    workload: Workload, claim: Claim, port: ServicePort, places: dict[str, str], is_sure: bool, given: CheckInput
) -> Finding:
    names = given.site.fleet.names(port.nodes & workload.nodes)
    stays_pending = port.way == "ServiceLB" and claim.declared
    effect = "one of the two pods stays Pending" if stays_pending else "the Service gets its traffic"
    severity, doubt = _verdict(port, is_sure)
    verdict = f"{f' on {some_nodes(names)}' if names else ''}, but {_use(port)}, so {effect}{doubt}"
    advice = f"To keep the port, {_how_to_free(port)}."
    move = given.how_to_move(workload, claim) if workload.where or given.run == "audit" else ""
    parts = PerPort(f"{workload.key} needs", label_of(claim), verdict, f"{advice} Otherwise:", move, advice)
    where = workload.where or places.get(key_of(port.service), "")
    return port_finding("port-service", severity, where, workload.key, claim.socket.port, parts, names)


def _with_service(
    port: ServicePort, holder: ServicePort, places: dict[str, str], is_sure: bool, free: Iterator[int]
) -> Finding:
    effects = {"ServiceLB": "its own pods stay Pending", "externalIPs": "only one of them gets the traffic"}
    severity, doubt = _verdict(port, is_sure)
    cause = f"Service {key_of(port.service)} needs {port.socket}, but {_use(holder)}"
    cause += f", so {effects.get(port.way, 'the API server would refuse it')}{doubt}"
    key, fix = key_of(port.service), f"To part them, {_how_to_free(port)}."
    if port.way in _NODE_PORTS and (number := next(free, None)):
        fix = f"Change the {port.way} {port.socket.port} of Service {key} to the free port {number}."
    where = places.get(key, "")
    return Finding("port-service", severity, where, cause, fix, (key,), port=port.socket.port)
