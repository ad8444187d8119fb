"""Runs the `berth` command."""

import json
import os
import sys
from dataclasses import dataclass

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._cli.main import berth as command
from click.testing import CliRunner

from tests.lab.software import install_renderers
from tests.playbook import ROOT

PROGRAM = [sys.executable, "-m", "ansible_collections.berth.openshift.plugins.plugin_utils._cli"]


@dataclass
class Ended:
    status: int
    out: str
    err: str

    def with_status(self, status):
        assert self.status == status, self.out + self.err
        return self

    @property
    def data(self):
        return json.loads(self.out)

    def findings(self, severity="error"):
        return [finding for finding in self.data["findings"] if finding["severity"] == severity]


def berth(*words, stdin=None):
    """In this process, with no cluster configured."""
    env = {"KUBECONFIG": os.devnull} | {name: None for name in os.environ if name.startswith("K8S_AUTH_")}
    done = CliRunner().invoke(command, list(map(str, words)), stdin, env, catch_exceptions=False, prog_name="berth")
    return Ended(done.exit_code, done.stdout, done.stderr)


def berth_in(lab, *words):
    done = lab.run([*PROGRAM, *map(str, words)], env={"PYTHONPATH": str(ROOT / "collections")}, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    return Ended(done.returncode, done.stdout, done.stderr)


def use_renderers(monkeypatch):
    """Puts the real helm and kustomize on the PATH."""
    if not (folder := install_renderers()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("helm and kustomize need a conda client to be installed")
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
