from pathlib import Path

import pytest

from tests.certificates import write_certificate
from tests.unit.planning.support import plan


def judged(certificate, **keys):
    result = plan(
        [{"name": "a", "certificate": certificate, **keys}], openshift_master_default_subdomain="apps.example.com"
    )
    return [(f.severity, f.where.rpartition(".")[2], f.cause) for f in result.findings("certificate")]


def test_a_good_certificate_is_used(tmp_path):
    certificate = write_certificate(tmp_path)
    assert judged(certificate) == []
    secret = plan([{"name": "a", "certificate": certificate}]).plan.bundles[0].secrets[0]
    assert secret.data["tls.key"] == Path(certificate["keyfile"]).read_bytes()


@pytest.mark.parametrize(
    ("made", "keys", "severity", "word"),
    [
        ({"days": (-9, -1)}, {}, "error", "expired"),
        ({"days": (2, 90)}, {}, "error", "not valid before"),
        ({"days": (-9, 5)}, {}, "warning", "expires"),
        ({"host": "*.example.com"}, {}, "warning", "does not cover"),
        ({}, {"domain": "edge.example.com"}, "error", "does not cover"),
        ({"passphrase": b"open sesame"}, {}, "error", "passphrase"),
    ],
)
def test_faults_of_a_certificate(tmp_path, made, keys, severity, word):
    ((found, _, cause),) = judged(write_certificate(tmp_path, **made), **keys)
    assert found == severity
    assert word in cause


def test_a_foreign_key_swapped_files_and_a_missing_file(tmp_path):
    one, other = write_certificate(tmp_path, "one"), write_certificate(tmp_path, "other")
    assert "does not match" in judged(one | {"keyfile": other["keyfile"]})[0][2]
    assert judged({"certfile": one["keyfile"], "keyfile": one["certfile"]})[0][:2] == ("error", "certfile")
    assert judged(one | {"cafile": str(tmp_path / "gone")})[0][:2] == ("error", "cafile")


def test_line_ends_and_notes_in_a_pem_file_change_nothing(tmp_path):
    certificate = write_certificate(tmp_path)
    clean = plan([{"name": "a", "certificate": certificate}]).plan.objects
    for path in map(Path, certificate.values()):
        path.write_bytes(b"\xef\xbb\xbfBag Attributes\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert plan([{"name": "a", "certificate": certificate}]).clean().plan.objects == clean


def test_a_new_certificate_changes_its_own_shard_only(tmp_path):
    shards = [{"name": name, "ports": "auto", "certificate": write_certificate(tmp_path, name)} for name in "ab"]
    before = plan(shards)
    write_certificate(tmp_path, "b")
    after = plan(shards)
    assert [before.workload(name).manifest == after.workload(name).manifest for name in "ab"] == [True, False]
