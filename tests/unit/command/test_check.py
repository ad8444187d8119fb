"""`berth check` on files, and its formats."""

import json
import os
import pty
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml

from tests.command import PROGRAM, berth
from tests.playbook import ROOT

SARIF_SCHEMA = os.environ.get("BERTH_SARIF_SCHEMA")
AGAINST = ("--snapshot", "cluster.yaml")


@pytest.fixture
def clashing():
    text = Path("agent/base/daemonset.yaml").read_text().replace("9410", "9400")
    Path("a b,c.yaml").write_text(
        f"# 9400\napiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: agent}}\n---\n{text}"
    )
    return Path("a b,c.yaml")


def check(*words, **options):
    return berth("check", *words, *AGAINST, "--format", "json", **options)


def test_a_finding_has_its_line_and_the_fix_works(clashing):
    before = sorted(Path().rglob("*"))
    (error,) = check(clashing).with_status(1).findings()
    assert (error["check"], error["file"], error["line"]) == ("port-conflict", "a b,c.yaml", 22)
    assert "Change 9400 to 9000 at a b,c.yaml:22 and a b,c.yaml:25." in error["fix"]
    assert sorted(Path().rglob("*")) == before
    lines = clashing.read_text().splitlines()
    for number in (22, 25):
        lines[number - 1] = lines[number - 1].replace("9400", "9000")
    clashing.write_text("\n".join(lines))
    check(clashing).with_status(0)


@pytest.mark.parametrize("form", ["crlf", "utf-16", "json", "list"])
def test_the_line_holds_the_port_however_the_file_is_saved(clashing, form):
    objects = list(yaml.safe_load_all(clashing.read_text()))
    whole = {"apiVersion": "v1", "kind": "List", "items": objects}
    text = {"json": json.dumps(whole, indent=1), "list": yaml.safe_dump(whole)}.get(form, clashing.read_text())
    clashing.write_bytes(text.replace("\n", "\r\n").encode("utf-16" if form == "utf-16" else "utf-8-sig"))
    (error,) = check(clashing).findings()
    assert "address=:9400" in text.splitlines()[error["line"] - 1]


def test_other_findings_point_at_their_field(clashing):
    text = clashing.read_text().replace("9400", "9411")
    clashing.write_text(text.replace("      hostNetwork", "      nodeSelector: {disk: none}\n      hostNetwork"))
    found = berth("check", clashing, *AGAINST, "--platform", "openshift", "-n", "agents", "-o", "json").data["findings"]
    lines = {f["check"]: clashing.read_text().splitlines()[f["line"] - 1].strip() for f in found if "line" in f}
    assert (lines["placement"], lines["scc"]) == ("nodeSelector: {disk: none}", "hostNetwork: true")


def test_standard_input(clashing):
    (error,) = check("-", stdin=clashing.read_bytes()).with_status(1).findings()
    assert error["message"].startswith("<stdin>:22: default/agent")
    assert "it holds no Kubernetes object" in check("-", stdin="").with_status(2).out


def test_it_stands_in_for_its_running_version_and_the_clusters_old_troubles_are_left_out():
    (running,) = (o for o in yaml.safe_load(Path("cluster.yaml").read_text())["items"] if o["kind"] == "DaemonSet")
    running["spec"]["template"]["spec"]["containers"][0] |= {"args": [], "ports": [{"containerPort": 9401}]}
    Path("next.yaml").write_text(yaml.safe_dump(running))
    berth("audit", *AGAINST).with_status(1)
    assert "edge/relay" not in check("next.yaml").with_status(0).out


def test_a_namesake_in_another_namespace_is_a_conflict_with_a_hint(clashing):
    clashing.write_text(clashing.read_text().replace("name: agent", "name: node-metrics"))
    (error,) = check(clashing).findings()
    assert error["fix"].startswith("If this replaces monitoring/node-metrics, say so with --namespace monitoring.")
    assert all("default/" not in error["message"] for error in check(clashing, "-n", "monitoring").findings())


def test_variables_and_entry_keys(clashing):
    waiver = {"check": "port-conflict", "port": 9400, "reason": "agreed"}
    Path("waivers.yml").write_text(yaml.safe_dump({"all": {"vars": {"berth_waive": [waiver]}}}))
    check(clashing, "--vars", "waivers.yml").with_status(0)
    (error,) = check(clashing, "--vars", "waivers.yml", "--vars", "site.yml").findings()
    assert 'run with --registered-as "node-metrics"' in error["fix"]
    check(clashing, "--vars", "waivers.yml", "--vars", "site.yml", "--registered-as", "node-metrics").with_status(0)
    assert [error["port"] for error in check("agent/base/daemonset.yaml", "--binds", "9400").findings()] == [9400]


