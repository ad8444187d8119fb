"""`pod-security`: pods that their namespace's Pod Security level would refuse.

The check reads the namespace's `pod-security.kubernetes.io/enforce` and `enforce-version` labels, and applies the rules
of Kubernetes 1.34 or of the version named. On OpenShift it judges the pod after the SCC has filled it in, so a bare pod
meets `restricted` under `restricted-v2` and not under `anyuid`.

A refusal is an error whose fix gives the lowest level that admits the pod. It is a warning where OpenShift's label
syncer will relabel the namespace, and where only the default of 4.23 and later would refuse the pod. berth cannot see
the API server's own admission configuration. It warns by the defaults of Talos (`baseline`) and of RKE2's CIS profile
(`restricted`), unless a host-network pod in that namespace shows that they were changed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..admission import pod_security, pods
from ..admission.decision import Admission
from ..model.distribution import Distribution, distribution_of
from ..model.existing import Existing
from ..model.findings import Finding, Severity, Skipped
from ..model.fix_lines import add_edits, block, edit_of
from ..model.namespaces import Namespace, Namespaces, since
from ..model.objects import Obj, dig, entries, in_host_network, mapping, namespace_of, new_object, pod_template
from ..model.release import parse_release
from ..model.wording import listed
from ..model.workload import Workload
from ..placement.versions import remade
from .check_input import CheckInput, Results

ENFORCE = "pod-security.kubernetes.io/enforce"
_SYNC = "security.openshift.io/scc.podSecurityLabelSync"
_SYNCER = "pod-security-admission-label-synchronization-controller"
_EXEMPT_ON_RKE2 = ("kube-system", "cis-operator-system", "compliance-operator-system", "tigera-operator")


def run(given: CheckInput) -> Results:
    plan, existing, workloads = given.plan, given.site.existing, given.workloads
    if given.run == "audit":
        workloads = remade(workloads)
        if unknown := sorted({one.namespace for one in workloads if not existing.get("Namespace", "", one.namespace)}):
            yield Skipped("pod-security", f"the Namespace objects of {listed(unknown)} are unknown")
        workloads = [workload for workload in workloads if workload.namespace not in unknown]
    yield from check_pod_security(workloads, given.admission_objects, existing, plan.platform, plan.release)


def check_pod_security(
    workloads: Sequence[Workload], objects: Sequence[Obj], existing: Existing, platform: str, release: str | None
) -> Iterator[Finding]:
    openshift = platform == "openshift"
    version = parse_release(release) if openshift else None
    if version and version < (4, 10):
        return
    # From 4.23 a namespace with no label enforces restricted, unless a feature gate says otherwise.
    strict = bool(version and version >= (4, 23))
    namespaces = Namespaces(objects, existing)
    admission, distribution = None, distribution_of(existing.all("Node"))
    # A default is only a guess, and pods that run show it to be wrong.
    inhabited = {namespace_of(pod) for pod in existing.all("Pod") if distribution.name and in_host_network(pod)}
    refused: list[tuple[Workload, Severity, str]] = []
    # One level for each namespace, so that no fix takes back what another has allowed.
    needed: dict[str, str] = {}
    for workload in workloads:
        namespace = namespaces[workload.namespace]
        label = namespace.label(ENFORCE)
        level = label or ("restricted" if strict and _is_left_unlabelled(namespace) else "")
        level = level or ("privileged" if namespace.name in inhabited else _default_level(distribution, namespace.name))
        if level == "privileged" or workload.kind == "IngressController":  # whose pods run in another namespace
            continue
        template = pod_template(workload.manifest)
        if openshift and not namespace.skips_sccs and dig(workload.pod, "os", "name") != "windows":
            admission = admission or Admission(objects, existing, release)
            template = template | {"spec": admission.filled_in(workload, namespace)}
        minor = pod_security.minor_of(namespace.label(f"{ENFORCE}-version"))
        # OpenShift 4.x is built on Kubernetes 1.(x + 13), and knows no later policy.
        policy = f"v1.{min(minor, version[1] + 13) if version and not since(release, 5, 0) else minor}"
        if not (found := pod_security.violations(template, level, policy)):
            continue

        if needed.get(namespace.name) != "privileged":
            needed[namespace.name] = pod_security.least_level(template, policy)
        severity: Severity = "error"
        cause = f"namespace {namespace.name} enforces Pod Security level {level}"
        if not label:
            severity, cause = "warning", f"{cause} unless the cluster's default was changed"
        elif openshift and _follows_grants(namespace, existing, strict):
            severity, cause = "warning", f"{cause} until OpenShift's label syncer catches up with its SCC grants"
        cause += f", which refuses the pods of {workload.kind} {workload.key}: {pods.violations_text(found)}"
        refused.append((workload, severity, cause))
    for workload, severity, cause in refused:
        allow = _how_to_allow(workload, namespaces[workload.namespace], needed[workload.namespace])
        yield Finding(
            "pod-security", severity, workload.where, cause, f"Change those fields, or {allow}", (workload.key,)
        )


def _how_to_allow(workload: Workload, namespace: Namespace, level: str) -> str:
    if not namespace.planned:
        return f"run:\n  kubectl label namespace {namespace.name} {ENFORCE}={level} --overwrite"
    if workload.brings(manifest := new_object("v1", "Namespace", namespace.name)):
        return add_edits(workload.where, edit_of(manifest, "update", "metadata.labels", {ENFORCE: level}))
    return f"add to the labels in the manifest of Namespace {namespace.name}:\n{block({ENFORCE: level})}"


def _default_level(distribution: Distribution, namespace: str) -> str:
    """Returns what a distribution enforces in a namespace with no label."""
    if distribution.name == "talos" and namespace != "kube-system":
        return "baseline"
    is_hardened = distribution.name == "rke2" and any(one.startswith("cis") for one in distribution.values("profile"))
    return "restricted" if is_hardened and namespace not in _EXEMPT_ON_RKE2 else "privileged"


def _is_left_unlabelled(namespace: Namespace) -> bool:
    """Tells whether nothing gives this namespace a Pod Security level.

    The platform labels its own namespaces, and the syncer labels the rest by their SCC grants.
    """
    if namespace.skips_sccs:
        return False
    sync = namespace.label(_SYNC)
    return sync == "false" or (namespace.planned and namespace.name.startswith("openshift-") and sync != "true")


def _follows_grants(namespace: Namespace, existing: Existing, strict: bool) -> bool:
    """Tells whether the syncer writes the enforce label. It leaves alone one that someone else set, unless told to."""
    sync = namespace.label(_SYNC)
    if sync == "false" or namespace.skips_sccs:
        return False
    managers = entries(existing.get("Namespace", "", namespace.name), "metadata", "managedFields")
    return (strict and sync == "true") or any(
        entry.get("manager") == _SYNCER and f"f:{ENFORCE}" in mapping(entry, "fieldsV1", "f:metadata", "f:labels")
        for entry in managers
    )
