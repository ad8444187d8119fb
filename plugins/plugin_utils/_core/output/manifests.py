"""The files that can be deployed. Only a plan without errors replaces them."""

from __future__ import annotations

import hashlib
import re

from ..model.plan import Plan
from .load_balancer import haproxy_config
from .yaml_writer import dump_documents

FOLDER = "manifests"
LOAD_BALANCER = "haproxy.cfg"
# Marks the files that berth may replace and delete.
HEADER = "# Written by berth. Change the inventory, not this file.\n"
_LONGEST_NAME = 200


def manifest_files(plan: Plan) -> dict[str, str]:
    """Returns the plan's manifests, by their path in the output folder.

    The shared objects sort first, since kubectl applies files in name order.
    """
    parts = {"00-shared": plan.shared, **{_file_name(bundle.name): bundle.objects for bundle in plan.bundles}}
    files = {f"{FOLDER}/{name}.yaml": HEADER + dump_documents(parts[name]) for name in sorted(parts) if parts[name]}
    kustomization = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": list(files)}
    files["kustomization.yaml"] = HEADER + dump_documents([kustomization])
    if any(workload.is_router for workload in plan.workloads):
        files |= balancer_file(plan)
    return files


def manifest_path(bundle: str) -> str:
    return f"{FOLDER}/{_file_name(bundle)}.yaml"


def balancer_file(plan: Plan) -> dict[str, str]:
    return {LOAD_BALANCER: HEADER + haproxy_config(plan)}


def _file_name(bundle: str) -> str:
    name = bundle.replace("/", ".")
    if re.fullmatch(r"[a-z0-9.-]+", name) and len(name) <= _LONGEST_NAME:
        return name
    return f"{bundle.partition('/')[0]}.{hashlib.sha256(bundle.encode()).hexdigest()[:16]}"
