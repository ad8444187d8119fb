"""One SCC or Pod Security level against one pod, rule by rule."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission import constraints, pod_security
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.least import least_scc
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.scc import (
    MCS,
    UID_RANGE,
    deciding_fields,
    violations,
)
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.stock import stock_sccs

from tests.unit.admission.support import chosen, pod, random_pod, scc

RANGES = {UID_RANGE: "1000/100", MCS: "s0:c2,c1"}
OWN = {"type": "MustRunAs"}
MAIN = "containers[0]"


def shared(**context):
    return pod(securityContext=context)


def volume(**source):
    return pod(volumes=[{"name": "data", **source}], automountServiceAccountToken=False)


# The SCC's fields, a pod that it admits, one that it refuses, and the failing paths.
SCC_RULES = [
    ({}, pod(hostPID=False), pod(hostPID=True), "hostPID"),
    (
        {"allowHostNetwork": True},
        pod(hostNetwork=True),
        pod(None, [{"containerPort": 80}], hostNetwork=True),
        f"{MAIN}.hostPort",
    ),
    ({}, pod({"privileged": False}), pod({"privileged": True}), f"{MAIN}.privileged"),
    ({"runAsUser": {"type": "MustRunAsRange"}}, shared(runAsUser=1099), shared(runAsUser=1100), f"{MAIN}.runAsUser"),
    (
        {"runAsUser": OWN | {"uid": 7}},
        pod({"runAsUser": 7}, securityContext={"runAsUser": 0}),
        pod({"runAsUser": 8}),
        f"{MAIN}.runAsUser",
    ),
    (
        {"runAsUser": {"type": "MustRunAsNonRoot"}},
        pod(),
        pod({"runAsUser": 5, "runAsNonRoot": False}),
        f"{MAIN}.runAsNonRoot",
    ),
    ({"fsGroup": OWN}, shared(fsGroup=1000), shared(fsGroup=1001), "fsGroup"),
    (
        {"supplementalGroups": OWN},
        shared(supplementalGroups=[1001]),
        shared(supplementalGroups=[]),
        "supplementalGroups",
    ),
    (
        {"seLinuxContext": OWN},
        pod({"seLinuxOptions": {"level": "s0:c1,c2"}}),
        pod({"seLinuxOptions": {}}),
        f"{MAIN}.seLinuxOptions.level",
    ),
    ({}, pod(), shared(seccompProfile={"type": "RuntimeDefault"}), f"seccompProfile {MAIN}.seccompProfile"),
    (
        {"allowedCapabilities": ["ALL", "KILL"]},
        pod({"capabilities": {"add": ["KILL"]}}),
        pod({"capabilities": {"add": ["CAP_KILL"]}}),
        f"{MAIN}.capabilities.add",
    ),
    (
        {"allowPrivilegeEscalation": False},
        pod(),
        pod({"allowPrivilegeEscalation": True}),
        f"{MAIN}.allowPrivilegeEscalation",
    ),
    ({"readOnlyRootFilesystem": True}, pod(), pod({"readOnlyRootFilesystem": False}), f"{MAIN}.readOnlyRootFilesystem"),
    ({"userNamespaceLevel": "RequirePodLevel"}, pod(hostUsers=False), pod(), "hostUsers"),
    ({"volumes": ["*"]}, volume(nfs={}), volume(hostPath={"path": "/"}), "volumes[0]"),
    ({"volumes": ["cephFS"]}, volume(cephfs={}), volume(), "volumes[0]"),
    ({"volumes": ["none"]}, pod(automountServiceAccountToken=False), pod(), "volumes[0]"),
    ({"volumes": ["secret"]}, pod(), volume(projected={"sources": [{"secret": {"name": "a"}}]}), "volumes[0]"),
    (
        {"allowedFlexVolumes": [{"driver": "a"}]},
        volume(flexVolume={"driver": "a"}),
        volume(flexVolume={"driver": "b"}),
        "volumes[0].driver",
    ),
    (
        {"allowedUnsafeSysctls": ["net.*"]},
        shared(sysctls=[{"name": "net.core.a"}]),
        shared(sysctls=[{"name": "kernel.a"}]),
        "sysctls[0]",
    ),
    ({"forbiddenSysctls": ["kernel.*"]}, pod(), shared(sysctls=[{"name": "kernel.shm_rmid_forced"}]), "sysctls[0]"),
]


@pytest.mark.parametrize(("fields", "admitted", "refused", "paths"), SCC_RULES)
def test_scc_rule(fields, admitted, refused, paths):
    assert violations(admitted, scc(**fields), RANGES) == []
    assert [found.path for found in violations(refused, scc(**fields), RANGES)] == paths.split()


def test_priority_beats_narrowness_and_narrowness_beats_the_name():
    stock = stock_sccs(None)
    assert chosen(pod(), stock.values(), None) is stock["anyuid"]
    del stock["anyuid"]
    assert chosen(pod(), stock.values(), None) is stock["restricted-v2"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"priority": -1}, "priority is negative"),
        ({"runAsUser": {}}, "runAsUser.type is missing"),
        ({"allowHostPorts": "true"}, "allowHostPorts is 'true'"),
        ({"volumes": ["none", "secret"]}, "volumes has none beside other types"),
        ({"fsGroup": OWN | {"ranges": [{"min": 5, "max": 4}]}}, "fsGroup has the range 5 to 4"),
        ({"allowedCapabilities": ["KILL"], "requiredDropCapabilities": ["KILL"]}, "KILL is both granted and dropped"),
    ],
)
def test_invalid_scc(fields, cause):
    assert [found for found, _ in constraints.faults(scc(**fields))] == [cause]


def test_pods_of_one_essence_get_one_verdict():
    sccs, verdicts = stock_sccs(None).values(), {}
    for spec in map(random_pod, range(600)):
        verdict = [bool(violations(spec, one, None)) for one in sccs]
        assert verdicts.setdefault(deciding_fields(spec, {}, {}), verdict) == verdict, spec
    assert 100 < len(verdicts) < 550


def locked(**context):
    strict = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}, "runAsNonRoot": True}
    return pod(strict | {"seccompProfile": {"type": "RuntimeDefault"}} | context)


@pytest.mark.parametrize(
    ("spec", "version", "level"),
    [
        (locked(), "latest", "restricted"),
        (pod(), "latest", "baseline"),
        (locked(runAsUser=0), "v1.22", "restricted"),
        (locked(runAsUser=0), "v1.23", "baseline"),
        (locked(capabilities={"drop": ["ALL"], "add": ["CHOWN"]}), "latest", "baseline"),
        (locked(capabilities={"drop": ["ALL"], "add": ["NET_RAW"]}), "latest", "privileged"),
        (locked(seLinuxOptions={"type": "container_engine_t"}), "v1.30", "privileged"),
        (locked(seLinuxOptions={"type": "container_engine_t"}), "v1.31", "restricted"),
        (locked() | {"volumes": [{"name": "a", "nfs": {}}]}, "latest", "baseline"),
        (locked() | {"hostNetwork": True}, "latest", "privileged"),
    ],
)
def test_least_level(spec, version, level):
    assert pod_security.least_level({"spec": spec}, version) == level


def spoiled(value, junk):
    """The value with junk in each place in turn."""
    yield junk
    if isinstance(value, dict):
        yield from (value | {key: other} for key, item in value.items() for other in spoiled(item, junk))
    elif isinstance(value, list):
        yield from (
            [*value[:at], new, *value[at + 1 :]] for at, item in enumerate(value) for new in spoiled(item, junk)
        )


@pytest.mark.parametrize("junk", [None, "text", 7, True, [[]], {"a": {}}])
def test_any_type_in_any_place_gets_a_verdict(junk):
    for fields, _, refused, _ in SCC_RULES:
        for spec in list(spoiled(refused, junk))[1:]:
            assert violations(spec, least_scc(spec, "least"), None) == [], spec
            assert pod_security.least_level({"spec": spec}) in pod_security.LEVELS
        for broken in list(spoiled(scc(**fields), junk))[1:]:
            found = [*violations(refused, broken, RANGES), *constraints.faults(broken)]
            assert all(isinstance(one[0], str) for one in found)
