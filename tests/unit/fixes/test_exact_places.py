"""Where a fix has no lines to paste, it names the file, the line and the value."""

import re
from pathlib import Path

import pytest
import yaml

from tests.unit.fixes.cases import NODE, brought, configured, operators, program
from tests.unit.fixes.test_pasted import planned, written
from tests.unit.placement.support import app, runs
from tests.unit.planning.support import operator

WEB = [NODE, *runs(app("web", ports=[9600, 9601]), "n1")]
CONFIG = ["peer: db:9600", "metrics:", "  listen: ':9600'"]


def errors(variables):
    return [one for one in planned(written(variables, "block")).findings if one.severity == "error"]


def in_a_file(folder, lines, **keys):
    header = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: conf, namespace: ns}\ndata:\n  a.yaml: |\n"
    text = header + "".join(f"    {line}\n" for line in lines) + "---\n" + yaml.safe_dump(configured("", "")[0])
    (folder / "a.yaml").write_text(text)
    return operators({"name": "a", "manifests": [str(folder / "a.yaml")], **keys}, snapshot=WEB)


def follow(fix):
    old, new, name, number = re.search(r"hange (\d+) to (\d+) in .*, at (.*):(\d+)\.", fix).groups()
    lines = Path(name).read_text().split("\n")
    assert old in lines[int(number) - 1]
    lines[int(number) - 1] = lines[int(number) - 1].replace(old, new)
    Path(name).write_text("\n".join(lines))


@pytest.mark.parametrize(
    ("more", "keys"),
    [
        ([], {"managed": False}),
        (["password: hunter2"], {}),
        (["title: '{{ host }}'"], {}),
        (["health:", "  listen: ':9601'"], {}),  # an edit for one port would undo that for the other
    ],
)
def test_a_file_that_cannot_be_pasted_is_changed_at_its_line(tmp_path, more, keys):
    variables = in_a_file(tmp_path, CONFIG + more, **keys)
    first, *_ = found = errors(variables)
    assert (first.file, first.line) == (str(tmp_path / "a.yaml"), 8)
    assert "Change 9600 to 9000 in line 3 of data.a.yaml of ConfigMap ns/conf, at " in first.fix
    for finding in found:
        assert "action:" not in finding.fix
        follow(finding.fix)
    assert not errors(variables)


def test_a_config_map_that_only_the_cluster_has():
    made, config = configured("a.yaml", "\n".join(CONFIG))
    (error,) = errors(operators(brought(made), snapshot=[*WEB, config]))
    assert "in line 3 of data.a.yaml of ConfigMap ns/conf, with `kubectl -n ns edit configmap conf`." in error.fix


def test_a_mismatch_in_someone_elses_source(tmp_path):
    made = program("a", args=["--metrics-addr=:9701"], ports=[{"name": "metrics", "containerPort": 9700}])
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(made))
    variables = operators({"name": "a", "manifests": [str(tmp_path / "a.yaml")], "managed": False})
    (error,) = errors(variables)
    follow(error.fix)
    assert not errors(variables)


def test_only_the_argument_that_opens_the_port_is_changed():
    (error,) = errors(operators(operator("a", binds=[9600], args=["--peer=db:9600", "--gossip", 9600]), snapshot=WEB))
    assert re.findall(r"In (\S+) change", error.fix) == ["berth_operators[0].args[2]", "berth_operators[0].binds[0]"]


def test_a_port_with_no_known_setting_is_not_said_to_be_moved_by_binds():
    (error,) = errors(operators(operator("a", binds=[9600]), snapshot=WEB))
    assert error.fix.index("First look that up") < error.fix.index("binds[0] change 9600 to 9000")


def test_one_wrong_flag_is_one_finding():
    plan = planned(written(operators(operator("a", ports={"health": 9700}, args=["--health-addr=:9701"])), "block"))
    assert [one.fix for one in plan.findings if one.check == "port-mismatch"] == [
        "In berth_operators[0].args[0] change 9701 to $(HEALTH_PORT)."
    ]
