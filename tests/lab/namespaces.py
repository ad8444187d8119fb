"""Sets of namespaces with no name and no mount on the machine: each lasts as long as its first process."""

import ctypes
import os
import select
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .commands import SCRIPTS, SYSTEM_ENV, Command, LabError, Result, execute, wait_for, words

_CLONE_NEWNET = 0x40000000


@dataclass(frozen=True)
class Process:
    """A process id with its start time, so that a reused id is never mistaken for it."""

    pid: int
    started: str | None

    @classmethod
    def of(cls, pid: int) -> "Process":
        try:
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        except (FileNotFoundError, ProcessLookupError):
            return cls(pid, None)
        return cls(pid, None if fields[0] == "Z" else fields[19])

    @property
    def alive(self) -> bool:
        return self.started is not None and self == Process.of(self.pid)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            handle = os.pidfd_open(self.pid)
            try:
                if self.alive:
                    signal.pidfd_send_signal(handle, signal.SIGKILL)
                    if not select.select([handle], [], [], 60)[0]:
                        raise LabError(f"process {self.pid} did not end")
            finally:
                os.close(handle)


@dataclass(frozen=True)
class Namespaces:
    init: Process

    @classmethod
    def create(cls, script: str, arguments: Sequence[str], log: Path, lifeline: tuple[int, ...]) -> "Namespaces":
        """Run a script as PID 1. `lifeline` is its standard input, then any descriptors that it is to hold."""
        unshare = ["unshare", "--net", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child"]
        with log.open("a") as errors:
            parent = subprocess.Popen(
                [*unshare, "sh", SCRIPTS / "init.sh", SCRIPTS / script, *arguments],
                stdin=lifeline[0],
                stdout=subprocess.PIPE,
                stderr=errors,
                pass_fds=lifeline[1:],
                env=SYSTEM_ENV,
                cwd="/",
                start_new_session=True,
            )
        threading.Thread(target=parent.wait, daemon=True).start()
        assert parent.stdout
        with parent.stdout:
            pid = parent.stdout.readline()
        if not pid:
            raise LabError(f"cannot make namespaces: {log.read_text()}")
        return cls(Process.of(int(pid)))

    def _target(self) -> str:
        # Entering by a stale id could put a command into the machine's own namespaces.
        if not self.init.alive:
            raise LabError("this part of the lab is not running")
        return str(self.init.pid)

    def enter(self, command: Command) -> list[str]:
        return ["nsenter", "--target", self._target(), "--net", "--mount", "--pid", "--uts", "--ipc", *words(command)]

    def enter_network(self, command: Command) -> list[str]:
        return ["nsenter", "--target", self._target(), "--net", *words(command)]

    def run(self, command: Command, *, stdin: str = "", check: bool = True) -> Result:
        return execute(self.enter(command), stdin=stdin, check=check)

    def start_daemon(self, command: Command, log: Path) -> int:
        """Return its process id as seen inside."""
        return int(self.run(["sh", "-c", 'setsid "$@" >>"$0" 2>&1 & echo $!', log, *words(command)]).stdout)

    def stop_daemon(self, pid: int, how: str = "KILL") -> None:
        self.run(f"kill -{how} {pid}", check=False)
        wait_for(lambda: not Path(f"/proc/{self._target()}/root/proc/{pid}").exists(), f"process {pid} to end")

    @contextmanager
    def network(self) -> Iterator[None]:
        """Move the calling thread into the network namespace."""
        with open("/proc/thread-self/ns/net") as home, open(f"/proc/{self._target()}/ns/net") as there:
            _setns(there.fileno())
            try:
                yield
            finally:
                _setns(home.fileno())


def _setns(descriptor: int) -> None:
    # os.setns needs Python 3.12.
    if ctypes.CDLL(None, use_errno=True).setns(descriptor, _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
