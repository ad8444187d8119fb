"""The pod-security check against the API server's own admission, by dry run."""

import json
import re
from collections import Counter

import kubernetes
from ansible_collections.berth.openshift.plugins.plugin_utils._core.admission.pod_security import violations
from ansible_collections.berth.openshift.plugins.plugin_utils._core.checks.pod_security import (
    ENFORCE,
    check_pod_security,
)

from tests.lab import wait_for
from tests.unit.admission.support import existing, namespace, random_pod, workload

PODS = 300
OLD_VERSIONS = ("v1.18", "v1.22", "v1.26", "v1.30", "v1.33")
# How the API server words each rule.
RULES = {
    "hostNamespaces": "host namespaces",
    "hostPorts": "hostPort",
    "privileged": "privileged",
    "capabilities": "(non-default|unrestricted) capabilities",
    "hostPathVolumes": "hostPath volumes",
    "restrictedVolumes": "restricted volume types",
    "sysctls": "forbidden sysctls",
    "procMount": "procMount",
    "appArmorProfile": "forbidden AppArmor profiles?",
    "seccompProfile": "(forbidden )?seccompProfile",
    "seLinuxOptions": "seLinuxOptions",
    "hostProbesAndHostLifecycle": "probe or lifecycle host",
    "runAsNonRoot": "runAsNonRoot != true",
    "runAsUser": "runAsUser=0",
    "allowPrivilegeEscalation": "allowPrivilegeEscalation != false",
}


def broken_rules(api, name, spec):
    body = {"metadata": {"name": "probe"}, "spec": spec}
    try:
        api.create_namespaced_pod(name, body, dry_run="All", field_validation="Strict", _preload_content=False).read()
    except kubernetes.client.ApiException as error:
        message = json.loads(error.body)["message"]
    else:
        return set()
    assert "violates PodSecurity" in message, message
    return {rule for rule, words in RULES.items() if re.search(rf"""(": |\), ){words} \(""", message)}


def test_seeded_pods_get_the_api_servers_verdict_for_its_reasons(control_plane):
    namespaces = {
        (level, version): namespace(
            f"psa-{level}-{version.replace('.', '-')}", {ENFORCE: level, f"{ENFORCE}-version": version}
        )
        for level in ("baseline", "restricted")
        for version in ("latest", *OLD_VERSIONS)
    }
    control_plane.apply(*namespaces.values())
    names = {policy: one["metadata"]["name"] for policy, one in namespaces.items()}

    def have_accounts():
        accounts = control_plane.get("serviceaccounts", "--all-namespaces")["items"]
        return {account["metadata"]["namespace"] for account in accounts} >= set(names.values())

    wait_for(have_accounts, "the default service accounts")
    cluster, outcomes, seen = existing(*namespaces.values()), Counter(), set()
    with control_plane.hub(), kubernetes.config.new_client_from_config(str(control_plane.kubeconfig)) as client:
        api = kubernetes.client.CoreV1Api(client)
        for seed in range(PODS):
            spec = random_pod(seed)
            for (level, version), name in names.items():
                if version not in ("latest", OLD_VERSIONS[seed % len(OLD_VERSIONS)]):
                    continue
                rules = broken_rules(api, name, spec)
                assert {one.field for one in violations({"spec": spec}, level, version)} == rules, (seed, name, spec)
                found = check_pod_security([workload(spec, namespace=name)], [], cluster, "kubernetes", None)
                assert [one.severity for one in found] == ["error"] * bool(rules)
                outcomes[level, "refused" if rules else "admitted"] += 1
                seen |= rules
    print(sorted(outcomes.items()))
    assert seen == RULES.keys()
    assert len(outcomes) == 4
    assert min(outcomes.values()) > PODS / 3
