"""The scc and pod-security checks, on the public failures first."""

from dataclasses import replace

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission import scc as rules
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.pod_security import (
    ENFORCE,
    check_pod_security,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.scc import check_scc
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.unit.admission.support import RBAC, existing, grant, namespace, pod, scc, workload

AGENT = "system:serviceaccount:team:agent"
ON_HOST = pod(ports=[{"containerPort": 80}], hostNetwork=True)
HOST_PATH = [{"name": "data", "hostPath": {"path": "/var/data"}}]


def sccs(subject, objects=(), there=(), release=None):
    return list(check_scc([subject], objects, existing(*there), release))


def levels(subject, objects=(), there=(), platform="kubernetes", release=None):
    return list(check_pod_security([subject], objects, existing(*there), platform, release))


def test_an_scc_left_behind_by_its_daemon_set():
    provisioner = workload(pod({"privileged": True}, volumes=HOST_PATH))
    own = scc(users=[AGENT], allowHostDirVolumePlugin=True, allowPrivilegedContainer=False)
    [found] = sccs(provisioner, [own])
    assert (found.check, found.severity, found.workloads) == ("scc", "error", ("team/agent",))
    assert found.message == (
        "inventory.agent: DaemonSet team/agent would get no pods: no SCC that service account team/agent may use admits"
        " them; the nearest, own, refuses containers[0].privileged: needs allowPrivilegedContainer"
    )
    assert found.fix == "In the manifest of SCC own, set:\n  allowPrivilegedContainer: true"
    assert sccs(provisioner, [own | {"allowPrivilegedContainer": True}]) == []


def test_an_agent_with_host_ports_is_offered_those_alone_for_its_own_account():
    agent = workload(pod(ports=[{"containerPort": port, "hostPort": port} for port in (5775, 5778, 6831, 6832, 14271)]))
    [found] = sccs(replace(agent, listed_as="agent", from_chart=True))
    assert found.severity == "error"
    assert found.cause.endswith("containers[0].hostPort: 5775, 5778, 6831, 6832, 14271 needs allowHostPorts")
    offered = yaml.safe_load("\n".join(line for line in found.fix.splitlines() if line.startswith("  ")))
    assert [field for field, value in offered.items() if value is True] == ["allowHostPorts"]
    assert offered["users"] == [AGENT]
    assert sccs(agent, [offered]) == []


def test_a_privileged_scc_without_host_ports_is_blamed_for_that_one_field():
    storage = workload(pod({"privileged": True}, [{"containerPort": 9001, "hostPort": 9001}], volumes=HOST_PATH))
    own = scc(users=[AGENT], allowPrivilegedContainer=True, allowHostDirVolumePlugin=True, allowHostPorts=False)
    [found] = sccs(storage, there=[own])
    assert found.cause.endswith("the nearest, own, refuses containers[0].hostPort: 9001 needs allowHostPorts")
    assert found.fix == """Run:\n  oc patch scc own --type=merge -p '{"allowHostPorts": true}'"""


@pytest.mark.parametrize("platform", ["openshift", "kubernetes"])
def test_a_restricted_namespace_refuses_whatever_the_scc_says(platform):
    probe = workload(pod({"privileged": True}, hostNetwork=True, hostPID=True, volumes=HOST_PATH))
    there = [namespace(labels={ENFORCE: "restricted"})]
    assert sccs(probe, grant("privileged"), there) == []
    [found] = levels(probe, grant("privileged"), there, platform)
    assert (found.check, found.severity) == ("pod-security", "error")
    assert all(field in found.cause for field in ("hostNetwork", "hostPID", "privileged", "hostPath"))
    assert found.fix.endswith(f"run:\n  kubectl label namespace team {ENFORCE}=privileged --overwrite")
    assert levels(probe, there=[namespace(labels={ENFORCE: "privileged"})], platform=platform) == []


@pytest.mark.parametrize("release", [None, "3.11", "4.6", "4.16.3", "4.23"])
def test_a_shard_that_may_use_hostnetwork_is_clean_with_no_snapshot(release):
    shard, objects = workload(ON_HOST), [namespace(labels={ENFORCE: "privileged"}), *grant("hostnetwork")]
    assert sccs(shard, objects, release=release) == levels(shard, objects, (), "openshift", release) == []
    [found] = sccs(shard, release=release)
    assert "oc adm policy add-scc-to-user hostnetwork" in found.fix


def test_alike_shards_are_judged_once_and_an_odd_one_on_its_own(monkeypatch):
    judged, judge = [], rules.violations
    monkeypatch.setattr(
        rules, "violations", lambda spec, *rest, **named: judged.append(spec) or judge(spec, *rest, **named)
    )
    shards = [workload(pod(ports=[{"containerPort": 2000 + at}], hostNetwork=True), f"s{at}") for at in range(2000)]
    objects = [obj for shard in shards for obj in grant("hostnetwork", shard.name)]
    assert list(check_scc(shards, objects, existing(), None)) == []
    assert {spec["serviceAccountName"] for spec in judged} == {"s0"}
    odd = [shards[0], workload(ON_HOST | {"hostPID": True}, "s1"), workload(ON_HOST, "ungranted")]
    found = check_scc(odd, objects, existing(), None)
    assert [one.workloads for one in found] == [("team/s1",), ("team/ungranted",)]


def bound(role, kind, name):
    reference = {"kind": "ClusterRole", "name": role}
    return [new_object(RBAC, "ClusterRoleBinding", "one", roleRef=reference, subjects=[{"kind": kind, "name": name}])]


@pytest.mark.parametrize(
    ("there", "admitted"),
    [
        (bound("system:openshift:scc:hostnetwork", "User", AGENT), True),
        (bound("cluster-admin", "Group", "system:serviceaccounts"), True),
        (bound("view", "User", AGENT), False),
        (grant("hostnetwork"), True),
        (grant("hostnetwork", namespace="other"), False),
        (grant("hostnetwork", account="other"), False),
        (grant("anyuid"), False),
        ([scc(groups=["system:serviceaccounts:team"], allowHostNetwork=True, allowHostPorts=True)], True),
        ([scc(groups=["system:cluster-admins"], allowHostNetwork=True, allowHostPorts=True)], False),
        ([namespace(labels={"openshift.io/run-level": "1"})], True),
        ([namespace(labels={"openshift.io/run-level": ""})], False),
    ],
)
def test_who_gets_the_host_network(there, admitted):
    assert [found.severity for found in sccs(workload(ON_HOST), there=there)] == ([] if admitted else ["error"])


def test_a_required_scc_has_no_fallback_from_4_14():
    pinned = workload(ON_HOST, annotations={"openshift.io/required-scc": "restricted-v2"})
    assert sccs(pinned, grant("hostnetwork"), release="4.13") == []
    assert "the pod requires SCC restricted-v2" in sccs(pinned, grant("hostnetwork"), release="4.14")[0].cause


def test_an_unseen_scc_is_unchecked_and_a_missing_one_an_error():
    [unseen] = sccs(workload(ON_HOST), grant("site"))
    assert (unseen.severity, unseen.unchecked) == ("warning", True)
    [missing] = sccs(workload(ON_HOST), grant("site"), [scc("other")])
    assert (missing.severity, missing.cause.rpartition(" SCC ")[2]) == ("error", "site, which does not exist")


def test_an_scc_that_would_stop_the_whole_cluster():
    [found] = sccs(workload(pod()), [scc(runAsUser={"type": "MustRunAs"})])
    assert found.cause.startswith("in SCC own, runAsUser is MustRunAs with no uid; admission then refuses every pod")


def test_pod_security_judges_what_the_scc_filled_in():
    bare, there = workload(pod()), [namespace(labels={ENFORCE: "restricted"})]
    assert levels(bare, there=there, platform="openshift") == []
    assert f"{ENFORCE}=baseline" in levels(bare, grant("anyuid"), there, "openshift")[0].fix
    assert f"{ENFORCE}=baseline" in levels(bare, there=there)[0].fix


def test_an_ingress_controller_is_left_to_its_operator():
    controller, there = workload(ON_HOST, kind="IngressController"), [namespace(labels={ENFORCE: "restricted"})]
    assert sccs(controller, there=there) == levels(controller, there=there, platform="openshift") == []
