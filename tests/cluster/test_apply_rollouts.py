"""Rollouts that fail or must take turns, with real kubelets. molecule/day_two has those that succeed."""

from dataclasses import replace

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.install import install
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.transition import check_transition

from tests.cluster.apply_support import container_of, errors, site_in
from tests.lab import wait_for

CRASH = ["sh", "-c", "echo no such flag, password $password; exit 3"]
SERVES_AGAIN = "the change was rolled back, and the last working version serves again"


@pytest.fixture
def site(lab, request):
    with site_in(lab, request) as made:
        yield made


def test_each_stuck_rollout_ends_with_its_cause(site):
    outcome = site.install(
        site.shard("crash", 7101, command=CRASH, readinessProbe=None),
        site.shard("daemon", 7102, kind="DaemonSet", command=CRASH),
        site.shard("fine", 7103),
        site.shard("image", 7104, image="localhost/absent:1"),
        site.shard("room", 7105, replicas=3),
    )
    crash, daemon, image, room = errors(outcome)
    for message in (crash, daemon):
        assert "is in a crash loop (CrashLoopBackOff), with exit code 3" in message
        assert message.endswith("Its last log lines:\n    no such flag, password ********")
    assert "ErrImagePull" in image
    assert "localhost/absent:1" in image
    assert "didn't have free ports" in room
    assert f"{site.namespace}/fine: 1 of 1 pods updated, 1 available" in site.said
    assert site.names("deployments") + site.names("daemonsets") == site.names("services") == ["fine"]


def test_failed_version_can_stay_and_is_undone_later(site):
    site.install(site.shard("a", 7111))
    assert len(errors(site.install(site.shard("a", 7112, command=CRASH), rollback=False))) == 1
    assert site.get("service", "a")["spec"]["ports"][0]["port"] == 7112
    outcome = site.install(site.shard("a", 7113, command=CRASH))
    assert outcome.findings[-1].cause == SERVES_AGAIN
    assert not site.install(site.shard("a", 7111)).changed
    assert site.writes == []


def test_rollback_outlasts_a_short_timeout_and_a_long_grace_period(site):
    def is_warming_up():
        running = site.kubectl("get", "pods", "--field-selector=status.phase=Running", "--output=name").split()
        return any("warming up" in site.lab.kubectl("-n", site.namespace, "logs", pod, check=False) for pod in running)

    site.install(site.shard("a", 7116))
    never_ready = site.shard("a", 7116, command=["sh", "-c", "echo warming up; sleep 9999"])
    never_ready.objects[0]["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 3600
    site.install(never_ready, rollback=False, timeout=0)
    wait_for(is_warming_up, "the new pod")
    outcome = site.install(never_ready, timeout=0)
    (error,) = errors(outcome)
    assert "after 0 s it has 1 of 1 pods updated, 0 available" in error
    assert error.endswith("warming up")
    assert outcome.findings[-1].cause == SERVES_AGAIN


def test_serving_pods_are_not_replaced_by_ones_that_lack_a_secret(site):
    site.install(site.shard("a", 7118))
    site.kubectl("delete", "secret", "a-certs")
    (error,) = errors(site.install(site.shard("a", 7118, "external")))
    assert error.endswith("a-certs does not exist yet, and the pods cannot start without it")
    assert site.writes == []


def test_swap_with_a_pause_and_its_rollback(site):
    def shards(first, second, **changes):
        pair = site.shard("a", first, **changes), site.shard("b", second)
        for shard in pair:
            shard.objects[0]["spec"]["template"]["spec"]["nodeSelector"] = {"kubernetes.io/hostname": "n1"}
        return pair

    def ports():
        pods = site.lab.get("pods", "-n", site.namespace)["items"]
        assert all(pod["status"]["containerStatuses"][0]["ready"] for pod in pods)
        return [container_of({"spec": {"template": pod}})["ports"][0]["containerPort"] for pod in pods]

    site.install(*shards(7121, 7122))
    plan, existing = site.plan(*shards(7122, 7121))
    (pause,) = check_transition(plan.workloads, plan.running, plan.fleet)
    assert pause.cause.startswith(f"{site.namespace}/a will pause")
    site.said.clear()
    assert site.carry_out(install, replace(plan, findings=(pause,)), existing).findings == ()
    assert site.said[0] == pause.cause
    assert ports() == [7122, 7121]
    assert len(errors(site.install(*shards(7121, 7122, command=CRASH)))) == 1
    assert ports() == [7122, 7121]
    assert not site.install(*shards(7122, 7121)).changed
