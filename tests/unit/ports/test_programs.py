"""The catalogue of programs: recognising a container, its sockets, and what a plan makes of them."""

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.audit.seen_programs import seen_programs
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.port_in_use import check_port_in_use
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.reports import HeldSocket, HostReport
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.programs import read_programs
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Claim, Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.fields import Fields
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.catalogue import catalogue_entries
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.claims import claims_of
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.recognition import program_of

from tests.unit.cluster_knowledge.support import of, planned
from tests.unit.planning.support import operator, plan
from tests.unit.planning.test_brought import brought, daemon, other, pasted, sockets
from tests.unit.ports.claims_support import FLEET, container, manifest, workload

DIGEST = "@sha256:" + "0" * 64
SPEAKER = "metallb/speaker:v0.16.1"
FELIX = {"FELIX_HEALTHENABLED": "true", "CALICO_NETWORKING_BACKEND": "none"}
CERTIFICATE = "--default-ssl-certificate=ns/tls"
CONFIG_VOLUME = {"volumes": [{"name": "conf", "configMap": {"name": "app"}}]}


def configured(key, text, *args, **fields):
    app = container(*args, volumeMounts=[{"name": "conf", "mountPath": "/etc/app"}], **fields)
    return [daemon(app, **CONFIG_VOLUME), other("v1", "ConfigMap", data={key: text})]


def test_every_entry_is_valid_and_has_its_source():
    entries, findings = list(catalogue_entries()), []
    assert len(read_programs(Fields({"all": entries}, "", findings), "all")) == len(entries) >= 100
    assert findings == []
    assert len({entry["name"] for entry in entries if entry["source"]}) == len(entries)


@pytest.mark.parametrize(
    ("app", "expected"),
    [
        (container(image="mirror.example.com:5000/upstream/calico/node:v3.26.1"), "calico-node"),
        (container(image=f"mirror.example.com/calico-node{DIGEST}"), "calico-node"),
        (container(image="rancher/mirrored-prometheus-node-exporter:v1.3.1"), "node-exporter"),
        (container(image="openshift4/ose-kube-rbac-proxy-rhel9:v4.16"), "kube-rbac-proxy"),
        (container(image="mirror.example.com/node:v3", env=FELIX), "calico-node"),
        (container("-c", "exec /bin/node_exporter --x=1", command=["sh"], image=f"release{DIGEST}"), "node-exporter"),
        (container("--cloud-provider=acme", "--leader-elect=false"), "cloud-controller-manager"),
        (container("--cloud-provider=aws", "--leader-elect=true", "--nodes=1:3:pool"), None),
        (container(image="library/node:22"), None),
        (container(image="team/node-exporter-textfiles:1"), None),
        (container(image="team/my-traefik:1"), None),
        (container(image="traefik/whoami"), None),
        (container(image="mirror.example.com/metrics-server/metrics-server:v0.5.1"), "metrics-server-0.5.0"),
        # What berth cannot read may move the port, so these stay unknown, and a note says so.
        (container(image="nginx", volumeMounts=[{"name": "c", "mountPath": "/etc/nginx/conf.d"}]), None),
        (container("nginx", "-c", "/app/web.conf", image="nginx"), None),
        (container("redis-server", "/conf/own.conf", image="redis"), None),
        (container("--port 6380", image="redis"), None),
        (container("--sentinel", image="redis"), None),
        (container("redis-cli", "ping", image="redis"), None),
        (container(image="bitnami/redis", command=["/bin/bash", "-c", "/opt/start-master.sh"]), None),
        (container("-m 64", "-p 11212", image="memcached"), None),
        (container("-p11212", image="memcached"), None),
        (container("-l", "127.0.0.1:11212", image="memcached"), None),
        (container(image="longhornio/longhorn-manager", command=["longhorn-manager", "deploy-driver"]), None),
        (container("etcd", "grpc-proxy", "start", image="etcd"), None),
        (container(image="frrouting/frr:10.0", command=["/bin/reload.sh"]), None),
        (container(image="calico/node", command=["sleep", "infinity"]), "a command that only waits"),
    ],
)
def test_recognition(app, expected):
    assert getattr(program_of(app), "name", None) == expected


