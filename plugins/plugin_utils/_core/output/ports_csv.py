"""ports.csv: the host ports of each group of nodes, for whoever runs the firewall."""

from __future__ import annotations

import re
from functools import cache

from ..model.plan import Plan
from .markup import without_controls
from .port_map import port_map

_HEADER = "node group,port,protocol,address,holder,purpose"
# In many countries a spreadsheet also starts a new cell at a semicolon.
_FORMULA_START = re.compile(r"""(^|;)(?=[\s"]*[=+@\uff1d\uff0b\uff0d\uff20-])""")


def ports_csv(plan: Plan) -> str:
    known = cache(cell)
    lines = [_HEADER]
    for group, uses in port_map(plan).columns:
        title = known(group.title)
        for workload, claim in uses:
            port, protocol, address = claim.socket
            purpose = (claim.name or claim.source) + ("" if claim.bound else " (held, not bound)")
            lines.append(f"{title},{port},{known(protocol)},{known(address)},{known(workload.key)},{known(purpose)}")
    return "\n".join(lines) + "\n"


def cell(text: str) -> str:
    """Writes a text as one CSV cell that no spreadsheet takes for a formula."""
    text = _FORMULA_START.sub(r"\1'", without_controls(" ".join(text.split())))
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text
