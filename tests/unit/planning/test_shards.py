import json

import pytest

from tests.unit.planning.support import ENV, PORTS, plan, set_env


def numbers_in(result, name):
    service = result.object("Service", name)
    container = result.container(name)
    return {
        "declared": {port["name"]: port["containerPort"] for port in container["ports"]},
        "service": sorted(port["targetPort"] for port in service["spec"]["ports"]),
        "probes": {container[probe]["httpGet"]["port"] for probe in ("livenessProbe", "readinessProbe")},
    }


def test_ports_alone_make_the_router_listen_there():
    result = plan([{"name": "side", "ports": ["8080:8080", "8443:8443"]}]).clean()
    env = result.env("side")
    assert (env["ROUTER_SERVICE_HTTP_PORT"], env["ROUTER_SERVICE_HTTPS_PORT"]) == ("8080", "8443")
    assert numbers_in(result, "side")["service"] == [1936, 8080, 8443]


LISTEN = set_env(
    "ROUTER_LISTEN_ADDR", "0.0.0.0:1940", curr_value={"name": "ROUTER_LISTEN_ADDR", "value": "0.0.0.0:1935"}
)
ENTRY = {
    "action": "update",
    "key": PORTS,
    "curr_value": {"name": "router-stats", "containerPort": 1935, "hostPort": 1935, "protocol": "TCP"},
    "value": {"name": "router-stats", "containerPort": 1940, "hostPort": 1940, "protocol": "TCP"},
}


@pytest.mark.parametrize(
    "keys",
    [
        {"metrics_port": 1940},
        {"router_stats_port": "1940"},
        {"edits": [LISTEN]},
        {"edits": [ENTRY]},
        {"edits": [LISTEN, ENTRY]},
    ],
)
def test_a_metrics_port_moves_in_every_place(keys):
    result = plan([{"name": "side", **keys}])
    assert result.problems == []
    assert result.env("side")["ROUTER_LISTEN_ADDR"] == "0.0.0.0:1940"
    found = numbers_in(result, "side")
    assert (found["declared"]["router-stats"], found["probes"]) == (1940, {1940})
    assert "1935" not in json.dumps(result.plan.objects)


def test_two_places_with_different_numbers_are_one_mismatch():
    other = {**ENTRY, "value": {"name": "router-stats", "containerPort": 1941}}
    (finding,) = plan([{"name": "side", "edits": [LISTEN, other]}]).findings(severity="error")
    assert (finding.check, finding.where) == ("port-mismatch", "openshift_hosted_routers[0].edits[1]")


def test_a_port_that_an_edit_wrote_is_never_moved():
    shards = [{"name": name, "ports": "auto", "edits": [set_env("ROUTER_SERVICE_SNI_PORT", 10450)]} for name in "ab"]
    result = plan(shards)
    assert result.ports["a"]["sni"] == result.ports["b"]["sni"] == 10450
    (conflict,) = result.findings("port-conflict", "error")
    assert "edits[0] change 10450" in conflict.fix


@pytest.mark.parametrize(
    ("release", "has_sni"), [(None, True), ("3.11", True), ("4.9", True), ("4.10", False), ("v4.16.3", False)]
)
def test_sni_ports_end_with_4_10(release, has_sni):
    result = plan([{"name": "a"}], openshift_release=release).clean()
    assert ("sni" in result.ports["a"]) == ("ROUTER_SERVICE_SNI_PORT" in result.env("a")) == has_sni


def test_plain_keys_become_env_and_pod_fields():
    keys = {
        "route_labels": {"tier": "edge"},
        "namespace_labels": "team in (a, b)",
        "env": {"ROUTER_THREADS": 4, "DEBUG": True},
        "resources": {"limits": {"memory": "1Gi"}},
        "tolerations": [{"key": "edge", "operator": "Exists"}],
    }
    result = plan([{"name": "a", **keys}]).clean()
    env = result.env("a")
    assert [env[name] for name in ("ROUTE_LABELS", "NAMESPACE_LABELS", "ROUTER_THREADS", "DEBUG")] == [
        "tier=edge",
        "team in (a, b)",
        "4",
        "true",
    ]
    assert result.container("a")["resources"]["limits"] == {"memory": "1Gi"}
    assert result.workload("a").pod["tolerations"] == keys["tolerations"]


@pytest.mark.parametrize(("keys", "may_list"), [({}, False), ({"namespace_labels": "a=b"}, True)])
def test_only_a_shard_that_filters_by_namespace_may_list_them(keys, may_list):
    rules = plan([{"name": "a", **keys}]).object("ClusterRole")["rules"]
    resources = {resource for rule in rules for resource in rule["resources"]}
    assert "endpointslices" in resources
    assert ("namespaces" in resources) == may_list


def test_a_shard_in_another_namespace_is_wholly_there():
    result = plan([{"name": "a", "namespace": "edge"}]).clean()
    assert {obj["metadata"].get("namespace") for obj in result.plan.objects} == {None, "edge"}
    assert result.object("Namespace")["metadata"]["annotations"]["openshift.io/node-selector"] == ""


