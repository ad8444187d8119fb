"""Measures berth beside its baselines."""

import argparse
import os
import tempfile
from pathlib import Path

from tests.lab import why_unavailable

from . import audit, command, host_probe, install, install_hosts, planning

BENCHMARKS = {
    "small": planning.small,
    "fleet": planning.fleet,
    "growth": planning.growth,
    "edits": planning.edits,
    "check": command.check,
    "install": install.measure,
    "hosts": install_hosts.measure,
    "audit": audit.measure,
    "probe": host_probe.measure,
}
_NEED_THE_LAB = ("install", "hosts", "probe")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--rounds", type=int, default=5, help="timed runs of each command (default: 5)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; there are {', '.join(BENCHMARKS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    # Python's default. Without it, libraries that were installed uncompiled would slow every baseline.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in arguments.names or BENCHMARKS:
        print(f"{name} (load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)", flush=True)
        if name in _NEED_THE_LAB and (reason := why_unavailable()):
            print(f"  skipped: {reason}")
            continue
        with tempfile.TemporaryDirectory(prefix="berth-bench-") as folder:
            for row in BENCHMARKS[name](Path(folder), arguments.rounds):
                print(f"  {row}", flush=True)


if __name__ == "__main__":
    main()
