"""Late crashes, failed Jobs and nodes under maintenance, with real kubelets."""

from contextlib import contextmanager

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.apply_support import bundle, container_of, errors, site_in
from tests.lab import BUSYBOX_IMAGE, wait_for


@pytest.fixture
def site(lab, request):
    with site_in(lab, request) as made:
        yield made


@contextmanager
def cordoned(lab, node):
    lab.kubectl("cordon", node)
    try:
        yield
    finally:
        lab.kubectl("uncordon", node)
        # A controller takes the taint off a moment later.
        wait_for(lambda: "unschedulable" not in str(lab.get("node", node)["spec"]) or None, "the end of the cordon")


def job(site, name, script):
    container = {"name": "work", "image": BUSYBOX_IMAGE, "command": ["sh", "-c", script]}
    pod = {"hostNetwork": True, "restartPolicy": "Never", "containers": [container]}
    made = new_object("batch/v1", "Job", name, site.namespace, spec={"backoffLimit": 0, "template": {"spec": pod}})
    return bundle(f"operator/{name}", [made])


def test_a_late_crash_is_undone_and_a_failed_job_is_reported(site):
    def crash_when_watched(method, path):
        if f"{site.namespace}/late: watching it for 8 s" in site.said and not sign:
            sign.append(True)
            site.kubectl("exec", "deployment/late", "--", "touch", "/dev/shm/crash")

    site.install(site.shard("late", 7131))
    sign, site.before_request = [], crash_when_watched
    script = "httpd -p 7131; until [ -e /dev/shm/crash ]; do sleep 0.1; done; echo lost the lease; exit 4"
    jobs = job(site, "good", "true"), job(site, "bad", "echo no such table; exit 2")
    outcome = site.install(
        site.shard("late", 7131, command=["sh", "-c", script]), site.shard("fine", 7132), *jobs, settle=8
    )
    bad, late = errors(outcome)
    assert f"Job {site.namespace}/bad failed: Job has reached the specified backoff limit; container work" in bad
    assert bad.endswith("with exit code 2 (Error). Its last log lines:\n    no such table")
    assert "s after its pods were ready, container server of pod late-" in late
    assert late.endswith("ended with exit code 4 (Error). Its last log lines:\n    lost the lease")
    assert container_of(site.get("deployment", "late"))["command"][0] == "httpd"
    assert (site.names("deployments"), site.names("jobs")) == (["fine", "late"], ["bad", "good"])
    assert errors(site.install(*jobs)) == [bad]


def reached_by(site, name):
    """For each port of a Service, the ports of the ready pods that it leads to."""
    slices = site.lab.get("endpointslices", "-n", site.namespace, f"--selector=kubernetes.io/service-name={name}")
    ready = [each for each in slices["items"] if any(end["conditions"]["ready"] for end in each["endpoints"] or ())]
    targets = [port for each in ready for port in each["ports"]]
    ports = site.get("service", name)["spec"]["ports"]
    return {port["port"]: {each["port"] for each in targets if each["name"] == port["name"]} for port in ports}


def test_a_service_reaches_the_old_pods_of_a_stalled_renumber(site):
    def shard(port):
        made = site.shard("slow", port)
        made.objects[0]["spec"]["strategy"]["rollingUpdate"] = {"maxSurge": 1, "maxUnavailable": 0}
        container_of(made.objects[0])["ports"].append({"name": "fixed", "containerPort": 7150})
        return made

    site.install(shard(7151))
    (pod,) = site.lab.get("pods", "-n", site.namespace)["items"]
    with cordoned(site.lab, "n2" if pod["spec"]["nodeName"] == "n1" else "n1"):
        assert site.install(shard(7152)).unfinished == {f"{site.namespace}/slow"}
        assert reached_by(site, "slow") == {7151: {7151}, 7152: {7151}}
    assert f"update Service {site.namespace}/slow" in site.install(shard(7152)).changes
    wait_for(lambda: reached_by(site, "slow") == {7152: {7152}}, "the Service to follow")


def test_a_cordoned_node_blocks_no_install_and_ends_no_last_pod(site):
    def shards(offset):
        lone = site.shard("lone", 7141 + offset)
        lone.objects[0]["spec"]["template"]["spec"]["nodeSelector"] = {"kubernetes.io/hostname": "n1"}
        return lone, site.shard("pair", 7143 + offset, replicas=2)

    def serving():
        pods = site.lab.get("pods", "-n", site.namespace, "--field-selector=status.phase=Running")["items"]
        return {pod["metadata"]["labels"]["router"] for pod in pods if "deletionTimestamp" not in pod["metadata"]}

    site.install(*shards(0))
    with cordoned(site.lab, "n1"):
        assert site.install(*shards(1), check_mode=True).restarts == (f"{site.namespace}/pair",)
        outcome = site.install(*shards(1), site.shard("new", 7147, replicas=2))
        assert serving() == {"lone", "pair", "new"}
    assert [(finding.severity, finding.nodes) for finding in outcome.findings] == [("warning", ("n1",))] * 3
    lone, new, pair = (finding.cause for finding in outcome.findings)
    assert lone.endswith("keeps its last version for now, because its new pods would wait for n1 (cordoned)")
    for cause in (new, pair):
        assert cause.endswith("has 2 of 2 pods updated, 1 available, and waits for n1 (cordoned)")
    assert outcome.unfinished == {f"{site.namespace}/lone"}
    finished = site.install(*shards(1), site.shard("new", 7147, replicas=2))
    assert (finished.findings, finished.unfinished) == ((), frozenset())
