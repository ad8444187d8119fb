"""All that an inventory asks for."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.nodes import Node
from ..reading import values
from ..reading.fields import Fields
from ..reading.files import Files
from .certificates import CertificateReader, RemoteFiles
from .nodes import Host, read_nodes, report_variables_as_hosts
from .operators import Operator, read_operators
from .settings import Settings, read_settings
from .shards import Shard, read_shards, wants_routers
from .snapshot import read_snapshot
from .variables import ROUTER, report_unused
from .waivers import Waiver, read_waivers


class Given(NamedTuple):
    """An inventory as plain data."""

    variables: Mapping[str, Any]
    hosts: Sequence[Host] = ()
    files: Files = Files()
    secrets: frozenset[str] = frozenset()  # texts that came from a vault
    remote_files: RemoteFiles | None = None
    findings: Sequence[Finding] = ()  # about the inventory's own files
    name: str = ""  # AWX's name for the inventory
    part: str = ""  # the groups that --limit chose, where other groups have other workloads
    # For a variable's name: the text of the file that sets it, or would, and the line there or 0.
    written_in: Callable[[str], tuple[str, int]] = lambda name: ("", 0)


class Wanted(NamedTuple):
    """What an inventory asks for, parsed, with the findings on its faults."""

    settings: Settings
    shards: tuple[Shard, ...]
    operators: tuple[Operator, ...]
    manages_routers: bool
    nodes: list[Node]
    hosts: Sequence[Host]
    snapshot: Existing
    waivers: tuple[Waiver, ...]
    secrets: frozenset[str]
    findings: tuple[Finding, ...]


def read_inventory(given: Given, checks: Mapping[str, bool], *, workloads: bool = True) -> Wanted:
    """Parses an inventory. Every fault becomes a finding of the result."""
    variables = Fields(given.variables, "", list(given.findings))
    # What is left of an inventory that Ansible could not parse must not become the default router.
    workloads = workloads and not any(finding.severity == "error" for finding in given.findings)
    report_unused(variables)
    report_variables_as_hosts(given.hosts, variables)
    settings = read_settings(variables)
    manages_routers = variables.get("openshift_hosted_manage_router", values.flag, True)
    shards: tuple[Shard, ...] = ()
    operators: tuple[Operator, ...] = ()
    if workloads and manages_routers and wants_routers(variables):
        remote = variables.get(f"{ROUTER}_certificate_from_remote", values.flag, False)
        certificates = CertificateReader(given.files, remote, given.remote_files)
        shards = read_shards(variables, certificates, settings.router_kind)
    if workloads and variables.has("berth_operators"):
        operators = read_operators(variables, given.files)
    return Wanted(
        settings=settings,
        shards=shards,
        operators=operators,
        manages_routers=manages_routers,
        nodes=read_nodes(given.hosts, variables),
        hosts=given.hosts,
        snapshot=read_snapshot(variables, given.files),
        waivers=read_waivers(variables, checks),
        secrets=given.secrets | {shard.stats_password for shard in shards if shard.stats_password},
        findings=tuple(variables.findings),
    )
