"""The manual's links lead somewhere, and its examples work. tests/manual.py says which test takes which block."""

import re
import shlex

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.table import WAIVABLE
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given, read_inventory
from ansible_collections.berth.openshift.plugins.plugin_utils._core.planning.planner import make_plan
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site
from ansible_collections.berth.openshift.plugins.plugin_utils._runs import outputs

from tests import manual
from tests.command import use_renderers
from tests.playbook import ROOT

# These take minutes or the network. tests/packaging installs in each of these ways, and plans the demo.
SETUP = [
    ["make", "demo"],
    ["make", "test"],
    ["pip", "install", "/path/to/berth", "ansible-core>=2.16"],
    ["pip", "install", "ansible-core>=2.16", "-r", "/path/to/berth/requirements.txt"],
    ["ansible-galaxy", "collection", "install", "git+file:///path/to/berth"],
]


def prose(page):
    return manual.FENCED.sub("", page.read_text(encoding="utf-8"))


def leads_somewhere(folder, target):
    name, _, anchor = target.partition("#")
    path = folder / name
    if not path.exists() or not anchor:
        return path.exists()
    headings = re.findall(r"(?m)^#+ (.*)", prose(path))
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r"]\(([^)\s]+)\)", prose(page))
    return [page.name + target if target[0] == "#" else target for target in targets if "://" not in target]


def test_every_block_has_a_test():
    assert [str(block) for block in manual.all_blocks() if not block.kind] == []


def test_every_link_leads_somewhere():
    broken = [(page.name, to) for page in manual.PAGES for to in links(page) if not leads_somewhere(page.parent, to)]
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = {target.partition("#")[0] for target in links(ROOT / "README.md")}
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} - linked == set()


def test_the_manual_names_every_output():
    text = "".join(page.read_text(encoding="utf-8") for page in manual.PAGES)
    names = [name for constant, name in vars(outputs).items() if constant.isupper()]
    assert names
    assert [name for name in names if name not in text] == []


def test_the_code_names_only_pages_that_exist():
    # The catalogue names the pages of other projects.
    files = [*ROOT.glob("plugins/**/*.py"), *ROOT.glob("benchmarks/*.py"), *ROOT.glob("schemas/*.json")]
    named = {found for path in files for found in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text())}
    assert named
    assert [target for target in named if not leads_somewhere(ROOT, target)] == []


def test_the_readme_sets_up_in_the_tested_ways_and_make_has_every_target():
    lines = [line for block in manual.blocks("setup") for line in block.text.splitlines()]
    assert [shlex.split(line, comments=True) for line in lines] == SETUP
    named = {name for page in manual.PAGES for name in re.findall(r"(?m)(?:`|^)make ([\w-]+)[` ]", page.read_text())}
    assert named - set(re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())) == set()


@pytest.mark.parametrize("block", manual.blocks("variables"), ids=str)
def test_variables_plan_with_no_error_and_no_unknown_key(block, monkeypatch):
    monkeypatch.chdir(ROOT / "examples/gate")
    if "chart:" in block.text:
        use_renderers(monkeypatch)
    variables = yaml.safe_load(block.text)
    wanted = read_inventory(Given(variables), WAIVABLE)
    plan = make_plan(wanted, Site(wanted), {}).plan
    assert plan.workloads
    faults = [one.message for one in plan.findings if one.severity == "error" or one.check == "input"]
    # With no cluster, berth cannot know whether a namespace exists.
    assert [message for message in faults if "renders the namespace" not in message] == []


@pytest.mark.parametrize("block", manual.blocks("command"), ids=str)
def test_a_page_shows_what_the_command_prints(block):
    assert block.text == manual.refreshed(block, manual.run_offline(block)), "run `make docs`"
