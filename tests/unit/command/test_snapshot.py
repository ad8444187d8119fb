"""A saved snapshot gives the same ports as the cluster, though it drops what may be secret."""

import json
from pathlib import Path

import pytest
import yaml

from tests.command import berth

SECRET = "hunter2"
FELIX = {"FELIX_HEALTHENABLED": "true", "CALICO_NETWORKING_BACKEND": "vxlan", "PASSWORD": SECRET}
CONTAINERS = {
    "by its command": ({"command": ["sh", "-c", f"login {SECRET} 4321; exec node_exporter"]}, ["9100/TCP"]),
    "by switches": (
        {"image": "calico/node", "env": [{"name": name, "value": value} for name, value in FELIX.items()]},
        ["4789/UDP", "9099/TCP"],
    ),
    "by a file": ({"volumeMounts": [{"name": "conf", "mountPath": "/etc/app"}]}, ["9500/TCP"]),
}


def write_cluster(fields):
    pod = {"hostNetwork": True, "containers": [{"name": "app", "image": "team/app", **fields}]}
    pod["volumes"] = [{"name": "conf", "configMap": {"name": "app"}}]
    metadata = {"name": "app", "namespace": "a"}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}}, "spec": pod}}
    data = {"app.yaml": f"listen: :9500\ntoken: {SECRET}\n"}
    objects = [
        {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "one"}},
        {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata, "spec": spec},
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data},
    ]
    Path("whole.yaml").write_text(yaml.safe_dump_all(objects))
    berth("snapshot", "-s", "whole.yaml", "--output", "saved.json").with_status(0)


def ports_in(snapshot, *words):
    (workload,) = berth("audit", "-s", snapshot, "--platform", "kubernetes", "-o", "json", *words).data["workloads"]
    return workload["ports"]


def numbers(ports):
    return sorted(f"{port['port']}/{port['protocol']}" for port in ports)


@pytest.mark.parametrize("case", CONTAINERS)
def test_the_ports_survive_saving(case):
    fields, expected = CONTAINERS[case]
    write_cluster(fields)
    berth("snapshot", "-s", "saved.json", "--output", "again.json").with_status(0)
    assert numbers(ports_in("saved.json")) == expected
    assert ports_in("whole.yaml") == ports_in("saved.json") == ports_in("again.json")
    assert SECRET not in Path("saved.json").read_text()


def test_a_program_that_the_site_describes_later_counts():
    write_cluster(CONTAINERS["by a file"][0])
    Path("own.yml").write_text("berth_programs: [{name: app, images: [team/app], ports: [7946/udp]}]")
    assert numbers(ports_in("saved.json", "--vars", "own.yml")) == ["7946/UDP", "9500/TCP"]


@pytest.mark.parametrize("damage", ["{", "[]", '{"app": {"program": "", "complete": true, "opens": [{"port": "x"}]}}'])
def test_a_damaged_annotation_leaves_what_the_manifest_shows(damage):
    write_cluster({"args": ["--listen=:9600"]})
    saved = json.loads(Path("saved.json").read_text())
    saved["items"][0]["spec"]["template"]["metadata"]["annotations"]["berth.openshift/listeners"] = damage
    Path("saved.json").write_text(json.dumps(saved))
    assert numbers(ports_in("saved.json")) == ["9600/TCP"]
