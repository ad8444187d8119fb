"""Findings as workflow commands, which GitHub Actions shows as annotations on a pull request."""

from __future__ import annotations

from ..model.findings import Finding
from ..model.plan import Plan
from .check_outcomes import check_outcomes
from .sarif import STANDARD_INPUT, repository_path
from .terminal import printable, verdict

_COMMANDS = {"error": "error", "warning": "warning", "info": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def github_annotations(plan: Plan) -> str:
    """Returns the plan's findings as workflow commands.

    GitHub shows only ten annotations of a kind for one step, so what is not checked makes one.
    """
    lines = [_annotation(finding) for finding in plan.findings if not finding.waiver]
    if unseen := "\n".join(f"{one.check}: {reason}" for one in check_outcomes(plan) for reason in one.reasons):
        lines.append(f"::notice title=berth did not check::{printable(unseen).translate(_IN_MESSAGE)}")
    return "\n".join([*lines, verdict(plan.findings), ""])


def _annotation(finding: Finding) -> str:
    place = ""
    if finding.file not in ("", STANDARD_INPUT):
        place = f"file={printable(repository_path(finding.file)).translate(_IN_PROPERTY)},line={finding.line},"
    text = printable(f"{finding.message}\nFix: {finding.fix}").translate(_IN_MESSAGE)
    return f"::{_COMMANDS[finding.severity]} {place}title=berth {finding.check}::{text}"
