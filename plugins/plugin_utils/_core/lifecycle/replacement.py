"""The whole object to send where server-side apply cannot be used."""

from __future__ import annotations

from ..model import marks
from ..model.objects import Obj, clone, entries, mapping

_MAPS = ("labels", "annotations")
# What the server or a controller fills in, and a replacement must not take away.
_KEPT = {"ServiceAccount": ("secrets", "imagePullSecrets"), "Namespace": ("spec",)}
_KEPT_IN_SPEC = ("replicas", "clusterIP", "clusterIPs", "healthCheckNodePort", "volumeName", "storageClassName")


def replacement(wanted: Obj, live: Obj | None) -> Obj:
    """Returns the whole object to put in place of the live one.

    Other people's labels and annotations stay; those that berth wrote before and no longer wants go.
    """
    result: Obj = clone(wanted)
    metadata = result["metadata"]
    own = sorted({key for name in _MAPS for key in mapping(metadata, name)})
    metadata["annotations"] = {**mapping(metadata, "annotations"), marks.OWN_KEYS: ",".join(own)}
    if live is None:
        return result
    earlier = marks.annotation_of(live, marks.OWN_KEYS).split(",")
    for name in _MAPS:
        theirs = {key: value for key, value in mapping(live, "metadata", name).items() if key not in earlier}
        metadata[name] = theirs | mapping(metadata, name)
    result["metadata"] = live["metadata"] | metadata
    kept = {key: live[key] for key in ("status", *_KEPT.get(live["kind"], ())) if key in live}
    spec = mapping(result, "spec")
    for key, value in mapping(live, "spec").items():
        if key in _KEPT_IN_SPEC:
            spec.setdefault(key, value)
    if spec.get("type") in ("NodePort", "LoadBalancer"):
        node_ports = {port.get("name"): port.get("nodePort") for port in entries(live, "spec", "ports")}
        for port in entries(spec, "ports"):
            port.setdefault("nodePort", node_ports.get(port.get("name")))
    return kept | result
