"""Works out which SCCs there will be, and which of them a service account may use."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..model.existing import Existing
from ..model.namespaces import SCC_KIND
from ..model.objects import Obj, dig, entries, identity_of, mapping, name_of, namespace_of, texts
from .stock import BOUND_TO_EVERYONE, EVERYONE, IN_EVERY_RELEASE, stock_sccs

_SCC_ROLE = "system:openshift:scc:"
_KINDS = (SCC_KIND, "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "ServiceAccount")
_USE = {"verbs": "use", "apiGroups": "security.openshift.io", "resources": "securitycontextconstraints"}
_ALL = None  # in place of an SCC's name: every SCC


class Grants(NamedTuple):
    """The SCCs that a service account may use, by name. They need not exist."""

    own: set[str]  # granted to the account or its namespace
    public: set[str]  # granted to every account
    planned: set[str]  # named by a binding in the plan


class Access:
    """SCCs and RBAC as they will be once the plan is applied, indexed by subject."""

    def __init__(self, objects: Sequence[Obj], existing: Existing, release: str | None) -> None:
        planned = {_identity(obj): obj for obj in objects if obj.get("kind") in _KINDS}
        self._objects = {_identity(obj): obj for kind in _KINDS for obj in existing.all(kind)} | planned
        self.planned = {name for kind, _, name in planned if kind == SCC_KIND}
        # A snapshot may hold a few SCCs only. One with all the oldest stock ones is taken as the full list.
        complete = {name_of(scc) for scc in existing.all(SCC_KIND)} >= IN_EVERY_RELEASE
        self.sccs = {} if complete else stock_sccs(release)
        self.sccs |= {name: obj for (kind, _, name), obj in self._objects.items() if kind == SCC_KIND}

        # (namespace or "" for all, User or Group, subject) -> (SCC, whether a planned binding says so)
        self._granted: dict[tuple[str, str, str], set[tuple[str | None, bool]]] = defaultdict(set)
        self._unknown: dict[tuple[str, str, str], set[str]] = defaultdict(set)  # roles that were not read
        self._is_complete = existing.live and all(map(existing.knows, ("Role", "ClusterRole")))
        self._roles: dict[tuple[str, str, str], set[str | None]] = {}
        for name, scc in self.sccs.items():
            for kind, field in ("User", "users"), ("Group", "groups"):
                for subject in texts(scc, field):
                    self._granted["", kind, subject].add((name, False))
        for name in BOUND_TO_EVERYONE:
            if name in self.sccs and ("ClusterRoleBinding", "", _SCC_ROLE + name) not in self._objects:
                self._granted["", "Group", EVERYONE].add((name, False))
        for identity, binding in self._objects.items():
            if identity[0].endswith("Binding"):
                self._index(binding, identity[1], identity in planned)

    def grants(self, namespace: str, account: str) -> Grants:
        """Returns the SCCs that a service account may use."""
        found = Grants(set(), set(), set())
        # The pod's creator, a controller, brings the grants to all who are authenticated.
        for names, kind, subject in (
            (found.own, "User", user_name(namespace, account)),
            (found.own, "Group", f"system:serviceaccounts:{namespace}"),
            (found.public, "Group", "system:serviceaccounts"),
            (found.public, "Group", EVERYONE),
        ):
            for scope in ("", namespace):
                for name, planned in self._granted.get((scope, kind, subject), ()):
                    names.update(self.sccs if name is _ALL else (name,))
                    if planned and name is not _ALL:
                        found.planned.add(name)
        return found

    def unknown_roles(self, namespace: str, account: str) -> list[str]:
        """Returns the roles of an account that may grant an SCC, for all that is known of them."""
        subjects = ("User", user_name(namespace, account)), ("Group", f"system:serviceaccounts:{namespace}")
        keys = ((scope, *subject) for scope in ("", namespace) for subject in subjects)
        return sorted({role for key in keys for role in self._unknown.get(key, ())})

    def mounts_token(self, namespace: str, account: str) -> bool:
        found = self._objects.get(("ServiceAccount", namespace, account))
        return dig(found, "automountServiceAccountToken") is not False

    def _index(self, binding: Obj, scope: str, planned: bool) -> None:
        reference, name = dig(binding, "roleRef"), str(dig(binding, "roleRef", "name"))
        # OpenShift's own binding kinds give no kind in roleRef: a Role is one with a namespace.
        is_local = dig(reference, "kind") == "Role" or (not dig(reference, "kind") and dig(reference, "namespace"))
        role = ("Role", scope, name) if is_local else ("ClusterRole", "", name)
        if role not in self._roles:
            self._roles[role] = self._usable_through(role)
        is_unknown = not (self._is_complete or role in self._objects or self._roles[role])
        for subject in entries(binding, "subjects") if self._roles[role] or is_unknown else ():
            kind, name = str(subject.get("kind")).removeprefix("System"), str(subject.get("name"))
            if kind == "ServiceAccount":
                kind, name = "User", user_name(str(subject.get("namespace") or scope), name)
            if is_unknown:
                self._unknown[scope, kind, name].add(f"{role[0]} {role[2]}")
            self._granted[scope, kind, name].update((scc, planned) for scc in self._roles[role])

    def _usable_through(self, identity: tuple[str, str, str]) -> set[str | None]:
        kind, _, name = identity
        if role := self._objects.get(identity):
            return _usable([role, *self._aggregated(role)])
        if kind == "ClusterRole" and name.startswith(_SCC_ROLE):
            return {name.removeprefix(_SCC_ROLE)}
        return {_ALL} if (kind, name) == ("ClusterRole", "cluster-admin") else set()

    def _aggregated(self, role: Obj) -> list[Obj]:
        selectors = [mapping(one, "matchLabels") for one in entries(role, "aggregationRule", "clusterRoleSelectors")]
        return [
            other
            for labels in selectors
            if labels
            for (kind, _, _), other in self._objects.items()
            if kind == "ClusterRole" and labels.items() <= mapping(other, "metadata", "labels").items()
        ]


def user_name(namespace: str, account: str) -> str:
    return f"system:serviceaccount:{namespace}:{account}"


def _identity(obj: Obj) -> tuple[str, str, str]:
    kind, _, name = identity_of(obj)
    # Charts often put a namespace on objects that have none.
    return kind, "" if kind == SCC_KIND or kind.startswith("Cluster") else namespace_of(obj), name


def _usable(roles: Iterable[Obj]) -> set[str | None]:
    names: set[str | None] = set()
    for role in roles:
        for rule in entries(role, "rules"):
            if all({"*", wanted}.intersection(texts(rule, key)) for key, wanted in _USE.items()):
                names.update(texts(rule, "resourceNames") or [_ALL])
    return names
