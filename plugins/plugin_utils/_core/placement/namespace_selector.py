"""The node selector that admission adds to every pod of a namespace."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..model.existing import Existing
from ..model.labels import LABEL_KEY, LABEL_VALUE, label_text
from ..model.namespaces import Namespaces
from ..model.objects import dig

OPENSHIFT_ANNOTATION = "openshift.io/node-selector"
KUBERNETES_ANNOTATION = "scheduler.alpha.kubernetes.io/node-selector"
# Their installers give these an empty selector: openshift-ansible the first two, the ingress operator the last.
_CLEARED_BY_3X = ("default", "openshift-infra")
_CLEARED_BY_4X = ("openshift-ingress",)


class NamespaceSelector(NamedTuple):
    labels: Mapping[str, str]
    text: str = ""
    annotation: str = OPENSHIFT_ANNOTATION  # the one that sets it, or would override it
    is_cluster_default: bool = False
    readable: bool = True


def namespace_selector(
    name: str, namespaces: Namespaces, existing: Existing, platform: str, inventory_default: Mapping[str, str]
) -> NamespaceSelector:
    """Returns the node selector that admission adds in a namespace: its own, or else the cluster's default."""
    namespace = namespaces[name]
    if KUBERNETES_ANNOTATION in namespace.annotations:
        return _parsed(label_text(namespace.annotations[KUBERNETES_ANNOTATION]), KUBERNETES_ANNOTATION)
    if platform != "openshift":
        return NamespaceSelector({})
    if OPENSHIFT_ANNOTATION in namespace.annotations:
        return _parsed(label_text(namespace.annotations[OPENSHIFT_ANNOTATION]))
    scheduler = existing.get("Scheduler", "", "cluster")
    unseen = not namespace.planned and existing.get("Namespace", "", name) is None
    if unseen and (name in _CLEARED_BY_4X or (name in _CLEARED_BY_3X and not scheduler)):
        return NamespaceSelector({})
    if scheduler:
        text = label_text(dig(scheduler, "spec", "defaultNodeSelector"))
    else:
        text = ",".join(f"{key}={label_text(value)}" for key, value in inventory_default.items())
    return _parsed(text)._replace(is_cluster_default=True)


def _parsed(text: str, annotation: str = OPENSHIFT_ANNOTATION) -> NamespaceSelector:
    labels = {}
    for term in text.split(",") if text.strip() else ():
        key, sign, value = (part.strip() for part in term.partition("="))
        if not (sign and LABEL_KEY.fullmatch(key) and LABEL_VALUE.fullmatch(value)):
            return NamespaceSelector({}, text, annotation, readable=False)
        labels[key] = value
    return NamespaceSelector(labels, text, annotation)
