import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.claims import (
    claims_of,
    is_router,
    with_binds,
)

from tests.unit.ports.claims_support import NODE_IP, container, manifest, proxied_exporter, router


def shown(obj, release=None):
    """A star marks a port that is not declared."""
    return ", ".join(
        f"{claim.name} {claim.socket}{'' if claim.declared else '*'}".replace("/TCP", "").strip()
        for claim in claims_of(obj, release)
    )


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("--metrics-bind-address=:8080", "metrics 8080*"),
        ("--metrics-addr 127.0.0.1:8080", "metrics 127.0.0.1:8080*"),
        ("-health-addr=localhost:9440", "health 127.0.0.1:9440*"),
        ("--health-addr=192.0.2.7:9440", "health 192.0.2.7:9440*"),
        ("--health-probe-bind-address [::1]:8081", "health [::1]:8081*"),
        ("--healthProbeBindAddress=0.0.0.0:8081", "health 8081*"),
        ("--secure-port=10258 --bind-address=127.0.0.1", "https 127.0.0.1:10258*"),
        ("--bind-address ::1 --port 8080", "main [::1]:8080*"),
        ("--host=127.0.0.1 --port=8081 --telemetry-port=8082", "main 127.0.0.1:8081*, metrics 8082*"),
        ("--web.listen-address=:9100 --web.listen-address=:9101", "metrics 9100*, metrics-2 9101*"),
        ("--metrics-port=1000 --metrics-port=2000", "metrics 2000*"),
        (
            "--listen-client-urls=https://127.0.0.1:2379,https://[::1]:2379",
            "client 127.0.0.1:2379*, client-2 [::1]:2379*",
        ),
        ("--listen=udp://:514", "main 514/UDP*"),
        ("--http-endpoint=localhost:9808", "http 127.0.0.1:9808*"),
        ("--leader-elect --webhook-port 9443", "webhook 9443*"),
        ("--metrics-addr=:8080 --health-addr=:8080", "metrics 8080*, health 8080*"),
        ("--port=8080 --metrics-port=8080", "main 8080*"),
    ],
)
def test_listen_flags(args, expected):
    assert shown(manifest(container(*args.split()))) == expected


@pytest.mark.parametrize(
    "args",
    [
        "--metrics-bind-address=0",
        "--metrics-bind-address=",
        "--health-addr=:0 --secure-port=0 --webhook-port=-1",
        "--metrics-port=9090 --enable-metrics=false",
        "--upstream=http://127.0.0.1:8080/",
        "--etcd-servers=https://127.0.0.1:2379,https://10.0.0.2:2379",
        "--advertise-address=10.0.0.1:6443 --kubelet-port=10250",
        "--host=db.example.com --port=5432",
        "--metrics-address=collector.monitoring:8125",
        "--server=localhost:8080 --health-url=http://localhost:8080/",
        "--listen-backlog=128 --metrics-port-retries=3 --probe-timeout=5 --schedule=:30",
        "--csi-address=/csi/csi.sock --endpoint=unix:///csi/csi.sock",
        "--port=70000",
    ],
)
def test_flags_that_open_nothing(args):
    assert shown(manifest(container(*args.split()))) == ""


@pytest.mark.parametrize(
    ("env", "args", "expected"),
    [
        ({"METRICS_PORT": "9258"}, [], "metrics 9258*"),
        ({"HEALTH_PORT": 9259}, ["--health-addr=127.0.0.1:$(HEALTH_PORT)"], "health 127.0.0.1:9259*"),
        ({"A": "91", "B": ":$(A)00"}, ["--listen=$(B)"], "main 9100*"),
        ({"IP": NODE_IP}, ["--metrics-addr", "$(IP):8080"], "metrics node:8080*"),
        ({"ML_BIND_ADDR": NODE_IP, "ML_BIND_PORT": "7946"}, [], "ml node:7946*"),
        ({"FELIX_PROMETHEUSMETRICSPORT": "9091"}, [], "metrics 9091*"),
        ({"FELIX_PROMETHEUSMETRICSPORT": "9091", "FELIX_PROMETHEUSMETRICSENABLED": "false"}, [], ""),
        ({"METRICS_PORT": "1000"}, ["--metrics-addr=:2000"], "metrics 2000*"),
        ({"EXTRA": "--v=2 --health-port 9440"}, ["-c", "exec app $EXTRA"], "health 9440*"),
        ({"KUBERNETES_SERVICE_PORT": "6443", "DB_PORT": "5432", "ELASTIC_HTTP_PORT": "9200"}, [], ""),
        ({"SERVER_HOST": "api.example.com", "SERVER_PORT": "443"}, [], ""),
        ({"PORT": "443"}, ["--url=https://api.example.com:$(PORT)"], ""),
        ({"IP": NODE_IP, "METRICS_ENDPOINT": "$(IP):4317", "HTTP_PROXY": "127.0.0.1:3128"}, [], ""),
    ],
)
def test_variables(env, args, expected):
    assert shown(manifest(container(*args, env=env))) == expected


def test_script():
    script = """#!/bin/bash
        # app --metrics-port=1
        HEALTH=9440
        echo "was --port 2"; psql --port 5432
        if true; then exec /bin/app \\
          --health-addr="127.0.0.1:${HEALTH}" \\
          --metrics-bind-address ":$NUMBER" --webhook-port=${UNSET:-9443} >/dev/null; fi
    """
    app = container(script, command=["/bin/bash", "-ec"], env={"NUMBER": "9258"})
    assert shown(manifest(app)) == "health 127.0.0.1:9440*, metrics 9258*, webhook 9443*"


