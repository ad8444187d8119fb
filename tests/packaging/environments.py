"""Virtual environments with other releases of Python, ansible-core and the libraries.

`python -m tests.packaging.environments NAME ARGUMENT...` runs pytest in one of them.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.playbook import ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "berth-tests"
OLDEST_CORE, NEWEST_CORE = "2.16", "2.22"


class Recipe(NamedTuple):
    python: str
    requirements: tuple[str, ...]


def requirements(name):
    return tuple((ROOT / name).read_text().split())


_LIBRARIES, _TESTING = requirements("requirements.txt"), requirements("requirements-test.txt")
_LOWEST = tuple(line.partition(",")[0].replace(">=", "==") for line in _LIBRARIES)
RECIPES = {
    "oldest": Recipe("3.11", (f"ansible-core=={OLDEST_CORE}.*", *_LOWEST, *_TESTING)),
    "newest": Recipe("3.13", (f"ansible-core=={NEWEST_CORE}.*", *_LIBRARIES, *_TESTING)),
    "publishing": Recipe(
        "3.13", (f"ansible-core=={NEWEST_CORE}.*", "antsibull-docs==2.28.0", "galaxy-importer==0.4.44")
    ),
}


def create(folder, recipe):
    """Returns the folder of its programs."""
    uv = [sys.executable, "-m", "uv", "--quiet"]
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run([*uv, "venv", "--no-project", "--python", _python(recipe.python), folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, *recipe.requirements], check=True)
    return folder / "bin"


def cached(name):
    recipe, folder = RECIPES[name], CACHE / name
    receipt = folder / "recipe"
    with _locked(name):
        if not ((folder / "bin/python").exists() and receipt.exists() and receipt.read_text() == repr(recipe)):
            create(folder, recipe)
            receipt.write_text(repr(recipe))
    return folder / "bin"


def activated(programs):
    """The variables of a user who has only this environment: no checkout, and no cluster."""
    hidden = ("ANSIBLE_", "K8S_AUTH_", "KUBECONFIG", "PYTHON", "VIRTUAL_ENV")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    return inherited | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def _python(version):
    """The machine's own, else conda-forge's, else whatever uv can get."""
    program = shutil.which(f"python{version}")
    if program and subprocess.run([program, "--version"], capture_output=True).returncode == 0:
        return program
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not conda:
        return version
    prefix = CACHE / f"python-{version}"
    with _locked(prefix.name):
        if not (prefix / "installed").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix", prefix]
            subprocess.run([conda, "create", *options, f"python={version}"], check=True)
            (prefix / "installed").touch()
    return prefix / "bin/python"


@contextmanager
def _locked(name):
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


if __name__ == "__main__":
    programs = cached(sys.argv[1])
    python = programs / "python"
    os.execve(python, [python, "-m", "pytest", "-p", "no:cacheprovider", *sys.argv[2:]], activated(programs))
