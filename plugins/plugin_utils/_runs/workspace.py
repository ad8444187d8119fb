"""The files that one run leaves for the next: manifests, lock and reports."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path

from .._core.balancer.routers import routers_of
from .._core.checks.table import WAIVABLE
from .._core.inventory.shards import Shard
from .._core.inventory.variables import is_near_miss
from .._core.inventory.wanted import Given, Wanted, read_inventory
from .._core.lifecycle.installations import place_of
from .._core.model.findings import Finding, Refusal, bad_input
from .._core.model.frontends import HeldFrontends
from .._core.model.objects import Obj
from .._core.model.plan import Plan
from .._core.model.record import Origin, Record
from .._core.model.wording import listed
from .._core.output import node_config
from .._core.output.fix_styles import in_the_users_style
from .._core.output.folder import Folder
from .._core.output.load_balancer import frontends_in
from .._core.output.manifests import LOAD_BALANCER, balancer_file, manifest_files, manifest_path
from .._core.output.plan_json import read_plan_json
from .._core.output.yaml_writer import dump_documents
from .._core.planning.frontends import are_own_ports, with_frontends
from .._core.planning.gate import with_findings
from .._core.planning.planner import Planned, make_plan
from .._core.ports.binding import is_same, require_own_cluster, with_binding
from .._core.ports.lock import Binding, LockEntry, PortLock, parse_lock
from .._core.reading import limits
from .._core.reading.files import FileProblem
from .._core.render.destination_ca import VARIABLE as DESTINATION_CA
from .._core.render.destination_ca import choices_to_lock
from .._core.site.site import Site
from . import outputs

_LOCK_HEADER = "# The ports that berth assigned. Commit this file, and they stay.\n"
_QUALIFIER = " | "


class Workspace:
    """One run's inventory, with its output folder and its lock."""

    def __init__(self, given: Given, sources: Sequence[Path], check_mode: bool, *, workloads: bool = True) -> None:
        wanted = read_inventory(given, WAIVABLE, workloads=workloads)
        findings = list(wanted.findings)
        # A misspelt variable can make workloads look as if they had left the inventory.
        self.misspelt = sorted(filter(is_near_miss, given.variables))
        if self.misspelt and wanted.settings.prune:
            wanted = wanted._replace(settings=replace(wanted.settings, prune=False))
            findings.append(_not_pruned(self.misspelt))
        self.settings, self.files, self.check_mode = wanted.settings, given.files, check_mode
        self.variables, self._written_in = given.variables, given.written_in
        self.announce: Callable[[str], None] | None = None  # is told which cluster the run is about to contact
        self.folder = Folder(Path(os.path.expanduser(self.settings.output_dir)), check_mode)
        named = self.settings.port_lock
        self._lock_path = given.files.find(named) if named else self.folder.path / outputs.LOCK
        self._inventory = _lock_key(given, sources, self._lock_path.parent)
        name = " ".join(filter(None, (given.name or _file_names(sources), given.part)))
        paths = tuple(map(os.path.abspath, sources))
        self._origin = Origin(name, place_of(paths or [os.getcwd()]), paths=paths)
        self._sources = sources
        self._is_in_awx = given.name not in ("", _file_names(sources))
        self._cluster: Binding | None = None
        self._lock = PortLock()
        self.previous: Obj | None = None
        self._may_report = False
        try:
            self.previous = read_plan_json(self.folder.read(outputs.PLAN), str(self.folder.path / outputs.PLAN))
            self._may_report = True
            self._lock = self._read_lock(wanted) if workloads else PortLock()
        except Refusal as refusal:
            findings.append(refusal.finding)
        self.wanted = wanted._replace(findings=tuple(findings), shards=tuple(map(self._as_last_planned, wanted.shards)))

    def enter(self, cluster: Binding) -> None:
        """Notes the cluster that the run has reached. Raises Refusal if the inventory is not meant for it."""
        require_own_cluster(cluster, self.locked.clusters, self.settings.cluster)
        self._cluster = cluster

    def plan(self, site: Site) -> Planned:
        return make_plan(self.wanted, site, self.locked.ports, self.origin, self._frontends())

    @property
    def origin(self) -> Origin:
        """What tells this inventory from the others on the cluster."""
        here, locked = self._cluster, self.locked
        bound = next((each.inventory_id for each in locked.clusters if here and is_same(each, here)), "")
        # AWX sees the project's lock under paths of its own, so there an entry may be this inventory's after all.
        paths, folder = self._inventory.partition(_QUALIFIER)[0], self._lock_path.parent
        others = frozenset(
            entry.id
            for key, entry in self._lock.entries.items()
            if key.partition(_QUALIFIER)[0] != paths and not (self._is_in_awx or _is_gone(key, folder))
        )
        return self._origin._replace(
            locked_id=bound or locked.id, is_bound=bool(bound), other_ids=others, is_renamed=locked.renamed
        )

    def has_written(self, record: Record) -> bool:
        """Whether a record comes from this very inventory, and not from one whose file has the same name."""
        return record.name == self._origin.name and (self._is_in_awx or record.place == self._origin.place)

    @property
    def locked(self) -> LockEntry:
        """This inventory's part of the lock."""
        return self._lock.entry(self._inventory)

    def save(self, planned: Planned, *, installing: bool = False) -> tuple[Plan, bool]:
        """Replaces the manifests and the lock, unless the plan has errors. Says whether they changed."""
        plan = planned.plan
        if plan.failed:
            return plan, False
        entry = self.locked._replace(ports={key: ports for key, ports in planned.assigned.items() if ports})
        if plan.platform == "openshift" and plan.manages_routers:
            entry = entry._replace(verifies_backends=choices_to_lock(plan.workloads, entry.ports))
        if installing and self._cluster:
            clusters = with_binding(entry.clusters, self._cluster._replace(inventory_id=plan.inventory_id))
            entry = entry._replace(id=clusters[0].inventory_id or plan.inventory_id, clusters=clusters, renamed=False)
        elif entry.is_unbound:
            # The workloads that such a lock knows are all that tells its cluster from another.
            entry = entry._replace(ports={**self.locked.ports, **entry.ports})
        # A lock from before frontends were kept need not change while each is on its shard's own port.
        if any(self.locked.frontends) or entry != self.locked or not entry.ports or not are_own_ports(plan):
            entry = entry._replace(frontends=plan.frontends)
        try:
            with _exclusively(self._lock_path.parent, create=not self.check_mode):
                # Another inventory's run may have written its entry since this one began.
                stored = self._read_lock(self.wanted)
                text = _LOCK_HEADER + dump_documents([stored.with_entry(self._inventory, entry).as_data()])
                # A lock that says the same stays as its owner saved it.
                is_current = stored.says(self._inventory, entry) and self._lock_path.is_file()
                others = {} if is_current else {self._lock_path: text}
                return plan, self.folder.replace_manifests(manifest_files(plan), others)
        except Refusal as refusal:
            return self.with_findings(plan, refusal.finding), False

    def audited(self, plan: Plan, site: Site) -> tuple[Plan, dict[str, str]]:
        """Adds the frontends to an audit, and returns its haproxy.cfg too.

        A file of the user's with that name stays.
        """
        with suppress(Refusal):
            self._lock = self._read_lock(self.wanted)
        entries = (self.locked, *self._lock.entries.values())
        held = next((entry.frontends for entry in entries if any(entry.frontends)), self._frontends())
        plan = with_frontends(plan, self.wanted, site.existing, held, self.locked.ports)
        return plan, balancer_file(plan) if routers_of(plan) and self.folder.may_replace(LOAD_BALANCER) else {}

    def _frontends(self) -> HeldFrontends:
        if any(any(entry.frontends) for entry in self._lock.entries.values()):
            return self.locked.frontends
        deployed = self.folder.read(LOAD_BALANCER) if self.folder.may_replace(LOAD_BALANCER) else ""
        return HeldFrontends(frontends_in(deployed))

    def could_save(self, planned: Planned) -> bool:
        """Tells whether nothing is in the way of `save`. It writes nothing."""
        trial = copy(self)
        trial.folder, trial.check_mode = Folder(self.folder.path, dry_run=True), True
        return not trial.save(planned)[0].failed

    def restyled(self, plan: Plan) -> Plan:
        """Returns a finished plan with its fixes in the style of the inventory. `report` does this itself."""
        return in_the_users_style(plan, self._written_in)

    def report(self, plan: Plan, extra: dict[str, str] | None = None) -> Plan:
        """Writes the reports, and returns the plan with a finding if that failed."""
        plan = self.restyled(plan)
        if self.check_mode or not self._may_report:
            return plan
        files = outputs.reports(plan, self.previous, self._sources)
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
        """Notes whether a shard was last planned without verifying backends.

        Where others apply the manifests, the lock and the last manifest are all that tells how the shard runs.
        """
        key, locked = f"{shard.namespace}/{shard.name}", self.locked
        if key in locked.verifies_backends:
            return shard._replace(planned_unverified=not locked.verifies_backends[key])
        if manifest := self.folder.read(manifest_path(f"router/{key}")):
            return shard._replace(planned_unverified=DESTINATION_CA not in manifest)
        # An early lock names only the shards that have an assigned port.
        may_be_unnamed = bool(self._lock.entries) and not locked.verifies_backends and shard.ports.may_all_be_written
        return shard._replace(planned_unverified=key in locked.ports or may_be_unnamed)

    def _read_lock(self, wanted: Wanted) -> PortLock:
        path = self._lock_path
        if not os.path.exists(path):
            return PortLock()
        try:
            lock = parse_lock(self.files.text(path, limits.MANIFEST_BYTES), str(path))
        except FileProblem as problem:
            raise bad_input("berth_port_lock", f"{path} {problem}", "Point it at the lock file.") from None
        # An entry with some of these workloads is this inventory's from before it was renamed, or given another way.
        names = {shard.name for shard in wanted.shards} | {operator.name for operator in wanted.operators}
        former = [
            key
            for key, entry in lock.entries.items()
            if (_is_gone(key, path.parent) or _overlaps(key, self._inventory))
            and (names & {workload.partition("/")[2] for workload in entry.ports} or (entry.id and not entry.ports))
        ]
        if len(former) != 1:
            return lock
        has_other_name = _file_names(list(map(Path, former[0].split(",")))) != self._origin.name
        return lock.renamed(former[0], self._inventory, has_other_name and not _overlaps(former[0], self._inventory))


