"""`berth discover` and `berth snapshot`, which write what they read to standard output or a file."""

from __future__ import annotations

import os
import sys
from typing import Any

import click

from .._core.model.findings import bad_input
from .._runs import asking
from .._runs.discovering import discovered
from .options import Cluster, cluster_options
from .printing import say_aside, status_of, working

_OUTPUT = click.option("--output", type=click.Path(dir_okay=False), help="A file, in place of standard output.")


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
        text, plan = asking.snapshot(Cluster(**options).workspace())
        _write(text, output)
    say_aside(plan)


def _write(text: str, output: str | None) -> None:
    """Writes to a file or to standard output. A file is replaced only when the new one is whole."""
    is_stream = not output or (os.path.exists(output) and not os.path.isfile(output))
    try:
        with click.open_file(output or "-", "wb", atomic=not is_stream) as to:
            to.write(text.encode())
    except OSError as error:
        raise bad_input("--output", f"{output} cannot be written: {error.strerror}", "Name another file.") from None
