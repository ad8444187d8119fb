"""The output folder and the terminal."""

import pytest

from tests.playbook import run_playbook, write_inventory

NODE = {"infra.invalid": {"openshift_node_group_name": "node-config-infra"}}
SIDE = {"name": "side", "ports": "auto"}


def shards(folder, *routers, **variables):
    return write_inventory(folder, {"openshift_hosted_routers": list(routers), **variables}, NODE)


def contents(folder, *names):
    return {path: path.read_bytes() for name in names or ["**/*"] for path in folder.glob(name) if path.is_file()}


def test_the_same_input_gives_the_same_bytes(plan, tmp_path):
    inventory = shards(tmp_path, {"name": "main"}, SIDE)
    out = plan(inventory, env={"PYTHONHASHSEED": "1"}).succeeded().out
    first = contents(out)
    assert "changed=0" in plan(inventory, env={"PYTHONHASHSEED": "2"}).succeeded().output
    assert contents(out) == first


def test_a_failed_plan_keeps_the_manifests_and_the_lock_and_reads_well(plan, tmp_path):
    out = plan(shards(tmp_path, {"name": "main"})).succeeded().out
    deployable = contents(out, "manifests/*", "*.yml", "*.yaml", "*.cfg")
    run = plan(shards(tmp_path, {"name": "main"}, {"name": "twin"})).failed()
    assert contents(out, "manifests/*", "*.yml", "*.yaml", "*.cfg") == deployable
    assert run.findings("port-conflict", "error")
    assert "port-conflict" in (out / "report.html").read_text()
    assert "\n      http_port: 8080" in run.output
    assert '"findings"' not in run.output


def test_the_lock_keeps_ports_and_is_left_as_its_owner_saved_it(plan, tmp_path):
    before = plan(shards(tmp_path, SIDE, berth_port_lock="my ports.yml")).succeeded().ports["side"]
    lock = tmp_path / "my ports.yml"
    saved = ("# ours\n" + lock.read_text()).replace("\n", "\r\n").encode("utf-16")
    lock.write_bytes(saved)
    plan(tmp_path / "hosts.yml").succeeded()
    assert lock.read_bytes() == saved
    run = plan(shards(tmp_path, {"name": "a", "ports": "auto"}, SIDE, berth_port_lock="my ports.yml")).succeeded()
    assert run.ports["side"] == before


def test_merge_markers_in_the_lock_are_named_and_nothing_is_lost(plan, tmp_path):
    text = (
        "format: 1\nports:\n<<<<<<< HEAD\n  default/a: {stats: 1}\n=======\n  default/b: {stats: 2}\n>>>>>>> theirs\n"
    )
    (tmp_path / "lock.yml").write_text(text)
    (finding,) = plan(shards(tmp_path, SIDE, berth_port_lock="lock.yml")).failed().findings("input")
    assert "lock.yml, line 3" in finding["message"]
    assert (tmp_path / "lock.yml").read_text() == text


def test_check_mode_writes_nothing(plan, tmp_path):
    assert not plan(shards(tmp_path, SIDE), "--check").succeeded().out.exists()


def test_an_output_folder_that_cannot_be_made_is_a_finding(plan, tmp_path):
    (tmp_path / "berth-out").write_text("mine")
    assert plan(shards(tmp_path, SIDE)).failed().output.count("ERROR [input] berth_output_dir") == 1
    assert (tmp_path / "berth-out").read_text() == "mine"


@pytest.mark.parametrize("playbook", ["preflight", "install", "audit"])
def test_a_missing_kubeconfig_is_a_finding(tmp_path, playbook):
    run = run_playbook(playbook, shards(tmp_path, SIDE), tmp_path).failed()
    assert "no-kubeconfig" in run.findings("cluster", "error")[0]["message"]
    assert not (run.out / "manifests").exists()


def test_a_filter_fails_with_the_place_and_the_cause(tmp_path):
    (tmp_path / "site.yml").write_text("""\
- hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.debug:
        msg: "{{ [dict(name='a', stats_port='high')] | berth.openshift.router_shards }}"
""")
    assert (
        "openshift_hosted_routers[0].stats_port" in run_playbook(tmp_path / "site.yml", None, tmp_path).failed().output
    )
