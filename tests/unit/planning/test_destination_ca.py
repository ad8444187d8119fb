"""Which shards verify their re-encrypt backends."""

import json

import pytest
import yaml
from ansible_collections.berth.openshift.plugins.plugin_utils._core.inventory.wanted import Given
from ansible_collections.berth.openshift.plugins.plugin_utils._core.site.site import Site
from ansible_collections.berth.openshift.plugins.plugin_utils._runs.workspace import Workspace

from tests.lab import self_signed
from tests.unit.planning.support import Outcome, plan

VARIABLE = "DEFAULT_DESTINATION_CA_PATH"
SERVICE_CA = "/var/run/secrets/kubernetes.io/serviceaccount/service-ca.crt"


@pytest.mark.parametrize(
    ("keys", "variables", "path"),
    [
        ({}, {}, SERVICE_CA),
        ({}, {"openshift_release": "4.5"}, SERVICE_CA),
        ({}, {"openshift_release": "3.11"}, None),
        ({}, {"berth_platform": "kubernetes"}, None),
        ({"destination_ca": "none"}, {}, None),
        ({"env": {VARIABLE: "/own"}}, {}, "/own"),
    ],
)
def test_a_new_shard(keys, variables, path):
    outcome = plan([{"name": "a", **keys}], **variables)
    assert (outcome.env("a").get(VARIABLE), outcome.findings("certificate", "warning")) == (path, [])


def test_a_shard_that_runs_stays_as_it_is_until_the_fix_is_pasted():
    def after(first, **keys):
        running = json.loads(json.dumps(plan([{"name": "a", **first}]).object("Deployment")))
        return plan([{"name": "a", **keys}], berth_snapshot=[running])

    assert after({}).env("a")[VARIABLE] == SERVICE_CA
    old = after({"destination_ca": "none"})
    (warning,) = old.findings("certificate", "warning")
    assert VARIABLE not in old.env("a")
    mended = after({"destination_ca": "none"}, **yaml.safe_load(warning.fix.partition("\n")[2]))
    assert (mended.env("a")[VARIABLE], mended.findings("certificate", "warning")) == (SERVICE_CA, [])


def test_so_does_one_that_is_known_only_from_its_last_manifest(tmp_path):
    def planned(*shards):
        variables = {"openshift_hosted_routers": list(shards), "berth_output_dir": str(tmp_path)}
        workspace = Workspace(Given(variables), [], False)
        made = workspace.plan(Site(workspace.wanted))
        workspace.save(made)
        return Outcome(made).clean()

    planned({"name": "old", "destination_ca": "none"})
    for _ in range(2):
        both = planned({"name": "old"}, {"name": "new", "ports": "auto"})
        assert (VARIABLE in both.env("old"), VARIABLE in both.env("new")) == (False, True)


@pytest.mark.parametrize("written", [{}, {"stats_port": 1936, "sni_port": 10444, "no_sni_port": 10443}])
def test_the_lock_alone_keeps_each_choice(tmp_path, written):
    lock = tmp_path / "ports.lock.yml"
    ports = {} if written else {"default/old": {"no-sni": 10443, "sni": 10444, "stats": 1936}}
    lock.write_text(yaml.safe_dump({"format": 1, "ports": ports}))
    shards = [{"name": "old", **written}, {"name": "new", "ports": "auto"}]
    for run in range(3):
        variables = {"berth_output_dir": str(tmp_path / f"out{run}"), "berth_port_lock": str(lock)}
        workspace = Workspace(Given(variables | {"openshift_hosted_routers": shards}), [], False)
        made = workspace.plan(Site(workspace.wanted))
        workspace.save(made)
        both = Outcome(made).clean()
        assert (VARIABLE in both.env("old"), VARIABLE in both.env("new")) == (False, True)


def test_a_ca_of_the_users_is_mounted_without_any_key_beside_it(tmp_path):
    certificate, key = self_signed("backends")
    (tmp_path / "ca.pem").write_text(key + certificate)
    outcome = plan([{"name": "a", "destination_ca": str(tmp_path / "ca.pem")}], berth_platform="kubernetes").clean()
    (secret,) = (spec for spec in outcome.plan.bundles[0].secrets if spec.name == "a-destination-ca")
    mount = outcome.container("a")["volumeMounts"][-1]
    assert secret.data == {"ca.crt": certificate.encode()}
    assert outcome.env("a")[VARIABLE] == f"{mount['mountPath']}/ca.crt"
    assert outcome.workload("a").pod["volumes"][-1] == {"name": mount["name"], "secret": {"secretName": secret.name}}


@pytest.mark.parametrize(("value", "cause"), [("service", "only OpenShift"), ("/no/such.pem", "/no/such.pem")])
def test_a_ca_that_is_not_there(value, cause):
    (error,) = plan([{"name": "a", "destination_ca": value}], berth_platform="kubernetes").findings(severity="error")
    assert cause in error.cause
