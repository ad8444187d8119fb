"""The port lock: each inventory's assigned ports and clusters. Every later release must read this stored format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..model.findings import bad_input
from ..model.frontends import Frontend, HeldFrontends
from ..reading import values
from ..reading.files import parse_documents
from ..reading.frontends import frontends_data, frontends_from
from ..reading.values import Unusable

FORMAT = 1
_WHERE = "berth_port_lock"
_RESTORE = "Restore the file from version control. Without it, only ports that the cluster holds are kept."
_FRONTEND_KEYS = ("frontends", "other_frontends")
_ENTRY_KEYS = {"ports", "clusters", "verifies_backends", "renamed", *_FRONTEND_KEYS}
_KEYS = {"format", "inventory", "inventories", "others", *_ENTRY_KEYS}
# The entry of a lock that does not say whose its ports are.
_UNCLAIMED = ""


class Binding(NamedTuple):
    """A cluster that an inventory was installed on."""

    id: str  # the UID of its namespace kube-system
    server: str
    chosen_by: str  # `berth_kubeconfig` and `berth_context` of that run; empty when the kubeconfig alone decided
    inventory_id: str


class LockEntry(NamedTuple):
    """What the lock holds for one inventory."""

    ports: Mapping[str, Mapping[str, int]] = {}  # namespace/name -> port name -> number
    id: str = ""
    clusters: tuple[Binding, ...] = ()
    frontends: HeldFrontends = HeldFrontends()
    # By shard. One that is only in `ports` does not verify: no shard did when locks began.
    verifies_backends: Mapping[str, bool] = {}
    renamed: bool = False  # the id comes from an inventory file of another name, and no `install` has confirmed it

    @property
    def is_unbound(self) -> bool:
        """Whether the last `install` was the first release's, which did not note its cluster."""
        return bool(self.id) and not self.clusters

    def as_data(self) -> dict[str, Any]:
        clusters = [{key: value for key, value in each._asdict().items() if value} for each in self.clusters]
        ports = {key: dict(sorted(self.ports[key].items())) for key in sorted(self.ports)}
        frontends = {
            key: frontends_data(each) for key, each in zip(_FRONTEND_KEYS, self.frontends, strict=True) if each
        }
        verifies = {"verifies_backends": dict(sorted(self.verifies_backends.items()))} if self.verifies_backends else {}
        origin = {key: value for key, value in (("renamed", self.renamed), ("clusters", clusters)) if value}
        return {**origin, "ports": ports, **frontends, **verifies}


class PortLock(NamedTuple):
    """The content of the lock file, by inventory."""

    # By the inventory's path from the lock's folder. The first is written at the top level, the rest under `others`.
    entries: Mapping[str, LockEntry] = {}

    @property
    def ports(self) -> Mapping[str, Mapping[str, int]]:
        """The ports of the first inventory that has any."""
        return next((entry.ports for entry in self.entries.values() if entry.ports), {})

    def entry(self, inventory: str) -> LockEntry:
        """Returns an inventory's entry.

        An inventory with no ports yet starts from those in the lock, which may be its own under another path.
        """
        own = self.entries.get(inventory, LockEntry())
        if own.ports:
            return own
        first = self.entries.get(_UNCLAIMED) or next((entry for entry in self.entries.values() if entry.ports), own)
        return own._replace(ports=first.ports, verifies_backends={**first.verifies_backends, **own.verifies_backends})

    def says(self, inventory: str, entry: LockEntry) -> bool:
        """Tells whether writing this entry would add nothing."""
        if inventory in self.entries:
            return entry == self.entries[inventory]
        return entry == self.entries.get(_UNCLAIMED, LockEntry())

    def with_entry(self, inventory: str, entry: LockEntry) -> PortLock:
        """Returns the lock with this entry for the inventory."""
        entries = {**self.entries, inventory: entry}
        unclaimed = entries.pop(_UNCLAIMED, LockEntry())
        if rest := {key: ports for key, ports in unclaimed.ports.items() if entry.ports.get(key) != ports}:
            entries[_UNCLAIMED] = unclaimed._replace(ports=rest)
        return PortLock(entries)

    def renamed(self, old: str, new: str, has_other_name: bool) -> PortLock:
        """Returns the lock with an inventory's entry under another path, unless that path has one."""
        if new in self.entries:
            return self
        entries = dict(self.entries)
        if has_other_name and entries[old].id:
            entries[old] = entries[old]._replace(renamed=True)
        return PortLock({new if key == old else key: entry for key, entry in entries.items()})

    def as_data(self) -> dict[str, Any]:
        first, *rest = self.entries or [_UNCLAIMED]
        ids = {key: entry.id for key, entry in sorted(self.entries.items()) if entry.id}
        others = {key: self.entries[key].as_data() for key in sorted(rest)}
        return {
            "format": FORMAT,
            **({"inventory": first} if first else {}),
            **({"inventories": ids} if ids else {}),
            **self.entries.get(first, LockEntry()).as_data(),
            **({"others": others} if others else {}),
        }


