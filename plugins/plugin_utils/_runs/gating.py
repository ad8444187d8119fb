"""`check`: judges manifests, charts and kustomize folders that someone else will deploy. It writes nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .._core.inventory.charts import read_values
from .._core.inventory.operators import Operator, objects_of, unmanaged_operator
from .._core.model.findings import Finding, Refusal, bad_input
from .._core.model.fix_lines import VARIABLES
from .._core.model.objects import KNOWN_KINDS, dig
from .._core.model.plan import Plan
from .._core.model.wording import counted, listed
from .._core.model.workload import Workload
from .._core.output.sarif import STANDARD_INPUT
from .._core.planning.planner import make_plan
from .._core.reading import limits
from .._core.reading.brought_files import Document, contents_of, documents_in, read_part
from .._core.reading.chart_files import chart_files
from .._core.reading.fields import Fields
from .._core.reading.files import FileProblem, Files, decode
from .._core.reading.helm import Chart
from .._core.reading.manifests import no_objects
from .._core.reading.unbuilt import unbuilt
from .._core.site.site import Site
from .alternatives import PLAIN, alternatives, is_between_paths
from .workspace import Workspace

_REGISTERED_AS = re.compile(r'in .* set:\n  registered_as:(?: |(?:\n    - .*)*\n    - )"?(.*?)"?$', re.M)
_PARTS_OF_OBJECTS = {"metadata", "spec", "items", "objects", "containers", "template"}
_IF_NOT_OPENSHIFT = (
    "berth assumed OpenShift. For another cluster, give --platform kubernetes or a --snapshot with nodes."
)


class Proposal(NamedTuple):
    """What is to be deployed."""

    paths: Sequence[str]  # `-` stands for standard input
    read_input: Callable[[int], bytes]
    namespace: str = ""
    release: str = ""  # Helm's name for it; by default the chart's
    values: Sequence[str] = ()
    sets: Sequence[str] = ()
    keys: Mapping[str, Any] = {}  # `binds`, `must_cover` and `registered_as`, as in an entry of the inventory


def check(workspace: Workspace, change: Proposal, read_site: Callable[[Workspace], Site] | None) -> Plan:
    """Judges manifests against a cluster or a snapshot.

    Make the workspace with `workloads=False`. `read_site` is for a live cluster, and may raise Refusal.
    """
    findings = list(workspace.wanted.findings)
    operators = tuple(_operators(change, workspace.files, findings))
    wanted = workspace.wanted._replace(operators=operators, manages_routers=False, findings=tuple(findings))
    workspace.wanted = wanted
    site = read_site(workspace) if read_site else Site(wanted)
    plan = workspace.plan(site).plan
    rivals = alternatives(plan)
    plan = replace(plan, findings=tuple(finding for finding in plan.findings if not is_between_paths(finding)))
    if rivals:
        return Plan(findings=(*(finding for finding in plan.findings if finding.stops_judging), rivals))
    own = {workload.key for workload in plan.unmanaged_workloads}
    # Nothing is installed or pruned here, so whose the objects are does not matter.
    kept = [finding for finding in plan.findings if finding.check != "ownership"]
    elsewhere = {f for f in kept if not (own & {*f.workloads} or f.unchecked or f.check in ("input", "cluster"))}
    if elsewhere:
        old = elsewhere & {*make_plan(wanted._replace(operators=()), site, {}).plan.findings}
        kept = [finding for finding in kept if finding not in old]
    if not (wanted.settings.platform or _shows_platform(site)):
        kept = [replace(one, fix=f"{_IF_NOT_OPENSHIFT}\n{one.fix}") if _is_openshifts(one) else one for one in kept]
    return replace(plan, findings=tuple(_for_the_command_line(finding, plan, change) for finding in kept))


def _shows_platform(site: Site) -> bool:
    return bool(
        site.platform != "openshift" or site.existing.platform or site.existing.all("Node") or site.stated_release
    )


def _is_openshifts(finding: Finding) -> bool:
    return finding.check == "scc" or (finding.check == "port-reserved" and "the platform reserves" in finding.cause)


def _operators(change: Proposal, files: Files, findings: list[Finding]) -> Iterator[Operator]:
    """Yields an entry for each thing to be deployed.

    Plain files make one entry, as they do for `kubectl apply`. Each chart and kustomize folder makes its own.
    """
    plain: list[Document] = []
    configuration: list[str] = []
    keys = Fields({**change.keys, "namespace": change.namespace}, "", findings)
    read = {path: contents_of(files, path) for path in change.paths}
    for path, contents in read.items():
        known, count = len(findings), 0
        for part in contents.parts:
            is_in_folder = isinstance(part, str) and part != path
            if is_in_folder and (link := files.find(str(part))).is_symlink() and not link.exists():
                fix = "If it holds manifests, fetch what it points to, as with `git submodule update --init`."
                findings.append(Finding("input", "info", "", f"{part} is a link to nothing", fix, unchecked=True))
                continue
            try:
                documents = _standard_input(change, findings) if path == "-" else read_part(files, part, "", findings)
            except Refusal as refusal:
                findings.append(refusal.finding)
                continue
            if is_in_folder:
                configuration += [str(part)] if any(_is_configuration(one.data) for one in documents) else []
                documents = [one for one in documents if _is_object(one.data)]
            if isinstance(part, str):
                plain += documents
            else:
                objects = objects_of(documents, "", findings, is_installed=False)
                yield unmanaged_operator(part.name, part.name, objects, keys)
            count += len(documents)
        if not (count or contents.charts or any(one.severity == "error" for one in findings[known:])):
            findings.append(no_objects("", STANDARD_INPUT if path == "-" else path))
    findings += _passed_over(unbuilt(files, list(read), list(read.values())), configuration)
    if plain:
        yield unmanaged_operator(PLAIN, "manifests", objects_of(plain, "", findings, is_installed=False), keys)
    charts = [chart for contents in read.values() for chart in contents.charts]
    try:
        yield from (unmanaged_operator(one.name, one.release, one, keys) for one in _charts(charts, change, files))
    except Refusal as refusal:
        findings.append(refusal.finding)


def _is_object(data: object) -> bool:
    """Tells a manifest from other YAML, such as values and pipelines. Half a header counts, and is a fault."""
    if isinstance(data, list):
        return any(map(_is_object, data))
    has_header = dig(data, "apiVersion") or (dig(data, "kind") and dig(data, "metadata"))
    return bool(has_header) and not (isinstance(dig(data, "berth"), dict) or _is_configuration(data))


def _is_configuration(data: object) -> bool:
    """Tells whether it is a program's own file that borrows the header, as a kubeconfig does."""
    if not (isinstance(data, dict) and data.get("apiVersion")):
        return False
    return str(data.get("kind")) not in KNOWN_KINDS and _PARTS_OF_OBJECTS.isdisjoint(str(key).lower() for key in data)