def test_probes_and_annotations_say_where_they_were_read():
    elsewhere = container(name="other", probe={"port": 443, "host": "api.example.com"})
    obj = manifest(container(probe=9440), elsewhere, annotations={"prometheus.io/port": "9090"})
    assert [(claim.socket.port, claim.origin, claim.source) for claim in claims_of(obj)] == [
        (9440, "inferred", "livenessProbe of container app"),
        (9090, "inferred", "annotation prometheus.io/port"),
    ]


def test_declared_port_bound_on_loopback():
    (claim,) = claims_of(manifest(container("--health-addr=127.0.0.1:9259", ports={"healthz": 9259})))
    assert (claim.name, claim.socket, claim.declared) == ("healthz", Socket(9259, "TCP", "127.0.0.1"), Socket(9259))


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (proxied_exporter(), "https node:9100, metrics 127.0.0.1:9100*"),
        (
            manifest(container(ports={"healthz": 9808}, probe="healthz"), container("--health-port=9808", name="side")),
            "healthz 9808",
        ),
        (manifest(container("--port=80"), container("--port=80", name="side")), "main 80*, main-2 80*"),
        (manifest(*(container(name=name, env={"METRICS_PORT": "80"}) for name in "ab")), "metrics 80*"),
        (manifest(container("--listen=:53", ports=[{"containerPort": 53, "protocol": "UDP"}])), "main 53/UDP"),
        (
            manifest(
                initContainers=[
                    container(name="setup", ports={"gone": 1}),
                    container(name="side", ports={"kept": 2}, restartPolicy="Always"),
                ]
            ),
            "kept 2",
        ),
        (
            manifest(
                container(
                    "--metrics-port=9090",
                    ports=[{"containerPort": 80, "hostPort": 8080, "hostIP": "127.0.0.1"}, {"containerPort": 81}],
                ),
                hostNetwork=False,
            ),
            "127.0.0.1:8080",
        ),
    ],
)
def test_pods(obj, expected):
    assert shown(obj) == expected


METRICS = {"ROUTER_METRICS_TYPE": "haproxy"}


@pytest.mark.parametrize(
    ("args", "env", "expected"),
    [
        ([], {}, "stats 1936*"),
        ([], {"STATS_PORT": "0"}, "stats 1936*"),
        ([], {"STATS_PORT": "-1"}, ""),
        (["--stats-port=1938"], {"STATS_PORT": "1937"}, "stats 1938*"),
        ([], {"STATS_PORT": "1937", "ROUTER_LISTEN_ADDR": ""}, "stats 1937*"),
        ([], {"ROUTER_LISTEN_ADDR": "127.0.0.1:1940"}, "stats 1940*"),
        ([], {"ROUTER_LISTEN_ADDR": "127.0.0.1:1940", "STATS_PORT": "1940", **METRICS}, "stats 127.0.0.1:1940*"),
        (
            ["--listen-addr", ":1941"],
            {"ROUTER_LISTEN_ADDR": ":1940", "STATS_PORT": "1937"},
            "stats 1937*, metrics 1941*",
        ),
    ],
)
def test_router_stats(args, env, expected):
    assert shown(manifest(router(*args, env=env))) == f"http 80*, https 443*, {expected}".rstrip(", ")


def test_stats_beside_metrics_is_only_held():
    env = {"ROUTER_LISTEN_ADDR": "0.0.0.0:1935", "STATS_PORT": "1936"}
    obj = manifest(
        router(env=env, ports={"extra": 5000, "router-stats": 1935, "stats": 1936, "https": 443, "http": 80})
    )
    assert shown(obj) == "http 80, https 443, stats 1936, metrics 1935, extra 5000"
    assert [claim.name for claim in claims_of(obj) if not claim.bound] == ["stats"]


@pytest.mark.parametrize(
    ("tag", "release", "has_sni"),
    [("4.9", "4.16", True), ("v4.10.3", "3.11", False), ("latest", (4, 10), False), ("latest", None, True)],
)
def test_sni_sockets_go_by_the_image_first(tag, release, has_sni):
    obj = manifest(router(tag=tag, env={"ROUTER_SERVICE_SNI_PORT": "10445"}))
    assert shown(obj, release).endswith("sni 127.0.0.1:10445*, no-sni 127.0.0.1:10443*") == has_sni


def test_router_on_ipv6():
    claims = claims_of(manifest(router(env={"ROUTER_IP_V4_V6_MODE": "v4v6"})))
    assert {claim.socket.address for claim in claims} == {"::"}


def test_router_without_host_network():
    ports = [{"containerPort": 80, "hostPort": 8080}, {"name": "metrics", "containerPort": 1936, "hostPort": 1937}]
    assert shown(manifest(router(tag="3.11", ports=ports), hostNetwork=False)) == "http 8080, stats 1937"


def test_what_is_a_router():
    assert is_router(manifest(container(env={"ROUTER_SERVICE_NAME": "a"})))
    assert is_router(manifest(router()))
    assert not is_router(manifest(container(env={"ROUTER_SERVICE_HOST": "10.0.0.1"})))


def test_binds_add_or_widen():
    claims = claims_of(manifest(container(probe={"port": 9440, "host": "localhost"})))
    assert [
        (claim.socket, claim.origin) for claim in with_binds(claims, [Socket(9440), Socket(9440, "UDP")], "binds")
    ] == [
        (Socket(9440), "written"),
        (Socket(9440, "UDP"), "written"),
    ]


def test_variables_that_double_stay_small():
    env = {"V0": "x" * 100} | {f"V{n}": f"$(V{n - 1})$(V{n - 1})" for n in range(1, 60)}
    assert shown(manifest(container("--port=80", "--name=$(V59)", env=env))) == "main 80*"
