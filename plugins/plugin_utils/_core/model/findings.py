"""What a check has to say."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


@dataclass(frozen=True)
class Finding:
    check: str
    severity: Severity
    where: str  # the place in the user's input, such as openshift_hosted_routers[1].edits[2]; may be empty
    cause: str
    fix: str
    workloads: tuple[str, ...] = ()  # namespace/name
    nodes: tuple[str, ...] = ()
    port: int | None = None
    waiver: str = ""  # the user's reason; a waived finding has severity info
    unchecked: bool = False  # says that the check, or a part of it, could not run
    from_run: bool = False  # tells what a run did or could not do, and not what a check foresees
    file: str = ""  # where the offending value is written, for someone else's manifests
    line: int = 0

    @property
    def message(self) -> str:
        return f"{self.where}: {self.cause}" if self.where else self.cause

    def as_data(self) -> dict[str, Any]:
        return {
            "check": self.check,
            "severity": self.severity,
            "workloads": list(self.workloads),
            "nodes": list(self.nodes),
            "port": self.port,
            "where": self.where,
            "message": self.message,
            "fix": self.fix,
            **({"file": self.file, "line": self.line} if self.file else {}),
            **({"waived": True, "reason": self.waiver} if self.waiver else {}),
        }


@dataclass(frozen=True)
class Skipped:
    """A check, or a part of one, that this run has no input for."""

    check: str
    reason: str


class Refusal(Exception):
    """Ends the current piece of work with a finding."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


def bad_input(where: str, cause: str, fix: str) -> Refusal:
    return Refusal(Finding("input", "error", where, cause, fix))
