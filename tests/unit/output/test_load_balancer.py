import http.client
import re
import socket
import subprocess
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.load_balancer import haproxy_config

from tests.lab import wait_for
from tests.unit.output.plans import claim, fleet_plan, hostile_plan, plan_of, shard, small_plan
from tests.unit.output.programs import require_program

FLEET = Fleet(
    [
        Node("n1", {"pool": "edge"}, addresses=("n1.example.com", "127.0.0.2")),
        Node("n2", {"pool": "edge"}, addresses=("::1",)),
        Node("localhost", {"pool": "inner"}),
    ]
)
EDGE, INNER = {"pool": "edge"}, {"pool": "inner"}


def sections(*shards):
    text = haproxy_config(plan_of(FLEET, shards))
    return {lines[0]: [line.strip() for line in lines[1:]] for lines in map(str.splitlines, text.split("\n\n"))}


def check(config, tmp_path):
    (tmp_path / "haproxy.cfg").write_text(config)
    command = [require_program("haproxy"), "-c", "-f", tmp_path / "haproxy.cfg"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, re.findall(r".*(?:WARNING|ALERT).*", result.stderr)) == (0, [])


def test_a_shard_has_its_nodes_ports_and_health_check():
    found = sections(shard(FLEET, "a", EDGE, 8080, 8443, 1937))
    assert found["frontend default_a_https"] == ["bind :8443", "default_backend default_a_https"]
    assert found["backend default_a_https"] == [
        "option httpchk GET /healthz/ready",
        "default-server port 1937 inter 2s downinter 500ms fall 2 rise 1 init-addr libc,none",
        "server n1 127.0.0.2:8443 check",
        "server n2 [::1]:8443 check",
    ]


def test_the_check_follows_the_metrics_port_and_the_proxy_protocol_is_spoken():
    one = shard(FLEET, "a", EDGE, 80, 443, 1936, claim("metrics", 1935), env=[("ROUTER_USE_PROXY_PROTOCOL", "True")])
    assert re.fullmatch("default-server port 1935 .* send-proxy", sections(one)["backend default_a_http"][1])


@pytest.mark.parametrize(("value", "expected"), [("1", True), ("t", True), ("TRUE", True), ("tRue", False)])
def test_the_proxy_protocol_switch_is_read_as_the_router_reads_it(value, expected):
    one = shard(FLEET, "a", EDGE, 80, 443, 1936, env=[("ROUTER_USE_PROXY_PROTOCOL", value)])
    assert sections(one)["backend default_a_http"][1].endswith(" send-proxy") == expected


def test_a_spare_frontend_port_stays_when_shards_are_added():
    a, b, c = (shard(FLEET, name, INNER, 80, 443, stats) for name, stats in zip("abc", (1936, 1937, 1938), strict=True))
    before, after = sections(a, c), sections(a, b, c)
    assert before["frontend default_c_http"] == after["frontend default_c_http"]
    assert len({line for lines in after.values() for line in lines if line.startswith("bind")}) == 6


@pytest.mark.parametrize(("selector", "warnings"), [(EDGE, 2), (INNER, 0)])
def test_shards_that_a_health_check_cannot_tell_apart_are_named(selector, warnings):
    found = sections(shard(FLEET, "a", EDGE, 80, 443, 1936), shard(FLEET, "b", selector, 80, 443, 1936))
    assert sum("cannot tell" in heading for heading in found) == warnings


def test_haproxy_accepts_every_kind_of_shard(tmp_path):
    hidden = (claim("http", 83), claim("stats", 1939, address="127.0.0.1"))
    shards = [
        shard(FLEET, "a", EDGE, 80, 443, 1936, env=[("ROUTER_USE_PROXY_PROTOCOL", "true")]),
        shard(FLEET, "b_c", INNER, 80, 443, 1936, namespace="a"),
        shard(FLEET, "c", INNER, 81, 444, 1937, namespace="a_b"),
        shard(FLEET, "nowhere", {"pool": "none"}, 82, 445, 1938),
        replace(shard(FLEET, "no-health", EDGE, 83, 446, 1939), claims=hidden),
    ]
    check(haproxy_config(plan_of(FLEET, shards)), tmp_path)


def odd_nodes_plan():
    addresses = {"a b": "999.1.1.1", "a_b": ":::", "a-b": "1:2", "#": "", "é": "fe80::1%eth0"}
    fleet = Fleet(Node(name, {}, addresses=(address,)) for name, address in addresses.items())
    return plan_of(fleet, [shard(fleet, "a", {}, 80, 443, 1936)])


@pytest.mark.parametrize("plan", [small_plan(), hostile_plan(), odd_nodes_plan(), fleet_plan(40, 4, 12)])
def test_haproxy_accepts_any_names(plan, tmp_path):
    # These nodes do not exist, so no name server is asked for them.
    check(haproxy_config(plan).replace("init-addr libc,none", "init-addr none"), tmp_path)


@contextmanager
def serving(address, port, status=200):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status, address)
            self.end_headers()

    with HTTPServer((address, port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def answering_node(port):
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        connection.request("GET", "/")
        return connection.getresponse().reason
    return None


def test_requests_reach_the_healthy_nodes_only(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", str)  # HTTPServer would look its address up
    sick, *healthy = addresses = ["127.0.0.2", "127.0.0.3", "127.0.0.4"]
    with ExitStack() as stack:
        port = stats = 0
        for address in addresses:
            port = stack.enter_context(serving(address, port))
            stats = stack.enter_context(serving(address, stats, 500 if address == sick else 200))
        fleet = Fleet(Node(address, {}, addresses=(address,)) for address in addresses)
        one = replace(shard(fleet, "a", {}, 0, 0, 0), claims=(claim("http", port), claim("stats", stats)))
        # The balancer shares this machine with its nodes, so it cannot have the port on every address.
        config = haproxy_config(plan_of(fleet, [one])).replace("bind :", "bind 127.0.0.1:")
        (tmp_path / "haproxy.cfg").write_text(config)
        balancer = stack.enter_context(subprocess.Popen([require_program("haproxy"), "-f", tmp_path / "haproxy.cfg"]))
        stack.callback(balancer.terminate)
        wait_for(lambda: {answering_node(port) for _ in range(12)} == set(healthy), "the healthy nodes alone", 30)
