"""The nodes that `install` has prepared, so that it returns to those that the workloads have left."""

from __future__ import annotations

import json
from collections.abc import Iterable

from .._core.model.existing import Existing
from .._core.output.folder import Folder
from . import outputs


def prepared_nodes(folder: Folder, cluster: Existing, owner: str) -> list[str]:
    """Returns the nodes that earlier installs prepared.

    The record knows them in a fresh checkout too. The file knows those of an account that may keep no record.
    """
    record = cluster.records.get(owner)
    return sorted({*_read(folder).get(owner, []), *(record.nodes if record else ())})


def note_prepared(folder: Folder, owner: str, nodes: Iterable[str]) -> None:
    """Writes down which nodes an inventory has prepared. Raises Refusal."""
    before = _read(folder)
    after = {key: names for key, names in (before | {owner: sorted(nodes)}).items() if names}
    if after != before:
        folder.write({outputs.PREPARED_NODES: json.dumps(after, indent=1, sort_keys=True) + "\n"})


def _read(folder: Folder) -> dict[str, list[str]]:
    """Reads the file of prepared nodes. Without the file, what runs in the cluster still leads to most of the nodes."""
    try:
        data = json.loads(folder.read(outputs.PREPARED_NODES))
    except (ValueError, RecursionError):
        return {}
    entries = data.items() if isinstance(data, dict) else ()
    return {owner: [str(name) for name in names] for owner, names in entries if isinstance(names, list)}
