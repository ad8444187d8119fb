"""What `discover` writes, and that adopting with it leaves every pod as it is."""

import json
from dataclasses import replace

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.changes import changes_of
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.snapshot import snapshot_of
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.claims import is_router
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.discovering import discover, discovered
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.workspace import Workspace

from tests.unit.admission.support import existing
from tests.unit.discovery.support import PASSWORD, controller, node, oc_adm_router, plain_router
from tests.unit.planning.support import plan

NODES = [node("n1"), node("n2")]
SIDE = {"ROUTE_LABELS": "tier=side", "ROUTER_SERVICE_SNI_PORT": "10446", "ROUTER_SERVICE_NO_SNI_PORT": "10445"}


class Found:
    def __init__(self, *objects, **variables):
        self.objects = json.loads(json.dumps([*NODES, *objects]))
        given = Given({"berth_snapshot": self.objects, "berth_output_dir": "/nonexistent", **variables})
        self.text, found = discovered(Workspace(given, [], True, workloads=False))
        self.notes = [finding.cause for finding in found.findings]
        self.variables = self.text and yaml.safe_load(self.text.replace("!unsafe ", ""))["all"]["vars"]
        self.shards = self.text and {shard["name"]: shard for shard in self.variables["openshift_hosted_routers"]}

    def adopted(self, **variables):
        return plan(nodes=0, berth_snapshot=self.objects, berth_adopt=True, **self.variables | variables).clean()


def test_a_router_of_3_11_takes_few_keys():
    found = Found(*oc_adm_router(), *oc_adm_router("side", (8080, 8443, 1937), SIDE))
    assert (found.notes, found.variables["berth_router_kind"]) == ([], "DeploymentConfig")
    side = found.shards["side"]
    edited = [edit["key"].rpartition(".")[2] for edit in side.pop("edits")]
    # `oc adm router` gives all routers one Secret for their metrics.
    assert edited == ["dnsPolicy", "readinessProbe", "volumes", 'io/serving-cert-secret-name"']
    assert side == {
        "name": "side",
        "replicas": 1,
        "selector": {"kubernetes.io/os": "linux"},
        "images": "registry.example.com/openshift3/ose-haproxy-router:v3.11.286",
        "ports": [8080, 8443],
        "stats_port": 1937,
        "sni_port": 10446,
        "no_sni_port": 10445,
        "certificate": {"secret": "side-certs"},
        "route_labels": "tier=side",
        "env": {"DEFAULT_CERTIFICATE_PATH": "/etc/pki/tls/private/tls.crt"},
    }
    assert "ports" not in found.shards["router"]
    assert PASSWORD not in found.text


def test_the_three_kinds_share_one_inventory():
    cloud = controller(
        "default", {"domain": "apps.test", "endpointPublishingStrategy": {"type": "LoadBalancerService"}}
    )
    twin = controller("router", domain="r.test", replicas=1, endpointPublishingStrategy={"type": "Private"})
    adopted = Found(*oc_adm_router(), plain_router(), cloud, twin).adopted()
    assert sorted((workload.kind, workload.name, len(workload.claims)) for workload in adopted.plan.workloads) == [
        ("Deployment", "ingress-router", 3),
        ("DeploymentConfig", "router", 5),
        ("IngressController", "default", 0),
        ("IngressController", "router", 0),
    ]
    assert adopted.object("IngressController", "default")["spec"] == {"domain": "apps.test"}


def test_every_field_of_a_controller_is_kept():
    header = {"name": "X-Team", "action": {"type": "Set", "set": {"value": "edge"}}}
    ports = {"httpPort": 8080, "httpsPort": 8443, "statsPort": 1940, "protocol": "PROXY"}
    spec = {
        "domain": "side.test",
        "replicas": 2,
        "defaultCertificate": {"name": "bought"},
        "endpointPublishingStrategy": {"type": "HostNetwork", "hostNetwork": ports},
        "routeSelector": {"matchExpressions": [{"key": "tier", "operator": "In", "values": ["a", "b"]}]},
        "namespaceSelector": {"matchExpressions": [{"key": "team", "operator": "In", "values": ["a"]}]},
        "httpHeaders": {"actions": {"request": [header]}},
        "logging": {"access": {"destination": {"type": "Container"}}},
        "tlsSecurityProfile": {"type": "Old", "old": {}},
        "tuningOptions": {"clientTimeout": "2m0s", "threadCount": 8},
        "unsupportedConfigOverrides": {"loadBalancingAlgorithm": "leastconn"},
    }
    live = controller("side", **spec)
    live["metadata"]["annotations"] = {"ingress.operator.openshift.io/hard-stop-after": "1h"}
    adopted = Found(live).adopted().object("IngressController")
    assert adopted["spec"] == spec
    assert live["metadata"]["annotations"].items() <= adopted["metadata"]["annotations"].items()


