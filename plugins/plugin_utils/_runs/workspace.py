"""The files that one run leaves for the next: manifests, lock and reports."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .._core.checks.table import WAIVABLE
from .._core.inventory.shards import Shard
from .._core.inventory.wanted import Given, read_inventory
from .._core.model.findings import Finding, Refusal, bad_input
from .._core.model.objects import Obj
from .._core.model.plan import Plan
from .._core.output import node_config
from .._core.output.folder import Folder
from .._core.output.junit import findings_xml
from .._core.output.manifests import manifest_files, manifest_path
from .._core.output.plan_json import plan_json, read_plan_json, stored_data
from .._core.output.ports_csv import ports_csv
from .._core.output.report import origin_of, report_html
from .._core.output.yaml_writer import dump_documents
from .._core.planning.gate import with_findings
from .._core.planning.planner import Planned, make_plan
from .._core.ports.lock import Entry, Lock, parse_lock
from .._core.reading import limits
from .._core.reading.files import FileProblem
from .._core.render.destination_ca import VARIABLE as DESTINATION_CA
from .._core.site.site import Site

_LOCK_HEADER = "# The ports that berth assigned. Commit this file, and they stay.\n"


class Workspace:
    def __init__(self, given: Given, sources: Sequence[Path], check_mode: bool, *, workloads: bool = True) -> None:
        wanted = read_inventory(given, WAIVABLE, workloads=workloads)
        self.settings, self.files, self.check_mode = wanted.settings, given.files, check_mode
        self.folder = Folder(Path(os.path.expanduser(self.settings.output_dir)), check_mode)
        named = self.settings.port_lock
        self._lock_path = given.files.find(named) if named else self.folder.path / "ports.lock.yml"
        # Inventories that share an output folder must not take each other's workloads for their own.
        self._inventory = ",".join(sorted(os.path.relpath(path, self._lock_path.parent) for path in sources)) or "."
        self._sources = sources
        self._lock = Lock()
        self.previous: Obj | None = None
        self._may_report = False
        findings = list(wanted.findings)
        try:
            self.previous = read_plan_json(self.folder.read("plan.json"), str(self.folder.path / "plan.json"))
            self._may_report = True
            self._lock = self._read_lock() if workloads else Lock()
        except Refusal as refusal:
            findings.append(refusal.finding)
        self.wanted = wanted._replace(findings=tuple(findings), shards=tuple(map(self._as_last_planned, wanted.shards)))

    def plan(self, site: Site) -> Planned:
        return make_plan(self.wanted, site, self.locked.ports, self.locked.id)

    @property
    def locked(self) -> Entry:
        """This inventory's part of the lock."""
        return self._lock.entry(self._inventory)

    def save(self, planned: Planned, *, installing: bool = False) -> tuple[Plan, bool]:
        """Replaces the manifests and the lock, unless the plan has errors. Says whether they changed."""
        plan = planned.plan
        if plan.failed:
            return plan, False
        entry = self.locked._replace(ports={key: ports for key, ports in planned.assigned.items() if ports})
        if installing:
            entry = entry._replace(id=plan.inventory_id)
        lock = self._lock.with_entry(self._inventory, entry)
        # A lock that says the same stays as its owner saved it.
        is_current = self._lock.says(self._inventory, entry) and self._lock_path.is_file()
        others = {} if is_current else {self._lock_path: _LOCK_HEADER + dump_documents([lock.as_data()])}
        try:
            return plan, self.folder.replace_manifests(manifest_files(plan), others)
        except Refusal as refusal:
            return self.with_findings(plan, refusal.finding), False

    def report(self, plan: Plan, extra: dict[str, str] | None = None) -> Plan:
        if self.check_mode or not self._may_report:
            return plan
        stored = plan_json(stored_data(plan))
        files = {
            "plan.json": stored,
            "report.html": report_html(plan, self.previous, origin_of(self._sources, plan, stored)),
            "ports.csv": ports_csv(plan),
            "findings.xml": findings_xml(plan),
        }
        try:
            self.folder.write(files | (extra or {}))
            if plan.pools and node_config.is_whole(plan):
                self.folder.replace_files(node_config.node_config_files(plan), node_config.possible_files(plan))
        except Refusal as refusal:
            is_known = any(finding.where == refusal.finding.where for finding in plan.findings)
            return plan if is_known else self.with_findings(plan, refusal.finding)
        return plan

    def with_findings(self, plan: Plan, *findings: Finding) -> Plan:
        """Adds what this run did, or could not do, after planning."""
        known = {replace(finding, from_run=False) for finding in plan.findings}
        return with_findings(plan, (replace(f, from_run=True) for f in findings if f not in known), self.wanted)

    def _as_last_planned(self, shard: Shard) -> Shard:
        """Where others apply the manifests, the last ones are all that tells how a shard runs."""
        manifest = self.folder.read(manifest_path(f"router/{shard.namespace}/{shard.name}"))
        return shard._replace(planned_unverified=bool(manifest) and DESTINATION_CA not in manifest)

    def _read_lock(self) -> Lock:
        path = self._lock_path
        if not os.path.exists(path):
            return Lock()
        try:
            lock = parse_lock(self.files.text(path, limits.MANIFEST_BYTES), str(path))
        except FileProblem as problem:
            raise bad_input("berth_port_lock", f"{path} {problem}", "Point it at the lock file.") from None
        # An entry whose files are gone was this inventory's, before it was renamed or moved.
        gone = [key for key in lock.entries if key and not all((path.parent / p).exists() for p in key.split(","))]
        return lock.renamed(gone[0], self._inventory) if len(gone) == 1 else lock
