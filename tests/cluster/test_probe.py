"""`berth_probe: pod`, on real kubelets and on nodes that never answer."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest
from ansible_collections.berth.openshift.plugins.module_utils._port_facts import build_facts
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.client import connect
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.observe import observe
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.probe import ProbeOptions, read_by_pod
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts import socket_script
from ansible_collections.berth.openshift.plugins.plugin_utils._core.hosts.reports import parse_report
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.probing import live_site

from tests.cluster.hosts_support import by_hand, holding, machine, running
from tests.lab import BUSYBOX_IMAGE, wait_for
from tests.playbook import ENVIRONMENT, run_playbook, write_inventory
from tests.unit.hosts.hosts_runs import workspace

BY_POD = {"berth_probe": "pod", "berth_probe_image": BUSYBOX_IMAGE}
TAKEN, SERVED = 7610, 7611


def probe(lab, nodes, kubeconfig=None, **options):
    with lab.hub():
        api = connect(str(kubeconfig or lab.kubeconfig), None, {})
        return read_by_pod(api, observe(api, ["Node"]), nodes, ProbeOptions(**{"image": BUSYBOX_IMAGE} | options))


def of_probes(lab, kinds="pods,jobs"):
    return lab.get(kinds, "-A", "-l", "berth.openshift/probe")["items"]


def listeners(report):
    """BusyBox has no `ss`, which alone tells whether a socket on :: takes IPv4 too."""
    found = ((key, held) for key, sockets in report.held.items() for held in sockets)
    return {(key, held._replace(v6only=False, v6only_unknown=False)) for key, held in found if held.role == "listener"}


def read_on_n1(lab, prefix=""):
    output = machine(lab).script("read", prefix + socket_script.SCRIPT, *socket_script.FILES)
    return parse_report("n1", build_facts(socket_script.parse_output(output), compact=True))


def server(name, port):
    container = {"command": ["httpd", "-f", "-p", str(port)], "ports": [{"name": "web", "containerPort": port}]}
    return by_hand(name, container | {"securityContext": {"runAsUser": 1001}}, "n1")


@pytest.fixture(scope="module")
def busy(lab):
    """On n1, a host process and another user's pod listen."""
    with holding(lab, "n1", "squatter", TAKEN), running(lab, "probed", [server("web", SERVED)], {"n1": {SERVED}}):
        yield lab


def test_a_busybox_pod_reads_what_a_login_reads_whatever_the_taints(busy):
    setting = "/proc/sys/net/ipv4/ip_local_reserved_ports"
    busy.on_node("n1", f"echo 40000-40002 >{setting}")
    busy.kubectl("taint", "node", "n2", "dedicated=db:NoSchedule")
    try:
        reports, by_login = probe(busy, ["n1", "n2"]), read_on_n1(busy)
    finally:
        busy.kubectl("taint", "node", "n2", "dedicated-")
        busy.on_node("n1", f"echo >{setting}")
    n1 = reports["n1"]
    assert listeners(n1) == listeners(by_login)
    assert (n1.source_ports, n1.reserved, n1.owners_known) == (by_login.source_ports, ((40000, 40002),), True)
    (pod,) = busy.get("pods", "-n", "probed")["items"]
    assert [(held.process, held.pod_uid) for held in n1.held["TCP", SERVED]] == [("httpd", pod["metadata"]["uid"])]
    assert ("TCP", 22) in reports["n2"].held
    assert ("TCP", TAKEN) not in reports["n2"].held
    assert of_probes(busy) == []


def test_a_pod_that_starts_during_the_probe_is_known_as_the_owner(busy, tmp_path):
    opened = workspace(tmp_path, [], workloads=False, **BY_POD)
    with busy.hub():
        api = connect(str(busy.kubeconfig), None, {})
        cluster = observe(api, ["Node"])
        site = live_site(opened, api, replace(cluster, by_kind={**cluster.by_kind, "Pod": []}), every_node=True)
    (held,) = site.reports["n1"].held["TCP", SERVED]
    assert held.pod_uid in [pod["metadata"]["uid"] for pod in site.existing.all("Pod")]


def test_an_image_without_awk_and_grep_reads_the_same(busy):
    busy.on_node("n1", "mkdir -p /run/small && ln -sf /bin/cat /bin/ls /run/small/")
    assert listeners(read_on_n1(busy, "PATH=/run/small;")) == listeners(read_on_n1(busy))


@contextmanager
def without_host_pid(lab):
    """Admission that allows the host's network and no more, as the SCC `hostnetwork` does."""
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "no-host-pid"}}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    policy = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "!has(object.spec.hostPID) || !object.spec.hostPID"}],
    }
    binding = {"policyName": "no-host-pid", "validationActions": ["Deny"]}
    lab.apply(
        {**head, "kind": "ValidatingAdmissionPolicy", "spec": policy},
        {**head, "kind": "ValidatingAdmissionPolicyBinding", "spec": binding},
    )
    trial = ["run", "trial", "--image=x", "--dry-run=server", '--overrides={"spec":{"hostPID":true}}']
    try:
        wait_for(lambda: not lab.kubectl(*trial, check=False), "the policy to apply")
        yield
    finally:
        lab.kubectl("delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", "no-host-pid")
        wait_for(lambda: lab.kubectl(*trial, check=False), "the policy to end")


def test_with_fewer_rights_the_ports_are_read_and_the_owners_are_unknown(busy):
    with without_host_pid(busy):
        report = probe(busy, ["n1"])["n1"]
    assert not report.owners_known
    assert [held.pid for port in (TAKEN, SERVED) for held in report.held["TCP", port]] == [None, None]


