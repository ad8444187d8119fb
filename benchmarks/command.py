"""`berth check` of one manifest, beside the cheapest playbook there is."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from .measure import ROOT, Command, Row, compare
from .playbooks import one_task

_MODULE = "ansible_collections.berth.openshift.plugins.plugin_utils._cli"
_MANIFEST = ROOT / "examples/two-operators/baremetal-operator.yaml"


def check(folder: Path, rounds: int) -> Iterator[Row]:
    inventory = folder / "hosts.ini"
    inventory.write_text("localhost ansible_connection=local\n")
    words: list[str | Path] = [sys.executable, "-m", _MODULE, "check", _MANIFEST, "--platform", "kubernetes"]
    command = Command(words, folder, {**os.environ, "PYTHONPATH": str(ROOT / "collections")})
    costs = compare({"check": command, "task": one_task(inventory)}, rounds)
    yield Row("berth check, one manifest", costs["check"].seconds, "s", "one task", costs["task"].seconds, 0.5)
