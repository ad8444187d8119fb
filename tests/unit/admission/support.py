"""Builders for the admission tests, and seeded pods that the API server finds valid."""

import random

from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.constraints import rank
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.scc import violations
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.workload import Workload

RBAC = "rbac.authorization.k8s.io/v1"


def pod(context=None, ports=(), **spec):
    container = {"name": "main", "image": "main", "securityContext": context or {}, "ports": list(ports)}
    return {"containers": [container], **spec}


def workload(spec, name="agent", namespace="team", kind="DaemonSet", annotations=None, **fields):
    template = {"metadata": {"annotations": annotations or {}}, "spec": {"serviceAccountName": name, **spec}}
    manifest = new_object("apps/v1", kind, name, namespace, spec={"template": template})
    return Workload(kind, namespace, name, manifest, **{"where": f"inventory.{name}", **fields})


def scc(name="own", **fields):
    anyone = {"runAsUser": {"type": "RunAsAny"}, "seLinuxContext": {"type": "RunAsAny"}}
    return new_object("security.openshift.io/v1", "SecurityContextConstraints", name, **anyone | fields)


def namespace(name="team", labels=None, annotations=None):
    made = new_object("v1", "Namespace", name)
    made["metadata"] |= {"labels": labels or {}, "annotations": annotations or {}}
    return made


def grant(scc_name, account="agent", namespace="team"):
    rule = {"apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"], "verbs": ["use"]}
    reference, subject = {"kind": "Role", "name": account}, {"kind": "ServiceAccount", "name": account}
    return [
        new_object(RBAC, "Role", account, namespace, rules=[rule | {"resourceNames": [scc_name]}]),
        new_object(RBAC, "RoleBinding", account, namespace, roleRef=reference, subjects=[subject]),
    ]


def existing(*objects, **fields):
    return Existing({obj["kind"]: [one for one in objects if one["kind"] == obj["kind"]] for obj in objects}, **fields)


_PROFILES = [{"type": "RuntimeDefault"}, {"type": "Unconfined"}, {"type": "Localhost", "localhostProfile": "own"}]
_LABELS = [{"type": name} for name in ("container_t", "container_engine_t", "spc_t")]
_EITHER_CONTEXT = {
    "runAsUser": [0, 1001, 2000],
    "runAsNonRoot": [True, False, None],
    "seccompProfile": [*_PROFILES, None],
    "appArmorProfile": _PROFILES,
    "seLinuxOptions": [*_LABELS, {"user": "system_u"}, {"role": "system_r"}, {"level": "s0:c1,c2"}],
}
_SYSCTLS = "kernel.shm_rmid_forced kernel.msgmax net.ipv4.tcp_keepalive_time net.ipv4.tcp_rmem net.core.somaxconn"
_POD_CONTEXT = _EITHER_CONTEXT | {
    "fsGroup": [0, 3000],
    "supplementalGroups": [[5], [5, 7]],
    "sysctls": [[{"name": name, "value": "1"}] for name in [*_SYSCTLS.split(), "net.ipv4.ip_local_reserved_ports"]],
}
_CAPABILITIES = [{"add": [name], "drop": ["ALL"]} for name in ("NET_BIND_SERVICE", "CHOWN", "NET_ADMIN", "NET_RAW")]
_CONTAINER_CONTEXT = _EITHER_CONTEXT | {
    "privileged": [True, False],
    "allowPrivilegeEscalation": [True, None],
    "readOnlyRootFilesystem": [True, False],
    "capabilities": [*_CAPABILITIES, {"drop": ["MKNOD"]}, None],
    "procMount": ["Default", "Unmasked"],
}
_VOLUMES = [{"emptyDir": {}}, {}, {"secret": {"secretName": "one"}}, {"hostPath": {"path": "/srv"}}]
_VOLUMES += [{"nfs": {"server": "nfs", "path": "/"}}, {"csi": {"driver": "one"}}, {"flexVolume": {"driver": "a/b"}}]


def random_pod(seed):
    """A pod that meets Pod Security's restricted level, with a few fields changed."""
    rng = random.Random(seed)
    rate = rng.choice([0.02, 0.06, 0.15])

    def varied(start, choices):
        changed = start | {key: rng.choice(values) for key, values in choices.items() if rng.random() < rate}
        return {key: value for key, value in changed.items() if value is not None}

    spec = varied({}, dict.fromkeys(("hostNetwork", "hostPID", "hostIPC"), (True, False)))
    shared = varied({"runAsNonRoot": True, "seccompProfile": _PROFILES[0]}, _POD_CONTEXT)
    if spec.get("hostNetwork") or spec.get("hostIPC"):
        shared.pop("sysctls", None)
    for number, key in enumerate(["containers", *rng.sample(["containers", "initContainers"], rng.randrange(3))]):
        context = varied({"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}, _CONTAINER_CONTEXT)
        if context.get("privileged"):
            context.pop("allowPrivilegeEscalation", None)
        if context.get("procMount") == "Unmasked":
            if any(spec.get(name) for name in ("hostNetwork", "hostPID", "hostIPC")):
                del context["procMount"]
            else:
                spec["hostUsers"] = False
        port = {"containerPort": 9000 + number}
        choices = {"ports": [[port], [port | {"hostPort": 9000 + number}]]}
        if key == "containers":
            choices["livenessProbe"] = [{"tcpSocket": {"port": 80, "host": host}} for host in ("", "localhost")]
        spec.setdefault(key, []).append(
            varied({"name": f"c{number}", "image": "i", "securityContext": context}, choices)
        )
    volumes = [{"name": f"v{number}", **rng.choice(_VOLUMES)} for number in range(3) if rng.random() < 2 * rate]
    return spec | {"securityContext": shared, "volumes": volumes}


def chosen(pod_spec, sccs, namespace_annotations):
    """The first SCC, in admission's order, that admits the pod."""
    return next((one for one in sorted(sccs, key=rank) if not violations(pod_spec, one, namespace_annotations)), None)
