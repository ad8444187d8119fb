"""Changes to a cluster, through the playbooks and by others. molecule/day_two has those that need running pods."""

import base64
import json
import socket

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.apply_support import Checkout, auto, changes, linux_nodes, messages
from tests.cluster.hosts_support import by_hand
from tests.command import berth, berth_in
from tests.lab import Lab, self_signed

KINDS = "deployments,services,secrets,serviceaccounts,clusterroles,clusterrolebindings"


@pytest.fixture(scope="module")
def cluster(lab_available):
    # A lab of its own: it has to start empty, and other tests' nodes would take its pods.
    with Lab.start(nodes=0) as lab:
        lab.apply(*linux_nodes())
        yield lab


@pytest.fixture
def checkout(cluster, tmp_path):
    yield Checkout(cluster, tmp_path / "ours")
    cluster.kubectl("delete", KINDS, "-A", "--selector=berth.openshift/managed")
    cluster.kubectl("delete", "pods", "-A", "--all", "--force")


def installed(lab, kinds=KINDS):
    found = lab.get(kinds, "-A", "--selector=berth.openshift/managed")["items"]
    return {f"{obj['kind']} {obj['metadata']['name']}": obj["metadata"].get("generation", obj) for obj in found}


def test_check_mode(checkout):
    shards = [auto("a", namespace="checked", stats_password="first-password"), auto("b")]
    empty = checkout.run("install", shards, "--check", "--diff").succeeded()
    assert {"would create Namespace checked", "would create Deployment checked/a"} <= set(changes(empty))
    assert (installed(checkout.lab), empty.out.exists()) == ({}, False)

    checkout.run("install", shards).succeeded()
    before = installed(checkout.lab)
    certificate, key = self_signed("a.example.com")
    (checkout.folder / "a.pem").write_text(certificate + key)
    shards[0] |= {"stats_password": "second-password", "certificate": {"certfile": "a.pem"}, "stats_port": 1950}
    shards[1] |= {"replicas": 1}
    run = checkout.run("install", shards, "--check", "--diff", "-vvv").succeeded()
    assert [line for line in changes(run) if "restart" in line] == ["would restart checked/a"]
    assert "~ Deployment default/b\n-     spec.replicas: 2\n+     spec.replicas: 1\n" in run.output
    assert "+     spec.template.spec.containers[router].ports[stats].containerPort: 1950\n" in run.output
    assert "-     data.password: ********\n+     data.password: ********\n" in run.output
    for secret in ("first-password", "second-password", key):
        for form in (
            secret.splitlines()[len(secret.splitlines()) // 2],
            base64.b64encode(secret.encode())[:60].decode(),
        ):
            assert form not in empty.output + run.output
    assert installed(checkout.lab) == before


def test_the_cluster_wins_over_a_stale_lock(checkout):
    first = checkout.run("install", [auto("b"), auto("c")]).succeeded()
    lock = first.out / "ports.lock.yml"
    ports, right = first.ports, yaml.safe_load(lock.read_text())
    lock.write_text(lock.read_text().replace("default/b", "default/a").replace("default/c", "default/b"))
    run = checkout.run("install", [auto("a"), auto("b"), auto("c")]).succeeded()
    assert {name: run.ports[name] for name in ports} == ports
    assert {line.split()[0] for line in changes(run)} == {"create"}
    assert right["ports"].items() < yaml.safe_load(lock.read_text())["ports"].items()


def test_two_inventories(checkout, tmp_path):
    lab, neighbour = checkout.lab, Checkout(checkout.lab, tmp_path / "theirs")
    ours = [auto("a", namespace="common"), auto("b", namespace="alone")]
    checkout.run("install", ours).succeeded()
    before = installed(lab)
    neighbour.run("install", [auto("n", namespace="common")], berth_prune=True).succeeded()
    theirs = {name: state for name, state in installed(lab).items() if name not in before}
    assert before.items() <= installed(lab).items()

    refused = checkout.run("install", [*ours, auto("n", namespace="common")]).failed()
    assert any("Deployment common/n was installed from another" in text for text in messages(refused, "ownership"))
    left = checkout.run("install", ours[:1]).succeeded()
    assert (changes(left), messages(left, "ownership", "warning")) == (
        [],
        ["Deployment alone/b is no longer in the inventory, and still runs and holds its ports"],
    )
    pruned = checkout.run("install", ours[:1], berth_prune=True).succeeded()
    assert {"delete Deployment alone/b", "delete Namespace alone"} <= set(changes(pruned))
    assert "Deployment a" in installed(lab)

    run = checkout.run("uninstall", [ours[0], auto("n", namespace="common")]).succeeded()
    assert "Deployment common/n stays: it was installed from another inventory" in run.output
    assert "Namespace common stays: it holds" in run.output
    assert installed(lab) == theirs | {"ServiceAccount router": before["ServiceAccount router"]}
    assert lab.get("customresourcedefinition", "routes.route.openshift.io")


def test_secret_that_someone_else_keeps(checkout):
    def renew():
        data = dict(zip(("tls.crt", "tls.key"), self_signed("a.example.com"), strict=True))
        checkout.lab.apply(new_object("v1", "Secret", "kept", "default", type="kubernetes.io/tls", stringData=data))

    shards = [auto("a", certificate={"secret": "kept"}), auto("b")]
    renew()
    run = checkout.run("install", shards).succeeded()
    assert {secret["name"] for secret in run.plan["secrets"]} == {"kept", "a-stats", "b-certs", "b-stats"}
    renew()
    assert changes(checkout.run("install", shards).succeeded()) == ["update Deployment default/a", "restart default/a"]
    assert "Secret kept" not in installed(checkout.lab)


def test_live_routes(checkout):
    def route(name, **labels):
        made = new_object("route.openshift.io/v1", "Route", name, "default", spec={"host": f"{name}.example.com"})
        made["metadata"]["labels"] = labels
        return made

    shards = [auto("a", route_labels="tier=a"), auto("b", route_labels="team")]
    checkout.run("install", shards).succeeded()
    checkout.lab.apply(route("dark"), route("twice", tier="a", team="x"), route("lost", tier="a"))
    try:
        shards[0]["route_labels"] = "tier=a,team"
        run = checkout.run("install", shards).failed()
    finally:
        checkout.lab.kubectl("delete", "routes", "--all")
    named = {found["severity"]: found["message"].rpartition(": ")[2] for found in run.findings("route-coverage")}
    assert named == {"error": "default/lost", "warning": "default/dark", "info": "default/twice"}
    assert changes(run) == []


def test_cluster_that_cannot_be_used(checkout):
    def refusal(kubeconfig):
        run = checkout.run("install", [auto("a")], berth_kubeconfig=str(kubeconfig)).failed()
        (message,) = messages(run, None)
        return message

    assert "absent.yml" in refusal("absent.yml")

    config = yaml.safe_load(checkout.lab.kubeconfig.read_text())
    with checkout.lab.hub(), socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{closed.getsockname()[1]}"
        (checkout.folder / "closed.yml").write_text(yaml.safe_dump(config))
        assert f"the API server at {server} cannot be reached" in refusal("closed.yml")

    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
    reader = checkout.lab.service_account_kubeconfig("reader", rules=rules)
    assert "refused to take the lock kube-system/berth-lock (403)" in refusal(reader)
    assert installed(checkout.lab) == {}


def drift(ended):
    return sorted(finding["message"] for finding in ended.findings("warning") if finding["check"] == "drift")


def test_a_change_by_hand_is_reported_until_install_undoes_it(cluster, checkout, tmp_path):
    shards = [{"name": "written", "ports": [8180, 8543]}, auto("assigned"), auto("tuned"), auto("scaled")]
    ports = checkout.run("install", shards).succeeded().ports
    cluster.kubectl("scale", "deployment/scaled", "--replicas=1")
    cluster.kubectl("rollout", "restart", "deployment/scaled")
    assert drift(berth_in(cluster, "audit", "-o", "json")) == []

    for name, old, new in (("written", 8180, 8190), ("assigned", ports["assigned"]["stats"], 1999)):
        spec = json.dumps(cluster.get("deployment", name)["spec"]["template"]["spec"]).replace(str(old), str(new))
        patch = f'[{{"op": "replace", "path": "/spec/template/spec", "value": {spec}}}]'
        cluster.kubectl("patch", "deployment", name, "--type=json", "-p", patch)
    cluster.kubectl("set", "env", "deployment/tuned", "ROUTER_THREADS=9")
    by = "it was changed outside the inventory by kubectl-patch"
    expected = [
        "Deployment default/tuned was changed outside the inventory by kubectl-set, in containers.env",
        f"the http port of default/written is 8190, but berth installed it as 8180: {by}",
        f"the stats port of default/assigned is 1999, but berth installed it as {ports['assigned']['stats']}: {by}",
    ]
    assert drift(berth_in(cluster, "audit", "-o", "json")) == expected
    berth_in(cluster, "snapshot", "--output", tmp_path / "saved.json")
    assert len(drift(berth("audit", "--snapshot", tmp_path / "saved.json", "-o", "json"))) == 2
    said = [message.partition("]: ")[2] for message in messages(checkout.run("preflight", shards), "drift", "warning")]
    assert [message for message in expected if message not in said] == []

    undone = checkout.run("install", shards).succeeded()
    assert [one["severity"] for one in undone.findings("drift")] == ["info"] * len(said)
    assert "Run `install`" not in undone.output
    assert drift(berth_in(cluster, "audit", "-o", "json")) == []
    checkout.run("uninstall", shards).succeeded()


def test_an_entry_that_turns_unmanaged_is_neither_changed_nor_pruned_nor_uninstalled(cluster, checkout):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": {"a": "some-value"}}
    workload = by_hand("agent", {"ports": [{"containerPort": 7700}]}, kind="DaemonSet")
    entry = {"name": "agent", "namespace": "handed", "manifests": [workload, secret]}
    checkout.run("install", [auto("own")], berth_operators=[entry]).succeeded()

    def objects():
        found = cluster.get("daemonsets,secrets", "-n", "handed")["items"] + [cluster.get("namespace", "handed")]
        return [
            (o["metadata"]["uid"], o["metadata"].get("generation"), o["metadata"].get("deletionTimestamp"))
            for o in found
        ]

    before = objects()
    workload["spec"]["template"]["spec"]["containers"][0]["args"] = ["changed"]
    theirs = [entry | {"manifests": [workload], "managed": False}]
    run = checkout.run("install", [auto("own")], berth_operators=theirs, berth_prune=True).succeeded()
    assert (changes(run), run.ports["agent"], run.findings("ownership")) == ([], {"": 7700}, [])
    assert "agent" not in str(run.objects)
    run = checkout.run("uninstall", [auto("own")], berth_operators=theirs).succeeded()
    assert "delete Deployment default/own" in changes(run)
    assert (objects(), len(before)) == (before, 3)
