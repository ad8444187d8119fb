"""A cgroup for each node, so that its containers' cgroups can be found and removed afterwards."""

import os
from contextlib import suppress
from pathlib import Path

from .commands import LabError, wait_for

_ROOT = Path("/sys/fs/cgroup")
_V2_CONTROLLERS = {"cpu", "memory", "pids"}


def locations(name: str) -> list[Path]:
    """Where the cgroup belongs in each hierarchy: as near to the caller's as can be, so that its limits hold."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    if (_ROOT / "cgroup.controllers").exists():
        return [_delegating_ancestor(_ROOT / own[""].lstrip("/")) / name]
    found = []
    for controllers, path in own.items():
        hierarchy = _ROOT / controllers.removeprefix("name=")
        if controllers and hierarchy.is_dir():
            parent = hierarchy / path.lstrip("/")
            # A container may have its own cgroup mounted as the root.
            found.append((parent if parent.is_dir() else hierarchy) / name)
    return found


def _delegating_ancestor(own: Path) -> Path:
    # In v2, a cgroup that holds processes cannot hand controllers down.
    for folder in (own, *own.parents):
        control = folder / "cgroup.subtree_control"
        if control.exists() and set(control.read_text().split()) >= _V2_CONTROLLERS:
            return folder
    raise LabError(f"no cgroup above {own} hands down the controllers {', '.join(sorted(_V2_CONTROLLERS))}")


def create(cgroup: Path) -> None:
    cgroup.mkdir()
    # A v1 cpuset starts with no CPU, and takes no process until it has one.
    if (cgroup / "tasks").exists() and (cgroup / "cpuset.cpus").exists():
        for setting in ("cpuset.cpus", "cpuset.mems"):
            (cgroup / setting).write_text((cgroup.parent / setting).read_text())


def remove(cgroup: Path) -> None:
    def removed() -> bool:
        for folder, _, _ in os.walk(cgroup, topdown=False):
            # Busy until the kernel has finished with the last process.
            with suppress(OSError):
                os.rmdir(folder)
        return not cgroup.exists()

    wait_for(removed, f"{cgroup} to empty", timeout=30)