def test_the_documented_permissions_suffice_and_a_lack_is_named(lab):
    nodes = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}
    rules = [
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["create", "list", "delete"]},
        {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"]},
        {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["create", "delete"]},
    ]
    prober = lab.service_account_kubeconfig("prober", rules=[nodes, *rules])
    reader = lab.service_account_kubeconfig("no-prober", rules=[nodes])
    assert probe(lab, ["n2"], prober)["n2"].owners_known
    assert 'cannot create resource "pods"' in probe(lab, ["n2"], reader)["n2"].reason
    assert of_probes(lab) == []


def test_an_image_that_cannot_be_had_is_named(lab):
    unread = probe(lab, ["n2"], image="localhost/absent:1")["n2"]
    assert unread.reason == "the image localhost/absent:1 could not be pulled"
    assert of_probes(lab) == []


def test_install_stops_at_a_taken_port_and_its_snapshot_shows_it_offline(busy, tmp_path):
    operator = {"name": "late", "namespace": "probed", "image": BUSYBOX_IMAGE, "host_network": True}
    operator |= {"ports": {"web": TAKEN}, "selector": "kubernetes.io/hostname=n1"}
    inventory = write_inventory(tmp_path, {"berth_operators": [operator], "berth_save_snapshot": True, **BY_POD})
    live = run_playbook("install", inventory, tmp_path, lab=busy).failed()
    (finding,) = live.findings("port-in-use")
    assert "on n1 squatter (pid" in finding["message"], live.output
    assert "late" not in busy.kubectl("get", "deployments", "-n", "probed")

    (live.out / "snapshot.json").rename(tmp_path / "saved.json")
    offline = run_playbook("plan", inventory, tmp_path, "-e", "berth_snapshot=saved.json").failed()
    (again,) = offline.findings("port-in-use")
    assert again["message"].startswith(finding["message"] + " (as of 20")


def test_audit_names_the_crashing_pod_and_the_holder_in_one_error(busy, tmp_path):
    crashing = server("crashing", TAKEN)
    crashing["metadata"]["namespace"] = "probed"
    busy.apply(crashing)

    def pod_that_crashed():
        pods = busy.get("pods", "-n", "probed", "-l", "app=crashing")["items"]
        statuses = [(pod, status) for pod in pods for status in pod["status"].get("containerStatuses", ())]
        return next((pod["metadata"]["name"] for pod, status in statuses if status["restartCount"]), None)

    wait_for(pod_that_crashed, "the pod to crash")
    run = run_playbook("audit", None, tmp_path, "-e", json.dumps(BY_POD), lab=busy).failed()
    (error,) = (
        finding
        for finding in run.findings(severity="error")
        if finding["port"] == TAKEN and finding["check"] != "rollout"
    )
    assert error["message"].startswith(f"pod {pod_that_crashed()} crash-loops"), run.output
    assert "on n1 squatter (pid" in error["message"]
    assert [finding for finding in run.findings("port-in-use") if finding["port"] == SERVED] == []


@pytest.fixture
def silent(control_plane):
    """Nodes that look ready, and have no kubelet."""
    names = [f"silent-{number}" for number in range(3)]
    labels = {"silent": "yes"}
    control_plane.apply(
        *({"apiVersion": "v1", "kind": "Node", "metadata": {"name": n, "labels": labels}} for n in names)
    )
    yield names
    control_plane.kubectl("delete", "nodes", "-l", "silent")


def test_nodes_that_do_not_answer_are_named_and_only_so_many_are_read_at_once(control_plane, silent):
    counts = set()
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(probe, control_plane, silent, timeout=1.5, at_once=2)
        while not reading.done():
            counts.add(len(of_probes(control_plane, "pods")))
    assert {node: why.reason for node, why in reading.result().items()} == dict.fromkeys(
        silent, "its pod did not answer within 1.5 s"
    )
    assert max(counts, default=0) <= 2
    assert of_probes(control_plane) == []


def test_the_cluster_removes_what_a_killed_run_leaves(control_plane, silent, tmp_path):
    def deadline():
        return of_probes(control_plane, "jobs")[0]["spec"]["activeDeadlineSeconds"]

    script = (
        "import os, sys; sys.path.insert(0, os.environ['ANSIBLE_COLLECTIONS_PATH'])\n"
        f"from {read_by_pod.__module__} import *\nfrom {connect.__module__} import connect\n"
        "read_by_pod(connect(None, None, os.environ), Existing(), sys.argv[1:], ProbeOptions('any'))"
    )
    argv = [sys.executable, "-c", script, *silent]
    with control_plane.hub(), subprocess.Popen(argv, env=control_plane.environment(ENVIRONMENT)) as run:
        try:
            wait_for(lambda: len(of_probes(control_plane, "pods")) == len(silent), "the probe's pods")
            first = deadline()
            wait_for(lambda: deadline() > first, "the renewal of their deadline")
        finally:
            run.kill()
    (job,) = of_probes(control_plane, "jobs")
    assert 20 <= first < job["spec"]["activeDeadlineSeconds"] < 60
    # This only spares the test the wait.
    sooner = json.dumps({"spec": {"activeDeadlineSeconds": 1}})
    control_plane.kubectl("patch", "job", job["metadata"]["name"], "-p", sooner)
    wait_for(lambda: not of_probes(control_plane), "the cluster to remove the probe")
