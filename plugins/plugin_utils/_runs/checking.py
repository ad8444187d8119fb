"""`preflight`, `audit`, and the survey that tells a playbook which hosts to visit. None of them changes anything."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any

from .._cluster import client
from .._cluster.client import Api
from .._cluster.cluster_id import cluster_reached
from .._cluster.install import would_refuse
from .._cluster.observe import observe
from .._cluster.options import Options
from .._core.audit.seen_programs import seen_programs
from .._core.audit.site_entries import site_entries
from .._core.model.existing import Existing
from .._core.model.findings import Refusal
from .._core.model.nodes import NO_NODES, NodeSet
from .._core.output.listeners_csv import listeners_csv
from .._core.output.yaml_writer import dump_documents
from .._core.planning.audit import make_audit
from .._core.planning.gate import with_findings
from .._core.planning.node_work import (
    closed_to_new_ports,
    dropped_new_ports,
    new_openings,
    nodes_to_read,
    preparation_of,
    rules_to_try,
    unprepared,
    vacated_nodes,
)
from .._core.planning.planner import Planned
from .._core.site.site import Site, SshReports
from . import outputs
from .planning import refused
from .prepared import prepared_nodes
from .probing import live_site, snapshot_with_sockets
from .result import Result
from .slips import forgotten_shards, require_clear_choice
from .unbound_lock import require_no_contradiction
from .workspace import Workspace


def connect(workspace: Workspace) -> Api:
    named = workspace.settings.kubeconfig
    paths = os.pathsep.join(str(workspace.files.find(path)) for path in (named or "").split(os.pathsep) if path)
    return client.connect(paths or None, workspace.settings.context, os.environ, workspace.announce)


def read_cluster(workspace: Workspace, api: Api | None = None) -> Existing:
    """Reads the cluster's objects. Raises Refusal, also for a cluster that the inventory is not meant for."""
    api = api or connect(workspace)
    cluster = observe(api)
    here = cluster_reached(api, cluster, workspace.settings)
    workspace.enter(here)
    require_no_contradiction(workspace, here, cluster)
    return cluster


def read_site(workspace: Workspace, probes: SshReports | None = None, *, every_node: bool = False) -> Site:
    """Reads the cluster and, with `berth_probe: pod`, its nodes. Raises Refusal."""
    api = connect(workspace)
    return live_site(workspace, api, read_cluster(workspace, api), probes, every_node=every_node)


def audited_site(workspace: Workspace, probes: SshReports | None = None) -> Site:
    """Returns the snapshot or else the cluster, with the sockets of every node that can be read. Raises Refusal."""
    if audits_snapshot(workspace):
        return Site(workspace.wanted, None, probes or None)
    return read_site(workspace, probes or None, every_node=True)


def plan_live(workspace: Workspace, site: Site, *, installing: bool = False) -> Planned:
    """Plans for a live site, and adds the findings on nodes that cannot be prepared."""
    planned = workspace.plan(site)
    findings = [*unprepared(planned, site, workspace.settings), *closed_to_new_ports(planned, site, workspace.settings)]
    findings += dropped_new_ports(planned, site)
    findings += forgotten_shards(workspace, planned)
    if installing:
        findings += site.uncleaned(site.fleet.names(nodes_to_clean(workspace, planned, site)), "install")
    return planned._replace(plan=with_findings(planned.plan, findings, workspace.wanted))


def nodes_to_clean(workspace: Workspace, planned: Planned, site: Site) -> NodeSet:
    """Returns the nodes whose firewall rules and reservations no workload needs any more."""
    if not workspace.settings.prepares_nodes:
        return NO_NODES
    return vacated_nodes(planned, site, prepared_nodes(workspace.folder, site.existing, planned.plan.inventory_id))


def without_cluster(workspace: Workspace, refusal: Refusal) -> Result:
    """Reports a cluster that cannot be read, with the checks that need none, so that one run shows every fault."""
    plan = workspace.plan(Site(workspace.wanted)).plan
    return Result(workspace.report(workspace.with_findings(plan, refusal.finding)))


def preflight(workspace: Workspace, probes: SshReports | None) -> Result:
    """Plans against the live cluster, and writes the manifests and reports."""
    try:
        site = read_site(workspace, probes)
    except Refusal as refusal:
        return without_cluster(workspace, refusal)
    plan, changed = workspace.save(plan_live(workspace, site))
    return Result(workspace.report(plan, snapshot_file(workspace, site)), changed)


