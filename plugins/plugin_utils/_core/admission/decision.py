"""Works out what SCC admission will do with a workload's pods."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..admission import scc as rules
from ..model.existing import Existing
from ..model.marks import bundle_of
from ..model.namespaces import Namespace, since
from ..model.objects import Obj, account_of, dig, mapping, pod_template
from ..model.workload import Workload
from .access import Access, Grants
from .constraints import rank
from .pods import Violation
from .stock import stock_sccs

REQUIRED_SCC = "openshift.io/required-scc"


class PodRequest(NamedTuple):
    """A pod that asks for admission, with all that admission goes by."""

    pod: Obj
    annotations: Obj
    namespace: str
    ranges: Obj  # the namespace's annotations
    account: str
    release: str | None

    def refusals(self, scc: Obj) -> list[Violation]:
        """Returns the reasons for which this SCC refuses the pod."""
        return rules.violations(self.pod, scc, self.ranges, self.annotations, release=self.release)


class SccDecision(NamedTuple):
    """What SCC admission does with one pod, and why."""

    request: PodRequest
    grants: Grants
    required: str  # the only SCC that the pod accepts, if it names one
    scc: str  # the one that admission picks, else the nearest; empty when there is none to try
    usable: bool  # whether the account may use it
    violations: list[Violation]
    trapped: bool = False  # it is picked, and what it fills in makes the pod invalid

    @property
    def admitted(self) -> bool:
        return self.usable and not self.violations


class Admission:
    """Predicts SCC admission for the workloads of one plan."""

    def __init__(self, objects: Sequence[Obj], existing: Existing, release: str | None) -> None:
        self.access = Access(objects, existing, release)
        self._release = release
        self._ranks = {name: rank(scc) for name, scc in self.access.sccs.items()}
        self._picked: dict[tuple[str, str, frozenset[str]], str] = {}
        self._shipped: dict[str, list[str]] = {}
        for name in sorted(self.access.planned):
            self._shipped.setdefault(bundle_of(self.access.sccs[name]), []).append(name)

    def judge(self, workload: Workload, namespace: Namespace) -> SccDecision:
        """Returns the SCC that admission picks for the workload's pods, or the nearest one with why it refuses."""
        request, sccs = self._request(workload, namespace), self.access.sccs
        grants = self.access.grants(request.namespace, request.account)
        required = required_scc(workload, self._release)
        usable = grants.own | grants.public
        alike = rules.deciding_fields(request.pod, request.ranges, request.annotations), required, frozenset(usable)
        if alike in self._picked:
            return SccDecision(request, grants, required, self._picked[alike], True, [])
        candidates = [name for name in ([required] if required else usable) if name in sccs]
        refused: dict[str, list[Violation]] = {}
        for name in sorted(candidates, key=self._ranks.__getitem__):
            refused[name] = request.refusals(sccs[name])
            if not refused[name] and name in usable:
                if not (trap := rules.trapped(request.pod, sccs[name])):
                    self._picked[alike] = name
                return SccDecision(request, grants, required, name, True, trap, bool(trap))

        shipped = self._shipped.get(bundle_of(workload.manifest), [])
        if not required and not grants.own.intersection(refused):  # its author may have forgotten the grant
            refused |= {name: request.refusals(sccs[name]) for name in shipped}

        def distance(name: str) -> tuple[object, ...]:
            fields = {violation.field for violation in refused[name]}
            # Nobody who did not ask for a user namespace is served by the SCC that demands one.
            return name not in shipped, name not in grants.own, "userNamespaceLevel" in fields, len(fields)

        nearest = min(refused, key=distance, default="")
        return SccDecision(request, grants, required, nearest, nearest in usable, refused.get(nearest, []))

    def filled_in(self, workload: Workload, namespace: Namespace) -> Obj:
        """Returns the pod after SCC admission.

        A refused one is filled in by the nearest SCC, as it would be once fixed.
        """
        outcome = self.judge(workload, namespace)
        request, sccs = outcome.request, self.access.sccs
        # Where the SCC is unknown, the strictest defaults leave only what the pod itself asks for.
        scc = sccs.get(outcome.scc) or stock_sccs(None)["restricted-v2"]
        return rules.filled_in(request.pod, scc, request.ranges, request.annotations)

    def _request(self, workload: Workload, namespace: Namespace) -> PodRequest:
        pod = workload.pod
        account = account_of(workload.manifest)
        if pod.get("automountServiceAccountToken") is None and not self.access.mounts_token(namespace.name, account):
            pod = pod | {"automountServiceAccountToken": False}
        annotations = mapping(pod_template(workload.manifest), "metadata", "annotations")
        # OpenShift allocates all the ranges to a namespace that has no UID range, and none to one that has.
        ranges = namespace.annotations if rules.UID_RANGE in namespace.annotations else {}
        return PodRequest(pod, annotations, namespace.name, ranges, account, self._release)


def required_scc(workload: Workload, release: str | None) -> str:
    """Returns the SCC that the pods demand by annotation, on releases that honour it; else empty text."""
    name = dig(pod_template(workload.manifest), "metadata", "annotations", REQUIRED_SCC)
    return str(name) if name and since(release, 4, 14) else ""
