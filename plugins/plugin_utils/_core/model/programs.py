"""What berth knows of a program: how to recognise it, and which sockets it opens. docs/ports.md has the format."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .objects import Obj

# Alternatives, each a list of terms that must all hold, such as (("--bgp", "!MODE=off"),).
Condition = tuple[tuple[str, ...], ...]
Version = tuple[int, ...]


class ProgramPort(NamedTuple):
    """One socket that a program opens, and the settings that move it."""

    name: str
    default: str  # as its setting takes it: 8080, :8080 or 127.0.0.1:8080. Port 0: closed until it is set
    protocols: tuple[str, ...] = ("TCP",)
    address: str = ""  # where a bare number is bound; empty for every address
    settings: tuple[str, ...] = ()  # what moves it, the strongest first: --flag, VARIABLE or file:some.key
    hosts: tuple[str, ...] = ()  # what gives it another address
    when: Condition = ()
    unless: Condition = ()
    since: Version = ()
    before: Version = ()
    doubt: str = ""  # what else must be so for it to be open, which no manifest shows
    fixed: bool = False  # peers expect this number, so it cannot move on one side alone
    shared: bool = False  # a second copy of the program can have it too, by SO_REUSEPORT or as the kernel's tunnel
    bound: bool = True  # false: the program takes the number, and never opens it


class Program(NamedTuple):
    """One entry of the catalogue of programs."""

    name: str
    source: str = ""
    images: tuple[str, ...] = ()  # the end of the repository's path, such as calico/node
    commands: tuple[str, ...] = ()  # executables that are this program in any image
    entrypoints: tuple[str, ...] = ()  # executables that are this program only in its own images
    signs: Condition = ()  # settings that no other program has
    only_if: Condition = ()  # for an image or an executable that has several roles
    ports: tuple[ProgramPort, ...] = ()
    ignores: tuple[str, ...] = ()  # settings that look like sockets of its own, and are not
    reads: tuple[str, ...] = ()  # ConfigMaps of its namespace that it reads through the API
    go: bool = False  # Go binds a wildcard for both address families
    complete: bool = True  # false: its configuration or its plugins can open more
    low_ports: bool | None = None  # whether its binary has the file capability to bind below 1024; None: unknown
    user: int | None = None  # the user that its image runs as; None: unknown


class Surroundings(NamedTuple):
    """What a pod's ports depend on, beyond its own manifest."""

    # Finds a ConfigMap by namespace and name. Anything but an object means that it was not seen.
    config_map: Callable[[str, str], Obj | str | None] = lambda namespace, name: None
    programs: tuple[Program, ...] = ()  # the site's own, which come before the catalogue's
