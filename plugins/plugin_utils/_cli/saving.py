"""`berth discover` and `berth snapshot`, which write what they read to standard output or a file."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from .._core.discovery.text import is_as_written
from .._core.model.findings import bad_input
from .._core.model.objects import dig
from .._core.reading import limits
from .._core.reading.files import FileProblem, Files
from .._core.reading.yaml_text import YamlError, load_documents
from .._runs import asking
from .._runs.discovering import discovered
from .options import Cluster, cluster_options
from .printing import say_aside, status_of, working

_OUTPUT = click.option("--output", type=click.Path(dir_okay=False), help="A new file, or one that this command wrote.")


@click.command()
@cluster_options
@_OUTPUT
def discover(output: str | None, **options: Any) -> None:
    """Write an inventory of what runs.

    \b
    Examples:
      berth discover --context prod > inventory.yml
    """
    with working("Reading"):
        _require_own(output, is_as_written, "an unchanged inventory from `berth discover`")
        text, plan = discovered(Cluster(**options).workspace())
        if not plan.failed:
            _write(text, output)
    say_aside(plan)
    sys.exit(status_of(plan))


@click.command()
@cluster_options
@_OUTPUT
def snapshot(output: str | None, **options: Any) -> None:
    """Write a snapshot of the cluster, for CI.

    It holds no Secret, and of variables and arguments only what names a port. With --probe it holds the sockets too.

    \b
    Examples:
      berth snapshot --probe --output cluster.json
    """
    with working("Reading"):
        _require_own(output, _is_snapshot, "a snapshot that berth wrote")
        text, plan = asking.snapshot(Cluster(**options).workspace())
        _write(text, output)
    say_aside(plan)


def _require_own(output: str | None, is_own: Callable[[str], bool], what: str) -> None:
    """Raises Refusal if the file holds something that berth did not write."""
    if not (output and os.path.isfile(output) and os.path.getsize(output)):
        return
    with suppress(FileProblem):
        if is_own(Files().text(Path(output), limits.SNAPSHOT_BYTES)):
            return
    raise bad_input("--output", f"{output} exists, and is not {what}", "Name another file, or remove this one first.")


def _is_snapshot(text: str) -> bool:
    if text.startswith('{"apiVersion":"v1","kind":"List","berth":{'):
        return True  # as berth writes it, which spares parsing a large one
    try:
        documents = load_documents(text)
    except YamlError:
        return False
    return len(documents) == 1 and bool(dig(documents[0][1], "berth", "format"))


def _write(text: str, output: str | None) -> None:
    """Writes to a file or to standard output. A file is replaced only when the new one is whole."""
    is_stream = not output or (os.path.exists(output) and not os.path.isfile(output))
    try:
        with click.open_file(output or "-", "wb", atomic=not is_stream) as to:
            to.write(text.encode())
    except OSError as error:
        raise bad_input("--output", f"{output} cannot be written: {error.strerror}", "Name another file.") from None
