"""Rollouts that the ingress operator or a deployer pod carries out."""

import json

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster import watch
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ingress_controller import progress
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.drift import (
    changed_by_others,
    foreign_fields,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.apply_support import bundle, container_of, errors, site_in
from tests.cluster.scripted_operator import NAMESPACE, REFUSED_THREADS, ROUTERS, VERSION, operator_in


def shard(port, **spec):
    spec["endpointPublishingStrategy"] = {"type": "HostNetwork", "hostNetwork": {"httpPort": port}}
    controller = new_object(VERSION, "IngressController", "side", NAMESPACE, spec={"replicas": 1, **spec})
    return bundle("router/default/side", [controller])


def test_a_change_counts_when_the_operators_deployment_shows_it(lab, request, monkeypatch):
    def running():
        made = lab.get("deployment", "router-side", "-n", ROUTERS)
        assert made["status"]["observedGeneration"] == made["metadata"]["generation"]
        assert made["status"]["updatedReplicas"] == made["status"]["availableReplicas"] == made["status"]["replicas"]
        env = {variable["name"]: variable.get("value") for variable in container_of(made)["env"]}
        return env["ROUTER_SERVICE_HTTP_PORT"], env["ROUTER_DEFAULT_CLIENT_TIMEOUT"]

    monkeypatch.setattr(watch, "_OPERATOR_LAG", 0)
    with lab.hub(), operator_in(lab) as operator, site_in(lab, request) as site:
        # An earlier release wrote this spelling, which the operator rewrites and so comes to own.
        assert errors(site.install(shard(7180, tuningOptions={"clientTimeout": "2m"}))) == []
        assert running() == ("7180", "2m0s")
        stored = lab.get("ingresscontroller", "side", "-n", NAMESPACE, "--show-managed-fields")
        assert (bool(foreign_fields(stored)), changed_by_others(stored)) == (True, {})

        operator.lag = 20
        assert errors(site.install(shard(7181))) == []
        assert running() == ("7181", None)
        assert not site.install(shard(7181)).changed

        operator.lag = 0
        (refusal,) = errors(site.install(shard(7182, tuningOptions={"threadCount": REFUSED_THREADS})))
        assert "its operator refuses it: unlucky threads" in refusal
        assert running() == ("7181", None)

        monkeypatch.setattr(progress, "_PATIENCE", 2)
        required = {"clientCertificatePolicy": "Required", "clientCA": {"name": "gone"}}
        (silence,) = errors(site.install(shard(7181, clientTLS=required)))
        assert "Deployment router-side does not show spec.clientTLS.clientCertificatePolicy" in silence
        assert "clientTLS" not in lab.get("ingresscontroller", "side", "-n", NAMESPACE)["spec"]


@pytest.fixture
def legacy_site(legacy_lab, request):
    with site_in(legacy_lab, request) as site:
        yield site


def test_a_failed_rollout_of_a_deployment_config_is_started_again(legacy_site):
    def set_status(reason):
        counts = dict.fromkeys(("replicas", "updatedReplicas", "availableReplicas"), 1)
        status = {"observedGeneration": 99, "conditions": [{"type": "Progressing", "reason": reason}], **counts}
        path = site.api.path("apps.openshift.io/v1", "DeploymentConfig", site.namespace, "a")
        live = site.api.get(path)
        has_subresource = site.api.get(f"{path}/status") is not None
        site.api.request("PUT", f"{path}/status" if has_subresource else path, live | {"status": status}, {})

    def with_instantiate(method, path, body, query, headers):
        if not path.endswith("/deploymentconfigs/a/instantiate"):
            return send(method, path, body, query, headers)
        asked.append(body if isinstance(body, dict) else json.loads(body))
        set_status("NewReplicationControllerAvailable")
        return b"{}"

    site, asked = legacy_site, []
    send, site.api.raw = site.api.raw, with_instantiate
    config = site.shard("a", 7180, kind="DeploymentConfig")
    assert errors(site.install(config)) == []
    set_status("ProgressDeadlineExceeded")
    outcome = site.install(config, wait=True)
    assert (errors(outcome), outcome.changes) == ([], (f"retry the rollout of DeploymentConfig {site.namespace}/a",))
    assert [(request["kind"], request["name"], request["force"]) for request in asked] == [
        ("DeploymentRequest", "a", True)
    ]
    assert not site.install(config, wait=True).changed
