"""Kubernetes quantities, such as 100m and 256Mi."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import Any

_QUANTITY = re.compile(r"\+?(\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d{1,2})?", re.ASCII)
_FACTORS = {
    **{letter: Fraction(1000) ** power for power, letter in enumerate("num_kMGTPE", -3)},
    **{f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)},
}


def quantity(value: Any) -> Fraction | None:
    """Parses a quantity, or returns None for what is not one."""
    found = _QUANTITY.fullmatch(str(value).strip())
    if not found:
        return None
    return Fraction(found[1]) * _FACTORS[found[2]] if found[2] in _FACTORS else Fraction(found[0])
