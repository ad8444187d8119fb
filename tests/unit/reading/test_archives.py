import gzip
import json
import shutil
import tarfile
import zipfile

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.snapshot import read_snapshot
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.objects import clone
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading import limits
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.fields import Fields
from ansible_collections.berth.openshift.plugins.plugin_utils._core.reading.files import Files
from ansible_collections.berth.openshift.plugins.plugin_utils._core.snapshots import streaming
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.claims import claims_of

NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}}


def pod(name="a", *args, **more):
    container = {"name": "main", "image": "app", "args": list(args)}
    spec = {"hostNetwork": True, "nodeName": "n1", "containers": [container]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "ns"}, "spec": spec, **more}


def bare(obj):
    return {key: value for key, value in obj.items() if key not in ("apiVersion", "kind")}


LAYOUTS = {
    "must-gather": {
        "mg/image/cluster-scoped-resources/core/nodes/n1.yaml": yaml.safe_dump(NODE),
        "mg/image/namespaces/ns/core/pods.yaml": yaml.safe_dump(
            {"apiVersion": "v1", "kind": "PodList", "items": [pod()]}
        ),
        "mg/image/namespaces/ns/core/secrets.yaml": yaml.safe_dump({**pod(), "kind": "Secret"}),
        "mg/image/namespaces/ns/rbac/roles.yaml": yaml.safe_dump({**NODE, "kind": "Role"}),
        "mg/image/namespaces/ns/pods/a/main/logs/current.log": "text",
    },
    "Insights": {
        "config/node/n1.json": json.dumps(bare(NODE)),
        "config/pod/ns/a.json": json.dumps(bare(pod())),
        "config/alerts.json": '[{"state": "firing"}]',
        "config/id": "1",
    },
    "support bundle": {
        "bundle/cluster-resources/nodes.json": json.dumps([bare(NODE)]),
        "bundle/cluster-resources/pods/ns.json": json.dumps([bare(pod())]),
        "bundle/cluster-resources/custom-resources/nodes.longhorn.io/ns.yaml": yaml.safe_dump(
            [{"apiVersion": "longhorn.io/v1", "kind": "Node", "metadata": {"name": "disk"}}]
        ),
        "bundle/cluster-resources/groups.json": '[{"name": "apps"}]',
        "bundle/version.yaml": "{ not: [yaml",
    },
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def read(path):
    variables = Fields({"berth_snapshot": str(path)}, "", [])
    return read_snapshot(variables, Files()), variables.findings


def names(existing):
    return {kind: [obj["metadata"]["name"] for obj in found] for kind, found in existing.by_kind.items()}


@pytest.mark.parametrize("packing", ["", "zip", "tar", "gztar", "bztar", "xztar"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_archive_gives_its_objects_and_counts_the_rest_in_one_line(tmp_path, layout, packing):
    folder = write(tmp_path / "collected", LAYOUTS[layout])
    existing, findings = read(shutil.make_archive(tmp_path / "packed", packing, folder) if packing else folder)
    assert names(existing) == {"Node": ["n1"], "Pod": ["a"]}
    assert {finding.severity for finding in findings} == {"info"}
    assert findings[0].cause.startswith("skipped 2 files of ")
    assert [finding.unchecked for finding in findings[1:]] == ([True] if layout == "Insights" else [])


def test_a_part_of_an_archive_is_known_by_the_folders_above_it(tmp_path):
    assert names(read(write(tmp_path, LAYOUTS["Insights"]) / "config" / "pod")[0]) == {"Pod": ["a"]}


def test_a_stray_file_in_a_folder_that_the_user_made_is_an_error(tmp_path):
    _, (finding,) = read(write(tmp_path, {"pods.json": json.dumps(pod()), "values.yaml": "replicas: 2"}))
    assert (finding.severity, finding.cause) == (
        "error",
        f"{tmp_path}/values.yaml, line 1: not a Kubernetes object: it has no kind",
    )


def test_unreadable_pods_are_a_warning(tmp_path):
    files = LAYOUTS["support bundle"] | {"bundle/cluster-resources/pods/b.json": '[{"metadata": '}
    (warning,) = (finding for finding in read(write(tmp_path, files))[1] if finding.severity == "warning")
    assert warning.unchecked
    assert warning.cause.endswith(": bundle/cluster-resources/pods/b.json is not valid YAML or JSON")


@pytest.mark.parametrize("hidden", ["***HIDDEN***", "x-ipv4-0000000001-x"])
def test_a_port_beside_a_redacted_address_is_kept(hidden):
    claims = claims_of(pod("a", f"--listen-address={hidden}:7400"), None)
    assert [str(claim.socket) for claim in claims] == ["node:7400/TCP"]


def test_nothing_in_an_archive_leads_outside(tmp_path):
    outside = write(tmp_path, {"outside.json": json.dumps(pod("outside"))}) / "outside.json"
    folder = write(tmp_path / "collected", LAYOUTS["Insights"])
    (folder / "config/pod/ns/link.json").symlink_to(outside)
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(folder, "")
        archive.add(outside, "../up.json")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, text in (
            LAYOUTS["Insights"] | dict.fromkeys(("../up.json", "/root.json"), outside.read_text())
        ).items():
            archive.writestr(name, text)
    before = set(tmp_path.parent.rglob("up.json"))
    for path in (folder, tmp_path / "a.tar", tmp_path / "a.zip"):
        assert names(read(path)[0])["Pod"] == ["a"]
    assert set(tmp_path.parent.rglob("up.json")) == before


@pytest.mark.parametrize("packing", ["zip", "gztar"])
@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("SNAPSHOT_BYTES", 200, "MiB when unpacked"), ("ARCHIVE_FILES", 3, "more than the limit of 3 files")],
)
def test_an_archive_beyond_a_limit_is_refused(tmp_path, monkeypatch, packing, limit, value, words):
    packed = shutil.make_archive(tmp_path / "a", packing, write(tmp_path / "b", LAYOUTS["support bundle"]))
    monkeypatch.setattr(limits, limit, value)
    assert [words in finding.cause for finding in read(packed)[1] if finding.severity == "error"] == [True]


@pytest.mark.parametrize(("packing", "kept"), [("zip", 600), ("gztar", 300), ("tar", 2048), ("tar", 2600)])
def test_an_archive_that_is_cut_short_is_an_error(tmp_path, packing, kept):
    packed = shutil.make_archive(tmp_path / "a", packing, write(tmp_path / "b", LAYOUTS["support bundle"]))
    with open(packed, "r+b") as file:
        file.truncate(kept)
    errors = [finding.cause for finding in read(packed)[1] if finding.severity == "error"]
    assert ["is a damaged or incomplete archive" in cause for cause in errors] == [True]


def test_one_compressed_file_is_a_snapshot(tmp_path):
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(pod()).encode()))
    existing, findings = read(tmp_path / "a.json.gz")
    assert (names(existing), findings) == ({"Pod": ["a"]}, [])


