"""Inventories that are installed in this process, by the same functions as the playbooks call."""

import base64
import os
from pathlib import Path
from unittest import mock

from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.client import connect
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.install import install
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.options import Options
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.writer import Writer
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.files import Files
from ansible_collections.berth.openshift.plugins.plugin_utils._runs import changing, checking
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.workspace import Workspace

from tests.cluster.apply_support import RBAC

USUAL = {
    "berth_check_hosts": False,
    "berth_wait": False,
    "berth_platform": "kubernetes",
    "openshift_hosted_router_selector": "kubernetes.io/os=linux",
}
WATCHED = [
    *(("v1", kind) for kind in ("Service", "Secret", "ConfigMap", "ServiceAccount", "PersistentVolumeClaim")),
    ("apps/v1", "Deployment"),
    (f"{RBAC}/v1", "ClusterRole"),
]


class Outcome:
    def __init__(self, result):
        self.findings, self.values = result.plan.findings, result.values
        self.changes = list(result.values.get("changes", ()))
        self.errors = [finding.cause for finding in self.findings if finding.severity == "error"]
        self.text = "\n".join(f"{finding.cause} {finding.fix}" for finding in self.findings)

    def succeeded(self):
        assert self.errors == [], self.text
        return self

    def refused(self, words):
        assert any(words in error for error in self.errors), self.text
        assert self.changes == []
        return self


class Inventory:
    """An inventory file in a folder, with its output folder beside it. Its shards live in one namespace."""

    def __init__(self, lab, folder, namespace, file="hosts.yml", name="", **variables):
        self.lab, self.folder, self.namespace, self.name = lab, Path(folder), namespace, name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.path = self.folder / file
        self.path.touch()
        self.variables = USUAL | {"berth_output_dir": str(self.folder / "berth-out")} | variables

    def install(self, *shards, **variables):
        return self._run(lambda workspace: changing.install(workspace, None, False, print), shards, variables)

    def uninstall(self, *shards, **variables):
        return self._run(lambda workspace: changing.uninstall(workspace, None, False, print), shards, variables)

    def preflight(self, *shards, **variables):
        return self._run(lambda workspace: checking.preflight(workspace, None), shards, variables)

    def begin(self, *shards, **variables):
        """An install whose nodes are yet to be prepared. Raises NodesFirst if it gets as far as that."""

        def action(workspace):
            api = checking.connect(workspace)
            site = checking.read_site(workspace)
            options = Options(**vars(workspace.settings), nodes_ready=False)
            return install(api, workspace.plan(site).plan, site.existing, options, print)

        return self._run(action, shards, variables, outcome=lambda applied: applied)

    def _run(self, action, shards, variables, outcome=Outcome):
        """`on` is the lab that the kubeconfig points at. A shard is a name, or its keys."""
        lab = variables.pop("on", self.lab)
        usual = {"namespace": self.namespace, "ports": "auto", "replicas": 1}
        routers = [usual | (shard if isinstance(shard, dict) else {"name": shard}) for shard in shards]
        given = self.variables | {"openshift_hosted_routers": routers} | variables
        given = {name: value for name, value in given.items() if value is not None}
        workspace = Workspace(Given(given, files=Files([self.folder]), name=self.name), [self.path], check_mode=False)
        with lab.hub(), mock.patch.dict(os.environ, lab.environment(), clear=True):
            return outcome(action(workspace))