def _passed_over(hidden: Sequence[str], configuration: Sequence[str]) -> Iterator[Finding]:
    if hidden:
        cause = f"no kustomization that was built lists {listed(hidden, 3)}"
        fix = "Give each that is deployed as a path of its own, or list it under `resources`."
        yield Finding("port-conflict", "info", "", cause, fix, unchecked=True)
    if configuration:
        cause = f"skipped {counted(len(configuration), 'configuration file')}: {listed(configuration, 3)}"
        yield Finding("input", "info", "", cause, "If one is a manifest, give it `metadata.name`.", unchecked=True)


def _standard_input(change: Proposal, findings: list[Finding]) -> list[Document]:
    content = change.read_input(limits.MANIFEST_BYTES + 1)
    try:
        if len(content) > limits.MANIFEST_BYTES:
            raise FileProblem(f"is larger than the limit of {limits.MANIFEST_BYTES // 2**20} MiB")
        return list(documents_in(decode(content), STANDARD_INPUT, "", findings))
    except FileProblem as problem:
        raise bad_input("", f"standard input {problem}", problem.fix or "Pipe in YAML or JSON.") from None


def _charts(names: Sequence[str], change: Proposal, files: Files) -> Iterator[Chart]:
    if (change.values or change.sets or change.release) and len(names) != 1:
        found = f"{counted(len(names), 'chart')}{f': {listed(names)}' if names else ''}"
        cause = f"values and a release's name are for one chart, and the paths hold {found}"
        raise bad_input("", cause, "Check each chart in a run of its own, with its options.")
    values = [read_values(name, files, "--values") for name in change.values]
    for name in names:
        path = files.find(name)
        own = None if change.release else chart_files(path, name).get("Chart.yaml")
        release = change.release or re.sub(r"[^a-z0-9.-]", "-", str(own and own.data.get("name")).lower())[:53]
        yield Chart(path, name, release, change.namespace or "default", values, change.sets)


def _for_the_command_line(finding: Finding, plan: Plan, change: Proposal) -> Finding:
    """Rewords a finding for the command line, where a file and line stand in place of an inventory entry."""
    is_placed = finding.file and not finding.cause.startswith(finding.file)
    where = f"{finding.file}:{finding.line}" if is_placed else "" if finding.where == PLAIN else finding.where
    # The last name is the new one; those before it are options already.
    fix = _REGISTERED_AS.sub(r'run with --registered-as "\1".', finding.fix)
    fix = fix.replace(VARIABLES, "the file of --vars")
    if finding.check in ("port-conflict", "port-in-use"):
        ours = [workload for workload in plan.unmanaged_workloads if workload.key in finding.workloads]
        running = (workload for workload in plan.holders if workload.key in finding.workloads)
        if twin := next((old for old in running if any(_looks_like(old, new) for new in ours)), None):
            release = twin.pod_labels.get("app.kubernetes.io/instance")
            has_chart = not change.release and release and _chart_label(twin)
            options = f"--namespace {twin.namespace}" + (f" --name {release}" if has_chart else "")
            fix = f"If this replaces {twin.key}, say so with {options}. Otherwise:\n{fix}"
    return replace(finding, where=where, fix=fix)


def _looks_like(old: Workload, new: Workload) -> bool:
    same_chart = _chart_label(old) and _chart_label(old) == _chart_label(new)
    return old.kind == new.kind and (old.name == new.name or bool(same_chart))


def _chart_label(workload: Workload) -> str:
    """Returns the chart's name, without its version."""
    return re.sub(r"-v?\d+\.\d.*", "", str(dig(workload.manifest, "metadata", "labels", "helm.sh/chart") or ""))
