"""Gives a fix the key that its lines go under, where the inventory does not have that key yet."""

from __future__ import annotations

import re
import textwrap
from dataclasses import replace

from ..inventory.wanted import Wanted
from ..model.fix_lines import FIRST_SHARD, UNLISTED_SHARD, VARIABLES, block
from ..model.plan import Plan

_BLOCK = re.compile(
    r"(?P<place>(?P<entry>(?:berth_operators|openshift_hosted_routers)\[\d+\])\.(?P<key>edits|ports)"
    r"|berth_reserved_ports|berth_waive|openshift_hosted_router_edits|openshift_hosted_routers\[0\])"
    r"(?P<rest>(?: [^\n]*)?:\n)(?P<lines>  .*(?:\n  .*)*)"
)


def with_first_blocks(plan: Plan, wanted: Wanted) -> Plan:
    """Adds the enclosing key to the fixes that need one which the inventory lacks.

    Only the first fix for a key has it. Pasted twice, a key would lose what the first paste put under it.
    """
    written = _written(wanted)

    def under_its_key(found: re.Match[str]) -> str:
        place, lines = found["place"], found["lines"]
        if place in written:
            return found[0]
        written.add(place)
        key = found["key"] or place.partition("[")[0]
        if place == FIRST_SHARD:
            lines = f"{block([{'name': wanted.shards[0].name}])}\n{textwrap.indent(lines, '  ')}"
        return f"{found['entry'] or VARIABLES}{found['rest']}  {key}:\n{textwrap.indent(lines, '  ')}"

    findings = (one if one.waiver else replace(one, fix=_BLOCK.sub(under_its_key, one.fix)) for one in plan.findings)
    return replace(plan, findings=tuple(findings))


def _written(wanted: Wanted) -> set[str]:
    """Returns the lists and mappings that have something in them, usable or not."""
    places = [finding.where for finding in wanted.findings]
    places += [edit.where for shard in wanted.shards for edit in shard.edits]
    places += [edit.where for operator in wanted.operators for edit in operator.edits]
    places += [port.slot.source for operator in wanted.operators for port in operator.ports]
    places += [entry.where for entry in wanted.settings.site_entries]
    places += ["berth_waive" for waiver in wanted.waivers if waiver.reason != "openshift_disable_check"]
    written = {found[0] for place in places if (found := re.match(r"\w+(\[\d+\]\.\w+)?", place))}
    return written if any(shard.where == UNLISTED_SHARD for shard in wanted.shards) else {*written, FIRST_SHARD}
