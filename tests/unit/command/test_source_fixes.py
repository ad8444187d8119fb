"""Fixes and places in overlays and charts, with the real renderers."""

import shlex
import subprocess
from pathlib import Path

import pytest

from tests.command import berth

pytestmark = pytest.mark.usefixtures("renderers")


def check(*words):
    return berth("check", *words, "--snapshot", "cluster.yaml", "--format", "json")


def add_overlay(text):
    Path("agent/staging").mkdir()
    Path("agent/staging/kustomization.yaml").write_text(text)


def commands_in(finding):
    return [shlex.split(line) for line in finding["fix"].splitlines() if line.startswith("  ")]


def test_overlays_that_give_one_workload_are_to_be_checked_apart():
    add_overlay(Path("agent/production/kustomization.yaml").read_text())
    (error,) = check("agent").with_status(2).findings()
    assert commands_in(error) == [["berth", "check", "agent/production"], ["berth", "check", "agent/staging"]]


def test_a_chart_for_a_newer_cluster_says_so():
    chart = Path("charts/exporter/Chart.yaml")
    chart.write_text(f"{chart.read_text()}kubeVersion: '>=1.99.0'\n")
    (error,) = berth("check", "charts/exporter", "--release", "4.16", "-o", "json").with_status(2).findings()
    assert error["fix"] == "Use a version of the chart that supports Kubernetes 1.29.0, or upgrade the cluster."


def test_the_command_in_the_fix_fails_as_the_chart_did():
    guard = '{{ if and .Values.strict (eq .Capabilities.KubeVersion.Minor "29") }}{{ fail "not here" }}{{ end }}'
    Path("charts/exporter/templates/guard.yaml").write_text(guard)
    Path("my values.yaml").write_text("strict: true\n")
    (error,) = berth("check", "charts/exporter", "-f", "my values.yaml", "--release", "4.16", "-o", "json").findings()
    (command,) = commands_in(error)
    assert b"not here" in subprocess.run(command, capture_output=True, check=False).stderr


def test_a_containers_rights_are_set_by_the_charts_value():
    template, values = Path("charts/exporter/templates/daemonset.tpl"), Path("charts/exporter/values.yaml")
    rights = "          securityContext: {{ toJson .Values.securityContext }}\n"
    template.write_text(template.read_text().replace("          ports:\n", f"{rights}          ports:\n"))
    values.write_text(values.read_text().replace("9400", "900") + "securityContext: {capabilities: {drop: [ALL]}}\n")
    (error,) = check("charts/exporter").findings()
    assert "set the chart value securityContext (now at charts/exporter/values.yaml:" in error["fix"]
    Path("fix.yaml").write_text("\n".join(line for line in error["fix"].splitlines() if line.startswith("  ")))
    check("charts/exporter", "--values", "fix.yaml").with_status(0)


@pytest.mark.parametrize("naming", ["", "namePrefix: new-\nnameSuffix: -b\n"])
def test_a_port_of_a_shared_base_is_moved_by_a_patch_in_one_overlay(naming):
    add_overlay(f"namespace: staging\nresources: [../base]\n{naming}")
    (error,) = check("agent").with_status(1).findings()
    assert "add to the patches of agent/staging/kustomization.yaml:" in error["fix"]
    assert "agent/base" not in error["fix"]
    with Path("agent/staging/kustomization.yaml").open("a") as file:
        file.write("\n".join(["patches:", *(line for line in error["fix"].splitlines() if line.startswith("  "))]))
    check("agent").with_status(0)


def test_a_mismatch_points_at_the_charts_value():
    template, values = Path("charts/exporter/templates/daemonset.tpl"), Path("charts/exporter/values.yaml")
    entry = "              containerPort:"
    template.write_text(
        template.read_text().replace(entry, f"              hostPort: {{{{ .Values.outer }}}}\n{entry}")
    )
    values.write_text("outer: 7000\n" + values.read_text().replace("9400", "9000"))
    (error,) = check("charts/exporter").findings()
    assert (error["check"], error["file"], error["line"]) == ("port-mismatch", str(values), 1)
