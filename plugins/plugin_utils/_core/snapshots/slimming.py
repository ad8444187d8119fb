"""Makes a snapshot's objects small: drops what no check reads, and lets like pods share their parts."""

from __future__ import annotations

from collections.abc import Callable
from sys import intern
from typing import Any

from ..model.objects import POD_TEMPLATE_KINDS, Obj, dig, entries, mapping

_TOKEN_VOLUME = "kube-api-access-"


class Slimmer:
    """Makes objects small, one by one.

    `retype` gives an object's fields their API types in place. It is spared the parts that it has seen before.
    """

    def __init__(self, retype: Callable[[Obj], object]) -> None:
        self._retype = retype
        self._last_metadata: Obj = {}
        self._specs: dict[str, Obj] = {}  # the latest pod spec for each image
        self._healthy: dict[tuple[str, ...], Obj] = {}

    def slim(self, obj: Obj) -> Obj:
        kind = obj["kind"]
        if kind in ("Pod", "Node", "ReplicaSet", "Event"):
            obj["metadata"].pop("managedFields", None)
        if kind == "Pod" and isinstance(obj.get("spec"), dict):
            return self._pod(obj)
        if kind == "Node":
            mapping(obj, "status").pop("images", None)
        template = mapping(obj, "spec", "template")
        if kind in POD_TEMPLATE_KINDS and isinstance(template.get("spec"), dict):
            spec = self._shared_spec(template.pop("spec"))
            self._retype(obj)
            template["spec"] = spec
        else:
            self._retype(obj)
        return obj

    def _pod(self, pod: Obj) -> Obj:
        metadata, spec, last = pod["metadata"], pod["spec"], self._last_metadata
        unseen = False
        for key in ("namespace", "labels", "annotations", "ownerReferences"):
            if key in last and metadata.get(key) == last[key]:
                metadata[key] = last[key]
            elif key in metadata:
                unseen = True
        if unseen:
            self._retype({"kind": "Pod", "metadata": metadata})
        self._last_metadata = metadata
        placed = {"nodeName": spec.pop("nodeName")} if "nodeName" in spec else {}
        _drop_token_volume(spec)
        slim = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": self._shared_spec(spec) | placed}
        if isinstance(pod.get("status"), dict):
            slim["status"] = self._status(pod["status"])
        return slim

    def _shared_spec(self, spec: Obj) -> Obj:
        """Returns the pod spec, made of the parts of an earlier one where they are equal."""
        containers = spec.get("containers")
        image = str(dig(containers[0], "image")) if containers and isinstance(containers, list) else ""
        earlier = self._specs.get(image, {})
        if spec != earlier:
            new = {key: value for key, value in spec.items() if key not in earlier or earlier[key] != value}
            self._retype({"kind": "Pod", "spec": new})
            self._specs[image] = {intern(key): new[key] if key in new else earlier[key] for key in spec}
        return self._specs.get(image, {})

    def _status(self, status: Obj) -> Obj:
        """Reduces a healthy pod's status to one that like pods share.

        The status of a pod in trouble stays whole, since it tells what the trouble is.
        """
        containers = entries(status, "containerStatuses")
        names = tuple([str(one.get("name")) for one in containers if one.get("ready") and not one.get("restartCount")])
        if status.get("phase") != "Running" or not containers or len(names) < len(containers):
            return status
        if names not in self._healthy:
            states = [{"name": name, "ready": True, "restartCount": 0, "state": {"running": {}}} for name in names]
            ready = {"type": "Ready", "status": "True"}
            self._healthy[names] = {"phase": "Running", "conditions": [ready], "containerStatuses": states}
        return self._healthy[names]


def _drop_token_volume(spec: Obj) -> None:
    """Removes the volume of the account's token from a pod spec.

    Admission adds it to every pod under a random name, which would make like pods differ.
    """
    volumes = spec.get("volumes")
    if not (isinstance(volumes, list) and any(map(_is_token, volumes))):
        return
    spec["volumes"] = [volume for volume in volumes if not _is_token(volume)]
    for container in (*entries(spec, "containers"), *entries(spec, "initContainers")):
        container["volumeMounts"] = [mount for mount in entries(container, "volumeMounts") if not _is_token(mount)]


def _is_token(entry: Any) -> bool:
    return isinstance(entry, dict) and str(entry.get("name")).startswith(_TOKEN_VOLUME)
