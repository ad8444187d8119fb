"""Kubernetes quantities, such as 100m and 256Mi."""

from __future__ import annotations

import re
from typing import Any

_QUANTITY = re.compile(r"\+?(\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d{1,2})?", re.ASCII)
_FACTORS = {
    **{letter: 1000.0**power for power, letter in enumerate("num_kMGTPE", -3)},
    **{f"{letter}i": 1024.0**power for power, letter in enumerate("KMGTPE", 1)},
}


def quantity(value: Any) -> float | None:
    """None for what is not one."""
    found = _QUANTITY.fullmatch(str(value).strip())
    if not found:
        return None
    return float(found[1]) * _FACTORS[found[2]] if found[2] in _FACTORS else float(found[0])
