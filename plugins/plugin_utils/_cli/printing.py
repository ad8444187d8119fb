"""Prints a run's result in the chosen format, and ends with its exit status."""

from __future__ import annotations

import os
import re
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import click

from .._core.model.findings import Refusal
from .._core.model.plan import Plan
from .._core.output.github import github_annotations
from .._core.output.junit import findings_xml
from .._core.output.plan_json import plan_data, plan_json
from .._core.output.port_table import WIDTH
from .._core.output.sarif import sarif
from .._core.output.terminal import Paragraph, paragraphs, printable, verdict
from .._core.planning.locations import with_locations
from .._core.reading.yaml_text import load_documents

CLEAN, ERRORS_FOUND, UNUSABLE = 0, 1, 2
_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}
# What the findings call these things, and what they are called here.
_OPTIONS = {
    "`preflight` and `audit` read them over SSH, or `berth_probe: pod`": "--probe",
    "`berth_probe: pod`": "--probe",
    "`berth_probe_image`": "--probe-image",
    "`binds` or": "--binds or",
    "must_cover": "--must-cover",
    "list it under `binds`": "name it with --binds",
    "berth_snapshot": "--snapshot",
    "in report.html and plan.json": "with --format json",
    "in report.html and ports.csv": "with --format json",
}
# A list's position goes too, since a repeated option has none. A part of a longer name or of a path is the user's text.
_FOR_OPTIONS = re.compile(rf"(?<![\w/.-])({'|'.join(map(re.escape, _OPTIONS))})(?:\[\d+\]|(?![\w/-]|\.\w))")


class Answer(NamedTuple):
    """What a question's command prints before the findings."""

    text: str
    data: Mapping[str, Any]  # further keys of the JSON


def version() -> str:
    galaxy = Path(__file__).parents[3] / "galaxy.yml"
    return str(load_documents(galaxy.read_text())[0][1]["version"])


def finish(plan: Plan, form: str, answer: Answer | None = None, *, verbose: bool = False) -> NoReturn:
    """Prints the result in the chosen format, and exits with its status."""
    if form == "json":
        click.echo(plan_json({**plan_data(plan), **(answer.data if answer else {})}), nl=False)
    elif form != "text":
        writers = {"sarif": lambda plan: sarif(plan, version()), "github": github_annotations, "junit": findings_xml}
        click.echo(writers[form](_advising_options(plan)).encode(errors="backslashreplace"), nl=False)
    elif answer:
        unseen = "\n".join(f"Not checked: {skipped.check} ({skipped.reason})" for skipped in plan.skipped)
        _say([Paragraph(answer.text), Paragraph(unseen), *paragraphs(plan, verbose=True, table=False, below=0)])
    else:
        has_table = status_of(plan) != UNUSABLE
        _say([*paragraphs(plan, verbose=verbose, table=has_table, below=2), Paragraph(verdict(plan.findings))])
    sys.exit(status_of(plan))


def say_aside(plan: Plan) -> None:
    """Prints the findings to standard error, for a command whose output is a file."""
    _say(paragraphs(plan, table=False), err=True)


def _say(parts: Sequence[Paragraph], *, err: bool = False) -> None:
    """Prints paragraphs in their colours. click drops the colour where the output is no terminal."""
    texts = [
        click.style(text, fg=_COLOURS[severity]) if severity and not os.environ.get("NO_COLOR") else text
        for part, severity in parts
        if (text := printable(part.rstrip("\n")))
    ]
    click.echo(_with_options("\n\n".join(texts)), nl=bool(texts), err=err)


def _with_options(text: str) -> str:
    return _FOR_OPTIONS.sub(lambda found: _OPTIONS[found[1]], text)


def _advising_options(plan: Plan) -> Plan:
    """Returns the plan with the command's options, in place of variables, in its fixes and in what it did not check."""
    findings = tuple(replace(finding, fix=_with_options(finding.fix)) for finding in plan.findings)
    skipped = tuple(replace(skip, reason=_with_options(skip.reason)) for skip in plan.skipped)
    return replace(plan, findings=findings, skipped=skipped)


def status_of(plan: Plan) -> int:
    if any(finding.stops_judging for finding in plan.findings):
        return UNUSABLE
    return ERRORS_FOUND if plan.failed else CLEAN


@contextmanager
def working(doing: str, form: str = "text") -> Iterator[None]:
    """Shows on a terminal what is going on. A refusal ends the command, in the chosen format."""
    shows_progress = sys.stderr.isatty()
    try:
        try:
            click.echo(f"{doing}..." * shows_progress, nl=False, err=True)
            yield
        finally:
            click.echo("\r\x1b[K" * shows_progress, nl=False, err=True)
    except Refusal as refusal:
        if form != "text":
            finish(with_locations(Plan(findings=(refusal.finding,))), form)
        say_aside(Plan(findings=(refusal.finding,)))
        sys.exit(UNUSABLE)


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Lays rows out as aligned columns. Where they are too wide, the last goes under its row, and the widest wrap."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    notes = [""] * len(rows)
    if _spread(widths) > WIDTH:
        title, indent = rows[0][-1].lower(), " " * (widths[0] + 2)
        notes[1:] = (textwrap.indent(_wrapped(f"{title}: {row[-1]}", WIDTH - len(indent)), indent) for row in rows[1:])
        rows, widths = [row[:-1] for row in rows], widths[:-1]
    least = [max(map(len, " ".join(column).split())) for column in zip(*rows, strict=True)]
    for _ in range(_spread(widths) - WIDTH):
        if loose := [at for at, width in enumerate(widths) if width > least[at]]:
            widths[max(loose, key=widths.__getitem__)] -= 1
    lines = []
    for row, note in zip(rows, notes, strict=True):
        cells = (_wrapped(cell, width).split("\n") for cell, width in zip(row, widths, strict=True))
        lines += [*("  ".join(map(str.ljust, line, widths)) for line in zip_longest(*cells, fillvalue="")), note]
    return "".join(f"{line.rstrip()}\n" for line in lines if line)


def _spread(widths: Sequence[int]) -> int:
    return sum(widths) + 2 * (len(widths) - 1)


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, break_on_hyphens=False)
