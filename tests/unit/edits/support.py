import copy

from ansible_collections.berth.openshift.plugins.plugin_utils._core.edits.edit import read_edits
from ansible_collections.berth.openshift.plugins.plugin_utils._core.edits.sequence import apply_edits
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.fields import Fields

POD = "spec.template.spec"
MAIN = f"{POD}.containers[0]"
ENV = f"{MAIN}.env"
PORTS = f"{MAIN}.ports"


def var(name, value):
    return {"name": name, "value": value}


def port(name, number, **more):
    return {**({"name": name} if name else {}), "containerPort": number, **more}


def edit(action, key, *value, **more):
    return {"action": action, "key": key, **({"value": value[0]} if value else {}), **more}


def deployment(**container):
    main = {
        "name": "router",
        "args": ["--v=2"],
        "env": [var("A", "1"), var("B", "2")],
        "ports": [port("http", 80), port("stats", 1936, protocol="TCP")],
        "volumeMounts": [{"name": "certs", "mountPath": "/certs"}],
        "resources": {"requests": {"cpu": "100m"}},
    }
    pod = {"containers": [main | container, {"name": "logs"}], "volumes": [{"name": "certs", "emptyDir": {}}]}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "router", "labels": {"app": "router"}},
        "spec": {
            "replicas": 1,
            "selector": {"matchLabels": {"app": "router"}},
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": "25%"}},
            "template": {"spec": pod},
        },
    }


def run(objects, *edits):
    """Reads and applies the edits, and checks that neither they nor the objects were changed."""
    objects = objects if isinstance(objects, list) else [objects]
    untouched = copy.deepcopy((objects, edits))
    findings = []
    result = apply_edits(objects, read_edits(Fields({"edits": list(edits)}, "", findings), "edits"))
    assert (objects, edits) == untouched
    return result._replace(findings=findings + result.findings)


def errors(result):
    return [finding.message for finding in result.findings if finding.severity == "error"]
