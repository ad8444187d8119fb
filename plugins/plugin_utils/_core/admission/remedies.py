"""Ways to get a refused pod admitted, written to be copied."""

from __future__ import annotations

import json
from typing import Any

from ..model.objects import Obj, entries, name_of
from . import pods
from . import scc as rules
from .access import Access, user_name
from .constraints import matches_sysctl, rank
from .decision import REQUIRED_SCC, Request, SccDecision
from .least import least_scc
from .pods import texts
from .stock import STOCK_NAMES

_REACH = ("allowPrivilegedContainer", "allowHostNetwork", "allowHostDirVolumePlugin")


def remedy(outcome: SccDecision, access: Access, workload_name: str) -> str:
    """Returns the steps that get a refused pod admitted."""
    request, name = outcome.request, outcome.scc
    if outcome.violations and outcome.violations[0].path == "namespace":
        return f"correct the annotation {outcome.violations[0].field} of namespace {request.namespace}"
    # A stock SCC is shared with the platform, and so is one that everyone may use: neither should be widened.
    editable = name in access.planned or (name not in STOCK_NAMES and name not in outcome.grants.public)
    if not name or (outcome.violations and not editable):
        fix = _other_scc(request, access, workload_name)
        return f"{fix}; then name it in the pod's {REQUIRED_SCC} annotation" if outcome.required else fix
    steps = []
    if outcome.violations:
        changes = widening(request, access.sccs[name])
        if name in access.planned:
            fields = ", ".join(f"`{field}: {json.dumps(value)}`" for field, value in changes.items())
            steps.append(f"set {fields} in SCC {name}, in its manifest or with an edit")
        else:
            steps.append(f"run `oc patch scc {name} --type=merge -p '{json.dumps(changes)}'`")
    if not outcome.usable and name in access.planned:
        steps.append(f"add {user_name(request.namespace, request.account)} to the users of SCC {name}")
    elif not outcome.usable:
        steps.append(f"run {_grant(request, name)}")
    return ", and ".join(steps)


def widening(request: Request, scc: Obj) -> Obj:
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


def _wider(field: str, scc: Obj, least: Obj, request: Request) -> Any:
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


def _least(request: Request, name: str) -> Obj:
    return least_scc(request.pod, name, pod_annotations=request.annotations, release=request.release)


def _grant(request: Request, name: str) -> str:
    return f"`oc adm policy add-scc-to-user {name} -z {request.account} -n {request.namespace}`"


def _other_scc(request: Request, access: Access, workload_name: str) -> str:
    least = _least(request, f"{request.namespace}-{workload_name}")
    # The server fills in what is left out. Only escalation defaults to true.
    brief = {field: value for field, value in least.items() if value or field == "allowPrivilegeEscalation"}
    brief["users"] = [user_name(request.namespace, request.account)]
    fix = "add this SCC, which allows only what the pod needs, to its manifests (a generated operator gets it "
    fix += f"once its scc key is removed): `{json.dumps(brief)}`"
    for scc in sorted(
        (access.sccs[name] for name in STOCK_NAMES if name in access.sccs), key=lambda one: rank(one)[1:]
    ):
        reaches_further = any(scc.get(flag) is True and not least[flag] for flag in _REACH)
        if not request.refusals(scc) and not rules.trapped(request.pod, scc):
            is_fair = not reaches_further or least["allowPrivilegedContainer"]
            fix = f"run {_grant(request, name_of(scc))}, or {fix}" if is_fair else fix
            break
    if request.account == "default":
        fix += "; other pods share the account default, so better give this one its own"
    return fix
