"""What exists before berth acts: a cluster's objects, live or from a snapshot."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .objects import KNOWN_KINDS, Obj, identity_of
from .record import Record


@dataclass(frozen=True, eq=False)
class Existing:
    """The objects of a cluster or a snapshot, by kind."""

    # Every object has `kind` and `apiVersion`. A kind that was read and has no objects maps to an empty list;
    # one that is absent is unknown.
    by_kind: Mapping[str, list[Obj]] = field(default_factory=dict)
    live: bool = False
    source: str = ""  # for people: the API server, or the snapshot's files
    paths: tuple[Path, ...] = ()  # of a snapshot: its files, folders and archives
    unreadable: Mapping[str, str] = field(default_factory=dict)  # kind -> why the cluster would not list it
    is_incomplete: bool = False  # a snapshot that may lack objects of the kinds that it has
    platform: str | None = None  # openshift or kubernetes
    release: str | None = None  # OpenShift's, such as 4.16.3 or 3.11
    kubernetes_version: str | None = None  # the API server's, such as v1.34.1
    records: Mapping[str, Record] = field(default_factory=dict)  # of the installations, by inventory id
    # Fetches one Secret by namespace and name. Secrets are never listed, so that none reaches a snapshot.
    read_secret: Callable[[str, str], Obj | str] | None = field(default=None, repr=False)
    read_config_map: Callable[[str, str], Obj | str | None] | None = field(default=None, repr=False)

    def knows(self, kind: str) -> bool:
        """Tells whether this kind was read at all."""
        return kind in self.by_kind

    def all(self, kind: str) -> list[Obj]:
        return self.by_kind.get(kind, [])

    def get(self, kind: str, namespace: str, name: str) -> Obj | None:
        """Returns one object, or None.

        `kind` is as in an identity. A bare one that berth does not know matches in any API group.
        """
        if kind not in self._indexes:
            any_group = "." not in kind and kind not in KNOWN_KINDS
            found = ((identity_of(obj), obj) for obj in self.all(kind.partition(".")[0]))
            self._indexes[kind] = {identity[1:]: obj for identity, obj in found if any_group or identity[0] == kind}
        return self._indexes[kind].get((namespace, name))

    def secret(self, namespace: str, name: str) -> Obj | str:
        """Returns the Secret, or why it could not be read."""
        if self.read_secret:
            return self.read_secret(namespace, name)
        return self.get("Secret", namespace, name) or "was not read; `preflight` and a live `audit` read it"

    def config_map(self, namespace: str, name: str) -> Obj | str | None:
        """Returns the ConfigMap, None when it does not exist, or why it could not be read."""
        if self.read_config_map:
            return self.read_config_map(namespace, name)
        return self.get("ConfigMap", namespace, name) or "only `preflight` and `install` can look for"

    @cached_property
    def _indexes(self) -> dict[str, dict[tuple[str, str], Obj]]:
        return {}
