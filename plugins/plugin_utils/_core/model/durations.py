"""Lengths of time as Go and HAProxy write them."""

from __future__ import annotations

import re
from decimal import Decimal

_SECOND = 10**9
_NANOSECONDS = {"ns": 1, "us": 10**3, "\u00b5s": 10**3, "\u03bcs": 10**3, "ms": 10**6, "s": _SECOND}
_NANOSECONDS |= {"m": 60 * _SECOND, "h": 3600 * _SECOND, "d": 86_400 * _SECOND}
_SPAN = rf"([0-9]{{1,12}}(?:\.[0-9]{{1,9}})?)({'|'.join(_NANOSECONDS)})"


def nanoseconds(text: str) -> int | None:
    """Returns the length of a text such as `1h30m`, or None when it is no duration."""
    if text != "0" and not re.fullmatch(f"({_SPAN}){{1,6}}", text):
        return None
    return int(sum(Decimal(amount) * _NANOSECONDS[unit] for amount, unit in re.findall(_SPAN, text)))


def go_text(length: int) -> str:
    """Spells nanoseconds as Go does. The operator rewrites any other spelling, and then owns the field."""
    if 0 < length < _SECOND:
        unit = "ms" if length >= 10**6 else "\u00b5s" if length >= 10**3 else "ns"
        return _amount(length, unit)
    minutes, rest = divmod(length, _NANOSECONDS["m"])
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if hours or minutes else "") + _amount(rest, "s")


def _amount(length: int, unit: str) -> str:
    return f"{(Decimal(length) / _NANOSECONDS[unit]).normalize():f}{unit}"
