"""The `berth` command on pods that really run, crash or wait."""

import json

import pytest

from tests.cluster.hosts_support import PASSWORD, by_hand, holding, router_by_hand, running
from tests.command import berth, berth_in
from tests.lab import BUSYBOX_IMAGE, wait_for

PROBE = ("--probe", "--probe-image", BUSYBOX_IMAGE)


def server(name, port):
    workload = by_hand(name, {"command": ["httpd", "-f", "-p", str(port)], "ports": [{"containerPort": port}]}, "n1")
    workload["metadata"]["namespace"] = "asked"
    workload["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 0
    return workload


@pytest.fixture(scope="module")
def troubled(lab):
    """A Pending pod, one that crashes against a host process, one that just fails, and two routers on one socket."""
    routers = [
        router_by_hand("shard-a", "n1", http=8381, https=8741, stats=1961, sni=10570),
        router_by_hand("shard-b", "n1", http=8381, https=8742, stats=1962, sni=10572),
    ]
    failing = server("failing", 7613)
    failing["spec"]["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", "echo no licence key; exit 3"]

    def are_in_trouble():
        pods = {pod["metadata"]["labels"]["app"]: pod["status"] for pod in lab.get("pods", "-n", "asked")["items"]}
        states = [
            status for name in ("crashing", "failing") for status in pods.get(name, {}).get("containerStatuses", ())
        ]
        looping = sum(bool(state["restartCount"]) and "running" not in state["state"] for state in states) == 2
        return looping and "Unschedulable" in str(pods.get("waiting"))

    with (
        holding(lab, "n1", "old-agent", 7612),
        running(lab, "asked", [server("first", 7611), *routers], {"n1": {7611, 8741, 8742}}),
    ):
        lab.apply(server("waiting", 7611), server("crashing", 7612), failing)
        wait_for(are_in_trouble, "the pods to fail")
        yield lab


def ask(lab, *words):
    return berth_in(lab, *words, "--format", "json")


def test_a_pending_pod(troubled):
    (pod,) = troubled.get("pods", "-n", "asked", "-l", "app=waiting")["items"]
    (error,) = ask(troubled, "why", f"asked/{pod['metadata']['name']}").with_status(1).findings()
    assert error["message"] == (
        "asked/waiting stays Pending, because it needs 7611/TCP, which is held by Deployment asked/first on n1"
    )
    assert "Move 7611 of asked/waiting to the free port" in error["fix"]
    users = ask(troubled, "who", 7611).data["users"]
    assert [(user["state"], user["workload"]) for user in users] == [
        ("holds", "asked/first"),
        ("wants", "asked/waiting"),
    ]


def test_a_crash_loop_against_a_host_process(troubled):
    (error,) = ask(troubled, "why", "asked/crashing").with_status(1).findings()
    assert "Run again with --probe" in error["fix"]
    answer = ask(troubled, "why", "asked/crashing", *PROBE).with_status(1)
    assert "log: httpd: bind: Address already in use" in answer.data["seen"]
    (error,) = answer.findings()
    assert "cannot bind 7612/TCP, which is held there by old-agent (pid " in error["message"]
    assert "Or stop or move old-agent" in error["fix"]


def test_an_audit_names_a_crash_that_no_known_port_explains(troubled):
    gaps = [gap["reason"] for gap in ask(troubled, "audit", *PROBE).data["not_checked"]]
    assert [gap.split("`")[1] for gap in gaps if "crash-loops" in gap] == ["berth why asked/failing"]


def test_a_probe_that_failed_is_not_advised_again(troubled):
    said = berth_in(troubled, "why", "asked/crashing", "--probe", "--probe-image", "localhost/Bad").out
    assert "Set --probe-image to" in said
    assert "Run again with --probe" not in said


def test_another_cause_is_said_to_be_unknown(troubled):
    said = berth_in(troubled, "why", "asked/failing").with_status(1).out
    assert "log: no licence key" in said
    assert "The cause is none that berth knows" in said


def test_two_routers_on_one_socket(troubled):
    answer = ask(troubled, "who", 8381, "--node", "n1", *PROBE).with_status(1)
    listeners = {user["workload"] for user in answer.data["users"] if user["state"] == "listens"}
    assert listeners == {"asked/shard-a", "asked/shard-b"}
    errors = ask(troubled, "why", "asked/shard-a").with_status(1).findings()
    (error,) = (finding for finding in errors if finding["check"] == "port-conflict")
    assert "they share it now on n1" in error["message"]
    assert "serve each other's traffic" in error["message"]


def test_a_snapshot_answers_offline_and_gates_a_manifest(troubled, tmp_path):
    snapshot, manifest = tmp_path / "cluster.json", tmp_path / "new.json"
    berth_in(troubled, "snapshot", *PROBE, "--output", snapshot).with_status(0)
    assert PASSWORD not in snapshot.read_text()
    assert "listens  7612/TCP  old-agent (pid" in berth("who", 7612, "--snapshot", snapshot).out
    assert "  7610, 7614" in berth("free", "--range", "7610-7614", "--snapshot", snapshot).out
    manifest.write_text(json.dumps(server("new", 22)))
    errors = berth("check", manifest, "--snapshot", snapshot, "-o", "json").with_status(1).findings()
    assert any("sshd (pid" in error["message"] for error in errors)
    assert all("asked/new" in error["workloads"] for error in errors)
    live = ask(troubled, "check", manifest, "--live", *PROBE).with_status(1).findings()
    assert {error["check"] for error in live} == {error["check"] for error in errors}
