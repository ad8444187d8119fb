"""What a cluster remembers of one installation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

Identity = tuple[str, str, str]  # kind with its API group, namespace, name


class Origin(NamedTuple):
    """The inventory that a run comes from."""

    name: str = ""  # of its files, or in AWX its own
    place: str = ""  # a digest of where its files are, which tells a copied folder from the original
    locked_id: str = ""  # the id that the lock holds for it
    is_bound: bool = False  # whether the lock says that it has that id on this very cluster
    other_ids: frozenset[str] = frozenset()  # those that the lock holds for other inventories
    is_renamed: bool = False  # whether the lock's id was written for a file of another name
    paths: tuple[str, ...] = ()  # of its files, absolute


class Member(NamedTuple):
    """One object that an installation made."""

    api_version: str
    bundle: str
    uid: str  # empty while the object is about to be made


class Record(NamedTuple):
    """The objects and nodes of one installation, as the cluster stores them."""

    name: str = ""  # the inventory's, as in Origin
    place: str = ""
    members: Mapping[Identity, Member] = {}
    nodes: tuple[str, ...] = ()  # where firewall rules and reservations may be
    complete: bool = True  # false while an older berth's objects may be in kinds that could not be listed
    fault: str = ""  # why this berth cannot read it
    version: str = ""  # the resourceVersion of the object that holds it
