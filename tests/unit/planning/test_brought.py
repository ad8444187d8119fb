"""Brought manifests: their types, and ports that `ports` and edits move."""

import re

import pytest
import yaml

from tests.unit.fixes.pasting import edits_in
from tests.unit.planning.support import operator, plan
from tests.unit.ports.claims_support import NODE_IP, container, manifest

FIRST = "spec.template.spec.containers[0]"
NGINX = "registry.k8s.io/ingress-nginx/controller:v1.11.2"
SELECTOR = {"matchLabels": {"app": "app"}}


def daemon(*containers, name="app", **fields):
    obj = manifest(*containers, **fields) | {"apiVersion": "apps/v1"}
    obj["metadata"] = {"name": name, "namespace": "default"}
    obj["spec"]["template"]["metadata"]["labels"] = {"app": name}
    obj["spec"]["selector"] = {"matchLabels": {"app": name}}
    return obj


def other(api_version, kind, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "app", "namespace": "default"}, **fields}


def service(target, **spec):
    ports = [{"port": 8090, "targetPort": target}]
    return other("v1", "Service", spec={"selector": {"app": "app"}, "ports": ports, **spec})


def exporter(metrics=8090, health=8091):
    flags = "--metrics-port", str(metrics), f"--health-addr=:{health}"
    app = container(*flags, ports={"metrics": metrics, "health": health}, probe=health)
    return [daemon(app, annotations={"prometheus.io/port": str(metrics)}), service(metrics)]


def brought(objects, *others, **keys):
    return plan([], berth_platform="kubernetes", berth_operators=[{"name": "x", "manifests": objects, **keys}, *others])


def specs(outcome):
    return [obj.get("spec") for obj in outcome.plan.objects]


def put(key, value):
    return {"action": "put", "key": f"{FIRST}.{key}", "value": value}


def add(field, value):
    return {"action": "append", "key": f"{FIRST}.{field}", "value": value}


def pasted(finding):
    return yaml.safe_load("\n".join(re.findall(r"^  .*", finding.fix, re.M)))


def sockets(outcome, name="app"):
    return sorted(str(claim.socket) for claim in outcome.workload(name).claims)


def typed(truth, number, protocol, word):
    ports = [{"name": "metrics", "containerPort": number(8090), "protocol": protocol}]
    app = container("--metrics-port", word(8090), env={"HEALTH_PORT": word(8091)}, ports=ports, probe=number(8091))
    obj = daemon(app, hostNetwork=truth) | {"kind": "Deployment"}
    obj["spec"]["replicas"] = number(2)
    return [obj, service(number(8090))]


@pytest.mark.parametrize("truth", ["True", "yes"])
def test_a_file_as_people_save_it_equals_a_clean_one(truth):
    loose, clean = (brought(typed(*how)) for how in ((truth, str, "tcp", int), (True, int, "TCP", str)))
    assert (specs(loose), loose.problems) == (specs(clean), clean.problems)
    assert (loose.ports["app"], loose.workload("app").replicas) == ({"metrics": 8090, "health": 8091}, 2)


def test_a_snapshot_as_people_save_it_holds_its_ports():
    held = daemon(container(ports=[{"containerPort": "9500", "protocol": "tcp"}]), hostNetwork="True")
    outcome = plan([], berth_snapshot=[held], berth_operators=[operator("new", ports={"metrics": 9500})])
    assert [finding.port for finding in outcome.findings("port-conflict", "error")] == [9500]


@pytest.mark.parametrize(
    ("obj", "said"),
    [
        (daemon(container(), hostNetwork="maybe"), '"maybe" is neither true nor false'),
        (daemon(container(ports={"web": "http"})), '"http" is not a'),
        (daemon(container(ports=[{"containerPort": 9000, "protocol": "tpc"}])), "tpc"),
    ],
)
def test_a_value_that_cannot_be_read(obj, said):
    (finding,) = brought([obj]).findings("input", "error")
    assert said in finding.cause


@pytest.mark.parametrize(
    ("edits", "numbers"),
    [
        ([put("ports[0].containerPort", 9100)], (9100, 8091)),
        ([put("args[1]", "9100")], (9100, 8091)),
        ([put("args[1]", "9100"), put("ports[0].containerPort", 9100)], (9100, 8091)),
        ([put("args[2]", "--health-addr=:19100")], (8090, 19100)),
        ([put("args[1]", "8091"), put("args[2]", "--health-addr=:8090")], (8091, 8090)),
        (
            [put("args[1]", "8091"), put("ports[1].containerPort", 8090), put("livenessProbe.httpGet.port", 8090)],
            (8091, 8090),
        ),
    ],
)
def test_a_port_edited_in_one_place_moves_in_all(edits, numbers):
    outcome = brought(exporter(), edits=edits)
    assert specs(outcome) == specs(brought(exporter(*numbers)))
    assert not outcome.clean().findings("port-mismatch")


