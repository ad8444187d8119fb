"""Inventories in the shapes that people write."""

import codecs
import os
from pathlib import Path

import pytest

from tests.playbook import run_playbook

INI = """\
[OSEv3:children]
masters
nodes

[OSEv3:vars]
# Der Router für die Produktion
edge_port=8080
{variables}

[masters]
master.invalid

[nodes]
master.invalid openshift_node_group_name=node-config-master
infra[1:2].invalid openshift_node_group_name=node-config-infra
"""
SHARDS = "[{'name': 'main'}, {'name': 'side', 'ports': ['8080:8080', '8443:8443']}]"
LIST = f"openshift_hosted_routers={SHARDS}"
PORTS = {
    "main": {"http": 80, "https": 443, "stats": 1936, "sni": 10444, "no-sni": 10443},
    "side": {"http": 8080, "https": 8443, "stats": 1937, "sni": 10446, "no-sni": 10445},
}


@pytest.mark.parametrize(
    "variables",
    [
        f"{LIST}  # two shards",
        f'openshift_hosted_routers="{SHARDS}"',
        'openshift_hosted_routers=[{"name": "main", "host_network": true}, {"name": "side", "ports": "auto"}]',
        "openshift_hosted_routers=[{'name': 'main'}, {'name': 'side', 'ports': [{{ edge_port }}, 8443]}]",
        f"mine={SHARDS}\nopenshift_hosted_routers={{{{ mine | to_json }}}}\nopenshift_hosted_router_replicas=",
        "openshift_hosted_routers=[{'name': 'main', 'stats_port': '{{ omit }}'}, {'name': 'side', 'ports': 'auto'}]",
    ],
    ids=["comment", "quoted", "json", "bare jinja", "to_json", "omit"],
)
def test_each_way_to_write_the_list_gives_the_same_shards(plan, variables):
    run = plan(INI.format(variables=variables)).succeeded()
    assert run.ports == PORTS
    assert [(shard["nodes"], shard["replicas"]) for shard in run.plan["workloads"]] == [
        (["infra1.invalid", "infra2.invalid"], 2)
    ] * 2
    assert run.findings() == []


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["CRLF", "BOM", "UTF-16"],
)
def test_an_inventory_as_people_save_it(plan, tmp_path, saved):
    (tmp_path / "my hosts").write_bytes(saved(INI.format(variables=LIST)))
    run = plan(tmp_path / "my hosts").succeeded()
    assert (run.ports, run.findings()) == (PORTS, [])


def test_a_utf_16_inventory_with_no_hosts(plan, tmp_path):
    (tmp_path / "hosts.yml").write_bytes("all: {vars: {openshift_hosted_routers: [{name: edge}]}}".encode("utf-16"))
    run = plan(tmp_path / "hosts.yml").succeeded()
    assert (list(run.ports), run.findings("input")) == (["edge"], [])


def test_group_vars_host_vars_and_extra_vars(plan, tmp_path):
    for name, text in {
        "group_vars/OSEv3.yml": "openshift_hosted_routers: [{name: main, selector: zone=a, stats_port: '{{ stats }}'}]",
        "host_vars/infra2.invalid.yml": "openshift_node_labels: {zone: '{{ \"A\" | lower }}'}",
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    (shard,) = plan(INI.format(variables="stats=1940"), "-e", "stats=1950").succeeded().plan["workloads"]
    assert (shard["nodes"], shard["ports"][2]["port"]) == (["infra2.invalid"], 1950)


def test_variables_on_a_group_with_no_hosts(plan):
    assert plan(f"[OSEv3]\n[OSEv3:vars]\n{LIST}\n").succeeded().ports == PORTS


def test_a_kubespray_inventory(plan):
    text = f"""\
[kube_control_plane]
control.invalid
[kube_node]
a.invalid
b.invalid node_taints='["dedicated=db:NoSchedule"]'
[all:vars]
berth_platform=kubernetes
openshift_hosted_router_selector=kubernetes.io/os=linux
{LIST}
"""
    assert plan(text).succeeded().plan["workloads"][0]["nodes"] == ["a.invalid"]


@pytest.mark.parametrize(
    ("variables", "where", "words"),
    [
        ("openshift_hosted_routers=[{'name': 'main',\n  'replicas': 1}]", "openshift_hosted_routers", "cut short"),
        (
            "openshift_hosted_routers=[{'name': '{{ typo }}'}]",
            "openshift_hosted_routers",
            "[0].name cannot be evaluated",
        ),
        (f"[edge]\ninfra1.invalid\n[edge:vars]\n{LIST}", "openshift_hosted_routers", "only on the group edge"),
        (f"{LIST}\n[nodes:kids]\nedge", "hosts", "could not parse"),
    ],
    ids=["wrapped", "undefined", "other group", "unparsed"],
)
def test_a_list_that_berth_cannot_see_never_becomes_the_default_router(plan, variables, where, words):
    run = plan(INI.format(variables=variables)).failed()
    assert any(f["where"].endswith(where) and words in f["message"] for f in run.findings("input", "error")), run.output
    assert run.plan["workloads"] == []
    assert not (run.out / "manifests").exists()


def test_a_variable_among_the_hosts_is_found(plan):
    run = plan("[nodes]\nopenshift_hosted_router_selector=region=edge\nsolo.invalid\n").failed()
    assert [finding["check"] for finding in run.findings()] == ["input", "placement"]


def test_a_missing_inventory_is_an_error(plan, tmp_path):
    assert "does not exist" in plan(tmp_path / "hsots").failed().findings("input")[0]["message"]


def test_a_limit_without_localhost_does_not_pass_in_silence(plan):
    assert "add localhost to --limit" in plan(INI.format(variables=LIST), "--limit", "nodes").failed().output


def test_a_fact_and_a_play_variable_win_over_the_inventory(tmp_path):
    (tmp_path / "hosts").write_text(INI.format(variables=f"{LIST}\nberth_router_kind=Deployment"))
    (tmp_path / "site.yml").write_text("""\
- hosts: localhost
  gather_facts: false
  vars: {berth_router_kind: DeploymentConfig}
  pre_tasks:
    - ansible.builtin.set_fact: {openshift_hosted_routers: [{name: only}]}
  roles: [berth.openshift.plan]
""")
    (shard,) = run_playbook(tmp_path / "site.yml", tmp_path / "hosts", tmp_path).succeeded().plan["workloads"]
    assert (shard["name"], shard["kind"]) == ("only", "DeploymentConfig")


def test_an_empty_inventory_is_a_warning_and_no_inventory_is_not(plan):
    assert "is empty" in plan("").succeeded().findings("input", "warning")[0]["message"]
    assert plan(Path(os.devnull)).succeeded().findings("input") == []


def test_an_ini_file_that_ansible_skips_in_a_folder_is_named(plan, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/hosts.ini").write_text(INI.format(variables=LIST))
    run = plan(tmp_path / "site", env={"ANSIBLE_INVENTORY_IGNORE": ".ini"}).succeeded()
    assert run.findings("input", "warning")[0]["where"].endswith("hosts.ini")
