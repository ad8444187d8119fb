"""Ways to run the node modules against the lab."""

import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest
from ansible_collections.berth.openshift.plugins.module_utils._machine import Machine

from tests.lab import Lab
from tests.lab.software import OLD_PYTHONS

ROOT = Path(__file__).parents[2]
NO_PYTHON = {"ansible_python_interpreter": "/nowhere/python"}


def run_module(
    lab: Lab, module: str, arguments: Mapping[str, Any], hosts: Mapping[str, Mapping[str, str]], *flags: str
) -> dict[str, dict[str, Any]]:
    """Runs over SSH on n1, once for each of `hosts`: a name and its variables. Adds `status` to each result."""
    inventory = {"all": {"hosts": {name: {**lab.host_vars("n1"), **extra} for name, extra in hosts.items()}}}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(inventory, file)
        file.flush()
        command = [str(Path(sys.executable).with_name("ansible")), "all", "-i", file.name, *flags]
        command += ["-m", f"berth.openshift.{module}", *(["-a", json.dumps(arguments)] if arguments else [])]
        done = lab.run(command, cwd=ROOT, check=False, env={"ANSIBLE_NOCOLOR": "1", "ANSIBLE_PIPELINING": "1"})
    results = {
        found[1]: {**json.JSONDecoder().raw_decode(done.stdout, found.end())[0], "status": found[2]}
        for found in re.finditer(r"(?m)^(\S+) \| ([A-Z]+)!? => ", done.stdout)
    }
    assert results.keys() == hosts.keys(), done.stdout + done.stderr
    return {name: {**result, "output": done.stdout + done.stderr} for name, result in results.items()}


def old_python(version: str) -> str:
    return str(OLD_PYTHONS[version].bin / "python")


class Killed(Exception):
    pass


def machine(lab: Lab, dies_before: Callable[[str], bool] = lambda script: False) -> Machine:
    """n1 without Ansible's start-up time."""

    def shell(script: str, data: str) -> tuple[int, str]:
        if dies_before(script):
            raise Killed
        done = lab.on_node("n1", f"exec 2>&1; {script}", stdin=data, check=False)
        return done.returncode, done.stdout

    return Machine(shell)


def dying_machines(lab: Lab, changes: str) -> Iterator[Machine]:
    """Machines that die before their first, second, ... command that matches `changes`."""
    for survives in range(20):
        left = iter(range(survives))
        yield machine(lab, lambda script, left=left: bool(re.search(changes, script)) and next(left, None) is None)  # type: ignore[misc]
    pytest.fail("the run never got to its end")