def test_an_edited_variable_moves_its_port():
    def app(number):
        return [daemon(container("--metrics-addr=:$(P)", env={"P": str(number)}, ports={"web": number}, probe=number))]

    assert specs(brought(app(8090), edits=[put("env[0].value", 9100)])) == specs(brought(app(9100)))


def test_an_edit_that_adds_a_second_socket_moves_nothing():
    app = daemon(container("--web.listen-address=:9100", ports={"metrics": 9100}))
    outcome = brought([app], edits=[add("args", "--web.listen-address=:9200")])
    assert sockets(outcome) == ["9100/TCP", "9200/TCP"]


def test_two_places_edited_to_different_numbers():
    outcome = brought(exporter(), edits=[put("ports[0].containerPort", 9100), put("args[1]", "9200")])
    (finding,) = outcome.findings("port-mismatch", "error")
    assert finding.cause == (
        "the metrics port of default/app is given different numbers:"
        ' berth_operators[0].edits[0] sets the containerPort of port "metrics" to 9100'
        " and berth_operators[0].edits[1] sets flag --metrics-port to 9200"
    )


@pytest.mark.parametrize(
    ("name", "edit"), [("metrics", put("args[1]", "9100")), ("pprof", add("args", "--pprof-port=9100"))]
)
def test_a_key_against_an_edit(name, edit):
    outcome = brought(exporter(), ports={name: 9000}, edits=[edit])
    (finding,) = outcome.findings(severity="error")
    assert finding.check == "port-mismatch"
    assert finding.cause.endswith(f"ports.{name} says 9000 and 9100 is written by berth_operators[0].edits[0]")
    assert outcome.ports["app"][name] == 9100
    brought(exporter(), ports={name: 9100}, edits=[edit]).clean()


def test_auto_leaves_a_number_that_an_edit_changed():
    rival = operator("rival", ports={"web": 9100})
    outcome = brought(exporter(), rival, ports={"metrics": "auto"}, edits=[put("args[1]", "9100")])
    assert outcome.ports["app"]["metrics"] == 9100
    assert outcome.findings("port-conflict", "error")


def test_auto_assigns_a_port_that_an_edit_adds():
    rival = operator("rival", ports={"web": 9100})
    outcome = brought(exporter(), rival, ports={"pprof": "auto"}, edits=[add("args", "--pprof-port=9100")])
    assert outcome.clean().container("app")["args"][-1] == "--pprof-port=9000"


def test_the_fix_for_an_edited_port_names_the_edit():
    (finding,) = brought(exporter(), edits=[put("args[1]", "30100")]).findings("port-node-range")
    assert "In berth_operators[0].edits[0] change 30100 to the free port 9000." in finding.fix


def test_swapping_two_ports():
    outcome = brought(exporter(), ports={"metrics": 8091, "health": 8090})
    assert specs(outcome.clean()) == specs(brought(exporter(8091, 8090)))


def speaker():
    ports = [{"name": name, "containerPort": 7946, "protocol": name.upper()} for name in ("tcp", "udp")]
    return [daemon(container(env={"ML_BIND_PORT": "7946"}, ports=ports))]


def test_ports_that_share_a_variable_cannot_differ():
    outcome = brought(speaker(), ports={"tcp": 7950, "udp": 7951})
    (finding,) = outcome.findings(severity="error")
    assert (finding.check, "env ML_BIND_PORT" in finding.cause) == ("port-mismatch", True)
    assert sockets(outcome) == ["7950/TCP", "7950/UDP"]


@pytest.mark.parametrize(
    ("ports", "number"),
    [({"tcp": "auto", "udp": "auto"}, 9001), ({"tcp": "auto"}, 9001), ({"tcp": "auto", "udp": 7951}, 7951)],
)
def test_ports_that_share_a_variable_get_a_number_that_is_free_for_both(ports, number):
    outcome = brought(speaker(), operator("rival", ports={"a": "7946/udp", "b": "9000/udp"}), ports=ports).clean()
    assert outcome.ports["app"] == {"tcp": number, "udp": number}
    assert outcome.env("app") == {"ML_BIND_PORT": str(number)}