@pytest.mark.parametrize(
    ("app", "expected"),
    [
        (container(image="metallb/speaker:v0.14.8"), ["7472/TCP"]),
        (container(image=SPEAKER), ["127.0.0.1:17472/TCP", "9120/TCP"]),
        (container("--port=0", "--health-probe-port", "9500", image=SPEAKER), ["127.0.0.1:9500/TCP"]),
        (container(image="calico/node"), ["179/TCP"]),
        (container(image="amazon-k8s-cni:v1.22.4"), ["127.0.0.1:50051/TCP", "127.0.0.1:61679/TCP", "61678/TCP"]),
        (container(image="amazon-k8s-cni:v1.23.0"), ["127.0.0.1:61679/TCP", "61678/TCP"]),
        (
            container(image="aws-network-policy-agent:v1.1.6"),
            ["127.0.0.1:50052/TCP", "61680/TCP", "8162/TCP", "8163/TCP"],
        ),
        (container(image="aws-network-policy-agent:v1.2.6"), ["8162/TCP", "8163/TCP"]),
        (container(image="redis:7"), ["6379/TCP"]),
        (container("--port", "6380", "--bind", "127.0.0.1", image="redis:7"), ["127.0.0.1:6380/TCP"]),
        (container("--port", "0", image="redis:7"), []),
        (container(image="bitnami/redis", env={"REDIS_PORT_NUMBER": "7000"}), ["7000/TCP"]),
        (container("-m 64", image="memcached"), ["11211/TCP"]),
        (container("-p", "11212", "-U", "11213", image="memcached"), ["11212/TCP", "11213/UDP"]),
        (container("-s", "/run/cache", image="memcached"), []),
        (container(image="bitnami/memcached", env={"MEMCACHED_PORT_NUMBER": "11300"}), ["11300/TCP"]),
        (container(image="nginx"), ["80/TCP"]),
        (container(image="team/nginx", ports={"http": 8080}), ["8080/TCP"]),
        (container(image="bitnami/nginx"), ["8080/TCP"]),
        (container(image="nginxinc/nginx-unprivileged"), ["8080/TCP"]),
        (
            container(image="longhornio/longhorn-manager:v1.10.0", command=["longhorn-manager", "-d", "daemon"]),
            ["127.0.0.1:6060/TCP", "9502/TCP", "9503/TCP", "node:9500/TCP"],
        ),
        (container(command=["/frr-k8s"], image="frr-k8s:v0.0.15"), ["127.0.0.1:7572/TCP", "127.0.0.1:8081/TCP"]),
        (container(command=["/frr-k8s"], image="frr-k8s:v0.0.16"), ["127.0.0.1:7572/TCP"]),
        (container(command=["/frr-k8s"], image="frr-k8s:v0.0.22"), ["127.0.0.1:7572/TCP"]),
        (container(command=["/frr-k8s"], image="frr-k8s:v0.0.23"), ["127.0.0.1:7572/TCP", "9140/TCP"]),
        (container(image="tigera/operator:v1.42.0", env={"METRICS_PORT": "9500"}), ["9500/TCP"]),
        (container(image="tigera/operator:v1.43.0", env={"METRICS_PORT": "9500"}), []),
        (container(command=["nfd-worker"], image="nfd:v0.17.0"), ["8081/TCP", "8082/TCP"]),
        (container("--api-hosts=:9500", "--peer-hosts=a.example.com:9501", "--hosts=127.0.0.1:9502"), ["9500/TCP"]),
        (container(image="calico/node", env=FELIX | {"FELIX_HEALTHHOST": "0.0.0.0"}), ["9099/TCP"]),
        (container("--metrics-bind-address=0.0.0.0", image="kube-proxy"), ["10249/TCP", "10256/TCP"]),
        (container("--http-endpoint=localhost:9500", image="livenessprobe"), ["127.0.0.1:9500/TCP"]),
        (container(image="kube-vip", env={"port": "6443"}), ["2112/TCP"]),
        (container("-dhcp-addr=0.0.0.0:67", "--tftp-bind=:69"), ["67/UDP", "69/UDP"]),
        (container(probe={"host": "169.254.20.10", "port": 8080}), ["169.254.20.10:8080/TCP"]),
        (container(probe={"host": "169.254.169.254", "port": 80}), []),
    ],
)
def test_sockets(app, expected):
    assert sockets(brought([daemon(app)])) == expected


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("app.yaml", "server:\n  listen: 0.0.0.0:9500\ndb:\n  host: db\n  port: 5432\ntargets: [localhost:9090]\n"),
        ("app.json", '{"metrics": {"port": 9500},\n\t"upstream": {"address": "0.0.0.0:1"}}'),
        ("app.toml", '[api]\nbind_address = ":9500" # public\n[db]\nport = 5432\n'),
        ("app.ini", "\ufeff; listen = :1\r\n[web]\r\nlisten_port = 9500\r\n"),
        ("haproxy.cfg", "frontend a\n  bind *:9500 ssl\nbackend b\n  server s 10.0.0.1:80\n"),
        ("nginx.conf", "http {\n  server {\n    listen 9500 default_server;\n  }\n}\n"),
    ],
)
def test_a_mounted_file_is_read(key, text):
    assert sockets(brought(configured(key, text))) == ["9500/TCP"]


