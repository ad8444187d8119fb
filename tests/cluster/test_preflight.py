"""The playbooks on hosts that are awkward to reach. molecule/conflicts has the reported faults and real firewalls."""

import json
import re

import pytest
import yaml

from tests.cluster.hosts_support import PASSWORD, ROOT, holding, old_python, router_by_hand, running
from tests.lab import BUSYBOX_IMAGE, ROUTER_IMAGE, self_signed
from tests.playbook import run_playbook, write_inventory
from tests.playbooks.test_secrets import leaks

NEIGHBOUR = router_by_hand("neighbour", "n1", http=8180, https=8543, stats=1946, sni=10546)
ROUTERS = {"openshift_hosted_router_selector": "kubernetes.io/os=linux", "openshift_hosted_router_image": ROUTER_IMAGE}
AGENT = {"name": "agent", "kind": "DaemonSet", "image": BUSYBOX_IMAGE, "host_network": True, "ports": {"serve": 7300}}


@pytest.fixture
def run(lab, tmp_path):
    def run(playbook, variables, *arguments, hosts=None):
        hosts = {node: lab.host_vars(node) for node in lab.nodes} if hosts is None else hosts
        return run_playbook(playbook, write_inventory(tmp_path, variables, hosts), tmp_path, *arguments, lab=lab)

    return run


def in_use(run):
    return [(f["severity"], f["nodes"], f["port"]) for f in run.findings("port-in-use")]


def test_old_pythons_other_names_and_a_snapshot(lab, run, tmp_path):
    hosts = {
        "web-a": lab.host_vars("n1") | {"ansible_python_interpreter": old_python("2.7")},
        "n2.example.com": lab.host_vars("n2") | {"ansible_python_interpreter": old_python("3.6")},
    }
    variables = ROUTERS | {"openshift_hosted_routers": [{"name": "new", "ports": ["8180:8180", "8643:8643"]}]}
    with running(lab, "preflight", [NEIGHBOUR], {"n1": {8180, 1946}}), holding(lab, "n2", "exporter", 1936):
        live = run("preflight", variables | {"berth_save_snapshot": True}, hosts=hosts).failed()
    assert in_use(live) == [("error", ["n1"], 8180)]
    said = live.findings("port-in-use")[0]["message"]
    assert re.search(r"on n1 haproxy \(pid \d+\) in pod \S+ of Deployment preflight/neighbour listens", said)
    assert live.ports["new"]["stats"] == 1937

    conflicts, snapshot = live.findings("port-conflict"), live.out / "snapshot.json"
    assert [finding["port"] for finding in conflicts] == [8180]
    assert PASSWORD not in snapshot.read_text()
    offline = run_playbook("plan", write_inventory(tmp_path, variables | {"berth_snapshot": str(snapshot)}), tmp_path)
    assert offline.failed().findings("port-conflict") == conflicts
    assert offline.ports["new"]["stats"] == 1937


def test_without_root_or_a_matching_host(lab, run):
    lab.on_node("n2", "id guest || useradd -m -d /run/guest -p '*' guest")
    guest = lab.host_vars("n2") | {"ansible_user": "guest", "ansible_remote_tmp": "/run/guest/tmp"}
    with holding(lab, "n2", "httpd", 7300):
        done = run("preflight", {"berth_operators": [AGENT]}, hosts={"n2": guest}).failed()
    found = {(f["severity"], *f["nodes"]): f["message"] for f in done.findings("port-in-use")}
    assert found.keys() == {("error", "n2"), ("warning", "n2"), ("warning", "n1")}
    assert "a process whose owner is unknown without root listens on 0.0.0.0:7300" in found["error", "n2"]
    assert "no inventory host matches, and `install` neither opens nor reserves ports there" in found["warning", "n1"]


def test_strict_with_a_host_unreachable_and_one_left_out(lab, run):
    hosts = {"n1": lab.host_vars("n1"), "n2": lab.host_vars("n2") | {"ansible_port": 2222}}
    done = run("preflight", {"berth_operators": [AGENT], "berth_strict": True}, "--limit=localhost,n2", hosts=hosts)
    assert in_use(done.failed()) == [("error", ["n1"], None), ("error", ["n2"], None)]
    assert "n1 were not checked: the host was left out of this run" in done.output
    assert "n2 were not checked: the host is unreachable (Connection refused)" in done.output


def test_the_documented_role_is_enough_and_less_is_reported(lab, run):
    documented = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/cluster-access.md").read_text())[1]
    rules = yaml.safe_load(documented)["rules"]
    no_pods = [rule | {"resources": [kind for kind in rule["resources"] if kind != "pods"]} for rule in rules]

    def unread(account, rules):
        kubeconfig = str(lab.service_account_kubeconfig(account, rules=rules))
        variables = {"berth_operators": [AGENT], "berth_kubeconfig": kubeconfig, "berth_check_hosts": False}
        return [finding["message"] for finding in run("preflight", variables).succeeded().findings("cluster")]

    assert unread("documented", rules) == []
    assert [message.partition(":")[0] for message in unread("no-pods", no_pods)] == ["not checked against Pod"]


