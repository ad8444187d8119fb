"""One inventory as DeploymentConfigs on an API server like 3.11's, and as IngressControllers on one like 4.x's."""

import base64
from pathlib import Path

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.apply_support import Checkout, auto, changes, container_of, linux_nodes, messages
from tests.lab import Lab, self_signed

DEFINITIONS = Path(__file__).resolve().parents[3] / "shared/crds"
OPERATOR = "openshift-ingress-operator"
PASSWORD = "0ldPassw0rd"
EDITS = [
    {"action": "put", "key": "spec.strategy.rollingParams.intervalSeconds", "value": 1},
    {
        "action": "update",
        "key": "spec.template.spec.containers[0].env",
        "value": {"name": "ROUTER_THREADS", "value": 8},
    },
]
VARIABLES = {"openshift_master_default_subdomain": "apps.example.com", "openshift_hosted_router_edits": EDITS}
SHARDS = [{"name": "router", "replicas": 1}, auto("side", replicas=1, route_labels="tier=side")]


def made_by_oc_adm_router(certificate, key):
    def labelled(version, kind, **fields):
        made = new_object(version, kind, "router", "default", **fields)
        made["metadata"]["labels"] = labels
        return made

    labels = {"router": "router"}
    env = {
        "STATS_PORT": "1937",
        "STATS_USERNAME": "admin",
        "STATS_PASSWORD": PASSWORD,
        "ROUTER_METRICS_TYPE": "haproxy",
    }
    env |= {"ROUTER_LISTEN_ADDR": "0.0.0.0:1937", "DEFAULT_CERTIFICATE_PATH": "/etc/pki/tls/private/tls.crt"}
    container = {
        "name": "router",
        "image": "registry.example.com/openshift/origin-haproxy-router:v3.11",
        "env": [{"name": name, "value": value} for name, value in env.items()],
        "ports": [{"containerPort": 80}, {"containerPort": 443}, {"name": "stats", "containerPort": 1937}],
        "volumeMounts": [{"name": "server-certificate", "mountPath": "/etc/pki/tls/private"}],
    }
    volumes = [{"name": "server-certificate", "secret": {"secretName": "router-certs"}}]
    pod = {"hostNetwork": True, "serviceAccountName": "router", "containers": [container], "volumes": volumes}
    spec = {"replicas": 1, "selector": labels, "template": {"metadata": {"labels": labels}, "spec": pod}}
    ports = [{"name": f"{port}-tcp", "port": port} for port in (80, 443, 1937)]
    service = labelled("v1", "Service", spec={"selector": labels, "ports": ports})
    service["metadata"]["annotations"] = {"prometheus.openshift.io/password": PASSWORD}
    pair = {"tls.crt": certificate + key, "tls.key": key}
    return [
        new_object("v1", "ServiceAccount", "router", "default"),
        new_object("v1", "Secret", "router-certs", "default", type="kubernetes.io/tls", stringData=pair),
        service,
        labelled("apps.openshift.io/v1", "DeploymentConfig", spec=spec),
    ]


def secret(lab, name, key):
    return base64.b64decode(lab.get("secret", name)["data"][key]).decode()


