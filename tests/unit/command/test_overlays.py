"""Overlays of one base, and charts that do not render for the cluster."""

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
