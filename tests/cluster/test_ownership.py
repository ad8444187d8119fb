"""Everyday slips, none of which may reach another cluster, someone else's object or the user's data."""

import json
import re
import shutil

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster import transport
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.ownership_support import Inventory, View, annotated, chart, claim, definition, workload
from tests.lab import self_signed, wait_for

OPERATOR = "openshift-ingress-operator"


@pytest.fixture
def namespace(request):
    return re.sub(r"[^a-z0-9]+", "-", request.node.name.lower())[-40:].strip("-")


@pytest.fixture
def view(ownership_lab, namespace):
    made = View(ownership_lab, namespace)
    yield made
    made.clear()


@pytest.fixture
def elsewhere(legacy_lab, namespace):
    """A second cluster."""
    made = View(legacy_lab, namespace)
    yield made
    made.clear()


@pytest.fixture
def checkout(view, tmp_path):
    return lambda folder, **more: Inventory(view.lab, tmp_path / folder, view.namespace, **more)


@pytest.fixture
def ours(checkout):
    return checkout("ours")


def cluster_id(view):
    return view.lab.get("namespace", "kube-system")["metadata"]["uid"]


def test_the_record_lists_each_object_with_its_uid_and_goes_with_the_last(view, ours):
    def records():
        return view.lab.get("configmaps", "-n", "kube-system", "--selector=berth.openshift/record")["items"]

    ours.install("a").succeeded()
    (holder,) = records()
    record = json.loads(holder["data"]["record.json"])
    assert record["inventory"] == "hosts.yml"
    assert {obj["uid"] for obj in view.objects().values()} < {row["uid"] for row in record["objects"]}
    assert (ours.install("a").changes, records()) == ([], [holder])
    ours.uninstall("a").succeeded()
    assert (view.objects(), records()) == ({}, [])


def test_another_cluster_is_refused_until_the_lock_is_rebound(view, elsewhere, ours, checkout):
    ours.install("a").succeeded()
    checkout("production").install("a", "b", on=elsewhere.lab).succeeded()
    before = elsewhere.objects()
    for run in (ours.install, ours.uninstall, ours.preflight):
        refused = run("a", on=elsewhere.lab, berth_prune=True).refused(cluster_id(view))
        assert f"berth_cluster: {cluster_id(elsewhere)}" in refused.text
    assert elsewhere.objects() == before

    ours.install("a", berth_cluster=cluster_id(elsewhere)).refused(cluster_id(view))
    ours.install("c", on=elsewhere.lab, berth_cluster=cluster_id(elsewhere)).succeeded()
    ours.install("c", on=elsewhere.lab).succeeded()
    ours.install("c").refused(cluster_id(elsewhere))


def test_one_inventory_on_the_clusters_that_it_chooses(view, elsewhere, ours):
    for each in (view, elsewhere, view):
        ours.install("a", on=each.lab, berth_kubeconfig=str(each.lab.kubeconfig)).succeeded()
    ours.uninstall("a", on=elsewhere.lab, berth_kubeconfig=str(elsewhere.lab.kubeconfig)).succeeded()
    assert (view.names("Deployment"), elsewhere.names("Deployment")) == (["a"], [])


def test_a_second_inventory_that_names_one_of_the_firsts_shards(view, ours, checkout):
    ours.install("a", "b").succeeded()
    before, second = view.objects(), checkout("second", file="team.yml")
    second.install("a", "c", berth_prune=True).refused("was installed from another inventory (hosts.yml")
    assert "/a stays: it was installed from another" in second.uninstall("a", berth_prune=True).text
    assert view.objects() == before


def test_a_copied_folder_with_every_shard_renamed(view, ours, checkout, tmp_path):
    ours.install("a", "b").succeeded()
    before = view.objects()
    shutil.copytree(ours.folder, tmp_path / "copy")
    copy = checkout("copy")
    assert "takes this for a copied folder" in copy.uninstall("x", "y", berth_prune=True).text
    copy.install("x", "y", berth_prune=True).succeeded()
    copy.uninstall("x", "y", berth_prune=True).succeeded()
    assert view.objects() == before
    ours.install("renamed", berth_prune=True).succeeded()
    assert view.names("Deployment") == ["renamed"]


