"""What the API server would refuse does not pass a plan."""

import jmespath
import pytest

from tests.unit.edits.support import MAIN, POD, edit
from tests.unit.planning.support import operator, plan

TOLERATIONS = f"{POD}.tolerations"
UNAVAILABLE = "spec.strategy.rollingParams.maxUnavailable"
PROBE = {"tcpSocket": {"port": 80}}
MOUNT = {"name": "data", "mountPath": "/data"}


def edited(*edits):
    return plan([{"name": "a", "edits": list(edits)}])


@pytest.mark.parametrize(
    ("given", "query", "value"),
    [
        (edit("put", f"{MAIN}.imagePullPolicy", "always"), f"{MAIN}.imagePullPolicy", "Always"),
        (edit("put", f"{MAIN}.ports[?name=='http'].protocol", "tcp"), f"{MAIN}.ports[0].protocol", "TCP"),
        (edit("update", f"{MAIN}.ports[0]", {"protocol": "tcp"}), f"{MAIN}.ports[0].protocol", "TCP"),
        (edit("append", TOLERATIONS, {"key": "x", "operator": "exists"}), f"{TOLERATIONS}[-1].operator", "Exists"),
        (edit("put", "spec.strategy.type", "recreate"), "spec.strategy", {"type": "Recreate"}),
        (edit("put", f"{POD}.dnsPolicy", "default"), f"{POD}.dnsPolicy", "Default"),
        (edit("put", "metadata.labels.replicas", -1), "metadata.labels.replicas", "-1"),
        (edit("put", "metadata.labels.maxSurge", "abc"), "metadata.labels.maxSurge", "abc"),
    ],
)
def test_a_value_takes_the_right_case(given, query, value):
    assert jmespath.search(query, edited(given).clean().object("Deployment")) == value


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (edit("append", TOLERATIONS, {"key": "x", "effect": "NoSchedul"}), "The nearest is NoSchedule."),
        (edit("put", UNAVAILABLE, "abc"), '"abc" is neither a number nor a percentage'),
        (edit("put", UNAVAILABLE, "101%"), "101% is more than all pods"),
        (edit("put", "spec.replicas", -1), "spec.replicas: -1 is negative"),
        (edit("put", f"{MAIN}.resources.requests.cpu", "-1"), "-1 is negative"),
        (
            edit("append", f"{MAIN}.volumeMounts", MOUNT),
            "of container router: it names the volume data, and the pod has",
        ),
        (
            edit("put", f"{MAIN}.livenessProbe.tcpSocket", {"port": 1936}),
            "would refuse Deployment default/a: livenessProbe of container router: it has httpGet and tcpSocket",
        ),
        (
            edit("put", f"{MAIN}.resources", {"requests": {"memory": "1Gi"}, "limits": {"memory": "1G"}}),
            "resources.requests.memory of container router: 1Gi is above the limit of 1G",
        ),
    ],
)
def test_an_edit_that_would_be_refused(given, said):
    (finding,) = edited(given).findings(severity="error")
    assert finding.check == "edit"
    assert said in f"{finding.cause}. {finding.fix}"


def manifest(container=None, kind="Deployment", spec=None, **pod):
    labels = {"app": "x"}
    pod = {"containers": [{"name": "main", "image": "x", **(container or {})}], **pod}
    own = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    metadata = {"name": "x", "namespace": "default"}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": own | (spec or {})}


REFUSED = {
    "imagePullPolicy of container main: always is spelled Always": manifest({"imagePullPolicy": "always"}),
    "it names the volume data, and the pod has none": manifest({"volumeMounts": [MOUNT]}),
    "both value and valueFrom": manifest(
        {"env": [{"name": "A", "value": "1", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]}
    ),
    "it does not say what to try": manifest({"readinessProbe": {"periodSeconds": 1}}),
    "it has exec and tcpSocket": manifest({"readinessProbe": PROBE | {"exec": {"command": ["true"]}}}),
    "only a readinessProbe takes more": manifest({"livenessProbe": PROBE | {"successThreshold": 2}}),
    "1 is above the limit of 500m": manifest({"resources": {"requests": {"cpu": 1}, "limits": {"cpu": "500m"}}}),
    "a Deployment takes only Always": manifest(restartPolicy="Never"),
    "Exists takes no value": manifest(tolerations=[{"key": "a", "operator": "Exists", "value": "b"}]),
    "it has no key": manifest(tolerations=[{"effect": "NoSchedule"}]),
    "needs the effect NoExecute": manifest(tolerations=[{"key": "a", "tolerationSeconds": 5}]),
    "it has emptyDir and secret": manifest(volumes=[{"name": "a", "emptyDir": {}, "secret": {"secretName": "a"}}]),
    "2 containers have this name": manifest(initContainers=[{"name": "main", "image": "x"}]),
    "neither a number nor a percentage": manifest(spec={"strategy": {"rollingUpdate": {"maxSurge": "1"}}}),
}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
ACCEPTED = [
    manifest({"imagePullPolicy": "", "livenessProbe": PROBE | {"httpGet": None}, "startupProbe": None}),
    manifest({"readinessProbe": PROBE | {"successThreshold": 2}}),
    manifest({"resources": {"requests": {"cpu": "500m", "memory": "1G"}, "limits": {"cpu": 0.5, "memory": "1Gi"}}}),
    manifest({"env": [{"name": "A", "value": "", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]}),
    manifest({"volumeMounts": [MOUNT]}, volumes=[{"name": "data"}], tolerations=[{"operator": "Exists"}]),
    manifest(
        {"volumeMounts": [MOUNT]},
        "StatefulSet",
        {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": CLAIM}]},
    ),
]


def brought(obj):
    return plan([], berth_operators=[{"name": "x", "manifests": [obj]}])


@pytest.mark.parametrize("said", REFUSED)
def test_a_manifest_that_would_be_refused(said):
    (finding,) = brought(REFUSED[said]).findings(severity="error")
    assert (finding.check, finding.workloads) == ("input", ("default/x",))
    assert said in finding.cause


@pytest.mark.parametrize("obj", ACCEPTED)
def test_no_false_alarm(obj):
    brought(obj).clean()


@pytest.mark.parametrize(
    ("key", "value", "cause", "fix"),
    [
        ("resources", {"memory": "1Gi"}, "it has no field 'memory'", "Write it as {requests: {memory: ...}}."),
        ("resources", {"limit": {}}, "it has no field 'limit'", "Rename it to limits."),
        ("resources", {"limits": {"memory": "1GB"}}, 'limits.memory: "1GB" is not a quantity', "Write one such as"),
        ("security_context", {"run_as_user": 1}, "it has no field 'run_as_user'", "Rename it to runAsUser."),
        ("security_context", {"fsGroup": 1}, "it has no field 'fsGroup'", "move it to pod_security_context."),
        ("security_context", {"drop": ["ALL"]}, "it has no field 'drop'", "Write it as {capabilities: {drop: ...}}."),
        ("tolerations", [{"taint": "x"}], "[0] has no field 'taint'", "Remove it. The fields are: effect, key,"),
        ("image_pull_policy", "sometimes", '"sometimes" is not a choice here', "Write one of: Always"),
    ],
)
def test_a_key_is_spoken_of_in_its_own_terms(key, value, cause, fix):
    (finding,) = plan([], berth_operators=[operator("x", **{key: value})]).findings(severity="error")
    assert (finding.check, finding.message) == ("input", f"berth_operators[0].{key}: {cause}")
    assert fix in finding.fix
