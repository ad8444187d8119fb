"""The main job, through the playbook, on real nodes."""

import re

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.module_utils._firewall import set_openings
from ansible_collections.berth.openshift.plugins.module_utils._machine import Mode

from tests.cluster.hosts_support import machine
from tests.lab import BUSYBOX_IMAGE
from tests.playbook import examples_of, run_playbook, write_inventory
from tests.playbooks.test_secrets import CANARIES, leaks, write_secret_inventory
from tests.traffic import wrong_answers

ON_N1 = {"namespace": "sni", "selector": "kubernetes.io/hostname=n1"}


@pytest.fixture
def install(lab, tmp_path):
    """Runs `install`, and `uninstall` when the test ends."""
    runs = []

    def run(inventory, *arguments, **options):
        runs.append((inventory, arguments, options))
        return run_playbook(
            "install", inventory, tmp_path, "-e", "berth_check_hosts=false", *arguments, lab=lab, **options
        )

    yield run
    inventory, arguments, options = runs[-1]
    run_playbook("uninstall", inventory, tmp_path, *arguments, lab=lab, **options).succeeded()


def test_shards_on_one_sni_port_are_refused_and_would_serve_each_others_requests(lab, install, tmp_path):
    shards = [{"name": name, "ports": "auto", "sni_port": 10500, **ON_N1} for name in ("one", "two")]
    inventory = write_inventory(tmp_path, {"openshift_hosted_routers": shards})
    (conflict,) = install(inventory).failed().findings(severity="error")
    assert (conflict["check"], conflict["port"], conflict["nodes"]) == ("port-conflict", 10500, ["n1"])
    assert "namespace/sni" not in lab.kubectl("get", "namespaces", "-o", "name")

    run = install(inventory, "-e", "openshift_disable_check=port-conflict").succeeded()
    with lab.hub():
        wrong = wrong_answers(run.plan)
    assert wrong
    assert all("TLS with SNI" in line for line in wrong)


def test_secrets_reach_the_cluster_and_no_log_or_diff(lab, install, tmp_path):
    inventory, secrets = write_secret_inventory(tmp_path)
    arguments = "-vvv", "--diff", "--vault-password-file", "password", "-e", "berth_save_snapshot=true"
    options = {"env": {"API_TOKEN": CANARIES["environment"]}}
    # The operator's image cannot be pulled, so the first run fails and is undone.
    assert leaks(install(inventory, *arguments, "-e", "berth_timeout=15", **options).failed(), secrets) == []
    assert leaks(install(inventory, *arguments, "-e", "berth_wait=false", **options).succeeded(), secrets) == []
    stored = lab.kubectl("get", "secret", "main-env", "-o", "go-template={{.data.COOKIE | base64decode}}")
    assert stored == CANARIES["inline"]


def test_the_examples_of_the_modules_that_need_a_cluster(lab, tmp_path):
    shard = {"name": "shown", "namespace": "examples", "selector": "kubernetes.io/hostname=n1", "ports": "auto"}
    hosts = {name: lab.host_vars(name) for name in lab.addresses}
    inventory = write_inventory(tmp_path, {"openshift_hosted_routers": [shard]}, hosts)
    tasks = [task for name in ("survey", "preflight", "apply", "audit") for task in yaml.safe_load(examples_of(name))]
    outcomes = [
        "survey.hosts == ['n1']",
        "'create Deployment examples/shown' in installed.changes",
        "'port-in-use' not in installed.not_checked | map(attribute='check')",
    ]
    tasks.append({"ansible.builtin.assert": {"that": outcomes}})
    (tmp_path / "site.yml").write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    run = run_playbook(tmp_path / "site.yml", inventory, tmp_path, lab=lab).succeeded()
    assert (run.out / "snapshot.json").is_file()
    assert (tmp_path / "audit-out/reserved-ports.yml").is_file()
    assert "shown" not in lab.kubectl("get", "deployments", "--all-namespaces", "-o", "name")


def test_a_rollback_closes_the_ports_that_it_opened_and_no_others(lab, tmp_path):
    def install(*operators):
        variables = {
            "berth_operators": list(operators),
            "berth_inventory_id": "closing",
            "berth_manage_reservations": False,
        }
        inventory = write_inventory(tmp_path, variables, {"n1": lab.host_vars("n1")})
        return run_playbook("install", inventory, tmp_path, lab=lab)

    def server(name, port, **keys):
        usual = {"name": name, "image": BUSYBOX_IMAGE, "host_network": True, **ON_N1, "namespace": "closing"}
        return usual | {"ports": {"web": port}, "command": ["httpd", "-f", "-p", str(port)]} | keys

    def opened():
        return set(re.findall(r"--dport (71\d\d) .*berth_", lab.on_node("n1", "iptables -S").stdout))

    lab.start_firewall("n1", "iptables")
    try:
        # An earlier install opened 7160, for a socket that no manifest shows.
        earlier = {"owner": "closing", "rules": [{"ports": ["7160"], "protocol": "tcp"}], "prune": True}
        set_openings(machine(lab), earlier, Mode())
        failed = install(server("good", 7161), server("bad", 7162, command=["false"])).failed()
        assert '"msg": "1 error, ' in failed.output.rpartition("TASK [")[2], failed.output
        assert "the change was rolled back" in failed.findings("rollout", "info")[0]["message"]
        assert opened() == {"7160", "7161"}
    finally:
        lab.kubectl("delete", "namespace", "closing", "--ignore-not-found", "--wait=false")
        lab.kubectl("delete", "configmap", "berth-installation-closing", "-n", "kube-system", "--ignore-not-found")
        lab.stop_firewall("n1")
