"""Where clients reach a router on the load balancer."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from .sockets import bracketed


class Frontend(NamedTuple):
    port: int
    address: str = ""  # empty: every IPv4 address

    def __str__(self) -> str:
        return f"{bracketed(self.address)}:{self.port}"


# namespace/name -> http or https -> its frontend
Frontends = Mapping[str, Mapping[str, Frontend]]


class HeldFrontends(NamedTuple):
    """The frontends that routers have so far, and keep."""

    own: Frontends = MappingProxyType({})  # of the inventory's shards
    others: Frontends = MappingProxyType({})  # of the cluster's other routers, which `plan` does not see
