"""A passing and a failing pod for each rule of SCC admission. The expectations are model-labelled."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission import scc as rules

from tests.unit.admission.support import chosen, pod, scc

RANGES = {rules.UID_RANGE: "5000/100", rules.MCS: "s0:c7,c3", rules.GROUPS: "6000/10,7000-7005"}
MUST = {"type": "MustRunAs"}
IN_RANGE, NON_ROOT = {"runAsUser": {"type": "MustRunAsRange"}}, {"runAsUser": {"type": "MustRunAsNonRoot"}}
HOST_PORT, PORT = [{"containerPort": 80, "hostPort": 80}], [{"containerPort": 80}]
TOKEN = {"serviceAccountToken": {"path": "token"}}
ROOT_CA = {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}}
MAIN = "containers[0]"


def own(**context):
    return pod(context)


def shared(**context):
    return pod(securityContext=context)


def adding(*names):
    return own(capabilities={"add": list(names)})


def mounting(**source):
    return pod(volumes=[{"name": "v", **source}], automountServiceAccountToken=False)


def projecting(*sources):
    return mounting(projected={"sources": list(sources)})


def setting(name):
    return shared(sysctls=[{"name": name, "value": "1"}])


def profile(kind, **more):
    return {"seccompProfile": {"type": kind, **more}}


def labelled(**options):
    return own(seLinuxOptions={"level": "s0:c3,c7", **options})


def downward(field):
    return {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": field}}]}}


# An SCC's flag, a pod that needs it, and the field that is refused without it.
FLAGS = [
    ("allowHostNetwork", pod(hostNetwork=True), "hostNetwork"),
    ("allowHostPID", pod(hostPID=True), "hostPID"),
    ("allowHostIPC", pod(hostIPC=True), "hostIPC"),
    ("allowHostPorts", pod(ports=HOST_PORT), f"{MAIN}.hostPort"),
    ("allowPrivilegedContainer", own(privileged=True), f"{MAIN}.privileged"),
    (
        "allowPrivilegedContainer",
        pod(initContainers=own(privileged=True)["containers"]),
        "initContainers[0].privileged",
    ),
    ("allowPrivilegeEscalation", own(allowPrivilegeEscalation=True), f"{MAIN}.allowPrivilegeEscalation"),
    ("allowHostDirVolumePlugin", mounting(hostPath={"path": "/"}), "volumes[0]"),
]
# The SCC's fields, a pod that they admit, one that they refuse, and the refused field.
RULES = {
    "a host-network port is a host port": (
        {"allowHostNetwork": True},
        pod(ports=PORT),
        pod(ports=PORT, hostNetwork=True),
        f"{MAIN}.hostPort",
    ),
    "user namespace": ({"userNamespaceLevel": "RequirePodLevel"}, pod(hostUsers=False), pod(), "hostUsers"),
    "one user": ({"runAsUser": MUST | {"uid": 7}}, own(runAsUser=7), own(runAsUser=8), f"{MAIN}.runAsUser"),
    "first user of the namespace": (IN_RANGE, own(runAsUser=5000), own(runAsUser=4999), f"{MAIN}.runAsUser"),
    "last user of the namespace": (IN_RANGE, shared(runAsUser=5099), shared(runAsUser=5100), f"{MAIN}.runAsUser"),
    "a container's user beats the pod's": (
        IN_RANGE,
        pod({"runAsUser": 5000}, securityContext={"runAsUser": 0}),
        pod({"runAsUser": 0}, securityContext={"runAsUser": 5000}),
        f"{MAIN}.runAsUser",
    ),
    "the SCC's own users": (
        {"runAsUser": {"type": "MustRunAsRange", "uidRangeMin": 1, "uidRangeMax": 9}},
        own(runAsUser=9),
        own(runAsUser=5000),
        f"{MAIN}.runAsUser",
    ),
    "not root": (NON_ROOT, own(runAsUser=1), own(runAsUser=0), f"{MAIN}.runAsUser"),
    "not root, by the flag": (NON_ROOT, pod(), own(runAsNonRoot=False), f"{MAIN}.runAsNonRoot"),
    "only the first group is an fsGroup": ({"fsGroup": MUST}, shared(fsGroup=6000), shared(fsGroup=6001), "fsGroup"),
    "the SCC's own fsGroups": (
        {"fsGroup": MUST | {"ranges": [{"min": 1, "max": 5}]}},
        shared(fsGroup=5),
        shared(fsGroup=6000),
        "fsGroup",
    ),
    "groups of every block": (
        {"supplementalGroups": MUST},
        shared(supplementalGroups=[6009, 7005]),
        shared(supplementalGroups=[6000, 7006]),
        "supplementalGroups",
    ),
    "no groups": ({"supplementalGroups": MUST}, pod(), shared(supplementalGroups=[]), "supplementalGroups"),
    "SELinux level, in any order": (
        {"seLinuxContext": MUST},
        labelled(),
        labelled(level="s0:c1"),
        f"{MAIN}.seLinuxOptions.level",
    ),
    "SELinux user": ({"seLinuxContext": MUST}, pod(), labelled(user="u"), f"{MAIN}.seLinuxOptions.user"),
    "SELinux role": ({"seLinuxContext": MUST}, pod(), labelled(role="r"), f"{MAIN}.seLinuxOptions.role"),
    "SELinux type": (
        {"seLinuxContext": MUST | {"seLinuxOptions": {"type": "a_t"}}},
        labelled(type="a_t"),
        labelled(),
        f"{MAIN}.seLinuxOptions.type",
    ),
    "no seccomp profile": ({}, pod(), own(**profile("RuntimeDefault")), f"{MAIN}.seccompProfile"),
    "a seccomp profile's old name": (
        {"seccompProfiles": ["docker/default"]},
        own(**profile("RuntimeDefault")),
        own(**profile("Unconfined")),
        f"{MAIN}.seccompProfile",
    ),
    "a local seccomp profile": (
        {"seccompProfiles": ["localhost/a"]},
        own(**profile("Localhost", localhostProfile="a")),
        own(**profile("Localhost", localhostProfile="b")),
        f"{MAIN}.seccompProfile",
    ),
    "allowed capabilities": (
        {"allowedCapabilities": ["NET_RAW"]},
        adding("NET_RAW"),
        adding("NET_RAW", "KILL"),
        f"{MAIN}.capabilities.add",
    ),
    "default capabilities": (
        {"defaultAddCapabilities": ["KILL"]},
        adding("KILL"),
        adding("kill"),
        f"{MAIN}.capabilities.add",
    ),
    "read-only root": (
        {"readOnlyRootFilesystem": True},
        pod(),
        own(readOnlyRootFilesystem=False),
        f"{MAIN}.readOnlyRootFilesystem",
    ),
    "volume types": ({"volumes": ["cephFS"]}, mounting(cephfs={}), mounting(nfs={}), "volumes[0]"),
    "no source is an emptyDir": ({"volumes": ["nfs"]}, mounting(nfs={}), mounting(), "volumes[0]"),
    "every volume type but hostPath": ({"volumes": ["*"]}, mounting(nfs={}), mounting(hostPath={}), "volumes[0]"),
    "flex drivers": (
        {"allowedFlexVolumes": [{"driver": "a"}]},
        mounting(flexVolume={"driver": "a"}),
        mounting(flexVolume={"driver": "b"}),
        "volumes[0].driver",
    ),
    "the token is a volume": ({"volumes": ["none"]}, pod(automountServiceAccountToken=False), pod(), "volumes[0]"),
    "the token passes as a secret": (
        {"volumes": ["secret"]},
        projecting(TOKEN, ROOT_CA),
        projecting(TOKEN, {"configMap": {"name": "a"}}),
        "volumes[0]",
    ),
    "a token for others does not": (
        {"volumes": ["secret"]},
        pod(),
        projecting({"serviceAccountToken": {"path": "token", "audience": "a"}}),
        "volumes[0]",
    ),
    "the token's namespace file": (
        {"volumes": ["secret"]},
        projecting(downward("metadata.namespace")),
        projecting(downward("metadata.name")),
        "volumes[0]",
    ),
    "safe sysctls": ({}, setting("kernel.shm_rmid_forced"), setting("kernel.msgmax"), "sysctls[0]"),
    "unsafe sysctls": (
        {"allowedUnsafeSysctls": ["net.*"]},
        setting("net.core.somaxconn"),
        setting("kernel.msgmax"),
        "sysctls[0]",
    ),
    "forbidden sysctls": (
        {"forbiddenSysctls": ["kernel.shm_rmid_forced"]},
        setting("net.ipv4.tcp_syncookies"),
        setting("kernel.shm_rmid_forced"),
        "sysctls[0]",
    ),
}


def refused(spec, fields, ranges=RANGES, **options):
    return [violation.path for violation in rules.violations(spec, scc(**fields), ranges, **options)]


@pytest.mark.parametrize(("flag", "spec", "path"), FLAGS)
def test_a_flag(flag, spec, path):
    assert (refused(spec, {flag: True}), refused(spec, {flag: False})) == ([], [path])


@pytest.mark.parametrize("rule", RULES)
def test_a_rule(rule):
    fields, passing, failing, path = RULES[rule]
    assert (refused(passing, fields), refused(failing, fields)) == ([], [path])


@pytest.mark.parametrize(
    ("field", "spec"),
    [
        ("allowedCapabilities", adding("SYS_ADMIN")),
        ("seccompProfiles", shared(**profile("Unconfined"))),
        ("allowedUnsafeSysctls", setting("kernel.msgmax")),
    ],
)
def test_a_star_allows_all(field, spec):
    assert not refused(spec, {field: ["*"]})
    assert refused(spec, {field: ["other"]})


def test_the_pods_own_label_and_profile_count_beside_its_containers():
    assert refused(shared(**profile("Unconfined")), {}) == ["seccompProfile", f"{MAIN}.seccompProfile"]
    found = refused(shared(seLinuxOptions={"level": "s0"}), {"seLinuxContext": MUST})
    assert found == ["seLinuxOptions.level", f"{MAIN}.seLinuxOptions.level"]
    annotations = {"container.seccomp.security.alpha.kubernetes.io/main": "unconfined"}
    assert refused(pod(), {}, pod_annotations=annotations) == [f"{MAIN}.seccompProfile"]


def test_what_depends_on_the_release():
    keepalive = setting("net.ipv4.tcp_keepalive_time")
    assert [refused(keepalive, {}, release=release) for release in ("4.15", "4.16")] == [["sysctls[0]"], []]
    assert [refused(pod(), {"volumes": ["projected"]}, release=one) for one in ("4.7", "4.8")] == [["volumes[0]"], []]


def test_a_namespace_or_an_scc_that_admission_cannot_use():
    assert refused(pod(), {}, {rules.UID_RANGE: "5000/100"}) == ["namespace"]
    assert refused(pod(), {"runAsUser": MUST}) == ["scc"]
    assert refused(shared(fsGroup=5000), {"fsGroup": MUST}, RANGES | {rules.GROUPS: "5000/1"}) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"priority": 1, "allowPrivilegedContainer": True}, {}),
        ({"allowHostPorts": True, "allowHostNetwork": True}, {"allowPrivilegedContainer": True}),
        ({"allowHostNetwork": True, "allowHostDirVolumePlugin": True}, {"allowHostPorts": True}),
        ({"allowHostDirVolumePlugin": True}, {"allowHostNetwork": True}),
        ({"volumes": ["secret", "nfs"]}, {"allowHostDirVolumePlugin": True}),
        ({"volumes": ["secret"]}, {"volumes": ["secret", "nfs"]}),
        (IN_RANGE, NON_ROOT),
        (NON_ROOT, {}),
        ({"seLinuxContext": MUST}, {}),
        ({"requiredDropCapabilities": ["ALL"]}, {"requiredDropCapabilities": ["KILL"]}),
        ({"allowedCapabilities": ["KILL"]}, {"defaultAddCapabilities": ["KILL"]}),
        ({"defaultAddCapabilities": ["KILL"]}, {"allowedCapabilities": ["*"]}),
    ],
)
def test_the_order_in_which_sccs_are_tried(first, second):
    assert chosen(pod(), [scc("a", **second), scc("z", **first)], RANGES)["metadata"]["name"] == "z"


def test_the_escalation_trap():
    strict = scc(allowPrivilegedContainer=True, allowPrivilegeEscalation=False)
    found = [len(rules.trapped(spec, strict)) for spec in (own(privileged=True), adding("CAP_SYS_ADMIN"), pod())]
    assert (found, rules.trapped(own(privileged=True), scc())) == ([1, 1, 0], [])


def test_what_an_scc_fills_in():
    fields = dict.fromkeys(("fsGroup", "supplementalGroups", "seLinuxContext"), MUST) | IN_RANGE
    fields |= {"seccompProfiles": ["*", "runtime/default"], "readOnlyRootFilesystem": True}
    fields |= {"defaultAddCapabilities": ["KILL", "CHOWN"], "requiredDropCapabilities": ["MKNOD"]}
    filled = rules.filled_in(
        own(capabilities={"drop": ["CHOWN"]}), scc(allowPrivilegeEscalation=False, **fields), RANGES
    )
    assert filled["securityContext"] == {
        "fsGroup": 6000,
        "supplementalGroups": [6000],
        "seLinuxOptions": {"level": "s0:c3,c7"},
        **profile("RuntimeDefault"),
    }
    assert filled["containers"][0]["securityContext"] == {
        "runAsUser": 5000,
        "runAsNonRoot": True,
        "capabilities": {"add": ["KILL"], "drop": ["CHOWN", "MKNOD"]},
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
    }


@pytest.mark.parametrize(
    ("spec", "fields", "expected"),
    [
        (own(runAsUser=5001), IN_RANGE, {"runAsUser": 5001, "runAsNonRoot": True}),
        (own(runAsUser=0), {}, {"runAsUser": 0}),
        (pod(), NON_ROOT, {"runAsNonRoot": True}),
        (pod(), {}, {}),
        (pod(), {"requiredDropCapabilities": ["ALL"]}, {"capabilities": {"add": [], "drop": ["ALL"]}}),
        (pod(), {"defaultAllowPrivilegeEscalation": False}, {"allowPrivilegeEscalation": False}),
        (
            own(allowPrivilegeEscalation=True),
            {"defaultAllowPrivilegeEscalation": False},
            {"allowPrivilegeEscalation": True},
        ),
        (own(privileged=True), {"defaultAllowPrivilegeEscalation": False}, {"privileged": True}),
        (pod(), {"runAsUser": MUST}, {}),
    ],
)
def test_a_containers_defaults(spec, fields, expected):
    assert rules.filled_in(spec, scc(**fields), RANGES)["containers"][0]["securityContext"] == expected


def test_the_first_named_seccomp_profile_is_the_default():
    filled = rules.filled_in(pod(), scc(seccompProfiles=["*", "localhost/a"]), RANGES)
    assert filled["securityContext"] == profile("Localhost", localhostProfile="a")


@pytest.mark.parametrize(
    ("spec", "fields", "ranges", "reason"),
    [
        (own(runAsUser=1), IN_RANGE, {}, "1 is not allowed, only 1000650000-1000659999"),
        (own(runAsUser=1), {"runAsUser": MUST | {"uid": 7}}, RANGES, "1 is not allowed, only 7"),
        (pod(), {}, RANGES | {rules.UID_RANGE: "many"}, f"its annotation {rules.UID_RANGE} is missing or malformed"),
        (pod(), {"seLinuxContext": {}}, RANGES, "seLinuxContext.type is missing"),
        (mounting(hostPath={}), {}, RANGES, "hostPath needs allowHostDirVolumePlugin"),
        (mounting(nfs={}), {"volumes": ["none"]}, RANGES, "nfs is not in volumes"),
        (
            projecting({"configMap": ROOT_CA["configMap"] | {"name": "a"}}),
            {"volumes": ["secret"]},
            RANGES,
            "projected is not in volumes",
        ),
    ],
)
def test_a_reason(spec, fields, ranges, reason):
    assert [violation.reason for violation in rules.violations(spec, scc(**fields), ranges)] == [reason]


def test_any_label_passes_where_the_scc_demands_none():
    assert not refused(labelled(type="spc_t"), {})
