"""port-ephemeral: a port that the kernel may give to any outgoing connection first.

It is a warning where `install` will reserve the port, and else an error.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from ..hosts.pools import how_to_reserve
from ..hosts.reports import HostReport
from ..model.findings import Finding, PerPort, Severity, Skipped, port_finding
from ..model.masks import union
from ..model.nodes import NO_NODES, Fleet, NodeSet
from ..model.wording import listed, some_nodes
from ..model.workload import HowToMove, Workload
from ..sockets.claims import label_of
from .check_input import CheckInput, Results

_SETTING = "net.ipv4.ip_local_reserved_ports"


def run(given: CheckInput) -> Results:
    site, source_ports = given.site, given.plan.source_ports
    ranges = {source_ports, *(report.source_ports for report in site.reports.values())}
    if any(low <= claim.socket.port <= high for low, high in ranges for w in given.workloads for claim in w.claims):
        reserves = given.run == "plan" and given.wanted.settings.manage_reservations
        reserving = site.fleet.named(site.preparable) if reserves else NO_NODES
        yield from check_port_ephemeral(
            given.workloads, site.fleet, site.reports, source_ports, reserving, given.how_to_move, site.pool_of
        )
    users = [workload.nodes for workload in given.workloads if workload.claims]
    read = site.fleet.named(node for node, report in site.reports.items() if not report.file)
    if users and (union(users) & ~read or not site.fleet):
        reason = "a node that was not read was taken to have the source ports {}-{}".format(*source_ports)
        yield Skipped("port-ephemeral", reason, is_minor=True)


def check_port_ephemeral(
    workloads: Sequence[Workload],
    fleet: Fleet,
    reports: Mapping[str, HostReport],
    source_ports: tuple[int, int],
    will_reserve: NodeSet,
    how_to_move: HowToMove,
    pool_of: Mapping[str, str],
) -> Iterator[Finding]:
    assumed = HostReport("", source_ports, (), False, {})
    known = {node for node, report in reports.items() if not report.file}
    # Hosts with the same settings are judged once.
    alike = fleet.partition(lambda node: _settings_of(reports[node.name]) if node.name in known else None)
    groups = [(assumed if key is None else HostReport("host", *key, False, {}), nodes) for key, nodes in alike.items()]

    @cache
    def exposed(port: int) -> list[tuple[HostReport, NodeSet]]:
        return [(report, nodes) for report, nodes in groups if report.is_ephemeral(port)]

    for workload in workloads:
        for claim in workload.claims:
            port = claim.socket.port
            for reserved in (False, True) if claim.bound else ():
                covered = will_reserve if workload.managed else NO_NODES
                scope = workload.nodes & (covered if reserved else ~covered)
                found = [(report, nodes & scope) for report, nodes in exposed(port) if nodes & scope]
                if not fleet and reserved == bool(will_reserve) and assumed.is_ephemeral(port):
                    found = [(assumed, NO_NODES)]
                if not found:
                    continue
                names = fleet.names(union(nodes for _, nodes in found))
                ranges = listed(list(dict.fromkeys(_range_of(report) for report, _ in found)))
                verdict = (
                    f", in the source-port range {ranges}"
                    f"{f' of {some_nodes(names)}' if names else ''}: an outgoing connection can take it first"
                )
                fix = f"{how_to_move(workload, claim)}\n{_how_to_reserve(port, reserved, names, pool_of)}"
                severity: Severity = "info" if claim.doubt else "warning" if reserved else "error"
                parts = PerPort(f"{workload.key} takes", label_of(claim), verdict, "", fix)
                yield port_finding("port-ephemeral", severity, workload.where, workload.key, port, parts, names)


def _settings_of(report: HostReport) -> tuple[tuple[int, int], tuple[tuple[int, int], ...]]:
    return report.source_ports, report.reserved


def _range_of(report: HostReport) -> str:
    low, high = report.source_ports
    return f"{low}-{high}" if report.host else f"{low}-{high} (assumed)"


def _how_to_reserve(port: int, by_install: bool, nodes: Sequence[str], pool_of: Mapping[str, str]) -> str:
    pools = [pool_of[node] for node in nodes if node in pool_of]
    if by_install:
        keep = f"Or keep it: `install` will reserve {port} in {_SETTING} on these nodes."
        return f"{keep} For nodes that the cluster makes anew, {how_to_reserve(pools)}." if pools else keep
    ways = [f"{how_to_reserve(pools)}; `berth_probe: pod` then shows it in {_SETTING}"] if pools else []
    if len(pools) < len(nodes) or not nodes:
        others = listed([node for node in nodes if node not in pool_of]) if pools else "each node"
        ways.append(f"add {port} to {_SETTING} on {others}, in /etc/sysctl.d too")
    return f"Or reserve it, which `install` will not do here: {'; and '.join(ways)}."
