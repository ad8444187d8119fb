"""berth against the verdicts of the ingress operator, and edits that reach a controller's own fields."""

import json
from dataclasses import replace

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ingress_controller.go_patterns import fault_in
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ingress_controller.progress import unshown_fields
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ingress_controller.refusals import (
    missing_config_maps,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.normal_form import stated_spec
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.audit import make_audit
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests import controller_fields
from tests.playbook import ROOT
from tests.unit.discovery.support import controller, node
from tests.unit.planning.support import plan

SHARED = ROOT.parent / "shared"
VERDICTS = SHARED / "cases/ingress-operator.jsonl"
CASES = {case["name"]: case for case in map(json.loads, VERDICTS.read_text().splitlines())} if VERDICTS.exists() else {}
needs_shared = pytest.mark.skipif(not CASES, reason="the operator's verdicts, in ../shared, are absent")
INFRA = {"node-role.kubernetes.io/infra": ""}
REMOTE = {"node.openshift.io/remote-worker": ""}
NODES = {f"i{n}": INFRA for n in (1, 2)} | {f"{z}{n}": {"zone": z} for z in "abc" for n in (1, 2)}
NODES |= {"r1": {"zone": "r"} | REMOTE, "r2": {"zone": "r"}}


def controllers(*shards, **variables):
    usual = {"berth_router_kind": "IngressController", "openshift_master_default_subdomain": "apps.lab.example.com"}
    return plan([{"name": "side"} | shard for shard in shards], NODES, **usual | variables)


def edit(key, value=None, action="put"):
    return {"target": "kind=='IngressController'", "action": action, "key": key, "value": value}


def errors(outcome):
    return [finding.cause for finding in outcome.findings(severity="error")]


@needs_shared
@pytest.mark.parametrize("name", CASES)
def test_the_operators_verdict(name):
    case = CASES[name]
    shard = case["shard"] | ({"certificate": {"secret": "cert-certs"}} if name == "cert" else {})
    outcome = controllers(*([CASES["domain-dup-a"]["shard"]] if name == "domain-dup-b" else []), shard)
    assert bool(errors(outcome)) != case["admitted"], outcome.problems
    if case["admitted"]:
        rendered, stored = outcome.object("IngressController")["spec"], stated_spec({"spec": case["stored_spec"]})
        # The cases were planned together, and their replicas stand for other nodes.
        for spec in (rendered, stored):
            del spec["replicas"], spec["endpointPublishingStrategy"]
        assert rendered == stored


@needs_shared
def test_a_deployment_shows_its_own_controller_and_no_other():
    def alone(case):
        """As if every case had one name and the same ports."""
        text = json.dumps([case["input"] | {"spec": case["stored_spec"]}, case["deployment"]])
        controller, deployment = json.loads(text.replace(f"router-certs-{case['name']}", "router-certs-x"))
        controller["metadata"]["name"] = "x"
        return controller, deployment

    made = {name: alone(case) for name, case in CASES.items() if case["deployment"]}
    assert {name: unshown_fields(*pair) for name, pair in made.items()} == {name: [] for name in made}
    alike = {
        name
        for name, (controller, _) in made.items()
        if all("Port" in field for field in unshown_fields(controller, made["auto"][1]))
    }
    assert alike == {"auto", "domain-dup-a", "domain-upper", "labels", "metrics", "ports"}


@needs_shared
def test_the_fields_are_those_of_the_definition():
    definition = json.loads((SHARED / "crds/ingresscontrollers.json").read_text())
    assert json.loads(controller_fields.TARGET.read_text()) == controller_fields.fields_from(definition)


@pytest.mark.parametrize(
    ("shard", "cause"),
    [
        ({"env": {"ROUTER_BUF_SIZE": 16384, "ROUTER_MAX_REWRITE_SIZE": 20000}}, "headerBufferBytes (16384) is not"),
        ({"edits": [edit("spec.tuningOptions.headerBufferMaxRewriteBytes", 40000)]}, "(32768) is not above"),
        ({"env": {"ROUTER_CIPHERS": "TLS_AES_128_GCM_SHA384"}}, "is a TLS 1.3 cipher"),
        ({"env": {"ROUTER_MUTUAL_TLS_AUTH": "required", "ROUTER_MUTUAL_TLS_AUTH_FILTER": r"(a)\1"}}, r"has no `\1`"),
        ({"domain": "APPS.lab.example.com"}, "is taken by IngressController default"),
        ({"edits": [edit("spec.tuningOptions.clientTimeout", 30)]}, "which is no duration"),
        ({"edits": [edit("spec.tuningOptions.treadCount", 2)]}, "the nearest path is spec.tuningOptions.threadCount"),
        ({"edits": [edit("spec.httpEmptyRequestsPolicy", "Drop")]}, "Drop"),
        ({"edits": [edit("metadata.name", "other")]}, "name or namespace differs"),
        ({"edits": [edit("spec.endpointPublishingStrategy", action="remove")]}, "whether it takes host ports"),
        ({"selector": "zone=r", "replicas": 2}, "only 1 can run on r2"),
    ],
)
def test_what_the_operator_would_not_run_is_an_error(shard, cause):
    (found,) = errors(controllers(shard))
    assert cause in found


def test_the_fix_for_a_buffer_works_as_pasted():
    shard = {"env": {"ROUTER_MAX_REWRITE_SIZE": 32768}}
    (finding,) = controllers(shard).findings(severity="error")
    controllers(shard | yaml.safe_load(finding.fix.partition("\n")[2])).clean()


def test_the_fix_for_a_controller_that_runs_names_its_field():
    running = [controller(name, replicas=1, endpointPublishingStrategy={"type": "HostNetwork"}) for name in "ab"]
    wanted = read_inventory(Given({"berth_snapshot": [node("n1"), *running]}), WAIVABLE, workloads=False)
    fixes = {finding.port: finding.fix for finding in make_audit(wanted, Site(wanted)).findings}
    for port, field in {80: '"httpPort": 8080', 443: '"httpsPort": 8443', 1936: '"statsPort": 1937'}.items():
        assert "patch ingresscontroller b" in fixes[port]
        assert field in fixes[port]


def test_a_remote_worker_is_no_room():
    outcome = controllers({"selector": "zone=r"}).clean()
    assert outcome.object("IngressController")["spec"]["replicas"] == 1
    assert list(outcome.plan.fleet.names(outcome.workload("side").nodes)) == ["r2"]


def test_edits_reach_every_field_and_the_checks_see_them():
    edits = [
        edit("spec.httpHeaders.uniqueId.name", "X-Id"),
        edit("spec.tuningOptions", {"threadCount": "8", "tunnelTimeout": "90m"}, "update"),
        edit("spec.endpointPublishingStrategy.hostNetwork.httpPort", 8080),
        edit("spec.nodePlacement.nodeSelector.matchLabels", {"zone": "a"}),
    ]
    outcome = controllers({"ports": "auto", "edits": edits}, {"name": "next", "ports": "auto", "selector": "zone=a"})
    spec = outcome.clean().object("IngressController", "side")["spec"]
    assert spec["httpHeaders"] == {"uniqueId": {"name": "X-Id"}}
    assert spec["tuningOptions"] == {"threadCount": 8, "tunnelTimeout": "1h30m0s"}
    assert (outcome.ports["side"]["http"], outcome.ports["next"]["http"]) == (8080, 80)
    assert outcome.ports["side"]["stats"] != outcome.ports["next"]["stats"]


def test_a_controller_behind_a_load_balancer_takes_no_host_ports():
    published = {"type": "LoadBalancerService", "loadBalancer": {"scope": "Internal"}}
    outcome = controllers({"edits": [edit("spec.endpointPublishingStrategy", published)]}, {"name": "next"}).clean()
    assert outcome.object("IngressController", "side")["spec"]["endpointPublishingStrategy"] == published
    assert outcome.ports["side"] == {}


@pytest.mark.parametrize(
    ("found", "severities"),
    [
        (None, ["error"]),
        ({"data": {"ca.pem": "x"}}, ["error"]),
        ("is hidden", ["warning"]),
        ({"data": {"ca-bundle.pem": "x"}}, []),
    ],
)
def test_the_clients_ca_must_exist(found, severities):
    cluster = replace(Existing(), read_config_map=lambda *_: found)
    spec = {"clientTLS": {"clientCA": {"name": "ca"}}}
    assert [severity for severity, _ in missing_config_maps(spec, cluster, ())] == severities


@pytest.mark.parametrize(
    "pattern", [r"^/CN=a\.b$", r"(?i)(?P<n>a|b){2,3}?\z", r"[]a-z[:digit:]\d-]+", r"\pL\Q(\E", "a{,2}"]
)
def test_patterns_that_go_takes(pattern):
    assert fault_in(pattern) == ""


@pytest.mark.parametrize("pattern", ["(?!a)", "(?<=a)", "(?>a)", "a++", r"a\Z", r"\h", "(a", "a)", "[a", "[z-a]", "*a"])
def test_patterns_that_go_refuses(pattern):
    assert fault_in(pattern)
