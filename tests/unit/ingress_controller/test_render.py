"""What a shard's settings and edits become on an IngressController."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.derived import derive
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import dig

from tests.unit.ingress_controller.support import CARRIED, CONTAINER, MUTUAL_TLS, POD, deployment, env, put, render

LOST = "no equivalent on an IngressController"


def test_a_plain_shard():
    ports = {"httpPort": 7080, "httpsPort": 7443, "statsPort": 1937}
    controller, findings = render()
    assert findings == []
    assert controller == {
        "apiVersion": "operator.openshift.io/v1",
        "kind": "IngressController",
        "metadata": {"name": "side", "namespace": "openshift-ingress-operator"},
        "spec": {
            "domain": "side.example.com",
            "replicas": 3,
            "defaultCertificate": {"name": "side-certs"},
            "nodePlacement": {"nodeSelector": {"matchLabels": {"role": "edge"}}},
            "endpointPublishingStrategy": {"type": "HostNetwork", "hostNetwork": ports},
        },
    }
    assert "defaultCertificate" not in render(certificate=None)[0]["spec"]


@pytest.mark.parametrize(("variables", "field", "value"), CARRIED)
def test_a_variable_that_carries_over(variables, field, value):
    controller, findings = render(env(variables))
    assert (dig(controller["spec"], *field.split(".")), findings) == (value, [])


def test_other_edits_that_carry_over():
    toleration = {"key": "infra", "operator": "Exists"}
    edits = [put("spec.replicas", 0), put(f"{POD}.tolerations", [toleration]), put(f"{POD}.nodeSelector", {"a": "b"})]
    edits += [put(f"{CONTAINER}.ports", {"containerPort": 1940}, "append"), put("metadata.labels.team", "web")]
    edits += [put(f"{CONTAINER}.readinessProbe.httpGet.port", 1940)]
    controller, findings = render(edits + env({"ROUTER_LISTEN_ADDR": ":1940", "ROUTER_ENABLE_HTTP2": "true"}))
    spec, metadata = controller["spec"], controller["metadata"]
    assert (findings, spec["replicas"], metadata["labels"]) == ([], 0, {"team": "web"})
    assert spec["nodePlacement"] == {"nodeSelector": {"matchLabels": {"a": "b"}}, "tolerations": [toleration]}
    assert spec["endpointPublishingStrategy"]["hostNetwork"]["statsPort"] == 1940
    assert metadata["annotations"] == {"ingress.operator.openshift.io/default-enable-http2": "true"}


@pytest.mark.parametrize(
    ("variable", "value", "limit"),
    [
        ("ROUTER_THREADS", "65", "1 to 64"),
        ("ROUTER_MAX_CONNECTIONS", "1999", "2000 to 2000000"),
        ("RELOAD_INTERVAL", "3m", "1s to 120s"),
        ("ROUTER_BACKEND_CHECK_INTERVAL", "500ms", "1s to"),
        ("ROUTER_SLOWLORIS_HTTP_KEEPALIVE", "1h", "1ms to 15m"),
        ("ROUTER_DEFAULT_SERVER_TIMEOUT", "soon", "1ms to"),
        ("ROUTER_DEFAULT_TUNNEL_TIMEOUT", "30d", "2147483647ms"),
        ("ROUTER_SYSLOG_ADDRESS", "logs.example.com:514", "an IP address"),
        ("ROUTER_SYSLOG_ADDRESS", "/dev/log", "an IP address"),
        ("ROUTER_CIPHERS", "HIGH:@STRENGTH", "only cipher names"),
        ("ROUTE_LABELS", "a in b", "not a selector"),
    ],
)
def test_a_value_outside_its_fields_limits(variable, value, limit):
    controller, [found] = render(env({variable: value}))
    assert (found.severity, found.where, controller) == ("error", "edits[0]", render()[0])
    assert found.cause.startswith(f'{variable}="{value}" cannot become spec.')
    assert limit in found.cause


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        *((*env({name: "x"}), name) for name in ("TEMPLATE_FILE", "ROUTER_DENIED_DOMAINS", "STATS_PASSWORD", "MINE")),
        (*env({"ROUTER_SERVICE_SNI_PORT": 10446}), "ROUTER_SERVICE_SNI_PORT"),
        (*env({"EXTENDED_VALIDATION": False}), "EXTENDED_VALIDATION"),
        (*env({"ROUTER_LISTEN_ADDR": "127.0.0.1:1937"}), "the address in ROUTER_LISTEN_ADDR"),
        (put(f"{CONTAINER}.env", {"name": "ROUTER_METRICS_TYPE"}, "remove"), "ROUTER_METRICS_TYPE"),
        (
            put(f"{CONTAINER}.resources.limits.memory", "2G"),
            f"{POD}.containers[?name=='router'].resources.limits.memory",
        ),
        (put(f"{CONTAINER}.ports", {"containerPort": 5000}, "append"), "port 5000/TCP"),
        (put(f"{POD}.containers", {"name": "log", "image": "log"}, "append"), f"{POD}.containers[?name=='log']"),
        (put(f"{POD}.volumes", {"name": "tmp", "emptyDir": {}}, "append"), f"{POD}.volumes[?name=='tmp']"),
        (put("spec.type", "NodePort") | {"target": "kind=='Service'"}, "spec.type of the Service"),
        (put(f"{POD}.hostNetwork", False), f"{POD}.hostNetwork"),
        (put(f"{POD}.hostNetwork", None, "remove"), f"{POD}.hostNetwork"),
        (put("spec.strategy.rollingParams.maxSurge", "50%"), "spec.strategy.rollingUpdate.maxSurge"),
        (put("spec.strategy.rollingParams.timeoutSeconds", 60), "spec.strategy.rollingParams.timeoutSeconds"),
    ],
)
def test_an_edit_with_no_equivalent_is_named(edit, name):
    _, [found] = render([put("spec.replicas", 2), edit])
    assert (found.check, found.severity, found.workloads) == ("edit", "error", ("openshift-ingress-operator/side",))
    assert found.message == f"edits[1]: {name} has {LOST}"
    assert "- check: edit\n    workload: openshift-ingress-operator/side" in found.fix


def test_the_three_default_edits_are_info():
    keys = ("rollingParams.intervalSeconds", "rollingParams.updatePeriodSeconds", "activeDeadlineSeconds")
    _, findings = render([put(f"spec.strategy.{key}", 1) for key in keys])
    assert [(one.severity, one.cause) for one in findings] == [
        ("info", f"spec.strategy.{key} has {LOST}") for key in keys
    ]


def test_only_what_lasts_is_reported():
    edits = env({"TEMPLATE_FILE": "a", "MINE": "a"}) + env({"TEMPLATE_FILE": "b"})
    _, findings = render([*edits, put(f"{CONTAINER}.env", {"name": "MINE"}, "remove")])
    assert [one.message for one in findings] == [f"edits[2]: TEMPLATE_FILE has {LOST}"]


def test_what_the_operator_does_anyway_is_no_loss():
    edits = [put(f"{POD}.priorityClassName", "system-cluster-critical"), put("spec.strategy.rollingParams.maxSurge", 0)]
    assert render(edits + env({"EXTENDED_VALIDATION": "True", "ROUTER_STRICT_SNI": False, "MINE": ""}))[1] == []


def test_writing_the_number_of_a_placeholder_is_an_edit_too():
    base = deployment()
    base["spec"]["template"]["spec"]["containers"][0]["env"][3]["value"] = derive("sni", 10444, None, "{}")
    _, [found] = render(env({"ROUTER_SERVICE_SNI_PORT": "10444"}), base=base)
    assert "unix sockets" in found.fix


def test_what_no_edit_is_behind_is_reported_at_the_shard():
    _, [found] = render(base=deployment((7080, 7443, 1937, 5000), affinity={"nodeAffinity": {"a": "b"}}))
    assert found.message == f"shard: {POD}.affinity.nodeAffinity and port 5000/TCP have {LOST}"


def test_a_value_from_elsewhere_cannot_be_mapped():
    _, [found] = render(
        [put(f"{CONTAINER}.env", {"name": "ROUTE_LABELS", "valueFrom": {"configMapKeyRef": {"key": "a"}}}, "append")]
    )
    assert found.cause == "ROUTE_LABELS cannot become spec.routeSelector: it comes from valueFrom"


@pytest.mark.parametrize(
    ("release", "severities", "written"),
    [("4.13.9", ["error"], False), ("4.14", ["warning"], True), ("4.15", [], True), ("3.11", [], True)],
)
def test_a_field_needs_its_release(release, severities, written):
    controller, findings = render(env({"ROUTER_DEFAULT_CONNECT_TIMEOUT": "9s"}), release)
    assert ([one.severity for one in findings], "tuningOptions" in controller["spec"]) == (severities, written)


@pytest.mark.parametrize(
    ("source", "name"),
    [({"configMap": {"name": "ca"}}, "ca"), ({"secret": {"secretName": "ca"}}, "router-side-client-ca")],
)
def test_client_certificates_stay_required_and_the_ca_needs_a_config_map(source, name):
    edits = env(MUTUAL_TLS | {"ROUTER_MUTUAL_TLS_AUTH_CA": "/etc/ca/ca.pem"})
    edits += [put(f"{POD}.volumes", {"name": "ca", **source}, "append")]
    controller, findings = render(
        [*edits, put(f"{CONTAINER}.volumeMounts", {"name": "ca", "mountPath": "/etc/ca"}, "append")]
    )
    expected = {"clientCertificatePolicy": "Required", "allowedSubjectPatterns": ["^/CN=shop"]}
    assert controller["spec"]["clientTLS"] == expected | {"clientCA": {"name": name}}
    assert findings == []
