"""`route-coverage`: Routes that lose their shard (error), that have none (warning), or that have several (info).

With Routes in the cluster or in `berth_snapshot`, berth works out which routers admit each one, before and after the
plan. Every router counts, whether or not it is berth's, unless it is scaled to 0.

Routes, and severity:
- that a router admits now, and none after this plan: error, naming the setting that changes
- that no router admits, before or after: warning, by cause: labels, domain lists or wildcards
- whose only possible routers have a filter that berth cannot evaluate: warning: not checked
- that several routers admit: info

berth evaluates `ROUTE_LABELS`, `NAMESPACE_LABELS`, `ROUTER_ALLOWED_DOMAINS`, `ROUTER_DENIED_DOMAINS` and
`ROUTER_ALLOW_WILDCARD_ROUTES`, and their flags. It cannot evaluate `PROJECT_LABELS`, `ROUTE_FIELDS`, `valueFrom`,
`envFrom`, domain lists on a router that overrides host names, or `NAMESPACE_LABELS` without the namespaces. It does not
look at a route's certificate, or at two routes that claim one host.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..model.existing import Existing
from ..model.findings import Finding
from ..model.workload import Workload
from ..routes.coverage import Coverage
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    plan = given.plan
    return check_route_coverage(plan.workloads, plan.holders, plan.running, given.site.existing)


def check_route_coverage(
    workloads: Sequence[Workload], holders: Sequence[Workload], running: Sequence[Workload], existing: Existing
) -> Iterator[Finding]:
    if existing.all("Route"):
        yield from Coverage(workloads, holders, running, existing).findings()
