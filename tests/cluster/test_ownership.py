"""Everyday slips, none of which may reach another cluster, someone else's object or the user's data."""

import base64
import json
import re
import shutil

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster import transport
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.options import NodesFirst
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.ownership_support import Inventory, View, annotated, chart, claim, definition, workload
from tests.lab import self_signed, wait_for

OPERATOR = "openshift-ingress-operator"
ROUTERS = "openshift-ingress"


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


@pytest.fixture
def controllers(ownership_lab):
    """The kind IngressController, with no operator."""
    namespaces = (new_object("v1", "Namespace", name) for name in (OPERATOR, ROUTERS))
    ownership_lab.apply(definition("IngressController", "operator.openshift.io"), *namespaces)
    ownership_lab.kubectl("wait", "crd/ingresscontrollers.operator.openshift.io", "--for=condition=Established")
    yield
    ownership_lab.kubectl("delete", "crd/ingresscontrollers.operator.openshift.io")


def database(namespace):
    made = workload("db", namespace, "StatefulSet")
    made["spec"]["volumeClaimTemplates"] = [claim("store", "")]
    made["spec"]["persistentVolumeClaimRetentionPolicy"] = {"whenDeleted": "Delete", "whenScaled": "Delete"}
    return made


def cluster_id(view):
    return view.find("v1", "Namespace", "kube-system")["metadata"]["uid"]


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


def proof_in(outcome):
    (fix,) = {finding.fix for finding in outcome.findings if "may be another inventory's" in finding.cause}
    return yaml.safe_load(fix.partition("\n")[2])


@pytest.mark.parametrize(("record", "lock"), [(True, True), (False, True), (False, False)])
def test_a_shard_in_common_is_no_proof(view, ours, checkout, tmp_path, record, lock):
    """The other inventory is a copied folder with its file renamed, or has no lock."""
    ours.install("a", "b").succeeded()
    if not record:
        view.lab.kubectl("delete", "configmaps", "-n", "kube-system", "--selector=berth.openshift/record")
    if lock:
        shutil.copytree(ours.folder / "berth-out", tmp_path / "other/berth-out")
    before, other = view.objects(), checkout("other", file="team.yml")
    # Neither of these may leave anything that a later run takes for proof.
    other.preflight("a", "c").succeeded()
    kept = other.install("a", berth_prune=True).succeeded()
    assert f"it also has {view.namespace}/b" in kept.text
    other.install("a", "c", berth_prune=True).refused("berth will not create")
    other.uninstall("a", berth_prune=True).refused("may be another inventory's")
    assert view.objects() == before

    other.install("a", **proof_in(kept)).succeeded()
    assert "so `install` deletes it" in other.preflight("a", berth_prune=True).text


