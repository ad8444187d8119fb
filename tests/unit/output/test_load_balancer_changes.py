"""What haproxy.cfg holds on a cluster that changes, and where its frontends stay."""

import copy
import re

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.checking import audit
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.workspace import Workspace

from tests.unit.output.test_load_balancer import check

POOLS = {"n1": "edge", "n2": "edge", "n3": "dmz"}
PROXY = {"ROUTER_USE_PROXY_PROTOCOL": "true"}
MOMENT = "until its first health checks end"


def node(number, name, pool):
    made = new_object("v1", "Node", name, status={"addresses": [{"address": f"127.0.0.{number}"}]})
    made["metadata"]["labels"] = {"pool": pool, "kubernetes.io/os": "linux"}
    return made


NODES = [node(number, *each) for number, each in enumerate(POOLS.items(), 1)]


def shard(name, http=80, pool="edge", **keys):
    return {"name": name, "ports": [http, http + 363], "selector": f"pool={pool}", **keys}


def controller(name, **host_network):
    spec = {
        "domain": f"{name}.example.com",
        "nodePlacement": {"nodeSelector": {"matchLabels": {"pool": "edge"}}},
        "endpointPublishingStrategy": {"type": "HostNetwork", "hostNetwork": host_network},
    }
    return new_object("operator.openshift.io/v1", "IngressController", name, "openshift-ingress-operator", spec=spec)


class Folder:
    """An output folder with its lock, and a snapshot of a cluster."""

    def __init__(self, path):
        self.path, self.lock, self.cluster = path, path / "ports.lock.yml", []

    def workspace(self, workloads=True, **variables):
        variables |= {"berth_output_dir": str(self.path), "berth_snapshot": [*NODES, *copy.deepcopy(self.cluster)]}
        variables["berth_inventory_id"] = "ours"
        return Workspace(Given(variables), [self.path], check_mode=False, workloads=workloads)

    def plan(self, *shards, **variables):
        workspace = self.workspace(openshift_hosted_routers=list(shards), **variables)
        return workspace.save(workspace.plan(Site(workspace.wanted)))[0]

    def install(self, *shards):
        self.cluster = copy.deepcopy(self.plan(*shards).objects)
        for obj in self.cluster:
            obj["metadata"]["labels"]["berth.openshift/inventory"] = "ours"

    @property
    def config(self):
        text = (self.path / "haproxy.cfg").read_text()
        (self.path / "checked").mkdir(exist_ok=True)
        check(text, self.path / "checked")
        return text

    @property
    def frontends(self):
        return dict(re.findall(r"frontend \S+_(\w+)_http\n(?:.*#.*\n)? +bind (\S+)", self.config))

    def servers(self, name):
        backend = re.search(rf"^backend \S+_{name}_http\n(.*?)\n\n", self.config, re.S | re.M)[1]
        return sorted(re.findall(r"server \S+ 127.0.0.(\d:\d+)", backend))


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def warnings(plan):
    return [finding.cause for finding in plan.findings if finding.check == "rollout" and finding.severity == "warning"]


@pytest.mark.parametrize(
    ("after", "during", "final"),
    [
        (shard("a", 81), ["1:80", "1:81", "2:80", "2:81"], ["1:81", "2:81"]),
        (shard("a", pool="dmz"), ["1:80", "2:80", "3:80"], ["3:80"]),
        (shard("a", 81, "dmz"), ["1:80", "2:80", "3:81"], ["3:81"]),
        (shard("a", stats_port=1950), ["1:80", "1:80", "2:80", "2:80"], ["1:80", "2:80"]),
        (shard("a", 81, env=PROXY), ["1:80", "1:81", "2:80", "2:81"], ["1:81", "2:81"]),
        (shard("renamed", pool="dmz"), ["1:80", "2:80", "3:80"], ["3:80"]),
    ],
    ids=["ports", "nodes", "both", "health port", "protocol", "name"],
)
def test_old_servers_stay_until_the_change_is_made(folder, after, during, final):
    name = after["name"]
    folder.install(shard("a"))
    assert warnings(folder.plan(after, berth_prune=True)) == []
    assert (folder.servers(name), folder.frontends) == (during, {name: ":80"})
    assert not re.search(r":80 .*send-proxy", folder.config)
    saved = folder.lock.read_text()
    folder.cluster = []
    folder.install(after)
    folder.plan(after)
    assert (folder.servers(name), folder.frontends, folder.lock.read_text()) == (final, {name: ":80"}, saved)


