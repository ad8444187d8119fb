"""The options that the commands share, and the workspace that they describe."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from .._core.inventory.shards import wants_routers
from .._core.inventory.wanted import Given
from .._core.model.findings import bad_input
from .._core.model.objects import Obj, mapping
from .._core.model.release import parse_release
from .._core.reading.fields import Fields
from .._core.reading.files import Files, parse_documents
from .._core.reading.manifests import read_text
from .._core.reading.values import Unusable, items
from .._runs.workspace import Workspace

_F = TypeVar("_F", bound=Callable[..., Any])
_LIVE = ("berth_kubeconfig", "berth_context", "berth_probe")
_ADD_UP = ("berth_reserved_ports", "berth_programs", "berth_waive")
FORMATS = ("text", "json", "sarif", "github", "junit")
PATH = click.Path(readable=False)  # for completion; berth's own readers say what is wrong with a file


class Parsed(click.ParamType):  # type: ignore[type-arg]
    """Reads a value as the inventory's reader does."""

    def __init__(self, name: str, parser: Callable[[Any], Any]) -> None:
        self.name, self._parser = name, parser

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parser(value) if isinstance(value, str) else value
        except Unusable as fault:
            self.fail(f"{fault.cause}. {fault.fix}", param, ctx)


def _release(text: str) -> str:
    if not parse_release(text):
        fix = "Write one such as 4.16. A Helm release is named with --name."
        raise Unusable(f"{text} is not an OpenShift release", fix)
    return text


@dataclass(frozen=True)
class Cluster:
    """Which cluster a command is about, and what the site says of it."""

    snapshot: tuple[str, ...]
    kubeconfig: str | None
    context: str | None
    probe: bool
    probe_image: str | None
    platform: str | None
    release: str | None
    variables: tuple[str, ...]

    def __post_init__(self) -> None:
        if self.probe and self.snapshot and not (self.kubeconfig or self.context):
            raise click.UsageError("--probe needs a cluster. A snapshot has the sockets if it was saved with --probe.")

    @property
    def is_named(self) -> bool:
        return bool(self.kubeconfig or self.context or self.probe)

    def workspace(self, *, workloads: bool = False, offline: bool = False) -> Workspace:
        """Returns the workspace that the options describe.

        Options outrank the variables files. It writes no file. Raises Refusal.
        """
        variables: Obj = {}
        texts: dict[str, str] = {}  # by variable; under "" that of the last file, which takes a new one
        for name in self.variables:
            text = read_text(Files(), Path(name), name, "--vars")
            found = _variables_in(name, text)
            variables, texts = _joined(variables, found), texts | dict.fromkeys(("", *found), text)
        if offline or (self.snapshot and not self.is_named):
            variables = {name: value for name, value in variables.items() if name not in _LIVE}
        options = {
            "berth_snapshot": list(self.snapshot),
            "berth_kubeconfig": self.kubeconfig,
            "berth_context": self.context,
            "berth_probe": "pod" if self.probe else None,
            "berth_probe_image": self.probe_image,
            "berth_platform": self.platform,
            "openshift_release": self.release,
        }
        variables |= {name: value for name, value in options.items() if value}
        # An inventory with no workload gets the default router. A file of waivers must not.
        workloads = workloads and ("berth_operators" in variables or _names_routers(variables))
        files = Files([Path(), *(Path(os.path.dirname(name)) for name in self.variables)])
        sources = [Path(name).absolute() for name in self.variables]
        given = Given(variables, files=files, written_in=lambda name: (texts.get(name) or texts.get("", ""), 0))
        return Workspace(given, sources, check_mode=True, workloads=workloads)


def _names_routers(variables: Obj) -> bool:
    return wants_routers(Fields(variables | {"berth_operators": [{}]}, "", []))


def _variables_in(name: str, text: str) -> Obj:
    """Reads the variables of a file. In a YAML inventory, the groups hold them under `vars`."""
    if text.startswith("$ANSIBLE_VAULT"):
        raise bad_input("--vars", f"{name} is encrypted", "Keep what berth needs in a plain file of its own.")
    variables: Obj = {}
    for line, document in parse_documents(text, name, "--vars"):
        if not isinstance(document, dict):
            raise bad_input("--vars", f"{name}, line {line}: it is no mapping", "Write it like a file in group_vars.")
        variables = _joined(variables, document | _group_variables(document))
    return variables


def _joined(earlier: Obj, later: Obj) -> Obj:
    """Merges two files' variables. The later wins, but the site's lists add up: a lost entry would hide a conflict."""
    joined = earlier | later
    for name in (name for name in _ADD_UP if name in earlier and name in later):
        try:
            first = items(earlier[name])
            joined[name] = first + [entry for entry in items(later[name]) if entry not in first]
        except Unusable as fault:
            raise bad_input(name, fault.cause, fault.fix) from None
    return joined


def _group_variables(groups: Obj) -> Obj:
    found: Obj = {}
    for group in groups.values():
        found |= mapping(group, "vars") | _group_variables(mapping(group, "children"))
    return found


def _all_of(*options: Callable[[_F], _F]) -> Callable[[_F], _F]:
    def decorate(command: _F) -> _F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def cluster_options(command: _F) -> _F:
    """Adds the options whose values are the fields of `Cluster`."""
    snapshot = "A file, folder or archive of the cluster's objects, in place of the cluster. May be repeated."
    variables = "A YAML file of inventory variables, such as berth_reserved_ports, berth_programs and berth_waive."
    decorate: Callable[[_F], _F] = _all_of(
        click.option("--snapshot", "-s", multiple=True, type=PATH, help=snapshot),
        click.option("--kubeconfig", type=PATH, help="The cluster's kubeconfig."),
        click.option("--context", help="The context in the kubeconfig."),
        click.option("--probe", is_flag=True, help="Read the nodes' sockets too, with a short-lived pod on each."),
        click.option("--probe-image", metavar="IMAGE", help="Any image with a shell, for that pod."),
        click.option("--platform", type=click.Choice(["openshift", "kubernetes"]), help="By default the cluster's."),
        click.option("--release", type=Parsed("version", _release), help="OpenShift's release, such as 4.16."),
        click.option("--vars", "--variables", "-e", "variables", multiple=True, type=PATH, help=variables),
    )
    return decorate(command)


def format_option(*formats: str) -> Callable[[_F], _F]:
    choice = click.Choice(formats or FORMATS)
    return click.option("--format", "-o", "form", type=choice, default="text", help="json has the form of plan.json.")


def baseline_option(command: _F) -> _F:
    text = "The JSON of an earlier run. Its findings are waived, so that only new ones fail."
    return click.option("--baseline", type=PATH, help=text)(command)


def verbose_option(command: _F) -> _F:
    return click.option("--verbose", "-v", is_flag=True, help="Show notes and waived findings too.")(command)
