import base64
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import CHECKS, WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Finding
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.check_outcomes import check_outcomes
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.plan_json import plan_data
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning import checking
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.audit import make_audit
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.gate import with_findings
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.planner import make_plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests import checks_page
from tests.certificates import write_certificate
from tests.unit.placement.support import app, node

NODE = node("n1", {"node-role.kubernetes.io/infra": "true"})
REFERRING = {"openshift_hosted_routers": [{"name": "a", "domain": "a.example.com", "certificate": {"secret": "s"}}]}


def planned(variables, cluster=None):
    wanted = read_inventory(Given(variables), WAIVABLE)
    return make_plan(wanted, Site(wanted, cluster), {}).plan


def audited(*deployments, pods=True, **more):
    wanted = read_inventory(Given({}), WAIVABLE, workloads=False)
    objects = {"Node": [NODE], "Deployment": list(deployments), **({"Pod": []} if pods else {})}
    return make_audit(wanted, Site(wanted, Existing(objects, **more)))


def passed(plan):
    return {result.check for result in check_outcomes(plan) if result.is_complete and not result.findings}


def stored(folder, host, **dates):
    paths = write_certificate(folder, host=host, **dates)
    files = {"tls.crt": paths["certfile"], "tls.key": paths["keyfile"]}
    data = {key: base64.b64encode(Path(path).read_bytes()).decode() for key, path in files.items()}
    return lambda namespace, name: {"data": data} if name == "s" else "does not exist yet"


@pytest.mark.parametrize("run", [lambda: planned({}), lambda: audited(app("a", ports=[9100]))])
def test_only_a_check_that_was_called_has_passed_and_every_other_says_why(run, monkeypatch):
    called = set()
    spies = [one._replace(function=lambda given, one=one: called.add(one.id) or one.function(given)) for one in CHECKS]
    monkeypatch.setattr(checking, "CHECKS", spies)
    plan = run()
    assert "port-node-range" in passed(plan) <= called
    assert {one.id for one in CHECKS if one.can_pass} - called <= {skipped.check for skipped in plan.skipped}


def test_an_audit_finds_a_mismatch():
    running = app("a", ports=[{"containerPort": 9100, "hostPort": 9200}])
    assert [f.port for f in audited(running).findings if f.check == "port-mismatch"] == [9200]


def test_a_referenced_certificate_is_not_checked_until_it_is_read(tmp_path):
    plan = planned(REFERRING)
    assert "certificate" not in passed(plan)
    assert "the Secret default/s was not read" in next(s.reason for s in plan.skipped if s.check == "certificate")
    assert "certificate" in passed(planned(REFERRING, Existing(read_secret=stored(tmp_path, "*.a.example.com"))))


def test_a_referenced_certificate_for_another_domain_is_an_error(tmp_path):
    findings = planned(REFERRING, Existing(read_secret=stored(tmp_path, "*.b.example.com"))).findings
    (finding,) = (one for one in findings if one.check == "certificate")
    assert (finding.severity, finding.where) == ("error", "openshift_hosted_routers[0].certificate.secret")
    assert finding.cause == "the Secret default/s is for *.b.example.com, which does not cover *.a.example.com"


def test_an_audit_reads_the_certificate_of_a_running_router(tmp_path):
    (router,) = (obj for obj in planned(REFERRING).objects if obj["kind"] == "Deployment")
    findings = audited(router, read_secret=stored(tmp_path, "*.a.example.com", days=(-1, 5))).findings
    assert [(f.severity, f.workloads) for f in findings if f.check == "certificate"] == [("warning", ("default/a",))]


