"""What `install` and `uninstall` write, on an API server of today and on one like OpenShift 3.11's."""

import base64
import json
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster import lock
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.install import install
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.options import Stale
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Refusal
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.apply_support import RBAC, Site, bundle, container_of, errors, site_in
from tests.lab import self_signed

CONTROLLER_CRD = Path(__file__).resolve().parents[3] / "shared/crds/ingresscontrollers.json"


@pytest.fixture(params=["control_plane", "legacy_lab"])
def site(request):
    with site_in(request.getfixturevalue(request.param), request) as made:
        yield made


@pytest.fixture
def modern(control_plane, request):
    with site_in(control_plane, request) as made:
        yield made


def password_of(site, name):
    return base64.b64decode(site.get("secret", f"{name}-stats")["data"]["password"]).decode()


def binding(site, role):
    reference = {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": site.namespace}]
    return new_object(f"{RBAC}/v1", "RoleBinding", "reader", site.namespace, roleRef=reference, subjects=subjects)


def test_second_run_sends_no_write(site):
    shard = site.shard("a", 7001, extra=[binding(site, "view")])
    first = site.install(shard)
    assert (first.changed, first.findings) == (True, ())
    assert f"create Deployment {site.namespace}/a" in first.changes
    assert site.lab.get("routes", "-A")["kind"] == "List"
    assert not site.install(shard).changed
    assert site.writes == []


def test_drift_is_mended(site):
    shard = site.shard("a", 7001)
    site.install(shard)
    site.kubectl("set", "image", "deployment/a", "server=other")
    site.kubectl("label", "deployment/a", "team=theirs")
    port = {"op": "add", "path": "/spec/ports/-", "value": {"name": "more", "port": 9}}
    site.kubectl("patch", "service/a", "--type=json", "-p", json.dumps([port]))
    assert site.install(shard).changes == tuple(
        f"update {kind} {site.namespace}/a" for kind in ("Service", "Deployment")
    )
    live = site.get("deployment", "a")
    assert container_of(live)["image"] == container_of(shard.objects[0])["image"]
    assert live["metadata"]["labels"]["team"] == "theirs"
    assert [port["port"] for port in site.get("service", "a")["spec"]["ports"]] == [7001]
    site.install(shard)
    assert site.writes == []


def test_renumbering_leaves_no_old_port(site):
    site.install(site.shard("a", 7001), site.shard("b", 7002))
    address = site.get("service", "a")["spec"]["clusterIP"]
    assert site.install(site.shard("a", 7003), site.shard("b", 7002)).restarts == (f"{site.namespace}/a",)
    assert [port["containerPort"] for port in container_of(site.get("deployment", "a"))["ports"]] == [7003]
    service = site.get("service", "a")["spec"]
    assert ([port["port"] for port in service["ports"]], service["clusterIP"]) == ([7003], address)


def test_fields_that_an_apply_cannot_change(site):
    rolling = site.shard("a", 7001, extra=[binding(site, "view")])
    del rolling.objects[0]["spec"]["strategy"]
    site.install(rolling)
    changed = site.shard("a", 7001, extra=[binding(site, "edit")])
    changed.objects[0]["spec"]["strategy"] = {"type": "Recreate"}
    assert errors(site.install(changed, check_mode=True)) == []
    assert errors(site.install(changed)) == []
    assert site.get("deployment", "a")["spec"]["strategy"] == {"type": "Recreate"}
    assert site.get("rolebinding", "reader")["roleRef"]["name"] == "edit"
    site.install(changed)
    assert site.writes == []
    assert site.install(site.shard("a", 7001)).changes[0] == f"delete RoleBinding {site.namespace}/reader"


def test_check_mode_masks_and_writes_nothing(site):
    empty = site.install(site.shard("a", 7001), check_mode=True, diff=True)
    assert (empty.changed, empty.findings, site.writes) == (True, (), [])
    assert "+     data.password: ********" in empty.diff
    site.install(site.shard("a", 7001), site.shard("b", 7002))
    pair = self_signed("a.example.com")
    changed = site.shard("a", 7001, pair, env=[{"name": "API_TOKEN", "value": "hunter2"}, {"name": "N", "value": "4"}])
    outcome = site.install(changed, site.shard("b", 7002), check_mode=True, diff=True)
    assert (outcome.restarts, site.writes) == ((f"{site.namespace}/a",), [])
    workload = outcome.diff.partition(f"~ Deployment {site.namespace}/a\n")[2].splitlines()
    assert [line for line in workload if "berth.openshift/secrets" not in line] == [
        "+     spec.template.spec.containers[server].env[API_TOKEN].value: ********",
        '+     spec.template.spec.containers[server].env[N].value: "4"',
    ]
    assert base64.b64encode(pair[1].encode()).decode()[:60] not in outcome.diff


def test_refused_object_undoes_its_bundle(site):
    site.install(site.shard("a", 7001))
    outcome = site.install(site.shard("a", 7002, imagePullPolicy="Sometimes"), site.shard("b", 7003))
    (error,) = errors(outcome)
    assert f"refused to write Deployment {site.namespace}/a (422)" in error
    assert site.get("service", "a")["spec"]["ports"][0]["port"] == 7001
    assert not site.install(site.shard("a", 7001), site.shard("b", 7003)).changed


def test_adoption_keeps_password_and_certificate(modern):
    site, kind = modern, "Deployment"
    old = site.workload("a", 1936, kind, env=[{"name": "STATS_PASSWORD", "value": "0ldPassw0rd"}])
    data = dict(zip(("tls.crt", "tls.key"), self_signed("old.example.com"), strict=True))
    secret = new_object("v1", "Secret", "a-certs", site.namespace, type="kubernetes.io/tls", stringData=data)
    site.lab.apply(new_object("v1", "Namespace", site.namespace), old, secret)
    shard = site.shard("a", 7001, kind=kind)
    assert errors(site.install(shard)) == [
        f"{name} exists and was not made by berth"
        for name in (f"{kind} {site.namespace}/a", f"Secret {site.namespace}/a-certs")
    ]
    assert site.writes == []
    assert "0ldPassw0rd" not in site.install(shard, adopt=True, check_mode=True, diff=True).diff
    assert errors(site.install(shard, adopt=True)) == []
    assert not site.install(shard).changed
    assert password_of(site, "a") == "0ldPassw0rd"
    assert base64.b64decode(site.get("secret", "a-certs")["data"]["tls.crt"]).decode() == data["tls.crt"]
    container = container_of(site.get(kind, "a"))
    assert ("env" in container, [port["containerPort"] for port in container["ports"]]) == (False, [7001])
    assert f"delete Namespace {site.namespace}" not in site.uninstall().changes


def test_change_of_kind_replaces_the_workload(site):
    site.install(site.shard("a", 7001, kind="DaemonSet"))
    password = password_of(site, "a")
    assert errors(site.install(site.shard("a", 7001))) == []
    assert (site.names("daemonsets"), site.names("deployments"), password_of(site, "a")) == ([], ["a"], password)


@pytest.mark.parametrize("site", ["legacy_lab"], indirect=True)
def test_prune_and_uninstall_spare_others(site):
    neighbour = Site(site.lab, site.namespace)
    neighbour.inventory = "neighbour"
    quota = new_object("v1", "ResourceQuota", "c", site.namespace)
    settings = bundle("operator/c", [new_object("v1", "Service", "c", site.namespace, spec={"ports": [{"port": 1}]})])
    site.install(site.shard("a", 7001), site.shard("b", 7002), settings)
    neighbour.install(neighbour.shard("n", 7003))
    assert "from another inventory (neighbour)" in errors(site.install(site.shard("n", 7003)))[0]
    unpruned = site.install(site.shard("a", 7001), replace(settings, objects=(quota,)))
    assert unpruned.changes == (f"create ResourceQuota {site.namespace}/c",)
    assert [finding.cause for finding in unpruned.findings] == [
        f"the inventory no longer has Service {site.namespace}/c"
    ]
    site.install(site.shard("a", 7001), prune=True)
    assert (site.names("deployments"), site.names("services"), site.names("resourcequotas")) == (
        ["a", "n"],
        ["a", "n"],
        [],
    )
    (kept,) = site.uninstall().findings
    assert kept.message.startswith(f"Namespace {site.namespace} stays: it holds ")
    assert site.names("secrets") == ["n-certs", "n-stats"]
    neighbour.uninstall()
    assert site.uninstall(check_mode=True).changes == (f"delete Namespace {site.namespace}",)
    assert site.writes == []
    assert site.uninstall().changed
    assert not site.uninstall().changed


def test_dead_holder_and_moved_cluster(site, monkeypatch):
    monkeypatch.setattr(lock, "_DURATION", 1)
    plan, existing = site.plan(site.shard("a", 7001))
    lock.ClusterLock(site.api, 5, print)._acquire()  # never renewed
    with pytest.raises(Stale):
        site.carry_out(install, plan, existing)
    assert site.install(site.shard("b", 7002)).changed
    with pytest.raises(Stale):
        site.carry_out(install, plan, existing)
    assert site.names("deployments") == ["b"]


def test_live_holder_keeps_the_lock(modern, monkeypatch):
    monkeypatch.setattr(lock, "_DURATION", 1)
    monkeypatch.setattr(lock, "_RENEWAL", 0.1)
    with lock.ClusterLock(modern.api, 5, print), pytest.raises(Refusal, match="still holds the lock"):
        modern.install(modern.shard("a", 7001), timeout=2)
    assert modern.names("services") == []


class Killed(BaseException):
    pass


def test_killed_at_every_write(modern):
    def shards(port):
        return modern.shard("a", port, extra=[binding(modern, "view" if port % 2 else "edit")])

    def kill(method, path):
        if method != "GET" and "berth-lock" not in path and len(modern.writes) > allowed:
            raise Killed

    modern.install(shards(7000))
    password = password_of(modern, "a")
    for allowed in range(1, 6):
        modern.before_request = kill
        with pytest.raises(Killed):
            modern.install(shards(7000 + allowed))
        modern.before_request = lambda method, path: None
        assert errors(modern.install(shards(7000 + allowed))) == []
        assert not modern.install(shards(7000 + allowed)).changed
    assert password_of(modern, "a") == password


def test_external_secret_is_never_written(modern):
    shard = modern.shard("a", 7001, "external")
    (warning,) = modern.install(shard).findings
    assert warning.cause.startswith(f"the Secret {modern.namespace}/a-certs does not exist yet")
    modern.kubectl("create", "secret", "generic", "a-certs", "--from-literal=tls.crt=1", "--from-literal=tls.key=2")
    assert modern.install(shard).changes == (f"update Deployment {modern.namespace}/a",)
    modern.uninstall()
    assert modern.names("secrets") == ["a-certs"]


def test_ingress_controller_and_its_crd(modern):
    if not CONTROLLER_CRD.exists():
        pytest.skip("the reference data ../shared/crds is absent")
    definition = json.loads(CONTROLLER_CRD.read_text())

    def controller(port):
        strategy = {"type": "HostNetwork", "hostNetwork": {"httpPort": port}}
        spec = {"domain": "a.example.com", "endpointPublishingStrategy": strategy}
        obj = new_object("operator.openshift.io/v1", "IngressController", "a", modern.namespace, spec=spec)
        return bundle("router/default/a", [obj])

    brought = bundle("operator/ingress", [definition])
    absent = not modern.api.resources("operator.openshift.io/v1")
    if absent:
        assert "has no kind IngressController" in errors(modern.install(controller(7001)))[0]
    assert errors(modern.install(controller(7001), brought, adopt=True)) == []
    assert modern.install(controller(7002), brought).restarts == (f"{modern.namespace}/a",)
    assert not modern.install(controller(7002), brought).changed
    modern.uninstall()
    assert modern.names("ingresscontrollers") == []


def test_account_without_rights(modern):
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
    reader = Site(modern.lab, modern.namespace, modern.lab.service_account_kubeconfig("looks-only", rules=rules))
    shard = reader.shard("a", 7001)
    outcome = reader.install(shard, check_mode=True)
    assert (outcome.changed, [finding.severity for finding in outcome.findings]) == (True, ["warning"])
    with pytest.raises(Refusal, match=r"refused to take the lock kube-system/berth-lock \(403\)"):
        reader.install(shard)


def test_requests_do_not_grow_with_unchanged_objects(modern):
    maps = [new_object("v1", "ConfigMap", f"m{n}", modern.namespace, data={"n": str(n)}) for n in range(100)]
    many = bundle("operator/many", maps)
    assert len(modern.install(many).changes) == 101
    modern.install(many)
    count = len(modern.requests)
    modern.install(replace(many, objects=many.objects[:1]))
    assert len(modern.requests) == count
