import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.nodes import Host
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.unit.cluster_knowledge.support import machine, of, planned, server, severities
from tests.unit.placement.support import app, namespace
from tests.unit.planning.support import plan

PROXY = "loadbalancer_apiserver"


def host(name, *groups, **variables):
    return Host(name, frozenset(groups), variables)


@pytest.mark.parametrize(
    ("variables", "port", "expected"),
    [
        ({}, 6443, "warning"),
        ({}, 8081, "warning"),
        ({f"{PROXY}_healthcheck_port": 8081}, 8081, "error"),
        ({f"{PROXY}_healthcheck_port": "8082"}, 8081, ""),
        ({f"{PROXY}_localhost": "true"}, 6443, "error"),
        ({f"{PROXY}_port": 7443}, 7443, "error"),
        ({f"{PROXY}_localhost": False, f"{PROXY}_healthcheck_port": 8081}, 8081, ""),
        ({PROXY: {"address": "192.0.2.9"}, f"{PROXY}_port": 6443}, 6443, ""),
    ],
)
def test_kubesprays_api_proxy(variables, port, expected):
    hosts = [host("cp", "kube_control_plane", **variables), host("w1", "kube_node", **variables)]
    found = of(planned([app("a", ports=[port])], hosts=hosts), "port-reserved")
    assert [(one.severity, one.nodes) for one in found] == ([(expected, ("w1",))] if expected else [])


def test_an_lb_host_holds_its_ports_where_it_is_a_node_and_clashes_with_a_master():
    frontends = {"openshift_loadbalancer_additional_frontends": [{"name": "web", "binds": ["*:8000"]}]}
    hosts = [host("n1", "nodes", "lb", **frontends), host("n2", "nodes"), host("outside", "lb")]
    result = planned([app("a", ports=[8000, 8443, 9000, 9005])], hosts=hosts)
    assert [(one.port, one.nodes) for one in of(result, "port-reserved")] == [(p, ("n1",)) for p in (8000, 8443, 9000)]
    assert result.fleet.names(result.fleet.all) == ("n1", "n2")
    (finding,) = of(planned([app("a")], hosts=[host("m1", "masters", "lb")]), "port-reserved")
    assert (finding.severity, finding.port, finding.nodes) == ("error", 8443, ("m1",))


@pytest.mark.parametrize(
    ("node", "port", "expected"),
    [
        (server("k3s"), 6444, "error"),
        (server("k3s"), 443, "warning"),
        (server("k3s", "--disable=traefik,metrics-server"), 443, ""),
        (server("rke2"), 9345, "error"),
        (server("rke2"), 80, "warning"),
        (server("rke2", "--disable", "rke2-ingress-nginx"), 80, ""),
        (machine(osImage="Talos (v1.9.0)"), 50000, "error"),
        (machine(osImage="Ubuntu"), 6444, ""),
    ],
)
def test_what_a_distribution_holds(node, port, expected):
    assert severities(planned([app("a", ports=[port])], [node]), "port-reserved") == expected


def test_such_nodes_are_not_openshifts():
    assert planned([app("a")], [server("k3s")], berth_platform=None).platform == "kubernetes"


@pytest.mark.parametrize(("infrastructure", "expected"), [("BareMetal", "warning"), ("AWS", "")])
def test_a_cloud_has_no_on_premises_ports(infrastructure, expected):
    known = new_object("config.openshift.io/v1", "Infrastructure", "cluster", status={"platform": infrastructure})
    result = planned([app("a", ports=[18080])], [machine(), known], berth_platform="openshift")
    assert severities(result, "port-reserved") == expected


@pytest.mark.parametrize(
    ("release", "labels", "key"),
    [
        ("3.9", {"region": "infra"}, "region"),
        ("3.9", {"region": "infra", "node-role.kubernetes.io/infra": "true"}, "node-role.kubernetes.io/infra"),
        ("3.10", {"region": "infra"}, "node-role.kubernetes.io/infra"),
    ],
)
def test_the_routers_default_selector(release, labels, key):
    assert list(plan(nodes={"n1": labels}, openshift_release=release).workload("router").selector) == [key]


@pytest.mark.parametrize(
    ("name", "is_rendered"),
    [("kube-flannel", True), ("openshift-storage", True), ("kube-system", False), ("openshift-monitoring", False)],
)
def test_a_vendors_own_namespace_is_kept(name, is_rendered):
    result = planned([namespace(name), app("a", namespace=name)], berth_platform="openshift")
    assert [obj["metadata"]["name"] for obj in result.shared] == [name] * is_rendered


def test_a_router_variable_without_hosted_gets_the_nearest():
    (finding,) = plan(openshift_router_replicas=2).findings("input")
    assert finding.cause.endswith("the nearest is openshift_hosted_router_replicas")


@pytest.mark.parametrize(
    ("system", "version", "labels", "expected"),
    [
        ("Ubuntu 22.04.4 LTS", "v1.23.5", {}, "kubernetes"),
        ("Amazon Linux 2023", "v1.30.4-eks-a737599", {}, "kubernetes"),
        ("Red Hat Enterprise Linux 9.4", "v1.31.0", {}, "kubernetes"),
        ("Red Hat Enterprise Linux 8.8", "v1.25.4+77bec7a", {"node.openshift.io/os_id": "rhel"}, "openshift"),
        ("Red Hat Enterprise Linux CoreOS 416.94", "v1.29.5", {}, "openshift"),
        ("CentOS Linux 7 (Core)", "v1.11.0+d4cacc0", {}, "openshift"),
        ("", "v1.33.4", {}, "openshift"),
    ],
)
def test_a_snapshots_nodes_tell_its_platform(system, version, labels, expected):
    nodes = [machine(labels=labels, osImage=system, kubeletVersion=version)]
    assert planned([app("a")], nodes, berth_platform=None).platform == expected
