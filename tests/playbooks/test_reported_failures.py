"""Public reports of failures, reconstructed and kept outside this repository. Each is named, and its fix is clean."""

import json

import pytest

from tests.playbook import ROOT, run_playbook

REPORTS = ROOT.parent / "shared/cases/reports"
NAMES = sorted(path.parent.name for path in REPORTS.glob("*/case.json"))
pytestmark = pytest.mark.skipif(not NAMES, reason="the reported failures in ../shared are absent")
AT_LEAST = {"error": {"error"}, "warning": {"error", "warning"}}


@pytest.mark.parametrize("name", NAMES or ["absent"])
def test_the_failure_is_named_and_its_fixed_form_is_clean(name, tmp_path):
    case = json.loads((REPORTS / name / "case.json").read_text())

    def run(form):
        (tmp_path / form).mkdir()
        return run_playbook(case["playbook"], REPORTS / name / f"{form}.yml", tmp_path / form)

    def naming(done, severities):
        texts = (f"{f['message']} {f['fix']}" for f in done.findings() if f["severity"] in severities)
        return [text for text in texts if all(word.lower() in text.lower() for word in case["mentions"])]

    broken, fixed = run("broken"), run("fixed").succeeded()
    if case["at_least"] == "none":
        assert broken.succeeded().findings(severity="warning") == fixed.findings(severity="warning")
    else:
        assert naming(broken, AT_LEAST[case["at_least"]]), broken.output
        assert not naming(fixed, AT_LEAST["warning"])
