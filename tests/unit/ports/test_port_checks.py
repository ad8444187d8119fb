import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.port_ephemeral import check_port_ephemeral
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.port_mismatch import check_port_mismatch
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.port_node_range import check_port_node_range
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.port_undeclared import check_port_undeclared
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.reports import HostReport
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import clone
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.claims import claims_of, with_binds

from tests.unit.ports.claims_support import (
    FLEET,
    container,
    how_to_move,
    listening,
    manifest,
    move_port,
    proxied_exporter,
    router,
    workload,
)

NGINX = "registry.k8s.io/ingress-nginx/controller:v1.11.0"
MOVED = {"http": 180, "https": 1443}
SEPARATE = {"STATS_PORT": "1936", "ROUTER_LISTEN_ADDR": "0.0.0.0:1935"}


def mismatches(*containers, **pod):
    found = check_port_mismatch([workload(manifest(*containers, **pod))])
    return ", ".join(f"{finding.severity} {finding.port}" for finding in found)


@pytest.mark.parametrize(
    ("app", "expected"),
    [
        (container(image=NGINX, ports=MOVED), "error 80, error 443"),
        (container("--http-port=80", "--https-port=443", ports=MOVED), "error 80, error 443"),
        (container("--http-port=180", "--https-port", "1443", image=NGINX, ports=MOVED), ""),
        (container("--metrics-addr=:8080", ports={"http-metrics": 9258}), "error 8080"),
        (container("--metrics-addr=:8080", ports={"webhook": 9443, "envoy-metrics": 9964}), ""),
        (container("--metrics-addr=:1", "--health-addr=:2", ports={"metrics": 2, "healthz": 1}), "error 1, error 2"),
        (container("--web.listen-address=:9200", ports=[{"containerPort": 9100}]), "error 9200"),
        (container("--port=8080", ports={"metrics": 9090}), "warning 8080"),
        (container("--metrics-addr=:1", env={"METRICS_PORT": "2"}, ports={"metrics": 2}), "error 1, warning 2"),
        (container(env={"RAFT_PORT": "7000"}, ports={"raft": 7001}), "error 7000"),
        (container(ports=[{"containerPort": 80, "hostPort": 8080}]), "error 8080"),
        (container(ports={"health": 80}, probe="healthz"), "error None"),
        (container("--health-addr=:9440", probe=8081), "error 8081"),
        (container("--health-addr=127.0.0.1:9440", probe=9440), "error 9440"),
        (container("--health-addr=127.0.0.1:9440", probe={"port": 9440, "host": "localhost"}), ""),
        (container("--port=9120", ports={"monitoring": 9120}, probe=17472), ""),
        (router(ports={"http": 8080, "https": 443, "metrics": 1936}, probe=1936), "error 80"),
        (router(ports=[{"containerPort": number} for number in (7080, 7443)]), "error 80, error 443"),
        (router(ports=[{"containerPort": number} for number in (80, 443, 5000)]), ""),
        (router(env=SEPARATE, ports={"stats": 1936, "router-stats": 1935}, probe=1935), ""),
        (router(env=SEPARATE, ports={"stats": 1936, "router-stats": 1935}, probe=1936), "error 1936"),
        (router(env=SEPARATE, ports={"stats": 1936, "router-stats": 1940}), "error 1935"),
        (router(env={"ROUTER_SERVICE_HTTP_PORT": "eighty"}), "error None"),
        (router(env={"STATS_PORT": "-1", "ROUTER_METRICS_TYPE": "haproxy"}), "error None"),
    ],
)
def test_mismatch(app, expected):
    assert mismatches(app) == expected


def test_mismatch_across_the_pod():
    app = container("--metrics-addr=127.0.0.1:8080", ports={"metrics": 8443})
    assert mismatches(app, container("--secure-listen-address=:8443", name="proxy")) == ""
    assert mismatches(container("--metrics-addr=:8080"), annotations={"prometheus.io/port": "9090"}) == "warning 9090"
    assert mismatches(container("--metrics-addr=:8080", ports={"metrics": 9090}), hostNetwork=False) == "warning 8080"


