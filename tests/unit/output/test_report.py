import os
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Finding
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Plan, Reservation
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.report import report_html
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.report_changes import changes_since

from tests.unit.output.plans import HOSTILE, claim, fleet_plan, hostile_plan, plan_of, small_plan, workload


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html.encode().decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def saved(plan):
    """The parts of plan.json that the report reads."""
    workloads = [
        {"name": one.name, "namespace": one.namespace, "kind": one.kind, "nodes": list(plan.fleet.names(one.nodes))}
        | {"ports": [{"name": held.name, **held.socket._asdict()} for held in one.claims]}
        for one in plan.workloads
    ]
    return {"workloads": workloads, "findings": [finding.as_data() for finding in plan.findings]}


@pytest.mark.parametrize(
    ("severities", "verdict"),
    [
        ((), "Passed"),
        (("info",), "Passed"),
        (("warning", "warning"), "Passed with 2 warnings"),
        (("warning", "error"), "Failed: 1 error and 1 warning"),
    ],
)
def test_verdict(severities, verdict):
    plan = replace(small_plan(), findings=tuple(Finding("input", severity, "", "x", "y") for severity in severities))
    assert f"<h1>{verdict}</h1>" in report_html(plan, None)


def test_findings_go_by_severity_and_no_check_in_doubt_has_passed():
    html = report_html(small_plan(), None)
    assert re.findall(r'class="finding card (\w+)"', html) == ["error", "warning", "warning", "info", "info"]
    assert re.findall("<dt>(.*?)</dt>", html) == ["port-in-use", "certificate"]
    passed = set(re.findall("<li>✓ (.*?)</li>", html))
    assert {"edit", "placement"} <= passed
    assert not passed & {"port-conflict", "port-reserved", "port-in-use", "certificate", "scc", "cluster"}


def test_the_map_says_in_words_what_it_shows_in_colour():
    found = re.findall(r'<tr data-port="(\d+)">(.*)', report_html(small_plan(), None))
    rows = {int(port): Page(html).text for port, html in found}
    assert list(rows) == sorted(rows)
    assert rows[443] == "443/TCPpublic https · written ✕ clashside https · written ✕ clashprivate https · written"
    assert rows[8443] == "8443/TCPcloud api · written ▲ reservedreserved API server"
    assert rows[10444] == "10444/TCPpublic sni · 127.0.0.1 · assigned"
    assert rows[40000] == "40000/UDPephemeralcloud gossip · written"


def test_a_clash_marks_only_its_own_protocol():
    plan = small_plan()
    finding = Finding("port-conflict", "error", "", "", "", tuple(w.key for w in plan.workloads), port=40000)
    for protocol, is_marked in (("TCP", False), ("UDP", True)):
        html = report_html(replace(plan, findings=(replace(finding, cause=f"both need 40000/{protocol}"),)), None)
        assert ("clash" in re.findall(r'<tr data-port="40000">.*', html)[0]) == is_marked


def test_a_reservation_is_shown_beside_a_port_only_where_a_finding_says_so():
    assert "reserved API server" not in Page(report_html(replace(small_plan(), findings=()), None)).text


def test_neighbours_differ_in_colour():
    cards = re.findall(r'card (c\d)"[^>]*data-words="default/([\w-]+)', report_html(fleet_plan(20, 10, 30), None))
    assert len({colour for colour, name in cards if name in ("shard-0", "shard-10", "shard-20")}) == 3


def test_an_audit_shows_what_runs_and_an_empty_plan_says_so():
    audit = Page(report_html(replace(small_plan(), bundles=(), holders=(), findings=()), None)).text
    assert "exporter metrics · running" in audit
    assert "No workload takes a host port." in Page(report_html(Plan(), None)).text


def test_changes_since_the_last_plan():
    plan = small_plan()
    before = saved(plan)
    public, side, private, _ = before["workloads"]
    public["ports"][2]["port"] = 1940
    side.update(kind="DeploymentConfig", nodes=["n1", "n7"])
    private["name"] = "old"
    before["findings"][1]["message"] = "it was wrong"
    assert [change[:3] for change in changes_since(plan, before)] == [
        ("changed", "default/public", "stats 1940/TCP → 1936/TCP"),
        ("changed", "default/side", "DeploymentConfig → Deployment; gains n2; loses n7"),
        ("added", "default/private", "http 80/TCP, https 443/TCP, stats 1936/TCP"),
        ("removed", "default/old", "http 80/TCP, https 443/TCP, stats 1936/TCP"),
        ("new", "port-conflict", "routers[1]: 443/TCP is taken"),
        ("resolved", "port-conflict", "it was wrong"),
    ]


def test_a_port_that_only_widens_its_address_is_shown_as_such():
    fleet = Fleet(())
    old, new = (plan_of(fleet, [workload(fleet, "a", {}, claim("p", 80, address=host))]) for host in ("0.0.0.0", "::"))
    assert changes_since(new, saved(old))[0].details == "p 80/TCP → [::]:80/TCP"


@pytest.mark.parametrize("odd", [None, 7, HOSTILE, [HOSTILE, {}], {"a": []}], ids=type)
def test_a_damaged_last_plan_stops_nothing(odd):
    entry = dict.fromkeys(("name", "namespace", "kind", "nodes", "check", "message", "port"), odd)
    named = entry | {"name": "side", "namespace": "default", "ports": [entry, entry | {"port": 1}, odd]}
    for previous in (
        odd,
        {"workloads": odd},
        {"workloads": [entry, named], "findings": [entry | {"severity": "error"}]},
    ):
        assert "img" not in Page(report_html(small_plan(), previous)).tags


def test_users_text_adds_no_element_or_attribute():
    plain, hostile = (Page(report_html(plan, {"workloads": []})) for plan in (small_plan(), hostile_plan()))
    assert hostile.tags <= plain.tags
    assert hostile.attributes <= plain.attributes
    assert HOSTILE.replace("\0\ud800", "\ufffd\ufffd") in hostile.text


def test_a_first_plan_and_its_repetition_are_the_same_bytes():
    assert report_html(small_plan(), None) == report_html(small_plan(), saved(small_plan()))


def test_no_output_depends_on_the_order_of_sets():
    script = f"""
from {report_html.__module__.rpartition(".")[0]} import junit, load_balancer, ports_csv, report
from tests.unit.output.plans import fleet_plan, hostile_plan, small_plan
for plan in (small_plan(), hostile_plan(), fleet_plan(40, 8, 20, 3)):
    last = {{"workloads": [{{"name": "side", "namespace": "default", "nodes": list("abcdef")}}]}}
    print(report.report_html(plan, last), ports_csv.ports_csv(plan))
    print(junit.findings_xml(plan), load_balancer.haproxy_config(plan))
"""
    env = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"}
    runs = {subprocess.check_output([sys.executable, "-c", script], env=env | {"PYTHONHASHSEED": n}) for n in "123"}
    assert len(runs) == 1


def test_the_page_grows_no_faster_than_the_fleet():
    small, large = (len(report_html(fleet_plan(200 * n, 10 * n, 40 * n, 10 * n), None)) for n in (1, 10))
    assert large < 10 * small


def test_a_port_that_two_releases_reserve_is_listed_once():
    plan = small_plan()
    held = Reservation(22, 22, "TCP", "0.0.0.0", "sshd", plan.fleet.all)
    assert report_html(replace(plan, reservations=(held, held)), None).count("<td>sshd</td>") == 1
