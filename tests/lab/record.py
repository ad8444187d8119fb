"""What each lab on this machine has made, kept so that any process can use it or clean up after it."""

import hashlib
import json
import os
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import cgroups
from .commands import LabError
from .namespaces import Process

# Emptied at boot, when process ids lose their meaning, and short enough for the sockets of SSH.
_RECORDS = Path("/run/berth-lab")
_MARKER = ".berth-lab"
HUB = "hub"


@dataclass
class Record:
    directory: Path
    legacy: bool
    owner: Process | None
    inits: dict[str, Process] = field(default_factory=dict)
    cgroups: list[Path] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return _folder(self.directory)

    @property
    def abandoned(self) -> bool:
        return not (self.owner or self.inits[HUB]).alive

    def save(self) -> None:
        draft = self.folder / "draft.json"
        draft.write_text(json.dumps(asdict(self), default=str))
        draft.replace(self.folder / "record.json")

    def destroy(self) -> None:
        # The kernel ends a PID namespace with its first process; mounts, links and firewall rules go with it.
        for init in reversed(self.inits.values()):
            init.kill()
        for cgroup in self.cgroups:
            cgroups.remove(cgroup)
        remove_directory(self.directory)
        shutil.rmtree(self.folder, ignore_errors=True)


def claim(directory: Path, *, legacy: bool) -> Record:
    """Clean up after crashed labs, and take the folder for a new one."""
    for file in _RECORDS.glob("*/record.json"):
        if (earlier := _read(file)) and earlier.abandoned:
            earlier.destroy()
    if find(directory):
        raise LabError(f"a lab is already running in {directory}")
    remove_directory(directory)
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise LabError(f"{directory} holds something that is not a lab; choose a new or empty folder")
    directory.mkdir(parents=True, exist_ok=True)
    directory.chmod(0o700)
    (directory / _MARKER).touch()
    record = Record(directory, legacy, Process.of(os.getpid()))
    record.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    record.save()
    return record


def find(directory: Path) -> Record | None:
    return _read(_folder(directory) / "record.json")


def remove_directory(directory: Path) -> None:
    if (directory / _MARKER).exists():
        shutil.rmtree(directory, ignore_errors=True)


def _folder(directory: Path) -> Path:
    return _RECORDS / hashlib.sha256(bytes(directory)).hexdigest()[:12]


def _read(file: Path) -> Record | None:
    try:
        data = json.loads(file.read_text())
    except FileNotFoundError:
        return None
    return Record(
        Path(data["directory"]),
        data["legacy"],
        Process(**data["owner"]) if data["owner"] else None,
        {name: Process(**init) for name, init in data["inits"].items()},
        [Path(cgroup) for cgroup in data["cgroups"]],
    )