@pytest.mark.parametrize(
    "command",
    [
        ["/grpc_health_probe", "-addr=:{}"],
        ["nc", "-z", "localhost", "{}"],
        ["sh", "-c", "nc -z 127.0.0.1 {}"],
        ["sh", "-c", "curl http://$HOST_IP:{}/quit; curl 0.0.0.0:{}/q; curl ${IP}:{}"],
        ["bash", "-c", "echo > /dev/tcp/127.0.0.1/{}"],
    ],
)
def test_commands_policies_and_monitors_follow(command):
    def objects(number):
        action = {"exec": {"command": [word.replace("{}", str(number)) for word in command]}}
        fields = {"readinessProbe": action, "lifecycle": {"preStop": action}, "env": {"IP": NODE_IP}}
        policy = {"podSelector": SELECTOR, "ingress": [{"ports": [{"port": number}]}]}
        monitor = {"selector": SELECTOR, "podMetricsEndpoints": [{"targetPort": number}]}
        return [
            daemon(container(f"--listen=:{number}", ports={"http": number}, **fields)),
            other("networking.k8s.io/v1", "NetworkPolicy", spec=policy),
            other("monitoring.coreos.com/v1", "PodMonitor", spec=monitor),
        ]

    outcome = brought(objects(9500), ports={"http": 9600})
    assert specs(outcome) == specs(brought(objects(9600)))
    assert not outcome.findings("port-mismatch")


def test_what_still_shows_the_old_number():
    probe = {"exec": {"command": ["curl", "peer:8090"]}, "timeoutSeconds": 8090}
    objects = [
        daemon(container("--listen=:8090", ports={"http": 8090}, readinessProbe=probe)),
        daemon(container("--listen=:8090"), name="unrelated", hostNetwork=False),
        service(8090, clusterIP="None"),
        other("v1", "ConfigMap", data={"app.ini": "port = 8090", "size": "18090"}),
        other(
            "networking.k8s.io/v1", "NetworkPolicy", spec={"podSelector": {}, "ingress": [{"ports": [{"port": 8090}]}]}
        ),
    ]
    (finding,) = brought(objects, ports={"app/http": 9600}).clean().findings("port-mismatch", "warning")
    assert finding.cause == (
        "the http port of default/app moves from 8090 to 9600, but 8090 still stands in"
        f" {FIRST}.readinessProbe.exec.command[1] of DaemonSet default/app,"
        " data.app.ini of ConfigMap default/app and spec.ingress[0].ports[0].port of NetworkPolicy default/app"
    )


@pytest.mark.parametrize("target", [None, 8090, "http"])
@pytest.mark.parametrize(("address", "port"), [("None", 9600), ("", 8090)])
def test_only_a_headless_services_own_port_follows(target, address, port):
    objects = [daemon(container("--listen=:8090", ports={"http": 8090})), service(8090, clusterIP=address)]
    objects[1]["spec"]["ports"] = [{"port": 8090, **({"targetPort": target} if target else {})}]
    outcome = brought(objects, ports={"http": 9600}).clean()
    assert outcome.object("Service")["spec"]["ports"] == [
        {"port": port, "targetPort": "http" if target == "http" else 9600}
    ]
    assert not outcome.findings("port-mismatch")


def test_addresses_with_a_protocol():
    flags = [
        f"--entryPoints.{part}" for part in ("metrics.address=:9100/tcp", "dns.address=:53/udp", "redis.address=:6379")
    ]
    outcome = brought([daemon(container(*flags))], ports={"metrics": 9200, "dns": 9053}).clean()
    assert sockets(outcome) == ["6379/TCP", "9053/UDP", "9200/TCP"]
    assert [flag.partition("=")[2] for flag in outcome.container("app")["args"]] == [":9200/tcp", ":9053/udp", ":6379"]


def nginx():
    return [daemon(container("/nginx-ingress-controller", image=NGINX, ports={"http": 80, "https": 443}))]


def test_the_fix_for_a_default_port_adds_its_flag():
    holder = daemon(container(ports={"web": 80}), name="holder")
    entry = {"name": "x", "manifests": nginx()}
    finding = plan([], berth_snapshot=[holder], berth_operators=[entry]).findings("port-conflict", "error")[0]
    fixed = plan([], berth_snapshot=[holder], berth_operators=[entry | pasted(finding)])
    assert not fixed.findings("port-conflict") + fixed.findings("port-mismatch") + fixed.findings("edit")
    assert fixed.container("app")["ports"][0]["containerPort"] == fixed.ports["app"]["http"] == 9000
    assert "sets flag --http-port" in finding.fix
    assert fixed.container("app")["args"][-1] == "--http-port=9000"


