"""Runs the checks on what already runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..audit.blocked_ports import CRASH_LOOPS
from ..audit.open_sockets import with_open_sockets
from ..checks.check_input import CheckInput
from ..checks.drift import ports_to_go_back_to
from ..inventory.wanted import Wanted
from ..model.findings import Finding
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
    return replace(plan, findings=_one_error_for_each_crash(plan.findings))


def audit_input(wanted: Wanted, site: Site) -> CheckInput:
    """Reads the site's running workloads as the input of the checks."""
    settings, existing, registry = wanted.settings, site.existing, site.registry
    placer = Placer(site.fleet, existing, (), site.platform, settings.default_selector)
    running = with_open_sockets(running_workloads(existing, placer, settings.programs), site.fleet, site.reports)
    ledger = Ledger(running, placer)
    for workload in running:
        ledger.take_claims(workload)
    obstacles = Obstacles(registry, settings.node_ports, settings.source_ports, site.reports, running, running)
    installed = ports_to_go_back_to(running, existing).values()
    move = MoveAdvice((), ledger, obstacles, site.release, spoken_for=installed).how_to_move
    plan = replace(empty_plan(wanted, site), running=tuple(running), holders=tuple(running))
    return CheckInput("audit", plan, wanted, site, placer, move, earlier=wanted.findings)


def _one_error_for_each_crash(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Turns into notes the errors that only foresee a crash loop which another error reports as a fact."""
    crashes = [f for f in findings if (f.check, f.severity) == ("port-in-use", "error") and CRASH_LOOPS in f.cause]

    def is_covered(finding: Finding) -> bool:
        return (
            finding.check in ("port-conflict", "port-reserved", "port-ephemeral")
            and finding.severity == "error"
            and any(c.port == finding.port and set(finding.workloads) <= set(c.workloads) for c in crashes)
            and any(c.workloads[0] in finding.workloads for c in crashes)
        )

    kept = [f for f in findings if not is_covered(f)]
    return (*kept, *(replace(f, severity="info") for f in findings if is_covered(f)))
