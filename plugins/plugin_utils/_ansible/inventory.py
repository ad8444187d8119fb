"""Ansible's inventory as plain data, with no connection to any host."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.inventory.host import Host as AnsibleHost
from ansible.vars.plugins import get_vars_from_inventory_sources, get_vars_from_path

from .._core.inventory.certificates import RemoteFiles
from .._core.inventory.nodes import HOST_VARIABLES, KNOWN_GROUPS, Host
from .._core.inventory.variables import describes_workloads, is_ours, is_relevant
from .._core.inventory.wanted import Given
from .._core.model.findings import Finding, Severity
from .._core.reading import values
from .._core.reading.fields import Fields
from .._core.reading.files import Files
from . import internals
from .disagreement import Comparison, shared_prune, undecided
from .groups import SOURCE_GROUPS, Groups, own_groups, regrouped
from .plain import is_template, leaves, plain
from .secrets import SecretFinder
from .sources import check_sources, source_paths, written_in
from .variables import Evaluator

_HOST_VARIABLES = frozenset(HOST_VARIABLES)
_WORKLOAD_LISTS = ("openshift_hosted_routers", "berth_operators")
_NO_INVENTORY = Finding(
    "input",
    "error",
    "-i",
    "no inventory describes a cluster, and no variable names a router or an operator",
    "Name the inventory with -i. If you do mean the default router, add `-e openshift_hosted_router_name=router`.",
)


class Inventory:
    """Reads Ansible's inventory and variables for one task."""

    def __init__(self, task: Any, task_vars: Mapping[str, Any], templar: Any) -> None:
        self._task, self._task_vars, self._templar = task, task_vars, templar
        self._manager, self._loader = task.get_variable_manager(), task.get_loader()
        self._inventory = internals.inventory_of(self._manager)
        self._sources = [plain(source) for source in task_vars.get("ansible_inventory_sources", ())]
        parsed = internals.parsed_sources(self._inventory)
        self._findings = list(check_sources(self._inventory, self._sources))
        # The task's variables were gathered before a file in another encoding was read.
        self._is_task_stale = parsed != internals.parsed_sources(self._inventory)
        self._by_group: dict[str, dict[str, Any]] = {}
        self._groups = Groups(self._inventory, self._group_variables)
        self.paths = source_paths(self._sources)
        self._folders = [path if path.is_dir() else path.parent for path in self.paths]
        self.source, self._peers = self._speakers()
        # Faults that leave it open which cluster is meant, or what for. A run with one connects to none.
        self.refusals: list[Finding] = []

    def given(self, overrides: Mapping[str, Any], remote_files: RemoteFiles | None, *, changing: bool) -> Given:
        """Returns the inventory as plain data.

        `overrides` are a task's arguments, which Ansible has evaluated. `changing` is for install and uninstall.
        """
        raw = self._raw_variables(self.source)
        evaluator = Evaluator(self._templar, raw)
        names = [name for name in raw if isinstance(name, str) and is_relevant(name) and name not in overrides]
        variables = {plain(name): evaluator.value_of(name) for name in names} | dict(overrides)
        secrets = SecretFinder(evaluator)
        for value in (*(raw[name] for name in names), *self._raw_arguments()):
            secrets.visit(value)
        comparison = Comparison(self.source, self._raw_variables, evaluator, self._groups, overrides)
        self.refusals = [*comparison.ties(), *map(undecided, islice(comparison.differences(self._peers), 1))]
        left_out = [d for d in comparison.differences(self._left_out()) if any(map(describes_workloads, d.names))]
        if changing and Fields(variables, "", []).get("berth_prune", values.flag, False):
            self.refusals += shared_prune(left_out)
        if changing and not self._findings and self._describes_nothing(variables):
            self.refusals.append(_NO_INVENTORY)
        files = Files([*self._folders, Path(), *self._playbook_folders()], self._decrypt)
        as_written = {plain(name): raw[name] for name in names}
        return Given(
            variables,
            list(self._hosts()),
            files,
            frozenset(secrets.found),
            remote_files,
            [*self._findings, *(self.refusals or self._out_of_reach(variables))],
            name=self._name_in_awx(),
            part=",".join(sorted({name for difference in left_out for name in difference.ours})),
            written_in=lambda name: written_in(name, as_written, self.paths, files),
        )

    def variables_of(self, name: str) -> Mapping[str, Any]:
        found: Mapping[str, Any] = self._manager.get_vars(host=self._inventory.get_host(name), include_hostvars=False)
        return found

    def _name_in_awx(self) -> str:
        """Returns the inventory's name in AWX, which writes each job's to a file of one name."""
        return str(
            plain(self._task_vars.get("awx_inventory_name") or self._task_vars.get("tower_inventory_name") or "")
        )

    def _speakers(self) -> tuple[Any, list[Any]]:
        """Returns the host whose variables count, and the hosts that must agree with it."""
        own = self._inventory.get_host(self._task_vars["inventory_hostname"])
        if any(group.name in SOURCE_GROUPS for group in own.get_groups()):
            # A play on the cluster's hosts has chosen one. berth's own plays run on localhost whatever the cluster.
            return own, self._groups.candidates() if own.name in constants.LOCALHOST else []
        candidates = self._groups.candidates()
        return (candidates[0] if candidates else own), candidates

    def _left_out(self) -> list[Any]:
        """Returns the hosts that would speak for a run with no --limit."""
        hosts = self._groups.tiers[0] if self._groups.tiers else self._inventory.hosts.values()
        return [host for host in hosts if not self._groups.plays(host)]

    def _describes_nothing(self, variables: Mapping[str, Any]) -> bool:
        if "berth_operators" in variables or any(
            describes_workloads(name) and not values.is_unset(value) for name, value in variables.items()
        ):
            return False
        groups, hosts = self._inventory.groups, self._inventory.hosts
        in_groups = (self._group_variables(group) if self.paths else group.vars for group in groups.values())
        names = (str(name) for found in chain(in_groups, (host.vars for host in hosts.values())) for name in found)
        return not (any(name in groups for name in SOURCE_GROUPS) or any(map(is_relevant, names)))

    def _raw_variables(self, source: Any) -> dict[str, Any]:
        own, groups = self._task_vars["inventory_hostname"], self._inventory.groups
        if "OSEv3" in groups and groups["OSEv3"] not in source.get_groups():
            # An inventory may have the variables on OSEv3 and no host in it.
            source = regrouped(source, (*own_groups(source), groups["OSEv3"]))
        elif source is self._inventory.get_host(own) and not self._is_task_stale:
            return dict(self._task_vars)
        theirs = self._manager.get_vars(play=self._task.get_play(), host=source, task=self._task)
        # What set_fact, register and include_vars gave this task's own host wins over the inventory.
        set_here = {name for by_host in internals.set_by_tasks(self._manager) for name in by_host.get(own, ())}
        loop = {str(self._task_vars.get(name)) for name in ("ansible_loop_var", "ansible_index_var")}
        kept = {name: self._task_vars[name] for name in set_here | loop if name in self._task_vars}
        return {**self._task_vars, **theirs, **kept}

    def _raw_arguments(self) -> Iterator[Any]:
        """Yields the task's arguments and defaults as written.

        Evaluated, they no longer show which came from a vault.
        """
        yield from (self._task.get_ds(), self._task.get_play().module_defaults)
        yield from (holder.module_defaults for holder in internals.enclosing(self._task))

    def _hosts(self) -> Iterator[Host]:
        """Yields each host with the variables that berth reads.

        Hosts in the same groups share those groups' variables, which are looked up once.
        """
        by_groups: dict[frozenset[Any], tuple[frozenset[str], dict[str, Any]]] = {}
        with_files = self._names_in_host_vars()
        set_later = {name for by_host in internals.set_by_tasks(self._manager) for name in by_host}
        for host in self._inventory.hosts.values():
            groups = frozenset(host.get_groups())
            if groups not in by_groups:
                by_groups[groups] = self._shared_by(host.get_groups())
            known_groups, shared = by_groups[groups]
            own = shared | _host_part(host.vars)
            has_own_files = host.name.partition("/")[0].casefold() in with_files
            if has_own_files or host.name in set_later or not all(map(_is_literal, own.values())):
                own = dict(self.variables_of(host.name))
            evaluator = Evaluator(self._templar, own)
            yield Host(plain(host.name), known_groups, {name: evaluator.value_of(name) for name in _host_part(own)})

    def _shared_by(self, groups: list[Any]) -> tuple[frozenset[str], dict[str, Any]]:
        """Returns the groups that berth knows among these, and the variables that they give a host."""
        names = frozenset(group.name for group in groups)
        bare = AnsibleHost(f"a host in {sorted(names)}")
        for group in groups:
            bare.add_group(group)
        return names.intersection(KNOWN_GROUPS), _host_part(self._manager.get_vars(host=bare, include_hostvars=False))

    def _names_in_host_vars(self) -> set[str]:
        """Returns the file names in host_vars, with and without endings such as `.sops.yml`."""
        names = (path.name.casefold() for folder in self._vars_folders() for path in folder.glob("host_vars/*"))
        return {name.rsplit(".", endings)[0] for name in names for endings in range(name.count(".") + 1)}

    def _out_of_reach(self, variables: Mapping[str, Any]) -> Iterator[Finding]:
        """Reports variables that are set only where berth does not read, lest they be ignored in silence."""
        groups = (group for group in self._inventory.groups.values() if not self._groups.is_left_out(group))
        places = {f"the group {group.name}": self._group_variables(group) for group in groups}
        hosts = filter(self._groups.plays, self._inventory.hosts.values())
        places |= {f"the host {host.name}": host.vars for host in hosts}
        told = set(variables)
        for place, found in places.items():
            for name in (name for name in found if name not in told and is_ours(str(name))):
                told.add(name)
                cause = f"it is set only on {place}, and berth reads the variables of {self.source.name}"
                severity: Severity = "error" if name in _WORKLOAD_LISTS else "warning"
                yield Finding("input", severity, str(name), cause, "Move it to the group OSEv3, or to all.")

    def _group_variables(self, group: Any) -> dict[str, Any]:
        if group.name not in self._by_group:
            found = dict(group.vars)
            with suppress(AnsibleError):  # such as a vault that this run has no password for, and no use for
                found |= get_vars_from_inventory_sources(self._loader, self._sources, [group], "task")
                found |= get_vars_from_path(self._loader, self._loader.get_basedir(), [group], "task")
            self._by_group[group.name] = found
        return self._by_group[group.name]

    def _playbook_folders(self) -> list[Path]:
        return [Path(str(folder)) for folder in self._task_vars.get("ansible_search_path", ())]

    def _vars_folders(self) -> list[Path]:
        return [*self._folders, Path(self._loader.get_basedir())]

    def _decrypt(self, content: bytes) -> bytes:
        try:
            return internals.decrypt(self._loader, content.replace(b"\r\n", b"\n"))
        except AnsibleError:
            raise ValueError("it is a vault, and this run has no password for it") from None


def _host_part(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {name: variables[name] for name in variables if name in _HOST_VARIABLES}


def _is_literal(value: Any) -> bool:
    if isinstance(value, str):
        return not is_template(value)
    return isinstance(value, (int, dict, list)) and not any(map(is_template, leaves(value)))
