"""For each check, inventories in several shapes that it finds fault with."""

from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.unit.admission.support import scc
from tests.unit.cluster_knowledge.support import machine, main_container, service
from tests.unit.hosts.hosts_runs import sockets
from tests.unit.placement.support import app, namespace, node, runs
from tests.unit.planning.support import ENV, INFRA, operator, set_env

KINDS = ("Deployment", "DeploymentConfig", "IngressController")
POD = "spec.template.spec"
NODE = node("n1", INFRA)
TAINTED = node("n1", INFRA, "dedicated=edge:NoSchedule")
OTHER_TOLERATION = [{"key": "other", "operator": "Exists"}]
OWN_EDIT = {"action": "put", "key": "metadata.labels.team", "value": "edge"}
SURGE = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
SITE = [{"port": 9500, "owner": "backup agent"}]
EXPORTER = "quay.io/prometheus/node-exporter:v1.8.2"


def shards(kind, *entries, snapshot=(NODE,), **variables):
    listed = [{"name": name, "replicas": 1, **entry} for name, entry in zip("abc", entries, strict=False)]
    return {
        "berth_router_kind": kind,
        "openshift_master_default_subdomain": "apps.example.com",
        "berth_snapshot": list(snapshot),
        **({"openshift_hosted_routers": listed} if listed else {}),
        **variables,
    }


def operators(*entries, snapshot=(NODE,), platform="kubernetes", **variables):
    return {"berth_platform": platform, "berth_snapshot": list(snapshot), "berth_operators": list(entries), **variables}


def brought(*manifests, **keys):
    return {"name": manifests[0]["metadata"]["name"], "manifests": list(manifests), **keys}


def program(name, replicas=1, pod=None, **container):
    made = app(name, replicas, **pod or {})
    main_container(made).update(container)
    return made


def serving(name, metrics, health=None, declares=True, **more):
    """A program whose flags carry its ports."""
    numbers = {"metrics": metrics, **({"health": health} if health else {})}
    ports = [{"name": name, "containerPort": number} for name, number in numbers.items() if declares]
    return program(name, args=[f"--{name}-addr=:{number}" for name, number in numbers.items()], ports=ports, **more)


def probing(port, **more):
    return {
        kind: {"httpGet": {"port": port, "path": "/healthz", **more}} for kind in ("livenessProbe", "readinessProbe")
    }


def configured(key, text, **container):
    """A program, and the ConfigMap that it mounts."""
    volumes = {"volumes": [{"name": "conf", "configMap": {"name": "conf"}}]}
    made = program("a", pod=volumes, volumeMounts=[{"name": "conf", "mountPath": "/etc/a"}], **container)
    return made, new_object("v1", "ConfigMap", "conf", "ns", data={key: text})


def _annotated(manifest, annotations):
    manifest["spec"]["template"]["metadata"]["annotations"] = annotations
    return manifest


def on_port(port, **variables):
    """Every way in which an inventory can put a workload on this port."""
    with_edit = operator("a", ports={"m": "auto"}, edits=[set_env("M_PORT", port)])
    return {
        **{f"{kind} shard": shards(kind, {"stats_port": port}, **variables) for kind in KINDS},
        "shard's list": shards("Deployment", {"ports": [f"{port}:{port}", "443:443"]}, **variables),
        "shard's mapping": shards("Deployment", {"ports": {"http": port, "https": 443}}, **variables),
        "shard's alias": shards("Deployment", {"router_stats_port": port}, **variables),
        "shard's edit": shards("DeploymentConfig", {"edits": [set_env("STATS_PORT", port)]}, **variables),
        "generated": operators(operator("a", ports={"m": port, "other": 9700}), **variables),
        "generated, long": operators(operator("a", ports={"m": {"port": port, "path": "/m"}, "h": 9700}), **variables),
        "generated, edit": operators(with_edit, **variables),
        "brought": operators(brought(serving("a", port)), **variables),
        "brought, other port": operators(brought(serving("a", port, 9700), ports={"health": 9701}), **variables),
        "brought, moved there": operators(brought(serving("a", 9700), ports={"metrics": port}), **variables),
        "catalogue": operators(
            brought(program("a", image=EXPORTER, args=[f"--web.listen-address=:{port}"])), **variables
        ),
    }