@pytest.mark.parametrize("wanted", [9000, "auto"])
def test_a_port_that_cannot_move_lists_no_phantom(wanted):
    rival = operator("rival", ports={"web": 80})
    bare = [daemon(container(image=NGINX, ports={"http": 80, "https": 443}))]
    outcome = brought(bare, rival, ports={"http": wanted})
    assert sockets(outcome) == sockets(brought(bare))
    (finding,) = outcome.findings("input", "error")
    assert [edit["value"] for edit in edits_in(finding)] == ["--http-port=9000"]


def test_an_unknown_program_gets_no_fix_that_fails():
    (finding,) = brought([daemon(container(ports={"web": 30100}))]).findings("port-node-range")
    assert "`ports` alone cannot move it" in finding.fix


def test_the_fix_names_the_workload_where_several_have_the_port():
    def objects():
        numbers = {"app": 30100, "second": 9500}
        return [daemon(container(f"--metrics-port={number}"), name=name) for name, number in numbers.items()]

    (finding,) = brought(objects()).findings("port-node-range")
    assert brought(objects(), **pasted(finding)).ports == {"app": {"metrics": 9000}, "second": {"metrics": 9500}}


SIDECAR = container("--health-addr=:9440", name="side", restartPolicy="Always")


@pytest.mark.parametrize(
    "entry",
    [
        operator("app", binds=["9440/udp"]),
        operator("app", args=["--health-addr=127.0.0.1:9440"]),
        {"manifests": [daemon(container(probe=9440)), daemon(container(ports={"web": 9500}), name="second")]},
        {"manifests": [daemon(container(), initContainers=[SIDECAR])]},
        {"manifests": [daemon(container("--health-addr=:9440"))], "ports": {"health": 9600}},
        {
            "manifests": [daemon(container())],
            "ports": {"health": "auto"},
            "edits": [add("args", "--health-addr=:30100")],
        },
    ],
)
def test_the_fix_for_an_undeclared_port_can_be_pasted(entry):
    before = plan([], berth_platform="kubernetes", berth_operators=[{"name": "app", **entry}])
    (finding,) = (one for one in before.findings("port-undeclared") if one.port)
    edits = [*entry.get("edits", ()), *edits_in(finding)]
    after = plan([], berth_platform="kubernetes", berth_operators=[{"name": "app", **entry, "edits": edits}])
    assert not [one for one in after.clean().findings("port-undeclared") if one.port]
    assert sockets(after) == sockets(before)


def test_a_contested_port_is_neither_to_be_declared_nor_registered():
    outcome = brought([daemon(container(probe=9440))], operator("rival", ports={"web": 9440}))
    (finding,) = outcome.findings("port-undeclared", "warning")
    assert "default/rival needs it on the same nodes" in finding.cause
    assert finding.fix == "Follow the fix of the port conflict first."
    assert not outcome.findings("port-unregistered")


@pytest.mark.parametrize(
    ("command", "fixes"),
    [
        (["/manager", "--metrics-bind-address=:${METRICS_PORT}"], ["Write $(METRICS_PORT)."]),
        (["/manager", "--metrics-port", "$METRICS_PORT"], ["Write $(METRICS_PORT)."]),
        (["/manager", "--metrics-bind-address=:$(METRICS_PORT)"], []),
        (["sh", "-c", "exec /manager --metrics-bind-address=:${METRICS_PORT}"], []),
    ],
)
def test_a_shell_variable_without_a_shell(command, fixes):
    outcome = plan([], berth_operators=[operator("app", ports={"metrics": "auto"}, command=command)])
    assert [finding.fix.partition("\n")[0] for finding in outcome.findings("port-mismatch", "error")] == fixes


def test_helm_hooks():
    hook = other("v1", "Pod", spec={"containers": [container()]})
    hook["metadata"] = {"name": "test", "annotations": {"helm.sh/hook": "test"}}
    (finding,) = brought([*exporter(), hook]).findings("input", "warning")
    assert finding.cause.endswith("Pod default/test (test)")
    assert "--no-hooks" in finding.fix


@pytest.mark.parametrize(
    ("objects", "ports", "said"),
    [
        (exporter, {"metrics": "9000/udp"}, ["it says UDP"]),
        (exporter, {"metrics": "127.0.0.1:9000"}, ["it says 127.0.0.1"]),
        (exporter, {"metrics": {"port": "auto", "address": "127.0.0.1"}}, ["it says 127.0.0.1"]),
        (exporter, {"metrics": "0.0.0.0:9000/tcp"}, []),
        (speaker, {"udp": "9000/tcp"}, ["it says TCP"]),
        (speaker, {"udp": 9000}, []),
    ],
)
def test_a_protocol_or_address_that_the_manifest_does_not_have(objects, ports, said):
    found = brought(objects(), ports=ports).findings(severity="error")
    assert [finding.cause.partition(",")[0] for finding in found] == said
