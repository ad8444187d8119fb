"""Small manifests and workloads for the tests of claims, the registry and the port checks."""

from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.nodes import Fleet, Node
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.workload import Workload
from ansible_collections.berth.openshift.plugins.plugin_utils._core.ports.renumber import move_ports, port_named
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.claims import claims_of, is_router

ROLE = "node-role.kubernetes.io/"
FLEET = Fleet(
    [
        Node("infra", {ROLE + "infra": ""}),
        Node("master", {ROLE + "master": ""}, control_plane=True),
        Node("worker", {ROLE + "worker": "", "disk": "ssd"}),
    ]
)
NODE_IP = {"fieldRef": {"fieldPath": "status.podIP"}}


def container(*args, name="app", env=None, ports=None, probe=None, **fields):
    """`ports` maps names to numbers, or is the list itself. An env value that is a dictionary is a valueFrom."""
    if isinstance(ports, dict):
        ports = [{"name": port, "containerPort": number} for port, number in ports.items()]
    variables = [
        {"name": key, "valueFrom" if isinstance(value, dict) else "value": value} for key, value in (env or {}).items()
    ]
    probes = {"livenessProbe": {"httpGet": probe if isinstance(probe, dict) else {"port": probe}}} if probe else {}
    return {
        "name": name,
        "image": "app",
        "args": list(args),
        "env": variables,
        "ports": ports or [],
        **probes,
        **fields,
    }


def router(*args, tag="4.16", **fields):
    return container(*args, name="router", image=f"quay.io/openshift/origin-haproxy-router:{tag}", **fields)


def manifest(*containers, annotations=None, **pod):
    template = {
        "metadata": {"labels": {"app": "app"}, "annotations": annotations or {}},
        "spec": {"hostNetwork": True, "containers": list(containers), **pod},
    }
    return {"kind": "DaemonSet", "metadata": {"name": "app", "namespace": "ns"}, "spec": {"template": template}}


def proxied_exporter():
    """Loopback and the node's address share one number."""
    proxy = container(
        "--secure-listen-address=[$(IP)]:9100",
        "--upstream=http://127.0.0.1:9100/",
        name="proxy",
        env={"IP": NODE_IP},
        ports=[{"name": "https", "containerPort": 9100, "hostPort": 9100}],
        probe=9100,
    )
    return manifest(container("--web.listen-address=127.0.0.1:9100"), proxy)


def workload(obj, name="app", namespace="ns", **fields):
    defaults = {
        "where": "berth_operators[0]",
        "claims": claims_of(obj),
        "nodes": FLEET.all,
        "is_router": is_router(obj),
    }
    return Workload("DaemonSet", namespace, name, obj, **defaults | fields)


def listening(address, **fields):
    return workload(manifest(container(f"--listen={address}")), **fields)


def how_to_move(_workload, claim):
    return f"Move {claim.socket.port}."


def move_port(objects, position, name, number):
    claim = port_named(objects[position], name)
    return move_ports(objects, position, {claim: number} if claim else {})
