"""Runs `helm`, `kustomize` or `kubectl` to render manifests."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence

from . import limits

_SECONDS = 300
_LONGEST_MESSAGE = 600


class RenderFailed(Exception):
    """The program failed. The message is what it said."""


def rendered_by(command: Sequence[str], given: str = "") -> str:
    """Returns what the command prints. It gets no kubeconfig, since rendering must not contact a cluster."""
    program, environment = os.path.basename(command[0]), os.environ | {"KUBECONFIG": os.devnull}
    try:
        done = subprocess.run(
            command, input=given.encode(), capture_output=True, env=environment, timeout=_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise RenderFailed(f"{program} did not finish in {_SECONDS} seconds") from None
    except (OSError, ValueError) as error:
        raise RenderFailed(f"{program} cannot be run: {error}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        error_text = said.partition("Error: ")[2].partition("Use --debug")[0] or said
        raise RenderFailed(f"{program} says: {' '.join(error_text.split())[:_LONGEST_MESSAGE]}")
    if len(done.stdout) > limits.MANIFEST_BYTES:
        raise RenderFailed(f"{program} printed more than the limit of {limits.MANIFEST_BYTES // 2**20} MiB")
    return done.stdout.decode(errors="replace")
