"""Runs the checks on what already runs."""

from __future__ import annotations

from dataclasses import replace

from ..audit.blocked_ports import one_error_for_each_crash
from ..audit.open_sockets import with_open_sockets
from ..checks.check_input import CheckInput
from ..inventory.wanted import Wanted
from ..model.plan import Plan
from ..placement.placer import Placer
from ..placement.running import running_workloads
from ..ports.advice import MoveAdvice
from ..ports.ledger import Ledger
from ..ports.obstacles import Obstacles
from ..site.site import Site
from .checking import checked
from .first_blocks import with_first_blocks
from .planner import empty_plan


def make_audit(wanted: Wanted, site: Site) -> Plan:
    return audited(audit_input(wanted, site))


def audited(given: CheckInput) -> Plan:
    """Runs an audit's checks, and reports each crash loop once."""
    plan = with_first_blocks(checked(given), given.wanted)
    return replace(plan, findings=one_error_for_each_crash(plan.findings))


def audit_input(wanted: Wanted, site: Site) -> CheckInput:
    """Reads the site's running workloads as the input of the checks."""
    settings, existing, registry = wanted.settings, site.existing, site.registry
    placer = Placer(site.fleet, existing, (), site.platform, settings.default_selector)
    running = with_open_sockets(running_workloads(existing, placer, settings.programs), site.fleet, site.reports)
    ledger = Ledger(running, placer)
    for workload in running:
        ledger.take_claims(workload)
    obstacles = Obstacles(registry, settings.node_ports, settings.source_ports, site.reports, running, running)
    move = MoveAdvice((), ledger, obstacles, site.release).how_to_move
    plan = replace(empty_plan(wanted, site), running=tuple(running), holders=tuple(running))
    return CheckInput("audit", plan, wanted, site, placer, move, earlier=wanted.findings)
