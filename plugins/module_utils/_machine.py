"""A host's commands and files. Node preparation needs nothing else, so it also runs from the controller."""

import fcntl
import os
import re
import shlex
import subprocess
from typing import Any, Callable, Dict, Mapping, NamedTuple, Optional, Sequence, Tuple

# A login that is not root's often lacks the sbin folders, even after `become`.
ENVIRONMENT = 'PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin:/usr/bin:/bin"; LC_ALL=C; export PATH LC_ALL; '
NOT_INSTALLED = 127

_OWNER = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}\Z")
_ABSENT = 44
_READ = f'[ -e "$1" ] || exit {_ABSENT}; cat "$1"'
# The copy keeps mode and SELinux label. Counting the bytes stops input that was cut short from replacing the file.
_WRITE = """
set -e; umask 022; mkdir -p "${1%/*}"; file=$(readlink -f "$1"); new=$file.berth-new
if [ -e "$file" ]; then cp -a "$file" "$new"; fi
cat >"$new"; [ "$(wc -c <"$new")" -eq "$2" ]
dd if=/dev/null of="$new" conv=notrunc,fsync 2>/dev/null; mv -f "$new" "$file"
"""

# Runs a shell script with the given input. Returns its status, and its output and errors as one text.
Shell = Callable[[str, str], Tuple[int, str]]


class HostError(Exception):
    """Something failed on the host. The message is for the user."""


class Mode(NamedTuple):
    check: bool = False
    diff: bool = False


class Machine:
    """Runs commands and reads and writes files on a host, through a shell."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def attempt(self, argv: Sequence[str], data: str = "") -> Tuple[int, str]:
        """Runs a command, and returns its status and output."""
        return self._shell(ENVIRONMENT + " ".join(map(shlex.quote, argv)), data)

    def run(self, argv: Sequence[str], data: str = "") -> str:
        """Runs a command, and returns its output. Raises HostError if it fails."""
        status, output = self.attempt(argv, data)
        if status:
            raise HostError(f"`{' '.join(argv[:4])}` failed with status {status}: {output.strip()}")
        return output

    def script(self, purpose: str, text: str, *arguments: str, data: str = "") -> str:
        """Runs a shell script, and returns its output. Raises HostError, which names the purpose."""
        status, output = self.attempt(["sh", "-c", text, "sh", *arguments], data)
        if status:
            raise HostError(f"cannot {purpose}: {output.strip()}")
        return output

    def read(self, path: str) -> Optional[str]:
        """Returns a file's text, or None if it does not exist."""
        status, output = self.attempt(["sh", "-c", _READ, "sh", path])
        if status not in (0, _ABSENT):
            raise HostError(f"cannot read {path}: {output.strip()}")
        return None if status else output

    def write(self, path: str, text: str) -> None:
        """Replaces the file whole, or not at all."""
        self.script(f"write {path}", _WRITE, path, str(len(encode(text))), data=text)

    def remove(self, path: str) -> None:
        self.run(["rm", "-f", path, path + ".berth-new"])


HostTask = Callable[[Machine, Mapping[str, Any], Mode], Dict[str, Any]]


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def local_shell(script: str, data: str) -> Tuple[int, str]:
    done = subprocess.run(
        ["/bin/sh", "-c", script], input=encode(data), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    return done.returncode, done.stdout.decode("utf-8", "surrogateescape")


def run_here(task: HostTask, arguments: Mapping[str, Any], mode: Mode) -> Dict[str, Any]:
    """Runs a task on this host, under a lock that keeps two runs apart."""
    # Runs for two inventories take turns. Locking a folder leaves no file behind.
    lock = os.open("/etc", os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return task(Machine(local_shell), arguments, mode)
    finally:
        os.close(lock)


def checked_owner(owner: str) -> str:
    if not _OWNER.match(owner):
        raise HostError(
            f"owner: {owner!r} must be 1 to 63 letters, digits, '-', '_' or '.', and start with a letter or digit"
        )
    return owner
