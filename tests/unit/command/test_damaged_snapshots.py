"""Snapshots that have lost a part. In the whole one, the pods a and b clash."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.command import berth
from tests.unit.command.test_hidden_conflicts import write

PODS, NODE = "mg/x/namespaces/ns/core/pods.yaml", "mg/x/cluster-scoped-resources/core/nodes/n1.yaml"


def saved(kind, name, spec, status):
    metadata = {"creationTimestamp": "2024-01-01T00:00:00Z", "labels": {"app": name}, "name": name, "namespace": "ns"}
    version = "apps/v1" if kind == "DaemonSet" else "v1"
    return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec, "status": status}


def pod(name, port=7400):
    container = {"name": "main", "image": "app", "args": [f"--metrics-bind-address=:{port}"]}
    return saved("Pod", name, {"containers": [container], "hostNetwork": True, "nodeName": "n1"}, {"phase": "Running"})


def listing(*items, kind="List"):
    return yaml.safe_dump({"apiVersion": "v1", "items": list(items), "kind": kind})


WHOLE = listing(pod("a"), pod("b"), kind="PodList")


@pytest.fixture(autouse=True)
def archive(repository):
    write(PODS, WHOLE)
    write("mg/x/namespaces/other/core/pods.yaml", listing(pod("c", 7500)).replace("namespace: ns", "namespace: other"))
    for name in ("n1", "n2"):
        write(NODE.replace("n1", name), yaml.safe_dump(saved("Node", name, {}, {"capacity": {"pods": "9"}})))


def audit(snapshot="mg"):
    return berth("audit", "--snapshot", snapshot, "--format", "json")


def losses(snapshot="mg"):
    found = audit(snapshot).findings("warning")
    return [one["message"].partition("hide a conflict: ")[2] for one in found if one["check"] == "input"]


def passes(snapshot="mg"):
    cases = ElementTree.fromstring(berth("audit", "--snapshot", snapshot, "--format", "junit").out).iter("testcase")
    return not any(len(case) for case in cases if case.get("classname") == "berth.port-conflict")


def test_a_whole_archive_has_no_losses():
    assert [one["check"] for one in audit().with_status(1).findings()] == ["port-conflict"]
    write(PODS, listing(pod("a")))
    write("mg/x/namespaces/none/core/pods.yaml", "apiVersion: v1\nitems: null\nkind: PodList\n")
    write("mg/x/nodes/n1/affinities.json", "")
    write("mg/x/namespaces/ns/pods/a/launcher.json", "{ not: [yaml")
    for name, text in {"pods/a": "null", "pods/b": "[]", "pods-errors": "null"}.items():
        write(f"mg/cluster-resources/{name}.json", text)
    assert (losses(), passes()) == ([], True)


def test_a_namesake_of_another_group_needs_no_status():
    settings = saved("Node", "cluster", {}, {}) | {"apiVersion": "config.openshift.io/v1"}
    del settings["status"]
    write("mg/x/cluster-scoped-resources/config.openshift.io/nodes/cluster.yaml", yaml.safe_dump(settings))
    assert losses() == []


def test_a_cut_at_any_line_is_told():
    lines = WHOLE.splitlines(keepends=True)
    for count in range(len(lines)):
        write(PODS, "".join(lines[:count]))
        assert len(losses()) == 1, count


@pytest.mark.parametrize(
    ("name", "text", "loss"),
    [
        (PODS, "", "is empty"),
        (PODS, "items: [", "is not valid YAML or JSON"),
        (PODS, WHOLE[: WHOLE.rindex("    hostNetwork")], "is cut short"),
        (NODE, yaml.safe_dump(saved("Node", "n1", {}, {})).partition("spec")[0], "is cut short"),
        ("mg/x/namespaces/ns/apps/replicasets.yaml", "apiVersion: v1\n", "holds no object"),
        ("mg/cluster-resources/pods-errors.json", '{"ns": "forbidden"}', "says that collecting failed"),
    ],
)
def test_a_damaged_file_is_named_and_nothing_passes(name, text, loss):
    write(PODS, listing(pod("a")))
    write(name, text)
    assert (losses(), passes()) == ([f"{name.removeprefix('mg/')} {loss}"], False)
    berth("snapshot", "--snapshot", "mg", "--output", "copy.json").with_status(0)
    assert not passes("copy.json")


def test_half_a_copy_of_a_pod_does_not_replace_the_whole_one():
    write("mg/x/namespaces/ns/pods/b/b.yaml", yaml.safe_dump(pod("b")).partition("  hostNetwork")[0])
    assert [one["check"] for one in audit().with_status(1).findings()] == ["port-conflict"]


def test_objects_that_others_point_to_are_missed():
    daemons = saved("DaemonSet", "b", {"selector": {"matchLabels": {"app": "b"}}}, {"numberReady": 1})
    write("mg/x/namespaces/ns/apps/daemonsets.yaml", listing(daemons))
    assert not losses()
    write(PODS, listing(pod("a")))
    assert losses() == ["workloads in ns have ready pods that it lacks"]
    write(PODS, WHOLE)
    Path(NODE).unlink()
    assert losses() == ["pods run on n1, which it lacks"]


def test_any_file_of_an_archive_packed_by_hand_counts():
    write("own/a.yaml", listing(pod("a")))
    write("own/b.yaml", "")
    assert losses(shutil.make_archive("own", "zip", "own")) == ["b.yaml is empty"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("end", ['"it', '"items"', '"items": [', "tr", "true", "true,", "\\u00", "é", "]"])
@pytest.mark.parametrize("extra", [0, 1])
def test_json_that_is_cut_short_is_told_so(encoding, end, extra):
    text = json.dumps({"kind": "List", "items": [pod("a")], "note": "é"})[:-1] + ', "more": "éé"}'
    size = len(text[: text.index(end) + len(end)].encode(encoding)) + extra
    Path("cut.json").write_bytes(text.encode(encoding)[:size])
    (error,) = audit("cut.json").with_status(2).findings()
    assert "is cut short" in error["message"]
    assert error["fix"].startswith("Save or copy it again")


@pytest.mark.parametrize(
    ("text", "cause"),
    [(WHOLE.partition("kind: PodList")[0], "it is cut short"), ('{"kind": "List"] "items": []}', "not usable as YAML")],
)
def test_a_cut_is_told_from_a_slip(text, cause):
    (error,) = audit(write("a.yaml", text)).with_status(2).findings()
    assert cause in error["message"]


def test_an_insights_archive_counts_its_skipped_files_without_verbose():
    write("insights/config/node/n1.json", json.dumps({"metadata": {"name": "n1"}}))
    write("insights/config/pod/ns/a.json", json.dumps(pod("a")))
    write("insights/config/metrics", "up 1")
    (line,) = (line for line in berth("audit", "--snapshot", "insights").out.splitlines() if "Insights" in line)
    assert "skipped 1 file of insights" in line
