"""Words the faults of a key that berth applies as an edit, such as a shard's `resources`, in the key's own terms."""

from __future__ import annotations

import re

from ..model.findings import Finding
from ..reading.values import Unusable
from .edit import Edit
from .path import format_path
from .schema import NoSuchField, fields_of


def key_finding(edit: Edit, fault: Unusable) -> Finding:
    """Turns the fault of such an edit into an input error that names the key and no edit."""
    if isinstance(fault, NoSuchField):
        inside = format_path(fault.before[len(edit.path) :])
        cause, fix = f"{inside or 'it'} has no field {fault.name!r}", _field_fix(fault)
    else:
        cause = re.sub(rf"^{re.escape(edit.key)}(: |\.)?", "", fault.cause)
        fix = " ".join(sentence for sentence in re.split(r"(?<=\.) ", fault.fix) if "action:" not in sentence)
    return Finding("input", "error", edit.where, cause, fix or "Give each entry once.")


def _field_fix(fault: NoSuchField) -> str:
    if fault.holder == "SecurityContext" and fault.name in fields_of("PodSecurityContext"):
        return "It is a setting of the whole pod: move it to pod_security_context."
    if fault.holder == "PodSecurityContext" and fault.name in fields_of("SecurityContext"):
        return "It is a setting of the container: move it to security_context."
    if len(fault.meant) == 1:
        return f"Rename it to {fault.meant[0]}."
    if not fault.meant:
        return f"Remove it. The fields are: {', '.join(fields_of(fault.holder))}."
    nested = "..."
    for step in reversed(fault.meant):
        nested = f"{{{step}: {nested}}}" if isinstance(step, str) else f"[{nested}]"
    return f"Write it as {nested}."