def test_an_installation_without_a_record_goes_to_the_checkout_that_names_all_of_it(view, ours, checkout):
    ours.install("a", "b").succeeded()
    view.lab.kubectl("delete", "configmaps", "-n", "kube-system", "--selector=berth.openshift/record")
    checkout("first job", name="AWX").install("a", "b", "c").succeeded()
    checkout("second job", name="AWX").install("a", berth_prune=True).succeeded()
    assert view.names("Deployment") == ["a"]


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

    objects = chart(
        database(view.namespace),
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
    assert ours.uninstall(**objects, berth_timeout=1).errors == [error]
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


def test_the_default_ingress_controller_is_never_deleted(view, ours, controllers):
    lab = view.lab
    spec = {"domain": "apps.example.com", "defaultCertificate": {"name": "bought"}}
    lab.apply(new_object("operator.openshift.io/v1", "IngressController", "default", OPERATOR, spec=spec))
    shards = [{"name": "default", "domain": spec["domain"]}, {"name": "side", "domain": "side.example.com"}]
    settings = {"berth_router_kind": "IngressController", "openshift_release": "4.16"}
    ours.install(*shards, **settings, berth_adopt=True).succeeded()
    assert "default stays: the cluster's console" in ours.uninstall(*shards, **settings).succeeded().text
    (left,) = lab.get("ingresscontrollers", "-A")["items"]
    assert (left["metadata"]["name"], left["spec"]["defaultCertificate"]) == ("default", {"name": "bought"})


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


@pytest.mark.parametrize("kinds", [("Deployment", "IngressController"), ("IngressController", "Deployment")])
def test_a_certificate_that_is_left_out_follows_a_shard_to_another_kind(view, ours, controllers, kinds):
    def served():
        if kinds[1] == "Deployment":
            return view.certificate("a")
        name = view.lab.get("ingresscontroller", "a", "-n", OPERATOR)["spec"]["defaultCertificate"]["name"]
        return base64.b64decode(view.lab.get("secret", name, "-n", ROUTERS)["data"]["tls.crt"]).decode()

    certificate, key = self_signed("a.example.com")
    (ours.folder / "a.pem").write_text(certificate + key)
    shard = {"name": "a", "domain": "a.example.com"}
    before, after = ({"berth_router_kind": kind, "openshift_release": "4.16"} for kind in kinds)
    ours.install(shard | {"certificate": {"certfile": "a.pem"}}, **before).succeeded()
    if kinds[1] == "IngressController":
        view.lab.kubectl("create", "secret", "generic", "a-certs", "-n", ROUTERS)
        ours.install(shard, **after).refused(f"Secret {ROUTERS}/a-certs exists and was not made by berth")
        view.lab.kubectl("delete", "secret", "a-certs", "-n", ROUTERS)
    for _ in range(2):
        assert "names no certificate" in ours.install(shard, **after, berth_prune=True).succeeded().text
        assert served() == certificate
    ours.uninstall(shard, **after).succeeded()


def test_an_operator_that_hands_over_its_port_outlives_its_custom_resources(view, ours):
    def operator(name):
        container = {"name": "main", "image": "registry.example.com/main:1", "ports": [{"containerPort": 7001}]}
        return workload(name, view.namespace, "DaemonSet", hostNetwork=True, containers=[container])

    def running():
        return view.kubectl("get", "daemonsets", "--output=jsonpath={.items[*].metadata.name}")

    resource = annotated(new_object("example.net/v1", "Tap", "one", view.namespace), finalizers=["example.net/drain"])
    ours.install(**chart(definition("Tap", "example.net"), resource, operator("old"))).succeeded()
    (error,) = ours.install(**chart(operator("new")), berth_prune=True, berth_timeout=1).errors
    assert error.startswith(f"the finalizers of Tap {view.namespace}/one have not run")
    assert running() == "old"
    # The resource is on its way out already, and still needs the operator.
    assert ours.install(**chart(operator("new")), berth_prune=True, berth_timeout=1).errors == [error]
    view.kubectl("patch", "tap/one", "--type=merge", "-p", '{"metadata": {"finalizers": null}}')
    view.kubectl("patch", "daemonset/old", "-p", '{"spec": {"template": {"spec": {"nodeSelector": {"no": "node"}}}}}')
    view.kubectl("delete", "pods", "--all", "--force", "--grace-period=0")
    ours.install(**chart(operator("new")), berth_prune=True).succeeded()
    assert running() == "new"


def test_claims_outlive_a_statefulset_that_is_replaced_or_rolled_back(view, ours):
    def owners():
        return [each["metadata"].get("ownerReferences") for each in view.lab.get("pvc", "-n", view.namespace)["items"]]

    ours.install(**chart(database(view.namespace))).succeeded()
    wait_for(lambda: any(owners()), "the StatefulSet's claim")
    uid = view.get("pvc", "store-db-0")["metadata"]["uid"]
    ours.install(**chart(workload("db", view.namespace))).succeeded()
    assert owners() == [None]
    ours.uninstall(**chart(workload("db", view.namespace))).succeeded()
    # No kubelet starts its pod, so this one fails after it has taken the claim over.
    assert "rolled back" in ours.install(**chart(database(view.namespace)), berth_wait=True, berth_timeout=2).text
    assert owners() == [None]
    left = view.get("pvc", "store-db-0")["metadata"]
    assert (left["uid"], left.get("deletionTimestamp")) == (uid, None)


@pytest.mark.parametrize("verbs", [[], ["list"]])
def test_an_account_with_the_first_releases_rights(view, ours, verbs):
    groups = ["apps", "rbac.authorization.k8s.io", "coordination.k8s.io", "apiextensions.k8s.io"]
    core = ["nodes", "namespaces", "pods", "services", "serviceaccounts", "secrets"]
    rules = [
        {"apiGroups": [*groups, "route.openshift.io"], "resources": ["*"], "verbs": ["*"]},
        {"apiGroups": [""], "resources": core, "verbs": ["*"]},
        {"apiGroups": ["policy"], "resources": ["poddisruptionbudgets"], "verbs": ["list"]},
        {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["watch", *verbs]},
    ]
    narrow = {"berth_kubeconfig": str(view.lab.service_account_kubeconfig(f"narrow{len(verbs)}", rules=rules))}
    ours.install("a", "b", **chart(database(view.namespace))).succeeded()
    pair = {"name": "c", "replicas": 2}
    outcome = ours.install("a", pair, **narrow, **chart(database(view.namespace)), berth_prune=True).succeeded()
    assert "may not write PodDisruptionBudgets" in outcome.text
    assert "may not write the installation's record" in outcome.text
    assert view.names("Deployment") == ["a", "c"]
    # It cannot see the claims, so it cannot keep them from going with their StatefulSet.
    ours.install("a", pair, **narrow, berth_prune=True).refused(f"which StatefulSet {view.namespace}/db would take")
    ours.uninstall("a", "c", **narrow).succeeded()
    assert view.names("Deployment") == []


def test_what_the_server_rejects_is_found_before_the_nodes_are_prepared(view, ours):
    bad = new_object("v1", "ConfigMap", "bad", view.namespace, data={"no spaces": "allowed"})
    with pytest.raises(NodesFirst):
        ours.begin("a")
    (finding,) = ours.begin("a", **chart(bad)).findings
    assert f"refused to write ConfigMap {view.namespace}/bad (422)" in finding.cause
    assert view.objects() == {}


def test_one_inventory_given_in_other_ways(view, ours):
    quiet, file = chart(workload("quiet", view.namespace)), ours.path
    ours.install(**quiet).succeeded()
    ours.path = file.rename(file.with_name("renamed.yml"))
    assert ours.install(**quiet).succeeded().changes == []
    ours.path.unlink()
    ours.path = ours.folder / "inventory"
    ours.path.mkdir()
    ours.install("a", **quiet).succeeded()
    ours.path /= "hosts.yml"
    ours.path.touch()
    assert ours.install("a", **quiet).succeeded().changes == []


def test_a_forgotten_file_of_shards_and_a_misspelt_context_change_nothing(view, ours):
    ours.install("a").succeeded()
    ours.install(openshift_hosted_routers=None, berth_prune=True).refused("no variable names a shard")
    for run in (ours.install, ours.uninstall):
        run("a", berth_contxt="staging").refused("misspelling of berth_context")


def test_the_fix_for_a_moved_folder_with_its_only_shard_renamed(view, ours, checkout, tmp_path):
    ours.install("a").succeeded()
    ours.folder.rename(tmp_path / "moved")
    moved = checkout("moved")
    (doubt,) = (f for f in moved.install("b", berth_prune=True).findings if "copied folder" in f.cause)
    moved.install("b", **yaml.safe_load(doubt.fix.partition("\n")[2])).succeeded()
    assert (view.names("Deployment"), moved.install("b").succeeded().changes) == (["b"], [])


def test_a_lock_of_the_first_release_is_held_against_the_cluster(view, ours, checkout):
    def unbind(inventory, **ports):
        path = inventory.folder / "berth-out/ports.lock.yml"
        lock = {key: yaml.safe_load(first_lock)[key] for key in ("format", "inventories", "ports")}
        lock["ports"][f"{view.namespace}/a"] |= ports
        path.parent.mkdir(exist_ok=True)
        path.write_text(yaml.safe_dump(lock))

    ours.install("a").succeeded()
    first_lock, staging = (ours.folder / "berth-out/ports.lock.yml").read_text(), checkout("staging")
    unbind(staging, stats=1999)
    staging.install("a").refused(f"the stats port of {view.namespace}/a is")
    unbind(staging)
    staging.preflight("a", "c").succeeded()
    ours.install("a", "b").succeeded()
    for run in (staging.install, staging.install, staging.uninstall):
        refused = run("a", berth_prune=True).refused(f"has {view.namespace}/b, which neither the lock nor")
    assert f"berth_cluster: {cluster_id(view)}" in refused.text
    staging.preflight("a", berth_cluster=cluster_id(view)).succeeded()

    # A run that changes nothing leaves a removed shard in such a lock.
    first_lock = (ours.folder / "berth-out/ports.lock.yml").read_text()
    unbind(colleague := checkout("colleague"))
    colleague.preflight("a").succeeded()
    (colleague.folder / "berth-out/plan.json").unlink()
    colleague.install("a", berth_prune=True).succeeded()
    assert view.names("Deployment") == ["a"]
