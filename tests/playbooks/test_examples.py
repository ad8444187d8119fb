"""What the README, the docs and ansible-doc show must run."""

import os
import re
import shutil

import pytest
import yaml

from tests.command import use_renderers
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


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def test_the_readme_shows_the_demo_and_its_real_output(plan):
    demo = ROOT / "examples/demo/hosts.yml"
    assert blocks("README.md", "yaml")[0] == demo.read_text()
    assert blocks("README.md", "text")[0] in plan(demo).succeeded().output


PAGES = ("variables", "ports", "operators", "checks", "from-openshift-ansible", "gitops")
PAGES += ("programs", "registry", "inferred-ports", "audit", "hosts", "moving-to-4", "discover")
PAGES += ("several-clusters", "ownership")


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_a_page(tmp_path, monkeypatch, page):
    """A block of variables is planned, and a playbook is run."""
    examples = [yaml.safe_load(text) for text in blocks(f"docs/{page}.md", "yaml")]
    assert examples
    plays = [play for example in examples if isinstance(example, list) for play in example]
    tasks = [{"berth.openshift.plan": {"variables": found}} for found in examples if isinstance(found, dict)]
    (tmp_path / "vendor").mkdir()
    for name in ("metal", "exporter"):
        shutil.copy(ROOT / "examples/two-operators/baremetal-operator.yaml", tmp_path / f"vendor/{name}.yaml")
    (tmp_path / "site.yml").write_text(
        yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}, *plays])
    )
    if any("chart:" in text for text in blocks(f"docs/{page}.md", "yaml")):
        use_renderers(monkeypatch)
        shutil.copytree(ROOT / "examples/gate/charts", tmp_path / "charts")
    output = run_playbook(tmp_path / "site.yml", None, tmp_path, env={"PATH": os.environ["PATH"]}).succeeded().output
    assert "does not know this variable" not in output
    assert "key is unknown" not in output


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


def test_the_page_of_the_load_balancer(plan, tmp_path):
    """molecule/day_two runs the playbook."""
    playbook, variables = blocks("docs/load-balancer.md", "yaml")
    assert f"---\n{playbook}" == (ROOT / "examples/load-balancer/change.yml").read_text()
    (tmp_path / "site.yml").write_text(yaml.safe_dump({"all": {"vars": yaml.safe_load(variables)}}))
    assert "bind 192.0.2.7:443" in (plan(tmp_path / "site.yml").succeeded().out / "haproxy.cfg").read_text()
