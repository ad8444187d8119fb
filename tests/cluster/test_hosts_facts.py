"""host_port_facts over SSH, against real sockets and pods."""

import json
import platform
from collections.abc import Iterator
from typing import Any

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.reports import parse_report

from tests.cluster.hosts_support import NO_PYTHON, ROOT, old_python, run_module
from tests.lab import BUSYBOX_IMAGE, Lab, wait_for

SOCKETS = """
import os, signal, socket as s
def bound(family, kind, address, port, v6only=0):
    made = s.socket(family, kind)
    made.setsockopt(s.SOL_SOCKET, s.SO_REUSEADDR, 1)
    if family == s.AF_INET6:
        made.setsockopt(s.IPPROTO_IPV6, s.IPV6_V6ONLY, v6only)
    made.bind((address, port))
    return made
open("/proc/self/comm", "w").write("web: server")
web, only6 = bound(s.AF_INET6, s.SOCK_STREAM, "::", 7001), bound(s.AF_INET6, s.SOCK_STREAM, "::", 7002, 1)
web.listen(); only6.listen()
thief = bound(s.AF_INET, s.SOCK_STREAM, "127.0.0.1", 49500); thief.connect(("127.0.0.1", 7001)); kept = web.accept()
gone = bound(s.AF_INET, s.SOCK_STREAM, "127.0.0.1", 49501); gone.connect(("127.0.0.1", 7001))
other = web.accept()[0]; gone.close(); other.recv(1); other.close()
old = bound(s.AF_INET, s.SOCK_STREAM, "127.0.0.1", 7003); old.listen()
client = s.create_connection(("127.0.0.1", 7003)); draining = old.accept(); old.close()
udp, asking = bound(s.AF_INET, s.SOCK_DGRAM, "", 7004), bound(s.AF_INET, s.SOCK_DGRAM, "127.0.0.1", 49502)
asking.connect(("127.0.0.1", 7004))
idle = bound(s.AF_INET, s.SOCK_STREAM, "", 7005)
if os.fork():
    open("/run/sockets-ready", "w").close()
signal.pause()
"""
ALL_THREE_MODULES = """
import json
from module_utils import _firewall, _machine, _port_facts, _reservations
def check(task, **arguments):
    return _machine.run_here(task, dict(arguments, owner="a", prune=True), _machine.Mode(check=True, diff=True))
print(json.dumps([
    _port_facts.build_facts(_port_facts.read_this_host(), True),
    check(_reservations.reserve, ports=["49500"]),
    check(_firewall.set_openings, rules=[{"ports": ["80"], "protocol": "tcp"}]),
]))
"""
Facts = dict[str, Any]


@pytest.fixture(scope="module")
def server(lab: Lab) -> Iterator[int]:
    with lab.background("n1", ["/usr/bin/python3", "-c", SOCKETS]) as pid:
        wait_for(lambda: lab.on_node("n1", "rm /run/sockets-ready", check=False).returncode == 0, "the sockets")
        yield pid


@pytest.fixture(scope="module")
def pod_uid(lab: Lab) -> Iterator[str]:
    container = {"name": "web", "image": BUSYBOX_IMAGE, "command": ["httpd", "-f", "-p", "7006"]}
    spec = {"nodeName": "n1", "hostNetwork": True, "terminationGracePeriodSeconds": 0, "containers": [container]}
    lab.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "probed", "namespace": "default"}, "spec": spec})
    wait_for(lambda: lab.on_node("n1", "ss -Hltn sport 7006").stdout, "the pod to listen")
    yield lab.get("pod", "probed")["metadata"]["uid"]
    lab.kubectl("delete", "pod", "probed", "--wait=false")


@pytest.fixture(scope="module")
def results(lab: Lab, server: int, pod_uid: str) -> Iterator[dict[str, Facts]]:
    lab.on_node("n1", "useradd -M -d /run/tmp -p '*' -s /bin/sh probe && mount -o remount,hidepid=2 /proc")
    hosts = {
        "python": {},
        "none": NO_PYTHON,
        "user": {"ansible_user": "probe"},
        "user-none": {"ansible_user": "probe", **NO_PYTHON},
        "down": {"ansible_port": "7099"},
    }
    try:
        yield run_module(lab, "host_port_facts", {}, hosts)
    finally:
        lab.on_node("n1", "mount -o remount,hidepid=0 /proc; userdel -f probe")


