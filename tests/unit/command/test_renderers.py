"""Charts and kustomize folders, rendered by the real programs."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.command import berth
from tests.unit.fixes.cases import configured
from tests.unit.planning.support import plan

pytestmark = pytest.mark.usefixtures("renderers")
TEMPLATE = Path("charts/exporter/templates/daemonset.tpl")


def check(*words):
    return berth("check", *words, "--snapshot", "cluster.yaml", "--format", "json")


def change(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def pasted(finding):
    Path("fix.yaml").write_text("\n".join(line for line in finding["fix"].splitlines() if line.startswith("  ")))
    return "fix.yaml"


def place(finding):
    return f"{finding['file']}:{finding['line']}"


def test_the_fix_names_the_value_that_sets_the_port_and_works_as_pasted():
    change("charts/exporter/values.yaml", "image:", "decoy: {port: 9400}\nimage:")
    (error,) = check("charts/exporter").with_status(1).findings()
    assert place(error) == "charts/exporter/values.yaml:4"
    assert "decoy" not in error["fix"]
    check("charts/exporter", "--values", pasted(error)).with_status(0)


def test_values_files_and_set_outrank_the_charts_own():
    change("charts/exporter/values.yaml", "9400", "9500")
    Path("prod.yaml").write_text("# production\nmetrics: {port: 9400}\n")
    (error,) = check("charts/exporter", "-f", "prod.yaml").findings()
    assert place(error) == "prod.yaml:2"
    check("charts/exporter", "-f", "prod.yaml", "--set", "metrics.port=9501").with_status(0)
    (error,) = check("charts/exporter", "--set", "metrics.port=9400").findings()
    assert "Set the chart value metrics.port (now in --set):" in error["fix"]


def test_a_port_in_the_template_is_named_by_its_lines():
    change(TEMPLATE, "{{ .Values.metrics.port }}", "9400")
    (error,) = check("charts/exporter").findings()
    assert f"Change 9400 to 9000 at {TEMPLATE}:19 and {TEMPLATE}:22." in error["fix"]


def test_a_default_in_the_template_is_moved_by_its_value():
    change(TEMPLATE, ".Values.metrics.port", ".Values.port | default 9400")
    (error,) = check("charts/exporter").findings()
    check("charts/exporter", "--values", pasted(error)).with_status(0)


def test_a_packed_subchart_with_an_alias():
    Path("all/charts").mkdir(parents=True)
    dependency = {"name": "exporter", "version": "1.0.0", "alias": "stats"}
    chart = {"apiVersion": "v2", "name": "all", "version": "1.0.0", "dependencies": [dependency]}
    Path("all/Chart.yaml").write_text(json.dumps(chart))
    assert "Run `helm dependency build all`." in check("all").with_status(2).out
    subprocess.run(["helm", "package", "charts/exporter", "-d", "all/charts"], check=True, capture_output=True)
    (error,) = check("all").findings()
    assert "stats.metrics.port" in error["fix"]
    check("all", "--values", pasted(error)).with_status(0)
    assert "value metrics.port" in check("all/charts/exporter-1.0.0.tgz").with_status(1).out


@pytest.mark.parametrize("in_template", [False, True])
@pytest.mark.parametrize("alias", ["", "\n    alias: stats"])
def test_a_packed_subchart_stands_at_its_dependency_and_the_fix_names_the_line_inside(alias, in_template):
    Path("all/charts").mkdir(parents=True)
    dependency = f"  - version: 1.0.0\n    name: exporter{alias}\n"
    Path("all/Chart.yaml").write_text(f"apiVersion: v2\nname: all\nversion: 1.0.0\ndependencies:\n{dependency}")
    if in_template:
        change(TEMPLATE, "{{ .Values.metrics.port }}", "9400")
    subprocess.run(["helm", "package", "charts/exporter", "-d", "all/charts"], check=True, capture_output=True)
    (error,) = check("all").findings()
    assert place(error) == "all/Chart.yaml:6"
    inside = "templates/daemonset.tpl:19" if in_template else "values.yaml:3"
    assert f"all/charts/exporter-1.0.0.tgz/exporter/{inside}" in error["fix"]


def test_a_toleration_is_added_by_its_value():
    change(
        "cluster.yaml",
        "    status: {nodeInfo",
        "    spec: {taints: [{key: gpu, effect: NoSchedule}]}\n    status: {nodeInfo",
    )
    (error,) = check("charts/exporter", "--set", "metrics.port=9500").findings()
    check("charts/exporter", "--set", "metrics.port=9500", "--values", pasted(error)).with_status(0)


def test_the_chart_is_rendered_for_the_cluster():
    openshift = '{{ if .Capabilities.APIVersions.Has "security.openshift.io/v1" }}-openshift{{ end }}'
    change(
        TEMPLATE,
        "  name: {{ .Release.Name }}",
        f"  name: {{{{ .Release.Name }}}}-{{{{ .Capabilities.KubeVersion.Minor }}}}{openshift}",
    )
    (workload,) = check("charts/exporter", "--name", "web", "-n", "shop").data["workloads"]
    assert (workload["namespace"], workload["name"]) == ("shop", "web-33")
    (workload,) = berth("check", "charts/exporter", "--release", "4.16", "-o", "json").data["workloads"]
    assert workload["name"] == "exporter-29-openshift"


def test_a_kustomization_counts_and_its_base_is_not_checked_twice():
    assert [(w["namespace"], w["name"]) for w in check("agent").with_status(0).data["workloads"]] == [
        ("agents", "agent")
    ]
    objects = (
        plan(berth_operators=[{"name": "agent", "manifests": ["agent/production"]}], berth_platform="kubernetes")
        .clean()
        .plan.objects
    )
    assert {obj["metadata"].get("namespace") for obj in objects if obj["kind"] == "DaemonSet"} == {"agents"}


@pytest.mark.parametrize("way", ["base", "merge", "inline"])
def test_the_line_is_in_the_file_that_wrote_the_value(way):
    overlay = Path("agent/production/kustomization.yaml")
    settings, argument = (
        yaml.safe_load(overlay.read_text()) | {"namePrefix": "prod-"},
        "--health-probe-bind-address=:9400",
    )
    if way == "base":
        change("agent/base/daemonset.yaml", ":9410", ":9400")
    elif way == "merge":
        patch = yaml.safe_load(Path("agent/base/daemonset.yaml").read_text())
        patch["spec"] = {"template": {"spec": {"containers": [{"name": "agent", "args": [argument]}]}}}
        Path("agent/production/port.yaml").write_text(yaml.safe_dump(patch))
        settings["patches"] = [{"path": "port.yaml"}]
    else:
        patch = [{"op": "replace", "path": "/spec/template/spec/containers/0/args/0", "value": argument}]
        settings["patches"] = [{"target": {"kind": "DaemonSet"}, "patch": yaml.safe_dump(patch)}]
    overlay.write_text(yaml.safe_dump(settings))
    error = next(f for f in check("agent/production").findings() if f["check"] == "port-conflict")
    assert error["file"] == {"base": "agent/base/daemonset.yaml", "merge": "agent/production/port.yaml"}.get(
        way, str(overlay)
    )
    assert "9400" in Path(error["file"]).read_text().splitlines()[error["line"] - 1]


def test_the_programs_are_needed_only_for_their_input(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "helm is not on the PATH" in check("charts/exporter").with_status(2).out
    assert "none of kustomize, kubectl and oc" in check("agent/production").with_status(2).out
    check("agent/base/daemonset.yaml").with_status(0)


def test_what_does_not_render_is_unusable_input():
    change(TEMPLATE, "{{ .Values.image }}", '{{ required "name an image" .Values.other }}')
    assert "name an image" in check("charts/exporter").with_status(2).out
    shutil.rmtree("agent/base")
    (error,) = check("agent/production").with_status(2).findings()
    assert place(error) == "agent/production/kustomization.yaml:1"


def test_a_managed_chart_is_rendered_into_the_plan_without_its_hooks():
    hook = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: once, annotations: {helm.sh/hook: pre-delete}}\n"
    TEMPLATE.with_name("hook.yaml").write_text(hook)
    Path("image.yaml").write_text("image: registry.example.com/other:2\n")
    entry = {"name": "web", "chart": "charts/exporter", "values": ["image.yaml", {"metrics": {"port": 9500}}]}
    outcome = plan(berth_operators=[entry], berth_platform="kubernetes").clean()
    assert (outcome.ports, outcome.container("web")["image"]) == (
        {"web": {"metrics": 9500}},
        "registry.example.com/other:2",
    )
    assert [obj["kind"] for obj in outcome.plan.objects] == ["DaemonSet"]
    assert "leaves out ConfigMap once" in outcome.findings("input", "warning")[0].cause


def test_a_managed_chart_may_not_draw_a_password_at_random():
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: x{{ randAlphaNum 20 }}}\n"
    TEMPLATE.with_name("secret.yaml").write_text(secret)
    entry = {"name": "web", "chart": "charts/exporter"}
    (error,) = plan(berth_operators=[entry], berth_platform="kubernetes").findings(severity="error")
    assert "renders templates/secret.yaml anew each time" in error.cause
    plan(berth_operators=[entry | {"managed": False}], berth_platform="kubernetes").clean()


@pytest.mark.parametrize("port", ["{{ .Values.metrics.port }}", "9400"])
def test_a_port_in_a_charts_config_map_is_moved_by_its_value_or_at_its_line(port):
    config = (
        'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: conf}\ndata:\n  a.yaml: |\n    a: 1\n    listen: ":%s"\n'
    )
    made = configured("", "", replicas=None)[0]
    del made["metadata"]["namespace"]
    TEMPLATE.write_text(f"{config % port}---\n{yaml.safe_dump(made)}")
    (error,) = (one for one in check("charts/exporter").findings() if one["severity"] == "error")
    if port.isdecimal():
        assert place(error) == f"{TEMPLATE}:7"
        assert (
            f"Change 9400 to 9000 in line 2 of data.a.yaml of ConfigMap default/conf, at {TEMPLATE}:7" in error["fix"]
        )
    else:
        check("charts/exporter", "--values", pasted(error)).with_status(0)
