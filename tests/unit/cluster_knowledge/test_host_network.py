import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.unit.cluster_knowledge.support import audited, machine, main_container, of, planned, service, severities
from tests.unit.fixes.pasting import edits_in
from tests.unit.placement.support import app, runs
from tests.unit.planning.support import operator, plan

BIND = ["NET_BIND_SERVICE"]


def binding(context, image="app", port=80, **pod):
    manifest = app("a", ports=[port], **pod)
    main_container(manifest).update(image=image, args=[f"--listen=:{port}"], securityContext=context)
    return manifest


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (binding({}), ""),
        (binding({"capabilities": {"drop": ["ALL"]}}), "error"),
        (binding({"capabilities": {"drop": ["ALL"], "add": BIND}}), ""),
        (binding({"capabilities": {"drop": BIND}}, port=1024), ""),
        (binding({"runAsUser": 1000, "capabilities": {"add": BIND}}), "warning"),
        (binding({}, securityContext={"runAsNonRoot": True}), "warning"),
        (binding({"runAsUser": 1000, "capabilities": {"add": BIND}}, "traefik:v3.1"), "error"),
        (binding({"runAsUser": 1000}, "traefik:v3.1", hostNetwork=False), ""),
        (binding({"runAsUser": 101}, "registry.k8s.io/ingress-nginx/controller:v1.11.0"), ""),
        (binding({"capabilities": {"drop": BIND}}, "registry.k8s.io/ingress-nginx/controller:v1.11.0"), "error"),
    ],
)
def test_a_low_port_and_its_fix(manifest, expected):
    found = of(planned([manifest]), "port-privileged")
    assert " ".join(finding.severity for finding in found) == expected
    for finding in found:
        fixed = planned([manifest], entry={"edits": edits_in(finding)})
        assert not of(fixed, "port-privileged") + of(fixed, "edit")


def test_an_scc_chooses_the_user_and_the_capabilities():
    result = plan(berth_operators=[operator("a", namespace="team", scc="hostnetwork", ports={"web": 81})])
    (finding,) = result.findings("port-privileged")
    assert "under SCC hostnetwork, container a runs as user 1000650000" in finding.cause
    assert not plan([{"name": "a", "namespace": "edge"}]).findings("port-privileged")
    (finding,) = plan([{"name": "a", "namespace": "edge", "scc": "hostnetwork-v2"}]).findings("port-privileged")
    assert finding.severity == "error"


@pytest.mark.parametrize(("ready", "expected"), [(True, ""), (False, "warning")])
def test_a_ready_pod_shows_that_it_can_bind(ready, expected):
    manifest = binding({"runAsUser": 1000})
    cluster = [machine(), *runs(manifest, "n1")]
    cluster[-1]["status"]["containerStatuses"] = [{"name": "main", "ready": ready}]
    assert severities(audited(cluster), "port-privileged") == expected
    assert severities(planned([manifest], cluster), "port-privileged") == expected


def test_the_fix_for_a_sysctl_keeps_the_others():
    settings = [{"name": name, "value": "1"} for name in ("net.core.somaxconn", "kernel.shm_rmid_forced")]
    manifest = app("a", securityContext={"sysctls": settings})
    (finding,) = of(planned([manifest]), "sysctl")
    fixed = planned([manifest], entry={"edits": edits_in(finding)})
    assert (finding.severity, fixed.workloads[0].pod["securityContext"]["sysctls"]) == ("error", settings[1:])
    assert not of(fixed, "sysctl") + of(
        planned([app("a", hostNetwork=False, securityContext={"sysctls": settings})]), "sysctl"
    )


def dialling(*args, env=None, **pod):
    manifest = app("a", **pod)
    main_container(manifest).update(args=list(args), env=[{"name": k, "value": v} for k, v in (env or {}).items()])
    return manifest


@pytest.mark.parametrize(
    ("manifest", "is_found"),
    [
        (dialling("--peer=db:5432"), True),
        (dialling("--server", "db.ns"), True),
        (dialling("-c", "wget http://user@db/x"), True),
        (dialling(env={"STORE_HOST": "db"}), True),
        (dialling("--to=https://logs.other.svc.cluster.local"), True),
        (dialling("--name=db", "--leader-elect-resource=db", "--peer=db.example.com:5432", "--x=other:80"), False),
        (dialling("--dns-names=db.ns.svc", env={"NO_PROXY": "db.ns.svc:443", "HELPER": "quay.io/a/db:1"}), False),
        (dialling("--peer=db:5432", dnsPolicy="ClusterFirstWithHostNet"), False),
        (dialling("--peer=db:5432", hostNetwork=False), False),
        (dialling("--peer=db:5432", hostAliases=[{"ip": "192.0.2.1", "hostnames": ["db"]}]), False),
    ],
)
def test_a_service_that_is_dialled_by_name(manifest, is_found):
    objects = [manifest, service("db", {"port": 5432})]
    found = of(planned(objects), "dns-policy")
    assert [finding.severity for finding in found] == ["warning"] * is_found
    for finding in found:
        assert not of(planned(objects, entry={"edits": edits_in(finding)}), "dns-policy")


@pytest.mark.parametrize(
    ("line", "expected"),
    [("Host logs.other.svc", "warning"), ("# Host logs.other.svc", ""), ("enabled: false\n  url: logs.other.svc", "")],
)
def test_a_service_in_a_mounted_config_map(line, expected):
    config = new_object("v1", "ConfigMap", "conf", "ns", data={"out.conf": f"[OUTPUT]\n  {line}\n"})
    manifest = app("a", volumes=[{"name": "conf", "configMap": {"name": "conf"}}])
    assert severities(planned([manifest, config]), "dns-policy") == expected


def test_one_finding_has_every_low_port_and_a_waiver_takes_only_its_own():
    shard = [{"name": "a", "namespace": "edge", "scc": "hostnetwork-v2"}]
    assert [one.ports for one in plan(shard).findings("port-privileged")] == [(80, 443)]
    waived = plan(shard, berth_waive=[{"check": "port-privileged", "port": 80, "reason": "unused"}])
    assert [one.ports for one in waived.findings("port-privileged", "error")] == [(443,)]
