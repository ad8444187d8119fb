"""Canaries in keys, passwords and vaulted values reach no log and no file."""

import base64
import textwrap
from pathlib import Path

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.certificates import write_certificate

CANARIES = {name: f"canary-{name}-7f3a" for name in ("inline", "file", "plain", "brought", "argument", "environment")}


def encrypted(text):
    return VaultLib().encrypt(text, VaultSecret(b"password")).decode()


def write_secret_inventory(folder, extra_shard_keys=""):
    """Its path, and every text that must stay secret."""
    certificate = write_certificate(folder)
    key = Path(certificate["keyfile"]).read_text()
    Path(certificate["keyfile"]).write_text(encrypted(key))
    (folder / "password").write_text("password")
    (folder / "group_vars").mkdir()
    (folder / "group_vars/all.yml").write_text(
        encrypted(f"vault_upstream: {CANARIES['file']}\nvault_flag: {CANARIES['argument']}\n")
    )
    (folder / "secret.yaml").write_text(
        f"{{apiVersion: v1, kind: Secret, metadata: {{name: pull}}, stringData: {{a: {CANARIES['brought']}}}}}"
    )
    (folder / "hosts.yml").write_text(f"""\
all:
  vars:
    api_token: "{{{{ lookup('env', 'API_TOKEN') }}}}"
    openshift_hosted_routers:
      - name: main
        selector: kubernetes.io/os=linux
        certificate: {{certfile: router.crt, keyfile: router.key}}
        stats_password: {CANARIES["plain"]}
        {extra_shard_keys}
        env:
          UPSTREAM: "https://user:{{{{ vault_upstream }}}}@example.com"
          HEADER: "Bearer {{{{ api_token }}}}"
          COOKIE: !vault |
{textwrap.indent(encrypted(CANARIES["inline"]), " " * 12)}
    berth_operators:
      - {{name: pull, manifests: secret.yaml}}
      - {{name: agent, image: agent, args: ["--key={{{{ vault_flag }}}}"]}}
""")
    texts = [*CANARIES.values(), key.splitlines()[2]]
    return folder / "hosts.yml", [*texts, *(base64.b64encode(text.encode()).decode()[:20] for text in texts)]


def leaks(run, secrets):
    written = "".join(path.read_text() for path in run.out.rglob("*") if path.is_file())
    return [secret for secret in secrets if secret in run.output + written]


@pytest.mark.parametrize("fault", ["", 'replicas: "{{ vault_upstream }}"', 'replicas: "{{ vault_flag ~ missing }}"'])
def test_at_the_highest_verbosity_and_on_failure(plan, tmp_path, fault):
    inventory, secrets = write_secret_inventory(tmp_path, fault)
    arguments = "-vvvv", "--diff", "--vault-password-file", "password"
    run = plan(inventory, *arguments, env={"API_TOKEN": CANARIES["environment"]})
    assert bool(run.findings(severity="error")) == bool(fault), run.output
    assert leaks(run, secrets) == []
    assert fault or {"main-certs", "main-env", "main-stats", "pull", "agent-env"} == {
        s["name"] for s in run.plan["secrets"]
    }


def test_a_vaulted_value_without_its_password_is_a_finding(plan, tmp_path):
    value = textwrap.indent(encrypted("4.16"), " " * 6)
    (tmp_path / "hosts.yml").write_text(f"all:\n  vars:\n    openshift_release: !vault |\n{value}")
    (finding,) = plan(tmp_path / "hosts.yml").failed().findings("input", "error")
    assert finding["where"] == "openshift_release"
    assert "vault" in finding["fix"]
