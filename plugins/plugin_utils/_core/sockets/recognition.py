"""Finds which program a container runs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from ..model.objects import Obj
from ..model.programs import Program, Version
from .catalogue import catalogue, version_in
from .conditions import holds
from .container_settings import ContainerSettings

# What distributions and mirrors add to the name of an image that they rebuild or copy.
_REBUILT = re.compile(r"^(?:hardened|ose|origin)-|(?:-(?:amd64|arm64|arm|ppc64le|s390x|linux|fips|ubi\d*|rhel\d+))+$")
_STARTER = re.compile(r"(?:.*entrypoint.*|start|run|init|launch)(?:\.sh)?")
_IDLE = frozenset({"sleep", "tail", "pause", "true", "cat", "trap", "wait", "echo", "touch", "set", "done", "fi", ":"})
IDLE = Program("a command that only waits")


class _Index:
    def __init__(self, programs: tuple[Program, ...]) -> None:
        self.by_image: dict[str, list[Program]] = {}
        self.by_command: dict[str, list[Program]] = {}
        self.by_sign: dict[str, list[Program]] = {}  # by the first setting of each sign
        for program in programs:
            for image in program.images:
                # A mirror with no folders joins the path: calico/node becomes calico-node.
                for name in dict.fromkeys((image, re.sub("[/_]", "-", image))):
                    self.by_image.setdefault(name, []).append(program)
            for command in program.commands:
                self.by_command.setdefault(command, []).append(program)
            for sign in program.signs:
                self.by_sign.setdefault(sign[0].partition("=")[0].lstrip("-"), []).append(program)

    def candidates(self, image: str, settings: ContainerSettings) -> Iterator[Program]:
        for name in _names_of(image):
            yield from (program for program in self.by_image.get(name, ()) if _starts(program, name, settings))
        for executable in settings.executables:
            yield from self.by_command.get(executable, ())
        for name in settings.names:
            yield from (program for program in self.by_sign.get(name, ()) if holds(program.signs, settings))


def program_of(
    container: Obj, own: tuple[Program, ...] = (), settings: ContainerSettings | None = None
) -> Program | None:
    """Returns the entry for a container, or None. `own` are the site's entries, which come first."""
    settings = settings or ContainerSettings(container)
    if settings.has_command and settings.executables and _IDLE.issuperset(settings.executables):
        return IDLE
    image = str(container.get("image") or "")
    for index in (_own_index(own), _catalogue_index()) if own else (_catalogue_index(),):
        for program in index.candidates(image, settings):
            if not program.only_if or holds(program.only_if, settings):
                return program
    return None


def repository_of(image: str) -> str:
    """Returns an image's name without its tag and digest."""
    return re.sub(r":[^/]*$", "", image.strip().partition("@")[0])


def version_of(container: Obj) -> Version:
    """Returns the program's version as the image's tag gives it, or nothing."""
    name = str(container.get("image") or "").partition("@")[0].rpartition("/")[2]
    # OpenShift's builds have the platform's version in their tags, and a chart that was never released has 0.0.0.
    version = () if name.startswith(("ose-", "origin-")) else version_in(name.partition(":")[2])
    return version if any(version) else ()


@lru_cache(maxsize=1)
def _catalogue_index() -> _Index:
    return _Index(catalogue())


@lru_cache(maxsize=4)
def _own_index(programs: tuple[Program, ...]) -> _Index:
    return _Index(programs)


@lru_cache(maxsize=1024)
def _names_of(image: str) -> tuple[str, ...]:
    """Returns the names under which an entry may list this image, the most exact first."""
    *folders, last = repository_of(image).split("/")
    named, _, digest = image.partition("@")
    names = [digest] if digest else []
    # The catalogue lists by its tag a release that was built unlike the others.
    names += [tagged] if ":" in (tagged := named.rpartition("/")[2]) else []
    for name in (last, _REBUILT.sub("", last)):
        names += ["/".join([*folders[start:], name]) for start in range(len(folders) + 1)]
    names.append(names[-1].replace("_", "-"))
    if last.startswith("mirrored-"):
        parts = names[-1].split("-")
        names += ["-".join(parts[start:]) for start in (1, 2)]
    return tuple(dict.fromkeys(names))


def _starts(program: Program, image_name: str, settings: ContainerSettings) -> bool:
    """Tells whether a container of the program's image runs the program, and not another tool that the image holds."""
    known = {*program.commands, *program.entrypoints}
    if not (settings.has_command and known):
        return True
    known.add(image_name.rpartition("/")[2])
    return any(name in known or _STARTER.fullmatch(name) for name in settings.executables)
