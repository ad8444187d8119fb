"""Nodes, workloads and pods with the fields that `kubectl get -o json` prints."""

import hashlib
import json
import uuid
from collections.abc import Iterator
from pathlib import Path

from .inventories import Data, node_address, node_name

_POOLS = 50
_DAEMONS = 8
_REPLICAS = 10
_TIME = "2025-03-04T05:06:07Z"
_SOFTWARE = {
    "architecture": "amd64",
    "containerRuntimeVersion": "cri-o://1.34.1",
    "kernelVersion": "5.14.0-570.el9.x86_64",
    "kubeProxyVersion": "",
    "kubeletVersion": "v1.34.1",
    "operatingSystem": "linux",
    "osImage": "CentOS Stream CoreOS 9",
}


def write_snapshot(path: Path, nodes: int, pods: int) -> None:
    """Without indentation, which would make the parse slower and the ratio better."""
    items = ",".join(json.dumps(item, separators=(",", ":")) for item in _objects(nodes, pods))
    path.write_text(f'{{"apiVersion":"v1","kind":"List","items":[{items}]}}')


def node(number: int, pools: int = _POOLS) -> Data:
    name = node_name(number)
    labels = {
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "node-role.kubernetes.io/worker": "",
        "topology.kubernetes.io/zone": f"zone{number % 3}",
        "pool": f"pool{number % pools}",
    }
    room = {"cpu": "32", "ephemeral-storage": "125293548Ki", "memory": "131900000Ki", "pods": "250"}
    states = {"MemoryPressure": "False", "DiskPressure": "False", "PIDPressure": "False", "Ready": "True"}
    return {
        **_object("v1", "Node", name, labels=labels),
        "spec": {"podCIDR": f"10.{128 + number // 256}.{number % 256}.0/24"},
        "status": {
            "addresses": [
                {"type": "InternalIP", "address": node_address(number)},
                {"type": "Hostname", "address": name},
            ],
            "allocatable": room,
            "capacity": room,
            "conditions": [_condition(kind, status) for kind, status in states.items()],
            "images": [{"names": [_image(f"app{app}")], "sizeBytes": 400_000_000} for app in range(20)],
            "nodeInfo": {**_SOFTWARE, **dict.fromkeys(("bootID", "machineID", "systemUUID"), _digest(name)[:32])},
        },
    }


def _objects(nodes: int, pods: int) -> Iterator[Data]:
    """Daemons on every node and four routers in each pool use the nodes' network. The rest are applications."""
    yield from map(node, range(nodes))
    for number in range(_DAEMONS):
        spec = _spec("agent", {"metrics": 9700 + number}, hostNetwork=True)
        yield from _workload("DaemonSet", "monitoring", f"agent{number}", spec, range(nodes))
    routers = 4 * _POOLS
    for number in range(routers):
        turn, pool = divmod(number, _POOLS)
        ports = {"http": 8080 + turn, "https": 8443 + turn, "stats": 1936 + turn}
        spec = _spec("router", ports, hostNetwork=True, nodeSelector={"pool": f"pool{pool}"})
        yield from _workload(
            "Deployment", "ingress", f"shard{number}", spec, [number % nodes, (number + routers) % nodes]
        )
    for number, first in enumerate(range(_DAEMONS * nodes + 2 * routers, pods, _REPLICAS)):
        places = [position % nodes for position in range(first, min(first + _REPLICAS, pods))]
        yield from _workload("Deployment", f"team{number % 300}", f"app{number}", _spec("app", {"http": 8080}), places)


