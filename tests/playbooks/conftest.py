import pytest

from tests.playbook import run_playbook


@pytest.fixture
def plan(tmp_path):
    """Plans an inventory, given as a path or as the text of an INI file."""

    def run(inventory, *arguments, **options):
        if isinstance(inventory, str):
            (tmp_path / "hosts").write_text(inventory)
            inventory = tmp_path / "hosts"
        return run_playbook("plan", inventory, tmp_path, *arguments, **options)

    return run
