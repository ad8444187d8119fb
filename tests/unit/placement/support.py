"""Small clusters and workloads, as the objects that a user or an API server would give."""

from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.placement import check_placement
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.port_conflict import check_port_conflicts
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.rollout import check_rollout
from ansible_collections.berth.openshift.plugins.plugin_utils._core.edits.edit import read_edits
from ansible_collections.berth.openshift.plugins.plugin_utils._core.edits.sequence import apply_edits
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import clone
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.workload import Workload
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.advice import MoveChooser
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.fleet import fleet_of
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.placer import Placer
from ansible_collections.berth.openshift.plugins.plugin_utils._core.placement.running import running_workloads
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.fields import Fields
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.claims import claims_of, is_router

from tests.unit.fixes.pasting import edits_in

ROLE = "node-role.kubernetes.io/"
HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def node(name, labels=None, *taints, **spec):
    """A taint is `key=value:Effect`."""
    parsed = []
    for taint in taints:
        pair, _, effect = taint.partition(":")
        key, _, value = pair.partition("=")
        parsed.append({"key": key, "value": value, "effect": effect})
    metadata = {"name": name, "labels": {HOSTNAME: name, **(labels or {})}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"taints": parsed, **spec}}


def nodes(count, labels=None, prefix="n"):
    return [node(f"{prefix}{number}", labels) for number in range(1, count + 1)]


def namespace(name, annotations=None):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "annotations": annotations or {}}}


def app(name, replicas=1, ports=(), binds=(), on=None, strategy=None, kind=None, namespace="ns", **pod):
    """In the host's network. `replicas=None` is a DaemonSet. `ports` are declared, and `binds` only opened."""
    declared = [port if isinstance(port, dict) else {"containerPort": port} for port in ports]
    containers = [{"name": "main", "image": "app", "ports": declared}]
    for position, bind in enumerate(binds):
        address = bind if isinstance(bind, str) else f":{bind}"
        containers.append({"name": f"side{position}", "image": "app", "args": [f"--health-addr={address}"]})
    pod = {"hostNetwork": True, "nodeSelector": on or {}, "containers": containers, **pod}
    spec = {
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
    }
    if replicas is None:
        spec["updateStrategy"] = strategy or {}
    else:
        spec |= {"replicas": replicas, "strategy": {"type": "Recreate"} if strategy is None else strategy}
    kind = kind or ("DaemonSet" if replicas is None else "Deployment")
    version = "apps.openshift.io/v1" if kind == "DeploymentConfig" else "apps/v1"
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec}


def apart_from(*names, by=HOSTNAME, **fields):
    selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": list(names)}]}
    return {"podAntiAffinity": {REQUIRED: [{"labelSelector": selector, "topologyKey": by, **fields}]}}


def node_affinity(*terms):
    """Each term is a list of (key, operator, values...)."""
    parsed = [
        {"matchExpressions": [{"key": key, "operator": sign, "values": list(values)} for key, sign, *values in term]}
        for term in terms
    ]
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": parsed}}}


def pods_of(manifest, *node_names, revision="abc"):
    name, template = manifest["metadata"]["name"], manifest["spec"]["template"]
    is_daemon = manifest["kind"] == "DaemonSet"
    owner = {"kind": "DaemonSet", "name": name} if is_daemon else {"kind": "ReplicaSet", "name": f"{name}-{revision}"}
    hash_label = "controller-revision-hash" if is_daemon else "pod-template-hash"
    return [
        {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
                "name": f"{name}-{revision}-{position}",
                "namespace": manifest["metadata"]["namespace"],
                "uid": f"{name}@{on}",
                "labels": {**template["metadata"]["labels"], hash_label: revision},
                "ownerReferences": [owner],
            },
            "spec": {**clone(template["spec"]), "nodeName": on},
            "status": {"phase": "Running"},
        }
        for position, on in enumerate(node_names)
    ]


def static_pods(manifest, *node_names):
    pods = pods_of(manifest, *node_names)
    for pod, on in zip(pods, node_names, strict=True):
        name = f"{manifest['metadata']['name']}-{on}"
        pod["metadata"] |= {"name": name, "labels": {}, "ownerReferences": [{"kind": "Node", "name": on}]}
    return pods


def runs(manifest, *node_names):
    return [manifest, *pods_of(manifest, *node_names)]


def how_to_move(workload, claim):
    return f"Move {claim.socket.port} of {workload.name}."


class Cluster:
    def __init__(self, *objects, platform="kubernetes", default_selector=None):
        by_kind = {}
        for obj in objects:
            by_kind.setdefault(obj["kind"], []).append(obj)
        self.existing = Existing(by_kind)
        self.fleet = fleet_of(self.existing.all("Node"), "snapshot")
        self.placer = Placer(self.fleet, self.existing, [], platform, default_selector)
        self.running = running_workloads(self.existing, self.placer)

    def place(self, *manifests, **fields):
        return [
            self.placer.place(
                Workload(
                    manifest["kind"],
                    manifest["metadata"]["namespace"],
                    manifest["metadata"]["name"],
                    manifest,
                    f"berth_operators[{position}]",
                    is_router=is_router(manifest),
                    replicas=manifest["spec"].get("replicas"),
                    claims=claims_of(manifest),
                    **fields,
                )
            )
            for position, manifest in enumerate(manifests)
        ]

    def nodes_of(self, manifest):
        return self.fleet.names(self.place(manifest)[0].nodes)

    def conflicts(self, *manifests):
        return list(check_port_conflicts(self.place(*manifests), self.running, self.placer, MoveChooser(how_to_move)))

    def placement(self, *manifests, **fields):
        return list(check_placement(self.place(*manifests, **fields), self.running, self.placer))

    def rollout(self, *manifests):
        return list(check_rollout(self.place(*manifests), self.running, self.placer))

    def verdict(self, *manifests):
        """The worst that placement and port-conflict say."""
        severities = {finding.severity for finding in (*self.conflicts(*manifests), *self.placement(*manifests))}
        return next((severity for severity in ("error", "warning") if severity in severities), "clean")


def brief(findings):
    """Severity, port, workloads and nodes of each."""
    return [
        (one.severity, one.port, " ".join(key.partition("/")[2] for key in one.workloads), " ".join(one.nodes))
        for one in findings
    ]


def with_fix(manifest, finding):
    """The manifest after the edits that a finding's fix gives."""
    edits = edits_in(finding)
    faults = []
    edited = apply_edits([manifest], read_edits(Fields({"edits": edits}, "", faults), "edits"))
    assert edits
    assert not faults + edited.findings
    return edited.objects[0]
