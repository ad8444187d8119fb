"""Puts the outcome of SCC admission into words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.existing import Existing
from ..model.findings import Finding, Severity
from ..model.marks import bundle_of
from ..model.namespaces import SCC_KIND, since
from ..model.workload import Workload
from .access import Access
from .constraints import fault_that_breaks_admission, faults
from .decision import REQUIRED_SCC, SccDecision, required_scc
from .pods import violations_text
from .remedies import remedy
from .stock import STOCK_NAMES


def broken_sccs(
    access: Access, workloads: Sequence[Workload], judged: Sequence[Workload], release: str | None
) -> Iterator[Finding]:
    """Yields an error for each SCC that the API server would refuse, or that would break admission."""
    for name, scc in sorted(access.sccs.items()):
        planned, problems = name in access.planned, []
        if planned:
            problems = [(f"SCC {name} is invalid: {cause}", fix) for cause, fix in faults(scc)]
        if (fault := fault_that_breaks_admission(scc)) and (planned or since(release, 4, 7)):
            effect = f"admission then refuses every pod in the cluster that has no {REQUIRED_SCC} annotation"
            problems.append((f"in SCC {name}, {fault[0]}; {effect}", fault[1]))
        if not problems:
            continue
        if planned:
            concerned = [one for one in workloads if bundle_of(one.manifest) == bundle_of(scc)]
        elif not (concerned := [one for one in judged if not required_scc(one, release)]):
            continue
        where = concerned[0].where if planned and concerned else ""
        for cause, fix in problems:
            fix = f"In its manifest, {fix}." if planned else f"With `oc edit scc {name}`, {fix}."
            yield Finding("scc", "error", where, cause, fix, tuple(one.key for one in concerned))


def pod_finding(workload: Workload, outcome: SccDecision, access: Access, existing: Existing) -> Finding | None:
    """Returns the finding about one workload's admission, or None if there is nothing to say."""
    request, grants = outcome.request, outcome.grants
    who = f"service account {request.namespace}/{request.account}"
    subject = f"{workload.kind} {workload.key}"

    def finding(severity: Severity, cause: str, fix: str, unchecked: bool = False) -> Finding:
        return Finding("scc", severity, workload.where, cause, fix, (workload.key,), unchecked=unchecked)

    if missing := _missing(outcome, access, existing):
        named = f"{subject} ({who}) relies on SCC {', '.join(missing)}"
        if existing.knows(SCC_KIND) or STOCK_NAMES.issuperset(missing):
            others = ", ".join(sorted(access.sccs.keys() - access.planned))
            return finding("error", f"{named}, which does not exist", f"Create it, or use one of {others}.")
        fix = "Add the output of `oc get scc -o yaml` to berth_snapshot, or run `preflight`."
        return finding("warning", f"{named}, which berth has not seen, so its pods were not checked", fix, True)
    if outcome.admitted or any(violation.path == "scc" for violation in outcome.violations):
        return None  # a broken SCC has a finding of its own
    fields = violations_text(outcome.violations)
    if not outcome.scc:
        why = f"{who} may use no SCC"
    elif outcome.trapped:
        why = f"admission picks SCC {outcome.scc} for {who}, and tries no other: {fields}"
    elif not outcome.usable:
        role = "the pod requires" if outcome.required else "comes with it"
        why = f"{who} may not use SCC {outcome.scc}, which {role}" + (f" and refuses {fields}" if fields else "")
    elif outcome.required:
        why = f"the pod requires SCC {outcome.scc}, which {who} may use but which refuses {fields}"
    else:
        why = f"no SCC that {who} may use admits them; the nearest, {outcome.scc}, refuses {fields}"
    fix = remedy(outcome, access, workload)
    knows_grants = all(map(existing.knows, (SCC_KIND, "RoleBinding", "ClusterRoleBinding")))
    if not knows_grants and outcome.scc not in access.planned and outcome.scc not in grants.own:
        fix += "\nIf the account has a grant already, add the cluster's SCCs and RBAC to berth_snapshot."
    if workload.kind == "Pod" and not outcome.trapped:
        # No controller creates a bare pod, so the SCCs of whoever applies it count too.
        return finding("warning", f"{subject} depends on the SCCs of whoever creates it: {why}", fix)
    return finding("error", f"{subject} would get no pods: {why}", fix)


def _missing(outcome: SccDecision, access: Access, existing: Existing) -> list[str]:
    """Returns the SCCs that the workload counts on and that berth cannot find."""
    grants = outcome.grants
    if outcome.required:
        return [] if outcome.required in access.sccs else [outcome.required]
    names = {name for name in grants.planned if name not in access.sccs}
    if outcome.admitted:  # charts grant several SCCs, to suit several releases
        return [] if outcome.scc in grants.own else sorted(names - STOCK_NAMES)
    if existing.knows(SCC_KIND):
        return [] if outcome.scc in grants.own else sorted(names)
    unseen = {name for name in grants.own | grants.public if name not in access.sccs} - STOCK_NAMES
    return sorted(unseen or (() if outcome.scc in grants.own else names))
