"""ansible-playbook commands: berth's, and those that it is compared with."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from .measure import ROOT, Command

_PEER_VENV = ROOT / ".cache/bench-ansible"
_PEER_PACKAGE = "ansible==12.3.0"


def playbook(name: str | Path, inventory: Path) -> Command:
    words: list[str | Path] = [Path(sys.executable).with_name("ansible-playbook"), "-i", inventory, name]
    return Command(words, inventory.parent, {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections")})


def berth(name: str, inventory: Path) -> Command:
    """Each run starts with no output folder."""
    command = playbook(f"berth.openshift.{name}", inventory)
    return replace(command, prepare=lambda: shutil.rmtree(inventory.with_name("berth-out"), ignore_errors=True))


def one_task(inventory: Path, task: Mapping[str, Any] | None = None) -> Command:
    """By default, the cheapest task there is: it runs on the controller and starts no module."""
    path = inventory.with_name("one-task.yml")
    tasks = [task or {"ansible.builtin.debug": {"msg": "done"}}]
    path.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    return playbook(path, inventory)


@cache
def with_peers() -> str:
    """A collections path. Only the package's collections are installed, so that all run under one ansible-core."""
    pip = _PEER_VENV / "bin/pip"
    if not pip.exists():
        subprocess.run([sys.executable, "-m", "venv", _PEER_VENV], check=True)
    options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile"]
    subprocess.run([pip, "install", *options, _PEER_PACKAGE], check=True)
    return os.pathsep.join(map(str, [ROOT / "collections", *_PEER_VENV.glob("lib/python*/site-packages")]))