@pytest.mark.parametrize("text", ["[" * 5000, "a: &a [*a, *a]\nb: {", "\x00\ud800", "? [a]\n: b\n", "listen: :99999\n"])
def test_a_file_that_makes_no_sense_opens_nothing(text):
    assert sockets(brought(configured("app.yaml", text))) == []


@pytest.mark.parametrize(
    ("tag", "args", "expected"),
    [
        ("3.0.0", [CERTIFICATE], [(8443, False)]),
        ("3.0.0", [], [(8443, True)]),
        ("3.0.0", [CERTIFICATE, "--https-bind-port=9443"], [(9443, False)]),
        ("3.0.0", [CERTIFICATE, "--https-bind-port=9443", "--quic-bind-port=9444"], [(9444, False)]),
        ("3.0.0", [CERTIFICATE, "--disable-quic"], []),
        ("1.10.0", [CERTIFICATE], []),
    ],
)
def test_haproxytechs_quic_follows_https_and_needs_a_certificate(tag, args, expected):
    claims = claims_of(manifest(container(*args, image=f"haproxytech/kubernetes-ingress:{tag}")))
    assert [(one.socket.port, bool(one.doubt)) for one in claims if one.socket.protocol == "UDP"] == expected


@pytest.mark.parametrize(("tag", "expected"), [("v0.5.0", []), ("v0.5.2", ["error"])])
def test_only_two_releases_of_metrics_server_may_bind_443(tag, expected):
    found = brought([daemon(container("--secure-port=443", image=f"metrics-server:{tag}"))]).findings("port-privileged")
    assert [one.severity for one in found] == expected


@pytest.mark.parametrize(("ports", "severity"), [({}, "warning"), ({"http": 80}, "error")])
def test_an_image_named_nginx_is_sure_of_port_80_only_where_it_declares_it(ports, severity):
    rival = operator("web", kind="DaemonSet", ports={"http": 80})
    ours = {"name": "app", "manifests": [daemon(container(image="nginx", ports=ports))]}
    assert [one.severity for one in plan([], berth_operators=[rival, ours]).findings("port-conflict")] == [severity]


def test_a_corefile():
    text = ".:5353 {\n  bind 169.254.20.10\n  health {\n    lameduck 5s\n  }\n"
    text += "  prometheus :9253\n  forward . 10.0.0.1:53\n}\n"
    found = sockets(brought(configured("Corefile", text, image="coredns/coredns")))
    assert found == ["169.254.20.10:5353/TCP", "169.254.20.10:5353/UDP", "8080/TCP", "9253/TCP"]


def test_env_from_a_config_map_is_outweighed_when_the_port_moves():
    def objects():
        app = container(image="calico/node", envFrom=[{"configMapRef": {"name": "app"}}])
        return [daemon(app), other("v1", "ConfigMap", data=FELIX | {"FELIX_HEALTHPORT": "9500"})]

    assert sockets(brought(objects())) == ["127.0.0.1:9500/TCP"]
    assert brought(objects(), ports={"health": 9600}).clean().env("app") == {"FELIX_HEALTHPORT": "9600"}


def test_the_fix_for_a_port_in_a_file_names_its_key():
    (finding,) = brought(configured("app.yaml", "a: 1\nlisten: :30100\n")).findings("port-node-range")
    assert "takes the number from key listen in ConfigMap app" in finding.fix
    assert finding.fix.endswith(r'app.yaml: "a: 1\nlisten: :9000\n"')


def test_a_sidecars_upstream_is_a_socket_of_the_pod():
    proxy = container("--secure-listen-address=:9500", "--upstream=http://127.0.0.1:9501/", name="proxy")
    assert sockets(brought([daemon(container(), proxy)])) == ["127.0.0.1:9501/TCP", "9500/TCP"]
    assert sockets(brought([daemon(proxy)])) == ["9500/TCP"]


