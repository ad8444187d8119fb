"""What the filters compute. They read no lock file and write nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .._core.admission.least import least_scc as narrowest
from .._core.admission.scc import violations
from .._core.checks.pod_spec import check_pod_spec
from .._core.checks.table import WAIVABLE
from .._core.edits.edit import read_edits
from .._core.edits.sequence import apply_edits as run_edits
from .._core.inventory.operators import BROUGHT_KEYS, GENERATED_KEYS
from .._core.inventory.shards import SHARD_ALIASES, SHARD_KEYS
from .._core.inventory.variables import as_variables
from .._core.inventory.wanted import Given, read_inventory
from .._core.model.findings import Finding
from .._core.model.objects import Obj, dig, identity_of, pod_template
from .._core.model.plan import Plan
from .._core.model.router import DEFAULTS
from .._core.model.workload import Workload
from .._core.output.plan_json import claim_data
from .._core.planning.planner import make_plan
from .._core.ports.lock import PortLock, lock_from
from .._core.reading import values
from .._core.reading.fields import Fields
from .._core.reading.files import Files, parse_documents
from .._core.reading.manifests import objects_in
from .._core.reading.values import Unusable
from .._core.site.site import Site

_OPERATOR_KEYS = {*GENERATED_KEYS, *BROUGHT_KEYS, "binds", "must_cover", "registered_as"} - {
    *SHARD_KEYS,
    *SHARD_ALIASES,
}


class Faults(Exception):
    """The input of a filter has errors."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        super().__init__("\n".join(f"{finding.message}. {finding.fix}" for finding in findings))


def apply_edits(obj: Any, edits: Any) -> Any:
    given = Fields({"edits": edits}, "", [])
    is_list = isinstance(obj, list)
    edited = run_edits(obj if is_list else [values.dictionary(obj)], read_edits(given, "edits"))
    _require_no_fault([*given.findings, *edited.findings])
    return edited.objects if is_list else edited.objects[0]


def router_shards(routers: Any, **options: Any) -> list[Obj]:
    return _plan({**options, "routers": routers}, renders=True).objects


def operator_workloads(operators: Any, **options: Any) -> list[Obj]:
    return _plan({"routers": [], **options, "operators": operators}, renders=True).objects


def assign_ports(workloads: Any, **options: Any) -> dict[str, dict[str, int]]:
    entries = [values.dictionary(entry) for entry in _documents(workloads)]
    manifests = [entry for entry in entries if "apiVersion" in entry]
    operators = [entry for entry in entries if "apiVersion" not in entry and _is_operator(entry)]
    routers = [entry for entry in entries if "apiVersion" not in entry and not _is_operator(entry)]
    plan = _plan({**options, "routers": routers, "operators": operators + _as_entries(manifests)})
    return {w.key: {c.name or str(c.socket): c.socket.port for c in w.claims} for w in plan.workloads}


def host_ports(manifests: Any, **options: Any) -> list[Obj]:
    plan = _plan({**options, "routers": [], "operators": _as_entries(manifests)})
    return [{**_holder(workload), **claim_data(claim)} for workload in plan.workloads for claim in workload.claims]


def port_conflicts(manifests: Any, **options: Any) -> list[Obj]:
    plan = _plan({**options, "routers": [], "operators": _as_entries(manifests)})
    return [finding.as_data() for finding in plan.findings if finding.check == "port-conflict"]


def scc_violations(pod: Any, scc: Any, namespace_annotations: Any = None, pod_annotations: Any = None) -> list[str]:
    spec, annotations = _pod_parts(pod, pod_annotations)
    ranges = values.dictionary(namespace_annotations or {})
    return [str(reason) for reason in violations(spec, values.dictionary(scc), ranges, annotations)]


def least_scc(pod: Any, name: Any, namespace_annotations: Any = None, pod_annotations: Any = None) -> Obj:
    spec, annotations = _pod_parts(pod, pod_annotations)
    ranges = values.dictionary(namespace_annotations) if namespace_annotations else None
    return narrowest(spec, values.dns_name(name), ranges, pod_annotations=annotations)


def _plan(options: Mapping[str, Any], *, renders: bool = False) -> Plan:
    lock = lock_from(options["lock"], "lock") if options.get("lock") else PortLock()
    variables = as_variables({name: value for name, value in options.items() if name != "lock"})
    wanted = read_inventory(Given(variables, files=Files()), WAIVABLE)
    plan = make_plan(wanted, Site(wanted), lock.ports).plan
    # Conflicts are for the checks to report. These faults would make the result itself wrong.
    faults = [f for f in plan.findings if f.check in ("input", "edit") or _is_unassigned(f)]
    # A pod that the API server would refuse still has its ports.
    beside_the_point = set() if renders else set(check_pod_spec(plan.workloads))
    _require_no_fault(fault for fault in faults if fault not in beside_the_point)
    return plan


def _is_unassigned(finding: Finding) -> bool:
    return finding.check == "port-conflict" and finding.port is None


def _require_no_fault(findings: Iterable[Finding]) -> None:
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise Faults(errors)


def _is_operator(entry: Obj) -> bool:
    ports = entry.get("ports")
    named = isinstance(ports, dict) and any(
        not key.isdecimal() and key.replace("_", "-") not in DEFAULTS for key in map(str, ports)
    )
    return bool(_OPERATOR_KEYS & entry.keys()) or named or ("image" in entry and "router" not in str(entry["image"]))


def _documents(given: Any) -> list[Any]:
    """Returns the documents in data, in text such as `helm template` prints, or in a list of either."""
    if isinstance(given, list):
        return [document for item in given for document in _documents(item)]
    if not isinstance(given, str):
        return [] if given is None else [given]
    # Jinja prints data as a Python literal, which YAML would misread.
    is_literal = given.lstrip().startswith(("[", "{")) and "\n---" not in given
    found = (
        [values.structure(given)] if is_literal else [data for _, data in parse_documents(given, "the text", "", [])]
    )
    return [item for data in found for item in (data if isinstance(data, list) else [data]) if item is not None]


def _as_entries(manifests: Any) -> list[Obj]:
    """Wraps manifests as one brought operator. Of an object that is there twice, the later counts, as in kubectl."""
    objects = {
        identity_of(obj): obj
        for position, document in enumerate(map(values.dictionary, _documents(manifests)))
        for obj in objects_in(document, f"manifests[{position}]", "")
    }
    return [{"name": "manifests", "manifests": list(objects.values())}] if objects else []


def _holder(workload: Workload) -> Obj:
    return {"workload": workload.key, "kind": workload.kind}


def _pod_parts(pod: Any, annotations: Any) -> tuple[Obj, Obj]:
    """Returns the pod spec and the annotations of a pod spec, a pod, or an object that makes pods."""
    given = values.dictionary(pod)
    template = pod_template(given) if "kind" in given else given if "spec" in given else {"spec": given}
    if not isinstance(template.get("spec"), dict) or "containers" not in template["spec"]:
        raise Unusable("the input has no containers", "Pass a pod spec, a Pod or a workload.")
    return template["spec"], values.dictionary(annotations or dig(template, "metadata", "annotations") or {})
