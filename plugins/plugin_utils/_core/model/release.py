"""OpenShift release numbers."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from .objects import Obj, dig, entries, mapping

Release = tuple[int, ...]

_RELEASE = re.compile(r"v?([345])\.(\d{1,3})(?:\.(\d{1,4}))?(?:[.+_-].*)?", re.ASCII)


@lru_cache(maxsize=256)
def parse_release(text: str | None) -> Release | None:
    match = _RELEASE.fullmatch(text or "")
    return tuple(int(part) for part in match.groups() if part is not None) if match else None


def release_of_image(image: str) -> Release | None:
    _, colon, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    return parse_release(tag) if colon else None


def release_of_nodes(nodes: Iterable[Obj]) -> str | None:
    """Returns the OpenShift 4 release of the oldest kubelet.

    4.1 and 4.2 had Kubernetes 1.13 and 1.14, and 4.3 had 1.16.
    """
    own = (
        node for node in nodes if "node.openshift.io/os_id" in mapping(node, "metadata", "labels") or _is_rhcos(node)
    )
    versions = (re.match(r"v1\.(\d{2})\.", str(dig(node, "status", "nodeInfo", "kubeletVersion"))) for node in own)
    minor = min((int(version[1]) for version in versions if version), default=0)
    return f"4.{minor - (13 if minor >= 16 else 12)}" if minor >= 13 else None


def _is_rhcos(node: Obj) -> bool:
    return "Red Hat Enterprise Linux CoreOS" in str(dig(node, "status", "nodeInfo", "osImage"))


def release_of_cluster(cluster_version: Obj | None) -> str | None:
    """Returns the last release that the cluster completed.

    During an upgrade the older routers still run, and they bind more.
    """
    done = [entry for entry in entries(cluster_version, "status", "history") if entry.get("state") == "Completed"]
    release = dig(done[0] if done else dig(cluster_version, "status", "desired"), "version")
    return str(release) if release else None
