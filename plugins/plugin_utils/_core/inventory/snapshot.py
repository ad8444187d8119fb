"""Reads `berth_snapshot`: objects that exist, from files."""

from __future__ import annotations

from sys import intern
from typing import Any

from ..model.existing import Existing
from ..model.findings import Finding, bad_input
from ..model.objects import Obj, mapping
from ..model.release import release_of_cluster
from ..model.wording import listed
from ..reading import limits, values
from ..reading.fields import Fields
from ..reading.files import Files
from ..snapshots.reader import SnapshotReader
from ..snapshots.slimming import Slimmer
from .brought_types import retype

FORMAT = 1
_NAME = "berth_snapshot"
# Other projects have kinds of these names too, such as Longhorn's Node and Knative's Service and Route.
_GROUPS = {
    **dict.fromkeys(("Node", "Pod", "Namespace", "Service", "ConfigMap"), ("",)),
    "Route": ("route.openshift.io", ""),
    "IngressController": ("operator.openshift.io",),
    "Scheduler": ("config.openshift.io",),
}


def read_snapshot(variables: Fields, files: Files) -> Existing:
    if not variables.has(_NAME):
        return Existing()
    found, given = _Collection(), variables.get(_NAME, values.items, [])
    for position, item in enumerate(given):
        variables.findings += found.read(item, files, f"{_NAME}[{position}]")
    by_kind, header = found.by_kind, found.header
    if len(by_kind.get("Node", ())) > limits.NODES:
        variables.report(_NAME, f"it has more than the limit of {limits.NODES:,} nodes", "Split it up.")
        del by_kind["Node"]
    empty: dict[str, list[Obj]] = {str(kind): [] for kind in values.items(header.get("kinds"))}
    objects = empty | {kind: list(found.values()) for kind, found in by_kind.items()}
    platform = header.get("platform") if header.get("platform") in ("openshift", "kubernetes") else None
    release = header.get("release") or release_of_cluster(next(iter(objects.get("ClusterVersion", ())), None))
    source = f"snapshot {listed([item if isinstance(item, str) else 'in the inventory' for item in given], 3)}"
    paths = tuple(files.find(item) for item in given if isinstance(item, str))
    has_gaps, release = found.is_incomplete or bool(header.get("incomplete")), str(release) if release else None
    return Existing(objects, source=source, paths=paths, is_incomplete=has_gaps, platform=platform, release=release)


class _Collection:
    """The objects of all snapshots. Of one that is there twice, as in `get all` and `get pods`, the later counts."""

    def __init__(self) -> None:
        self.by_kind: dict[str, dict[tuple[str, str], Obj]] = {}
        self.header: Obj = {}
        self.is_incomplete = False
        self._slimmer = Slimmer(retype)

    def read(self, item: Any, files: Files, where: str) -> list[Finding]:
        by_kind: dict[str, dict[tuple[str, str], Obj]] = {}

        def take_header(document: Any, place: str) -> None:
            self.header |= _header(document, place, where)

        def take(obj: Obj) -> None:
            kind, metadata = obj["kind"], obj["metadata"]
            if kind not in _GROUPS or obj["apiVersion"].rpartition("/")[0] in _GROUPS[kind]:
                key = intern(str(metadata.get("namespace"))), str(metadata["name"])
                by_kind.setdefault(kind, {})[key] = self._slimmer.slim(obj)

        reader = SnapshotReader(files, where, take_header, take)
        if isinstance(item, dict | list):
            reader.read_value(item)
        else:
            reader.read_path(values.text(item))
        for kind, objects in by_kind.items():
            if kind not in reader.sampled_kinds:
                self.by_kind.setdefault(kind, {}).update(objects)
        self.is_incomplete |= reader.is_incomplete
        return reader.findings


def _header(document: Any, place: str, where: str) -> Obj:
    header = mapping(document, "berth")
    if header and header.get("format") != FORMAT:
        cause = f"{place}: it has format {header.get('format')}, and this berth reads format {FORMAT}"
        raise bad_input(where, cause, "Upgrade berth, or save the snapshot again with this release.")
    return header
