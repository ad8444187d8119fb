"""The cluster and the workloads that a run means. No kubeconfig exists, so an error names the one that was chosen."""

import pytest
import yaml

from tests.playbook import run_playbook

TWO_CLUSTERS = """\
[masters]
p1.invalid
s1.invalid
[nodes]
p2.invalid
s2.invalid
[prod]
p[1:2].invalid
[stage]
s[1:2].invalid
[all:vars]
openshift_hosted_router_selector=kubernetes.io/os=linux
berth_kubeconfig=kubeconfig-of-{{ site }}
[prod:vars]
site=prod
openshift_hosted_routers=[{'name': 'prod'}]
berth_operators=[{'name': 'agent', 'image': 'agent:1'}]
[stage:vars]
site=stage
openshift_hosted_routers=[{'name': 'stage'}]
"""
ONE_CLUSTER = """\
[masters]
m1.invalid berth_router_kind=DeploymentConfig
m2.invalid berth_router_kind=Deployment
[nodes]
n[1:2].invalid
[east]
m1.invalid
n1.invalid
[west]
m2.invalid
n2.invalid
[all:vars]
openshift_hosted_router_selector=kubernetes.io/os=linux
openshift_hosted_routers=[{'name': 'general'}]
berth_context={{ lookup('password', '/dev/null', chars=['ascii_lowercase']) }}
[masters:vars]
openshift_hosted_routers=[{'name': 'main'}]
[east:vars]
os_firewall_enabled=false
berth_timeout=60
[west:vars]
berth_timeout="60"
"""


@pytest.fixture
def run(tmp_path):
    def run(playbook, text, *arguments):
        if text:
            (tmp_path / "hosts").write_text(text)
        return run_playbook(playbook, text and tmp_path / "hosts", tmp_path, *arguments)

    return run


@pytest.mark.parametrize("limit", ["stage,localhost", "s2.invalid,localhost"])
def test_a_limit_chooses_the_cluster_and_its_workloads(run, limit):
    done = run("preflight", TWO_CLUSTERS, "--limit", limit).failed()
    assert done.ports.keys() == {"stage"}
    assert "kubeconfig-of-stage" in done.findings("cluster")[0]["message"]
    assert done.findings("input") == []


@pytest.mark.parametrize(("playbook", "arguments"), [("install", ()), ("plan", ("--limit", "masters,localhost"))])
def test_groups_that_differ_are_refused(run, playbook, arguments):
    (finding,) = run(playbook, TWO_CLUSTERS, *arguments).failed().findings()
    assert "berth_kubeconfig, berth_operators and openshift_hosted_routers: prod against stage" in finding["message"]
    assert "--limit prod,localhost" in finding["fix"]


def test_one_host_in_two_groups_that_differ_is_refused(run):
    text = "[prod]\nlocalhost\n[stage]\nlocalhost\n[prod:vars]\nberth_context=a\n[stage:vars]\nberth_context=b\n"
    (finding,) = run("plan", text).failed().findings()
    assert finding["message"] == "berth_context: the groups prod and stage differ in it, and both have localhost"


def test_groups_that_name_no_cluster_of_their_own_do_not_prune_each_other(run):
    arguments = "--limit", "stage,localhost", "-e", "berth_prune=true berth_kubeconfig=shared"
    (finding,) = run("install", TWO_CLUSTERS, *arguments).failed().findings()
    assert "berth_prune: it could delete the workloads of prod" in finding["message"]


@pytest.mark.parametrize("arguments", [(), ("--limit", "n1.invalid,localhost")])
def test_the_first_master_wins_and_nodes_may_differ(run, arguments):
    (shard,) = run("plan", ONE_CLUSTER, *arguments).succeeded().plan["workloads"]
    assert (shard["name"], shard["kind"]) == ("main", "DeploymentConfig")


@pytest.mark.parametrize(("playbook", "text"), [("install", None), ("uninstall", "[web]\nweb.invalid\n")])
def test_a_forgotten_inventory_is_refused(run, playbook, text):
    done = run(playbook, text, "-e", "berth_kubeconfig=absent").failed()
    assert "no inventory describes a cluster" in done.output
    assert "does not exist" not in done.output


def test_a_router_variable_does_without_an_inventory(run):
    done = run("install", None, "-e", "openshift_hosted_router_name=router").failed()
    assert [finding["check"] for finding in done.findings(severity="error")] == ["cluster"]


@pytest.mark.parametrize("limit", ["stage", "all:!localhost"])
def test_a_limit_that_leaves_out_the_controller_is_refused(run, limit):
    assert "add localhost to --limit" in run("uninstall", TWO_CLUSTERS, "--limit", limit).failed().output


def test_a_limit_may_be_a_file(run, tmp_path):
    (tmp_path / "limit").write_text("stage\nlocalhost\n")
    assert run("plan", TWO_CLUSTERS, "--limit", "@limit").succeeded().ports.keys() == {"stage"}


def test_the_environment_of_a_play_and_of_a_task_names_the_cluster(tmp_path):
    def tried(name, **keywords):
        check = {"berth.openshift.preflight": None, "register": "done", "ignore_errors": True, **keywords}
        return [check, {"assert": {"that": f"'{name} does not exist' in done.findings[0].message"}}]

    tasks = [
        *tried("of-the-play"),
        *tried("of-the-task", environment={"KUBECONFIG": "of-the-{{ 'task' }}"}),
        *tried("of-k8s-auth", environment={"K8S_AUTH_KUBECONFIG": "of-k8s-auth"}),
        *tried("of-berth", vars={"berth_kubeconfig": "of-berth"}),
    ]
    play = {"hosts": "localhost", "gather_facts": False, "environment": {"KUBECONFIG": "of-the-play"}, "tasks": tasks}
    (tmp_path / "site.yml").write_text(yaml.safe_dump([play]))
    run_playbook(tmp_path / "site.yml", None, tmp_path).succeeded()
