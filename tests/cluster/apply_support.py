"""Small plans made by hand and installed while recording the requests, and checkouts that run the playbooks."""

import re
from contextlib import contextmanager
from dataclasses import replace

from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.client import connect
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.install import install
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.observe import observe
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.options import Options
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.uninstall import uninstall
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.marks import mark
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Bundle, Plan, SecretSpec
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.workload import Workload
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.fleet import fleet_of
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.maintenance import set_aside
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.placer import Placer
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.running import running_workloads
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.claims import claims_of

from tests.lab import BUSYBOX_IMAGE
from tests.playbook import run_playbook, write_inventory
from tests.unit.placement.support import nodes

RBAC = "rbac.authorization.k8s.io"
_VERSIONS = {"DeploymentConfig": "apps.openshift.io/v1"}


class Site:
    """One inventory in a namespace of its own."""

    def __init__(self, lab, namespace, kubeconfig=None):
        self.lab, self.namespace, self.inventory = lab, namespace, namespace
        self.api = connect(str(kubeconfig or lab.kubeconfig), None, {})
        self.requests, self.said = [], []
        self.before_request = lambda method, path: None
        send = self.api.raw

        def recorded(method, path, body, query, headers):
            self.before_request(method, path)
            self.requests.append((method, path, query or {}))
            return send(method, path, body, query, headers)

        self.api.raw = recorded

    @property
    def writes(self):
        return [(method, path) for method, path, query in self.requests if method != "GET" and "dryRun" not in query]

    def workload(self, name, port, kind="Deployment", replicas=1, **container):
        labels = {"router": name}
        server = {
            "name": "server",
            "image": BUSYBOX_IMAGE,
            "command": ["httpd", "-f", "-p", str(port)],
            "ports": [{"name": "http", "containerPort": port}],
            "readinessProbe": {"tcpSocket": {"port": port}, "periodSeconds": 1},
            "resources": {"requests": {"cpu": "0.001"}},
            "volumeMounts": [{"name": "certs", "mountPath": "/certs"}],
            "envFrom": [{"secretRef": {"name": f"{name}-stats"}}],
        }
        pod = {
            "hostNetwork": True,
            "containers": [{key: value for key, value in (server | container).items() if value is not None}],
            "volumes": [{"name": "certs", "secret": {"secretName": f"{name}-certs"}}],
        }
        spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
        if kind == "Deployment":
            spec |= {"replicas": replicas, "strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}}
        elif kind == "DeploymentConfig":
            spec |= {"replicas": replicas, "selector": labels}
        return new_object(_VERSIONS.get(kind, "apps/v1"), kind, name, self.namespace, spec=spec)

    def shard(self, name, port, certificate=None, extra=(), **workload):
        spec = {"selector": {"router": name}, "ports": [{"name": "http", "port": port}]}
        service = new_object("v1", "Service", name, self.namespace, spec=spec)
        pair = SecretSpec(self.namespace, f"{name}-certs", "certificate", ("tls.crt", "tls.key"), "kubernetes.io/tls")
        if certificate == "external":
            pair = replace(pair, source="external")
        elif certificate:
            pair = replace(pair, source="given", data=dict(zip(pair.keys, map(str.encode, certificate), strict=True)))
        login = SecretSpec(self.namespace, f"{name}-stats", "password", ("password",), data={"username": b"admin"})
        objects = [self.workload(name, port, **workload), service, *extra]
        secrets = (replace(pair, hosts=(f"{name}.example.com",)), login)
        return bundle(f"router/{self.namespace}/{name}", objects, secrets)

    def plan(self, *bundles):
        existing = observe(self.api)
        placer = Placer(set_aside(fleet_of(existing.all("Node"), "cluster")), existing, [], "kubernetes")
        plan = Plan(
            tuple(replace(each, workloads=tuple(map(placer.place, each.workloads))) for each in bundles),
            shared=(mark(new_object("v1", "Namespace", self.namespace)),),
            fleet=placer.fleet,
            running=tuple(running_workloads(existing, placer)),
            inventory_id=self.inventory,
        )
        return plan, existing

    def install(self, *bundles, **options):
        return self.carry_out(install, *self.plan(*bundles), **options)

    def uninstall(self, *bundles, **options):
        return self.carry_out(uninstall, *self.plan(*bundles), **options)

    def carry_out(self, action, plan, existing, **options):
        self.requests.clear()
        defaults = {"wait": bool(self.lab.nodes), "timeout": 90, "settle": 0}
        return action(self.api, plan, existing, Options(**defaults | options), self.said.append)

    def get(self, kind, name):
        return self.lab.get(kind, name, "-n", self.namespace)

    def names(self, kind):
        return sorted(item["metadata"]["name"] for item in self.lab.get(kind, "-n", self.namespace)["items"])

    def kubectl(self, *arguments):
        return self.lab.kubectl("-n", self.namespace, *arguments)


def bundle(name, objects, secrets=()):
    workloads = [
        Workload(
            obj["kind"],
            obj["metadata"]["namespace"],
            obj["metadata"]["name"],
            obj,
            replicas=obj["spec"].get("replicas"),
            claims=claims_of(obj),
        )
        for obj in objects
        if "template" in obj.get("spec", {})
    ]
    return Bundle(name, name, tuple(mark(obj, name) for obj in objects), tuple(secrets), tuple(workloads))


@contextmanager
def site_in(lab, request):
    name = request.node.name.removeprefix("test_").lower()
    with lab.hub():
        site = Site(lab, "".join(letter if letter.isalnum() else "-" for letter in name)[-50:].strip("-"))
        yield site
        site.before_request = lambda method, path: None
        site.uninstall(wait=False)


def errors(outcome):
    return [finding.message for finding in outcome.findings if finding.severity == "error"]


def container_of(workload):
    return workload["spec"]["template"]["spec"]["containers"][0]


class Checkout:
    """A folder with an inventory of shards, from which the playbooks run."""

    def __init__(self, lab, folder, **variables):
        folder.mkdir(exist_ok=True)
        self.lab, self.folder = lab, folder
        usual = {"berth_check_hosts": False, "berth_wait": bool(lab.nodes)}
        self.variables = usual | {"openshift_hosted_router_selector": "kubernetes.io/os=linux"} | variables

    def run(self, playbook, shards, *arguments, **variables):
        inventory = write_inventory(self.folder, self.variables | {"openshift_hosted_routers": shards} | variables)
        return run_playbook(playbook, inventory, self.folder, *arguments, lab=self.lab)


def auto(name, **keys):
    return {"name": name, "ports": ["auto", "auto"], **keys}


def changes(run):
    """What a run says that it did, or would do."""
    return re.findall(r"^(?:would )?(?:create|update|delete|restore|restart) \S.*", run.output, re.M)


def messages(run, check, severity="error"):
    return [finding["message"] for finding in run.findings(check, severity)]


def linux_nodes():
    return nodes(2, {"kubernetes.io/os": "linux"})
