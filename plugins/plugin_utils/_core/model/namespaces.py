"""What a namespace means to admission. Light, because most plans need nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from .existing import Existing
from .labels import label_text
from .marks import is_marked
from .objects import Obj, mapping, name_of
from .release import parse_release

SCC_KIND = "SecurityContextConstraints"
_EXEMPT = frozenset({"default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"})


class Namespace(NamedTuple):
    name: str
    labels: Obj
    annotations: Obj
    planned: bool  # berth writes it

    @property
    def skips_sccs(self) -> bool:
        return (
            self.name in _EXEMPT
            or self.label("openshift.io/run-level") in ("0", "1")
            or self.label("security.openshift.io/disable-securitycontextconstraints") == "true"
        )

    def label(self, key: str) -> str:
        return label_text(self.labels.get(key))


class Namespaces(dict[str, Namespace]):
    """Each namespace as it will be once the plan is applied."""

    def __init__(self, objects: Sequence[Obj], existing: Existing) -> None:
        self._planned = {name_of(obj): obj for obj in objects if obj.get("kind") == "Namespace"}
        self._existing = existing

    def __missing__(self, name: str) -> Namespace:
        current = self._existing.get("Namespace", "", name)
        planned = self._planned.get(name) if current is None or is_marked(current) else None
        # Applying keeps what the cluster added, such as the ID ranges.
        labels, annotations = (
            mapping(current, "metadata", key) | mapping(planned, "metadata", key) for key in ("labels", "annotations")
        )
        self[name] = Namespace(name, labels, annotations, planned is not None)
        return self[name]


@cache
def since(release: str | None, major: int, minor: int) -> bool:
    """An unknown release counts as a current one."""
    version = parse_release(release)
    return version is None or version >= (major, minor)
