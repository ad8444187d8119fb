"""The checks, on what already runs."""

from __future__ import annotations

from dataclasses import replace

from ..audit.findings import audit_findings
from ..audit.open_sockets import with_open_sockets
from ..checks.port_ephemeral import check_port_ephemeral
from ..checks.port_node_range import check_port_node_range
from ..checks.port_reserved import check_port_reserved
from ..checks.port_unregistered import check_port_unregistered
from ..checks.route_coverage import check_route_coverage
from ..inventory.wanted import Wanted
from ..model.findings import Finding, Skipped
from ..model.plan import Plan
from ..placement.placer import Placer
from ..placement.running import running_workloads
from ..ports.ledger import Ledger
from ..ports.moves import Moves
from ..ports.obstacles import Obstacles
from .planner import empty_plan
from .scene import Scene
from .verdict import settled

_FOR_NEW_PODS = ("edit", "scc", "pod-security", "certificate")


def make_audit(wanted: Wanted, scene: Scene) -> Plan:
    settings, existing, registry = wanted.settings, scene.existing, scene.registry
    placer = Placer(scene.fleet, existing, (), scene.platform, settings.default_selector)
    running = with_open_sockets(running_workloads(existing, placer), scene.fleet, scene.reports)
    ledger = Ledger(running, placer)
    for workload in running:
        ledger.take_claims(workload)
    obstacles = Obstacles(registry, settings.node_ports, settings.source_ports, scene.reports, running, running)
    move = Moves((), ledger, obstacles).how_to_move
    findings = [
        *wanted.findings,
        *audit_findings(running, existing, placer, scene.reports, move),
        *check_port_reserved(running, registry, move),
        *check_port_unregistered(running, registry),
        *check_port_ephemeral(running, scene.fleet, scene.reports, settings.source_ports, 0, move),
        *check_port_node_range(running, settings.node_ports, move),
        *check_route_coverage((), running, running, existing),
        *scene.blind_spots(scene.fleet.all),
    ]
    if not existing.live and not existing.knows("Pod") and not running:
        fix = "Add the output of `kubectl get nodes,pods,deployments,daemonsets -A -o json` to it."
        findings.append(Finding("input", "warning", "berth_snapshot", "it has no pods to audit", fix, unchecked=True))
    plan = empty_plan(wanted, scene)
    skipped = {skip.check: skip for skip in plan.skipped}
    skipped |= {check: Skipped(check, "it judges what an inventory would install") for check in _FOR_NEW_PODS}
    return replace(
        plan,
        running=tuple(running),
        holders=tuple(running),
        findings=settled(findings, wanted),
        skipped=tuple(skipped.values()),
    )