PODS = [pod("a", "--port=1"), pod("b", "--port=1"), pod("c", "--port=2")]
LISTS = {
    "kubectl": {"apiVersion": "v1", "items": PODS, "kind": "List"},
    "API server": {"kind": "PodList", "apiVersion": "v1", "items": list(map(bare, PODS))},
    "kind last": {"apiVersion": "v1", "items": list(map(bare, PODS)), "kind": "PodList"},
    "berth": {"berth": {"format": 1, "release": "4.16", "kinds": ["Route"]}, "kind": "List", "items": PODS},
    "newer": {"berth": {"format": 99}, "kind": "List", "items": PODS},
    "stray item": {"kind": "List", "items": [*PODS, {"kind": "Pod"}]},
    "one object": PODS[0],
    "no items": {"kind": "List", "items": []},
    "newer, said last": {"kind": "List", "items": PODS, "berth": {"format": 99}},
}


@pytest.mark.parametrize("piece", [1, 7, 4096])
@pytest.mark.parametrize("cut", [None, -1, -9])
@pytest.mark.parametrize("document", LISTS.values(), ids=LISTS)
def test_a_streamed_list_reads_as_a_parsed_one(tmp_path, monkeypatch, document, cut, piece):
    monkeypatch.setattr(streaming, "_PIECE", piece)
    (tmp_path / "a.json").write_text(json.dumps(document)[:cut], encoding="utf-8-sig")
    whole, faults = read(tmp_path / "a.json")
    monkeypatch.setattr(streaming, "_WORTH_STREAMING", 0)
    streamed, findings = read(tmp_path / "a.json")
    assert findings == faults
    if not faults:
        assert (streamed.by_kind, streamed.release) == (whole.by_kind, whole.release)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("piece", [1, 3, 4096])
def test_a_large_list_is_never_parsed_whole(tmp_path, monkeypatch, encoding, piece):
    text = json.dumps({"size": 12345, "note": "é😀", **LISTS["kubectl"]}, indent=4, ensure_ascii=False)
    (tmp_path / "a.json").write_text(f"{text}\n", encoding=encoding, newline="\r\n")
    monkeypatch.setattr(streaming, "_PIECE", piece)
    monkeypatch.setattr(streaming, "_WORTH_STREAMING", 0)
    monkeypatch.setattr(Files, "content", lambda *_: pytest.fail("it was read whole"))
    assert names(read(tmp_path / "a.json")[0]) == {"Pod": ["a", "b", "c"]}


@pytest.mark.parametrize("ending", ['{"kind": "List"}', ",", "]"])
def test_what_follows_a_streamed_list_is_not_dropped_in_silence(tmp_path, monkeypatch, ending):
    (tmp_path / "a.json").write_text(json.dumps(LISTS["kubectl"]) + ending)
    monkeypatch.setattr(streaming, "_WORTH_STREAMING", 0)
    assert [finding.severity for finding in read(tmp_path / "a.json")[1]] == ["error"]


def test_like_pods_share_their_parts_and_a_pod_in_trouble_keeps_its_status(tmp_path):
    crashing = {"phase": "Running", "containerStatuses": [{"name": "main", "ready": False, "lastState": {"x": 1}}]}
    pods = [*clone(PODS), pod("d", status=crashing)]
    for position, one in enumerate(pods):
        token = [{"name": f"kube-api-access-{position}"}]
        one["spec"] |= {"volumes": token, "hostNetwork": "true"}
        one["spec"]["containers"][0]["volumeMounts"] = token
    (tmp_path / "a.json").write_text(json.dumps(pods))
    a, b, c, d = read(tmp_path / "a.json")[0].all("Pod")
    assert a["spec"]["containers"] is b["spec"]["containers"]
    assert c["spec"]["containers"][0]["args"] == ["--port=2"]
    assert [one["spec"]["hostNetwork"] for one in (a, b, c, d)] == [True] * 4
    assert d["status"] == crashing
