"""Adds the load balancer's frontends to a plan."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from ..balancer.frontends import assign_frontends, shared_frontends
from ..balancer.routers import routers_of
from ..inventory.wanted import Wanted
from ..model.existing import Existing
from ..model.findings import Finding
from ..model.frontends import Frontend, HeldFrontends
from ..model.plan import Plan
from ..model.wording import listed
from .gate import with_findings

_ROUTER_KINDS = ("Deployment", "DeploymentConfig", "DaemonSet")


def with_frontends(
    plan: Plan, wanted: Wanted, existing: Existing, held: HeldFrontends, in_lock: Collection[str] = ()
) -> Plan:
    """Returns the plan with each router's frontends, and with the findings on those that clash."""
    routers = routers_of(plan)
    known = {workload.key for router in routers for workload in (router.workload, *router.running)}
    source = _source(existing)
    kept = {key: frontends for key, frontends in held.own.items() if key in known or not plan.manages_routers}
    # Only the cluster can show that another's router is gone.
    kept |= {key: frontends for key, frontends in held.others.items() if key in known or source != "cluster"}
    by_place = {shard.where: shard.frontends for shard in wanted.shards if shard.frontends}
    written = {r.key: by_place[r.workload.where] for r in routers if r.workload.where in by_place}
    frontends = assign_frontends(routers, written, kept, in_lock)
    own = {workload.key for workload in plan.workloads} | (set() if plan.manages_routers else held.own.keys())
    findings = list(shared_frontends(routers, frontends, written))
    if plan.workloads and (absent := sorted(frontends.keys() - known - own)):
        cause = f"haproxy.cfg is partial: it lacks {listed(absent)}, which an earlier run saw on the cluster"
        findings.append(Finding("rollout", "info", "", cause, "Deploy the one that `preflight` writes."))
    parts = ({key: each for key, each in frontends.items() if (key in own) == is_own} for is_own in (True, False))
    return with_findings(replace(plan, frontends=HeldFrontends(*parts), routers_from=source), findings, wanted)


def are_own_ports(plan: Plan) -> bool:
    """Tells whether every frontend is a shard's, and where it would be if nothing held it."""
    own = {router.key: {each.purpose: Frontend(each.port) for each in router.after} for router in routers_of(plan)}
    return plan.frontends == (own, {})


def _source(existing: Existing) -> str:
    """Returns where all routers are known from, or empty text when some may be missing."""
    sees_makers = existing.knows("Deployment") and not any(kind in existing.unreadable for kind in _ROUTER_KINDS)
    if not (sees_makers or existing.knows("Pod")):
        return ""
    return "cluster" if existing.live else "snapshot"
