"""Installed with pip: the command without Ansible, and the collection where Ansible finds it."""

import subprocess
import sys
import zipfile

import pytest

from tests.packaging.environments import OLDEST_CORE, Recipe, create
from tests.packaging.user import User
from tests.playbook import ROOT

CHECK = ("check", ROOT / "examples/gate/agent/base/daemonset.yaml", "--snapshot", ROOT / "examples/gate/cluster.yaml")


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    """uv builds it from a source archive, so that is tested too."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "build", "--out-dir", folder, checkout], check=True)
    (built,) = folder.glob("*.whl")
    return built


def test_the_wheel_holds_the_collection_and_no_litter(wheel, sources):
    prefix = "ansible_collections/berth/openshift/"
    names = {name.removeprefix(prefix) for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    parts = ("galaxy.yml", "requirements.txt", "meta", "playbooks", "plugins", "roles", "schemas")
    assert names == {name for name in sources if name.split("/")[0] in parts}


def test_the_command_runs_without_ansible(wheel, tmp_path):
    user = User(create(tmp_path / "venv", Recipe("3.10", (str(wheel),))), tmp_path)
    assert "No module named 'ansible'" in user.run("python", "-c", "import ansible").output
    for program in ("berth", "kubectl-berth", "oc-berth"):
        assert "health=9410" in user.run(program, *CHECK).succeeded().output
    assert user.run("kubectl-berth", "--help").succeeded().output.startswith("Usage: kubectl berth ")
    assert "Examples:" in user.run("berth", "who", "--help").succeeded().output
    assert wheel.name.split("-")[1] in user.run("berth", "--version").succeeded().output
    assert "_BERTH_COMPLETE" in user.run("berth", "completion", "zsh").succeeded().output
    typed = {"_BERTH_COMPLETE": "bash_complete", "COMP_WORDS": "berth check --sn", "COMP_CWORD": "2"}
    assert user.run("berth", **typed).succeeded().output == "plain,--snapshot\n"


def test_ansible_finds_the_collection_of_a_git_url(sources, tmp_path):
    recipe = Recipe("3.10", (f"ansible-core=={OLDEST_CORE}.*", f"berth @ git+{ROOT.as_uri()}"))
    user = User(create(tmp_path / "venv", recipe), tmp_path)
    run = user.run("ansible-playbook", "-i", ROOT / "examples/demo/hosts.yml", "berth.openshift.plan")
    assert run.succeeded().ports["internal"]["http"] == 8080
    assert "berth.openshift" in user.run("ansible-galaxy", "collection", "list").succeeded().output
    user.run("berth", *CHECK).succeeded()
