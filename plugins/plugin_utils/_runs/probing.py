"""Gathers the nodes' sockets for a live run, and saves them with the cluster's objects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timezone
from functools import cache

from .._cluster.client import Api
from .._cluster.observe import observe
from .._cluster.probe import ProbeOptions, Readings, read_by_pod
from .._core.hosts.probe_pod import is_probe
from .._core.hosts.reports import HostReport
from .._core.hosts.saved import sockets_object
from .._core.hosts.socket_holders import uids_of
from .._core.inventory.settings import Settings
from .._core.lifecycle.snapshot import snapshot_of
from .._core.model.existing import Existing
from .._core.model.objects import Obj
from .._core.model.programs import Surroundings
from .._core.planning.node_work import nodes_to_read
from .._core.site.site import Site, SshReports
from .._core.sockets.claims import is_router
from .._core.sockets.pod_ports import PodPorts
from .workspace import Workspace

_LONGEST_WAIT = 120


def live_site(
    workspace: Workspace, api: Api, cluster: Existing, probes: SshReports | None = None, *, every_node: bool = False
) -> Site:
    """Returns the cluster with its nodes' sockets. With `berth_probe: pod`, pods read the nodes that SSH has not.

    Those are the nodes where the inventory's workloads can land, unless `every_node` is set.
    """
    wanted, cluster = workspace.wanted, _without_probe_pods(cluster)
    site = Site(wanted, cluster, probes)
    if wanted.settings.probe != "pod":
        return site
    nodes = site.fleet.all if every_node else nodes_to_read(workspace.plan(site))
    unread = [name for name in site.fleet.names(nodes) if not site.is_read_as_root(name)]
    readings = _read_by_pod(api, cluster, unread, wanted.settings)
    return Site(wanted, _with_newer_pods(api, cluster, readings), probes, readings)


def _read_by_pod(api: Api, cluster: Existing, nodes: Sequence[str], settings: Settings) -> Readings:
    timeout = min(settings.timeout or _LONGEST_WAIT, _LONGEST_WAIT)
    return read_by_pod(api, cluster, nodes, ProbeOptions(settings.probe_image, settings.probe_namespace, timeout))


def snapshot_with_sockets(site: Site) -> Obj:
    """Returns the site's cluster as a snapshot, with its nodes' sockets."""
    now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    around = Surroundings(cache(site.existing.config_map), site.programs)
    snapshot = snapshot_of(site.existing, lambda obj: PodPorts(obj, surroundings=around).for_snapshot(), is_router)
    snapshot["items"] += [sockets_object(node, report, now) for node, report in sorted(site.reports.items())]
    return snapshot


def _with_newer_pods(api: Api, cluster: Existing, readings: Readings) -> Existing:
    """Adds the pods that started while the nodes were read, whose sockets would otherwise pass for a stranger's."""
    reports = (report for report in readings.values() if isinstance(report, HostReport))
    seen = {held.pod_uid for report in reports for sockets in report.held.values() for held in sockets if held.pod_uid}
    unknown = seen - {uid for pod in cluster.all("Pod") for uid in uids_of(pod)}
    if not (unknown and cluster.knows("Pod")):
        return cluster
    newer = [pod for pod in observe(api, ["Pod"]).all("Pod") if unknown.intersection(uids_of(pod))]
    return replace(cluster, by_kind={**cluster.by_kind, "Pod": [*cluster.all("Pod"), *newer]})


def _without_probe_pods(cluster: Existing) -> Existing:
    """Leaves out the pods and Jobs of other runs' probes, which are no workloads."""
    others = {kind: [o for o in cluster.all(kind) if not is_probe(o)] for kind in ("Pod", "Job") if cluster.knows(kind)}
    return replace(cluster, by_kind={**cluster.by_kind, **others})
