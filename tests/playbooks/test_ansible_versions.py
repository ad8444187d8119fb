"""What releases of ansible-core do differently. `make test` runs this file on the oldest and the newest."""

import textwrap

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.variables import OPTIONS

from tests.playbook import ROOT, run_playbook, write_inventory
from tests.playbooks.test_secrets import encrypted

GROUP = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["action_groups"]["berth"]
CANARY = "canary-9f3e1"


@pytest.fixture
def play(tmp_path):
    def run(tasks, *arguments, **keywords):
        (tmp_path / "site.yml").write_text(
            yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks, **keywords}])
        )
        return run_playbook(tmp_path / "site.yml", None, tmp_path, *arguments)

    return run


def test_omit_leaves_a_key_out_wherever_it_stands(play):
    shard = {"name": "a", "replicas": "{{ absent | default(omit) }}"}
    rendered = "[dict(name='a', replicas=omit)] | berth.openshift.router_shards(release=omit)"
    tasks = [{"berth.openshift.plan": {"release": "{{ omit }}"}}, {"assert": {"that": f"{rendered} | length > 0"}}]
    variables = {"shard": shard, "openshift_hosted_routers": ["{{ shard }}"], "berth_platform": "{{ omit }}"}
    assert play(tasks, vars=variables).succeeded().ports.keys() == {"a"}


def test_a_variable_that_cannot_be_evaluated_is_told_by_its_cause_alone(plan, tmp_path):
    variables = {
        "inner": {"note": CANARY, "name": "{{ absent }}"},
        "berth_operators": "{{ [inner] }}",
        "berth_context": "{{ berth_context }}",
        "berth_timeout": f"{{{{ 1 + '{CANARY}' }}}}",
    }
    run = plan(write_inventory(tmp_path, variables, {"n1": None})).failed()
    messages = {finding["where"]: finding["message"] for finding in run.findings("input", "error")}
    assert messages["berth_operators"].endswith("cannot be evaluated: 'absent' is undefined")
    assert "recursive loop" in messages["berth_context"].lower()
    assert "unsupported operand" in messages["berth_timeout"]
    assert CANARY not in run.output


@pytest.mark.parametrize("place", ["task", "block", "play"])
def test_a_vaulted_value_in_an_argument_is_masked(play, tmp_path, place):
    (tmp_path / "password").write_text("password")
    vault = ["--vault-password-file", tmp_path / "password"]
    (tmp_path / "vault.yml").write_text(f"hidden: !vault |\n{textwrap.indent(encrypted(CANARY), '  ')}")
    task = {"berth.openshift.plan": {"timeout": "{{ hidden }}"}}
    bare = [{"berth.openshift.plan": None}]
    tasks = {"task": [task], "block": [{"block": bare, "module_defaults": task}], "play": bare}[place]
    run = play(tasks, *vault, vars_files=["vault.yml"], module_defaults=task if place == "play" else {}).failed()
    assert "is not a whole number" in run.output
    assert CANARY not in run.output + (run.out / "plan.json").read_text()


def test_every_module_of_the_action_group_takes_the_shared_options(play, tmp_path):
    shared = dict.fromkeys((*OPTIONS, "variables")) | {"details": True, "kubeconfig": "absent", "output_dir": "shared"}
    shared["routers"] = [{"name": "main"}]
    tasks = [{f"berth.openshift.{name}": None, "register": name, "ignore_errors": True} for name in GROUP]
    needs_a_cluster = [f"'absent' in {name}.findings[0].message" for name in GROUP if name not in ("plan", "survey")]
    that = ["plan.output_dir == 'shared'", "plan is succeeded", "survey is succeeded", *needs_a_cluster]
    play([*tasks, {"assert": {"that": that}}], module_defaults={"group/berth.openshift.berth": shared}).succeeded()
