"""A fix is printed in the style of the file that Ansible read the variable from."""

import pytest

from tests.playbook import run_playbook

SURGE = {"action": "put", "key": "spec.strategy.rollingUpdate", "value": {"maxSurge": 1, "maxUnavailable": 0}}
SHARDS = [{"name": "a", "edits": [SURGE]}]
INI = "[nodes]\nn1 openshift_node_group_name=node-config-infra\n"


@pytest.mark.parametrize(
    ("name", "text", "start"),
    [
        ("hosts.ini", f"{INI}[nodes:vars]\nopenshift_hosted_routers={SHARDS}\n", "  {'action': 'update', "),
        ("group_vars/nodes.yml", f"openshift_hosted_routers: {SHARDS}\n", "  {action: update, "),
    ],
)
def test_an_edit_works_between_the_brackets(tmp_path, name, text, start):
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "hosts.ini").write_text(INI)
    (tmp_path / name).write_text(text)
    run = run_playbook("plan", "hosts.ini", tmp_path).failed()
    (error,) = run.findings(severity="error")
    lines = error["fix"].partition(":\n")[2]
    assert lines.startswith(start)
    assert start in run.output
    (tmp_path / name).write_text(text.replace("]}]", f",{lines}]}}]"))
    run_playbook("plan", "hosts.ini", tmp_path).succeeded()
