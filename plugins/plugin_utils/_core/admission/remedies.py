"""Ways to get a refused pod admitted, written to be copied."""

from __future__ import annotations

import json
import shlex
from typing import Any

from ..model.fix_lines import add_edits, block, edit_of
from ..model.objects import Obj, entries, name_of, texts
from ..model.workload import Workload
from . import pods
from . import scc as rules
from .access import Access, user_name
from .constraints import matches_sysctl, rank
from .decision import REQUIRED_SCC, PodRequest, SccDecision
from .least import least_scc
from .stock import STOCK_NAMES

_REACH = ("allowPrivilegedContainer", "allowHostNetwork", "allowHostDirVolumePlugin")


def remedy(outcome: SccDecision, access: Access, workload: Workload) -> str:
    """Returns the steps that get a refused pod admitted."""
    request, name = outcome.request, outcome.scc
    if outcome.violations and outcome.violations[0].path == "namespace":
        return f"Correct the annotation {outcome.violations[0].field} of namespace {request.namespace}."
    # A stock SCC is shared with the platform, and so is one that everyone may use: neither should be widened.
    editable = name in access.planned or (name not in STOCK_NAMES and name not in outcome.grants.public)
    if not name or (outcome.violations and not editable):
        fix = _other_scc(request, access, workload)
        return f"{fix}\nThen name it in the pod's {REQUIRED_SCC} annotation." if outcome.required else fix
    scc = access.sccs[name]
    changes = widening(request, scc) if outcome.violations else {}
    if name not in access.planned:
        commands = [f"oc patch scc {name} --type=merge -p {shlex.quote(json.dumps(changes))}"] if changes else []
        commands += [] if outcome.usable else [_grant(request, name)]
        return "\n  ".join(["Run:", *commands])
    if not outcome.usable:
        changes["users"] = [*texts(scc, "users"), user_name(request.namespace, request.account)]
    if workload.brings(scc):
        edits = (edit_of(scc, "put", field, value) for field, value in changes.items())
        return f"To change SCC {name}, {add_edits(workload.where, *edits)}"
    return f"In the manifest of SCC {name}, set:\n{block(changes)}"


def widening(request: PodRequest, scc: Obj) -> Obj:
    """Returns the fields to change so that an SCC admits the pod. Nothing that it allowed is taken away."""
    least = _least(request, "")
    changes: Obj = {}
    for _ in range(2):  # lifting one refusal can uncover another: a forbidden sysctl may be unsafe too
        current = scc | changes
        for violation in [*request.refusals(current), *rules.trapped(request.pod, current)]:
            changes[violation.field] = _wider(violation.field, current, least, request)
    if "allowedCapabilities" in changes:
        allowed, dropped = changes["allowedCapabilities"], texts(scc, "requiredDropCapabilities")
        if (kept := [name for name in dropped if name not in allowed and "*" not in allowed]) != dropped:
            changes["requiredDropCapabilities"] = kept
    if changes.get("allowHostDirVolumePlugin") and "none" in texts(scc | changes, "volumes"):
        changes["volumes"] = ["hostPath"]
    return changes


def _wider(field: str, scc: Obj, least: Obj, request: PodRequest) -> Any:
    if field in ("runAsUser", "seLinuxContext", "fsGroup", "supplementalGroups"):
        return {"type": "RunAsAny"}
    if field == "userNamespaceLevel":
        return "AllowHostLevel"
    if field == "forbiddenSysctls":
        names = [name for _, name in pods.sysctls(request.pod)]
        return [pattern for pattern in texts(scc, field) if not any(matches_sysctl(pattern, name) for name in names)]
    if field == "allowedFlexVolumes":
        return entries(scc, field) + [driver for driver in least[field] if driver not in entries(scc, field)]
    if isinstance(least.get(field), list):
        return [item for item in dict.fromkeys(texts(scc, field) + least[field]) if item != "none"]
    return field != "readOnlyRootFilesystem"


def _least(request: PodRequest, name: str) -> Obj:
    return least_scc(request.pod, name, pod_annotations=request.annotations, release=request.release)


def _grant(request: PodRequest, name: str) -> str:
    return f"oc adm policy add-scc-to-user {name} -z {request.account} -n {request.namespace}"


def _other_scc(request: PodRequest, access: Access, workload: Workload) -> str:
    least = _least(request, f"{request.namespace}-{workload.name}")
    # The server fills in what is left out. Only escalation defaults to true.
    brief = {field: value for field, value in least.items() if value or field == "allowPrivilegeEscalation"}
    brief["users"] = [user_name(request.namespace, request.account)]
    fix = f"an SCC that allows only what the pod needs, {_how_to_add(brief, workload)}"
    grant = ""
    for scc in sorted(
        (access.sccs[name] for name in STOCK_NAMES if name in access.sccs), key=lambda one: rank(one)[1:]
    ):
        reaches_further = any(scc.get(flag) is True and not least[flag] for flag in _REACH)
        if not request.refusals(scc) and not rules.trapped(request.pod, scc):
            is_fair = not reaches_further or least["allowPrivilegedContainer"]
            grant = _grant(request, name_of(scc)) if is_fair else ""
            break
    fix = f"Run:\n  {grant}\nOr, for {fix}" if grant else f"For {fix}"
    if request.account == "default":
        fix += "\nOther pods share the account default, so better give this one its own."
    return fix


def _how_to_add(scc: Obj, workload: Workload) -> str:
    if workload.where and not (workload.listed_as or workload.is_router):
        return f"remove {workload.where}.scc, and berth writes one."
    if workload.listed_as and workload.managed and not workload.from_chart:
        return f"add to {workload.where}.manifests:\n{block([scc])}"
    return f"give this to `oc apply -f -`:\n{block(scc)}"
