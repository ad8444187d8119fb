"""The lab and its stand-in router behave as the other tests assume."""

import os
import signal
import socket
import ssl
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from tests.lab import (
    BUSYBOX_IMAGE,
    OUTSIDE_ADDRESS,
    ROUTER_IMAGE,
    UNIX_SOCKET_ROUTER_IMAGE,
    Lab,
    LabError,
    record,
    self_signed,
    wait_for,
)
from tests.lab.firewall import Firewall

NAMESPACE = "lab-check"
NODE = "n1"
CHECKOUT = Path(__file__).parents[2]


class Pods:
    """Host-network pods on one node."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab

    def start(self, name: str, **container: Any) -> None:
        spec = {
            "nodeName": NODE,
            "hostNetwork": True,
            "restartPolicy": "Never",
            "containers": [{"name": "main", "volumeMounts": [{"name": "tls", "mountPath": "/tls"}], **container}],
            "volumes": [{"name": "tls", "secret": {"secretName": "tls"}}],
        }
        metadata = {"name": name, "namespace": NAMESPACE}
        self.lab.apply({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})

    def start_router(self, name: str, base: int, image: str = ROUTER_IMAGE, **overrides: object) -> None:
        """Its ports are base (HTTP), then HTTPS, stats, SNI and no SNI."""
        env = {
            "ROUTER_SERVICE_NAME": name,
            "ROUTER_SERVICE_NAMESPACE": NAMESPACE,
            "ROUTER_SERVICE_HTTP_PORT": base,
            "ROUTER_SERVICE_HTTPS_PORT": base + 1,
            "STATS_PORT": base + 2,
            "ROUTER_SERVICE_SNI_PORT": base + 3,
            "ROUTER_SERVICE_NO_SNI_PORT": base + 4,
            "ROUTER_METRICS_TYPE": "haproxy",
            "DEFAULT_CERTIFICATE_DIR": "/tls",
            **overrides,
        }
        self.start(name, image=image, env=[{"name": key, "value": str(value)} for key, value in env.items()])

    def wait_for_log(self, name: str, text: str = "is serving") -> None:
        wait_for(lambda: text in self.lab.kubectl("logs", "-n", NAMESPACE, name, check=False), f"{name}: {text}", 60)

    def exit_code(self, name: str) -> object:
        def terminated() -> Any:
            statuses = self.lab.get("pod", "-n", NAMESPACE, name)["status"].get("containerStatuses")
            return statuses and statuses[0]["state"].get("terminated")

        return wait_for(terminated, f"{name} to end")["exitCode"]


@pytest.fixture
def pods(lab: Lab) -> Iterator[Pods]:
    certificate, key = self_signed("shard.test")
    lab.apply(
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}},
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": NAMESPACE}},
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": "tls", "namespace": NAMESPACE},
            "stringData": {"tls.crt": certificate, "tls.key": key, "both.pem": certificate + key},
        },
    )
    yield Pods(lab)
    lab.kubectl("delete", "pods", "--all", "-n", NAMESPACE, "--grace-period=1")


def status(lab: Lab, port: int, path: str = "/", *options: str, scheme: str = "http") -> int:
    """The HTTP status, or 0 when there is no answer."""
    url = f"{scheme}://{lab.addresses[NODE]}:{port}{path}"
    curl = ["curl", "--insecure", "--max-time", "5", "--output", "/dev/null", "--write-out", "%{http_code}"]
    return int(lab.run([*curl, *options, url], check=False).stdout)


def tls_answers(lab: Lab, port: int, server_name: str | None) -> set[str]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    answers = set()
    with lab.hub():
        for _ in range(40):
            plain = socket.create_connection((lab.addresses[NODE], port), timeout=10)
            with context.wrap_socket(plain, server_hostname=server_name) as tls, tls.makefile() as answer:
                tls.sendall(b"GET / HTTP/1.0\r\n\r\n")
                answers.add(answer.read().split()[-1])
    return answers


def listeners(lab: Lab) -> set[str]:
    lines = lab.on_node(NODE, "ss -Hltnp").stdout.splitlines()
    return {line.split()[3] for line in lines if "haproxy" in line}


def test_router_binds_the_real_routers_default_sockets(lab: Lab, pods: Pods) -> None:
    unset = {f"ROUTER_SERVICE_{role}_PORT": "" for role in ("HTTP", "HTTPS", "SNI", "NO_SNI")}
    before = listeners(lab)
    pods.start_router("plain", 0, STATS_PORT=1936, STATS_USERNAME="admin", STATS_PASSWORD='a #"$b', **unset)
    pods.wait_for_log("plain")

    assert listeners(lab) - before == {"0.0.0.0:80", "0.0.0.0:443", "*:1936", "127.0.0.1:10443", "127.0.0.1:10444"}
    assert set(lab.on_node(NODE, "ss -Hltne 'sport = :80' | grep -o 'uid:[0-9]*'").stdout.split()) == {"uid:1001"}
    assert lab.run(["curl", lab.addresses[NODE]]).stdout == "plain\n"
    assert [status(lab, 1936, path) for path in ("/healthz", "/healthz/ready", "/metrics")] == [200, 200, 401]
    assert status(lab, 1936, "/metrics", "--user", 'admin:a #"$b') == 200


def test_settings_move_the_sockets(lab: Lab, pods: Pods) -> None:
    before = listeners(lab)
    metrics_tls = {"ROUTER_METRICS_TLS_CERT_FILE": "/tls/tls.crt", "ROUTER_METRICS_TLS_KEY_FILE": "/tls/tls.key"}
    common: dict[str, Any] = {"image": UNIX_SOCKET_ROUTER_IMAGE, "DEFAULT_CERTIFICATE_PATH": "/tls/both.pem"}
    address = f"{lab.addresses[NODE]}:7009"
    pods.start_router("a", 7000, ROUTER_LISTEN_ADDR=address, ROUTER_IP_V4_V6_MODE="v6", **metrics_tls, **common)
    pods.start_router("b", 7010, ROUTER_LISTEN_ADDR="127.0.0.1:7019", ROUTER_METRICS_TYPE="", **common)
    pods.wait_for_log("a")
    pods.wait_for_log("b")

    expected = {"[::]:7000", "[::]:7001", address, "0.0.0.0:7010", "0.0.0.0:7011", "0.0.0.0:7019"}
    assert listeners(lab) - before == expected
    assert [status(lab, 7009, "/healthz", scheme=scheme) for scheme in ("http", "https")] == [200, 200]
    assert [status(lab, 7019, path) for path in ("/healthz", "/healthz/ready")] == [200, 503]
    assert tls_answers(lab, 7011, "shard.test") == {"b"}


def test_shards_on_one_sni_port_answer_for_each_other(lab: Lab, pods: Pods) -> None:
    pods.start_router("a", 7000)
    pods.start_router("b", 7010, ROUTER_SERVICE_SNI_PORT=7003)
    pods.wait_for_log("a")
    pods.wait_for_log("b")

    assert tls_answers(lab, 7001, "shard.test") == {"a", "b"}
    assert tls_answers(lab, 7001, None) == {"a"}


def test_routers_that_cannot_work_say_so(lab: Lab, pods: Pods) -> None:
    pods.start_router("first", 7000)
    pods.start_router("no-certificate", 7010, DEFAULT_CERTIFICATE_DIR="")
    pods.start_router("no-key", 7020, DEFAULT_CERTIFICATE_PATH="/tls/tls.crt")
    pods.wait_for_log("first")
    pods.start_router("same-stats", 7030, STATS_PORT=7002)
    pods.start_router("port-held", 7040, ROUTER_SERVICE_HTTP_PORT=7002)

    assert [pods.exit_code(name) for name in ("no-certificate", "no-key", "same-stats")] == [1, 1, 1]
    pods.wait_for_log("port-held", "HAProxy did not start")
    assert [status(lab, 7042, path) for path in ("/healthz", "/healthz/ready")] == [500, 500]


def test_router_keeps_serving_through_its_shutdown_delay(lab: Lab, pods: Pods) -> None:
    pods.start_router("slow", 7000, ROUTER_GRACEFUL_SHUTDOWN_DELAY="3s")
    pods.wait_for_log("slow")
    lab.kubectl("delete", "pod", "slow", "-n", NAMESPACE, "--wait=false")

    wait_for(lambda: status(lab, 7002, "/healthz/ready") == 500, "readiness to fail", 20)
    assert (status(lab, 7000), status(lab, 7002, "/healthz")) == (200, 200)
    wait_for(lambda: status(lab, 7000) == 0, "the router to stop before its grace period ends", 20)


@pytest.mark.parametrize(
    ("kind", "opening"),
    [
        ("firewalld", "firewall-cmd --add-port=7100/tcp"),
        ("iptables", "iptables -I INPUT -p tcp --dport 7100 -j ACCEPT"),
    ],
)
def test_firewall_filters_one_node(lab: Lab, kind: Firewall, opening: str) -> None:
    def answered(node: str) -> bool:
        curl = ["curl", "--max-time", "5", "--interface", OUTSIDE_ADDRESS, f"{lab.addresses[node]}:7100"]
        return lab.run(curl, check=False).returncode == 0

    server = "busybox httpd -f -p 7100 -h /run/sshd"
    with lab.background("n1", server), lab.background("n2", server):
        wait_for(lambda: answered("n1") and answered("n2"), "both servers")
        try:
            lab.start_firewall("n1", kind)
            assert (answered("n1"), answered("n2")) == (False, True)
            lab.on_node("n1", opening)
            assert answered("n1")
            lab.start_firewall("n1", kind)
            assert not answered("n1")
        finally:
            lab.stop_firewall("n1")
        assert answered("n1")
    assert not answered("n1")


def test_ansible_reaches_nodes_whose_files_and_settings_are_their_own(lab: Lab) -> None:
    script = "hostname >/etc/lab-check; test -w /proc/sys/net/ipv4/ip_forward && ! test -w /proc/sys/vm/swappiness"
    lab.run([sys.executable, "-m", "ansible", "adhoc", "-i", lab.inventory, "nodes", "-m", "shell", "-a", script])

    assert [lab.on_node(name, "cat /etc/lab-check").stdout for name in lab.nodes] == ["n1\n", "n2\n"]
    assert not Path("/etc/lab-check").exists()


def test_busybox_serves_health_checks(lab: Lab, pods: Pods) -> None:
    pods.start("operator", image=BUSYBOX_IMAGE, args=["httpd", "-f", "-p", "7200"])
    wait_for(lambda: status(lab, 7200, "/healthz"), "httpd")

    assert status(lab, 7200, "/healthz") == 200


def test_limited_account_outlasts_a_restart_of_the_api_server(control_plane: Lab) -> None:
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]
    kubeconfig = control_plane.service_account_kubeconfig("lab-check", rules=rules)
    attached = Lab.attach(control_plane.directory)
    attached.stop_api_server()
    try:
        with pytest.raises(LabError, match="refused"):
            control_plane.get("nodes")
    finally:
        attached.start_api_server()

    assert control_plane.get("pods", f"--kubeconfig={kubeconfig}")["kind"] == "List"
    with pytest.raises(LabError, match="forbidden"):
        control_plane.get("nodes", f"--kubeconfig={kubeconfig}")


def test_legacy_lab_lacks_what_openshift_3_lacks(legacy_lab: Lab) -> None:
    served = set(legacy_lab.kubectl("api-versions").split())
    assert "apps.openshift.io/v1" in served
    assert not [api for api in served if api.startswith(("coordination", "discovery"))]
    manifest = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "lab-check"}}'
    with pytest.raises(LabError, match="Server-side apply not available"):
        legacy_lab.kubectl("apply", "--server-side", "--validate=false", "-f", "-", stdin=manifest)
    with pytest.raises(LabError, match=r"dryRun .*feature is disabled"):
        legacy_lab.kubectl("create", "configmap", "lab-check", "--dry-run=server")


@pytest.mark.usefixtures("lab_available")
def test_killed_owner_leaves_nothing_behind(tmp_path: Path) -> None:
    directory = tmp_path / ("a long, spaced path " * 8)
    script = "import os, sys; from tests.lab import Lab; Lab.start(1, directory=sys.argv[1]); os.kill(os.getpid(), 9)"
    owner = subprocess.Popen([sys.executable, "-c", script, directory], cwd=CHECKOUT)
    made = wait_for(lambda: (found := record.find(directory)) and NODE in found.inits and found, "the lab")

    assert owner.wait() == -signal.SIGKILL
    wait_for(lambda: not any(init.alive for init in made.inits.values()), "its processes to end", 30)
    record.claim(tmp_path / "next", legacy=False).destroy()
    assert [path for path in (directory, made.folder, *made.cgroups) if path.exists()] == []


@pytest.mark.usefixtures("lab_available")
def test_lab_refuses_a_folder_with_other_files(tmp_path: Path) -> None:
    (tmp_path / "notes").touch()
    with pytest.raises(LabError, match="not a lab"):
        Lab.start(0, directory=tmp_path)

    assert os.listdir(tmp_path) == ["notes"]
