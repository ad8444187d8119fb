"""Ansible's inventory as plain data, with no connection to any host."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.host import Host as AnsibleHost
from ansible.vars.plugins import get_vars_from_inventory_sources, get_vars_from_path

from .._core.inventory.certificates import RemoteFiles
from .._core.inventory.nodes import CONTROL_PLANE_GROUPS, HOST_VARIABLES, NODE_GROUPS, Host
from .._core.inventory.variables import is_ours, is_relevant
from .._core.inventory.wanted import Given
from .._core.model.findings import Finding, Severity
from .._core.reading.files import Files
from .plain import is_template, plain
from .sources import check_sources, source_paths
from .variables import Evaluator

# openshift-ansible ran on the first master, so that host's variables count.
_SOURCE_GROUPS = (*CONTROL_PLANE_GROUPS, "OSEv3", *NODE_GROUPS, "k8s_cluster")
_WORKLOAD_LISTS = ("openshift_hosted_routers", "berth_operators")


class Inventory:
    def __init__(self, task: Any, task_vars: Mapping[str, Any], templar: Any) -> None:
        self._task, self._task_vars, self._templar = task, task_vars, templar
        self._manager = task.get_variable_manager()
        self._inventory, self._loader = self._manager._inventory, self._manager._loader
        self._findings = list(check_sources(self._inventory))
        self.paths = source_paths(self._inventory)
        self.source = self._source_host()

    def given(self, overrides: Mapping[str, Any], remote_files: RemoteFiles | None) -> Given:
        """`overrides` are a task's arguments, which Ansible has evaluated."""
        raw = self._raw_variables()
        evaluator = Evaluator(self._templar, raw)
        names = [name for name in raw if isinstance(name, str) and is_relevant(name) and name not in overrides]
        variables = {plain(name): evaluator.value_of(name) for name in names} | dict(overrides)
        for value in (*(raw[name] for name in names), *self._raw_arguments()):
            evaluator.learn_secrets(value)
        folders = [path if path.is_dir() else path.parent for path in self.paths]
        files = Files([*folders, Path(), *self._playbook_folders()], self._decrypt)
        findings = [*self._findings, *self._out_of_reach(variables)]
        return Given(variables, list(self._hosts()), files, frozenset(evaluator.secrets), remote_files, findings)

    def variables_of(self, name: str) -> Mapping[str, Any]:
        found: Mapping[str, Any] = self._manager.get_vars(host=self._inventory.get_host(name), include_hostvars=False)
        return found

    def _source_host(self) -> Any:
        groups = self._inventory.groups
        own = self._inventory.get_host(self._task_vars["inventory_hostname"])
        if any(group.name in _SOURCE_GROUPS for group in own.get_groups()):
            return own
        for name in _SOURCE_GROUPS:
            for host in groups[name].get_hosts() if name in groups else ():
                if "=" not in host.name:
                    return host
        return own

    def _raw_variables(self) -> dict[str, Any]:
        own, source = self._task_vars["inventory_hostname"], self.source
        groups = self._inventory.groups
        if "OSEv3" in groups and groups["OSEv3"] not in source.get_groups():
            # An inventory may have the variables on OSEv3 and no host in it.
            stand_in = AnsibleHost(source.name)
            stand_in.vars.update(source.vars)
            for group in (*source.get_groups(), groups["OSEv3"]):
                stand_in.add_group(group)
            source = stand_in
        elif source.name == own:
            return dict(self._task_vars)
        theirs = self._manager.get_vars(play=self._task.get_play(), host=source, task=self._task)
        # What set_fact, register and include_vars gave this task's own host wins over the inventory.
        set_here = {*self._manager._nonpersistent_fact_cache.get(own, ()), *self._manager._vars_cache.get(own, ())}
        loop = {str(self._task_vars.get(name)) for name in ("ansible_loop_var", "ansible_index_var")}
        kept = {name: self._task_vars[name] for name in set_here | loop if name in self._task_vars}
        return {**self._task_vars, **theirs, **kept}

    def _raw_arguments(self) -> Iterator[Any]:
        """The task's own are evaluated by now, and no longer show which came from a vault."""
        yield from (self._task.get_ds(), self._task.get_play().module_defaults)
        holder = self._task
        while holder := holder._parent:
            yield holder.module_defaults

    def _hosts(self) -> Iterator[Host]:
        """Hosts in the same groups share those groups' variables, which are looked up once."""
        by_groups: dict[frozenset[str], dict[str, Any]] = {}
        with_files = self._names_in_host_vars()
        set_later = {*self._manager._nonpersistent_fact_cache, *self._manager._vars_cache}
        for host in self._inventory.hosts.values():
            groups = frozenset(group.name for group in host.get_groups())
            if groups not in by_groups:
                bare = AnsibleHost(f"a host in {sorted(groups)}")
                for group in host.get_groups():
                    bare.add_group(group)
                by_groups[groups] = _host_part(self._manager.get_vars(host=bare, include_hostvars=False))
            own = by_groups[groups] | _host_part(host.vars)
            has_own_files = host.name.partition("/")[0].casefold() in with_files
            if has_own_files or host.name in set_later or not all(map(_is_literal, own.values())):
                whole = self.variables_of(host.name)
                evaluator = Evaluator(self._templar, whole)
                own = {name: evaluator.value_of(name) for name in _host_part(whole)}
            else:
                own = {name: Evaluator(None, own).value_of(name) for name in own}
            yield Host(plain(host.name), groups.intersection(NODE_GROUPS), own)

    def _names_in_host_vars(self) -> set[str]:
        """Each name with and without its endings, of which a vars plugin may have several, as in `.sops.yml`."""
        names = (path.name.casefold() for folder in self._vars_folders() for path in folder.glob("host_vars/*"))
        return {name.rsplit(".", endings)[0] for name in names for endings in range(name.count(".") + 1)}

    def _out_of_reach(self, variables: Mapping[str, Any]) -> Iterator[Finding]:
        """A variable that is set only on a group or host that berth does not read would be ignored in silence."""
        places = {f"the group {name}": self._group_variables(group) for name, group in self._inventory.groups.items()}
        places |= {f"the host {name}": host.vars for name, host in self._inventory.hosts.items()}
        told = set(variables)
        for place, found in places.items():
            for name in (name for name in found if name not in told and is_ours(str(name))):
                told.add(name)
                cause = f"it is set only on {place}, and berth reads the variables of {self.source.name}"
                severity: Severity = "error" if name in _WORKLOAD_LISTS else "warning"
                yield Finding("input", severity, str(name), cause, "Move it to the group OSEv3, or to all.")

    def _group_variables(self, group: Any) -> dict[str, Any]:
        sources, playbook = self._inventory._sources, self._loader.get_basedir()
        try:
            files = get_vars_from_inventory_sources(self._loader, sources, [group], "task")
            return {**group.vars, **files, **get_vars_from_path(self._loader, playbook, [group], "task")}
        except AnsibleError:
            return dict(group.vars)  # such as a vault that this run has no password for, and no use for

    def _playbook_folders(self) -> list[Path]:
        return [Path(str(folder)) for folder in self._task_vars.get("ansible_search_path", ())]

    def _vars_folders(self) -> list[Path]:
        return [*(path if path.is_dir() else path.parent for path in self.paths), Path(self._loader.get_basedir())]

    def _decrypt(self, content: bytes) -> bytes:
        try:
            return bytes(self._loader._vault.decrypt(content.replace(b"\r\n", b"\n")))
        except AnsibleError:
            raise ValueError("it is a vault, and this run has no password for it") from None


def _host_part(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {name: variables[name] for name in HOST_VARIABLES if name in variables}


def _is_literal(value: Any) -> bool:
    return isinstance(value, str | int | dict | list) and not is_template(str(value))
