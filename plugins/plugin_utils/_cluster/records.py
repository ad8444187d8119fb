"""Each installation's record, as a ConfigMap. It is a stored format that every later release must read.

It lists objects by group, kind and name, as Flux's inventory does, and adds their UIDs, which a copy cannot have. Like
an ApplySet's parent, it is widened before a change and narrowed after it, so a killed run leaves nothing unlisted.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Mapping

from .._core.model import marks
from .._core.model.objects import Obj, dig, mapping, name_of, new_object
from .._core.model.record import Identity, Member, Record
from .client import Api, suppress_status
from .lock import HOME

FORMAT = 1
_PREFIX = "berth-installation-"
_KEY = "record.json"
_PACKED_KEY = "record.json.zlib"
_LONGEST_TEXT = 500_000  # a ConfigMap holds 1 MiB


def read_records(api: Api) -> dict[str, Record]:
    """Reads every installation's record, by inventory id. An account that may not list them finds none."""
    found = []
    with suppress_status(403):
        found = api.items("v1", "ConfigMap", HOME, labelSelector=marks.RECORD)
    named = ((str(mapping(obj, "metadata", "labels")[marks.RECORD]), obj) for obj in found)
    return {inventory: record_from(obj) for inventory, obj in named if name_of(obj) == _PREFIX + inventory}


def record_from(holder: Obj) -> Record:
    version = str(dig(holder, "metadata", "resourceVersion"))
    place = f"the record {HOME}/{name_of(holder)}"
    try:
        packed = dig(holder, "binaryData", _PACKED_KEY)
        data = json.loads(zlib.decompress(base64.b64decode(packed)) if packed else holder["data"][_KEY])
        if data["format"] != FORMAT:
            fault = f"{place} has format {data['format']}, and this berth reads format {FORMAT}"
            return Record(fault=fault, version=version)
        members = {
            (str(row["kind"]), str(row["namespace"]), str(row["name"])): Member(
                str(row["apiVersion"]), str(row["bundle"]), str(row["uid"])
            )
            for row in data["objects"]
        }
        nodes = tuple(map(str, data["nodes"]))
        return Record(str(data["inventory"]), str(data["place"]), members, nodes, bool(data["complete"]), "", version)
    except (KeyError, TypeError, ValueError, zlib.error):
        return Record(fault=f"{place} is damaged", version=version)


def kinds_of(members: Mapping[Identity, Member]) -> set[tuple[str, str]]:
    """Returns the API version and the kind of each member, as a list request takes them."""
    return {(member.api_version, identity[0].partition(".")[0]) for identity, member in members.items()}


def holder_of(inventory: str, record: Record) -> Obj:
    """Returns the ConfigMap that stores a record."""
    rows = [
        {"apiVersion": version, "kind": kind, "namespace": namespace, "name": name, "uid": uid, "bundle": bundle}
        for (kind, namespace, name), (version, bundle, uid) in sorted(record.members.items())
    ]
    head = {"format": FORMAT, "inventory": record.name, "place": record.place, "complete": record.complete}
    text = json.dumps({**head, "nodes": record.nodes, "objects": rows}).replace('{"apiVersion"', '\n{"apiVersion"')
    holder = new_object("v1", "ConfigMap", _PREFIX + inventory, HOME)
    holder["metadata"]["labels"] = {marks.RECORD: inventory}
    if len(text) <= _LONGEST_TEXT:
        return holder | {"data": {_KEY: text}}
    return holder | {"binaryData": {_PACKED_KEY: base64.b64encode(zlib.compress(text.encode())).decode()}}
