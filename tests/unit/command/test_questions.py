"""`who`, `why` and `free` on snapshots. tests/cluster asks them of running pods."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.crashes import failed_binds_in

from tests.command import berth
from tests.playbook import ROOT
from tests.unit.hosts.hosts_runs import sockets
from tests.unit.placement.support import app, runs


def ask(*words):
    return berth(*words, "--snapshot", "cluster.yaml", "--format", "json")


def edit_cluster(change):
    cluster = yaml.safe_load(Path("cluster.yaml").read_text())
    change(cluster["items"], {obj["metadata"]["name"]: obj for obj in cluster["items"]})
    Path("cluster.yaml").write_text(yaml.safe_dump(cluster))


def test_the_hook_and_the_workflow_run(renderers):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    berth(*hook["entry"].split()[1:], *hook["args"], "--platform", "kubernetes").with_status(0)
    steps = yaml.safe_load(Path("github-workflow.yml").read_text())["jobs"]["check"]["steps"]
    (line,) = (step["run"] for step in steps if step.get("run", "").startswith("berth "))
    assert "::error file=charts/exporter/values.yaml,line=3," in berth(*shlex.split(line)[1:]).with_status(1).out


def test_who_knows_plans_sockets_services_and_protocols():
    Path("worker-2.ss").write_text(
        "Netid State Recv-Q Send-Q Local Address:Port Peer Address:Port Process\n"
        'udp UNCONN 0 0 0.0.0.0:9410 0.0.0.0:* users:(("chronyd",pid=7,fd=3))\n'
    )
    entry = {"name": "agent", "manifests": ["agent/base/daemonset.yaml"]}
    Path("plans.yml").write_text(yaml.safe_dump({"berth_operators": [entry]}))
    sources = ("-s", "worker-2.ss", "--vars", "plans.yml", "--vars", "site.yml")

    def users(*words):
        return [(user["state"], user["who"]) for user in ask("who", *words, *sources).with_status(0).data["users"]]

    assert users("9410/tcp") == [("plans", "DaemonSet default/agent"), ("reserves", "agent")]
    assert users("9410/udp") == [("listens", "chronyd (pid 7)")]
    assert users("9410/udp", "--node", "worker-1") == []
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "shop", "namespace": "web"}}
    edit_cluster(lambda items, _: items.append(service | {"spec": {"ports": [{"port": 80, "nodePort": 30080}]}}))
    assert users("30080") == [("holds", "Service web/shop")]


def test_free_goes_by_the_selectors_nodes():
    Path("one.yml").write_text("berth_reserved_ports: [{port: 9402, owner: a, nodes: [worker-2]}]")

    def free(*words):
        found = ask("free", "--range", "9399-9403", "--vars", "one.yml", *words).with_status(0).data["free"]
        return [(one["first"], one["last"]) for one in found]

    assert free() == [(9399, 9399), (9401, 9401), (9403, 9403)]
    assert free("--selector", "kubernetes.io/hostname=worker-1") == [(9399, 9399), (9401, 9403)]
    assert free("--protocol", "udp") == [(9399, 9403)]


@pytest.mark.parametrize(
    ("said", "cpu", "check", "end"),
    [
        ("2 node(s) had volume limits", "1", "rollout", "had volume limits. The cause is none that berth knows"),
        ("2 Insufficient cpu", "64", "resources", "left, so a pod will stay Pending"),
        ("1 Insufficient a.io/gpu, 1 node(s) had untolerated taint", "1", "resources", "it: Insufficient a.io/gpu"),
    ],
)
def test_why_a_pod_is_pending_on_no_port(said, cpu, check, end):
    def starve(_, named):
        named["relay-0"]["status"]["conditions"][0]["message"] = f"0/2 nodes are available: {said}."
        for spec in (named["relay-0"]["spec"], named["relay"]["spec"]["template"]["spec"]):
            spec["containers"][0] |= {"ports": [{"containerPort": 1, "hostPort": 9401}]}
            spec["containers"][0] |= {"resources": {"requests": {"cpu": cpu}}}
        for name in ("worker-1", "worker-2"):
            named[name]["status"]["allocatable"] = {"cpu": "4", "memory": "8Gi", "pods": "110"}

    edit_cluster(starve)
    (error,) = ask("why", "edge/relay").with_status(1).findings()
    assert (error["check"], error["message"][-len(end) :]) == (check, end)


def test_why_explains_a_refusal():
    def refuse(items, named):
        items.remove(named["relay-0"])
        labels = {"pod-security.kubernetes.io/enforce": "baseline"}
        items.append({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "edge", "labels": labels}})
        named["relay"]["status"] = {"replicas": 0}
        event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "one", "namespace": "edge"}}
        event |= {"type": "Warning", "reason": "FailedCreate", "message": 'violates PodSecurity "baseline:latest"'}
        items.append(event | {"involvedObject": {"kind": "StatefulSet", "name": "relay"}})

    edit_cluster(refuse)
    (error,) = ask("why", "edge/sts/relay").with_status(1).findings()
    assert error["check"] == "pod-security"
    assert "kubectl label namespace edge" in error["fix"]


def test_a_healthy_workload_is_clean():
    edit_cluster(lambda items, named: [items.remove(named[name]) for name in ("relay", "relay-0")])
    assert ask("why", "monitoring/node-metrics").with_status(0).data["seen"] == [
        "DaemonSet monitoring/node-metrics: 2 of 2 pods ready",
        "No pod of it is Pending, refused or crash-looping.",
    ]


def crash_relay(_, named):
    waiting = {"name": "relay", "restartCount": 4, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    named["relay-0"]["status"] = {"phase": "Running", "containerStatuses": [waiting]}
    spec = {"hostNetwork": True, "containers": [{"name": "relay", "image": "relay:2"}]}
    named["relay"]["spec"]["template"]["spec"] = spec
    named["relay-0"]["spec"] = spec | {"nodeName": "worker-1"}


def crash_on_read_nodes(log, **container):
    """Crashes relay-0 on worker-1, where squid listens on 3128. Returns the options that name the snapshot."""

    def crash(items, named):
        crash_relay(items, named)
        named["relay-0"]["spec"]["containers"][0] |= container
        items += [sockets("worker-1", (3128, {})), sockets("worker-2")]

    edit_cluster(crash)
    path = Path("collected/namespaces/edge/pods/relay-0/relay/relay/logs/previous.log")
    path.parent.mkdir(parents=True)
    path.write_text(log)
    shutil.copy("cluster.yaml", "collected")
    return "-s", "collected", "-o", "json"


def test_an_audit_names_the_crash_that_it_cannot_explain():
    gaps = berth("audit", *crash_on_read_nodes("")).data["not_checked"]
    said = {gap["check"]: gap["reason"] for gap in gaps if "edge/relay" in gap["reason"]}
    assert said["port-in-use"].startswith("pod relay-0 on worker-1 crash-loops, perhaps on a port that berth does not")
    assert "may open host ports" in said["port-undeclared"]


@pytest.mark.parametrize(
    ("log", "container", "cause", "fix"),
    [
        ("", {}, "its log does not name, and berth knows none of its ports", "Look up which ports"),
        ("", {"ports": [{"containerPort": 7000}]}, "not name, and nothing held 7000/TCP when", "Look up which ports"),
        ("", {"command": ["sh", "-c", "serve 5 3128"]}, "3128/TCP, which is held there by squid", "Move 3128 of"),
        (":7000: ", {}, "cannot bind 7000/TCP, though nothing else held it", "Check whether it opens the port twice"),
        (":3128: ", {}, "3128/TCP, which is held there by squid", "9000, in the program's settings.\n"),
    ],
)
def test_why_calls_a_port_free_only_if_the_log_names_it(log, container, cause, fix):
    answer = berth("why", "edge/relay", *crash_on_read_nodes(f"bind{log} address already in use", **container))
    (error,) = answer.with_status(1).findings()
    assert cause in error["message"]
    assert fix in error["fix"]
    assert "berth why" not in answer.out


def test_a_pod_that_cannot_bind_only_wants_its_port():
    answer = berth("who", 3128, *crash_on_read_nodes("", ports=[{"containerPort": 3128}]))
    assert [(one["state"], one["workload"]) for one in answer.data["users"]] == [
        ("listens", None),
        ("wants", "edge/relay"),
    ]


def test_who_does_not_fail_for_a_rollout():
    edit_cluster(lambda items, _: items.extend(runs(app("web", 2, [7000], strategy={}), "worker-1", "worker-2")))
    assert ("rollout", 7000) in [(one["check"], one["port"]) for one in ask("audit").findings()]
    assert not ask("who", 7000).with_status(0).findings()


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    "path",
    [
        "namespaces/edge/pods/relay-0/relay/relay/logs/previous.log",
        "cluster-resources/pods/logs/edge/relay-0/relay.log",
        "config/pod/edge/logs/relay-0/relay_previous.log",
        "conditional/namespaces/edge/pods/relay-0/containers/relay/logs/last-50-lines.log",
    ],
)
def test_why_reads_the_log_in_an_archive(path, packed):
    edit_cluster(crash_relay)
    for pod, port in (("relay-0", 9400), ("relay-01", 9500)):
        log = Path("collected", path.replace("relay-0", pod))
        log.parent.mkdir(parents=True)
        log.write_text(f"starting\nlisten tcp :{port}: bind: address already in use\n")
    shutil.copy("cluster.yaml", "collected")
    snapshot = shutil.make_archive("collected", "gztar", base_dir="collected") if packed else "collected"
    (error,) = berth("why", "-n", "edge", "sts/relay", "-s", snapshot, "-o", "json").with_status(1).findings()
    assert "cannot bind 9400/TCP, which is held there by DaemonSet monitoring/node-metrics" in error["message"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Web server failed to start. Port 9963 was already in use.", {("TCP", 9963)}),
        ("E0101 10:20:30.123 1 main.go:77] listen udp 10.0.0.1:53: bind: address already in use", {("UDP", 53)}),
        ("2025/01/01 10:20:30 [emerg] 7#7: bind() to [::]:80 failed (98: Address in use)", {("TCP", 80)}),
        ("Error: listen EADDRINUSE: address already in use :::3000", {("TCP", 3000)}),
        ("[ALERT] (8) : cannot bind socket (Address already in use) for [0.0.0.0:443]", {("TCP", 443)}),
        ("[Errno 98] error while attempting to bind on address ('::', 8000): address already in use", {("TCP", 8000)}),
        ("F0101 10:20:30.1 7 main.go:64] port 8181 is already in use. Please check the flag", {("TCP", 8181)}),
        ("dnsmasq: failed to create listening socket for port 53: Address already in use", {("TCP", 53)}),
        ("2025-01-01T10:20:30Z main.go:64 Address already in use", set()),
    ],
)
def test_the_port_in_each_runtimes_bind_error(line, expected):
    assert failed_binds_in(line) == expected


def test_an_unknown_node_gets_a_suggestion_only_when_one_is_near():
    assert "Did you mean worker-1?" in berth("who", "1", "--node", "woker-1", "-s", "cluster.yaml").with_status(2).err
    assert "The nodes are worker-1 and worker-2." in berth("who", "1", "--node", "db", "-s", "cluster.yaml").err


def test_a_snapshot_that_cannot_be_read_is_one_finding():
    out = berth("audit", "--snapshot", "missing.json").with_status(2).out
    assert out.startswith("ERROR [input] --snapshot: missing.json does not exist")
    assert out.endswith("1 error, 0 warnings\n")


def test_netstats_output_is_refused_with_the_command_to_use():
    Path("worker-1.ss").write_text("Proto Recv-Q Send-Q Local Address\ntcp 0 0 0.0.0.0:9410 0.0.0.0:* LISTEN 7/agent\n")
    err = berth("who", "9410", "-s", "cluster.yaml", "-s", "worker-1.ss").with_status(2).err
    assert err.startswith("ERROR [input] --snapshot: worker-1.ss, line 1: it lists no socket")
    assert "ss -tulpn" in err


def test_why_masks_the_secrets_in_a_collected_log_and_in_a_pods_last_words():
    def crash(items, named):
        crash_relay(items, named)
        named["relay-0"]["spec"]["containers"][0]["env"] = [{"name": "DB_PASSWORD", "value": "canary-env"}]
        ended = {"exitCode": 1, "message": "bad flag --token=canary-message"}
        named["relay-0"]["status"]["containerStatuses"][0]["lastState"] = {"terminated": ended}

    edit_cluster(crash)
    log = Path("collected/namespaces/edge/pods/relay-0/relay/relay/logs/previous.log")
    log.parent.mkdir(parents=True)
    log.write_text("dialing postgres://app:canary-url@db\nlogin with canary-env failed\n")
    shutil.copy("cluster.yaml", "collected")
    out = berth("why", "edge/relay", "-s", "collected").with_status(1).out
    assert "log: login with ******** failed" in out
    assert "canary" not in out


@pytest.mark.parametrize("port", [31000, 31001])
def test_who_reports_an_error_that_is_about_several_ports(port):
    def move(_, named):
        container = named["node-metrics"]["spec"]["template"]["spec"]["containers"][0]
        container |= {"args": [], "ports": [{"containerPort": 31000}, {"containerPort": 31001}]}

    edit_cluster(move)
    Path("strict.yml").write_text("berth_strict: true")
    errors = ask("who", port, "--vars", "strict.yml").with_status(1).findings()
    assert [error["ports"] for error in errors if error["check"] == "port-node-range"] == [[31000, 31001]]


@pytest.mark.parametrize("name", ["berth_snapshot.json", "ci/berth_snapshot", "must_cover-1", "old_berth_snapshot"])
def test_a_file_that_is_named_like_a_variable_keeps_its_name(name):
    assert f"--snapshot: {name} does not exist" in berth("audit", "--snapshot", name).with_status(2).out


@pytest.mark.parametrize("form", ["folder", "json", "yaml"])
def test_why_reads_the_log_in_a_cluster_info_dump(form):
    edit_cluster(crash_relay)
    assert "berth found no log of that container" in ask("why", "edge/relay-0").out
    logs = "".join(
        f"==== START logs for {title} ====\nlisten tcp :{port}: address already in use==== END logs for {title} ====\n"
        for title, port in (
            ("container relay of pod edge/relay-0", 9400),
            ("container other of pod edge/relay-0", 9500),
        )
    )
    objects = yaml.safe_load(Path("cluster.yaml").read_text())["items"]
    if form == "folder":
        Path("dump/edge/relay-0").mkdir(parents=True)
        Path("dump/edge/relay-0/logs.txt").write_text(logs)
        shutil.copy("cluster.yaml", "dump")
    else:
        texts = [json.dumps(obj, indent=4) if form == "json" else f"---\n{yaml.safe_dump(obj)}" for obj in objects]
        Path("dump").write_text("\n".join([*texts[:3], logs, *texts[3:]]))
    (error,) = berth("why", "edge/relay-0", "-s", "dump", "-o", "json").with_status(1).findings()
    assert "cannot bind 9400/TCP, which is held there by DaemonSet monitoring/node-metrics" in error["message"]


def test_who_fits_the_screen():
    name = "worker-1-with-as-long-a-name-as-a-cloud-gives"
    Path("cluster.yaml").write_text(Path("cluster.yaml").read_text().replace("worker-1", name))
    table = berth("who", "9400", "-s", "cluster.yaml").out.partition("\n\n")[0]
    assert name in table
    assert "known from: hostPort of container relay" in table
    assert max(map(len, table.splitlines())) <= 120


def test_who_names_a_reservation_once_where_no_node_is_known():
    Path("pods.yaml").write_text("{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: b}}")
    rows = [line.split() for line in berth("who", "10250", "-s", "pods.yaml").out.splitlines() if "kubelet" in line]
    assert [row[:4] for row in rows] == [["reserves", "10250/TCP", "kubelet", "unknown"]]
