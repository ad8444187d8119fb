"""Finds a container's log in a must-gather, an Insights archive, a support bundle or a cluster-info dump."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..model.objects import Obj, key_of, name_of, namespace_of
from ..reading import limits
from ..reading.files import DUMPED_LOG, FileProblem, Files
from .members import SnapshotFile, archive_members, folder_members, is_archive

_LAYOUTS = (
    r"namespaces/{namespace}/pods/{pod}/{container}/{container}/logs/(current|previous)\.log",
    r"cluster-resources/pods/logs/{namespace}/{pod}/{container}(-previous)?\.log",
    r"config/pod/{namespace}/logs/{pod}/{container}_(current|previous)\.log",
    r"namespaces/{namespace}/pods/{pod}/containers/{container}/logs(-previous)?/last-\d+-lines\.log",
)
_TAIL_BYTES = 4000
_TAIL_LINES = 20


def collected_log(snapshots: Iterable[Path], pod: Obj, container: str) -> str:
    """Returns the last lines of a container's previous run, and then of its current one. Empty if none was kept."""
    names = {"namespace": namespace_of(pod), "pod": name_of(pod), "container": container}
    escaped = {key: re.escape(name) for key, name in names.items()}
    pattern = re.compile(f"/(?:{'|'.join(_LAYOUTS).format(**escaped)})$")
    tails: dict[bool, str] = {}
    for snapshot in snapshots:
        # The snapshot's reader has already reported a damaged archive.
        with suppress(FileProblem):
            for member in _members(snapshot):
                if member.is_inside and (found := pattern.search(f"/{member.path}")):
                    is_current = not any("previous" in group for group in found.groups() if group)
                    tails[is_current] = member.read()[-_TAIL_BYTES:].decode(errors="replace")
                elif member.is_inside and (not member.path or f"/{member.path}".endswith(f"/{key_of(pod)}/logs.txt")):
                    for dumped in DUMPED_LOG.finditer(member.read().decode(errors="replace")):
                        if dumped["pod"] == key_of(pod) and dumped["container"] in (container, None):
                            tails[True] = dumped["log"][-_TAIL_BYTES:]
    lines = (line for _, tail in sorted(tails.items()) for line in tail.splitlines()[-_TAIL_LINES:] if line.strip())
    return "\n".join("".join(filter(str.isprintable, line.expandtabs(1))) for line in lines)


def _members(snapshot: Path) -> Iterator[SnapshotFile]:
    if os.path.isdir(snapshot):
        # The folder that was named may itself be cluster-resources, config or namespaces.
        name = Path(os.path.abspath(snapshot)).name
        yield from (member._replace(path=f"{name}/{member.path}") for member in folder_members(snapshot, Files()))
    elif is_archive(snapshot):
        yield from archive_members(snapshot)
    else:
        yield SnapshotFile("", lambda: Files().content(snapshot, limits.SNAPSHOT_BYTES))
