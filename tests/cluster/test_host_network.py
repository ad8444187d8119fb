"""port-privileged, sysctl and dns-policy against a real API server, kubelet and containerd."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import new_object

from tests.lab import BUSYBOX_IMAGE, ROUTER_IMAGE, LabError, wait_for
from tests.lab.node import CLUSTER_DNS
from tests.unit.cluster_knowledge.support import of, planned

NAMESPACE = "host-network"
BIND = "NET_BIND_SERVICE"
ONLY_BIND = {"capabilities": {"drop": ["ALL"], "add": [BIND]}}
# For a binary with no file capability.
CONTEXTS = [
    {},
    {"capabilities": {"drop": ["ALL"]}},
    {"capabilities": {"drop": ["all"], "add": [f"CAP_{BIND}"]}},
    {"capabilities": {"drop": [BIND], "add": [BIND]}},
    ONLY_BIND,
    {"privileged": True, "capabilities": {"drop": ["ALL"]}},
    {"runAsUser": 1000},
    {"runAsUser": 1000, **ONLY_BIND},
    {"runAsUser": 1000, "privileged": True},
]
# For the router, whose HAProxy has the file capability and is started by a shell.
ROUTER_CONTEXTS = [{}, ONLY_BIND, {"capabilities": {"drop": ["ALL"]}}, {"allowPrivilegeEscalation": False, **ONLY_BIND}]
POLICIES = ["ClusterFirst", "Default", "ClusterFirstWithHostNet"]


def pod(name, script, context=None, image=BUSYBOX_IMAGE, env=None, **spec):
    variables = [{"name": key, "value": str(value)} for key, value in (env or {}).items()]
    container = {"name": "main", "image": image, "command": ["sh", "-c", script], "env": variables}
    containers = [container | {"securityContext": context or {}}]
    spec = {"hostNetwork": True, "restartPolicy": "Never", "containers": containers, **spec}
    return new_object("v1", "Pod", name, NAMESPACE, spec=spec)


def listening(port, context):
    return pod(f"busybox-{port}", 'httpd -p "$HTTP_PORT"', context, env={"HTTP_PORT": port})


def routing(port, context):
    config = "defaults\\n timeout client 1s\\nfrontend web\\n bind :$ROUTER_SERVICE_HTTP_PORT\\n"
    env = {"ROUTER_SERVICE_NAME": "a", "ROUTER_SERVICE_HTTP_PORT": port}
    return pod(f"router-{port}", f'printf "{config}" >/tmp/cfg && haproxy -D -f /tmp/cfg', context, ROUTER_IMAGE, env)


BINDING = [
    *(listening(700 + number, context) for number, context in enumerate(CONTEXTS)),
    *(routing(750 + number, context) for number, context in enumerate(ROUTER_CONTEXTS)),
]
RESOLVING = [
    pod(policy.lower(), f"grep {CLUSTER_DNS} /etc/resolv.conf", env={"DB_HOST": "db.other.svc"}, dnsPolicy=policy)
    for policy in POLICIES
]


@pytest.fixture(scope="module")
def succeeded(lab):
    """The names of the pods whose command succeeded."""
    lab.apply(new_object("v1", "Namespace", NAMESPACE))
    wait_for(lambda: lab.get("serviceaccounts", "-n", NAMESPACE)["items"], "the default account")
    lab.apply(*BINDING, *RESOLVING)

    def ended():
        phases = {one["metadata"]["name"]: one["status"]["phase"] for one in lab.get("pods", "-n", NAMESPACE)["items"]}
        return set(phases.values()) <= {"Succeeded", "Failed"} and phases

    try:
        yield {name for name, phase in wait_for(ended, "the pods to end", timeout=300).items() if phase == "Succeeded"}
    finally:
        lab.kubectl("delete", "namespace", NAMESPACE, "--wait=false")


def passing(check, pods):
    return {one["metadata"]["name"] for one in pods if not of(planned([one]), check)}


def test_a_low_port_is_bound_where_berth_finds_nothing(succeeded):
    bound = {name for name in succeeded if name.startswith(("busybox-", "router-"))}
    assert passing("port-privileged", BINDING) == bound
    assert 0 < len(bound) < len(BINDING)


def test_only_one_policy_gives_the_clusters_resolver(succeeded):
    resolving = succeeded & {policy.lower() for policy in POLICIES}
    assert passing("dns-policy", RESOLVING) == resolving == {"clusterfirstwithhostnet"}


@pytest.mark.parametrize("field", ["hostNetwork", "hostIPC"])
def test_the_api_server_refuses_the_sysctls_that_berth_names(lab, succeeded, field):
    refused, named = [], []
    for name in ("net.core.somaxconn", "net/ipv4/tcp_syncookies", "kernel.shm_rmid_forced", "fs.mqueue.msg_max"):
        spec = {"hostNetwork": False, field: True, "securityContext": {"sysctls": [{"name": name, "value": "1"}]}}
        # With no such node it is never started.
        made = pod(f"{field}-{len(name)}".lower(), "true", nodeSelector={"no": "node"}, **spec)
        named += [name] * len(of(planned([made]), "sysctl"))
        try:
            lab.apply(made)
        except LabError as error:
            refused += [name] * ("may not be specified" in str(error))
    assert named == refused
    assert len(refused) == 2