@pytest.mark.parametrize("name", ["", "Production in AWX"])
def test_a_fresh_checkout_updates_and_prunes(view, checkout, name):
    checkout("first", name=name).install("a", "b").succeeded()
    checkout("other", name="Staging in AWX").install("a").refused("from another inventory")
    checkout("fresh", name=name).install("a", "c", berth_prune=True).succeeded()
    assert view.names("Deployment") == ["a", "c"]


def test_a_renamed_inventory_file_keeps_its_installation(view, ours, checkout):
    ours.install("a", "b").succeeded()
    ours.path.unlink()
    checkout("ours", file="production.yml").install("a", berth_prune=True).succeeded()
    assert view.names("Deployment") == ["a"]


def test_uninstall_removes_what_is_named_unless_told_otherwise(view, ours, checkout):
    ours.install("a", "b", "c").succeeded()
    before = view.objects()
    outcome = ours.uninstall("a").succeeded()
    assert f"does not name Deployment {view.namespace}/b and Deployment {view.namespace}/c" in outcome.text
    assert view.objects() == {name: obj for name, obj in before.items() if not re.search(r"[ :]a(-|$)", name)}
    ours.uninstall("b", berth_prune=True).succeeded()
    assert view.objects() == {}


def test_a_chosen_id_uninstalls_everything(view, checkout):
    checkout("first", berth_inventory_id="chosen").install("a", "b").succeeded()
    checkout("second", file="other.yml", berth_inventory_id="chosen").uninstall().succeeded()
    assert view.objects() == {}


@pytest.mark.parametrize("cluster", ["view", "elsewhere"])
def test_copies_with_berths_label_stay(request, cluster, tmp_path):
    view = request.getfixturevalue(cluster)
    ours = Inventory(view.lab, tmp_path, view.namespace)
    operator = chart(workload("quiet", view.namespace))
    ours.install("a", "b", **operator).succeeded()
    view.kubectl("expose", "deployment/a", "--name=exposed")
    view.copy("Secret", "a-certs", "backup")
    view.copy("Service", "b", "backup")
    view.copy("Deployment", "quiet", "backup")
    copies = {name: obj for name, obj in view.objects().items() if name.endswith(("exposed", "backup"))}
    assert len(copies) == 4
    assert ours.install("a", "b", **operator).changes == []
    assert "/backup stays: it has this inventory's label" in ours.install("a", berth_prune=True).succeeded().text
    assert view.names("Deployment") == ["a", "backup"]
    ours.uninstall("a", berth_prune=True).succeeded()
    assert copies.items() <= view.objects().items()
    assert "a" not in view.names("Service")


def test_an_object_made_again_by_hand_is_no_longer_berths(view, ours):
    ours.install("a").succeeded()
    view.copy("Service", "a", "spare")
    view.kubectl("delete", "service/a")
    view.copy("Service", "spare", "a")
    ours.install("a").refused("is not the object that berth made")
    ours.install("a", berth_adopt=True).succeeded()
    ours.uninstall("a").succeeded()
    assert view.names("Service") == ["spare"]


def test_a_misspelt_variable_prunes_nothing(view, ours):
    operators = chart(workload("db", view.namespace), claim("data", view.namespace))["berth_operators"]
    ours.install("a", berth_operators=operators).succeeded()
    before = view.objects()
    outcome = ours.install("a", berth_operator=operators, berth_prune=True, berth_delete_data=True)
    assert "nothing is pruned, because berth_operator may be" in outcome.text
    assert view.objects() == before
    ours.install("a", berth_owner_of_this_site="us", berth_prune=True).succeeded()
    assert (view.names("Deployment"), view.names("PersistentVolumeClaim")) == (["a"], ["data"])