def parse_lock(text: str, name: str) -> PortLock:
    """Parses the text of a lock file. Raises Refusal."""
    documents = parse_documents(text, name, _WHERE)
    if len(documents) > 1:
        raise bad_input(_WHERE, f"{name}, line {documents[1][0]}: a second YAML document begins", _RESTORE)
    return lock_from(documents[0][1], name) if documents else PortLock()


def lock_from(data: Any, name: str) -> PortLock:
    """Reads the parsed data of a lock file. Raises Refusal."""
    place = "format"

    def entry(given: Mapping[str, Any], under: str) -> LockEntry:
        nonlocal place
        place = f"{under}clusters"
        clusters = tuple(map(_binding, values.items(given.get("clusters") or [])))
        place = f"{under}ports"
        ports: dict[str, dict[str, int]] = {}
        for key, numbers in values.dictionary(given.get("ports") or {}).items():
            place = f"{under}ports.{key}"
            ports[key] = {port: values.port(number) for port, number in values.dictionary(numbers or {}).items()}
        held = HeldFrontends(*(frontends(given.get(key) or {}, under + key) for key in _FRONTEND_KEYS))
        place = f"{under}verifies_backends"
        choices = values.dictionary(given.get("verifies_backends") or {})
        verifies = {key: values.flag(choice) for key, choice in choices.items()}
        place = f"{under}renamed"
        ports = {key: numbers for key, numbers in ports.items() if numbers}
        return LockEntry(ports, "", clusters, held, verifies, values.flag(given.get("renamed", False)))

    def frontends(given: Any, under: str) -> dict[str, dict[str, Frontend]]:
        nonlocal place
        place = under
        return {key: frontends_from(each) for key, each in values.dictionary(given).items() if each}

    try:
        if isinstance(data, dict) and "format" in data:
            _require_known(values.count(data["format"]), name)
        if not isinstance(data, dict) or "format" not in data or not data.keys() <= _KEYS:
            raise bad_input(_WHERE, f"{name} is not a port lock: that has `format` and `ports`", _RESTORE)
        place = "inventories"
        ids = {path: values.dns_label(found) for path, found in values.dictionary(data.get(place) or {}).items()}
        place = "inventory"
        first = values.text(data[place]) if data.get(place) else next(iter(ids)) if len(ids) == 1 else _UNCLAIMED
        entries = {first: entry(data, "")}
        place = "others"
        for path, given in values.dictionary(data.get(place) or {}).items():
            place = f"others.{path}"
            entries[path] = entry(values.dictionary(given or {}), f"{place}.")
    except Unusable as fault:
        raise bad_input(_WHERE, f"{name}, {place}: {fault.cause}", f"{fault.fix} {_RESTORE}") from None
    return PortLock(entries | {path: entries.get(path, LockEntry())._replace(id=found) for path, found in ids.items()})


def _binding(given: Any) -> Binding:
    fields = values.dictionary(given)
    binding = Binding(*(values.text(fields[key]) if fields.get(key) else "" for key in Binding._fields))
    if not (binding.id or binding.server):
        raise Unusable("a cluster has neither `id` nor `server`", "Give it one, or remove it.")
    return binding._replace(inventory_id=binding.inventory_id and values.dns_label(binding.inventory_id))


def _require_known(number: int, name: str) -> None:
    if number != FORMAT:
        cause = f"{name} has format {number}, and this berth reads format {FORMAT}"
        raise bad_input(_WHERE, cause, "A newer berth wrote it: upgrade berth." if number > FORMAT else _RESTORE)
