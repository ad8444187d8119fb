import os
import subprocess

import pytest

from tests.playbook import BIN, ENVIRONMENT, ROOT

SCENARIOS = sorted(path.parent.name for path in ROOT.glob("molecule/*/molecule.yml"))


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(lab_available, name, tmp_path_factory):
    # The lab's sockets lie under this folder, and a socket's path is short.
    own = {"MOLECULE_EPHEMERAL_DIRECTORY": str(tmp_path_factory.mktemp("m")), "NO_COLOR": "1"}
    done = subprocess.run(
        [BIN / "molecule", "test", "--scenario-name", name],
        cwd=ROOT,
        env=os.environ | ENVIRONMENT | own,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-20_000:]