def _workload(kind: str, namespace: str, name: str, spec: Data, places: range | list[int]) -> Iterator[Data]:
    labels, revision = {"app": name}, _digest(name)[:10]
    body: Data = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}}
    if kind == "DaemonSet":
        owner = {**_object("apps/v1", kind, name, namespace=namespace), "spec": body}
        yield owner
        labels = {**labels, "controller-revision-hash": revision}
    else:
        body |= {"replicas": len(places)}
        parent = {**_object("apps/v1", kind, name, namespace=namespace), "spec": body}
        owner = {**_object("apps/v1", "ReplicaSet", f"{name}-{revision}", **_child_of(parent)), "spec": body}
        yield from (parent, owner)
        labels = {**labels, "pod-template-hash": revision}
    for place in places:
        pod = f"{owner['metadata']['name']}-{place:05}"
        annotations = {"openshift.io/scc": "hostnetwork" if spec.get("hostNetwork") else "restricted-v2"}
        yield {
            **_object("v1", "Pod", pod, labels=labels, annotations=annotations, **_child_of(owner)),
            "spec": {**spec, "nodeName": node_name(place)},
            "status": _running(pod, spec["containers"][0], node_address(place)),
        }


def _spec(program: str, ports: dict[str, int], **fields: object) -> Data:
    declared = [{"name": name, "containerPort": port, "protocol": "TCP"} for name, port in ports.items()]
    settings = {f"ROUTER_SERVICE_{name.upper()}_PORT": port for name, port in ports.items() if name != "stats"}
    env = {**settings, "STATS_PORT": ports["stats"]} if program == "router" else {"LOG_LEVEL": "info", "WORKERS": 4}
    check = {"path": "/healthz", "port": declared[-1]["containerPort"], "scheme": "HTTP"}
    probe = {"httpGet": check, "failureThreshold": 3, "periodSeconds": 10, "successThreshold": 1, "timeoutSeconds": 1}
    container = {
        "name": program,
        "image": _image(program),
        "imagePullPolicy": "IfNotPresent",
        "env": [{"name": name, "value": str(value)} for name, value in env.items()],
        "ports": [{**port, "hostPort": port["containerPort"]} for port in declared] if fields else declared,
        "livenessProbe": probe,
        "readinessProbe": probe,
        "resources": {"limits": {"memory": "512Mi"}, "requests": {"cpu": "100m", "memory": "256Mi"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "volumeMounts": [{"name": "api", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}],
    }
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
    ]
    return {
        "containers": [container],
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "serviceAccountName": "default",
        "terminationGracePeriodSeconds": 30,
        "tolerations": [
            {"key": f"node.kubernetes.io/{state}", "operator": "Exists", "effect": "NoExecute"}
            for state in ("not-ready", "unreachable")
        ],
        "volumes": [{"name": "api", "projected": {"defaultMode": 420, "sources": sources}}],
        **fields,
    }


def _running(pod: str, container: Data, address: str) -> Data:
    stages = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    state = {
        "name": container["name"],
        "containerID": f"cri-o://{_digest(pod)}",
        "image": container["image"],
        "imageID": container["image"],
        "ready": True,
        "restartCount": 0,
        "state": {"running": {"startedAt": _TIME}},
    }
    return {
        "phase": "Running",
        "conditions": [_condition(stage, "True") for stage in stages],
        "containerStatuses": [state],
        "hostIP": address,
        "podIP": address,
        "qosClass": "Burstable",
        "startTime": _TIME,
    }


def _object(api_version: str, kind: str, name: str, **metadata: object) -> Data:
    identity = {"name": name, "uid": str(uuid.UUID(_digest(name)[:32])), "creationTimestamp": _TIME}
    return {"apiVersion": api_version, "kind": kind, "metadata": identity | metadata}


def _child_of(owner: Data) -> Data:
    metadata = owner["metadata"]
    reference = {"apiVersion": "apps/v1", "kind": owner["kind"], "name": metadata["name"], "uid": metadata["uid"]}
    return {"namespace": metadata["namespace"], "ownerReferences": [{**reference, "controller": True}]}


def _condition(kind: str, status: str) -> Data:
    return {"type": kind, "status": status, "lastTransitionTime": _TIME}


def _image(name: str) -> str:
    return f"registry.example.com/{name}@sha256:{_digest(name)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
