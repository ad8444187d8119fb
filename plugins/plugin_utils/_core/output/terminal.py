"""A plan as text for the terminal. What matters most comes last, where the eye lands."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..model.findings import SEVERITIES, Finding, Severity
from ..model.plan import Plan
from ..model.wording import counted, listed
from .check_outcomes import unseen_parts
from .port_table import WIDTH, port_table

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_FINDINGS = 100  # of each severity
_SCREEN = 23  # the lines above the next prompt
_ANSIBLES_END = 14  # the lines in which Ansible reports a failed task, with the verdict, and its recap


class Paragraph(NamedTuple):
    text: str
    severity: Severity | None = None  # for its colour


def paragraphs(plan: Plan, *, verbose: bool = False, table: bool = True, below: int = _ANSIBLES_END) -> list[Paragraph]:
    """Returns all that the terminal shows of a plan but the verdict.

    Unless `verbose`, the checks' notes are left out, and one check's warnings fold into one. `below` is the number of
    lines that will follow.
    """
    errors, warnings, notes = ([one for one in plan.findings if one.severity == level] for level in SEVERITIES)
    found = [
        Paragraph(port_table(plan) if table else ""),
        Paragraph("\n".join(_not_checked(plan, verbose)) if table else ""),
        Paragraph(findings_text([note for note in notes if verbose or note.from_run]), "info"),
        Paragraph(findings_text(warnings) if verbose or not table else _folded(warnings), "warning"),
        Paragraph(findings_text(errors), "error"),
        Paragraph(_one_screen(errors, _SCREEN - below), "error"),
    ]
    return [Paragraph(printable(text), severity) for text, severity in found if text]


def verdict(findings: Sequence[Finding]) -> str:
    """Returns the last line of a run, such as `0 errors, 2 warnings`."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(counts[severity], severity) for severity in SEVERITIES[:2])


def printable(text: str) -> str:
    """Escapes the characters by which users' text could steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def findings_text(findings: Sequence[Finding]) -> str:
    parts = [_whole(finding) for finding in findings[:_MOST_FINDINGS]]
    if more := len(findings[_MOST_FINDINGS:]):
        parts.append(f"... and {more} more, in report.html and plan.json")
    return printable("\n\n".join(parts))


def _whole(finding: Finding) -> str:
    label = "waived" if finding.waiver else finding.severity
    note = f"reason: {finding.waiver}" if finding.waiver else f"fix: {finding.fix}"
    place = f"\nat: {finding.file}:{finding.line}" if finding.file not in finding.message else ""
    return f"{label.upper()} [{finding.check}] {finding.message}{place}\n{note}".replace("\n", "\n    ")


def _folded(warnings: Sequence[Finding]) -> str:
    by_check: dict[str, list[Finding]] = {}
    for warning in warnings:
        by_check.setdefault(warning.check, []).append(warning)
    parts = []
    for check, (first, *others) in by_check.items():
        subjects = list(dict.fromkeys(filter(None, (next(iter(one.workloads), one.where) for one in others))))
        about = f", for {listed(subjects, 3)}" if subjects else ""
        rest = f"\n    ... and {counted(len(others), f'more {check} warning')}{about}; -v shows all" if others else ""
        parts.append(_whole(first) + rest)
    return "\n\n".join(parts)


def _one_screen(errors: Sequence[Finding], room: int) -> str:
    """Lists the errors, a line each, if their full texts have scrolled off the screen."""
    if sum(len(line) // WIDTH + 1 for line in findings_text(errors).split("\n")) <= room:
        return ""
    lines = [_in_short(error) for error in errors[: room - 1 if len(errors) < room else room - 2]]
    more = [f"  ... and {len(errors) - len(lines)} more"] if len(errors) > len(lines) else []
    title = f"The {len(errors)} errors in short; their fixes are" if errors[1:] else "The error in short; its fix is"
    return "\n".join([f"{title} above:", *lines, *more])


def _not_checked(plan: Plan, verbose: bool) -> Iterator[str]:
    """Yields the "Not checked" lines.

    A check's reasons share one line. A note that says what was not seen stands here unless notes are shown. The checks
    that only ran without some kind of object share the last line.
    """
    reasons: dict[str, list[str]] = {}
    for skipped in (*plan.skipped, *unseen_parts(() if verbose else plan.findings)):
        if verbose or not (skipped.unseen or skipped.is_minor):
            reasons.setdefault(skipped.check, []).append(skipped.reason)
    checks: dict[str, list[str]] = {}
    for check, found in reasons.items():
        # Each reason of `input` is another thing that was not read, such as an archive's skipped files.
        shown = found if verbose else found[: 3 if check == "input" else 1]
        rest = [f"and {len(found) - len(shown)} more"] if len(found) > len(shown) else []
        checks.setdefault("; ".join(shown + rest), []).append(check)
    yield from (f"Not checked: {', '.join(names)} ({reason})" for reason, names in checks.items())
    if partial := [one for one in plan.skipped if one.unseen and one.check not in reasons]:
        kinds = listed(list(dict.fromkeys(kind for one in partial for kind in one.unseen)))
        yield f"Not checked against the cluster's {kinds}: {listed([one.check for one in partial], 3)}"


def _in_short(error: Finding) -> str:
    """Cuts an error to one line, which keeps its port."""
    line = printable(f"  [{error.check}] {error.message}".replace("\n", " "))
    end = f"... (port {error.port})" if error.port else "..."
    return line if len(line) <= WIDTH else line[: WIDTH - len(end)] + end
