"""The port lock: assigned ports, kept with the inventory. It is a stored format that every later release must read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..model.findings import bad_input
from ..reading import values
from ..reading.files import parse_documents
from ..reading.values import Unusable

FORMAT = 1
_WHERE = "berth_port_lock"
_RESTORE = "Restore the file from version control. Without it, only ports that the cluster holds are kept."


class Lock(NamedTuple):
    ports: Mapping[str, Mapping[str, int]] = {}  # namespace/name -> port name -> number
    inventories: Mapping[str, str] = {}  # an inventory's path, from the lock's folder -> its id in the cluster

    def as_data(self) -> dict[str, Any]:
        ports = {key: dict(sorted(self.ports[key].items())) for key in sorted(self.ports) if self.ports[key]}
        ids = {"inventories": dict(sorted(self.inventories.items()))} if self.inventories else {}
        return {"format": FORMAT, **ids, "ports": ports}


def parse_lock(text: str, name: str) -> Lock:
    """Raises Refusal."""
    documents = parse_documents(text, name, _WHERE)
    if len(documents) > 1:
        raise bad_input(_WHERE, f"{name}, line {documents[1][0]}: a second YAML document begins", _RESTORE)
    return lock_from(documents[0][1], name) if documents else Lock()


def lock_from(data: Any, name: str) -> Lock:
    place = "format"
    try:
        if isinstance(data, dict) and "format" in data:
            _require_known(values.count(data["format"]), name)
        if not isinstance(data, dict) or "format" not in data or not data.keys() <= {"format", "ports", "inventories"}:
            raise bad_input(_WHERE, f"{name} is not a port lock: that has `format` and `ports`", _RESTORE)
        place = "inventories"
        ids = {path: values.dns_label(found) for path, found in values.dictionary(data.get(place) or {}).items()}
        place = "ports"
        ports: dict[str, dict[str, int]] = {}
        for key, entry in values.dictionary(data.get(place) or {}).items():
            place = f"ports.{key}"
            ports[key] = {port: values.port(number) for port, number in values.dictionary(entry or {}).items()}
    except Unusable as fault:
        raise bad_input(_WHERE, f"{name}, {place}: {fault.cause}", f"{fault.fix} {_RESTORE}") from None
    return Lock(ports, ids)


def _require_known(number: int, name: str) -> None:
    if number != FORMAT:
        cause = f"{name} has format {number}, and this berth reads format {FORMAT}"
        raise bad_input(_WHERE, cause, "A newer berth wrote it: upgrade berth." if number > FORMAT else _RESTORE)
