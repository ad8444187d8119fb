import shutil

import pytest

from tests.command import use_renderers
from tests.playbook import ROOT


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    """The current folder: a copy of examples/gate."""
    shutil.copytree(ROOT / "examples/gate", tmp_path / "repository")
    monkeypatch.chdir(tmp_path / "repository")
    return tmp_path / "repository"


@pytest.fixture
def renderers(monkeypatch):
    use_renderers(monkeypatch)