def test_data_stays(view, ours):
    def kept(name, key, value):
        return annotated(new_object("v1", "ConfigMap", name, view.namespace), annotations={key: value})

    database = workload("db", view.namespace, "StatefulSet")
    database["spec"]["volumeClaimTemplates"] = [claim("store", "")]
    database["spec"]["persistentVolumeClaimRetentionPolicy"] = {"whenDeleted": "Delete"}
    objects = chart(
        database,
        claim("plain", view.namespace),
        annotated(claim("marked", view.namespace), annotations={"helm.sh/resource-policy": "keep"}),
        kept("argo", "argocd.argoproj.io/sync-options", "ServerSideApply=true,Delete=false"),
        kept("other", "helm.sh/resource-policy", "delete"),
    )
    ours.install(**objects).succeeded()
    wait_for(lambda: "ownerReferences" in view.kubectl("get", "pvc", "--output=json"), "the StatefulSet's claim")
    assert "berth_delete_data: true" in ours.uninstall(**objects).succeeded().text
    assert (view.names("PersistentVolumeClaim"), view.names("ConfigMap")) == (
        ["marked", "plain", "store-db-0"],
        ["argo"],
    )
    assert "ownerReferences" not in view.get("pvc", "store-db-0")["metadata"]
    ours.uninstall(**objects, berth_delete_data=True).succeeded()
    assert (view.names("PersistentVolumeClaim"), view.names("ConfigMap")) == (["marked", "store-db-0"], ["argo"])
    assert "deletionTimestamp" not in view.lab.get("namespace", view.namespace)["metadata"]


def test_custom_resources_go_before_their_operator(view, ours):
    resource = annotated(new_object("example.com/v1", "Pool", "one", view.namespace), finalizers=["example.com/drain"])
    objects = chart(definition("Pool", "example.com"), resource, workload("operator", view.namespace))
    ours.install(**objects).succeeded()
    (error,) = ours.uninstall(**objects, berth_timeout=1).errors
    assert error.startswith(f"the finalizers of Pool {view.namespace}/one have not run")
    assert view.get("pool", "one")["metadata"]["deletionTimestamp"]
    assert view.names("Deployment") == ["operator"]
    view.kubectl("patch", "pool/one", "--type=merge", "-p", '{"metadata": {"finalizers": null}}')
    assert f"delete Namespace {view.namespace}" in ours.uninstall(**objects).succeeded().changes


def test_a_dead_conversion_webhook_does_not_stop_uninstall(view, ours, monkeypatch):
    monkeypatch.setattr(transport, "_ATTEMPTS", 1)
    broken = definition("Relic", "example.org")
    ours.install("a").succeeded()
    view.lab.apply(broken)
    view.lab.kubectl("wait", "crd/relics.example.org", "--for=condition=Established")
    view.lab.apply(new_object("example.org/v1", "Relic", "theirs", view.namespace))
    versions = broken["spec"]["versions"]
    versions.append(versions[0] | {"name": "v2", "storage": False})
    hook = {"conversionReviewVersions": ["v1"], "clientConfig": {"service": {"namespace": "gone", "name": "gone"}}}
    view.lab.apply(broken | {"spec": broken["spec"] | {"conversion": {"strategy": "Webhook", "webhook": hook}}})
    try:
        wait_for(lambda: not view.lab.kubectl("get", "relics.v2.example.org", "-A", check=False), "the kind to fail")
        assert "berth cannot list Relic in it" in ours.uninstall("a").succeeded().text
        assert view.objects() == {}
    finally:
        view.lab.apply(definition("Relic", "example.org"))


def test_a_certificate_that_is_left_out_stays(view, ours):
    certificate, key = self_signed("a.example.com")
    (ours.folder / "a.pem").write_text(certificate + key)
    ours.install({"name": "a", "certificate": {"certfile": "a.pem"}}).succeeded()
    outcome = ours.install("a").succeeded()
    assert (outcome.changes, view.certificate("a")) == ([], certificate)
    assert "names no certificate" in outcome.text
    ours.install("a", berth_replace_certificates=True).succeeded()
    assert view.certificate("a") != certificate
    assert "names no certificate" not in ours.install("a").text


