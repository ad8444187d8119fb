"""The changes that a running cluster goes through, in order. The argument is the first install's output folder."""

import json
import re
import shutil
import socket
import ssl
import sys
from pathlib import Path
from select import select

from owner import Owner

from tests.lab import self_signed
from tests.traffic import wrong_answers

CRASH = ["sh", "-c", "echo unknown flag, password $STATS_PASSWORD; exit 3"]


def add_while_the_api_server_restarts(owner):
    """From a checkout without the lock file, and with a name that sorts first."""
    (owner.out / "ports.lock.yml").unlink()
    with owner.changing("add, with an API server restart"), socket.create_server(("127.0.0.1", 0)) as hook:
        # The server calls this silent webhook after the Service is written, and before the Deployment is.
        owner.lab.apply(_webhook(hook.getsockname()[1]))
        owner.shards["added"] = {
            "name": "added",
            "namespace": "apps",
            "ports": ["7180:7180", "7543:7543"],
            "selector": "kubernetes.io/hostname=n1",
        }
        with owner.start(owner.inventory(hosts=True)) as install:
            while not select([hook], [], [], 1)[0]:
                assert install.poll() is None, install.stdout.read()
            owner.lab.stop_api_server()
            hook.close()
            owner.lab.start_api_server()
            output = install.communicate()[0]
        assert install.returncode == 0, output
        assert "create Deployment apps/added" in output, output
    owner.lab.kubectl("delete", "validatingwebhookconfiguration", "silent")


def edit_and_kill_the_playbook(owner):
    owner.shards["side"]["env"] = {"ROUTER_THREADS": "2"}
    with owner.changing("edit, killed and run again", restarts=["side"]):
        with owner.start(owner.inventory()) as install:
            assert any(line.startswith("default/side: ") for line in install.stdout)
            install.kill()
        run = owner.run().succeeded()
    assert "update Deployment" not in run.output, run.output
    assert owner.lab.get("secrets", "-n", "kube-system")["items"] == []


def new_certificate_from_two_installs_at_once(owner):
    certificate, key = self_signed("app.example.com")
    (owner.folder / "main.pem").write_text(certificate + key)
    owner.shards["main"]["certificate"] = {"certfile": "main.pem"}
    with owner.changing("new certificate, from two installs", restarts=["main"]):
        inventory = owner.inventory()
        with owner.start(inventory) as one, owner.start(inventory) as other:
            output = one.communicate()[0] + other.communicate()[0]
    assert (one.returncode, other.returncode, output.count("update Deployment default/main")) == (0, 0, 1), output
    for address in owner.lab.addresses.values():
        assert ssl.get_server_certificate((address, 7443)) == certificate


def renumber(owner):
    owner.shards["side"]["ports"] = ["8081:8081", "8444:8444"]
    assert "8080" in owner.firewall()
    with owner.changing("renumber", restarts=["side"], ports={"side": 8081}):
        (left_out,) = owner.run("install", "--limit=localhost,n1", hosts=True).failed().findings(severity="error")
        run = owner.run_with_the_load_balancer().succeeded()
    assert "would not answer on n2: this run cannot open 8081 and 8444 there" in left_out["message"], left_out
    assert re.findall(r"server .*:8080", owner.deployed.read_text()) == []
    assert wrong_answers(run.plan) == []
    live = owner.lab.get("service/side", "deployment/side")
    assert re.findall(r"\b(?:8080|8443)(?![\w-])", json.dumps(live) + owner.firewall()) == []


def swap_ports(owner):
    main, side = owner.shards["main"], owner.shards["side"]
    main["ports"], side["ports"] = side["ports"], main["ports"]
    with owner.changing("swap", restarts=["main", "side"], ports={"main": 8081, "side": 7080}, lossy=True):
        run = owner.run().succeeded()
    (warning,) = run.findings("rollout")
    assert "will send requests to the wrong shard" in warning["message"], warning
    assert wrong_answers(run.plan) == []


def roll_back_a_crash_loop(owner):
    working = owner.shards["side"]
    edit = {"action": "put", "key": "spec.template.spec.containers[0].command", "value": CRASH}
    owner.shards["side"] = working | {"edits": [edit], "stats_password": "the-new-password", "stats_port": 1950}
    kept = {kind: owner.lab.get(*kind.split())[field] for kind, field in _RESTORED}
    with owner.changing("crash loop, rolled back", restarts=["side"]):
        run = owner.run().failed()
    (error,), (undone,) = run.findings("rollout", "error"), run.findings("rollout", "info")
    assert "is in a crash loop (CrashLoopBackOff), with exit code 3" in error["message"], error
    assert error["message"].endswith("unknown flag, password ********"), error
    assert undone["message"].endswith("the last working version serves again"), undone
    assert kept == {kind: owner.lab.get(*kind.split())[field] for kind, field in _RESTORED}
    owner.shards["side"] = working
    assert "changed=0" in owner.run().succeeded().output


def move_to_another_node(owner):
    owner.shards["added"]["selector"] = "kubernetes.io/hostname=n2"
    assert "7180" in owner.firewall()
    with owner.changing("move of a single replica", restarts=["added"]):
        run = owner.run_with_the_load_balancer().succeeded()
    spec = owner.lab.get("deployment/added", "-n", "apps")["spec"]
    assert (spec["strategy"]["rollingUpdate"]["maxSurge"], spec.get("minReadySeconds")) == (0, None), spec
    assert wrong_answers(run.plan) == []
    assert "7180" not in owner.firewall()


def prune(owner):
    del owner.shards["added"]
    with owner.changing("prune"):
        owner.run(berth_prune=True).succeeded()
    assert owner.pods("added") == set()


def uninstall(owner):
    assert "berth" in owner.firewall()
    owner.run("uninstall", hosts=True).succeeded()
    kinds = "deployments,pods,services,secrets,serviceaccounts,pdb,clusterroles,clusterrolebindings"
    assert owner.lab.get(kinds, "-A", "--selector=berth.openshift/managed")["items"] == []
    assert "berth" not in owner.firewall()


_RESTORED = (("service side", "spec"), ("secret side-stats", "data"), ("deployment side", "spec"))


def _webhook(port):
    hook = {
        "name": "silent.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{port}"},
        "rules": [
            {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"], "operations": ["CREATE"]}
        ],
        "failurePolicy": "Ignore",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    return {**kind, "metadata": {"name": "silent"}, "webhooks": [hook]}


CHANGES = (
    add_while_the_api_server_restarts,
    edit_and_kill_the_playbook,
    new_certificate_from_two_installs_at_once,
    renumber,
    swap_ports,
    roll_back_a_crash_loop,
    move_to_another_node,
    prune,
    uninstall,
)

if __name__ == "__main__":
    first = Path(sys.argv[1])
    checkout = first / "checkout"
    shutil.copytree(first, checkout / "berth-out", ignore=shutil.ignore_patterns("checkout"))
    owner = Owner(checkout)
    for change in CHANGES:
        change(owner)
