"""Each row of the table of checks, in each run, without each input: a check that did not see it does not pass."""

from copy import deepcopy
from dataclasses import replace

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import CHECKS, WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Finding
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.check_outcomes import check_outcomes
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.junit import findings_xml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.plan_json import plan_data
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.sarif import sarif
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.terminal import paragraphs
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.audit import make_audit
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.planner import make_plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site

from tests.unit.admission.support import scc
from tests.unit.cluster_knowledge.support import machine
from tests.unit.fixes.cases import CASES, EXPORTER, brought, program, shards
from tests.unit.hosts.hosts_runs import sockets
from tests.unit.placement.support import namespace, pods_of
from tests.unit.planning.support import ENV

PASSABLE = {check.id for check in CHECKS if check.can_pass}
GRANTS = ("RoleBinding", "ClusterRoleBinding")


def exporter(name, port):
    ports = [{"name": "metrics", "containerPort": port}]
    return program(name, image=EXPORTER, args=[f"--web.listen-address=:{port}"], ports=ports)


def healthy_cluster():
    old = exporter("old", 9601)
    anything = {"type": "RunAsAny"}
    strategies = dict.fromkeys(("runAsUser", "seLinuxContext", "fsGroup", "supplementalGroups"), anything)
    return {
        "Node": [machine(allocatable={"cpu": "4", "memory": "8Gi", "pods": "110"})],
        "Namespace": [namespace("ns")],
        "Deployment": [old],
        "Pod": pods_of(old, "n1"),
        "Service": [],
        "Route": [],
        "SecurityContextConstraints": [
            scc(users=["system:serviceaccount:ns:default"], allowHostNetwork=True, allowHostPorts=True, **strategies)
        ],
        **{kind: [] for kind in GRANTS},
    }


def judged(run, absent=()):
    """Runs against a healthy cluster, whose sockets a pod has read."""
    variables = {"berth_platform": "openshift", "berth_operators": [brought(exporter("new", 9602))]}
    wanted = read_inventory(Given(variables), WAIVABLE, workloads=run == "plan")
    cluster = Existing({kind: found for kind, found in healthy_cluster().items() if kind not in absent})
    saved = read_inventory(Given({"berth_snapshot": [machine(), sockets("n1")]}), WAIVABLE, workloads=False)
    by_pod = {"n1": Site(saved).reports["n1"]._replace(source="pod")} if "Node" not in absent else {}
    site = Site(wanted, cluster, by_pod=None if "sockets" in absent else by_pod)
    return make_plan(wanted, site, {}).plan if run == "plan" else make_audit(wanted, site)


def passed(plan):
    return {result.check for result in check_outcomes(plan) if result.has_passed}


def not_checked_lines(plan, **options):
    lines = "\n".join(paragraph.text for paragraph in paragraphs(plan, **options)).split("\n")
    return [line for line in lines if line.startswith("Not checked")]


ON_NODES = "port-conflict port-reserved port-in-use port-ephemeral port-service placement resources rollout"
# For each absent input, the checks that cannot pass in a plan, and in an audit.
BLIND = {
    "": ("", ""),
    "Node": (ON_NODES, ON_NODES),
    "Pod": ("port-conflict placement resources rollout route-coverage", " ".join(PASSABLE)),
    "Deployment": ("placement resources rollout",) * 2,
    "Namespace": ("placement scc pod-security",) * 2,
    "Service": ("port-service dns-policy",) * 2,
    "Route": ("route-coverage",) * 2,
    "SecurityContextConstraints": ("scc",) * 2,
    # A plan that is admitted by the grants that it knows is admitted with more of them.
    **dict.fromkeys(GRANTS, ("", "scc")),
    "sockets": ("port-in-use port-ephemeral",) * 2,
}


