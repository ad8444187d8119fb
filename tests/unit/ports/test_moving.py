import json

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import clone
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ports.renumber import is_movable, port_named

from tests.unit.ports.claims_support import container, manifest, move_port, proxied_exporter, router


def service(port, app="app", namespace="ns"):
    spec = {"selector": {"app": app}, "ports": [port]}
    return {"kind": "Service", "metadata": {"name": "s", "namespace": namespace}, "spec": spec}


def both_protocols(number):
    return [{"name": name, "containerPort": number, "protocol": name.upper()} for name in ("tcp", "udp")]


@pytest.mark.parametrize(
    ("name", "build"),
    [
        (
            "metrics",
            lambda n: manifest(
                container(
                    f"--metrics-bind-address=:{n}",
                    "--upstream=db:8080",
                    "--queue=8080",
                    env={"DB_PORT": "8080"},
                    ports=[{"name": "metrics", "containerPort": n, "hostPort": n}],
                    probe=n,
                ),
                annotations={"prometheus.io/port": str(n)},
            ),
        ),
        ("health", lambda n: manifest(container("--health-port", n, ports={"healthz": n}, probe="healthz"))),
        ("health", lambda n: manifest(container("--health-addr=127.0.0.1:$(P)", env={"P": str(n), "Q": "8080"}))),
        (
            "metrics",
            lambda n: manifest(container("-c", f"P={n}\nsleep 8080; a --metrics-port $P || b --metrics-port={n}")),
        ),
        ("healthz", lambda n: manifest(container(ports={"healthz": n}), container(f"--health-port={n}", name="side"))),
        ("tcp", lambda n: manifest(container(env={"ML_BIND_PORT": str(n)}, ports=both_protocols(n)))),
        ("web", lambda n: manifest(container(f"--port={n}", ports={"web": n}, probe=n), hostNetwork=False)),
        ("game", lambda n: manifest(container("-p", str(n), ports={"game": n}))),
        ("http", lambda n: manifest(router(env={"ROUTER_SERVICE_HTTP_PORT": str(n)}, ports={"http": n}))),
        (
            "metrics",
            lambda n: manifest(
                container(
                    f"--metrics-addr=127.0.0.1:{n}", readinessProbe={"exec": {"command": ["curl", f"localhost:{n}"]}}
                ),
                container(f"--upstream=http://127.0.0.1:{n}/", name="proxy"),
            ),
        ),
        (
            "web",
            lambda n: manifest(
                container("--port=8080", ports=[{"name": "web", "containerPort": 8080, "hostPort": n}]),
                hostNetwork=False,
            ),
        ),
    ],
)
def test_moves_every_mention_and_nothing_else(name, build):
    objects = [build(8080)]
    assert move_port(objects, 0, name, 19001) == [build(19001)]
    assert objects == [build(8080)]
    assert port_named(build(19001), name).socket.port == 19001


@pytest.mark.parametrize(
    ("name", "changed"),
    [("https", ["]:9100", 'Port": 9100', 'port": 9100']), ("metrics", ["127.0.0.1:9100"])],
)
def test_sockets_that_share_a_number_move_apart(name, changed):
    expected = json.dumps([proxied_exporter(), service({"port": 1, "targetPort": 9100})])
    for text in changed:
        expected = expected.replace(text, text.replace("9100", "9200"))
    objects = [proxied_exporter(), service({"port": 1, "targetPort": 9100})]
    assert move_port(objects, 0, name, 9200) == json.loads(expected)


def test_services_follow():
    untouched = [
        service({"port": 80, "targetPort": "metrics"}),
        service({"port": 8080, "protocol": "UDP"}),
        service({"port": 8080}, app="other"),
        service({"port": 8080}, namespace="other"),
    ]
    app = manifest(container("--metrics-port=8080", ports={"metrics": 8080}))
    objects = [app, service({"port": 80, "targetPort": 8080}), service({"port": 8080}), *untouched]
    before = clone(objects)
    assert move_port(objects, 0, "metrics", 9000)[1:] == [
        service({"port": 80, "targetPort": 9000}),
        service({"port": 8080, "targetPort": 9000}),
        *untouched,
    ]
    assert objects == before


def test_a_number_that_nothing_carries():
    obj = manifest(container("--health-port=8081", ports={"metrics": 8080}, probe=8080))
    assert [is_movable(obj, port_named(obj, name)) for name in ("metrics", "health")] == [False, True]
