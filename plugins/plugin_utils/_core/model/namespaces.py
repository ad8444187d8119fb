"""Namespaces, as admission sees them. Kept light, because most plans need nothing else of admission."""

from __future__ import annotations

import re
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
MADE_BY_KUBERNETES = frozenset({"default", "kube-system", "kube-public", "kube-node-lease"})
# What follows `openshift-` in the namespaces that OpenShift makes, as against those of its add-ons and of vendors.
_MADE_BY_OPENSHIFT = re.compile(
    r"(kube|cloud|cluster|config|console|network|machine|service-ca|service-catalog|\w+-infra)(-.*)?"
    r"|(apiserver|authentication|controller-manager|dns|etcd|ingress)(-operator)?"
    r"|catalogd|host-network|image-registry|infra|ingress-canary|insights|marketplace|monitoring|multus|node"
    r"|oauth-apiserver|operator-controller|operator-lifecycle-manager|operators|ovn-kubernetes|frr-k8s"
    r"|route-controller-manager|sdn|user-workload-monitoring|web-console"
)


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


def may_be_platforms_own(name: str, platform: str, is_brought: bool) -> bool:
    """Tells whether the platform may make a namespace of this name.

    A vendor's manifest for it outweighs a mere prefix.
    """
    prefix, _, rest = name.partition("-")
    if platform == "openshift" and prefix == "openshift":
        return not (is_brought and rest) or bool(_MADE_BY_OPENSHIFT.fullmatch(rest))
    return prefix == "kube" and bool(rest) and not is_brought


@cache
def since(release: str | None, major: int, minor: int) -> bool:
    """Tells whether an OpenShift release is this one or later. An unknown release counts as a current one."""
    version = parse_release(release)
    return version is None or version >= (major, minor)