def test_deployment_configs_from_adoption_to_uninstall(legacy_lab, tmp_path):
    lab, pair = legacy_lab, self_signed("*.apps.example.com")
    checkout = Checkout(lab, tmp_path, berth_router_kind="DeploymentConfig", openshift_release="3.11", **VARIABLES)
    lab.apply(*made_by_oc_adm_router(*pair))
    refused = checkout.run("install", SHARDS).failed()
    assert "DeploymentConfig default/router exists and was not made by berth" in messages(refused, "ownership")

    before = lab.get("deploymentconfigs,services,secrets")
    check = checkout.run("install", SHARDS, "--check", "--diff", berth_adopt=True).succeeded()
    assert '+     spec.template.spec.containers[router].env[ROUTER_THREADS].value: "8"\n' in check.output
    assert "would restart default/router" in changes(check)
    assert PASSWORD not in check.output
    assert lab.get("deploymentconfigs,services,secrets") == before

    run = checkout.run("install", SHARDS, berth_adopt=True).succeeded()
    assert (run.ports["router"]["stats"], run.ports["router"]["sni"]) == (1937, 10444)
    assert (secret(lab, "router-stats", "password"), secret(lab, "router-certs", "tls.key")) == (PASSWORD, pair[1])
    assert lab.get("deploymentconfig", "side")["spec"]["strategy"]["rollingParams"]["intervalSeconds"] == 1

    renumbered = [SHARDS[0], SHARDS[1] | {"ports": ["7080:7080", "7443:7443"], "stats_port": 7936}]
    assert changes(checkout.run("install", renumbered).succeeded()) == [
        "update Service default/side",
        "update DeploymentConfig default/side",
        "restart default/side",
    ]
    ports = container_of(lab.get("deploymentconfig", "side"))["ports"]
    assert [port["containerPort"] for port in ports] == [7080, 7443, 7936]

    checkout.run("uninstall", renumbered).succeeded()
    left = lab.kubectl("get", "deploymentconfigs,services,secrets,serviceaccounts", "--output=name").split()
    assert left == ["service/kubernetes", "serviceaccount/router"]


@pytest.mark.skipif(not DEFINITIONS.is_dir(), reason="OpenShift's definitions, ../shared/crds, are absent")
def test_ingress_controllers(lab_available, tmp_path):
    def controllers():
        return {one["metadata"]["name"]: one["spec"] for one in lab.get("ingresscontrollers", "-A")["items"]}

    # A lab of its own: with these definitions, any other test's cluster would pass for OpenShift.
    with Lab.start(nodes=0) as lab:
        lab.kubectl("create", "--filename", DEFINITIONS)
        lab.kubectl("wait", "customresourcedefinitions", "--all", "--for=condition=Established")
        spec = {"domain": "apps.example.com", "replicas": 2, "endpointPublishingStrategy": {"type": "HostNetwork"}}
        spec["nodePlacement"] = {"nodeSelector": {"matchLabels": {"kubernetes.io/os": "linux"}}}
        lab.apply(*(new_object("v1", "Namespace", name) for name in (OPERATOR, "openshift-ingress")), *linux_nodes())
        lab.apply(new_object("operator.openshift.io/v1", "IngressController", "default", OPERATOR, spec=spec))
        default = controllers()
        checkout = Checkout(lab, tmp_path, berth_router_kind="IngressController", openshift_release="4.16", **VARIABLES)

        clash = checkout.run("install", [SHARDS[0], SHARDS[1] | {"env": {"TEMPLATE_FILE": "/own"}}]).failed()
        conflicts = {(found["port"], *found["workloads"]) for found in clash.findings("port-conflict", "error")}
        assert conflicts == {(port, f"{OPERATOR}/default", f"{OPERATOR}/router") for port in (80, 443)}
        (lost,) = messages(clash, "edit")
        assert "TEMPLATE_FILE" in lost

        (tmp_path / "side.pem").write_text("".join(self_signed("*.side.apps.example.com")))
        shards = [auto("router", replicas=1), SHARDS[1] | {"certificate": {"certfile": "side.pem"}}]
        before = checkout.run("install", shards[1:], berth_router_kind="Deployment").succeeded()
        run = checkout.run("install", shards).succeeded()
        assert run.ports["side"] == before.ports["side"]
        assert run.output.index("default/side will pause") < run.output.index("delete Deployment default/side")
        side, ports = controllers()["side"], run.ports["side"]
        numbers = [port for shard in run.ports.values() for port in shard.values()]
        assert len({*numbers, 80, 443, 1936}) == 9
        assert {f"{name}Port": number for name, number in ports.items()}.items() <= side["endpointPublishingStrategy"][
            "hostNetwork"
        ].items()
        assert (side["domain"], side["tuningOptions"]["threadCount"]) == ("side.apps.example.com", 8)
        assert side["routeSelector"] == {"matchLabels": {"tier": "side"}}
        assert lab.get("secret", side["defaultCertificate"]["name"], "-n", "openshift-ingress")

        (run.out / "ports.lock.yml").unlink()
        assert changes(checkout.run("install", shards).succeeded()) == []
        checkout.run("uninstall", shards).succeeded()
        assert controllers() == default
