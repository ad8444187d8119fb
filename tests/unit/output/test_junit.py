from dataclasses import replace
from xml.etree import ElementTree

from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Finding
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.junit import findings_xml

from tests.unit.output.plans import HOSTILE, RAN, hostile_plan, small_plan


def suite(plan):
    return ElementTree.fromstring(findings_xml(plan).encode()).find("testsuite")


def ends(plan):
    return {case.get("name"): [(end.tag, end.get("message")) for end in case] for case in suite(plan)}


def test_only_errors_fail_and_what_did_not_run_is_skipped():
    found = ends(small_plan())
    assert found["placement"] == []
    assert {name: end for name, end in found.items() if end} == {
        "edit routers[0].edits[0]": [("system-out", None)],
        "port-conflict default/public and default/side 443": [("failure", "routers[1]: 443/TCP is taken")],
        "port-reserved default/cloud 8443": [("system-out", None)],
        "port-in-use": [("skipped", "plan reads no host")],
        "scc default/cloud": [("skipped", "waived: granted by hand")],
        "certificate routers[0]": [("skipped", "routers[0]: the file is on a master")],
    }


def test_totals_and_details():
    found = suite(small_plan())
    assert [int(found.get(name)) for name in ("tests", "failures", "skipped")] == [len(found), 1, 3]
    assert found.findtext("*/failure") == (
        "error: routers[1]: 443/TCP is taken\nNodes: n1 and n2\nFix: Write:\n  ports:\n    - 8443"
    )


def test_findings_of_one_subject_get_names_of_their_own():
    finding = Finding("input", "error", "routers", "it is wrong", "Mend it.")
    found = ends(replace(small_plan(), findings=(finding, finding)))
    assert [name for name in found if name.startswith("input")] == ["input routers", "input routers (2)"]


def test_no_check_passes_when_errors_left_nothing_to_check():
    found = ends(Plan(findings=(Finding("input", "error", "routers", "it is cut short", "Mend it."),), ran=RAN))
    assert found.pop("input routers") == [("failure", "routers: it is cut short")]
    assert {end[0][0] for end in found.values()} == {"skipped"}


def test_users_text_stays_text():
    found = suite(hostile_plan())
    assert {element.tag for element in found.iter()} == {"testsuite", "testcase", "failure", "skipped"}
    assert HOSTILE.replace("\0\ud800", "\ufffd\ufffd") in found.findtext("*/failure")