def test_nothing_waits_for_openshift_on_kubernetes():
    result = plan([{"name": "a"}], berth_platform="kubernetes", openshift_hosted_router_create_certificate=False)
    text = json.dumps(result.clean().plan.objects)
    assert "serving-cert" not in text
    assert "securitycontextconstraints" not in text
    mounted = {volume["secret"]["secretName"] for volume in result.workload("a").pod["volumes"]}
    assert mounted <= {secret.name for secret in result.plan.bundles[0].secrets}


def test_global_edits_come_before_a_shards_own():
    result = plan(
        [{"name": "a", "edits": [set_env("X", 2)]}], openshift_hosted_router_edits=[set_env("X", 1), set_env("Y", 1)]
    )
    assert (result.env("a")["X"], result.env("a")["Y"]) == ("2", "1")


def test_every_fault_comes_in_one_run_with_its_place():
    shards = [
        {"name": "a", "stats_port": 70000, "replica": 2},
        {
            "name": "../b",
            "edits": [{"action": "update", "key": ENV, "curr_value": {"name": "NO"}, "value": {"name": "Z"}}],
        },
        {
            "name": "c",
            "ports": "auto",
            "selector": "zone=nowhere",
            "edits": [{"action": "put", "key": "spec.replica", "value": 1}],
        },
    ]
    assert {
        (f.check, f.where.removeprefix("openshift_hosted_routers")) for f in plan(shards).findings(severity="error")
    } == {
        ("input", "[0].stats_port"),
        ("input", "[0].replica"),
        ("input", "[1].name"),
        ("edit", "[1].edits[0]"),
        ("edit", "[2].edits[0]"),
        ("placement", "[2]"),
    }


def test_a_surge_that_needs_the_old_pods_port_is_a_rollout_error():
    surge = {"action": "put", "key": "spec.strategy.rollingParams", "value": {"maxSurge": 1, "maxUnavailable": 0}}
    assert plan([{"name": "a", "edits": [surge]}]).findings("rollout", "error")


@pytest.mark.parametrize("kind", ["Deployment", "DeploymentConfig", "IngressController"])
def test_one_inventory_renders_for_every_kind(kind):
    shards = [{"name": "a"}, {"name": "b", "ports": [8080, 8443], "route_labels": "x=y"}]
    result = plan(shards, berth_router_kind=kind, openshift_master_default_subdomain="apps.example.com").clean()
    assert [workload.kind for workload in result.plan.workloads] == [kind, kind]
    assert [result.ports[name]["stats"] for name in "ab"] == [1936, 1937]


def test_keys_that_an_ingress_controller_cannot_take_are_named():
    shard = {"name": "a", "domain": "a.example.com", "images": "example.com/router:1"}
    (note,) = plan([shard], berth_router_kind="IngressController").clean().findings("input")
    assert "images" in note.cause


def test_a_finding_uses_the_alias_that_was_written():
    shards = [{"name": name, "ports": "auto", "router_stats_port": 1935} for name in "ab"]
    assert "router_stats_port: " in plan(shards).findings("port-conflict")[0].fix
    assert plan([{"name": "a", "image": ["x"]}]).findings("input")[0].where == "openshift_hosted_routers[0].image"


@pytest.mark.parametrize(("limit", "requested"), [("128Mi", "128Mi"), ("0.2G", "0.2G"), ("1Gi", "256Mi")])
def test_the_default_request_gives_way_to_a_lower_limit(limit, requested):
    result = plan([{"name": "a", "resources": {"limits": {"memory": limit}}}]).clean()
    assert result.container("a")["resources"]["requests"] == {"cpu": "100m", "memory": requested}


def test_an_edit_of_host_network_acts_as_the_key_does():
    edit = {"action": "put", "key": "spec.template.spec.hostNetwork", "value": False}
    edited, keyed = plan([{"name": "a", "edits": [edit]}], 2), plan([{"name": "a", "host_network": False}], 2)
    assert edited.problems == []
    assert edited.workload("a").pod == keyed.workload("a").pod | {"hostNetwork": False}


@pytest.mark.parametrize("kind", ["Deployment", "DeploymentConfig"])
def test_the_services_target_moves_the_port_and_its_own_port_does_not(kind):
    def edited(field):
        edit = {"target": "kind=='Service'", "action": "put", "key": f"spec.ports[0].{field}", "value": 8080}
        return plan([{"name": "a", "edits": [edit]}], berth_router_kind=kind).clean()

    assert edited("targetPort").env("a")["ROUTER_SERVICE_HTTP_PORT"] == "8080"
    assert edited("port").env("a")["ROUTER_SERVICE_HTTP_PORT"] == "80"


@pytest.mark.parametrize(
    ("third", "keys"), [("1936:1936", {}), (1936, {"stats_port": 1936}), (1940, {"stats_port": 1940})]
)
def test_the_stats_port_may_be_listed_in_ports_too(third, keys):
    ports = plan([{"name": "a", "ports": [80, 443, third], **keys}]).clean().ports["a"]
    assert (ports["stats"], len(ports)) == (keys.get("stats_port", 1936), 5)


def test_a_stopping_router_has_time_to_drain():
    pod = plan([{"name": "side"}]).clean().object("Deployment", "side")["spec"]["template"]["spec"]
    # The router's own defaults: ROUTER_GRACEFUL_SHUTDOWN_DELAY, then ROUTER_MAX_SHUTDOWN_TIMEOUT.
    assert pod["terminationGracePeriodSeconds"] > 45 + 30
