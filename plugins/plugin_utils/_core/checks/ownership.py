"""ownership: objects that the plan would change, but that are not this inventory's."""

from __future__ import annotations

from ..lifecycle.mark_format import check_mark_format
from ..lifecycle.ownership import check_ownership
from .check_input import CheckInput, Results


def run(given: CheckInput) -> Results:
    plan, existing = given.plan.with_unmanaged_apart(), given.site.existing
    if existing.by_kind:
        yield from check_mark_format(plan.objects, existing, plan.inventory_id)
    if existing.live:
        adopt = given.wanted.settings.adopt
        yield from check_ownership(plan.objects, existing, plan.inventory_id, adopt, installing=False)
