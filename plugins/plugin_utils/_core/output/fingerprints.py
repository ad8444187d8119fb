"""A short form of each part of a workload's manifests, by which the next plan tells what has changed."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..model.objects import Obj, entries, identity_of, mapping, name_of, pod_template
from ..model.plan import Plan

DIGEST = "#"  # begins a fingerprint that stands for a value, and is not the value itself
# Any other value may be one that its author would not want in a report.
_SHOWN = ("image", "nodeSelector", "env ROUTE_LABELS", "env NAMESPACE_LABELS")
_SORTED = json.JSONEncoder(sort_keys=True, default=str)


@lru_cache(maxsize=1)
def fingerprints(plan: Plan) -> dict[str, dict[str, str]]:
    """Returns a short form of each part of each workload's manifests.

    A plan with unusable input has none: its manifests may still hold a secret.
    """
    if any((finding.check, finding.severity) == ("input", "error") for finding in plan.findings):
        return {}
    found: dict[str, dict[str, str]] = {}
    for bundle in plan.bundles:
        own = {identity_of(workload.manifest) for workload in bundle.workloads}
        others = {f"{obj['kind']} {name_of(obj)}": obj for obj in bundle.objects if identity_of(obj) not in own}
        for workload in bundle.workloads:
            parts = (*_parts(workload.manifest), *others.items())
            found[workload.key] = {name: _fingerprint(name, value) for name, value in parts}
            others = {}  # They are told once, with the entry's first workload.
    return found


def _parts(manifest: Obj) -> Iterator[tuple[str, Any]]:
    template = pod_template(manifest)
    pod = mapping(template, "spec")
    yield "metadata", manifest.get("metadata")
    if template is not manifest:
        yield "pod metadata", template.get("metadata")
        yield from (
            (key, value) for key, value in mapping(manifest, "spec").items() if key not in ("template", "replicas")
        )
    yield from ((key, value) for key, value in pod.items() if key != "containers")
    for position, container in enumerate(entries(pod, "containers")):
        owner = f" of {container.get('name')}" if position else ""
        yield from ((f"{key}{owner}", value) for key, value in container.items() if key != "env")
        for variable in entries(container, "env"):
            yield f"env {variable.get('name')}{owner}", variable.get("value", variable.get("valueFrom"))


def _fingerprint(name: str, value: Any) -> str:
    text = value if isinstance(value, str) else _SORTED.encode(value)
    if name in _SHOWN and not text.startswith(DIGEST):
        return text
    return f"{DIGEST}{zlib.crc32(text.encode(errors='replace')):08x}"
