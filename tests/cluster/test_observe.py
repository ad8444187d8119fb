"""Reading a real cluster."""

import json
from pathlib import Path

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster import client
from ansible_collections.berth.openshift.plugins.plugin_utils._cluster.observe import API_VERSIONS, observe
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.snapshot import snapshot_of

from tests.cluster.apply_support import Site, site_in


@pytest.fixture
def site(control_plane, request):
    with site_in(control_plane, request) as made:
        yield made


def test_pages_are_joined(site, monkeypatch):
    whole = {obj["metadata"]["name"] for obj in observe(site.api, ["ClusterRole"]).all("ClusterRole")}
    monkeypatch.setattr(client, "_PAGE", 20)
    assert {obj["metadata"]["name"] for obj in observe(site.api, ["ClusterRole"]).all("ClusterRole")} == whole
    assert any("continue" in query for _, _, query in site.requests)
    assert site.writes == []


def test_forbidden_kinds_are_unknown(site):
    rules = [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}]
    existing = observe(Site(site.lab, "default", site.lab.service_account_kubeconfig("nodes-only", rules=rules)).api)
    assert (existing.knows("Node"), existing.knows("Pod")) == (True, False)
    assert 'cannot list resource "pods"' in existing.unreadable["Pod"]


def test_snapshot_keeps_ports_and_no_other_value(site):
    env = [{"name": "STATS_PORT", "value": "1940"}, {"name": "DATABASE", "value": "postgres://me:hunter2@db"}]
    site.install(site.shard("a", 7001, env=env))
    text = json.dumps(snapshot_of(observe(site.api)))
    assert '{"name": "STATS_PORT", "value": "1940"}' in text
    assert "hunter2" not in text


def test_sccs_mean_openshift(legacy_lab):
    with legacy_lab.hub():
        existing = observe(Site(legacy_lab, "default").api)
    assert (existing.platform, existing.knows("ClusterRoleBinding")) == ("openshift", True)


def test_documented_role_is_enough(site):
    page = (Path(__file__).parents[2] / "docs/cluster-access.md").read_text()
    role = yaml.safe_load(page.partition("```yaml")[2].partition("```")[0])
    reader = Site(site.lab, "default", site.lab.service_account_kubeconfig("documented", rules=role["rules"]))
    existing = observe(reader.api, API_VERSIONS)
    assert (existing.unreadable, existing.by_kind.keys()) == ({}, API_VERSIONS.keys())
