"""Chooses the host whose variables count, in an inventory whose groups may describe different clusters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ansible.inventory.host import Host

from .._core.inventory.nodes import CONTROL_PLANE_GROUPS, NODE_GROUPS
from .._core.inventory.variables import ABOUT_A_NODE, VARIABLES

# openshift-ansible ran on the first master, so that host's variables count.
SOURCE_GROUPS = (*CONTROL_PLANE_GROUPS, "OSEv3", *NODE_GROUPS, "k8s_cluster")
# These say what a host does, and not to which cluster it belongs.
_ROLE_GROUPS = frozenset((*SOURCE_GROUPS, "all", "ungrouped", "etcd", "lb", "nfs", "new_masters", "new_nodes"))
MUST_AGREE = VARIABLES - ABOUT_A_NODE


def own_groups(host: Any) -> frozenset[Any]:
    """Returns the groups that the user has named, such as `prod`."""
    return frozenset(group for group in host.get_groups() if group.name not in _ROLE_GROUPS)


def regrouped(host: Any, groups: Iterable[Any]) -> Any:
    """Returns the same host with the same roles, in other groups of the user's."""
    stand_in = Host(host.name)
    stand_in.vars.update(host.vars)
    for group in (*(group for group in host.get_groups() if group.name in _ROLE_GROUPS), *groups):
        stand_in.add_group(group)
    return stand_in


class Groups:
    """The inventory's groups, and which of their hosts --limit leaves in play."""

    def __init__(self, inventory: Any, variables_of: Callable[[Any], Mapping[str, Any]]) -> None:
        self._groups, self.variables_of = inventory.groups, variables_of
        self._limited_to = inventory.get_hosts(ignore_restrictions=True)
        self._in_play = {host.name for host in self._limited_to}
        self.is_limited = len(self._in_play) < len(inventory.hosts)
        self.tiers = [hosts for name in SOURCE_GROUPS if (hosts := self._hosts_of(name))]

    def _hosts_of(self, name: str) -> list[Any]:
        return [host for host in self._groups[name].get_hosts() if "=" not in host.name] if name in self._groups else []

    def candidates(self) -> list[Any]:
        """Returns the hosts that could speak for this run. The first one does, if they agree."""
        if not self.is_limited:
            return self.tiers[0] if self.tiers else []
        if not self.tiers:
            return [host for host in self._limited_to if self._settings_of(own_groups(host))]
        for tier in self.tiers:
            if playing := [host for host in tier if host.name in self._in_play]:
                # A limit to some nodes of a cluster still means that cluster, whose masters it may leave out.
                return playing if tier is self.tiers[0] else self._masters_of(playing) or playing
        return self.tiers[0]

    def is_left_out(self, group: Any) -> bool:
        """Tells whether --limit excludes this group of the user's."""
        hosts = group.get_hosts()
        return group.name not in _ROLE_GROUPS and bool(hosts) and not any(map(self.plays, hosts))

    def plays(self, host: Any) -> bool:
        """Tells whether --limit leaves the host in."""
        return host.name in self._in_play

    def _masters_of(self, nodes: Sequence[Any]) -> list[Any]:
        masters = self.tiers[0]
        theirs = frozenset().union(*map(own_groups, nodes))

        def fits(groups: frozenset[Any]) -> bool:
            has_other_nodes = any(
                self.variables_of(group) and not set(group.get_hosts()) <= set(masters) for group in groups - theirs
            )
            return not has_other_nodes and not self._settings_of(theirs - groups)

        fitting = set(filter(fits, set(map(own_groups, masters))))
        return [master for master in masters if own_groups(master) in fitting]

    def _settings_of(self, groups: Iterable[Any]) -> set[str]:
        return {name for group in groups for name in self.variables_of(group) if name in MUST_AGREE}
