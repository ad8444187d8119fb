"""Gives each finding on someone else's manifests the file and line of the value that it is about."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ..model.findings import Finding
from ..model.objects import describe, identity_of, makes_pods
from ..model.plan import Plan
from ..model.source import FieldPath, Location, fields_in, value_at
from ..model.workload import Workload
from ..ports.rewrites import location_of, rewrites_of_port
from ..ports.source_fixes import fields_of_port

_FILE_AND_LINE = re.compile(r"([^\n]+?), line (\d+)[:,]")
# For a finding that names no field: the fields that decide it, the likeliest first.
_USUAL_FIELDS = {
    "rollout": ("maxSurge", "rollingUpdate", "rollingParams", "strategy", "updateStrategy", "replicas"),
    "placement": ("nodeSelector", "nodeAffinity", "replicas", "tolerations"),
    "scc": ("hostNetwork", "hostPID", "privileged", "hostPath", "hostPort", "securityContext"),
    "pod-security": ("hostNetwork", "hostPID", "privileged", "hostPath", "hostPort", "securityContext"),
    "port-undeclared": ("hostNetwork",),
}
_WORDS_TOO = ("name", "spec", "port", "ports", "key", "value", "type", "kind", "namespace", "containers", "selector")


def with_locations(plan: Plan) -> Plan:
    brought: dict[str, list[Workload]] = {}
    for workload in plan.workloads:
        if workload.written and workload.written.source:
            brought.setdefault(workload.key, []).append(workload)

    def located(finding: Finding) -> Finding:
        concerned = [workload for key in finding.workloads for workload in brought.get(key, ())]
        # The fix names the workload that should move.
        concerned.sort(key=lambda workload: (f"of {workload.key} " not in finding.fix, workload.where != finding.where))
        location = next((found for workload in concerned for found in _locations(finding, workload)), None)
        if not location and finding.check == "input" and (named := _FILE_AND_LINE.match(finding.cause)):
            location = Location(named[1], int(named[2]))
        location = location or next(_of_other_objects(finding, plan), None)
        if location and location.packed and location.packed not in finding.fix:
            finding = replace(finding, fix=f"{finding.fix}\nIt is written at {location.packed}.")
        return replace(finding, file=location.file, line=location.line) if location else finding

    return replace(plan, findings=tuple(map(located, plan.findings)))


def _locations(finding: Finding, workload: Workload) -> Iterator[Location]:
    written, manifest = workload.written, workload.manifest
    if not (written and written.source):
        return
    for claim in workload.claims if finding.check != "rollout" else ():
        if claim.socket.port == finding.port:
            if claim.is_in_config_map:
                rewrites = rewrites_of_port(workload, claim, 65432)
                yield from filter(None, (location_of(workload, rewrite) for rewrite in rewrites))
            yield from (field.location for field in fields_of_port(workload, claim) if field.location)
    path = _offending_field(finding, manifest)
    has_port = finding.port and str(finding.port) in str(value_at(manifest, path))
    behind = written.source.value_behind(manifest, path, finding.port) if finding.port and has_port else None
    yield (behind and behind.location) or written.source.locate(manifest, path)


def _of_other_objects(finding: Finding, plan: Plan) -> Iterator[Location]:
    """Yields the place in each object that the finding names and that makes no pods, such as a Service."""
    for bundle in (one for one in plan.bundles if one.sources and one.where == finding.where):
        for obj in (obj for obj in bundle.objects if describe(obj) in finding.cause and not makes_pods(obj)):
            is_named = re.search(rf"\b{re.escape(describe(obj))}(?![\w-])", finding.cause)
            if is_named and (source := bundle.sources.get(identity_of(obj))):
                yield source.locate(obj, _offending_field(finding, obj))


def _offending_field(finding: Finding, manifest: object) -> FieldPath:
    fields = [
        (path, value)
        for path, value in fields_in(value_at(manifest, ("spec",)), ("spec",))
        if value is not False and "metadata" not in path
    ]
    if finding.port and finding.check != "rollout":
        number = re.compile(rf"(?<![\w.]){finding.port}(?!\w)")
        for path, value in fields:
            if isinstance(value, int | str) and number.search(str(value)):
                return path
    by_name = {path[-1]: path for path, _ in reversed(fields)}
    named = [word for word in re.findall(r"[a-z]\w+", finding.cause) if word not in _WORDS_TOO]
    wanted = (*(word for word in named if not word.islower()), *_USUAL_FIELDS.get(finding.check, ()), *named)
    return next((by_name[name] for name in wanted if name in by_name), ())
