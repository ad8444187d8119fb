"""plan.json. It is a stored format: every later release must read it."""

from __future__ import annotations

import json
from functools import cache
from typing import Any

from ..model.findings import bad_input
from ..model.objects import Obj
from ..model.plan import Plan
from ..model.sockets import Claim
from .check_outcomes import not_checked
from .fingerprints import fingerprints
from .port_map import reach, subjects

FORMAT = 1


def plan_data(plan: Plan) -> Obj:
    """Returns the plan as the data of its JSON form."""
    names = cache(plan.fleet.names)
    return {
        "format": FORMAT,
        "platform": plan.platform,
        "release": plan.release,
        "workloads": [
            {
                "name": workload.name,
                "namespace": workload.namespace,
                "kind": workload.kind,
                "replicas": workload.wanted_pods,
                "nodes": list(names(reach(workload))),
                "ports": [claim_data(claim) for claim in workload.claims],
            }
            for workload in subjects(plan)
        ],
        "secrets": [
            {
                "name": spec.name,
                "namespace": spec.namespace,
                "type": spec.type,
                "keys": list(spec.keys),
                "source": spec.source,
            }
            for bundle in plan.bundles
            for spec in bundle.secrets
        ],
        "findings": [finding.as_data() for finding in plan.findings],
        "not_checked": [{"check": skipped.check, "reason": skipped.reason} for skipped in not_checked(plan)],
    }


def stored_data(plan: Plan) -> Obj:
    """Returns the data of plan.json: the plan, and what the next report needs to tell what has changed."""
    return plan_data(plan) | {"fingerprints": fingerprints(plan)}


def claim_data(claim: Claim) -> Obj:
    port, protocol, address = claim.socket
    where = {"declared": claim.declared is not None, "source": claim.source}
    return {
        "name": claim.name,
        "port": int(port),
        "protocol": protocol,
        "address": address,
        "origin": claim.origin,
        **where,
    }


def plan_json(data: Obj) -> str:
    """Writes the data with one line for each workload, Secret and finding.

    That diffs well, and the C encoder can write it.
    """

    def written(value: Any) -> str:
        if isinstance(value, dict) and value:
            return "{\n  " + ",\n  ".join(json.dumps({key: item})[1:-1] for key, item in value.items()) + "\n }"
        if not isinstance(value, list) or not value:
            return json.dumps(value)
        return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"

    return "{\n" + ",\n".join(f" {json.dumps(key)}: {written(value)}" for key, value in data.items()) + "\n}\n"


def read_plan_json(text: str, name: str) -> Obj | None:
    """Parses a plan.json, or returns None for what is no plan.

    Raises Refusal for a newer format, which must not be overwritten.
    """
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return None
    if not isinstance(data, dict) or not isinstance(data.get("format"), int):
        return None
    if data["format"] > FORMAT:
        cause = f"{name} has format {data['format']}, and this berth reads format {FORMAT}"
        raise bad_input("berth_output_dir", cause, "A newer berth wrote it: upgrade berth, or use another folder.")
    return data
