"""Each numbered folder holds what an install of that format left behind. Add a folder for a new format; edit none."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory import snapshot
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.snapshot import snapshot_of
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model import marks
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output import plan_json
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.report_changes import changes_since
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ports import lock
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site
from ansible_collections.berth.openshift.plugins.plugin_utils._runs import changing
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.workspace import Workspace

HERE = Path(__file__).parent
LOCK, PLAN, SNAPSHOT, OBJECTS = "ports.lock.yml", "plan.json", "snapshot.json", "objects.yaml"
# It sorts first, so it gets the others' ports unless something holds them.
NEWCOMER = {"name": "early", "ports": "auto"}


class Stored:
    """The stored inventory, with some of the stored files in its output folder."""

    def __init__(self, stored, folder):
        self.stored, self.folder, self.out = stored, folder, folder / "berth-out"
        self.out.mkdir()
        self.variables = yaml.safe_load((stored / "inventory.yml").read_text())["all"]["vars"]
        self.shards = self.variables["openshift_hosted_routers"]
        self.stored_plan = json.loads((stored / PLAN).read_text())

    def keep(self, name):
        shutil.copy(self.stored / name, self.out)
        if name in (SNAPSHOT, OBJECTS):
            self.variables["berth_snapshot"] = str(self.out / name)
        return self

    def workspace(self, shards=None):
        own = {"berth_output_dir": str(self.out), "berth_platform": "kubernetes", "berth_nodes": ["n1", "n2"]}
        variables = self.variables | own | {"openshift_hosted_routers": shards or self.shards}
        return Workspace(Given(variables), [self.folder / "inventory.yml"], check_mode=False)

    def plan(self, shards=None):
        workspace = self.workspace(shards)
        plan, _ = workspace.save(workspace.plan(Site(workspace.wanted)))
        return workspace.report(plan)

    def make_newer(self, name):
        text, found = re.subn(r'((?:format|managed)"?: ?"?)\d+', r"\g<1>99", (self.out / name).read_text())
        assert found
        (self.out / name).write_text(text)

    def files(self):
        return {str(path.relative_to(self.out)): path.read_bytes() for path in self.out.rglob("*") if path.is_file()}


@pytest.fixture(params=sorted(HERE.glob("[0-9]*")), ids=lambda path: path.name)
def site(request, tmp_path):
    return Stored(request.param, tmp_path)


def ports(data, name="side"):
    (workload,) = (workload for workload in data["workloads"] if workload["name"] == name)
    return {port["name"]: port["port"] for port in workload["ports"]}


def errors(plan):
    return [finding for finding in plan.findings if finding.severity == "error"]


def fields(value, path=""):
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields(item, f"{path}.{key}")}
    return (
        {field for item in value for field in fields(item, path)} if isinstance(value, list) else {(path, type(value))}
    )


def test_each_format_that_berth_writes_is_stored(site):
    existing = site.keep(SNAPSHOT).workspace().wanted.snapshot
    assert snapshot_of(existing)["berth"]["format"] == snapshot.FORMAT
    for number in (lock.FORMAT, plan_json.FORMAT, snapshot.FORMAT, marks.FORMAT):
        assert (HERE / str(number)).is_dir()


def test_with_no_stored_file_a_newcomer_takes_the_ports(site):
    assert ports(plan_json.plan_data(site.plan([*site.shards, NEWCOMER]))) != ports(site.stored_plan)


@pytest.mark.parametrize("name", [LOCK, SNAPSHOT, OBJECTS])
def test_the_ports_stay(site, name):
    plan = site.keep(name).plan([*site.shards, NEWCOMER])
    assert errors(plan) == []
    assert ports(plan_json.plan_data(plan)) == ports(site.stored_plan)


def test_the_lock_is_left_as_it_is(site):
    assert errors(site.keep(LOCK).plan()) == []
    assert site.files()[LOCK] == (site.stored / LOCK).read_bytes()


def test_the_lock_and_the_marks_tell_which_objects_are_this_inventorys(site):
    plan = site.keep(LOCK).keep(OBJECTS).plan(site.shards[:1])
    left = [finding.cause for finding in plan.findings if finding.check == "ownership"]
    assert left == ["Deployment default/side is no longer in the inventory, and still runs and holds its ports"]


def test_a_snapshot_tells_the_platform_the_nodes_and_the_kinds_that_had_no_objects(site):
    existing = site.keep(SNAPSHOT).workspace().wanted.snapshot
    assert existing.platform == "kubernetes"
    assert [node["metadata"]["name"] for node in existing.all("Node")] == ["n1", "n2"]
    assert existing.knows("DaemonSet")


def test_the_report_compares_with_the_stored_plan(site):
    previous = site.keep(LOCK).keep(PLAN).workspace().previous
    plan = site.plan([site.shards[0] | {"stats_port": 1999}, site.shards[1]])
    changed = [change for change in changes_since(plan, previous) if change.kind in ("added", "removed", "changed")]
    assert [(change.subject, change.ports) for change in changed] == [("default/main", ("1936/TCP", "1999/TCP"))]


def test_a_plan_of_the_same_format_has_lost_no_field(site):
    site.keep(LOCK).plan()
    written = json.loads(site.files()[PLAN])
    assert written["format"] > site.stored_plan["format"] or fields(site.stored_plan) <= fields(written)


@pytest.mark.parametrize("name", [LOCK, PLAN, SNAPSHOT, OBJECTS])
def test_a_newer_format_is_refused_and_nothing_is_overwritten(site, name):
    site.plan()
    site.keep(name).make_newer(name)
    before = site.files()
    (refusal,) = errors(site.plan([*site.shards, NEWCOMER]))
    assert re.search(r"format 99, and this berth reads format \d$", refusal.message)
    assert ("default/side" if name == OBJECTS else name) in refusal.message
    assert "upgrade berth" in refusal.fix.lower()
    # The reports tell of the refusal, unless they are the newer berth's.
    reports = set() if name == PLAN else {PLAN, "report.html", "ports.csv", "findings.xml"}
    assert {file for file, content in site.files().items() if content != before.get(file)} <= reports


def test_newer_marks_on_another_inventorys_objects_are_no_obstacle(site):
    site.keep(OBJECTS).make_newer(OBJECTS)
    assert errors(site.plan(site.shards[:1])) == []


def test_uninstall_sends_nothing_when_the_marks_are_newer(site, monkeypatch):
    site.keep(OBJECTS).make_newer(OBJECTS)
    workspace = site.workspace()
    monkeypatch.setattr(changing, "connect", lambda workspace: None)
    monkeypatch.setattr(changing, "read_cluster", lambda workspace, api: workspace.wanted.snapshot)
    (refusal,) = errors(changing.uninstall(workspace, None, False, print).plan)
    assert "have format 99" in refusal.message
