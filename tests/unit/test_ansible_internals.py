"""What berth does when a release of Ansible has moved something that has no public interface."""

import ast
from types import SimpleNamespace

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible_collections.berth.openshift.plugins.plugin_utils._ansible import internals

from tests.playbook import ROOT


@pytest.fixture
def asked_again():
    internals._vault_type.cache_clear()
    yield
    internals._vault_type.cache_clear()


@pytest.mark.parametrize(
    "use",
    [
        internals.inventory_of,
        internals.parsed_sources,
        internals.set_by_tasks,
        internals.task_environment,
        lambda task: list(internals.enclosing(task)),
        lambda loader: internals.decrypt(loader, b""),
    ],
)
def test_a_missing_attribute_stops_the_run(use):
    with pytest.raises(NotImplementedError, match=r"berth cannot .* with ansible-core 2\."):
        use(SimpleNamespace())


def test_a_vaulted_value_is_known_whatever_its_class_is_called(asked_again, monkeypatch):
    renamed = type("Renamed", (), {})
    monkeypatch.setattr(DataLoader, "load", lambda *arguments: renamed())
    assert internals.is_vaulted(renamed())
    assert not internals.is_vaulted("text")


def test_vaulted_values_that_look_like_any_text_stop_the_run(asked_again, monkeypatch):
    monkeypatch.setattr(DataLoader, "load", lambda *arguments: "decrypted")
    with pytest.raises(NotImplementedError, match="cannot recognise vaulted values"):
        internals.is_vaulted("text")


@pytest.mark.skipif(
    not hasattr(internals.vault, "VaultHelper"), reason="ansible-core remembers what was vaulted from 2.19 on"
)
def test_a_release_that_no_longer_tells_what_was_vaulted_stops_the_run(monkeypatch):
    monkeypatch.delattr(internals.vault, "VaultHelper")
    with pytest.raises(NotImplementedError, match="cannot recognise decrypted values"):
        internals.was_vaulted("text")


@pytest.mark.skipif(not hasattr(internals.vault, "VaultHelper"), reason="`omit` is a text before ansible-core 2.19")
def test_a_release_that_has_moved_omit_stops_the_run(monkeypatch):
    internals._omit.cache_clear()
    monkeypatch.delattr("ansible._internal._templating._utils.Omit")
    with pytest.raises(NotImplementedError, match="cannot recognise `omit`"):
        internals.is_omit(1)


def test_no_other_file_of_the_edge_reads_a_private_attribute():
    """What a plugin inherits, such as `self._task`, is its documented interface."""
    paths = [*ROOT.glob("plugins/plugin_utils/_ansible/*.py"), *ROOT.glob("plugins/action/*.py")]
    found = [
        f"{path.name}: {ast.unparse(node)}"
        for path in paths
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute) and node.attr.startswith("_") and not node.attr.endswith("__")
        if ast.unparse(node.value) != "self" and node.attr not in ("_replace", "_asdict", "_fields")
    ]
    assert found == []
