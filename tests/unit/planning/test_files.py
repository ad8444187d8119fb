import random

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Refusal
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.folder import Folder
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.manifests import manifest_files
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.terminal import findings_text
from ansible_collections.berth.openshift.plugins.plugin_utils._core.output.yaml_writer import dump_documents

from tests.unit.planning.support import plan


def files_of(*names):
    return manifest_files(plan([{"name": name, "ports": "auto"} for name in names]).plan)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "text", ["y", "N", "on", "null", "~", "", "1e3", "0x1F", "0o7", "1_000", "1:20", ".5", "2001-01-01", "="]
)
def test_text_that_some_yaml_reader_would_convert_is_quoted(text):
    assert dump_documents([{"k": text}]) == f'---\nk: "{text}"\n'


def test_any_value_survives_the_yaml_writer():
    generator = random.Random(1)
    pieces = ["a", " ", "\n", ": ", " #", "-", "'", '"', "é", "\t", "{{", "\r", "\x85", "\x00", "---", "\u2028", "😀"]
    texts = ["".join(generator.choices(pieces, k=generator.randint(0, 6))) for _ in range(3000)]
    value = {"texts": texts, "keys": dict.fromkeys(texts, 1), "others": [None, True, 1, 1.5, 1e30, {}, []]}
    assert yaml.safe_load(dump_documents([value])) == value


def test_only_berths_own_stale_files_are_deleted(tmp_path):
    folder = Folder(tmp_path, dry_run=False)
    folder.replace_manifests(files_of("a", "b"), {})
    manifests = tmp_path / "manifests"
    (manifests / "mine.yaml").write_text("kind: ConfigMap\n")
    (manifests / "copy.yaml").write_bytes((manifests / "router.default.b.yaml").read_bytes())
    assert folder.replace_manifests(files_of("a"), {})
    assert sorted(contents(manifests)) == ["00-shared.yaml", "copy.yaml", "mine.yaml", "router.default.a.yaml"]
    assert not folder.replace_manifests(files_of("a"), {})


@pytest.mark.parametrize("name", ["kustomization.yaml", "haproxy.cfg"])
def test_a_file_that_is_in_the_way_is_kept(tmp_path, name):
    (tmp_path / name).write_text("mine\n")
    with pytest.raises(Refusal, match="did not write it"):
        Folder(tmp_path, dry_run=False).replace_manifests(files_of("a"), {})
    assert contents(tmp_path) == {name: b"mine\n"}


def test_a_failed_write_leaves_the_folder_as_it_was(tmp_path):
    folder = Folder(tmp_path, dry_run=False)
    folder.replace_manifests(files_of("a"), {})
    before = contents(tmp_path)
    with pytest.raises(Refusal, match="cannot be written"):
        folder.replace_manifests(files_of("b"), {tmp_path / "haproxy.cfg" / "lock.yml": "x"})
    assert contents(tmp_path) == before


def test_users_text_cannot_steer_the_terminal():
    findings = plan([{"name": "a", "\x1b[2J": 1}]).findings("input")
    assert "\\x1b[2J" in findings_text(findings)
    assert "\x1b" not in findings_text(findings)


def test_any_nesting_survives_the_yaml_writer():
    generator = random.Random(2)
    texts = ["", "a", "a:", "- a", "two\nlines", " indented\nlines\n\n", "a\n\u2028b", "k" * 129, "k" * 1100, "*", "%a"]

    def value(depth):
        size, shape = generator.randrange(4), generator.randrange(4 if depth < 4 else 2)
        if shape == 2:
            return [value(depth + 1) for _ in range(size)]
        if shape == 3:
            return {generator.choice([*texts, 7, None]): value(depth + 1) for _ in range(size)}
        return generator.choice([*texts, 0, True, None, 1e20])

    documents = [value(0) for _ in range(1500)]
    assert list(yaml.safe_load_all(dump_documents(documents))) == documents


def test_manifests_are_laid_out_as_kubectl_prints_them():
    document = {"a": {"b": [{"c": "80", "d": [["e", 1]]}, "f"], "g": "one\ntwo\n", "h": {}}}
    lines = [
        "---",
        "a:",
        "  b:",
        '  - c: "80"',
        "    d:",
        "    - - e",
        "      - 1",
        "  - f",
        "  g: |",
        "    one",
        "    two",
    ]
    assert dump_documents([document]).splitlines() == [*lines, "  h: {}"]
