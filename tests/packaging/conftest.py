import shutil
import subprocess

import pytest

from tests.packaging.user import User
from tests.playbook import BIN, ROOT

# What work in a checkout leaves behind.
LITTER = (
    ".lab/kubeconfig",
    ".venv/bin/python",
    "berth-openshift-0.9.0.tar.gz",
    "berth-out/plan.json",
    "dist/notes",
    "docs/.edits.md.swp",
    "examples/demo/berth-out/plan.json",
    "plugins/action/__pycache__/plan.cpython-311.pyc",
    "plugins/action/plan.py.orig",
    "README.md~",
)


@pytest.fixture(scope="session")
def sources():
    """The project's files, with those that are not committed yet."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(listing, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split("\0")
    return {name for name in names if name and (ROOT / name).exists()}


@pytest.fixture(scope="session")
def checkout(sources, tmp_path_factory):
    """One that has been worked in."""
    checkout = tmp_path_factory.mktemp("checkout")
    for name in (*sources, *LITTER):
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        if name in sources:
            shutil.copy(ROOT / name, checkout / name, follow_symlinks=False)
        else:
            (checkout / name).touch()
    return checkout


@pytest.fixture(scope="session")
def tarball(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    User(BIN, folder).run("ansible-galaxy", "collection", "build", checkout).succeeded()
    (built,) = folder.glob("*.tar.gz")
    return built
