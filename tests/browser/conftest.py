"""The report, opened from a file in the machine's own Chromium."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.report import report_html
from playwright.sync_api import sync_playwright

from tests.unit.output.plans import small_plan
from tests.unit.output.programs import require_program

# Chromium itself looks for updates and the like; with this it finds no host.
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic"]


# Not for the session: Playwright keeps an event loop running in this thread, which other tests must not inherit.
@pytest.fixture(scope="module")
def browser():
    program = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a plan's report. The test fails if the page asks for anything else or logs an error."""
    path = tmp_path / "report.html"
    pages, requests, errors = [], [], []

    def open_page(plan=None, *, alter=None, **options):
        html = report_html(plan or small_plan(), {"workloads": []})
        path.write_text(alter(html) if alter else html, encoding="utf-8")
        page = browser.new_page(**options)
        pages.append(page)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        if not alter:
            page.on("console", lambda message: errors.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert (set(requests), errors) == ({path.as_uri()}, [])
