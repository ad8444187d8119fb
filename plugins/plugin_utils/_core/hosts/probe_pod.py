"""The pod that reads one node's sockets, and the Job that limits its life."""

from __future__ import annotations

from ..model.existing import Existing
from ..model.marks import PREFIX
from ..model.objects import Obj, dig, entries, mapping, pod_template
from .socket_script import FILES, SCRIPT

# On the pods and Jobs of a probe. Its value tells one run's from another's.
LABEL = PREFIX + "probe"
_CONTAINER = "probe"
# OpenShift runs these on every node, and their images have a shell.
_ON_EVERY_NODE = (
    ("openshift-machine-config-operator", "machine-config-daemon"),
    ("openshift-dns", "node-resolver"),
    ("openshift-cluster-node-tuning-operator", "tuned"),
)
_NO_RIGHTS = {
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
}
_TO_SEE_OWNERS = {
    "runAsUser": 0,
    # One lists another user's /proc/PID/fd, and the other follows the links in it.
    "capabilities": {"drop": ["ALL"], "add": ["DAC_READ_SEARCH", "SYS_PTRACE"]},
    "seLinuxOptions": {"type": "spc_t"},
}
_FIRST_WITH_APPARMOR_FIELD = 30


def probe_pod(run: str, node: str, image: str, owners: bool, minor: int) -> Obj:
    """Returns the pod that reads a node's sockets.

    `owners` adds the rights that show each socket's process. `minor` is the Kubernetes version.
    """
    metadata: Obj = {"generateName": "berth-probe-", "labels": {LABEL: run}}
    security: Obj = {**_NO_RIGHTS, **(_TO_SEE_OWNERS if owners else {})}
    # A runtime's AppArmor profile hides the processes that run under any other.
    if owners and minor >= _FIRST_WITH_APPARMOR_FIELD:
        security["appArmorProfile"] = {"type": "Unconfined"}
    elif owners:
        metadata["annotations"] = {f"container.apparmor.security.beta.kubernetes.io/{_CONTAINER}": "unconfined"}
    container = {
        "name": _CONTAINER,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        # The kubelet expands $(NAME) and turns $$ into $.
        "command": ["sh", "-c", SCRIPT.replace("$", "$$"), "sh", *FILES],
        "securityContext": security,
        # A full node admits a pod that requests nothing, and a quota wants the numbers stated.
        "resources": {"requests": {"cpu": "0", "memory": "0"}, "limits": {"cpu": "1", "memory": "256Mi"}},
    }
    spec = {
        "nodeName": node,
        "hostNetwork": True,
        "hostPID": owners,
        "tolerations": [{"operator": "Exists"}],
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        # With any other value, a pod on a dead node would stay until the node returns.
        "terminationGracePeriodSeconds": 0,
        "containers": [container],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def expiring_job(run: str, image: str, seconds: int) -> Obj:
    """Returns a Job that starts no pod. The cluster deletes it after `seconds`, and with it the pods that it owns."""
    pod = {"restartPolicy": "Never", "containers": [{"name": "never-started", "image": image}]}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"generateName": "berth-probe-", "labels": {LABEL: run}},
        "spec": {
            "parallelism": 0,
            "completions": 1,
            "activeDeadlineSeconds": seconds,
            "ttlSecondsAfterFinished": 0,
            "template": {"spec": pod},
        },
    }


def is_probe(obj: Obj) -> bool:
    return LABEL in mapping(obj, "metadata", "labels")


def openshift_image(tools: Obj | None, cluster: Existing) -> str:
    """Returns the image of `oc debug` from the ImageStream `tools`, else one that every node has, else empty text."""
    for tag in entries(tools, "status", "tags"):
        for item in entries(tag, "items") if tag.get("tag") == "latest" else ():
            if reference := item.get("dockerImageReference"):
                return str(reference)
    for namespace, name in _ON_EVERY_NODE:
        if daemon := cluster.get("DaemonSet", namespace, name):
            for container in entries(pod_template(daemon), "spec", "containers"):
                return str(dig(container, "image"))
    return ""
