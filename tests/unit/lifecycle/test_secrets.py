from dataclasses import replace

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.diff import diff_of
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.secrets import secret_for, secret_version
from ansible_collections.berth.openshift.plugins.plugin_utils._core.lifecycle.stamps import applied_digest, stamped
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.existing import Existing
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.plan import Bundle, SecretSpec

CERTIFICATE = SecretSpec("ns", "a", "certificate", ("tls.crt", "tls.key"), hosts=("*.apps.example.com",))
PASSWORD = SecretSpec("ns", "a", "password", ("username", "password"), data={"username": b"admin"})
GIVEN = SecretSpec("ns", "a", "given", ("tls.crt", "tls.key"), data={"tls.crt": b"one", "tls.key": b"two"})


def made(spec, live=None):
    return secret_for(spec, Bundle("router/ns/a", "", ()), Existing({"Secret": [live] if live else []}))


@pytest.mark.parametrize("spec", [CERTIFICATE, PASSWORD, GIVEN])
def test_made_once(spec):
    first = made(spec)
    assert made(spec, first) == first


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (CERTIFICATE, replace(CERTIFICATE, hosts=("*.other.example.com",))),
        (GIVEN, CERTIFICATE),
        (GIVEN, replace(GIVEN, data={**GIVEN.data, "tls.key": b"three"})),
    ],
)
def test_made_again(before, after):
    first = made(before)
    second = made(after, first)
    assert second["data"]["tls.key"] != first["data"]["tls.key"]
    assert secret_version(second) != secret_version(first)


def test_new_user_name_keeps_the_password():
    first = made(PASSWORD)
    assert made(replace(PASSWORD, data={"username": b"ops"}), first)["data"]["password"] == first["data"]["password"]


def test_no_mark_is_derived_from_a_value():
    first = made(PASSWORD)
    other = {**first, "data": {**first["data"], "password": "b3RoZXI="}}
    assert applied_digest(stamped(first, "id")) == applied_digest(stamped(other, "id"))
    assert secret_version(first) == secret_version(other)


@pytest.mark.parametrize(
    "container",
    [
        {"env": [{"name": "STATS_PASSWORD", "value": "hunter2"}]},
        {"env": [{"name": "DATABASE", "value": "postgres://me:hunter2@db"}]},
        {"args": ["--token=hunter2"]},
        {"args": ["--password", "hunter2"]},
        {"livenessProbe": {"httpGet": {"httpHeaders": [{"name": "Authorization", "value": "hunter2"}]}}},
    ],
)
def test_diff_masks(container):
    diff = diff_of(None, {"kind": "Pod", "spec": {"containers": [{"name": "c", **container}]}})
    assert "********" in diff
    assert "hunter2" not in diff