def tuned(container=None, env=None, **pod):
    config, service = oc_adm_router(env=env)
    spec = config["spec"]["template"]["spec"]
    spec["containers"][0] |= container or {}
    spec["containers"][:0] = pod.pop("containers", [])
    spec |= pod
    return [config, service]


@pytest.mark.parametrize(
    "objects",
    [
        tuned({"resources": {"limits": {"memory": "128Mi"}}, "envFrom": [{"configMapRef": {"name": "more"}}]}),
        tuned(env={"HEALTH": "localhost:$(STATS_PORT)"}),
        tuned(env={"ROUTER_DOMAIN": "a.test", "ROUTER_CANONICAL_HOSTNAME": "router-router.a.test"}),
        tuned(containers=[{"name": "syslog", "image": "registry.example.com/syslog:1"}]),
        tuned(tolerations=[{"operator": "Exists"}], priorityClassName="high", hostNetwork=False),
        [plain_router()],
    ],
)
def test_adoption_sends_the_running_template(objects):
    found = Found(*objects)
    sent = changes_of(found.adopted().plan, existing(*found.objects), "inventory", adopt=True)
    (change,) = (change for change in sent if change.wanted["kind"] == objects[0]["kind"])
    assert change.wanted["spec"]["template"] == objects[0]["spec"]["template"]


@pytest.mark.parametrize("change", [{"route_labels": "a=b"}, {"stats_password": "another"}, {"stats_port": 1940}])
def test_a_real_change_is_not_held_back(change):
    found = Found(*oc_adm_router())
    adopted = found.adopted(openshift_hosted_routers=[found.shards["router"] | change])
    sent = changes_of(adopted.plan, existing(*found.objects), "inventory", adopt=True)
    (config,) = (one for one in sent if one.wanted["kind"] == "DeploymentConfig")
    assert config.wanted["spec"]["template"] != config.live["spec"]["template"]


def test_an_edited_inventory_is_never_replaced(tmp_path):
    def run(*objects):
        given = Given({"berth_snapshot": [*NODES, *objects], "berth_output_dir": str(tmp_path)})
        result = discover(Workspace(given, [], False, workloads=False))
        return result.changed, result.plan.failed

    assert [run(), run(), run(*oc_adm_router())] == [(True, False), (False, False), (True, False)]
    edited = (tmp_path / "inventory.yml").read_text().replace("replicas: 1", "replicas: 2")
    (tmp_path / "inventory.yml").write_text(edited)
    assert (run(), (tmp_path / "inventory.yml").read_text()) == ((False, True), edited)


def test_a_service_keeps_its_type_and_addresses():
    config, service = oc_adm_router()
    service["spec"] |= {"type": "LoadBalancer", "externalIPs": ["192.0.2.9"], "clusterIP": "172.30.0.9"}
    service["spec"]["ports"][0]["nodePort"] = 30080
    spec = Found(config, service).adopted().object("Service")["spec"]
    assert (spec["type"], spec["externalIPs"], "clusterIP" in spec) == ("LoadBalancer", ["192.0.2.9"], False)
    assert {port["port"]: port.get("nodePort") for port in spec["ports"]} == {80: 30080, 443: None, 1936: None}


@pytest.mark.parametrize(
    "objects",
    [
        oc_adm_router(env={"ROUTER_EXTERNAL_HOST_PASSWORD": "hunter22"}),
        oc_adm_router(env={"DEFAULT_CERTIFICATE": "-----BEGIN PRIVATE KEY-----\nhunter22"}),
        oc_adm_router(env={"HTTPS_PROXY": "http://me:hunter22@proxy.test"}),
        [plain_router(args=["--stats-password=hunter22"])],
        [plain_router(args=["--stats-password", "hunter22"])],
        [
            controller(
                "side",
                domain="side.test",
                endpointPublishingStrategy={"type": "Private"},
                httpHeaders={
                    "actions": {
                        "request": [{"name": "Authorization", "action": {"type": "Set", "set": {"value": "hunter22"}}}]
                    }
                },
            )
        ],
    ],
)
def test_a_credential_becomes_a_reference_to_a_vault(objects):
    found = Found(*objects)
    assert "hunter22" not in found.text
    assert "{{ vault_" in str(found.shards)
    assert any("credentials" in note for note in found.notes)