@contextmanager
def _exclusively(folder: Path, create: bool) -> Iterator[None]:
    """Lets one run at a time into a folder. One that cannot be made or locked is reported by the write itself."""
    with ExitStack() as stack:
        with suppress(OSError, ValueError):
            if create:
                folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _lock_key(given: Given, sources: Sequence[Path], folder: Path) -> str:
    """Returns the inventory's paths from the lock.

    AWX has one path for all, and --limit can choose one part of a file.
    """
    paths = ",".join(sorted(os.path.relpath(path, folder) for path in sources)) or "."
    qualifiers = (given.name if given.name != _file_names(sources) else "", given.part)
    return _QUALIFIER.join(filter(None, (paths, *qualifiers)))


def _is_gone(key: str, folder: Path) -> bool:
    return _QUALIFIER not in key and not all(os.path.exists(os.path.abspath(folder / path)) for path in key.split(","))


def _overlaps(key: str, other: str) -> bool:
    """Whether one has all of the other's sources, as `-i prod` and `-i prod/hosts -i extra` have `-i prod/hosts`."""

    def is_within(inner: str, outer: str) -> bool:
        return all(any(f"{path}/".startswith(f"{each}/") for each in outer.split(",")) for path in inner.split(","))

    return _QUALIFIER not in key + other and (is_within(key, other) or is_within(other, key))


def _file_names(sources: Sequence[Path]) -> str:
    return ",".join(sorted(path.name for path in sources))


def _not_pruned(misspelt: Sequence[str]) -> Finding:
    cause = f"nothing is pruned, because {listed(misspelt)} may be a misspelling of a variable that berth knows"
    return Finding("ownership", "warning", "berth_prune", cause, "Correct the name, or rename it if it is your own.")
