"""The cluster that a plan is for, as far as it is known."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from ..hosts.crashes import crashes_by_node
from ..hosts.node_names import match_hosts
from ..hosts.pools import pool_names, pools_of
from ..hosts.reports import HostReport, Unread
from ..hosts.saved import saved_reports
from ..hosts.socket_holders import uids_of
from ..inventory.installer_ports import installer_entries
from ..inventory.wanted import Wanted
from ..model.distribution import has_plain_system_pods, is_plain_kubernetes
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.nodes import Fleet, NodeSet
from ..model.plan import MachineConfigPool
from ..model.release import release_of_nodes
from ..model.wording import listed
from ..placement.fleet import fleet_of
from ..placement.maintenance import set_aside
from ..ports.registry import Registry
from ..reading.ss_output import KIND as NODE_SOCKETS

# What each inventory host reported, or why it did not.
SshReports = Mapping[str, HostReport | str]

NOT_PREPARED = ", and `install` neither opens nor reserves ports there"
_UNREAD = "the sockets of {} were not checked: {}"
_UNREACHED = "SSH did not reach {}: {}"
HOW_TO_PROBE = "`berth_probe: pod` reads them with a pod on each node"


class Site:
    """What is known of a cluster: its nodes, objects, port registry and sockets."""

    def __init__(
        self,
        wanted: Wanted,
        cluster: Existing | None = None,
        probes: SshReports | None = None,
        by_pod: Mapping[str, HostReport | Unread] | None = None,
    ) -> None:
        """Gathers what the inventory, the cluster and the probes tell.

        `probes` is what SSH read, by inventory host. `by_pod` is what pods read, by node.
        """
        settings = wanted.settings
        self._wanted = wanted
        # With no host to visit, only an inventory that means to read its hosts has left nodes unread.
        by_ssh = settings.check_hosts and (probes or settings.probe != "pod")
        self._probes = probes if by_ssh else None
        self._by_pod = by_pod
        self.programs = settings.programs
        self.existing = _completed(cluster, wanted.snapshot) if cluster else wanted.snapshot
        if nodes := (cluster and cluster.all("Node")) or wanted.snapshot.all("Node"):
            self.fleet = set_aside(fleet_of(nodes, "cluster" if cluster and cluster.all("Node") else "snapshot"))
        else:
            self.fleet = Fleet(wanted.nodes, "inventory")
        self.platform = settings.platform or self.existing.platform or _platform_of_nodes(self.existing)
        # A release that is only inferred tells what runs, and must not change what a plan renders.
        self.stated_release = self.existing.release or settings.release
        self.release = self.stated_release or release_of_nodes(self.existing.all("Node"))
        self.existing = replace(self.existing, release=self.release)
        entries = [*settings.site_entries, *installer_entries(wanted.hosts, self.fleet, settings.api_port)]
        self.registry = Registry(
            self.fleet, self.platform, self.release, entries, settings.api_port, settings.dns_port, self.existing
        )

    @cached_property
    def host_of(self) -> dict[str, str]:
        """Node name to inventory host, for the nodes that berth may connect to."""
        if not (self._wanted.hosts and self._wanted.settings.check_hosts):
            return {}
        return match_hosts(self.fleet, {host.name: host.aliases for host in self._wanted.hosts})

    @cached_property
    def reports(self) -> dict[str, HostReport]:
        """Each node's sockets, however they were read. What this run read goes before what a snapshot holds."""
        by_pod = {node: found for node, found in (self._by_pod or {}).items() if isinstance(found, HostReport)}
        reports = self._saved[0] | self._by_ssh | by_pod
        crashes = crashes_by_node(self.existing.all("Pod")) if reports else {}
        return {
            node: report._replace(crashes=crashes.get(node, {}), pool=self.pool_of.get(node, ""))
            for node, report in sorted(reports.items())
        }

    @cached_property
    def pool_of(self) -> dict[str, str]:
        """Node name to machine config pool, for the nodes that the cluster configures."""
        return pool_names(self.fleet, self.existing, self.release if self.platform == "openshift" else None)

    @cached_property
    def pools(self) -> tuple[MachineConfigPool, ...]:
        return pools_of(self.fleet, self.pool_of, self.reports, self._wanted.settings.source_ports)

    @property
    def unusable_sockets(self) -> list[Finding]:
        """The saved sockets that are damaged, or belong to no node."""
        return self._saved[1]

    @cached_property
    def preparable(self) -> dict[str, str]:
        """The part of `host_of` where `install` can change settings. Before a probe, all of it is assumed."""
        if self._probes is None:
            return self.host_of
        return {node: self.host_of[node] for node in self._by_ssh if self.is_read_as_root(node)}

    @property
    def probed(self) -> bool:
        """Tells whether this run tried to read nodes."""
        return self._probes is not None or self._by_pod is not None

    def is_read_as_root(self, node: str) -> bool:
        return node in self._by_ssh and self._by_ssh[node].owners_known

    def is_read_without_root(self, node: str) -> bool:
        return node in self._by_ssh and not self._by_ssh[node].owners_known

    def unread_nodes(self, nodes: NodeSet, *, to_prepare: bool = False) -> Iterator[Finding]:
        """Names those of the nodes that this run tried to read, or to reach for their preparation, and could not."""
        missing: dict[tuple[str, Unread], list[str]] = {}
        for name in self.fleet.names(nodes) if self.probed else ():
            unreached = self._probes is not None and name in self.host_of and name not in self._by_ssh
            if self._by_pod is None:
                # Saved sockets are there for the nodes that cannot be logged in to.
                if name not in self._by_ssh and (unreached or name not in self.reports):
                    missing.setdefault((_UNREAD + NOT_PREPARED * to_prepare, self._why_unread(name)), []).append(name)
                continue
            if isinstance(why := self._by_pod.get(name), Unread):
                missing.setdefault((_UNREAD, why), []).append(name)
            if unreached and to_prepare:
                missing.setdefault((_UNREACHED + NOT_PREPARED, self._why_unread(name)), []).append(name)
        for (sentence, (reason, fix)), names in missing.items():
            cause = sentence.format(listed(names), reason)
            yield Finding("port-in-use", "warning", "", cause, fix, nodes=tuple(names), unchecked=True)

    def uncleaned(self, nodes: Iterable[str], playbook: str) -> Iterator[Finding]:
        """Warns of those of the nodes where the playbook cannot remove firewall rules and reservations."""
        names = tuple(sorted(set(nodes) - self.preparable.keys()))
        if names and self._wanted.settings.prepares_nodes:
            cause = f"berth's firewall rules and reservations stay on {listed(names)}: not reached, or not as root"
            fix = f"Run `{playbook}` again when these hosts answer, with `ansible_become: true`."
            yield Finding("ownership", "warning", "", cause, fix, nodes=names, unchecked=True)

    @cached_property
    def _by_ssh(self) -> dict[str, HostReport]:
        if not self._probes:
            return {}
        found = ((node, self._probes.get(host, "")) for node, host in self.host_of.items())
        return {node: report for node, report in found if not isinstance(report, str)}

    @cached_property
    def _saved(self) -> tuple[dict[str, HostReport], list[Finding]]:
        objects = self._wanted.snapshot.all(NODE_SOCKETS)
        if not objects:
            return {}, []
        reports, problems = saved_reports(objects, self.fleet, self._wanted.settings.source_ports)
        if self.existing.live and self.existing.knows("Pod"):
            uids = {uid for pod in self.existing.all("Pod") for uid in uids_of(pod)}
            reports = {node: report.without_pods(lambda uid: uid not in uids) for node, report in reports.items()}
        return reports, problems

    def _why_unread(self, node: str) -> Unread:
        go_without = "To go without the hosts, set `berth_check_hosts: false`."
        if self._by_pod is None:
            go_without = f"Without SSH, {HOW_TO_PROBE}. {go_without}"
        if node not in self.host_of:
            fix = "Add a host with the node's name, hostname label or address to the inventory."
            return Unread("no inventory host matches", f"{fix} {go_without}")
        reason = (self._probes or {}).get(self.host_of[node]) or "the host was left out of this run"
        fix = "Make `ansible HOST -m raw -a true` work, and keep the host within --limit."
        return Unread(str(reason), f"{fix} {go_without}")


def _platform_of_nodes(existing: Existing) -> str:
    nodes = existing.all("Node")
    is_plain = is_plain_kubernetes(nodes) if nodes else has_plain_system_pods(existing.all("Pod"))
    return "kubernetes" if is_plain and not existing.all("ClusterVersion") else "openshift"


def _completed(cluster: Existing, snapshot: Existing) -> Existing:
    """Fills in from a snapshot the kinds that the account may not read."""
    filled = {kind: snapshot.all(kind) for kind in cluster.unreadable if snapshot.knows(kind)}
    unreadable = {kind: why for kind, why in cluster.unreadable.items() if kind not in filled}
    by_kind = {**cluster.by_kind, **filled}
    completed = replace(cluster, by_kind=by_kind, unreadable=unreadable, is_incomplete=snapshot.is_incomplete)
    return completed if filled else cluster