def test_adoption_keeps_a_certificate_under_another_name(view, ours):
    pair = dict(zip(("tls.crt", "tls.key"), self_signed("a.example.com"), strict=True))
    ours.preflight({"name": "a", "certificate": {"secret": "bought"}}).succeeded()
    view.lab.kubectl("apply", "-R", "-f", ours.folder / "berth-out/manifests")
    view.lab.apply(new_object("v1", "Secret", "bought", view.namespace, type="kubernetes.io/tls", stringData=pair))
    assert "secret: bought" in ours.install("a", berth_adopt=True).succeeded().text
    ours.install("a").succeeded()
    assert view.certificate("a") == pair["tls.crt"]
    ours.uninstall("a").succeeded()
    assert view.names("Secret") == ["bought"]


def test_a_secret_and_a_namespace_that_another_inventory_uses(view, ours, checkout):
    def level():
        return view.lab.get("namespace", view.namespace)["metadata"]["labels"]["pod-security.kubernetes.io/enforce"]

    ours.install("a").succeeded()
    theirs, shard = checkout("theirs", file="team.yml"), {"name": "b", "certificate": {"secret": "a-certs"}}
    theirs.install(shard).succeeded()
    quiet = chart(workload("quiet", view.namespace))
    outcome = ours.install(**quiet, berth_prune=True).succeeded()
    assert f"a-certs stays: it is used by Deployment {view.namespace}/b" in outcome.text
    ours.install(**quiet).succeeded()
    assert level() == "privileged"
    ours.uninstall(**quiet, berth_prune=True).succeeded()
    assert (view.names("Secret"), view.names("ServiceAccount")) == (["a-certs", "b-stats"], ["router"])


def test_manifests_that_gitops_applied(view, ours, checkout):
    ours.preflight("a").succeeded()
    view.lab.kubectl("apply", "-R", "-f", ours.folder / "berth-out/manifests")
    before = view.objects()
    ours.preflight("a").succeeded()
    other = checkout("other")
    other.install("a").refused("such as GitOps")
    other.uninstall("a", berth_prune=True).succeeded()
    assert view.objects() == before
    assert not (other.folder / "berth-out/ports.lock.yml").exists()


def test_the_default_ingress_controller_is_never_deleted(view, ours):
    lab = view.lab
    lab.apply(definition("IngressController", "operator.openshift.io"), new_object("v1", "Namespace", OPERATOR))
    lab.kubectl("wait", "crd/ingresscontrollers.operator.openshift.io", "--for=condition=Established")
    spec = {"domain": "apps.example.com", "defaultCertificate": {"name": "bought"}}
    lab.apply(new_object("operator.openshift.io/v1", "IngressController", "default", OPERATOR, spec=spec))
    shards = [{"name": "default", "domain": spec["domain"]}, {"name": "side", "domain": "side.example.com"}]
    settings = {"berth_router_kind": "IngressController", "openshift_release": "4.16"}
    try:
        ours.install(*shards, **settings, berth_adopt=True).succeeded()
        assert "default stays: the cluster's console" in ours.uninstall(*shards, **settings).succeeded().text
        (left,) = lab.get("ingresscontrollers", "-A")["items"]
        assert (left["metadata"]["name"], left["spec"]["defaultCertificate"]) == ("default", {"name": "bought"})
    finally:
        lab.kubectl("delete", "crd/ingresscontrollers.operator.openshift.io")


def test_one_kind_and_name_in_two_api_groups(view, ours):
    groups = ("networking.k8s.io", "crd.projectcalico.org")
    policies = [new_object(f"{group}/v1", "NetworkPolicy", "deny", view.namespace, spec={}) for group in groups]
    calico = definition("NetworkPolicy", groups[1])

    def present():
        kinds = (f"networkpolicies.{groups[0]}", f"networkpolicys.{groups[1]}")
        return [bool(view.kubectl("get", kind, "--output=name")) for kind in kinds]

    ours.install("a", **chart(calico, *policies)).succeeded()
    assert present() == [True, True]
    assert ours.install("a", **chart(calico, *policies)).changes == []
    ours.install("a", **chart(calico, policies[1]), berth_prune=True).succeeded()
    assert present() == [False, True]
