"""Finds what a collected archive has lost: files that are empty or cut short, and objects that others point to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..model.objects import Obj, dig, kind_of, mapping, namespace_of
from ..model.wording import listed
from ..reading.manifests import is_cut_list
from .layouts import holds_objects

_WITH_STATUS = ("Pod", "Node", "Deployment", "DaemonSet", "StatefulSet", "ReplicaSet", "DeploymentConfig")
# A tool that lists a namespace's workloads lists its pods too. One that saves a single workload need not.
_LIST_OF_WORKLOADS = re.compile(
    r"/namespaces/[^/]+/apps/(deployment|daemonset|statefulset)s\.yaml$"
    r"|/cluster-resources/(deployment|daemonset|statefulset)s/[^/]+$"
)


def is_cut(document: Any, path: str) -> bool:
    """Tells whether a document that the API server gave has lost its end. YAML that is cut at a line still parses."""
    has_status = isinstance(document, dict) and kind_of(document) in _WITH_STATUS
    ends_in_status = has_status and path.endswith(".yaml") and holds_objects(path)
    return is_cut_list(document) or (ends_in_status and _lacks_status(document))


def _lacks_status(obj: Any) -> bool:
    """Tells whether it comes from the API server, and ends before its `status`, which comes last."""
    return bool(dig(obj, "metadata", "creationTimestamp")) and "status" not in obj


class Census:
    """Notes an archive's objects, to tell at the end which pods and nodes should be among them and are not."""

    def __init__(self) -> None:
        self._labels: dict[str, list[Obj]] = {}  # of the pods, by namespace
        self._ready: list[tuple[str, Obj]] = []  # the namespace and selector of each workload that has ready pods
        self._nodes: set[str] = set()
        self._nodes_of_pods: set[str] = set()

    def note(self, obj: Obj, path: str) -> None:
        if obj["kind"] == "Pod":
            self._labels.setdefault(namespace_of(obj), []).append(mapping(obj, "metadata", "labels"))
            if dig(obj, "status", "phase") == "Running" and (node := dig(obj, "spec", "nodeName")):
                self._nodes_of_pods.add(str(node))
        elif (obj["apiVersion"], obj["kind"]) == ("v1", "Node"):
            self._nodes.add(str(obj["metadata"]["name"]))
        elif _LIST_OF_WORKLOADS.search(path) and any(map(mapping(obj, "status").get, ("readyReplicas", "numberReady"))):
            self._ready.append((namespace_of(obj), mapping(obj, "spec", "selector", "matchLabels")))

    def missing(self) -> Iterator[str]:
        """Yields what is missing. An archive with no pod or no node at all is a case that the checks name."""
        short = {namespace for namespace, selector in self._ready if not _picks(selector, self._labels.get(namespace))}
        if short and self._labels:
            yield f"workloads in {listed(sorted(short), 3)} have ready pods that it lacks"
        if self._nodes and (absent := self._nodes_of_pods - self._nodes):
            yield f"pods run on {listed(sorted(absent), 3)}, which it lacks"


def _picks(selector: Obj, pods: Sequence[Obj] | None) -> bool:
    return any(selector.items() <= labels.items() for labels in pods or ())
