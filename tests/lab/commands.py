"""Running commands and waiting for conditions."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

Command = str | Sequence[str | os.PathLike[str]]
Result = subprocess.CompletedProcess[str]
T = TypeVar("T")

SCRIPTS = Path(__file__).parent / "scripts"
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# What the lab's own processes get: none of the caller's proxies, kubeconfigs or virtual environments.
SYSTEM_ENV = {"PATH": SYSTEM_PATH, "HOME": "/root", "LANG": "C.UTF-8"}


class LabError(RuntimeError):
    pass


def words(command: Command) -> list[str]:
    return ["sh", "-c", command] if isinstance(command, str) else [os.fspath(word) for word in command]


def execute(
    command: Command,
    *,
    env: Mapping[str, str] = SYSTEM_ENV,
    stdin: str = "",
    check: bool = True,
    cwd: Path | str | None = None,
    timeout: float = 600,
) -> Result:
    argv = words(command)
    result = subprocess.run(argv, env=env, input=stdin, cwd=cwd, timeout=timeout, capture_output=True, text=True)
    if check and result.returncode:
        raise LabError(f"{shlex.join(argv)} exited with {result.returncode}\n{result.stdout}{result.stderr}")
    return result


def wait_for(condition: Callable[[], T | None], what: str, timeout: float = 120) -> T:
    """Return the first true value that `condition` gives."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise LabError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 2, 0.4)
    return value
