"""`berth_snapshot`: objects that exist, from files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..model.existing import Existing
from ..model.findings import Refusal, bad_input
from ..model.objects import Obj, mapping
from ..model.release import release_of_cluster
from ..reading import limits, values
from ..reading.fields import Fields
from ..reading.files import Files
from ..reading.manifests import objects_in, read_documents
from .brought_types import retype

FORMAT = 1
_NAME = "berth_snapshot"


def read_snapshot(variables: Fields, files: Files) -> Existing:
    if not variables.has(_NAME):
        return Existing()
    by_kind: dict[str, dict[tuple[Any, Any], Obj]] = {}
    header: Obj = {}
    for where, place, document in _documents(variables, files):
        try:
            header |= _header(document, place, where)
            for obj in objects_in(document, place, where):
                retype(obj)
                metadata = obj["metadata"]
                # Files often overlap, as `get all` and `get pods` do.
                by_kind.setdefault(obj["kind"], {})[str(metadata.get("namespace")), str(metadata["name"])] = obj
        except Refusal as refusal:
            variables.findings.append(refusal.finding)
    if len(by_kind.get("Node", ())) > limits.NODES:
        variables.report(_NAME, f"it has more than the limit of {limits.NODES:,} nodes", "Split it up.")
        del by_kind["Node"]
    empty: dict[str, list[Obj]] = {str(kind): [] for kind in values.items(header.get("kinds"))}
    objects = empty | {kind: list(found.values()) for kind, found in by_kind.items()}
    platform = header.get("platform") if header.get("platform") in ("openshift", "kubernetes") else None
    release = header.get("release") or release_of_cluster(next(iter(objects.get("ClusterVersion", ())), None))
    return Existing(objects, platform=platform, release=str(release) if release else None)


def _documents(variables: Fields, files: Files) -> Iterator[tuple[str, str, Any]]:
    for position, item in enumerate(variables.get(_NAME, values.items, [])):
        where = f"{_NAME}[{position}]"
        if isinstance(item, dict | list):
            yield where, "the value", item
        else:
            for place, document in read_documents(files, values.text(item), where, variables.findings, snapshot=True):
                yield where, place, document


def _header(document: Any, place: str, where: str) -> Obj:
    header = mapping(document, "berth")
    if header and header.get("format") != FORMAT:
        cause = f"{place}: it has format {header.get('format')}, and this berth reads format {FORMAT}"
        raise bad_input(where, cause, "Upgrade berth, or save the snapshot again with this release.")
    return header
