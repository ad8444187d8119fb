import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._runs import filters

from tests.unit.cluster_knowledge.support import machine, of, planned, severities, unchecked
from tests.unit.placement.support import app, namespace, pods_of
from tests.unit.planning.support import ENV, plan

WORKER = {"node-role.kubernetes.io/worker": "", "kubernetes.io/os": "linux"}
OPENSHIFT = {"berth_platform": "openshift", "openshift_release": "4.16"}


def controller(name, ports=None, **spec):
    if ports:
        fields = dict(zip(("httpPort", "httpsPort", "statsPort"), ports, strict=False))
        spec["endpointPublishingStrategy"] = {"type": "HostNetwork", "hostNetwork": fields}
    spec = {"domain": f"{name}.example.com", "replicas": 1, **spec}
    return new_object("operator.openshift.io/v1", "IngressController", name, "openshift-ingress-operator", spec=spec)


TWO = [controller("a", (8080, 8443)), controller("b", (8081, 8444))]


@pytest.mark.parametrize("managed", [True, False])
def test_two_brought_controllers_meet_on_the_default_stats_port(managed):
    (finding,) = of(planned(TWO, [machine(labels=WORKER)], entry={"managed": managed}, **OPENSHIFT), "port-conflict")
    assert (finding.severity, finding.port) == ("error", 1936)
    place = "b/stats: 1937" if managed else "hostNetwork.statsPort of IngressController openshift-ingress-operator/b"
    assert place in finding.fix


def test_the_filters_see_a_brought_controller():
    assert [claim["port"] for claim in filters.host_ports(TWO[:1])] == [8080, 8443, 1936]
    assert [one["port"] for one in filters.port_conflicts(TWO, nodes=[machine(labels=WORKER)])] == [1936]


def test_ports_moves_a_brought_controllers_port():
    result = planned(TWO, [machine(labels=WORKER)], entry={"ports": {"b/stats": "auto"}}, **OPENSHIFT)
    assert not result.failed
    assert result.objects[-1]["spec"]["endpointPublishingStrategy"]["hostNetwork"]["statsPort"] == 1937


@pytest.mark.parametrize(("platform", "ports", "doubt"), [("None", 3, ""), ("AWS", 0, ""), (None, 0, "warning")])
def test_a_controller_that_does_not_say_is_published_as_the_platform_has_it(platform, ports, doubt):
    known = new_object("config.openshift.io/v1", "Infrastructure", "cluster", status={"platform": platform})
    result = planned([controller("a")], [machine(labels=WORKER), known], **OPENSHIFT)
    assert (len(result.workloads[0].claims), severities(result, "port-conflict"), result.failed) == (
        ports,
        doubt,
        False,
    )


def rollout(name):
    return app(name, ports=[9200]) | {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}


def test_any_kind_with_a_pod_template_is_a_workload():
    result = planned([rollout("a"), app("b", None, [9200])], [machine()])
    assert [(one.severity, one.workloads) for one in of(result, "port-conflict")] == [("error", ("ns/a", "ns/b"))]
    assert "Rollout ns/a" in unchecked(result, "rollout")


def test_a_rollout_that_runs_is_no_rival_to_itself():
    (pod,) = pods_of(rollout("a"), "n1")
    pod["metadata"]["labels"] = {"app": "a", "rollouts-pod-template-hash": "abc"}
    assert not of(planned([rollout("a")], [machine(), pod]), "port-conflict")
    assert severities(planned([rollout("b")], [machine(), pod]), "port-conflict") == "error"


@pytest.mark.parametrize(
    ("api_version", "kind", "spec", "place"),
    [
        ("monitoring.coreos.com/v1", "Prometheus", {"hostNetwork": True}, "spec.hostNetwork"),
        ("ceph.rook.io/v1", "CephCluster", {"network": {"provider": "host"}}, "spec.network.provider"),
        ("example.com/v1", "Agent", {"ports": [{"hostPort": 4317}]}, "spec.ports[0].hostPort"),
        ("helm.toolkit.fluxcd.io/v2", "HelmRelease", {"values": {"hostPort": {"enabled": True}}}, "values.hostPort"),
        ("monitoring.coreos.com/v1", "Prometheus", {"hostNetwork": False, "hostPort": 0}, None),
        ("policy/v1beta1", "PodSecurityPolicy", {"hostNetwork": True}, None),
        ("constraints.gatekeeper.sh/v1beta1", "K8sPSPHostNetworkingPorts", {"parameters": {"hostNetwork": True}}, None),
    ],
)
def test_another_resource_that_asks_for_the_host(api_version, kind, spec, place):
    objects = [new_object(api_version, kind, "it", "ns", spec=spec)]
    found = of(planned(objects), "port-conflict")
    assert [(one.severity, one.unchecked, place in one.cause) for one in found] == [("warning", True, True)] * bool(
        place
    )
    assert not of(planned(objects, berth_reserved_ports=[{"ports": [4317], "owner": "it"}]), "port-conflict")


@pytest.mark.parametrize("kind", ["daemonset", "Daemonset", "DeamonSet", "DaemonSets"])
def test_a_misspelled_kind(kind):
    (finding,) = (one for one in of(planned([app("a", None, kind=kind)]), "input") if one.severity == "error")
    assert finding.fix == "Write `kind: DaemonSet`."


def test_a_brought_namespace_of_the_platform_is_not_written_but_tells_its_run_level():
    own = namespace("openshift-network-operator")
    own["metadata"]["labels"] = {"openshift.io/run-level": "0"}
    result = planned([own, app("a", namespace="openshift-network-operator")], **OPENSHIFT)
    assert (result.shared, of(result, "scc")) == ((), [])


@pytest.mark.parametrize(
    ("edit", "near"),
    [
        ({"key": ENV, "value": {"name": "ROUTER_SERVICE_NAMSPACE"}}, "ROUTER_SERVICE_NAMESPACE"),
        ({"key": f"{ENV}[?name=='stats_port']"}, "STATS_PORT"),
        ({"key": "metadata.labels.routr"}, "router"),
        ({"key": ENV, "value": {"name": "SOMETHING_ELSE"}}, None),
        ({"key": ENV, "value": {"name": "ROUTER_SERVICE_NAMESPACE"}}, None),
    ],
)
def test_a_remove_that_narrowly_misses(edit, near):
    found = plan([{"name": "a", "edits": [{"action": "remove", **edit}]}]).findings("edit")
    assert [(one.severity, one.cause.endswith(f"did you mean {near}?")) for one in found] == [("warning", True)] * bool(
        near
    )
