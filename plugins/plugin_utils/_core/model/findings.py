"""What a check has to say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from .wording import listed

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")


class PerPort(NamedTuple):
    """The parts of a finding about one port. Those that differ only in `item` and `step` fold into one."""

    subject: str
    item: str  # this port, as one of a list after the subject
    verdict: str  # follows the list
    advice: str
    step: str  # the lines under the advice that are for this port
    instead: str = ""  # the fix where no port has a step


class Twins(NamedTuple):
    """One object that two places give."""

    name: str
    first: str
    second: str
    in_one_entry: bool


@dataclass(frozen=True)
class Finding:
    """One fault, warning or note, with its cause and its fix."""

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
    parts: PerPort | None = None
    more_ports: tuple[int, ...] = ()  # after `port`, where findings were folded
    owners: tuple[str, ...] = ()  # the workloads for which the port is reserved
    twins: Twins | None = None

    @property
    def ports(self) -> tuple[int, ...]:
        return (self.port, *self.more_ports) if self.port else ()

    @property
    def message(self) -> str:
        return f"{self.where}: {self.cause}" if self.where else self.cause

    @property
    def is_about_a_port(self) -> bool:
        """Tells whether its check judges ports. Others name one only in passing, as `rollout` does."""
        return self.check.startswith("port-")

    @property
    def stops_judging(self) -> bool:
        """Tells whether it says that the input or the cluster cannot be used, and not that a workload has a fault."""
        return self.severity == "error" and self.check in ("input", "cluster") and not self.workloads

    def as_data(self) -> dict[str, Any]:
        return {
            "check": self.check,
            "severity": self.severity,
            "workloads": list(self.workloads),
            "nodes": list(self.nodes),
            "port": self.port,
            "ports": list(self.ports),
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
    unseen: tuple[str, ...] = ()  # the kinds of object that the check ran without; the terminal names them in one line
    is_minor: bool = False  # the terminal shows it only with -v


class Refusal(Exception):
    """Ends the current piece of work with a finding."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


def texts_of(parts: Sequence[PerPort]) -> tuple[str, str]:
    """Returns the cause and the fix of a finding that covers these ports."""
    items = list(dict.fromkeys(part.item for part in parts))
    first = parts[0]
    # With no advice in common, each step is a fix of its own, and has to say which port it is for.
    is_labelled = len(items) > 1 and not first.advice
    steps = dict.fromkeys(f"For {part.item}:\n{part.step}" if is_labelled else part.step for part in parts if part.step)
    fix = "\n".join(filter(None, [first.advice, *steps])) if steps else first.instead
    return f"{first.subject} {listed(items, len(items))}{first.verdict}", fix


def port_finding(
    check: str, severity: Severity, where: str, workload: str, port: int, parts: PerPort, nodes: tuple[str, ...] = ()
) -> Finding:
    """Returns a finding about one port of one workload, which folds with those about its other ports."""
    return Finding(check, severity, where, *texts_of([parts]), (workload,), nodes, port, parts=parts)


def bad_input(where: str, cause: str, fix: str) -> Refusal:
    """Returns a Refusal that carries an input error."""
    return Refusal(Finding("input", "error", where, cause, fix))
