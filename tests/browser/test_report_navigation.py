from dataclasses import replace

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Finding
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node
from playwright.sync_api import expect

from tests.browser.test_report_page import names, shown
from tests.unit.output.plans import claim, fleet_plan, plan_of, small_plan, workload

WORKLOADS = ".workload > summary > b"


def test_the_filter_knows_groups_severities_protocols_and_port_names(open_report):
    page = open_report()
    cases = {
        # what is typed: workloads, findings, ports in the map
        "edge 1937": ("side", 0, "1937"),
        "pool=inner 1936": ("private", 0, "1936"),
        "error": ("public side", 1, "443"),
        "m1": ("cloud exporter", 2, "8443 9100 40000"),
        "40000/udp": ("cloud", 0, "40000"),
        "40000/tcp": ("", 0, ""),
        "sni": ("public", 0, "10444"),
        "https": ("private public side", 1, "443"),
    }
    for typed, expected in cases.items():
        page.fill("#filter", typed)
        ports = " ".join(text.partition("/")[0] for text in shown(page, "[data-port] th"))
        assert (names(page, WORKLOADS), len(shown(page, ".finding")), ports) == expected, typed


def test_an_empty_result_says_why_it_does_not_mean_free(open_report):
    page = open_report()
    page.fill("#filter", "nowhere 30080")
    expect(page.locator("output")).to_contain_text("nothing in this report is called nowhere; 30080 is in the NodePort")


def test_the_address_keeps_the_filter_and_the_unfolded_workload(open_report):
    page = open_report(fleet_plan(40, 4, 20))
    page.fill("#filter", "p3 2007")
    page.locator("a.chip:not([hidden])").click()
    assert page.url.endswith("#w-default/shard-7&filter=p3%202007")
    page.reload()
    expect(page.locator("#filter")).to_have_value("p3 2007")
    assert names(page, WORKLOADS) == names(page, ".workload[open] > summary > b") == "shard-7"
    expect(page.locator(".workload[open]")).to_be_in_viewport()


def test_links_do_not_go_by_position(open_report):
    plan = small_plan()
    page = open_report(plan)
    page.locator(".finding.warning h3 a").first.click()
    address = page.url
    page = open_report(replace(plan, findings=plan.findings[2:], bundles=plan.bundles[::-1]))
    page.goto(address)
    expect(page.locator(".finding.target")).to_contain_text("the API server may hold 8443")
    page.locator(".finding.target .about a").click()
    expect(page.locator(".workload.target > summary > b")).to_have_text("default/cloud")


def test_all_nodes_of_a_finding_are_named_on_request_and_backticks_are_code(open_report):
    plan = fleet_plan(90, 3, 3)
    nodes = tuple(f"node-{n}" for n in range(60))
    page = open_report(replace(plan, findings=(Finding("placement", "error", "", "x", "Run `a <b>`.", nodes=nodes),)))
    page.locator(".finding").get_by_role("button", name="Show all").click()
    assert page.inner_text(".finding [data-all]").split(", ") == sorted(nodes)
    expect(page.locator(".fix code")).to_have_text("a <b>")
    assert page.locator(".fix button").bounding_box()["height"] >= 44


@pytest.mark.parametrize("width", [390, 1280])
def test_the_headings_of_a_long_map_stay_in_view(open_report, width):
    page = open_report(fleet_plan(10, 5, 100), viewport={"width": width, "height": 800})
    page.screenshot()  # cards are laid out once they are painted
    page.locator(".map").evaluate("map => map.scrollIntoView()")
    page.locator("tr[data-port]").nth(80).scroll_into_view_if_needed()
    expect(page.locator("tr[data-port]").first).not_to_be_in_viewport()
    on_top = """th => {
      const box = th.getBoundingClientRect(); return th.contains(document.elementFromPoint(box.x + 9, box.y + 9));
    }"""
    assert page.locator(".map thead th").nth(1).evaluate(on_top)


def test_a_filtered_map_stays_readable_on_a_phone(open_report):
    page = open_report(fleet_plan(10, 5, 10), viewport={"width": 390, "height": 3000})
    page.fill("#filter", "2003")
    page.screenshot()
    assert min(page.eval_on_selector_all(".map thead th[data-nodes]", "all => all.map(one => one.offsetWidth)")) > 140
    broken = """all => all.filter(one => {
      const range = new Range(); range.selectNodeContents(one); return range.getClientRects().length > 1;
    }).map(one => one.textContent)"""
    assert page.eval_on_selector_all(".workload[open]:not([hidden]) td:first-child", broken) == []


def test_notes_of_one_kind_fold_and_a_link_or_the_filter_unfolds_them(open_report):
    def found(check, severity):
        return [Finding(check, severity, "", "it is so", "Mend it.", (f"ns/w{n}",), port=7000 + n) for n in range(14)]

    findings = (*found("rollout", "warning")[:3], *found("port-undeclared", "info"), *found("edit", "info")[:2])
    page = open_report(replace(small_plan(), findings=findings))
    expect(page.locator(".notes > summary")).to_have_text(
        "● info port-undeclared 14 notes, for ns/w0, ns/w1 and 12 more"
    )
    expect(page.locator(".finding:visible")).to_have_count(5)
    note = page.locator(".notes .finding").last
    page.evaluate("id => location.hash = id", note.get_attribute("id"))
    expect(note).to_be_in_viewport()
    page.locator(".notes > summary").click()
    page.fill("#filter", "7009")
    expect(page.locator(".finding:visible")).to_have_count(1)
    page.fill("#filter", "rollout")
    expect(page.locator(".notes")).to_be_hidden()


def test_a_role_with_no_value_heads_its_column_by_name(open_report):
    role = {"node-role.kubernetes.io/master": ""}
    fleet = Fleet([Node("m1", role), Node("w1", {})])
    page = open_report(plan_of(fleet, [workload(fleet, "etcd", role, claim("peer", 2380))]))
    assert page.locator(".map thead b").all_text_contents()[0] == "role/master"
