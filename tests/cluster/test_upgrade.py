"""An installation of the first release, made by that commit itself, in the hands of this one."""

import shutil
import subprocess

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.apply_support import auto, changes
from tests.cluster.ownership_support import USUAL, Inventory, View, chart
from tests.lab import HUB_ADDRESS, self_signed
from tests.playbook import ROOT, run_playbook, write_inventory

FIRST_RELEASE = "22efdd8"
NAMESPACE = "upgrade"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The environment in which a playbook is the first release's."""
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout does not have the commit {FIRST_RELEASE}")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return {"ANSIBLE_COLLECTIONS_PATH": str(folder / "collections")}


class Site:
    """A folder with an inventory of shards and a chart, on the lab's nodes."""

    def __init__(self, lab, folder):
        self.lab, self.folder = lab, folder
        self.hosts = {name: lab.host_vars(name) for name in lab.addresses}
        folder.mkdir()
        (folder / "kept.pem").write_text("".join(self_signed("kept.example.com")))

    def run(self, playbook, shards, *arguments, env=None, **variables):
        usual = {"berth_platform": "kubernetes", "berth_manage_reservations": False}
        variables = usual | {"openshift_hosted_routers": shards} | variables
        inventory = write_inventory(self.folder, variables, self.hosts)
        return run_playbook(playbook, inventory, self.folder, *arguments, lab=self.lab, env=env)


def shard(name, node, **keys):
    return auto(name, namespace=NAMESPACE, selector=f"kubernetes.io/hostname={node}", **keys)


@pytest.fixture
def view(lab):
    for node in lab.nodes:
        lab.start_firewall(node, "iptables")
    yield View(lab, NAMESPACE)
    View(lab, NAMESPACE).clear()
    lab.kubectl("delete", "namespace", NAMESPACE, "--ignore-not-found", "--wait=false")
    for node in lab.nodes:
        lab.stop_firewall(node)


def test_the_first_releases_installation_goes_on(lab, view, released, tmp_path):
    def pods():
        return {pod["metadata"]["uid"] for pod in lab.get("pods", "-n", NAMESPACE)["items"]}

    def rules(node):
        return lab.on_node(node, "iptables -S").stdout

    clean = {node: rules(node) for node in lab.nodes}
    kept, pruned = shard("kept", "n1", certificate={"certfile": "kept.pem"}), shard("pruned", "n2")
    settings, quota = (new_object("v1", kind, "chart", NAMESPACE) for kind in ("ConfigMap", "ResourceQuota"))
    site = Site(lab, tmp_path / "site")
    old = site.run("install", [kept, pruned], env=released, **chart(settings, quota)).succeeded()
    ports, lock = old.ports, yaml.safe_load((old.out / "ports.lock.yml").read_text())
    view.kubectl("expose", "deployment/pruned", "--name=exposed")
    view.copy("Secret", "pruned-certs", "backup")
    running = pods()

    first = site.run("install", [kept, pruned], **chart(settings)).succeeded()
    assert first.output.index(f"cluster: https://{HUB_ADDRESS}, context ") < first.output.index("PLAY [Read the hosts]")
    assert [line for line in changes(first) if not line.startswith("update")] == []
    assert (first.ports, pods()) == (ports, running)
    now = yaml.safe_load((first.out / "ports.lock.yml").read_text())
    assert (now["ports"], now["inventories"]) == (lock["ports"], lock["inventories"])
    opened = rules("n1")

    # From here on, each run is a fresh checkout's, with no lock and no list of prepared nodes.
    fresh = Site(lab, tmp_path / "fresh")
    shutil.copy(site.folder / "kept.pem", fresh.folder)
    view.kubectl("create", "secret", "generic", "new-stats")
    refused = fresh.run("install", [kept, pruned, shard("new", "n1")], **chart(settings)).failed()
    assert f"Secret {NAMESPACE}/new-stats exists and was not made by berth" in refused.output
    assert rules("n1") == opened

    # Only the record still knows that this shard's node has rules.
    view.kubectl("delete", "deployment/pruned", "--cascade=foreground")
    assert rules("n2") != clean["n2"]
    run = fresh.run("install", [kept], berth_prune=True, **chart(settings)).succeeded()
    assert {f"delete Secret {NAMESPACE}/pruned-certs", f"delete ResourceQuota {NAMESPACE}/chart"} < set(changes(run))
    assert (rules("n1"), rules("n2")) == (opened, clean["n2"])

    run = fresh.run("uninstall", [], **chart(settings)).succeeded()
    assert f"does not name Deployment {NAMESPACE}/kept" in run.output
    assert rules("n1") == opened
    fresh.run("uninstall", [kept]).succeeded()
    assert view.objects().keys() == {"Service exposed", "Secret backup", "Secret new-stats"}
    assert rules("n1") == clean["n1"]


@pytest.mark.parametrize("cluster", ["ownership_lab", "legacy_lab"])
def test_the_first_new_run_can_be_an_uninstall_from_a_fresh_checkout(request, cluster, released, tmp_path):
    lab = request.getfixturevalue(cluster)
    view = View(lab, "upgrade-uninstall")
    shards = [auto(name, namespace=view.namespace, replicas=1) for name in ("a", "b")]
    inventory = write_inventory(tmp_path, USUAL | {"openshift_hosted_routers": shards})
    try:
        run_playbook("install", inventory, tmp_path, lab=lab, env=released).succeeded()
        view.kubectl("expose", "deployment/a", "--name=exposed")
        view.copy("Secret", "b-certs", "backup")
        fresh = Inventory(lab, tmp_path / "fresh", view.namespace)
        fresh.uninstall("a", berth_prune=True).refused(f"it also has {view.namespace}/b")
        fresh.uninstall("a", "b").succeeded()
        assert {name for name in view.objects() if "-token-" not in name} == {"Service exposed", "Secret backup"}
    finally:
        view.clear()
