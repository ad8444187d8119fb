"""`check` on folders as people keep them. A running DaemonSet holds 9400."""

from pathlib import Path

import pytest
import yaml

from tests.unit.command.test_hidden_conflicts import ACCOUNT, WEB, check, write
from tests.unit.planning.support import plan

QUIET = WEB.replace("9400", "9000")
HOOK = """\
apiVersion: batch/v1
kind: Job
metadata: {generateName: hook-}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: hook
          image: hook:1
"""
CLASHING_HOOK = f"{HOOK}          ports: [{{containerPort: 80, hostPort: 9400}}]\n"
SETTINGS = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {stage: %s}\n"


def kustomize(folder, **settings):
    write(f"{folder}/kustomization.yaml", yaml.safe_dump(settings))


def notes(ended, start):
    return [(one["check"], one["message"]) for one in ended.findings("info") if one["message"].startswith(start)]


def test_what_a_kustomization_hides_is_named(renderers):
    kustomize("top", resources=["a.yaml", "base"], configMapGenerator=[{"name": "c", "files": ["key=embedded.yaml"]}])
    kustomize("top/base", resources=["b.yaml"])
    kustomize("top/sub", resources=["web.yaml"])
    write("top/a.yaml", ACCOUNT)
    write("top/base/b.yaml", SETTINGS % "a")
    write("top/values.yaml", "replicas: 2")
    for name in ("embedded", "sub/web", "base/stray"):
        write(f"top/{name}.yaml", WEB)
    hidden = "no kustomization that was built lists top/base/stray.yaml"
    assert notes(check("top").with_status(0), "no kust") == [("port-conflict", f"{hidden} and top/sub")]
    assert notes(check("top", "top/sub").with_status(1), "no kust") == [("port-conflict", hidden)]
    assert not notes(check("top/sub"), "no kust")


def test_a_generated_name_is_judged_at_its_line():
    (error,) = check(write("hook.yaml", f"{HOOK}---\n{CLASHING_HOOK}")).with_status(1).findings()
    assert (error["check"], error["file"], error["line"]) == ("port-conflict", "hook.yaml", 22)


def test_generated_names_differ_and_stay():
    write("hooks/a.yaml", f"{HOOK}---\n{HOOK}")
    write("hooks/b.yaml", yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [yaml.safe_load(HOOK)]}))
    entry = {"name": "hooks", "manifests": [str(Path("hooks").absolute())]}
    first, second = (plan(berth_operators=[entry | {"managed": False}]).plan.unmanaged_workloads for _ in range(2))
    assert len({one.name for one in first}) == 3
    assert [one.name for one in first] == [one.name for one in second]
    assert ["it has no metadata.name" in one.cause for one in plan(berth_operators=[entry]).findings("input")] == [
        True
    ] * 3


def test_a_charts_generated_name_leads_to_its_value(renderers):
    write("hook/Chart.yaml", "apiVersion: v2\nname: hook\nversion: 1.0.0\n")
    write("hook/values.yaml", "port: 9400\n")
    write("hook/templates/job.yaml", CLASHING_HOOK.replace("9400", "{{ .Values.port }} "))
    (error,) = check("hook").with_status(1).findings()
    assert error["file"] == "hook/values.yaml"


@pytest.mark.parametrize(("built", "ending"), [((), "/a.yaml"), (("dev", "prod"), "")])
def test_alternatives_are_one_error_whose_runs_pass(renderers, built, ending):
    for stage in ("dev", "prod"):
        write(f"all/{stage}/a.yaml", f"{SETTINGS % stage}---\n{(SETTINGS % stage).replace('settings', 'more')}")
    for stage in built:
        kustomize(f"all/{stage}", resources=["a.yaml"])
    (error,) = check("all").with_status(2).findings()
    advice, *runs = error["fix"].split("\n  berth check ")
    assert advice == "Check each in a run of its own, with its cluster's options:"
    assert runs == [f"all/dev{ending}", f"all/prod{ending}"]
    for path in runs:
        check(path).with_status(0)


def test_a_file_and_a_build_that_give_one_workload_are_both_named(renderers):
    write("all/release.yaml", QUIET)
    write("all/source/web.yaml", QUIET)
    kustomize("all/source", resources=["web.yaml"])
    (error,) = check("all").with_status(2).findings()
    assert error["message"].startswith("all/release.yaml and all/source each give DaemonSet default/web")


def test_builds_that_share_an_equal_object_are_judged_together(renderers):
    for name, text in {"one": ACCOUNT, "two": f"{ACCOUNT}---\n{WEB}"}.items():
        write(f"all/{name}/a.yaml", text)
        kustomize(f"all/{name}", resources=["a.yaml"])
    assert [one["check"] for one in check("all").with_status(1).findings()] == ["port-conflict"]


def test_twins_in_one_file_are_a_slip():
    (error,) = check(write("a.yaml", f"{SETTINGS % 'a'}---\n{SETTINGS % 'b'}")).with_status(2).findings()
    assert error["fix"] == "Keep one of the two."


@pytest.mark.parametrize(
    "text",
    [
        "apiVersion: descheduler/v1alpha2\nkind: DeschedulerPolicy\nprofiles: []\n",
        "apiVersion: 1\ndatasources: []\n",
        "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nnodes: []\n",
        "apiVersion: v1\nkind: Policy\npredicates: []\n",
    ],
)
def test_a_programs_configuration_is_counted_but_never_installed(text):
    write("deploy/web.yaml", QUIET)
    write("deploy/own.yaml", text)
    counted = notes(check("deploy").with_status(0), "skipped")
    assert counted == [("input", "skipped 1 configuration file: deploy/own.yaml")]
    check("deploy/own.yaml").with_status(2)
    assert plan(berth_operators=[{"name": "web", "manifests": [str(Path("deploy").absolute())]}]).plan.failed


@pytest.mark.parametrize(
    "text",
    [
        WEB.replace("kind: DaemonSet\n", ""),
        WEB.replace("metadata: {name: web}\n", "").replace("DaemonSet", "Rollout"),
        "apiVersion: apps/v1\nkind: DaemonSet\n",
        "apiVersion: v1\nitems: []\n",
    ],
)
def test_half_a_manifest_is_no_configuration(text):
    write("deploy/account.yaml", ACCOUNT)
    write("deploy/half.yaml", text)
    check("deploy").with_status(2)


def test_a_link_to_nothing_in_a_folder_is_named():
    write("deploy/account.yaml", ACCOUNT)
    Path("deploy/test.yaml").symlink_to("../submodule/test.yaml")
    assert notes(check("deploy").with_status(0), "deploy") == [("input", "deploy/test.yaml is a link to nothing")]
    check("deploy/test.yaml").with_status(2)
