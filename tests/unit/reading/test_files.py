import json
import os

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.findings import Refusal
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.brought_files import read_manifests
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.files import Files
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.manifests import objects_in
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.yaml_text import load_documents
from ansible_collections.berth.openshift.plugins.plugin_utils._core.snapshots.reader import SnapshotReader

TEXT = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: é\n"
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "é"}}


def read(folder, written, decrypt=None, snapshot=False):
    if snapshot:
        found = []
        reader = SnapshotReader(Files([folder], decrypt), "here", lambda document, place: None, found.append)
        reader.read_path(written)
        return found, [finding.cause for finding in reader.findings]
    findings = []
    documents = read_manifests(Files([folder], decrypt), written, "here", findings)
    try:
        found = [obj for place, document, _ in documents for obj in objects_in(document, place, "here")]
    except Refusal as refusal:
        return [], [refusal.finding.cause]
    return found, [finding.cause for finding in findings]


SAVED = {
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "byte order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": TEXT.encode("utf-16-be"),
    "joined files": f"# note\n\ufeff---\n{TEXT}\x1a".encode(),
    "empty documents": f"---\n# note\n---\n{TEXT}---\n".encode(),
    "anchors": "<<: [&v {apiVersion: v1, kind: Job}, *v]\nkind: Pod\nmetadata: {name: é}".encode(),
    "List": json.dumps({"kind": "List", "items": [POD]}, indent="\t").encode(),
    "PodList": json.dumps({"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "é"}}]}).encode(),
    "bare list": json.dumps([POD]).encode(),
}


@pytest.mark.parametrize("snapshot", [False, True])
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it(tmp_path, content, snapshot):
    (tmp_path / "my pod.yaml").write_bytes(content)
    assert read(tmp_path, "my pod.yaml", snapshot=snapshot) == ([POD], [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            b"a: 1\r\n<<<<<<< HEAD\r\nb: 2\r\n=======\r\n",
            "f, line 2: it holds the conflict markers of an unfinished merge",
        ),
        (b"a: {{ .Values.a }}", "f, line 1: not usable as YAML: a mapping or list stands where a key belongs"),
        (b"a: &a [*a]", "f, line 1: not usable as YAML: the alias *a names no finished anchor"),
        (b"a: 1\nb: \x07", "f, line 2: not usable as YAML: it holds a control character"),
        (b"a: 1\npassword: 'canary", "f, line "),
        (b"a: 1\nb: \xe9", "f is neither UTF-8 nor UTF-16 (line 2); save it as UTF-8"),
        (b"# nothing", "f, line 1: it holds no Kubernetes object"),
        (b"kind: Pod\napiVersion: v1", "f, line 1: not a Kubernetes object: it has no metadata.name"),
    ],
)
def test_a_fault_names_its_place(tmp_path, content, cause):
    (tmp_path / "f").write_bytes(content)
    found, [said] = read(tmp_path, "f")
    assert (found, said[: len(cause)]) == ([], cause)
    assert "canary" not in said


def test_paths(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "vendor/deep").mkdir(parents=True)
    for name in ("deep/a.yml", "b.YAML", ".hidden.yaml", "README.md"):
        (tmp_path / "vendor" / name).write_bytes(TEXT.encode())
    os.mkfifo(tmp_path / "pipe")
    assert read(tmp_path / "elsewhere", "~/vendor") == (
        [POD, POD],
        ["it leaves out what is hidden or in a linked folder: ~/vendor/.hidden.yaml"],
    )
    assert read(tmp_path, "pipe") == ([], ["pipe is not a regular file"])
    assert read(tmp_path, "absent") == ([], ["absent does not exist"])
    assert read(tmp_path, "~a\0")[1][0].startswith("~a\0 cannot be read")


def test_a_vault_file_is_decrypted(tmp_path):
    (tmp_path / "f").write_text("$ANSIBLE_VAULT;1.1;AES256\n00")
    assert read(tmp_path, "f", decrypt=lambda content: TEXT.encode()) == ([POD], [])


def test_scalars_are_read_as_kubernetes_reads_them():
    [(_, document)] = load_documents("[22:22, 2024-01-01, 0644, 0x10, 1.5, 'yes', yes, ~, !!str 1, {80: a, on: b}]")
    assert document == ["22:22", "2024-01-01", 420, 16, 1.5, "yes", True, None, "1", {"80": "a", "on": "b"}]


@pytest.mark.parametrize(
    ("text", "warnings"),
    [
        ("metadata:\n  name: a\n  name: 🚢\n", ["f, line 5: the key 'name' is a duplicate"]),
        ("metadata:\n  name: !ship 🚢\n", ["f, line 4: the tag !ship has no meaning here"]),
    ],
)
def test_what_kubectl_accepts_is_read_with_a_warning(tmp_path, text, warnings):
    (tmp_path / "f").write_text(f"apiVersion: v1\nkind: Pod\n{text}", encoding="utf-8")
    assert read(tmp_path, "f") == ([POD | {"metadata": {"name": "🚢"}}], warnings)


def test_json_may_write_an_emoji_as_a_surrogate_pair(tmp_path):
    pod = POD | {"metadata": {"name": "🚢 \\ud83d\\udea2 \\🚢"}}
    (tmp_path / "f").write_text(json.dumps(pod))
    assert read(tmp_path, "f") == ([pod], [])
