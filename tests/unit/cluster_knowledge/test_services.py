import pytest

from tests.unit.cluster_knowledge.support import audited, machine, of, planned, server, service, severities, unchecked
from tests.unit.placement.support import app, runs

NODES = [machine("n1"), machine("n2", address="192.0.2.2")]
BALANCED = service("web", {"port": 80}, type="LoadBalancer", selector={"app": "a"})


@pytest.mark.parametrize("is_brought", [True, False])
@pytest.mark.parametrize(
    ("other", "port", "nodes"),
    [
        (service("db", {"port": 1, "nodePort": 30936}), 30936, ("n1", "n2")),
        (service("db", {"port": 1}, healthCheckNodePort=30936), 30936, ("n1", "n2")),
        (service("db", {"port": 1, "nodePort": 30936, "protocol": "UDP"}), 30936, None),
        (service("db", {"port": 8000}, externalIPs=["192.0.2.2"]), 8000, ("n2",)),
        (service("db", {"port": 8000}, externalIPs=["198.51.100.1"]), 8000, None),
        (service("db", {"port": 8000}, externalIPs=["192.0.2.2"], selector={"app": "a"}), 8000, None),
    ],
)
def test_a_services_port_on_the_nodes(other, port, nodes, is_brought):
    plan = planned([app("a", ports=[port]), *[other] * is_brought], [*NODES, *[other] * (not is_brought)])
    found = [(one.severity, one.nodes, "Service ns/db" in one.cause) for one in of(plan, "port-service")]
    assert found == ([("error", nodes, True)] if nodes else [])


def test_a_loopback_socket_is_out_of_an_external_ips_way():
    other = service("db", {"port": 8000}, externalIPs=["192.0.2.2"])
    assert not of(planned([app("a", binds=["127.0.0.1:8000"])], [*NODES, other]), "port-service")


def test_a_brought_service_meets_what_exists_but_not_its_own_earlier_version():
    brought, other = (service(name, {"port": 1, "nodePort": 30001}) for name in ("new", "old"))
    (finding,) = of(planned([brought], [*NODES, other]), "port-service")
    assert "Service ns/old has it as a nodePort" in finding.cause
    assert severities(planned([brought], [*NODES, *runs(app("a", ports=[30001]), "n1")]), "port-service") == "error"
    assert not of(planned([brought], [*NODES, brought]), "port-service")


def test_assignment_passes_over_an_external_ips_port():
    entry = {"name": "a", "image": "a:1", "host_network": True, "ports": {"metrics": "auto"}}
    other = service("db", {"port": 9000}, externalIPs=["192.0.2.2"])
    (workload,) = planned([], [*NODES, other], berth_operators=[entry]).workloads
    assert workload.claims[0].socket.port == 9001


def test_unknown_services_are_not_checked():
    assert "Services are unknown" in unchecked(planned([app("a", ports=[80])], NODES), "port-service")


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (server("k3s"), "error"),
        (server("k3s", "--disable", "traefik,servicelb"), ""),
        (server("k3s", labels={"svccontroller.k3s.cattle.io/enablelb": "false"}), ""),
        (machine(kubeletVersion="v1.30.1+k3s1"), "warning"),
        (server("rke2"), ""),
        (server("rke2", "--enable-servicelb", "true"), "error"),
        (server("rke2", "--enable-servicelb=false"), ""),
        (machine(), ""),
    ],
)
def test_service_lb_takes_a_load_balancers_ports(node, expected):
    assert severities(planned([app("a", None, [80]), BALANCED], [node]), "port-service") == expected


def test_service_lb_has_one_port_for_one_service():
    traefik = service("traefik", {"port": 80}, namespace="kube-system", type="LoadBalancer")
    (finding,) = of(planned([BALANCED], [server("k3s"), traefik]), "port-service")
    assert "LoadBalancer Service kube-system/traefik" in finding.cause
    other_class = service("web", {"port": 80}, type="LoadBalancer", loadBalancerClass="metallb")
    assert not of(planned([other_class], [server("k3s"), traefik]), "port-service")


def test_service_lbs_own_pods_are_no_rival():
    own = app("svclb-web", None, [80], namespace="kube-system")
    labels = {"svccontroller.k3s.cattle.io/svcname": "web", "svccontroller.k3s.cattle.io/svcnamespace": "ns"}
    own["spec"]["template"]["metadata"]["labels"] |= labels
    cluster = [server("k3s"), BALANCED, *runs(own, "s1")]
    assert not of(planned([BALANCED], cluster), "port-service") + of(audited(cluster), "port-service")
