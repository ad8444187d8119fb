"""Input in which a conflict could pass unseen. A running DaemonSet holds 9400."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from tests.command import berth
from tests.unit.planning.support import plan

WEB = """\
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web:1
          ports:
            - containerPort: 8080
              hostPort: 9400
"""
ACCOUNT = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def check(*words, snapshot="cluster.yaml"):
    return berth("check", *words, "--snapshot", snapshot, "--format", "json")


@pytest.mark.parametrize("name", [".k8s/web.yaml", ".web.yaml", "linked/web.yaml"])
def test_hidden_and_linked_manifests_are_judged_but_not_installed(name):
    write("deploy/account.yaml", ACCOUNT)
    write("deploy/.github/ci.yml", "a: {{ b }\n")
    Path("elsewhere").mkdir()
    for link, target in (("deploy/linked", "../elsewhere"), ("elsewhere/loop", "."), ("deploy/up", "..")):
        Path(link).symlink_to(target)
    write(f"deploy/{name}", WEB)
    (error,) = check("deploy").with_status(1).findings()
    assert (error["check"], error["file"]) == ("port-conflict", f"deploy/{name}")
    entry = {"name": "web", "manifests": [str(Path("deploy").absolute())]}
    installed = plan(berth_operators=[entry])
    assert not installed.plan.workloads
    assert [one.cause.endswith(f"deploy/{name}") for one in installed.findings("input")] == [True]
    assert plan(berth_operators=[entry | {"managed": False}]).plan.unmanaged_workloads


def test_the_folders_of_tools_are_not_read():
    for name, text in {"a.yaml": ACCOUNT, ".git/w.yaml": WEB, ".env/pyvenv.cfg": "", ".env/lib/w.yaml": WEB}.items():
        write(f"deploy/{name}", text)
    check("deploy").with_status(0)


def test_a_snapshots_linked_folder_is_read():
    write("saved/account.yaml", ACCOUNT)
    write("real/cluster.yaml", Path("cluster.yaml").read_text())
    Path("saved/linked").symlink_to("../real")
    Path("real/loop").symlink_to(".")
    assert [one["check"] for one in check(write("web.yaml", WEB), snapshot="saved").findings()] == ["port-conflict"]


@pytest.mark.parametrize(
    ("old", "new", "line", "fix"),
    [
        ("containers:", "container:", 9, "Rename container to containers."),
        ("template:", "templates:", 6, "Rename templates to template."),
        ("hostPort", "hostport", 14, "Rename hostport to hostPort."),
        ("hostPort", "host_port", 14, "Rename host_port to hostPort."),
        ("    hostPort", "hostPort", 14, "Move it into a container's `ports` list."),
        ("    hostPort: 9400", "hostNetwork: true", 14, "Move it into the pod's spec, beside `containers`."),
        ("  ports:", "  securityContext:\n           ports:", 13, "Move it out of `securityContext`, to stand beside"),
        ("9400", "99999", 14, "Write a number from 1 to 65535."),
        (WEB[WEB.index("spec:") :], "", 1, "List its containers under spec.template.spec.containers."),
    ],
)
def test_a_slip_that_hides_a_port_is_an_error_at_its_line(old, new, line, fix):
    (error,) = check(write("web.yaml", WEB.replace(old, new))).with_status(2).findings()
    assert (error["file"], error["line"], error["fix"][: len(fix)]) == ("web.yaml", line, fix)


def test_another_slip_warns_and_a_newer_field_passes():
    text = WEB.replace("9400", "9000\n      nodeselector: {a: b}\n      fieldOfTomorrow: 1")
    found = check(write("web.yaml", text)).with_status(0).findings("warning")
    assert [one["fix"] for one in found if one["check"] == "input"] == ["Rename nodeselector to nodeSelector."]


def template(port, parameter):
    web = yaml.safe_load(WEB.replace("9400", port).replace("{name: web}", "{name: '${NAME}'}"))
    parameters = [{"name": "NAME", "required": True}, {"name": "PORT", **parameter}]
    whole = {"apiVersion": "template.openshift.io/v1", "kind": "Template", "metadata": {"name": "t"}}
    return write("t.yaml", yaml.safe_dump(whole | {"objects": [web], "parameters": parameters}))


@pytest.mark.parametrize(("port", "value"), [("9400", "1"), ("${PORT}", "9400"), ("${{PORT}}", "9400")])
def test_a_templates_objects_are_judged(port, value):
    (error,) = check(template(port, {"value": value})).with_status(1).findings()
    assert error["check"] == "port-conflict"
    lines = Path("t.yaml").read_text().splitlines()
    lines[error["line"] - 1] = lines[error["line"] - 1].replace("9400", "9000")
    check(write("t.yaml", "\n".join(lines))).with_status(0)


def test_a_port_that_a_template_leaves_open_is_named():
    (warning,) = check(template("${{PORT}}", {"required": True})).findings("warning")
    assert "Template default/t asks for the host's network or ports" in warning["message"]


def test_the_fix_for_a_custom_resource_has_its_ports():
    resource = {"apiVersion": "example.com/v1", "kind": "Proxy", "metadata": {"name": "p"}, "spec": {"hostPort": 7000}}
    (warning,) = check(write("p.json", json.dumps(resource))).findings("warning")
    assert "- 7000\n" in warning["fix"]
    assert "PORT" not in warning["fix"]


@pytest.mark.parametrize("command", ["snapshot", "discover"])
def test_output_replaces_only_what_the_command_wrote(command):
    words = command, "--snapshot", "cluster.yaml", "--output"
    assert "web.yaml exists" in berth(*words, write("web.yaml", WEB)).with_status(2).err
    assert Path("web.yaml").read_text() == WEB
    berth(*words, write("own", "")).with_status(0)
    berth(*words, "own").with_status(0)
    if command == "snapshot":
        berth(*words, shutil.copy("cluster.yaml", "reformatted.yaml")).with_status(0)
    else:
        berth(*words, write("own", Path("own").read_text() + "    berth_wait: false\n")).with_status(2)


def test_an_assumed_platform_is_named_and_system_pods_settle_it():
    def scc_fixes(*words):
        found = berth("check", write("web.yaml", WEB), "-n", "apps", *words, "-o", "json").findings()
        return ["--platform kubernetes" in one["fix"] for one in found if one["check"] == "scc"]

    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "kube-proxy-a", "namespace": "kube-system"}}
    assert scc_fixes() == [True]
    assert scc_fixes("--platform", "openshift") == [False]
    assert scc_fixes("--snapshot", write("pods.json", json.dumps(pod))) == []


@pytest.mark.parametrize(("text", "is_hinted"), [("a: [", False), ("a: b\n{{- if .Values.c }}\n", True)])
def test_helm_is_named_only_for_a_template(text, is_hinted):
    assert ("helm template" in check(write("bad.yaml", text)).with_status(2).out) == is_hinted
    assert "helm template" not in check("agent", "--vars", "bad.yaml").with_status(2).out


def test_the_registries_of_several_files_add_up():
    files = [write(f"{port}.yml", f"berth_reserved_ports: [{{port: {port}, owner: backup}}]") for port in (7000, 7001)]
    for port in (7000, 7001):
        found = check(write("web.yaml", WEB.replace("9400", str(port))), "-e", files[0], "-e", files[1]).findings()
        assert [one["check"] for one in found] == ["port-reserved"]


def test_an_archives_skipped_files_are_counted_in_one_line():
    write("bundle/cluster.yaml", Path("cluster.yaml").read_text())
    write("bundle/notes.txt", "none")
    lines = berth("audit", "--snapshot", shutil.make_archive("bundle", "zip", "bundle")).out.splitlines()
    assert sum("skipped 1 file of" in line for line in lines) == 1


def test_a_dump_in_the_internal_form_is_one_error():
    for name in ("nodes", "default/pods"):
        write(f"dump/{name}.json", '{"selfLink": "/api/v1", "Items": []}')
    (error,) = berth("audit", "--snapshot", "dump", "-o", "json").with_status(2).findings()
    assert "the internal form of an old kubectl" in error["message"]


def test_a_node_port_that_is_taken_has_its_line_and_a_free_number():
    def service(name, port):
        spec = {"type": "NodePort", "ports": [{"port": 80, "nodePort": port}]}
        whole = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "namespace": "a"}, "spec": spec}
        return write(f"{name}.yaml", yaml.safe_dump(whole))

    (error,) = check(service("new", 30000), "-s", service("old", 30000)).findings()
    assert (error["file"], error["line"]) == ("new.yaml", 8)
    assert error["fix"] == "Change the nodePort 30000 of Service a/new to the free port 30001."
    check(service("new", 30001), "-s", "old.yaml").with_status(0)


def test_a_command_for_an_object_with_no_namespace_has_the_default_one():
    web = WEB.replace("DaemonSet", "Deployment").replace("9400", "9000").replace("\nspec:", "\nspec:\n  replicas: 2")
    found = berth("audit", "-s", "cluster.yaml", "-s", write("web.yaml", web), "-o", "json").findings()
    assert ["kubectl -n default patch" in one["fix"] for one in found if one["check"] == "rollout"] == [True]


@pytest.mark.parametrize(("is_probed", "checks"), [(True, []), (False, ["port-mismatch"])])
def test_a_probed_health_port_may_be_called_metrics(is_probed, checks):
    proxy = {"name": "kube-proxy", "image": "kube-proxy:1", "ports": [{"name": "metrics", "containerPort": 10256}]}
    proxy |= {"livenessProbe": {"httpGet": {"port": 10256, "host": "localhost"}}} if is_probed else {}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "kube-proxy", "namespace": "kube-system"}}
    write("pod.json", json.dumps(pod | {"spec": {"hostNetwork": True, "containers": [proxy]}}))
    assert [one["check"] for one in berth("audit", "-s", "pod.json", "-o", "json").findings()] == checks