def test_an_audit_reads_an_ingress_controllers_certificate_where_its_pods_run(tmp_path):
    (router,) = (obj for obj in planned(REFERRING).objects if obj["kind"] == "Deployment")
    router["metadata"] = {"name": "router-a", "namespace": "openshift-ingress"}
    controller = new_object("operator.openshift.io/v1", "IngressController", "a", "openshift-ingress-operator")
    secret = stored(tmp_path, "*.a.example.com", days=(-9, -1))("", "s")
    existing = Existing(
        {"Node": [NODE], "Deployment": [router], "IngressController": [controller]},
        read_secret=lambda *key: secret if key == ("openshift-ingress", "s") else "does not exist yet",
    )
    wanted = read_inventory(Given({}), WAIVABLE, workloads=False)
    (finding,) = (one for one in make_audit(wanted, Site(wanted, existing)).findings if one.check == "certificate")
    assert (finding.severity, finding.cause.partition(" on ")[0]) == ("error", "the Secret openshift-ingress/s expired")


@pytest.mark.parametrize(("server", "conflicts"), [(None, 1), ("v1.33.2", 1), ("v1.34.1", 0)])
def test_the_api_servers_version_says_whether_the_scheduler_sees_a_sidecars_port(server, conflicts):
    sidecar = {"name": "side", "image": "side", "restartPolicy": "Always", "ports": [{"containerPort": 9440}]}
    old = [node(name) | {"status": {"nodeInfo": {"kubeletVersion": "v1.33.2"}}} for name in ("n1", "n2", "n3")]
    variables = {"berth_operators": [{"name": "a", "manifests": [app("a", 2, initContainers=[sidecar])]}]}
    findings = planned(variables, Existing({"Node": old}, kubernetes_version=server)).findings
    assert sum(finding.check == "port-conflict" for finding in findings) == conflicts


@pytest.mark.parametrize(
    ("variables", "severity", "from_run", "expected"),
    [
        ({"openshift_disable_check": "rollout"}, "error", False, "info"),
        ({"openshift_disable_check": "rollout"}, "error", True, "error"),
        ({"openshift_disable_check": "rollout"}, "warning", True, "info"),
        ({"berth_strict": True}, "warning", False, "error"),
        ({"berth_strict": True}, "warning", True, "warning"),
    ],
)
def test_the_gate_waives_no_failed_step_and_masks_every_finding(variables, severity, from_run, expected):
    wanted = read_inventory(Given(variables, secrets=frozenset({"hunter2-long"})), WAIVABLE)
    finding = replace(Finding("rollout", severity, "", "saw hunter2-long", "Mend it."), from_run=from_run)
    (judged,) = with_findings(Plan(), [finding], wanted).findings
    assert judged.severity == expected
    assert "hunter2" not in judged.cause


def test_the_docs_and_the_schema_follow_the_table():
    assert checks_page.PAGE.read_text() == checks_page.page_text(), "run `make docs`"
    assert checks_page.SCHEMA.read_text() == checks_page.schema_text(), "run `make docs`"


def test_no_check_passes_in_an_audit_that_saw_no_pods():
    assert passed(audited(pods=False)) == set()


@pytest.mark.parametrize(("pods", "has_passed"), [({}, False), ({"Pod": []}, True)])
def test_conflicts_with_what_runs_are_not_checked_in_a_snapshot_without_pods(pods, has_passed):
    assert ("port-conflict" in passed(planned(REFERRING, Existing({"Node": [NODE], **pods})))) == has_passed


def test_no_check_passes_over_a_workload_that_could_not_be_read():
    plan = planned({**REFERRING, "berth_operators": [{"name": "b", "manifests": ["/missing/b.yaml"]}]})
    assert [workload.name for workload in plan.workloads] == ["a"]
    assert passed(plan) == set()
    assert "port-conflict" in {entry["check"] for entry in plan_data(plan)["not_checked"]}


def test_plan_json_lists_what_only_a_note_says_was_not_seen():
    note = Finding("port-undeclared", "info", "", "its program is unknown", "List its ports.", unchecked=True)
    assert plan_data(Plan(findings=(note,)))["not_checked"] == [{"check": note.check, "reason": note.cause}]