def audit(workspace: Workspace, probes: SshReports | None) -> Result:
    """Checks what already runs, and writes the reports."""
    wanted = workspace.wanted
    try:
        site = audited_site(workspace, probes)
    except Refusal as refusal:
        return refused(workspace, refusal.finding)
    plan, files = workspace.audited(make_audit(wanted, site), site)
    entries = site_entries(plan.running, plan.findings)
    files[outputs.RESERVED_PORTS] = dump_documents([{"berth_reserved_ports": entries}])
    files[outputs.LISTENERS] = listeners_csv(site.reports, plan.running)
    files[outputs.PROGRAMS] = dump_documents([{"berth_programs": seen_programs(plan.running, site.reports)}])
    return Result(workspace.report(plan, files | snapshot_file(workspace, site)))


def survey(workspace: Workspace, purpose: str, probes: SshReports | None) -> dict[str, Any]:
    """Returns the hosts that a playbook has to visit, and what to read or do on them.

    It never fails: a fault leaves nothing to do here, and the task that follows reports it.
    """
    wanted = workspace.wanted
    certificates = (shard.certificate for shard in wanted.shards if shard.certificate and shard.certificate.remote)
    paths = sorted({path for certificate in certificates for path in certificate.paths.values()})
    found: dict[str, Any] = {"hosts": [], "preparation": {}, "remote_files": [] if purpose == "uninstall" else paths}
    if not (wanted.hosts and wanted.settings.check_hosts):
        return found
    # Pods read the nodes, so SSH is only for changing them.
    if wanted.settings.probe == "pod" and not (purpose in ("install", "uninstall") and wanted.settings.prepares_nodes):
        return found
    try:
        if purpose == "audit" and audits_snapshot(workspace):
            site = Site(wanted, None, probes)
        elif purpose == "install" and probes:
            # The ports to open must be those that the install will assign.
            api = connect(workspace)
            site = live_site(workspace, api, read_cluster(workspace, api), probes)
        else:
            site = Site(wanted, read_cluster(workspace), probes)
    except Refusal:
        return found
    nodes = site.fleet.all
    if purpose in ("preflight", "install"):
        installing = purpose == "install"
        planned = plan_live(workspace, site, installing=installing)
        nodes = nodes_to_read(planned) | (nodes_to_clean(workspace, planned, site) if installing else NO_NODES)
        found["changes_ports"] = wanted.settings.manage_firewall and any(new_openings(planned))
        with suppress(Refusal):
            found["new_rules"] = rules_to_try(planned, site, wanted.settings) if found["changes_ports"] else {}
        if probes and not planned.plan.failed and not (installing and _would_refuse(workspace, api, planned, site)):
            found["preparation"] = preparation_of(planned, site, wanted.settings)
    found["hosts"] = [site.host_of[name] for name in site.fleet.names(nodes) if name in site.host_of]
    return found


def _would_refuse(workspace: Workspace, api: Api, planned: Planned, site: Site) -> bool:
    """Tells whether `install` would be refused. An install that is going to be refused must change no node."""
    try:
        require_clear_choice(workspace)
        options = Options(**vars(workspace.settings))
        return not workspace.could_save(planned) or would_refuse(api, planned.plan, site.existing, options)
    except Refusal:
        return True


def snapshot_file(workspace: Workspace, site: Site) -> dict[str, str]:
    """Returns the snapshot file to write, if `berth_save_snapshot` asks for one."""
    if not (site.existing.live and workspace.settings.save_snapshot):
        return {}
    return {outputs.SNAPSHOT: snapshot_text(site)}


def snapshot_text(site: Site) -> str:
    return json.dumps(snapshot_with_sockets(site), separators=(",", ":")) + "\n"


def audits_snapshot(workspace: Workspace) -> bool:
    """Tells whether the audit is of a snapshot alone, as it is unless the inventory names a cluster too."""
    settings = workspace.settings
    has_snapshot = workspace.wanted.snapshot.by_kind or any(
        finding.where.startswith("berth_snapshot") for finding in workspace.wanted.findings
    )
    return bool(has_snapshot) and not (settings.kubeconfig or settings.context)