def test_text_from_the_cluster_is_no_template():
    found = Found(*oc_adm_router(env={"ROUTER_SYSLOG_FORMAT": "{{ 6 * 7 }}"}))
    assert "ROUTER_SYSLOG_FORMAT: !unsafe '{{ 6 * 7 }}'" in found.text
    (shard,) = DataLoader().load(found.text)["all"]["vars"]["openshift_hosted_routers"]
    assert shard["env"]["ROUTER_SYSLOG_FORMAT"] == "{{ 6 * 7 }}"


def test_what_cannot_be_a_shard_is_listed_and_keeps_its_ports():
    daemon = plain_router("daemon") | {"kind": "DaemonSet"}
    operators = plain_router("router-default", "openshift-ingress", env=[], ports=[{"containerPort": 80}])
    operators["spec"]["template"]["metadata"]["labels"] = {
        "ingresscontroller.operator.openshift.io/deployment-ingresscontroller": "default"
    }
    found = Found(daemon, operators, plain_router("has.dots", "other", env=[], ports=[]))
    assert found.shards == {}
    for reason in ("cannot be a DaemonSet", "IngressController default, which was not read", "cannot have its name"):
        assert any(reason in note for note in found.notes), reason
    assert {"owner": "edge/daemon", "ports": [7080, 7443, 7936]} in found.variables["berth_reserved_ports"]


def test_a_new_shard_avoids_the_ports_of_other_workloads():
    container = {"name": "a", "image": "a", "ports": [{"containerPort": 8080, "hostPort": 8080}]}
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [container]}}
    found = Found(*oc_adm_router(), new_object("apps/v1", "DaemonSet", "agent", "tools", spec={"template": template}))
    assert found.variables["berth_reserved_ports"] == [{"owner": "tools/agent", "ports": [8080]}]
    shards = [*found.shards.values(), {"name": "new", "ports": "auto", "selector": "kubernetes.io/os=linux"}]
    offline = plan(
        nodes={"n1": {"kubernetes.io/os": "linux"}}, **found.variables | {"openshift_hosted_routers": shards}
    )
    assert offline.ports["new"]["http"] == 8081


def saved(*objects):
    return snapshot_of(replace(existing(*objects), release="3.11"), is_router=is_router)["items"]


@pytest.mark.parametrize(
    "objects",
    [
        oc_adm_router("side", (8080, 8443, 1937), SIDE),
        [plain_router()],
        tuned({"args": ["--v=2"]}, {"ROUTER_THREADS": "8", "HTTPS_PROXY": f"http://bob:{PASSWORD}@proxy:3128"}),
    ],
)
def test_berths_own_snapshot_gives_the_shards_that_the_cluster_gives(objects):
    assert PASSWORD not in json.dumps(saved(*objects))
    assert Found(*saved(*objects)).shards == Found(*saved(*saved(*objects))).shards == Found(*objects).shards != {}


@pytest.mark.parametrize("name", ["ROUTER_EXTERNAL_HOST_PASSWORD", "ROUTER_HTTP_REQUEST_HEADERS", "LICENCE"])
def test_a_value_that_may_be_secret_is_withheld_and_asked_for(name):
    objects = saved(*tuned(env={name: "opaque"}))
    assert "opaque" not in json.dumps(objects)
    assert Found(*objects).shards["router"]["env"][name] == f"{{{{ vault_router_{name.lower()} }}}}"


@pytest.mark.parametrize("args", [["--stats-password=opaque"], ["--token", "/opaque"], ["--x", "opaque"]])
def test_a_withheld_command_line_gives_no_wrong_shard(args):
    objects = saved(*tuned({"args": args}))
    assert ("opaque" in json.dumps(objects), Found(*objects).shards) == (False, {})


def test_a_snapshot_without_values_gives_no_wrong_shard():
    config, service = oc_adm_router()
    for variable in config["spec"]["template"]["spec"]["containers"][0]["env"]:
        if "PORT" not in variable["name"]:
            variable.pop("value", None)
    found = Found(*saved(config, service))
    assert found.shards == {}
    assert "the snapshot leaves out its variables' values" in found.notes[0]


def test_a_clash_that_would_stop_the_adoption_is_told():
    found = Found(*oc_adm_router(), *oc_adm_router("side", (8080, 8443, 1937)))
    assert found.shards["side"]["sni_port"] == 10444
    assert any("`install` will refuse" in note and "10444" in note for note in found.notes)


def test_unusable_input_gives_no_inventory():
    found = Found(berth_snapshot="/nonexistent/snapshot.json")
    assert (found.text, len(found.notes)) == ("", 1)


def test_a_router_of_another_inventory_is_pointed_out():
    router = plain_router()
    router["metadata"]["labels"] = {"berth.openshift/inventory": "prod"}
    assert any(note.startswith("the inventory prod has installed Deployment") for note in Found(router).notes)