def test_a_cluster_is_contacted_only_when_an_option_says_so(clashing):
    Path("live.yml").write_text("berth_kubeconfig: absent\nberth_probe: pod\n")
    berth("check", clashing, "--vars", "live.yml", "--platform", "kubernetes").with_status(0)
    assert "[cluster]" in berth("check", clashing, "--kubeconfig", "absent").with_status(2).err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["check", "absent.yaml"], "absent.yaml does not exist"),
        (["check", "site.yml"], "site.yml, line 1: not a Kubernetes object"),
        (["check", "agent/base/daemonset.yaml", "--snapshot", "absent"], "absent does not exist"),
        (["check", "agent/base/daemonset.yaml", "--set", "a=1"], "the paths hold 0 charts"),
        (["check", "agent/base/daemonset.yaml", "--release", "web"], "A Helm release is named with --name"),
        (["check", "agent/base/daemonset.yaml", "--baseline", "site.yml"], "site.yml is not berth's JSON"),
        (["audit", *AGAINST, "--vars", "absent.yml"], "absent.yml does not exist"),
        (["audit"], "[cluster]"),
        (["audit", *AGAINST, "--probe"], "--probe needs a cluster"),
        (["who", "70000", *AGAINST], "70000"),
        (["who", "80", "--node", "worker1", *AGAINST], "Did you mean worker-1?"),
        (["why", "relay", *AGAINST], "NAMESPACE/NAME"),
        (["why", "edge/relai", *AGAINST], "Did you mean edge/relay?"),
        (["free", "--selector", "a=b", *AGAINST], "no node matches a=b"),
        (["snapshot", *AGAINST, "--output", "absent/file"], "cannot be written"),
    ],
)
def test_unusable_input_ends_with_status_2(words, said):
    ended = berth(*words).with_status(2)
    assert said in ended.out + ended.err


def test_sarif(clashing):
    (run,) = berth("check", clashing, *AGAINST, "--format", "sarif").with_status(1).data["runs"]
    result = run["results"][0]
    assert (result["ruleId"], result["level"]) == ("port-conflict", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b%2Cc.yaml"},
        "region": {"startLine": 22},
    }
    assert {result["ruleId"] for result in run["results"]} <= {rule["id"] for rule in run["tool"]["driver"]["rules"]}


@pytest.mark.skipif(not SARIF_SCHEMA, reason="BERTH_SARIF_SCHEMA does not name OASIS's sarif-schema-2.1.0.json")
def test_sarif_validates_against_its_schema(clashing):
    Path("known.json").write_text(berth("audit", *AGAINST, "-o", "json").out)
    schema = json.loads(Path(SARIF_SCHEMA).read_text())
    runs = (["check", clashing], ["check", "absent"], ["audit"], ["audit", "--baseline", "known.json"], ["who", "1"])
    for words in runs:
        jsonschema.validate(berth(*words, *AGAINST, "-o", "sarif").data, schema)


def test_github_annotations_are_one_line_each(clashing):
    *annotations, verdict = berth("check", clashing, *AGAINST, "--format", "github").with_status(1).out.splitlines()
    assert annotations[0].startswith("::error file=a b%2Cc.yaml,line=22,title=berth port-conflict::")
    assert "%0AFix: Move 9400" in annotations[0]
    assert all(line.startswith("::") for line in annotations)
    assert verdict.startswith("1 error")


@pytest.mark.parametrize("form", ["github", "sarif", "junit"])
def test_what_was_not_checked_is_told_with_the_commands_options(clashing, form):
    out = berth("check", clashing, "--format", form).out
    assert "--snapshot" in out
    assert "berth_snapshot" not in out


def test_junit(clashing):
    report = ElementTree.fromstring(berth("check", clashing, *AGAINST, "--format", "junit").with_status(1).out)
    assert [case.get("classname") for case in report.findall(".//testcase[failure]")] == ["berth.port-conflict"]


def test_a_baseline_excuses_only_what_it_has():
    Path("known.json").write_text(berth("audit", *AGAINST, "-o", "json").with_status(1).out)
    Path("again.json").write_text(berth("audit", *AGAINST, "--baseline", "known.json", "-o", "json").with_status(0).out)
    berth("audit", *AGAINST, "--baseline", "again.json").with_status(0)
    Path("cluster.yaml").write_text(Path("cluster.yaml").read_text().replace("relay", "other"))
    (error,) = berth("audit", *AGAINST, "--baseline", "known.json", "-o", "json").with_status(1).findings()
    assert "edge/other" in error["workloads"]


def test_colour_and_progress_only_on_a_terminal(clashing):
    words = ["check", str(clashing), *AGAINST]
    piped = berth(*words)
    assert "\x1b" not in piped.out
    assert piped.err == ""
    ours, theirs = pty.openpty()
    env = {"PYTHONPATH": str(ROOT / "collections")}
    subprocess.run([*PROGRAM, *words], stdout=theirs, stderr=theirs, env=env, timeout=120)
    shown = b""
    while b"1 error" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert shown.startswith(b"Checking...")
    assert b"\x1b[31mERROR" in shown


def test_an_offline_check_does_not_load_the_api_client():
    words = [PROGRAM[0], "-X", "importtime", *PROGRAM[1:], "check", "agent/base/daemonset.yaml", *AGAINST]
    env = os.environ | {"PYTHONPATH": str(ROOT / "collections")}
    imported = subprocess.run(words, env=env, capture_output=True, text=True, check=True).stderr
    assert ("._runs.gating" in imported, "._cluster" in imported, "urllib3" in imported) == (True, False, False)
