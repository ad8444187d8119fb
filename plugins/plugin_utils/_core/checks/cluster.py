"""cluster: kinds that the account may not list. Refused requests are reported where they are made."""

from __future__ import annotations

from ..model.findings import Finding
from ..model.wording import listed
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    reasons = given.site.existing.unreadable
    # Without the budgets, shards get none. A check that misses one of the other two says so itself.
    if kinds := sorted(reasons.keys() - {"PodDisruptionBudget", "PriorityClass", "Infrastructure"}):
        cause = f"not checked against {listed(kinds, 20)}: {reasons[kinds[0]]}"
        fix = "Let the account list these kinds (docs/cluster-access.md has the role), or put them in berth_snapshot."
        yield Finding("cluster", "warning", "", cause, fix, unchecked=True)