def test_certificates_from_the_first_master(lab, run):
    certificate, key = self_signed("apps.example.com")
    lab.on_node("n1", "umask 077; cat >/run/router.pem", stdin=certificate + key)
    shards = [
        {"name": name, "ports": ["auto", "auto"], "certificate": {"certfile": f"/run/{name}.pem"}}
        for name in ("router", "lost")
    ]
    variables = {"openshift_hosted_routers": shards, "openshift_hosted_router_certificate_from_remote": True}
    done = run("preflight", ROUTERS | variables | {"berth_check_hosts": False}, "-vvv").failed()
    (error,) = done.findings(severity="error")
    assert "/run/lost.pem cannot be read on the first master" in error["message"]
    assert key.splitlines()[1] not in done.output


@pytest.fixture
def iptables(lab):
    lab.start_firewall("n1", "iptables")
    yield
    lab.stop_firewall("n1")


@pytest.mark.parametrize(
    ("switch", "shown"),
    [("os_firewall_enabled", "reserved_ports = 49600"), ("berth_manage_reservations", "port 49600")],
)
def test_check_mode_shows_each_change_once_unless_it_is_switched_off(lab, run, iptables, tmp_path, switch, shown):
    # n2 was prepared once, and this run cannot go there.
    (tmp_path / "berth-out").mkdir()
    (tmp_path / "berth-out/prepared-nodes.json").write_text(json.dumps({"site": ["n1", "n2"]}))
    agent = AGENT | {"selector": "kubernetes.io/hostname=n1", "ports": {"serve": 49600}}
    variables = {"berth_operators": [agent], "berth_inventory_id": "site", switch: False}
    variables["berth_waive"] = [{"check": "port-ephemeral", "reason": "on purpose"}]
    state = "iptables -S; cat /proc/sys/net/ipv4/ip_local_reserved_ports; ls /etc/sysctl.d"
    before = lab.on_node("n1", state).stdout
    done = run("install", variables, "--check", "--diff", "--limit=localhost,n1").succeeded()
    assert re.search(rf"(?m)^\+.*{shown}", done.output)
    assert done.output.count("changed: [n1]") == 1
    assert "berth's firewall rules and reservations stay on n2" in done.output
    assert lab.on_node("n1", state).stdout == before


def test_a_node_that_cannot_be_prepared_stops_the_install(lab, run):
    lab.on_node("n2", "mkdir -p /etc/berth; echo damaged >/etc/berth/firewalld.json")
    try:
        done = run("install", {"berth_operators": [AGENT], "berth_wait": False}).failed()
    finally:
        lab.on_node("n2", "rm -r /etc/berth")
    assert "/etc/berth/firewalld.json is damaged" in done.output
    assert lab.get("daemonsets", "-A", "--field-selector=metadata.name=agent")["items"] == []


def test_an_unchanged_install_visits_the_nodes_once_and_still_repairs_them(lab, run, iptables):
    shard = {"name": "again", "namespace": "again", "selector": "kubernetes.io/hostname=n1", "ports": [8280, 8643]}
    variables = ROUTERS | {"openshift_hosted_routers": [shard], "berth_settle": 0}
    try:
        first = run("install", variables).succeeded()
        assert first.output.index("Set the firewall's rules") < first.output.index("create Deployment again/again")
        rules = lab.on_node("n1", "iptables -S").stdout
        assert "8280" in rules
        lab.on_node("n1", "iptables-save | grep -v 8280 | iptables-restore")
        again = run("install", variables).succeeded()
        assert sorted(lab.on_node("n1", "iptables -S").stdout.splitlines()) == sorted(rules.splitlines())
        assert re.search(r"^n1 +: ok=3 +changed=1 ", again.output, re.M), again.output
        assert re.search(r"^localhost +: ok=2 +changed=0 ", again.output, re.M), again.output
    finally:
        run("uninstall", variables).succeeded()


def test_a_password_that_a_failing_pod_prints_is_masked(run):
    command = ["sh", "-c", 'echo "bad flag $0 or ${0#*=}"; exit 1', "--password=canary-7f3a"]
    variables = {
        "berth_operators": [{"name": "echo", "image": BUSYBOX_IMAGE, "command": command, "host_network": True}]
    }
    done = run("install", variables, hosts={})
    run("uninstall", variables, hosts={}).succeeded()
    assert "bad flag --password=******** or ********" in done.failed().output
    assert leaks(done, ["canary-7f3a"]) == []
