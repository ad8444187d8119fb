"""Inventories in the shapes of public ones. They are reference data, kept outside this repository."""

import json
import re
import shutil

import pytest

from tests.certificates import write_certificate
from tests.playbook import ROOT

CASES = ROOT.parent / "shared/cases/inventories"
pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="the reference inventories in ../shared are absent")
USUAL = {"http": 80, "https": 443, "stats": 1936}


@pytest.fixture
def case(plan, tmp_path):
    """Plans one, with a real certificate at each path that it names."""

    made = write_certificate(tmp_path)

    def provide(field, name):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(made["keyfile" if field.endswith("keyfile") else "certfile"], path)

    def run(name):
        text = (CASES / name).read_text()
        for field, path in re.findall(r"(\w+file)\W+?/(srv/[\w./-]+)", text):
            provide(field, path)
        (tmp_path / name).write_text(text.replace("/srv/", f"{tmp_path}/srv/"))
        done = plan(tmp_path / name, env={"WORKSPACE": str(tmp_path)})
        # Only a run tells the paths that templates make.
        missing = [f for f in done.findings("certificate") if f["message"].endswith("does not exist")]
        for finding in missing:
            provide(finding["where"], re.search(r": (\S+) does not exist", finding["message"])[1])
        return plan(tmp_path / name, env={"WORKSPACE": str(tmp_path)}) if missing else done

    return run


def workload(run, name="router"):
    return next(obj for obj in run.objects if (obj["kind"], obj["metadata"]["name"]) == ("Deployment", name))["spec"]


def container(run, name="router"):
    return workload(run, name)["template"]["spec"]["containers"][0]


def env(run, variable, name="router"):
    return [entry.get("value") for entry in container(run, name)["env"] if entry["name"] == variable]


def has(run, name, **ports):
    return run.ports[name].items() >= ports.items()


def lists_namespaces(run):
    roles = [obj for obj in run.objects if obj["kind"] == "ClusterRole"]
    return roles and all(any("namespaces" in rule["resources"] for rule in role["rules"]) for role in roles)


def uses_its_certificate(run):
    return {secret["source"] for secret in run.plan["secrets"] if secret["name"].endswith("-certs")} == {"given"}


def says(run, check, severity, words):
    return any(words in f["message"] + f["fix"] for f in run.findings(check, severity))


CLEAN = {
    "two-shards-one-node.ini": lambda run: [
        has(run, "first", **USUAL),
        has(run, "second", http=8080, https=6443, stats=1939),
        len({ports[name] for ports in run.ports.values() for name in ("sni", "no-sni")}) == 4,
        env(run, "ROUTER_SERVICE_HTTP_PORT", "second") == ["8080"],
    ],
    "ports-list-update.ini": lambda run: [
        env(run, "ROUTER_LISTEN_ADDR", "second") == ["0.0.0.0:1940"],
        [port["containerPort"] for port in container(run, "second")["ports"] if port["name"] == "router-stats"]
        == [1940],
        container(run, "second")["readinessProbe"]["httpGet"]["port"] == 1940,
        "1935" not in json.dumps(workload(run, "second")),
    ],
    "sni-ports-env-lookup.ini": lambda run: [
        workload(run)["replicas"] == 2,
        run.ports["side"] == {"http": 7080, "https": 7443, "stats": 1937, "sni": 10445, "no-sni": 10442},
    ],
    "split-nodes-python-literal.ini": lambda run: [has(run, "inner", **USUAL), has(run, "outer", **USUAL)],
    "namespace-shards-node-groups.ini": lambda run: [lists_namespaces(run), not run.findings("port-conflict")],
    "other-namespace.ini": lambda run: [
        {obj["metadata"].get("namespace") for obj in run.objects} == {None, "ingress-team"},
        run.objects[0]["metadata"]["annotations"]["openshift.io/node-selector"] == "",
        "securitycontextconstraints" in json.dumps(run.objects),
        lists_namespaces(run),
    ],
    "all-in-one.ini": lambda run: [
        workload(run)["replicas"] == 1,
        workload(run)["strategy"]["rollingUpdate"]["maxSurge"] == 0,
    ],
    "proxy-protocol-upsert.yml": lambda run: [env(run, "ROUTER_USE_PROXY_PROTOCOL") == ["true"]],
    "put-whole-dict.yml": lambda run: [
        workload(run)["strategy"]
        == {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "50%", "maxUnavailable": "50%"}},
        says(run, "edit", "info", "intervalSeconds"),
        container(run)["resources"]["limits"]["memory"] == "2G",
    ],
    "update-on-scalar.yml": lambda run: [
        {80, 443, 5000} <= set(run.ports["router"].values()),
        [container(run)["resources"][part]["memory"] for part in ("limits", "requests")] == ["2G", "1G"],
        env(run, "EXTENDED_VALIDATION") == ["false"],
    ],
    "whole-variable-jinja.ini": lambda run: [says(run, "input", "warning", "openshift_hosted_router_replicas")],
    "quoted-list.ini": lambda run: [has(run, "router", **USUAL), workload(run)["replicas"] == 1],
    "extended-validation.ini": lambda run: [
        env(run, "EXTENDED_VALIDATION") == ["true"],
        {type(value) for value in workload(run)["template"]["spec"]["nodeSelector"].values()} == {str},
    ],
    "empty-replicas.ini": lambda run: [workload(run)["replicas"] == 2],
    "manage-router-false.ini": lambda run: [run.objects == []],
    "force-subdomain.ini": lambda run: [says(run, "input", "warning", "ROUTER_OVERRIDE_HOSTNAME")],
    "certificates-plural.yml": lambda run: [uses_its_certificate(run), says(run, "input", "warning", "certificates")],
    **dict.fromkeys(
        (
            "cert-jinja-paths.yml",
            "cert-no-create.ini",
            "cert-to-json.ini",
            "cert-trailing-comment.ini",
            "cert-without-ca.ini",
        ),
        lambda run: [uses_its_certificate(run)],
    ),
}
REFUSED = {
    "selector-matches-nothing.yml": lambda run: [says(run, "placement", "error", "region=infra")],
    "variable-under-nodes.ini": lambda run: [
        says(run, "input", None, "OSEv3:vars"),
        run.findings("placement", "error"),
    ],
    "wrapped-lines.ini": lambda run: [says(run, "input", "error", "one line"), run.plan["workloads"] == []],
    "yaml-scalar-traps.yml": lambda run: [says(run, "input", "error", '"2222:22"')],
}


@pytest.mark.parametrize("name", [*CLEAN, *REFUSED])
def test_outcome(case, name):
    run = case(name)
    holds = CLEAN[name](run.succeeded()) if name in CLEAN else REFUSED[name](run.failed())
    assert all(holds), holds


def test_every_inventory_has_an_outcome():
    assert {path.name for path in CASES.iterdir()} - {"README.md"} == {*CLEAN, *REFUSED}