class View:
    """What a cluster holds in and for one namespace."""

    def __init__(self, lab, namespace):
        self.lab, self.namespace = lab, namespace
        with lab.hub():
            self.api = connect(str(lab.kubeconfig), None, {})

    def objects(self, only=None):
        """By `Kind name`, without what controllers write."""
        with self.lab.hub():
            found = [
                obj for kind in WATCHED if only in (None, kind[1]) for obj in self.api.items(*kind, self.namespace)
            ]
        return {
            f"{obj['kind']} {obj['metadata']['name']}": _as_written(obj)
            for obj in found
            if (obj["kind"] != "ClusterRole" or f":{self.namespace}:" in obj["metadata"]["name"])
            and obj["metadata"]["name"] not in ("default", "kube-root-ca.crt")
            and not obj["metadata"].get("deletionTimestamp")
        }

    def names(self, kind):
        return sorted(name.split()[1] for name in self.objects(kind))

    def kubectl(self, *arguments):
        return self.lab.kubectl("-n", self.namespace, *arguments)

    def get(self, kind, name):
        return self.lab.get(kind, name, "-n", self.namespace)

    def find(self, api_version, kind, name):
        with self.lab.hub():
            return self.api.find(new_object(api_version, kind, name, self.namespace))

    def copy(self, kind, name, new_name):
        """A backup as a script makes it, with every label, annotation and field manager of the original."""
        with self.lab.hub():
            version = next(version for version, watched in WATCHED if watched == kind)
            obj = self.api.find(new_object(version, kind, name, self.namespace))
            kept = ("labels", "annotations", "managedFields")
            obj["metadata"] = {key: obj["metadata"][key] for key in kept if key in obj["metadata"]} | {"name": new_name}
            for field in ("clusterIP", "clusterIPs"):
                obj.get("spec", {}).pop(field, None)
            self.api.request("POST", self.api.path(version, kind, self.namespace), obj, {"fieldManager": "backup"})

    def certificate(self, shard):
        """The one that the shard's pods mount."""
        volumes = self.find("apps/v1", "Deployment", shard)["spec"]["template"]["spec"]["volumes"]
        (name,) = (volume["secret"]["secretName"] for volume in volumes if "secret" in volume)
        return base64.b64decode(self.find("v1", "Secret", name)["data"]["tls.crt"]).decode()

    def clear(self):
        """It goes through the API, since each start of kubectl costs more than all of these requests."""
        api = self.api
        kinds = [("apps/v1", kind) for kind in ("Deployment", "DaemonSet", "StatefulSet")]
        kinds += [("v1", kind) for kind in ("Service", "Secret", "Pod")]
        with self.lab.hub():
            doomed = [obj for kind in kinds for obj in api.items(*kind, self.namespace, metadata_only=True)]
            for kind in ("ClusterRole", "ClusterRoleBinding"):
                roles = api.items(f"{RBAC}/v1", kind, metadata_only=True, labelSelector="berth.openshift/managed")
                doomed += [role for role in roles if f":{self.namespace}:" in role["metadata"]["name"]]
            doomed += api.items("v1", "ConfigMap", "kube-system", labelSelector="berth.openshift/record")
            for obj in doomed:
                Writer(api, []).delete(obj, gracePeriodSeconds=0)


def _as_written(obj):
    metadata = obj["metadata"]
    ours = {key: value for key, value in metadata.get("annotations", {}).items() if key.startswith("berth.")}
    content = {key: obj[key] for key in ("spec", "data", "rules") if key in obj}
    return {"uid": metadata["uid"], "labels": metadata.get("labels"), "annotations": ours, **content}


def claim(name, namespace):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return new_object("v1", "PersistentVolumeClaim", name, namespace, spec=spec)


def workload(name, namespace, kind="Deployment", **pod):
    labels = {"app": name}
    pod = {"containers": [{"name": "main", "image": "registry.example.com/main:1"}], **pod}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return new_object("apps/v1", kind, name, namespace, spec=spec)


def annotated(obj, **metadata):
    return {**obj, "metadata": obj["metadata"] | metadata}


def definition(kind, group, **spec):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    spec = {"group": group, "names": names, "scope": "Namespaced", "versions": versions, **spec}
    return new_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{names['plural']}.{group}", spec=spec)


def chart(*objects):
    return {"berth_operators": [{"name": "chart", "manifests": list(objects)}]}