@pytest.mark.parametrize(
    ("app", "setting"),
    [
        (container(image="calico/node", env=FELIX), "env FELIX_HEALTHPORT"),
        (container("--v=2", image="livenessprobe", probe=9808), "flag --health-port"),
        (container("-c", "set -e\nexec node_exporter --x=1 2>&1", command=["sh"]), "flag --web.listen-address"),
    ],
)
def test_a_clash_on_a_default_is_an_error_that_its_fix_ends(app, setting):
    (port,) = brought([daemon(app)]).ports["app"].values()
    holder = daemon(container(ports={"web": port}), name="holder")

    def planned(**keys):
        entry = {"name": "x", "manifests": [daemon(app)], **keys}
        return plan([], berth_platform="kubernetes", berth_snapshot=[holder], berth_operators=[entry])

    (finding,) = planned().findings("port-conflict", "error")
    assert setting in finding.fix
    fixed = planned(**pasted(finding))
    assert fixed.problems == []
    assert list(fixed.ports["app"].values()) == list(pasted(finding)["ports"].values())


def test_a_default_that_is_free_is_left_as_it_is():
    objects = [daemon(container("--v=2", image="livenessprobe"))]
    assert brought(objects, ports={"health": "auto"}).clean().container("app")["args"] == ["--v=2"]


def test_a_clash_on_a_doubtful_port_is_a_warning():
    app = container(image="kube-proxy", volumeMounts=[{"name": "conf"}])
    (finding,) = brought([daemon(app, **CONFIG_VOLUME)], operator("rival", ports={"web": 10249})).findings(
        "port-conflict"
    )
    assert finding.severity == "warning"
    assert "opens 10249 only if its configuration file, which berth was not given" in finding.cause


def test_a_protocols_port_is_never_to_be_moved():
    objects = [daemon(container(image="calico/node")), daemon(container("--listen=:179"), name="second")]
    (finding,) = brought(objects).findings("port-conflict", "error")
    assert "179 cannot move" in finding.fix
    assert "free port" not in finding.fix


@pytest.mark.parametrize(("ports", "errors"), [([], 0), ([{"containerPort": 53, "protocol": "UDP"}], 1)])
def test_two_dns_caches_clash_only_where_both_declare(ports, errors):
    def cache(number):
        flags = "-localip", "169.254.20.10", f"-metrics-listen-address=:{9353 + number}"
        return daemon(container(*flags, image="k8s-dns-node-cache", ports=ports), name=f"cache-{number}")

    found = brought([cache(0), cache(1)]).findings("port-conflict")
    assert [finding.severity for finding in found] == ["error"] * errors
    assert all("can share 53" in finding.fix and "action: remove" in finding.fix for finding in found)


def test_two_programs_do_not_share_a_tunnel():
    objects = [daemon(container(command=["flanneld"])), daemon(container(command=["cilium-agent"]), name="second")]
    assert [finding.port for finding in brought(objects).findings("port-conflict")] == [8472]


@pytest.mark.parametrize(("image", "clashes"), [("node-exporter", True), ("app", False)])
def test_a_go_programs_wildcard_takes_ipv6(image, clashes):
    first = daemon(container("--web.listen-address=0.0.0.0:9500", image=image))
    second = daemon(container("--listen=[::1]:9500"), name="second")
    assert bool(brought([first, second]).findings("port-conflict")) == clashes


def test_a_probe_does_not_prove_a_known_programs_listener():
    outcome = brought([daemon(container(image=SPEAKER, probe={"host": "127.0.0.1", "port": 17480}))])
    (finding,) = outcome.findings("port-mismatch", "error")
    assert "17480, but the process listens on 17472" in finding.cause
    assert "--health-probe-port" in finding.fix
    assert sockets(outcome) == ["127.0.0.1:17472/TCP", "9120/TCP"]


def three_ports(**variables):
    objects = [daemon(container("--metrics-port=9501", "--health-port=9502", "--webhook-port=9503"))]
    return plan([], berth_platform="kubernetes", berth_operators=[{"name": "x", "manifests": objects}], **variables)


def test_one_finding_covers_all_ports_and_asks_for_nothing():
    found = [(one.check, one.severity, one.as_data()["ports"], one.port) for one in three_ports().findings()]
    assert found == [
        ("port-undeclared", "info", [], None),
        ("port-undeclared", "info", [9501, 9502, 9503], 9501),
        ("port-unregistered", "info", [9501, 9502, 9503], 9501),
    ]