def edited(*edits, **keys):
    return {
        "shard": shards("Deployment", {"edits": [OWN_EDIT, *edits]}, **keys),
        "DeploymentConfig": shards("DeploymentConfig", {"edits": list(edits)}, **keys),
        "unlisted shard": shards("Deployment", openshift_hosted_router_edits=list(edits), **keys),
        "generated": operators(operator("a", ports={"m": 9700}, edits=list(edits)), **keys),
        "brought": operators(brought(serving("a", 9700), edits=list(edits)), **keys),
    }


def named(prefix, cases):
    return {f"{prefix}: {name}": case for name, case in cases.items()}


def put(key, value):
    return {"action": "put", "key": key, "value": value}


def _namespace(labels=None, annotations=None):
    made = namespace("ns", annotations)
    made["metadata"]["labels"] = labels or {}
    return made


def _dns_cache(name):
    ports = [{"name": "dns", "containerPort": 53, "protocol": "UDP"}]
    return program(
        name, None, image="registry.k8s.io/dns/k8s-dns-node-cache:1.23.1", ports=ports, args=["-localip=169.254.20.10"]
    )


_CONTROLLER = {
    "apiVersion": "operator.openshift.io/v1",
    "kind": "IngressController",
    "metadata": {"name": "internal", "namespace": "openshift-ingress-operator"},
    "spec": {
        "domain": "internal.example.com",
        "replicas": 1,
        "nodePlacement": {"nodeSelector": {"matchLabels": INFRA}},
        "endpointPublishingStrategy": {"type": "HostNetwork", "hostNetwork": {"httpPort": 80}},
    },
}
_TWO_PROTOCOLS = program(
    "b",
    args=["--gossip-port=7946"],
    ports=[{"name": f"gossip-{one.lower()}", "containerPort": 7946, "protocol": one} for one in ("TCP", "UDP")],
)
_HALF_DECLARED = {
    "args": ["--metrics-addr=:9600", "--health-addr=:9601"],
    "ports": [{"name": "metrics", "containerPort": 9600}],
}
_SYSCTLS = [{"name": "net.core.somaxconn", "value": "1024"}, {"name": "kernel.shm_rmid_forced", "value": "1"}]
_NO_CAPABILITIES = {"capabilities": {"drop": ["ALL"]}, "readOnlyRootFilesystem": True}
_ON_HOST_PATH = {"serviceAccountName": "a", "volumes": [{"name": "data", "hostPath": {"path": "/data"}}]}
_DIALS = {"name": "DB_HOST", "value": "db.data.svc"}
_FULL = machine(labels=INFRA, allocatable={"cpu": "1", "memory": "4Gi", "pods": "110"})
_HUNGRY = {"requests": {"cpu": "800m"}}
_FILLED = [_FULL, *runs(program("old", resources=_HUNGRY), "n1")]
_BIG_REWRITES = put("spec.tuningOptions.headerBufferMaxRewriteBytes", 40000) | {"target": "kind=='IngressController'"}
_ON_9600 = [NODE, *runs(app("web", ports=[9600]), "n1")]
_METRICS = [{"name": "metrics", "containerPort": 9600}]
_CONFIG = "peer: db:9600\nmetrics:\n  listen: ':9600'\n"
_MAIN = f"{POD}.containers[0]"
_STATS_ENTRY = f"{_MAIN}.ports[?name=='stats']"
_SCRAPE = {"prometheus.io/port": "9601"}
_BASELINE = _namespace({"pod-security.kubernetes.io/enforce": "baseline"})

