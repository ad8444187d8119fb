"""From routers that berth did not make to an inventory, and back, with no pod or certificate changed."""

import ssl

import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.cluster.apply_support import changes
from tests.lab import ROUTER_IMAGE, self_signed
from tests.playbook import run_playbook
from tests.unit.discovery.support import PASSWORD, oc_adm_router, plain_router


def tls_secret(name, namespace):
    pair = dict(zip(("tls.crt", "tls.key"), self_signed("*.bought.example.com"), strict=True))
    return new_object("v1", "Secret", name, namespace, type="kubernetes.io/tls", stringData=pair)


class Adoption:
    def __init__(self, lab, folder, *names):
        self.lab, self.folder = lab, folder
        text = (run_playbook("discover", None, folder, lab=lab).succeeded().out / "inventory.yml").read_text()
        assert PASSWORD not in text
        self.variables = yaml.safe_load(text)["all"]["vars"]
        # Other tests share the lab.
        self.shards = [shard for shard in self.variables["openshift_hosted_routers"] if shard["name"] in names]
        assert len(self.shards) == len(names), text

    def run(self, playbook="install", **variables):
        variables |= {"berth_check_hosts": False, "berth_wait": bool(self.lab.nodes), "berth_settle": 0}
        variables |= {"openshift_hosted_routers": self.shards}
        (self.folder / "hosts.yml").write_text(yaml.safe_dump({"all": {"vars": self.variables | variables}}))
        return changes(run_playbook(playbook, self.folder / "hosts.yml", self.folder, lab=self.lab).succeeded())


def test_a_deployment_keeps_its_pod_and_its_certificate(lab, tmp_path):
    def serving():
        (pod,) = (one for one in lab.get("pods", "-n", "edge")["items"] if "deletionTimestamp" not in one["metadata"])
        with lab.hub():
            return pod["metadata"]["uid"], ssl.get_server_certificate((lab.addresses[pod["spec"]["nodeName"]], 7443))

    router = plain_router(image=ROUTER_IMAGE, volumeMounts=[{"name": "tls", "mountPath": "/tls"}])
    pod = router["spec"]["template"]["spec"]
    pod["volumes"] = [{"name": "tls", "secret": {"secretName": "bought"}}]
    env = {"STATS_USERNAME": "ops", "STATS_PASSWORD": PASSWORD, "DEFAULT_CERTIFICATE_DIR": "/tls"}
    env |= {"ROUTER_SERVICE_NAMESPACE": "edge"}
    pod["containers"][0]["env"] += [{"name": name, "value": value} for name, value in env.items()]
    lab.apply(new_object("v1", "Namespace", "edge"), tls_secret("bought", "edge"), router)
    lab.kubectl("rollout", "status", "deployment/ingress-router", "-n", "edge", "--timeout=120s")
    before, adoption = serving(), Adoption(lab, tmp_path, "ingress-router")
    try:
        assert not [change for change in adoption.run(berth_adopt=True) if change.startswith("restart")]
        assert adoption.run() == []
        assert serving() == before

        lab.apply(tls_secret("bought", "edge"))
        assert "restart edge/ingress-router" in adoption.run()
        assert not set(serving()) & set(before)
    finally:
        adoption.run("uninstall")
        lab.kubectl("delete", "deployments", "--all", "-n", "edge", "--cascade=foreground")


def test_deployment_configs_keep_their_templates_and_secrets(legacy_lab, tmp_path):
    def state():
        configs, secrets = (lab.get(kind, *names)["items"] for kind, names in found_by_name.items())
        return [config["spec"]["template"] for config in configs], [secret["data"] for secret in secrets]

    lab = legacy_lab
    found_by_name = {"deploymentconfigs": ("main", "other"), "secrets": ("main-certs", "other-certs")}
    hand_off = {"ROUTER_SERVICE_SNI_PORT": "10446", "ROUTER_SERVICE_NO_SNI_PORT": "10445"}
    made = [*oc_adm_router("main"), *oc_adm_router("other", (8080, 8443, 1937), hand_off)]
    made += [tls_secret(name, "default") for name in found_by_name["secrets"]]
    lab.apply(*made)
    before, adoption = state(), Adoption(lab, tmp_path, "main", "other")
    try:
        assert not [change for change in adoption.run(berth_adopt=True) if change.startswith("restart")]
        assert adoption.run() == []
        adoption.shards[0]["replicas"] = 0
        assert adoption.run() == ["update DeploymentConfig default/main"]
        assert state() == before

        adoption.shards[0]["stats_password"] = "an0therPassw0rd"
        assert "restart default/main" in adoption.run()
    finally:
        adoption.run("uninstall")
        lab.kubectl("delete", "--ignore-not-found", *(f"{obj['kind']}/{obj['metadata']['name']}" for obj in made))
