import copy

import pytest

from tests.unit.planning.support import operator, plan


def deployment(name="metal", **container):
    pod = {"hostNetwork": True, "containers": [{"name": "manager", "image": "example.com/metal:1", **container}]}
    spec = {
        "strategy": {"type": "Recreate"},
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
    }
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": "default"},
        "spec": spec,
    }


def on_kubernetes(*operators, **variables):
    return plan(berth_operators=list(operators), berth_platform="kubernetes", **variables)


def test_operators_alone_get_no_router():
    assert list(plan(berth_operators=[operator("agent")]).ports) == ["agent"]


def test_a_generated_port_is_declared_handed_over_probed_and_served():
    ports = {"metrics": 9258, "health": {"port": "auto", "address": "127.0.0.1"}}
    result = on_kubernetes(operator("agent", ports=ports, service_monitor=True)).clean()
    health, container = result.ports["agent"]["health"], result.container("agent")
    assert not 9000 <= health <= 9999
    assert result.env("agent") == {"METRICS_PORT": "9258", "HEALTH_PORT": str(health)}
    assert [port["containerPort"] for port in container["ports"]] == [9258, health]
    assert (
        container["readinessProbe"]["httpGet"] | {"host": "127.0.0.1", "port": health}
        == container["readinessProbe"]["httpGet"]
    )
    assert result.object("Service")["spec"]["ports"][0]["targetPort"] == 9258
    assert result.object("ServiceMonitor")["spec"]["endpoints"][0]["port"] == "metrics"


def test_shards_and_operators_share_one_port_space():
    result = plan(
        [{"name": "a"}], berth_operators=[operator("agent", ports={"web": 1936})], berth_platform="kubernetes"
    )
    assert result.clean().ports["a"]["stats"] == 1937


def test_the_scc_follows_the_pod_after_edits():
    edit = {"action": "put", "key": "spec.template.spec.containers[0].securityContext.privileged", "value": True}
    plain, edited = (plan(berth_operators=[operator("agent", edits=edits)]).clean() for edits in ([], [edit]))
    assert not plain.object("SecurityContextConstraints")["allowPrivilegedContainer"]
    assert edited.object("SecurityContextConstraints")["allowPrivilegedContainer"]
    assert [subject["name"] for subject in edited.object("RoleBinding")["subjects"]] == ["agent"]


def test_a_named_scc_that_refuses_the_pod_is_an_error():
    assert plan(berth_operators=[operator("agent", namespace="ops", scc="restricted")]).findings("scc", "error")


def test_a_namespace_that_is_not_berths_is_never_relabelled():
    metadata = {"name": "ops", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    snapshot = [{"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}]
    result = on_kubernetes(operator("agent", namespace="ops"), berth_snapshot=snapshot)
    assert "Namespace" not in [obj["kind"] for obj in result.plan.objects]
    assert "label" in result.findings("pod-security", "error")[0].fix


def test_brought_objects_stay_as_written_apart_from_the_marks():
    written = deployment(args=["--template={{ .Name }}"], ports=[{"containerPort": 9500}])
    rendered = on_kubernetes({"name": "metal", "manifests": [copy.deepcopy(written)]}).clean().object("Deployment")
    assert rendered["spec"] == written["spec"]
    assert all(
        key.startswith("berth.openshift/") for part in ("labels", "annotations") for key in rendered["metadata"][part]
    )


def test_auto_moves_a_brought_port_with_its_flag_and_probe():
    def entry(name):
        parts = {
            "args": ["--health-addr", ":9440"],
            "ports": [{"name": "health", "containerPort": 9440}],
            "livenessProbe": {"httpGet": {"port": 9440}},
        }
        return {"name": name, "manifests": [deployment(name, **parts)], "ports": {"health": "auto"}}

    result = on_kubernetes(entry("a"), entry("b"))
    assert result.problems == []
    moved, container = result.ports["b"]["health"], result.container("b")
    assert (result.ports["a"]["health"], moved) == (9440, 9000)
    assert (container["args"][1], container["livenessProbe"]["httpGet"]["port"]) == (":9000", 9000)


def test_the_fix_for_a_brought_port_is_its_ports_key():
    fields = {"args": ["--port=9440"], "ports": [{"name": "web", "containerPort": 9440}]}
    entries = [{"name": name, "manifests": [deployment(name, **fields)]} for name in "ab"]
    assert "ports:\n    web: 9000" in on_kubernetes(*entries).findings("port-conflict", "error")[0].fix


def test_one_object_in_two_entries_is_refused():
    entries = [{"name": name, "manifests": [deployment()]} for name in "ab"]
    assert "Deployment default/metal" in on_kubernetes(*entries).findings("input", "error")[0].cause


@pytest.mark.parametrize(("manage", "severity"), [(True, "warning"), (False, "error")])
def test_an_ephemeral_port_is_an_error_where_install_will_not_reserve_it(manage, severity):
    result = on_kubernetes(operator("agent", ports={"https": 49500}), berth_manage_reservations=manage)
    assert [finding.severity for finding in result.findings("port-ephemeral")] == [severity]


def test_a_name_that_the_api_server_would_refuse_is_an_input_error():
    result = on_kubernetes({"name": "metal", "manifests": [deployment("Release Name")]})
    assert '"Release Name" is not' in result.findings("input", "error")[0].cause


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"host_network": False, "binds": [9440]}, "binds"),
        ({"ports": {"metrics": "127.0.0.1:auto"}, "service_monitor": True}, "service_monitor"),
        ({"command": "/manager --leader-elect"}, "command"),
        ({"args": "--v 2"}, "args"),
    ],
)
def test_a_key_that_cannot_do_what_was_meant_is_a_warning(keys, place):
    (finding,) = on_kubernetes(operator("agent", **keys)).findings("input", "warning")
    assert finding.where == f"berth_operators[0].{place}"


def test_a_script_for_a_shell_is_rightly_one_word():
    assert not on_kubernetes(operator("agent", command=["sh", "-c"], args=["exec agent --v 2"])).findings("input")


def test_the_fix_names_a_number_that_is_also_in_the_arguments():
    def fix(word):
        agents = [operator(name, ports={"web": 9700}, args=["-p", word]) for name in "ab"]
        return on_kubernetes(*agents).findings("port-conflict", "error")[0].fix

    assert "In berth_operators[1].args[1] change 9700 to $(WEB_PORT)." in fix("9700")
    assert "args" not in fix("$(WEB_PORT)")


def test_a_number_as_a_ports_key_is_an_unknown_key():
    (unknown,) = plan(berth_operators=[operator("a", ports={"m": {"port": 9600, 9601: 1}})]).findings("input")
    assert unknown.message == "berth_operators[0].ports.m.9601: this key is unknown and has no effect"
