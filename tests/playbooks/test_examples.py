"""What the README, the docs and ansible-doc show must run."""

import pytest
import yaml

from tests import manual
from tests.playbook import ROOT, examples_of, run_playbook

FAILURES = {
    "shards": ("port-conflict", ["1935", "router_stats_port: 1937"]),
    "two-operators": ("port-conflict", ["9440", "baremetal-operator", "cloud-controller-manager-operator"]),
    "stolen-port": ("port-ephemeral", ["49500", "ip_local_reserved_ports"]),
    "stale-scc": ("scc", ["service account hostpath-provisioner/", "key: allowPrivilegedContainer"]),
    "canary": ("placement", ["infra1 and infra2", "default node selector", "infra:NoSchedule"]),
}


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_is_reported_and_clean_once_fixed(plan, name):
    check, words = FAILURES[name]
    (error,) = plan(ROOT / "examples" / name / "broken.yml").failed().findings(severity="error")
    assert error["check"] == check
    assert [word for word in words if word not in error["message"] + error["fix"]] == []
    assert plan(ROOT / "examples" / name / "fixed.yml").succeeded().findings(severity="warning") == []


@pytest.mark.parametrize("block", manual.blocks("playbook"), ids=str)
def test_a_page_shows_what_a_playbook_prints(block):
    assert block.text == manual.refreshed(block, manual.run_offline(block)), "run `make docs`"


def test_the_examples_of_the_filters_and_of_plan(tmp_path):
    texts = [yaml.safe_load(path.read_text())["EXAMPLES"] for path in sorted(ROOT.glob("plugins/filter/*.yml"))]
    texts.append(examples_of("plan"))
    tasks = [task for text in texts for task in yaml.safe_load(text)]
    tasks.append(
        {"ansible.builtin.assert": {"that": "edge.workloads[1].ports[0].port == 8080 and edge.manifests | length > 0"}}
    )
    (tmp_path / "site.yml").write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    assert f"ok={len(tasks)} " in run_playbook(tmp_path / "site.yml", None, tmp_path).succeeded().output
    assert len(texts) == 9