@pytest.mark.parametrize(
    ("after", "warns"),
    [
        ((shard("a", 90), shard("b", 80)), "will send requests to the wrong shard"),
        ((shard("a", 90), shard("b", 91)), "default/a takes port 90 from default/b"),
        ((shard("a", env=PROXY), shard("b", 90)), "turns the PROXY protocol on and keeps port 80"),
        ((shard("a", 90, stats_port=1950), shard("b", 80, stats_port=1951)), MOMENT),
        ((shard("a", env=PROXY, stats_port=1950), shard("b", 90)), MOMENT),
        ((shard("a", 90, "dmz"), shard("b", 91)), None),
    ],
    ids=["swap", "chain", "protocol", "swap with new health ports", "protocol with a new one", "other nodes"],
)
def test_a_change_that_health_checks_cannot_follow_is_a_warning(folder, after, warns):
    folder.install(shard("a"), shard("b", 90))
    found = [cause for cause in warnings(folder.plan(*after)) if "will pause" not in cause]
    assert [warns in cause for cause in found] == ([True] if warns else [])
    assert (len(folder.servers("b")) == 2) == (warns is not None and "stats_port" not in after[1])


@pytest.mark.parametrize(
    ("after", "closely"),
    [
        ((shard("a", 90, stats_port=1950), shard("b", 80, stats_port=1951)), {80, 90, 443, 453}),
        ((shard("a", env=PROXY, stats_port=1950), shard("b", 90)), {80, 443}),
        ((shard("a", 81), shard("b", 90)), set()),
    ],
    ids=["swap", "protocol", "free ports"],
)
def test_a_port_that_changes_hands_is_checked_faster_than_a_pod_starts(folder, after, closely):
    folder.install(shard("a"), shard("b", 90))
    folder.plan(*after)
    checks = re.findall(r"default-server (.*)\n +server \S+ 127.0.0.1:(\d+)", folder.config)
    paces = {(int(port), "inter 250ms" in options and "fall 1" in options) for options, port in checks}
    assert {port for port, is_close in paces if is_close} == closely
    assert not {port for port, is_close in paces if not is_close} & closely


@pytest.mark.parametrize("memory", ["lock", "haproxy.cfg", "cluster", "lock without frontends"])
def test_a_new_shard_moves_no_frontend(folder, memory):
    folder.install(shard("public"))
    lock = yaml.safe_load(folder.lock.read_text())
    assert lock.pop("frontends") == {"default/public": {"http": 80, "https": 443}}
    if memory == "lock without frontends":
        folder.lock.write_text(yaml.safe_dump(lock))
    elif memory != "lock":
        folder.lock.unlink()
    if memory != "haproxy.cfg":
        (folder.path / "haproxy.cfg").unlink()
    if memory != "cluster":
        folder.cluster = []
    folder.plan(shard("dmz", pool="dmz"), shard("public"))
    first = folder.frontends
    assert (first["public"], first["dmz"] != ":80") == (":80", True)
    folder.cluster = []
    folder.plan(shard("dmz", pool="dmz"))
    assert folder.frontends == {"dmz": first["dmz"]}


def test_a_shard_names_its_frontends(folder):
    folder.plan(shard("public"))
    (error,) = (f for f in folder.plan(shard("dmz", pool="dmz", frontend={"http": 80}), shard("public")).findings)
    assert error.cause == "default/dmz wants :80 of the load balancer for http, and default/public has it for http"
    for written, bound in (("192.0.2.7:80",) * 2, ("[2001:db8::7]:80",) * 2, (8000, ":8000")):
        folder.plan(shard("dmz", pool="dmz", frontend={"http": written}), shard("public"))
        folder.plan(shard("dmz", pool="dmz"), shard("public"))
        assert folder.frontends == {"dmz": bound, "public": ":80"}


def test_other_routers_are_covered_or_the_file_says_that_it_is_partial(folder):
    folder.cluster = [controller("default", protocol="PROXY"), new_object("apps/v1", "Deployment", "other", "default")]
    folder.plan(shard("dmz", pool="dmz"))
    frontends = folder.frontends
    assert (frontends["default"], folder.servers("default")) == (":80", ["1:80", "2:80"])
    assert (folder.config.count("send-proxy"), "file is partial" in folder.config) == (2, False)

    audit(folder.workspace(workloads=False), None)
    assert folder.frontends == {"default": ":80"}

    folder.cluster = []
    (note,) = folder.plan(shard("dmz", pool="dmz")).findings
    assert note.cause.startswith("haproxy.cfg is partial: it lacks openshift-ingress-operator/default")
    assert (folder.frontends, "file is partial" in folder.config) == ({"dmz": frontends["dmz"]}, True)


def test_an_audit_spares_a_users_own_file(folder):
    folder.cluster = [controller("default")]
    (folder.path / "haproxy.cfg").write_text("mine")
    audit(folder.workspace(workloads=False), None)
    assert (folder.path / "haproxy.cfg").read_text() == "mine"


def test_an_adopted_controller_keeps_its_proxy_protocol(folder):
    folder.cluster = [controller("a", protocol="PROXY")]
    plan = folder.plan(shard("a", domain="a.example.com"), berth_router_kind="IngressController", berth_adopt=True)
    assert (plan.failed, warnings(plan), folder.config.count("send-proxy")) == (False, [], 2)
