"""The entries of registry.json that apply to a cluster, each with the doubt about it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ..model.distribution import Distribution, distribution_of
from ..model.existing import Existing
from ..model.objects import Obj, dig
from ..model.release import Release, parse_release
from ..model.sockets import ANY_V4
from .registry_entries import ALL, RegistryEntry, only_with

_GENERATIONS = {"openshift-3": "in 3.x", "openshift-4": "from 4.1"}
_CLOUDS = ("AWS", "Azure", "GCP", "IBMCloud", "AlibabaCloud", "PowerVS")
# The parts of a platform run in these namespaces. An add-on runs wherever it is installed.
_HOMES = {"kubernetes": ("kube-system",), "openshift-3": ("openshift-*", "kube-system", "default")}


def platform_entries(
    platform: str, release: Release | None, named_ports: dict[str, int], existing: Existing
) -> Iterator[RegistryEntry]:
    """Yields the entries of the shipped registry that apply to this platform, release and cluster."""
    data, distribution = _shipped(), distribution_of(existing.all("Node"))
    sections = _sections(platform, release, existing, distribution)
    unused = _unused_features(existing, distribution)
    generations = [section for section in sections if section in _GENERATIONS]
    in_every_generation = set.intersection(*map(_always_held, generations)) if generations else set()
    for section in sections:
        for row in data[section]:
            if (release and not _spans(row, release)) or row.get("only_with") in unused:
                continue
            owner, protocol = row["owner"], row.get("protocol", "TCP")
            homes = data["namespaces"].get(owner) or _HOMES.get(section, ("openshift-*",))
            is_add_on = row.get("only_with") == "add-on" or section == distribution.name
            for ports in row["ports"]:
                first, last = ports if isinstance(ports, list) else [named_ports.get(ports, ports)] * 2
                is_common = len(generations) == 1 or (first, protocol) in in_every_generation
                when = _when(row, release, "" if is_common else _GENERATIONS.get(section, ""))
                yield RegistryEntry(
                    first,
                    last,
                    protocol,
                    row.get("address", ANY_V4),
                    owner,
                    tuple(data["aliases"].get(owner, ())),
                    (row.get("nodes", ALL),),
                    doubt="; ".join(filter(None, (only_with(row.get("only_with")), when))),
                    namespaces=() if is_add_on else tuple(homes),
                )


@cache
def _shipped() -> Any:
    return json.loads(Path(__file__).with_name("registry.json").read_bytes())


def _sections(platform: str, release: Release | None, existing: Existing, distribution: Distribution) -> list[str]:
    if platform == "kubernetes":
        return ["kubernetes", distribution.name] if distribution.name else ["kubernetes"]
    if release:
        return ["openshift-3" if release < (4,) else "openshift-4", "router"]
    is_4 = any(map(existing.all, ("IngressController", "Infrastructure", "ClusterVersion"))) or any(
        dig(node, "metadata", "labels", "node.openshift.io/os_id") for node in existing.all("Node")[:1]
    )
    return ["openshift-4", "router"] if is_4 else ["openshift-4", "router", "openshift-3"]


def _unused_features(existing: Existing, distribution: Distribution) -> set[str]:
    """Returns the values of `only_with` that this cluster does without, or whose pods berth sees for itself."""
    status = dig(existing.get("Infrastructure", "", "cluster"), "status")
    infrastructure = dig(status, "platformStatus", "type") or dig(status, "platform")
    disabled, sees_pods = distribution.values("disable"), existing.knows("Pod") or existing.knows("DaemonSet")
    unused = {
        "on-premises": infrastructure in _CLOUDS,
        "k3s-flannel": bool(distribution.values("flannel-backend") - {"vxlan"}),
        "k3s-traefik": sees_pods or bool(disabled & {"traefik", "servicelb"}),
        "rke2-ingress": sees_pods
        or "rke2-ingress-nginx" in disabled
        or "none" in distribution.values("ingress-controller"),
    }
    return {feature for feature, is_unused in unused.items() if is_unused}


@cache
def _always_held(section: str) -> set[tuple[int, str]]:
    rows = (row for row in _shipped()[section] if not row.keys() & {"since", "removed", "seen_from", "only_with"})
    return {(port, row.get("protocol", "TCP")) for row in rows for port in row["ports"] if isinstance(port, int)}


def _spans(row: Obj, release: Release) -> bool:
    return (parse_release(row.get("since")) or ()) <= release < (parse_release(row.get("removed")) or (99,))


def _when(row: Obj, release: Release | None, generation: str) -> str:
    """Returns why the release leaves a doubt. `seen_from` is the first release that is known to have the port open."""
    if release:
        is_earlier = release < (parse_release(row.get("seen_from")) or ())
        return f"it is open from {row['seen_from']}, so after an upgrade if not today" if is_earlier else ""
    words = (("from", "since"), ("from", "seen_from"), ("before", "removed"))
    when = " and ".join(f"{word} {row[key]}" for word, key in words if key in row) or generation
    return f"it is held only {when}, and the release is unknown" if when else ""