def test_a_waiver_removes_only_its_own_port():
    registry = [{"port": 9600, "owner": "else"}]
    waiver = {"check": "port-unregistered", "port": 9502, "reason": "on trial"}
    left, waived = three_ports(berth_reserved_ports=registry, berth_waive=[waiver]).findings("port-unregistered")
    assert (left.severity, left.ports, waived.ports) == ("warning", (9501, 9503), (9502,))
    assert "9502" not in left.cause + left.fix
    assert not three_ports(berth_reserved_ports=registry + pasted(left), berth_waive=[waiver]).problems


def with_programs(programs, app):
    entries = [{"name": "x", "manifests": [daemon(app)]}]
    return plan([], berth_platform="kubernetes", berth_programs=programs, berth_operators=entries)


def test_a_sites_entry_is_new_or_adds_to_the_catalogue():
    own = [
        {"name": "agent", "images": "team/agent:1", "ports": [7946, {"port": ":9440", "set": "--probe"}]},
        {"name": "node-exporter", "images": ["team/exporter"], "ports": ["127.0.0.1:9500/udp"]},
    ]
    assert sockets(with_programs(own, container("--probe=:1234", image="m/team/agent:2"))) == ["1234/TCP", "7946/TCP"]
    assert sockets(with_programs(own, container(image="team/exporter"))) == ["127.0.0.1:9500/UDP", "9100/TCP"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"ports": [80]}, "berth_programs[0]: it has no images, commands or signs"),
        ({"images": "a", "ports": [{"port": "http"}]}, 'berth_programs[0].ports[0].port: "http" is no port'),
        ({"images": "a", "ports": [{"port": 1, "since": 1.1}]}, "berth_programs[0].ports[0].since: 1.1 is no version"),
        ({"images": "a", "ports": [{"set": "--port=1"}]}, 'berth_programs[0].ports[0].set: "--port=1" is no setting'),
    ],
)
def test_a_bad_entry_is_named(entry, message):
    (finding,) = with_programs([{"name": "a", **entry}], container()).findings("input", "error")
    assert finding.message.startswith(message)


def test_what_an_audit_saw_teaches_a_plan():
    def app(registry):
        return container("--metrics-port=9501", image=f"{registry}/team/agent:1", command=["/agent"], probe=9502)

    running = workload(manifest(container(name="idle", command=["sleep"]), app("staging.example.com")))
    seen = Claim("", Socket(9440, "TCP", "127.0.0.1"), "inferred", "a socket of agent on n1")
    running = workload(running.manifest, claims=(*running.claims, seen), pod_uids=frozenset({"uid"}))
    held = {("TCP", port): [HeldSocket("0.0.0.0", process="agent", pod_uid="uid")] for port in (9440, 9501, 9502)}
    entries = seen_programs([running], {"n1": HostReport("n1", (32768, 60999), (), True, held)})
    taught = with_programs(yaml.safe_load(yaml.safe_dump(entries)), app("production.example.com"))
    assert sockets(taught) == ["127.0.0.1:9440/TCP", "9501/TCP", "9502/TCP"]
    assert not [finding for finding in taught.findings() if finding.unchecked or finding.severity != "info"]


@pytest.mark.parametrize(("process", "found"), [("", []), ("dockerd", [8472])])
def test_the_kernels_tunnel_is_no_obstacle_to_its_own_program(process, found):
    flannel = workload(manifest(container(command=["flanneld"])), running_on=FLEET.all)
    report = HostReport("worker", (32768, 60999), (), True, {("UDP", 8472): [HeldSocket("0.0.0.0", process=process)]})
    findings = check_port_in_use([flannel], FLEET, {"worker": report}, [flannel], [], lambda *_: "")
    assert [one.port for one in findings] == found


def test_an_image_with_no_version_is_in_doubt_only_about_what_versions_differ_in():
    def doubts(image):
        return {claim.socket.port: bool(claim.doubt) for claim in claims_of(daemon(container(image=image)), None)}

    assert doubts("kube-router") == {179: False, 20244: False, 50051: False}
    assert doubts("metallb/speaker") == {9120: True, 17472: True}


@pytest.mark.parametrize(("host", "errors"), [("***HIDDEN***", 0), ("x-ipv4-0000000001-x", 0), ("", 1)])
def test_a_probe_whose_host_was_redacted_may_reach_loopback(host, errors):
    app = container("--health-addr=127.0.0.1:9500", probe={"host": host, "port": 9500})
    assert [one.severity for one in of(planned([daemon(app)]), "port-mismatch")] == ["error"] * errors