def facts_of(result: Facts) -> Facts:
    assert result["status"] == "SUCCESS", result
    facts: Facts = result["ansible_facts"]["berth_host_ports"]
    return facts


def ours(facts: Facts, *fields: str) -> set[tuple[Any, ...]]:
    ports = {7001, 7002, 7003, 7004, 49500, 49501, 49502}
    return {tuple(entry.get(field) for field in fields) for entry in facts["sockets"] if entry["port"] in ports}


@pytest.mark.parametrize("host", ["python", "none", "user", "user-none"])
def test_finds_every_socket(results: dict[str, Facts], lab: Lab, host: str) -> None:
    facts = facts_of(results[host])
    assert results[host]["via"] == ("shell" if host.endswith("none") else "python")
    assert ours(facts, "protocol", "address", "port", "state", "role", "v6only") == {
        ("TCP", "::", 7001, "LISTEN", "listener", False),
        ("TCP", "127.0.0.1", 7001, "ESTABLISHED", "accepted", None),
        ("TCP", "::", 7002, "LISTEN", "listener", True),
        ("TCP", "127.0.0.1", 7003, "ESTABLISHED", "accepted", None),
        ("TCP", "127.0.0.1", 49500, "ESTABLISHED", "outgoing", None),
        ("TCP", "127.0.0.1", 49501, "TIME_WAIT", "closing", None),
        ("UDP", "0.0.0.0", 7004, "UNCONNECTED", "listener", None),
        ("UDP", "127.0.0.1", 49502, "ESTABLISHED", "outgoing", None),
    }
    assert (facts["hostname"], facts["addresses"]) == ("n1", [lab.addresses["n1"]])
    assert facts["local_port_range"] == [32768, 60999]


@pytest.mark.parametrize("host", ["python", "none"])
def test_root_learns_process_and_pod(results: dict[str, Facts], server: int, pod_uid: str, host: str) -> None:
    facts = facts_of(results[host])
    held = parse_report(host, facts).held
    (thief,), (pod,) = held["TCP", 49500], held["TCP", 7006]
    assert facts["owners_known"]
    assert (thief.pid, thief.process, thief.peer, thief.pod_uid) == (server, "web: server", "127.0.0.1:7001", "")
    assert (pod.process, pod.pod_uid) == ("httpd", pod_uid)
    assert [len(entry["other_pids"]) for entry in facts["sockets"] if entry["port"] == 7002] == [1]


@pytest.mark.parametrize("host", ["user", "user-none"])
def test_a_user_is_told_that_owners_are_unknown(results: dict[str, Facts], host: str) -> None:
    facts = facts_of(results[host])
    assert not facts["owners_known"]
    assert ours(facts, "pid", "process") == {(None, None)}


def test_unreachable_stays_unreachable(results: dict[str, Facts]) -> None:
    assert results["down"]["status"] == "UNREACHABLE"


@pytest.mark.skipif(
    [int(part) for part in platform.release().split(".")[:2] if part.isdigit()] < [6, 8], reason="needs Linux 6.8"
)
def test_a_socket_that_is_only_bound(results: dict[str, Facts], server: int) -> None:
    (idle,) = parse_report("n1", facts_of(results["python"])).held["TCP", 7005]
    assert (idle.role, idle.pid) == ("bound", server)


def test_old_pythons_get_the_compact_result(lab: Lab, server: int) -> None:
    hosts = {version: {"ansible_python_interpreter": old_python(version)} for version in ("2.7", "3.6")}
    for result in run_module(lab, "host_port_facts", {"compact": True}, hosts).values():
        assert ours(facts_of(result), "port", "pid") == {(port, server) for port in (7001, 7002, 7004, 49500, 49502)}


def test_the_node_side_runs_on_python_36(lab: Lab, server: int) -> None:
    """Recent releases of ansible-core never send a module to 3.6; 2.16 does."""
    command = ["env", f"PYTHONPATH={ROOT / 'plugins'}", old_python("3.6"), "-B", "-c", ALL_THREE_MODULES]
    lab.start_firewall("n1", "iptables")
    try:
        facts, reserved, opened = json.loads(lab.on_node("n1", command).stdout)
    finally:
        lab.stop_firewall("n1")
    assert (49500, server) in ours(facts, "port", "pid")
    assert reserved["reserved"] == [49500]
    assert "--dport 80" in opened["diff"][0]["after"]
