import re

import pytest
from playwright.sync_api import expect

from tests.unit.output.plans import HOSTILE, fleet_plan, hostile_plan, small_plan

# The least contrast of any text with what lies behind it (WCAG 2), and the brightness of the page.
CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const brightness = (colours) => {
    for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (one) => (one ? [...behind(one.parentElement), getComputedStyle(one).backgroundColor] : ["white"]);
  const ratios = [...document.querySelectorAll("body *:not(script)")]
    .filter((one) => [...one.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim()))
    .map((one) => [brightness([getComputedStyle(one).color]) + 0.05, brightness(behind(one)) + 0.05])
    .map((pair) => Math.max(...pair) / Math.min(...pair));
  return [Math.min(...ratios), brightness(behind(document.body))];
}"""


def shown(page, selector):
    return page.eval_on_selector_all(
        selector, "all => all.filter(one => one.checkVisibility()).map(one => one.title || one.textContent)"
    )


def names(page, selector):
    return " ".join(sorted({text.removeprefix("default/") for text in shown(page, selector)}))


def test_the_filter_finds_by_node_port_and_workload(open_report):
    page = open_report()
    everyone = "cloud exporter private public side"
    cases = {
        # what is typed: workloads, ports in the map, columns of the map, findings
        "n1": ("exporter public side", "80 443 1936 1937 8080 9100 10444", "pool=edge", 1),
        "N10": ("exporter private", "80 443 1936 9100", "pool=inner", 0),
        "443": ("private public side", "443", "pool=edge pool=inner", 1),
        "1936-1937": ("private public side", "1936 1937", "pool=edge pool=inner", 0),
        "clo": ("cloud", "8443 40000", "pool=master", 2),
        "n2 side 443/tcp": ("side", "443", "pool=edge", 1),
        "(<": ("", "", "", 0),
        "": (everyone, "80 443 1936 1937 8080 8443 9100 10444 40000", "pool=edge pool=inner pool=master", 5),
    }
    for typed, (workloads, ports, columns, findings) in cases.items():
        page.fill("#filter", typed)
        assert names(page, ".workload > summary > b") == names(page, "a.chip") == workloads, typed
        assert " ".join(text.partition("/")[0] for text in shown(page, "[data-port] th")) == ports, typed
        assert (names(page, ".map thead b"), len(shown(page, ".finding"))) == (columns, findings), typed


def test_the_keyboard_reaches_the_filter_and_a_reserved_range_is_found_by_a_port_in_it(open_report):
    page = open_report()
    page.keyboard.type("/8444")
    assert shown(page, "#reserved td:first-child") == ["8443-8444/TCP"]
    expect(page.locator("output")).to_have_text("0 of 5 findings, 0 of 5 workloads")


def test_a_fix_is_copied_ready_to_paste(open_report):
    page = open_report(permissions=["clipboard-read", "clipboard-write"])
    for position, text in enumerate(["ports:\n  - 8443", "Move it."]):
        button = page.locator(".fix button").nth(position)
        button.click()
        expect(button).to_have_accessible_name("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == text


def test_without_a_clipboard_the_fix_is_selected(open_report):
    page = open_report()
    page.evaluate("delete Navigator.prototype.clipboard")
    page.locator(".fix button").first.click()
    assert page.evaluate("getSelection().toString()").split() == ["ports:", "-", "8443"]


def test_users_text_is_shown_and_never_runs(open_report):
    page = open_report(hostile_plan())
    page.fill("#filter", "<img")
    assert shown(page, ".finding .cause")[0].endswith(HOSTILE.replace("\0\ud800", "\ufffd\ufffd"))
    assert (page.title(), page.locator("img, script").count()) == ("berth: Failed: 1 error", 1)


def test_markup_would_not_run_even_if_it_got_into_the_page(open_report):
    markup = '<script>document.title=1</script><svg onload="document.title=2"></svg>'
    page = open_report(alter=lambda html: html.replace("</main>", f"{markup}</main>"))
    assert (page.title(), page.locator("svg").count()) == ("berth: Failed: 1 error and 2 warnings", 1)


def test_it_reads_without_scripts(open_report):
    page = open_report(java_script_enabled=False)
    expect(page.locator("#filter")).to_be_hidden()
    expect(page.locator(".fix").first).to_contain_text("- 8443")
    expect(page.get_by_text("added ROUTE_LABELS to env")).to_be_visible()


@pytest.mark.parametrize("plan", [small_plan(), fleet_plan(10, 2, 10)], ids=["findings", "every colour"])
def test_all_text_is_legible_in_light_dark_and_print(open_report, plan):
    page = open_report(plan)
    for media, scheme, is_dark in (("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)):
        page.emulate_media(media=media, color_scheme=scheme)
        contrast, brightness = page.evaluate(CONTRAST)
        assert contrast >= 4.5, (media, scheme)
        assert (brightness < 0.5) == is_dark, (media, scheme)


@pytest.mark.parametrize("plan", [small_plan(), hostile_plan()], ids=["plain", "long words"])
def test_on_a_narrow_screen_only_tables_scroll_sideways(open_report, plan):
    page = open_report(plan, viewport={"width": 320, "height": 6000})
    page.screenshot()  # cards are laid out once they are painted
    overflowing = "all => all.filter(one => one.scrollWidth > one.clientWidth).map(one => one.innerText)"
    assert page.eval_on_selector_all("html, .card:not(.map), .chip, .map th", overflowing) == []


def test_print_unfolds_workloads_and_fits_the_paper(open_report):
    page = open_report(fleet_plan(20, 5, 15), viewport={"width": 700, "height": 900})
    page.evaluate("""addEventListener("beforeprint", () => {
      window.foldedInPrint = document.querySelectorAll("details:not([open])").length;
    })""")
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) > 1
    assert (page.evaluate("foldedInPrint"), page.locator("details[open]").count()) == (0, 0)
    page.emulate_media(media="print")
    assert page.eval_on_selector(".map table", "table => table.getBoundingClientRect().right") <= 700
    expect(page.locator("#filter")).to_be_hidden()


def test_a_filtered_page_says_so_in_print(open_report):
    page = open_report()
    page.fill("#filter", "side")
    page.emulate_media(media="print")
    expect(page.locator("#filter")).to_be_visible()
    assert shown(page, "button, nav a") == []


def test_at_fleet_size_the_filter_is_exact_and_the_map_leads_to_the_workload(open_report):
    page = open_report(fleet_plan(2000, 50, 200, 50))
    page.fill("#filter", "node-1234 shard")
    assert names(page, ".workload > summary > b") == "shard-134 shard-184 shard-34 shard-84"
    page.fill("#filter", "shard-1")
    assert names(page, ".workload > summary > b") == "shard-1"
    page.locator("a.chip:not([hidden])").first.click()
    expect(page.locator(".workload[open] > summary > b")).to_have_text("default/shard-1")


def test_the_filter_finds_loopback_ports(open_report):
    page = open_report()
    for typed in ("loopback", "127.0.0.1"):
        page.fill("#filter", typed)
        assert (shown(page, "[data-port] th"), names(page, ".workload > summary > b")) == (["10444/TCP"], "public")
