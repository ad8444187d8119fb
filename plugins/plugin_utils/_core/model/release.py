"""OpenShift release numbers."""

from __future__ import annotations

import re

from .objects import Obj, dig, entries

Release = tuple[int, ...]

_RELEASE = re.compile(r"v?([345])\.(\d{1,3})(?:\.(\d{1,4}))?(?:[.+_-].*)?", re.ASCII)


def parse_release(text: str | None) -> Release | None:
    match = _RELEASE.fullmatch(text or "")
    return tuple(int(part) for part in match.groups() if part is not None) if match else None


def release_of_image(image: str) -> Release | None:
    _, colon, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    return parse_release(tag) if colon else None


def release_of_cluster(cluster_version: Obj | None) -> str | None:
    """The last one that was completed: during an upgrade the older routers still run, and they bind more."""
    done = [entry for entry in entries(cluster_version, "status", "history") if entry.get("state") == "Completed"]
    release = dig(done[0] if done else dig(cluster_version, "status", "desired"), "version")
    return str(release) if release else None
