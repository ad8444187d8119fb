"""The cluster that a plan is for, as far as it is known."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from ..hosts.matching import match_hosts
from ..hosts.reports import HostReport
from ..inventory.wanted import Wanted
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.nodes import Fleet, NodeSet
from ..model.wording import listed
from ..placement.fleet import fleet_of
from ..ports.registry import Registry

# What each inventory host reported, or why it did not.
Probes = Mapping[str, HostReport | str]

NOT_PREPARED = ", and `install` neither opens nor reserves ports there"


class Site:
    def __init__(self, wanted: Wanted, cluster: Existing | None = None, probes: Probes | None = None) -> None:
        settings = wanted.settings
        self._wanted = wanted
        self._probes = probes if settings.check_hosts else None
        self.existing = _completed(cluster, wanted.snapshot) if cluster else wanted.snapshot
        if nodes := (cluster and cluster.all("Node")) or wanted.snapshot.all("Node"):
            self.fleet = fleet_of(nodes, "cluster" if cluster and cluster.all("Node") else "snapshot")
        else:
            self.fleet = Fleet(wanted.nodes, "inventory")
        self.platform = settings.platform or self.existing.platform or "openshift"
        self.release = self.existing.release or settings.release
        self.registry = Registry(
            self.fleet, self.platform, self.release, settings.site_entries, settings.api_port, settings.dns_port
        )

    @cached_property
    def host_of(self) -> dict[str, str]:
        """Node name to inventory host, for the nodes that berth may connect to."""
        if not (self._wanted.hosts and self._wanted.settings.check_hosts):
            return {}
        return match_hosts(self.fleet, {host.name: host.aliases for host in self._wanted.hosts})

    @cached_property
    def reports(self) -> dict[str, HostReport]:
        """By node name."""
        if not self._probes:
            return {}
        found = ((node, self._probes.get(host, "")) for node, host in self.host_of.items())
        return {node: report for node, report in found if not isinstance(report, str)}

    @cached_property
    def preparable(self) -> dict[str, str]:
        """The part of `host_of` where `install` can change settings. Before a probe, all of it is assumed."""
        if self._probes is None:
            return self.host_of
        return {node: self.host_of[node] for node, report in self.reports.items() if report.owners_known}

    @property
    def probed(self) -> bool:
        return self._probes is not None

    def unread_nodes(self, nodes: NodeSet, *, to_prepare: bool = False) -> Iterator[Finding]:
        """Names those of the nodes whose sockets this run tried to read and could not."""
        missing: dict[tuple[str, str], list[str]] = {}
        for name in self.fleet.names(nodes) if self._probes is not None else ():
            if name not in self.reports:
                missing.setdefault(self._why_unread(name), []).append(name)
        for (reason, fix), names in missing.items():
            cause = f"the sockets of {listed(names)} were not checked: {reason}"
            cause += NOT_PREPARED if to_prepare else ""
            yield Finding("port-in-use", "warning", "", cause, fix, nodes=tuple(names), unchecked=True)

    def uncleaned(self, nodes: Iterable[str], playbook: str) -> Iterator[Finding]:
        """Those of the nodes where the playbook cannot remove firewall rules and reservations."""
        names = tuple(sorted(set(nodes) - self.preparable.keys()))
        if names and self._wanted.settings.prepares_nodes:
            cause = f"berth's firewall rules and reservations stay on {listed(names)}: not reached, or not as root"
            fix = f"Run `{playbook}` again when these hosts answer, with `ansible_become: true`."
            yield Finding("ownership", "warning", "", cause, fix, nodes=names, unchecked=True)

    def _why_unread(self, node: str) -> tuple[str, str]:
        go_without = "To go without the hosts, set `berth_check_hosts: false`."
        if node not in self.host_of:
            fix = "Add a host with the node's name, hostname label or address to the inventory."
            return "no inventory host matches", f"{fix} {go_without}"
        reason = (self._probes or {}).get(self.host_of[node]) or "the host was left out of this run"
        return str(reason), f"Make `ansible HOST -m raw -a true` work, and keep the host within --limit. {go_without}"


def _completed(cluster: Existing, snapshot: Existing) -> Existing:
    """A snapshot stands in for the kinds that the account may not read."""
    filled = {kind: snapshot.all(kind) for kind in cluster.unreadable if snapshot.knows(kind)}
    unreadable = {kind: why for kind, why in cluster.unreadable.items() if kind not in filled}
    return replace(cluster, by_kind={**cluster.by_kind, **filled}, unreadable=unreadable) if filled else cluster
