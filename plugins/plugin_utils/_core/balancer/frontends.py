"""Gives each router its places on the load balancer. Clients know them, so none moves unless the user moves it."""

from __future__ import annotations

import re
import zlib
from collections.abc import Collection, Iterator, Sequence

from ..model.findings import Finding
from ..model.frontends import Frontend, Frontends
from ..model.objects import dig
from .routers import Router

_SPARE_PORTS = range(10000, 30000)
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9._-]")


def haproxy_name(text: str) -> str:
    """Turns a text into a name that HAProxy accepts."""
    return _NOT_IN_NAMES.sub("_", text)


def assign_frontends(
    routers: Sequence[Router], written: Frontends, held: Frontends, in_lock: Collection[str] = ()
) -> dict[str, dict[str, Frontend]]:
    """Gives each router its frontends: those written, else those held, else its own ports if they are free.

    A router that is held but absent keeps its place. `in_lock` are shards that a lock without frontends names.
    """
    given = {key: dict(frontends) for key, frontends in held.items()}
    for router in routers:
        for old in router.running:
            given.setdefault(router.key, given.pop(old.key, {}) if old.key != router.key else {})
        if router.key in written:
            given.setdefault(router.key, {}).update(written[router.key])
    taken = {frontend.port for frontends in given.values() for frontend in frontends.values() if not frontend.address}
    spoken_for = taken | {each.port for router in routers for each in (*router.after, *router.before)}
    for router in sorted(routers, key=lambda router: _seniority(router, in_lock)):
        frontends = given.setdefault(router.key, {})
        for purpose in (purpose for purpose in router.purposes if purpose not in frontends):
            port = next(each.port for each in (*router.before, *router.after) if each.purpose == purpose)
            if port in taken:
                port = _spare_port(f"{router.key} {purpose}", spoken_for) or port
            taken.add(port)
            spoken_for.add(port)
            frontends[purpose] = Frontend(port)
    return given


def shared_frontends(routers: Sequence[Router], frontends: Frontends, written: Frontends) -> Iterator[Finding]:
    """Yields an error for each frontend that two routers have.

    HAProxy would bind such a frontend twice without complaint, and deal the requests out between the routers.
    """
    holders: dict[Frontend, tuple[str, str]] = {}
    places = {router.key: router.workload.where for router in routers}
    uses = [(key, purpose) for key in frontends for purpose in frontends[key]]
    for key, purpose in sorted(uses, key=lambda use: use[1] in written.get(use[0], {})):
        frontend = frontends[key][purpose]
        other, its_purpose = holders.setdefault(frontend, (key, purpose))
        if (other, its_purpose) != (key, purpose):
            cause = f"{key} wants {frontend} of the load balancer for {purpose}, and {other} has it for {its_purpose}"
            free = _spare_port(f"{key} {purpose}", {each.port for each in holders})
            fix = f"In the lock file, give the {purpose} frontend of {key} the free port {free}."
            if purpose in written.get(key, {}):
                fix = f"In {places[key]}.frontend.{purpose} change {frontend.port} to the free port {free}."
            keys = tuple(dict.fromkeys((key, other)))
            yield Finding("port-conflict", "error", places.get(key, ""), cause, fix, keys, port=frontend.port)


def _seniority(router: Router, in_lock: Collection[str]) -> tuple[bool, bool, str]:
    """Returns the sort key by which, of routers with one port, the one that has served longest gets it."""
    if router.key in in_lock:
        return False, False, ""
    created = (str(dig(old.manifest, "metadata", "creationTimestamp") or "") for old in router.running)
    return True, not router.running, min(created, default="")


def _spare_port(name: str, taken: Collection[int]) -> int | None:
    start = zlib.crc32(haproxy_name(name).encode())
    ports = (_SPARE_PORTS[(start + step) % len(_SPARE_PORTS)] for step in range(len(_SPARE_PORTS)))
    return next((port for port in ports if port not in taken), None)
