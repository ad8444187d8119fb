"""Findings as SARIF 2.1.0, which code scanning reads."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from urllib.parse import quote

from ..checks.table import CHECKS
from ..model.findings import Finding
from ..model.objects import Obj
from ..model.plan import Plan
from .check_outcomes import not_checked

STANDARD_INPUT = "<stdin>"
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def sarif(plan: Plan, version: str) -> str:
    """Returns the plan's findings as a SARIF log."""
    rules = [
        {"id": check.id, "shortDescription": {"text": f"Finds {check.finds}."}, "help": {"text": check.fix}}
        for check in CHECKS
    ]
    notes = [
        {"level": "note", "message": {"text": f"Not checked: {skipped.check} ({skipped.reason})"}}
        for skipped in not_checked(plan)
    ]
    could_judge = not any(finding.stops_judging for finding in plan.findings)
    run = {
        "tool": {"driver": {"name": "berth", "version": version, "rules": rules}},
        "invocations": [{"executionSuccessful": could_judge, "toolExecutionNotifications": notes}],
        "results": [_result(finding) for finding in plan.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def repository_path(file: str) -> str:
    """Returns a file's path as CI systems know it: from the checkout's root, which is the current folder there."""
    relative = os.path.relpath(file)
    return Path(os.path.abspath(file) if relative.startswith("..") else relative).as_posix()


def _result(finding: Finding) -> Obj:
    location: Obj = {}
    if finding.file not in ("", STANDARD_INPUT):
        path = repository_path(finding.file)
        uri = Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.line}}
    if finding.workloads:
        location["logicalLocations"] = [{"fullyQualifiedName": key, "kind": "resource"} for key in finding.workloads]
    identity = repr((finding.check, sorted(finding.workloads) or finding.cause, finding.port))
    return {
        "ruleId": finding.check,
        "level": _LEVELS[finding.severity],
        "message": {"text": f"{finding.message}\nFix: {finding.fix}"},
        "locations": [location] if location else [],
        "partialFingerprints": {"berth/v1": hashlib.sha256(identity.encode()).hexdigest()[:32]},
        **({"suppressions": [{"kind": "external", "justification": finding.waiver}]} if finding.waiver else {}),
    }
