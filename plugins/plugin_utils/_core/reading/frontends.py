"""Reads and writes frontends of the load balancer, as an inventory or the lock file writes them."""

from __future__ import annotations

from ipaddress import ip_address
from typing import Any

from ..model.frontends import Frontend, Frontends
from . import values
from .values import Unusable

_HOW = "Write a port, or an address and a port:\n  frontend:\n    http: 80\n    https: 192.0.2.7:443"


def frontends_from(value: Any) -> dict[str, Frontend]:
    """Parses one router's frontends. Raises Unusable."""
    given = values.dictionary(value)
    if unknown := sorted(given.keys() - {"http", "https"}):
        raise Unusable(f"it has the key {unknown[0]}, and only http and https have a frontend", _HOW)
    return {purpose: _frontend(item) for purpose, item in given.items() if not values.is_unset(item)}


def frontends_data(frontends: Frontends) -> dict[str, dict[str, int | str]]:
    """Returns the routers' frontends as the lock file stores them."""
    return {
        key: {purpose: str(each) if each.address else each.port for purpose, each in sorted(frontends[key].items())}
        for key in sorted(frontends)
    }


def _frontend(value: Any) -> Frontend:
    host, _, port = values.text(value).rpartition(":")
    try:
        address = "" if host in ("", "*", "0.0.0.0") else str(ip_address(host.strip("[]").replace("%", " ")))
    except ValueError:
        raise Unusable(f"{host!r} is not an IP address", _HOW) from None
    return Frontend(values.port(port), address)
