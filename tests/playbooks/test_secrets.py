"""Canaries in keys, passwords and vaulted values reach no log and no file."""

import base64
import json
import re
import textwrap
from pathlib import Path

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.certificates import write_certificate
from tests.playbook import run_playbook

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


DERIVED = {
    "basic": "Basic {{ ('admin:' ~ hidden) | b64encode }}",
    "indirect": "{{ header }}",
    "upper": "{{ hidden | upper }}",
    "salted": "{{ salted }}",
    "nested": "{{ settings.login | reverse }}",
    "block": "{% set both = 'x' ~ hidden %}{{ both | b64encode }}",
    "lookup": "{{ lookup('unvault', 'password.vault') }}",
}
OPEN = {
    "sibling": "{{ settings.domain | upper }}",
    "condition": "{{ 'enabled' if hidden else 'disabled' }}",
    "computed": "{{ settings.domain | replace('.', '-') }}",
}


def test_what_templates_make_of_a_secret_is_secret_and_nothing_else_is(tmp_path):
    (tmp_path / "password").write_text("password")
    (tmp_path / "password.vault").write_text(encrypted(CANARIES["file"]))
    hidden = f"!vault |\n{textwrap.indent(encrypted(CANARIES['inline']), ' ' * 8)}"
    operators = [
        {"name": "env", "image": "a", "env": DERIVED | OPEN},
        {"name": "args", "image": "a", "args": [f"--{name}={value}" for name, value in (DERIVED | OPEN).items()]},
        {"name": "built", "image": "a", "env": "{{ others | combine({'built': ('b:' ~ hidden) | b64encode}) }}"},
        {"name": "written", "image": "a", "args": [f"--db-password={CANARIES['plain']}", "--token=/run/token"]},
    ]
    (tmp_path / "hosts.yml").write_text(f"""\
all:
  vars:
    hidden: {hidden}
    settings:
      domain: apps.example.com
      login: {hidden}
    others: {json.dumps(OPEN)}
    header: "Digest {{{{ ('user:' ~ hidden) | b64encode }}}}"
    salted: "{{{{ (hidden ~ 1000000000 | random) | hash('sha1') }}}}"
    berth_operators: {json.dumps(operators)}
""")
    arguments = "--vault-password-file", "password", "-e", "berth_platform=kubernetes", "-vvv"
    (tmp_path / "site.yml").write_text("- {hosts: localhost, gather_facts: false, roles: [berth.openshift.plan]}")
    run = run_playbook(tmp_path / "site.yml", tmp_path / "hosts.yml", tmp_path, *arguments).succeeded()
    containers = {
        obj["metadata"]["name"]: obj["spec"]["template"]["spec"]["containers"][0]
        for obj in run.objects
        if obj["kind"] == "Deployment"
    }
    clear = {"sibling": "APPS.EXAMPLE.COM", "condition": "enabled", "computed": "apps-example-com"}
    for name in ("env", "built"):
        assert {entry["name"]: entry["value"] for entry in containers[name]["env"] if "value" in entry} == clear
    assert [re.sub(r"(\$\(BERTH_VALUE_\d+\))+", "X", word) for word in containers["args"]["args"]] == [
        *("--basic=Basic X", "--indirect=Digest X", "--upper=X", "--salted=X", "--nested=X", "--block=X", "--lookup=X"),
        *(f"--{name}={value}" for name, value in clear.items()),
    ]
    assert containers["written"]["args"] == ["--db-password=$(BERTH_VALUE_1)", "--token=/run/token"]
    basic = base64.b64encode(f"admin:{CANARIES['inline']}".encode()).decode()
    assert leaks(run, [basic, *CANARIES.values()]) == []