CASES = {
    "input": {
        "misspelt key": shards("Deployment", {"stats_prot": 1940}),
        "misspelt variable": shards("Deployment", {}, berth_strickt=False),
        "port with no flag": operators(brought(program("a", image=EXPORTER), ports={"metrics": 9600})),
        "port in a ConfigMap": operators(brought(*configured("a.yaml", _CONFIG), ports={"metrics": 9700})),
        "no image": operators({"name": "a"}),
        "release as a number": shards("Deployment", {}, openshift_release=4.2),
        "no domain": shards("IngressController", {}, openshift_master_default_subdomain=""),
        "controller's buffer": shards("IngressController", {"edits": [_BIG_REWRITES]}),
        "binds of two workloads": operators(brought(app("a"), app("b"), name="both", binds=[9700, "9701/udp"])),
    },
    "edit": {
        **named("slip", edited(put(f"{POD}.containers[0].imagePullPolcy", "Always"))),
        **named("two slips", edited(put("spec.templat.spec.priorityClasName", "system-node-critical"))),
        **named("too short", edited(put("spec.priorityClassName", "system-node-critical"))),
        **named("in the value", edited({"action": "update", "key": POD, "value": {"hostnam": "a"}})),
        "no equivalent": shards("IngressController", {"edits": [set_env("TEMPLATE_FILE", "/a")]}),
        "no target": operators(brought(app("a"), app("b"), edits=[put("spec.minReadySeconds", 5)])),
        "other curr_value": shards(
            "Deployment",
            {"edits": [set_env("ROUTER_CIPHERS", "modern", curr_value={"name": "ROUTER_CIPHERS", "value": "old"})]},
        ),
    },
    "port-conflict": {
        **{f"{kind} defaults": shards(kind, {}, {}, {}) for kind in KINDS},
        **{f"{kind} lists": shards(kind, *[{"ports": ["80:80", "443:443"], "stats_port": 1936}] * 2) for kind in KINDS},
        "one shard twice": shards("Deployment", {"router_stats_port": 443}),
        "hand-off ports": shards("Deployment", {"sni_port": 10444}, {"ports": "auto", "sni_port": 10444}),
        "unlisted shard": shards(
            "Deployment", snapshot=[NODE, *runs(app("web", ports=[80]), "n1")], openshift_hosted_router_name="edge"
        ),
        **named("running", on_port(9600, snapshot=[NODE, *runs(app("web", ports=[9600]), "n1")])),
        "generated": operators(*(operator(name, ports={"m": 9600, "h": 9601, name: "auto"}) for name in "abc")),
        "brought": operators(*(brought(serving(name, 9600, 9601, declares=False)) for name in "abc")),
        "one entry": operators(brought(serving("a", 9600), serving("b", 9600))),
        "catalogue defaults": operators(
            *(brought(program(name, None, image=EXPORTER, args=["--path.rootfs=/host"])) for name in "ab")
        ),
        "TCP and UDP": operators(operator("a", ports={"t": 7946, "u": "7946/udp"}), brought(_TWO_PROTOCOLS)),
        "no nodes": operators(*(operator(name, kind="DaemonSet", ports={"m": 9600}) for name in "ab"), snapshot=[]),
        "replicas": operators(brought(serving("a", 9600, declares=False, replicas=2)), snapshot=[NODE, node("n2")]),
        "with a registry": operators(*(brought(serving(name, 9600)) for name in "ab"), berth_reserved_ports=SITE),
        "known by binds alone": operators(brought(serving("a", 9600, declares=False)), operator("b", binds=[9600])),
        **{
            name: operators(entry, snapshot=_ON_9600)
            for name, entry in {
                "binds": operator("a", binds=["9601/udp", 9600]),
                "binds and an argument": operator("a", binds=[9600], args=["--peer=db:9600", "--gossip", 9600]),
                "binds and a flag": operator("a", binds=[9600], args=["--metrics-addr=:9600"]),
                "generated, by flag": operator("a", args=["-v", "--metrics-addr=:9600"]),
                "generated, by variable": operator("a", env={"METRICS_ADDR": ":9600"}),
                "generated, spelled out": operator("a", ports={"metrics": 9600}, args=["--metrics-addr=:9600"]),
                "brought, binds": brought(app("a"), binds=[9600]),
                "brought, binds and an argument": brought(program("a", args=["--gossip=9600"]), binds=[9600]),
                "only declared": brought(program("a", ports=_METRICS)),
                "ConfigMap": brought(*configured("a.yaml", _CONFIG)),
                "ConfigMap and binds": brought(*configured("a.yaml", _CONFIG), binds=[9600]),
                "ConfigMap, declared": brought(
                    *configured("a.ini", "metrics_port = 9600\n", ports=_METRICS, **probing(9600))
                ),
                "ConfigMap's variable": brought(
                    *configured("METRICS_ADDR", ":9600", envFrom=[{"configMapRef": {"name": "conf"}}])
                ),
            }.items()
        },
        **{
            f"generated, by default, {len(args)} args": operators(
                operator("a", image=EXPORTER, args=args), snapshot=[NODE, *runs(app("web", ports=[9100]), "n1")]
            )
            for args in ([], ["--path.rootfs=/host"])
        },
        "brought controller": operators(
            brought(_CONTROLLER),
            operator("web", ports={"a": 80, "b": 443}, registered_as="web"),
            platform="openshift",
            berth_reserved_ports=[{"ports": [80, 443], "owner": "web"}],
        ),
        "programs that share": operators(brought(_dns_cache("a"), _dns_cache("b"))),
        "catalogue, no args": operators(*(brought(program(name, None, image=EXPORTER)) for name in "ab")),
        "one clash hides another": operators(*(brought(program(name, **_HALF_DECLARED)) for name in "ab")),
        "the owner comes last": operators(
            *(operator(name, ports={"m": 9600}) for name in "ab"), berth_reserved_ports=[{"port": 9600, "owner": "b"}]
        ),
    },
    "port-mismatch": {
        **{
            f"{kind}, {name}": shards(kind, entry)
            for kind in KINDS[:2]
            for name, entry in {
                "key and edit": {"stats_port": 1940, "edits": [set_env("STATS_PORT", 1941)]},
                "default and edit": {"stats_port": 1936, "edits": [set_env("STATS_PORT", 1941)]},
                "list and edit": {"ports": ["80:80", "443:443"], "edits": [set_env("ROUTER_SERVICE_HTTP_PORT", 8080)]},
                "two edits": {"edits": [set_env("STATS_PORT", 1941), put(f"{_STATS_ENTRY}.containerPort", 1942)]},
                "key and removal": {
                    "ports": ["8080:8080", "443:443"],
                    "edits": [OWN_EDIT, {"action": "remove", "key": f"{ENV}[?name=='ROUTER_SERVICE_HTTP_PORT']"}],
                },
                "probe's name": {"edits": [put(f"{_MAIN}.livenessProbe.httpGet.port", "nope")]},
                "probe's host": {
                    "edits": [
                        set_env("ROUTER_LISTEN_ADDR", "127.0.0.1:1936"),
                        put(f"{_MAIN}.livenessProbe.httpGet.host", ""),
                    ]
                },
                "annotation": {"edits": [put("spec.template.metadata.annotations", _SCRAPE)]},
            }.items()
        },
        "generated, key and edit": operators(operator("a", ports={"m": 9600}, edits=[set_env("M_PORT", 9601)])),
        "generated, flag": operators(operator("a", ports={"metrics": 9600}, args=["--metrics-addr=:9601"])),
        "generated, flag and auto": operators(operator("a", ports={"health": "auto"}, args=["--health-port", 9601])),
        "generated, shell's variable": operators(
            operator("a", ports={"metrics": 9600}, args=["--metrics-addr=:$METRICS_PORT"])
        ),
        "key and edit": operators(
            brought(serving("a", 9600), ports={"metrics": 9601}, edits=[put(f"{_MAIN}.args", ["--metrics-addr=:9602"])])
        ),
        "shell's variable": operators(
            brought(program("a", args=["--metrics-addr=:${P}"], env=[{"name": "P", "value": "9600"}]))
        ),
        "variable and flag": operators(
            brought(program("a", args=["--metrics-addr=:9600"], env=[{"name": "METRICS_ADDR", "value": ":9601"}]))
        ),
        "annotation": operators(brought(_annotated(serving("a", 9600), _SCRAPE))),
        "probe's name": operators(brought(serving("a", 9600, 9601, **probing("healthz")))),
        "binds": operators(brought(program("a", ports=[{"name": "http", "containerPort": 8080}]), binds=[80])),
        "hostPort": operators(brought(program("a", ports=[{"containerPort": 9600, "hostPort": 9601}]))),
        "declared": operators(
            brought(program("a", args=["--metrics-addr=:9600"], ports=[{"name": "metrics", "containerPort": 9601}]))
        ),
        "probes": operators(brought(program("a", args=["--health-addr=:9600"], **probing(9601)), edits=[OWN_EDIT])),
        "loopback": operators(brought(program("a", args=["--health-addr=127.0.0.1:9600"], **probing(9600)))),
        "catalogue": operators(
            brought(program("a", image=EXPORTER, ports=[{"name": "metrics", "containerPort": 9101}]))
        ),
    },
    "port-undeclared": {
        "flags": operators(brought(serving("a", 9600, 9601, declares=False))),
        "moved": operators(brought(serving("a", 9600, declares=False), ports={"metrics": 9602}, edits=[OWN_EDIT])),
        "about to move": operators(brought(serving("a", 40000, declares=False)), berth_reserved_ports=SITE),
        "two workloads": operators(brought(app("a", binds=[9600]), app("b", binds=[9601]))),
        "catalogue": operators(brought(program("a", image=EXPORTER))),
        "generated": operators(operator("a", ports={"m": 9600}, binds=["9601/udp"])),
    },
    "port-unregistered": {
        "no registry": operators(operator("a", ports={"m": 9600}), brought(serving("b", 9601))),
        "generated": operators(operator("a", ports={"m": 9600, "u": "9601/udp"}), berth_reserved_ports=SITE),
        "catalogue": operators(brought(program("a", image=EXPORTER)), berth_reserved_ports=SITE),
    },
    "port-reserved": {
        **on_port(9500, berth_reserved_ports=SITE),
        "the platform's": operators(operator("a", ports={"m": 10250})),
        "an add-on's": operators(operator("a", ports={"m": 9400}), platform="openshift"),
        "owner of another": operators(
            operator("a", ports={"m": 9500, "n": 9501}, registered_as=["scanner"]),
            berth_reserved_ports=[*SITE, {"port": 9501, "owner": "scanner"}],
        ),
    },
    "port-in-use": on_port(9600, snapshot=[NODE, sockets("n1", (9600, {}), (9000, {}), (1936, {}), (8080, {}))]),
    "port-ephemeral": on_port(40000) | {"two ports": operators(brought(serving("a", 40000, 40001)))},
    "port-node-range": on_port(31000)
    | {"with a registry": operators(brought(serving("a", 31000)), berth_reserved_ports=SITE)},
    "port-service": on_port(31000, snapshot=[NODE, service("web", {"port": 80, "nodePort": 31000}, type="NodePort")]),
    "port-privileged": {
        "not root": operators(brought(serving("a", 80, 81, securityContext={"runAsUser": 1000, **_NO_CAPABILITIES}))),
        "no capability": operators(brought(serving("a", 80, securityContext=_NO_CAPABILITIES))),
        "generated": operators(operator("a", ports={"m": 80}, args=["--metrics-addr=:$(M_PORT)"], run_as_user=1000)),
        **{
            f"{kind} shard": shards(
                kind, {"edits": [put(f"{POD}.containers[0].securityContext", {"allowPrivilegeEscalation": False})]}
            )
            for kind in KINDS[:2]
        },
    },
    "sysctl": {
        "one of two": operators(brought(app("a", securityContext={"sysctls": _SYSCTLS, "runAsUser": 1000}))),
        **edited(put(f"{POD}.securityContext.sysctls", _SYSCTLS[:1])),
    },
    "dns-policy": {
        "as published": operators(brought(program("a", env=[_DIALS]))),
        **edited({"action": "append", "key": ENV, "value": _DIALS}, put(f"{POD}.dnsPolicy", "Default")),
    },
    "placement": {
        **{f"{kind} taint": shards(kind, {"tolerations": OTHER_TOLERATION}, snapshot=[TAINTED]) for kind in KINDS},
        **{f"{kind} replicas": shards(kind, {"replicas": 3}) for kind in KINDS},
        "unlisted replicas": shards("Deployment", openshift_hosted_router_replicas=3),
        "generated taint": operators(operator("a", tolerations=OTHER_TOLERATION), snapshot=[TAINTED]),
        "brought taint": operators(
            brought(app("a", None, tolerations=OTHER_TOLERATION)), snapshot=[node("n0"), TAINTED]
        ),
        "fewer pods or more nodes": operators(brought(app("a", 2, ports=[9600])), snapshot=[node("n0"), TAINTED]),
        **named("replicas", edited(put("spec.replicas", 3))),
        "namespace's selector": operators(
            brought(app("a"), _namespace(annotations={"openshift.io/node-selector": "zone=none"})), platform="openshift"
        ),
    },
    "resources": {
        "brought": operators(brought(program("a", None, resources=_HUNGRY)), snapshot=_FILLED),
        "generated": operators(operator("a", kind="DaemonSet", resources=_HUNGRY), snapshot=_FILLED),
    },
    "rollout": {
        "default strategy": operators(brought(app("a", ports=[9600], strategy={}))),
        "DaemonSet": operators(brought(app("a", None, ports=[9600], strategy=SURGE))),
        "catalogue": operators(brought(program("a", pod={"strategy": {}}, image=EXPORTER))),
        "generated": operators(operator("a", ports={"m": 9600}, edits=[put("spec.strategy", SURGE)])),
        **{
            f"{kind} shard": shards(kind, {"edits": [put("spec.strategy.rollingParams", SURGE["rollingUpdate"])]})
            for kind in KINDS[:2]
        },
    },
    "scc": {
        "none": operators(brought(app("a", **_ON_HOST_PATH)), platform="openshift"),
        "too narrow": operators(
            brought(app("a", **_ON_HOST_PATH), scc(users=["system:serviceaccount:ns:a"], volumes=["secret"])),
            platform="openshift",
        ),
        "not granted": operators(
            brought(app("a", serviceAccountName="a"), scc(users=["admin"], allowHostNetwork=True, volumes=["*"])),
            platform="openshift",
        ),
    },
    "pod-security": {
        "own namespace": operators(brought(app("a"), _BASELINE)),
        "two levels": operators(
            brought(
                app("a"), app("b", hostNetwork=False), _namespace({"pod-security.kubernetes.io/enforce": "restricted"})
            )
        ),
    },
}

# These have no lines for the inventory.
EXEMPT = {
    "certificate": "its fix is another certificate, made by whoever issues them",
    "route-coverage": "its fix is a label on the routes, or the user's choice of which shard serves them",
    "drift": "its fix is the command `install`",
    "ownership": "its fix is the user's decision about objects of a live cluster; tests/cluster follows each",
    "cluster": "its fix is in the kubeconfig or the cluster's RBAC",
}
