"""Times whole commands in turn, and weighs their process trees."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
_SAMPLE_EVERY = 0.01


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    folder: Path
    environment: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    prepare: Callable[[], object] = lambda: None  # before each run, and not timed
    status: int = 0


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Row(NamedTuple):
    work: str
    figure: float
    unit: str
    baseline: str = ""
    baseline_figure: float = 0
    goal: float | None = None  # the highest acceptable ratio; with no baseline, the highest figure

    def __str__(self) -> str:
        digits = 2 if self.unit == "s" else 0
        text, result = f"{self.work}: {self.figure:,.{digits}f} {self.unit}", self.figure
        if self.baseline:
            result /= self.baseline_figure
            text += f"; {self.baseline} {self.baseline_figure:,.{digits}f} {self.unit}; ratio {result:.2f}"
        return text if self.goal is None else f"{text}; goal {self.goal:g}: {'ok' if result <= self.goal else 'MISSED'}"


def compare(commands: Mapping[str, Command], rounds: int) -> dict[str, Cost]:
    """The first round fills the caches and takes the memory, since sampling it slows a run."""
    peaks = {name: run(command, weigh=True).megabytes for name, command in commands.items()}
    timed = [{name: run(command).seconds for name, command in commands.items()} for _ in range(rounds)]
    return {name: Cost(median(turn[name] for turn in timed), peaks[name]) for name in commands}


def run(command: Command, *, weigh: bool = False) -> Cost:
    command.prepare()
    with tempfile.TemporaryFile("w+") as output:
        peak, start = 0, time.perf_counter()
        process = subprocess.Popen(
            command.words,
            cwd=command.folder,
            env=command.environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        while weigh and process.poll() is None:
            peak = max(peak, sum(map(_proportional_bytes, _tree(process.pid))))
            time.sleep(_SAMPLE_EVERY)
        status, seconds = process.wait(), time.perf_counter() - start
        if status != command.status:
            output.seek(0)
            sys.exit(f"{' '.join(map(str, command.words))} ended with status {status}:\n{output.read()[-3000:]}")
    return Cost(seconds, peak / 1e6)


def _tree(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from _tree(int(child))


def _proportional_bytes(pid: int) -> int:
    """PSS, so that the pages that Ansible's workers share with their parent count once."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("\nPss:")[1].split()[0]) * 1024
    return 0