def test_mismatch_with_binds():
    obj = manifest(container(ports=MOVED))
    (finding,) = check_port_mismatch([workload(obj, claims=with_binds(claims_of(obj), [Socket(80)], "binds"))])
    assert (
        finding.cause == 'in ns/app, container app, port "http" is declared as 180, but the process binds 80 by binds'
    )


def test_binds_vouch_for_a_probed_port():
    obj = manifest(container("--health-addr=:9440", probe=8081))
    assert not list(check_port_mismatch([workload(obj, claims=with_binds(claims_of(obj), [Socket(8081)], "binds"))]))


def test_mismatch_wording():
    (finding,) = check_port_mismatch([workload(manifest(router(ports={"http": 8080})))])
    assert finding.cause == (
        'in ns/app, container router, port "http" is declared as 8080,'
        " but the process binds 80 by the default of ROUTER_SERVICE_HTTP_PORT"
    )
    assert finding.fix == "Declare 80 in its place, or set ROUTER_SERVICE_HTTP_PORT to 8080."


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (
            manifest(container("--health-addr=:9440")),
            ("info", "9440/TCP (health) by flag --health-addr of container app"),
        ),
        (manifest(container()), None),
        (
            manifest(container("--port=80", "--health-addr=:$(FROM_A_CONFIG_MAP)", ports={"web": 80})),
            ("warning", "was not checked"),
        ),
        (manifest(container(), hostNetwork=False), None),
        (manifest(router(tag="3.11", ports={"http": 80, "https": 443, "stats": 1936})), None),
        (proxied_exporter(), None),
    ],
)
def test_undeclared(obj, expected):
    found = [one for one in check_port_undeclared([workload(obj)]) if "may open host ports" not in one.cause]
    assert [(one.severity, expected[1] in one.cause) for one in found] == ([(expected[0], True)] if expected else [])


def ephemeral(port, reports=(), will_reserve=0, fleet=FLEET):
    workloads, by_node = [listening(f":{port}", nodes=fleet.all)], {report.host: report for report in reports}
    found = check_port_ephemeral(workloads, fleet, by_node, (32768, 60999), will_reserve, how_to_move, {})
    return [" ".join((finding.severity, *finding.nodes)) for finding in found]


def test_ephemeral_goes_by_each_host():
    wide = HostReport("infra", (1025, 65000), (), True, {})
    reserved = HostReport("master", (1025, 65000), ((9090, 9090),), True, {})
    assert ephemeral(9090) == []
    assert ephemeral(9090, [wide, reserved]) == ["error infra"]
    assert ephemeral(49500, [wide], FLEET.named(["infra", "worker"])) == ["error master", "warning infra worker"]


def test_ephemeral_with_no_node_list():
    assert [ephemeral(49500, will_reserve=will, fleet=Fleet([])) for will in (0, 1)] == [["error"], ["warning"]]


def test_node_range():
    workloads = [listening(f":{port}") for port in (29999, 30000, 32767, 32768)]
    found = check_port_node_range(workloads, (30000, 32767), how_to_move)
    assert [finding.fix for finding in found] == ["Move 30000.", "Move 32767."]


def places(value, path=()):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield *path, key
        yield from places(item, (*path, key))


@pytest.mark.parametrize("junk", [None, True, 1.5, 9100, "", "²", " $(", [], [None, [1]], {"a": []}])
@pytest.mark.parametrize("obj", [proxied_exporter(), manifest(router(env=SEPARATE, ports={"https": 443}, probe=1935))])
def test_any_type_in_any_place(obj, junk):
    for *path, key in places(obj):
        holder = broken = clone(obj)
        for step in path:
            holder = holder[step]
        holder[key] = junk
        subject = workload(broken)
        assert all(0 < claim.socket.port < 65536 for claim in subject.claims)
        assert all(finding.fix for finding in (*check_port_mismatch([subject]), *check_port_undeclared([subject])))
        move_port([broken], 0, "https", 9200)
