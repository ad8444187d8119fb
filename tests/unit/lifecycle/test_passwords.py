"""Passwords on command lines, and in what a failing pod prints."""

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.masking import Masker
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.wording import passwords_in
from ansible_collections.berth.openshift.plugins.plugin_utils._core.render.secrets import exposed_secrets, lift_secrets


def workload(**container):
    spec = {"template": {"spec": {"containers": [{"name": "a", **container}]}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a", "namespace": "n"}, "spec": spec}


@pytest.mark.parametrize(
    ("words", "found"),
    [
        (["--password=two words"], ["two words"]),
        (["-db.password", "hunter22", "--verbose"], ["hunter22"]),
        (["sh", "-c", "run --api-key='a b' --token=xyz; wait"], ["a b", "xyz"]),
        (["--password", "--verbose", "--token"], []),
        (["--token=/run/token", "--password=$(PASSWORD)", "--use-token=false", "--password-file=login"], []),
        (["--tls-secret=certs", "--token-ttl=15m"], []),
    ],
)
def test_passwords_on_a_command_line(words, found):
    assert passwords_in(words) == found


def test_an_argument_is_masked_wherever_a_pod_prints_it():
    mask = Masker()
    mask.learn(workload(args=["--password=hunter22"]))
    assert mask("login with hunter22 failed") == "login with ******** failed"


@pytest.mark.parametrize(
    "line",
    [
        "unknown flag: --password=hunter22",
        "started with --db-password hunter22",
        '{"user": "a", "password": "hunter22"}',
        "Authorization: Basic hunter22",
        "dial postgres://admin:hunter22@db/x",
    ],
)
def test_a_credential_that_berth_never_saw_is_masked(line):
    assert Masker()(line) == line.replace("hunter22", "********")


def test_what_only_speaks_of_a_credential_stays():
    text = 'secret "login" not found; the token has expired; --token=/run/token; listen tcp://[::]:80'
    assert Masker()(text) == text


def test_a_password_that_the_author_wrote_stays_where_it_is():
    manifest = workload(args=["--password=hunter22"])
    assert lift_secrets(manifest, (), workload(args=["--password=hunter22"])) == []
    assert manifest == workload(args=["--password=hunter22"])


def test_an_address_with_a_login_moves_to_the_secret():
    (secret,) = lift_secrets(workload(env=[{"name": "DB_ADDR", "value": "a:hunter22@db"}]), ["hunter22"])
    assert secret.data == {"DB_ADDR": b"a:hunter22@db"}


@pytest.mark.parametrize(("key", "errors"), [("checksum/login", 0), ("example.com/login", 1)])
def test_a_checksum_of_a_secret_may_be_an_annotation(key, errors):
    manifest = workload()
    manifest["metadata"]["annotations"] = {key: "0f" * 20}
    assert len(list(exposed_secrets([manifest], ["0f" * 20], "a"))) == errors