@pytest.mark.parametrize("absent", BLIND)
@pytest.mark.parametrize("run", ["plan", "audit"])
def test_only_the_checks_that_need_an_absent_input_do_not_pass_and_each_says_so(run, absent):
    plan = judged(run, [absent])
    blind = {*BLIND[absent][run == "audit"].split(), *(one.id for one in CHECKS if run not in one.runs)} & PASSABLE
    assert PASSABLE - passed(plan) == blind
    assert {entry["check"] for entry in plan_data(plan)["not_checked"]} == blind


def test_the_table_has_a_row_for_each_input():
    assert BLIND.keys() == {"", "sockets", *healthy_cluster()}


def planned(variables):
    wanted = read_inventory(Given(deepcopy(variables)), WAIVABLE)
    return make_plan(wanted, Site(wanted), {}).plan


@pytest.mark.parametrize("check", sorted(CASES.keys() - {"input", "edit"}))
def test_a_fault_does_not_become_a_pass_when_the_snapshot_lacks_a_kind(check):
    for name, variables in CASES[check].items():
        for kind in {obj["kind"] for obj in variables["berth_snapshot"]}:
            plan = planned(
                variables | {"berth_snapshot": [o for o in variables["berth_snapshot"] if o["kind"] != kind]}
            )
            assert check not in passed(plan) or any(one.check == check for one in plan.findings), (name, kind)


def test_a_namespace_that_was_not_seen_may_refuse_the_pods():
    strict = new_object("v1", "Namespace", "ns", "")
    strict["metadata"]["labels"] = {"pod-security.kubernetes.io/enforce": "restricted"}
    variables = {"berth_platform": "kubernetes", "berth_operators": [brought(exporter("new", 9602))]}
    assert "pod-security" in {one.check for one in planned(variables | {"berth_snapshot": [strict]}).findings}
    assert "pod-security" not in passed(planned(variables))


def test_a_plan_with_no_snapshot_says_in_one_line_what_its_checks_ran_without():
    plan = planned(shards("Deployment", {}, snapshot=[]))
    reason = "it did not see the cluster's pods and nodes; they come from it or from berth_snapshot"
    assert {"check": "port-conflict", "reason": reason} in plan_data(plan)["not_checked"]
    assert f'name="port-conflict">\n      <skipped message="{reason}"' in findings_xml(plan)
    lines = not_checked_lines(plan)
    assert [line for line in lines if "port-conflict" in line] == [
        "Not checked against the cluster's pods, nodes and namespaces: port-conflict, port-reserved, rollout and 2 more"
    ]
    assert max(map(len, lines)) <= 120
    assert any("port-ephemeral" in line for line in not_checked_lines(plan, verbose=True))


def test_the_line_on_an_unknown_program_fits_the_screen():
    lines = not_checked_lines(planned({"berth_operators": [brought(program("a"))]}))
    assert (
        "Not checked: port-undeclared (container main (app) of ns/a may open host ports that berth does not know)"
        in lines
    )


@pytest.mark.parametrize(("absent", "lines"), [("", 0), ("sockets", 1), ("Namespace", 1)])
def test_a_healthy_run_stays_quiet(absent, lines):
    assert len(not_checked_lines(judged("plan", [absent]))) == lines


@pytest.mark.parametrize("severity", ["error", "warning", "info"])
def test_a_gap_that_a_finding_tells_is_in_not_checked_too(severity):
    gap = Finding("scc", severity, "", "its SCC was not seen", "Add it.", unchecked=True)
    for plan in (Plan(findings=(gap,)), Plan(findings=(replace(gap, severity="info", waiver="known"),))):
        assert plan_data(plan)["not_checked"] == [{"check": "scc", "reason": gap.cause}]
        assert "Not checked: scc (its SCC was not seen)" in sarif(plan, "1")


def test_a_port_that_is_read_from_another_object_is_not_checked():
    value = {"name": "STATS_PORT", "valueFrom": {"configMapKeyRef": {"name": "a", "key": "b"}}}
    plan = planned(shards("Deployment", {"edits": [{"action": "update", "key": ENV, "value": value}]}))
    assert "port-mismatch" in {entry["check"] for entry in plan_data(plan)["not_checked"]}
