"""`scc`: pods that no SCC would admit, and SCCs that are invalid or dangerous.

As in admission, the SCCs that the pod's account may use are sorted by priority and narrowness, and the first that
admits the pod is taken.

The fix never widens a stock SCC, or one that every account may use. It offers a grant, or a new SCC that allows only
what the pod needs.

What berth goes by:
- Which SCCs exist: The plan, then the cluster or `berth_snapshot`. Unless those hold all the oldest stock SCCs, berth
  adds the stock ones of the release. An unknown release counts as a current one.
- Who may use one: The SCC's `users` and `groups`, and RBAC `use` through a RoleBinding or ClusterRoleBinding, planned
  or existing.
- A namespace's ID ranges: Its `openshift.io/sa.scc.*` annotations. A namespace without them gets the usual ranges.

Case, and severity:
- No usable SCC admits the pod, or the one in `openshift.io/required-scc` does not: error
- The chosen SCC forbids privilege escalation, which makes a privileged container invalid: error
- A planned SCC is invalid; any SCC has `MustRunAs` without a `uid`, or half a UID range: error
- The workload relies on an SCC that does not exist: error
- The workload relies on an SCC that berth has not seen: warning: not checked
- A bare Pod that its account's SCCs refuse, as its creator's count too: warning

SCCs do not apply in `default`, `kube-system`, `kube-public`, `openshift`, `openshift-infra`, `openshift-node` or a
namespace of run level 0 or 1, nor to Windows pods. The pods of an IngressController are left to its operator.

In an audit a refusal is only a warning if the snapshot has no `cluster-admin` binding, since it must lack other grants
too.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..admission.access import Access
from ..admission.decision import Admission
from ..admission.scc_findings import broken_sccs, pod_finding
from ..model.existing import Existing
from ..model.findings import Finding, Skipped
from ..model.namespaces import SCC_KIND, Namespaces, since
from ..model.objects import Obj, account_of, dig
from ..model.wording import listed
from ..model.workload import Workload
from ..placement.versions import remade
from .check_input import CheckInput, Results

_NEEDED = (SCC_KIND, "RoleBinding", "ClusterRoleBinding")


def run(given: CheckInput) -> Results:
    if given.run == "audit":
        return _audit(given.workloads, given.site.existing, given.plan.release)
    return check_scc(given.workloads, given.admission_objects, given.site.existing, given.plan.release)


def _audit(running: Sequence[Workload], existing: Existing, release: str | None) -> Results:
    """Finds the workloads whose next pods would be refused. Only the cluster's own SCCs and grants can show that."""
    namespaces = Namespaces((), existing)
    subject = [one for one in remade(running) if not namespaces[one.namespace].skips_sccs]
    if subject and (missing := [kind for kind in _NEEDED if not existing.knows(kind)]):
        yield Skipped("scc", f"no {listed(missing)} objects are known; they come from the cluster or berth_snapshot")
        return
    access, judged = Access((), existing, release), []
    for workload in subject:
        if not existing.get("Namespace", "", workload.namespace):
            yield Skipped("scc", f"the Namespace {workload.namespace} is unknown")
        elif roles := access.unknown_roles(workload.namespace, account_of(workload.manifest)):
            yield Skipped("scc", f"{workload.key} is bound to {listed(roles)}, whose rules are unknown")
        else:
            judged.append(workload)
    # Every cluster has this binding, so a snapshot without it holds only a part of the grants.
    has_every_grant = existing.live or existing.get("ClusterRoleBinding", "", "cluster-admin")
    for finding in check_scc(judged, (), existing, release):
        if has_every_grant or " would get no pods" not in finding.cause:
            yield finding
        else:
            cause = f"{finding.cause}, unless it has a grant that the snapshot lacks"
            yield replace(finding, severity="warning", cause=cause)


def check_scc(
    workloads: Sequence[Workload], objects: Sequence[Obj], existing: Existing, release: str | None
) -> Iterator[Finding]:
    namespaces = Namespaces(objects, existing)
    judged = [
        workload
        for workload in workloads
        if workload.kind != "IngressController"  # its operator sees to its pods' admission
        and not namespaces[workload.namespace].skips_sccs
        and not (dig(workload.pod, "os", "name") == "windows" and since(release, 4, 11))
    ]
    if not judged and not any(obj.get("kind") == SCC_KIND for obj in objects):
        return
    admission = Admission(objects, existing, release)
    yield from broken_sccs(admission.access, workloads, judged, release)
    for workload in judged:
        outcome = admission.judge(workload, namespaces[workload.namespace])
        if finding := pod_finding(workload, outcome, admission.access, existing):
            yield finding
