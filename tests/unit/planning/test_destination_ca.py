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
