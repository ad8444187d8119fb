"""Past a limit the refusal is clear, and needs little memory and processor time."""

import subprocess

import pytest

from tests.playbook import ENVIRONMENT, Run, command, write_inventory

LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 12)
)
EDIT = {"action": "put", "key": "spec.replicas", "value": 1}
CASES = {
    "aliases": (LAUGHS, {"berth_snapshot": "file.yaml"}),
    "nesting": ("[" * 100_000, {"berth_operators": [{"name": "a", "manifests": "file.yaml"}]}),
    "workloads": ("", {"openshift_hosted_routers": str([{"name": f"s{n}"} for n in range(5001)])}),
    "edits": ("", {"openshift_hosted_router_edits": str([EDIT] * 1001)}),
    "size": (None, {"berth_operators": [{"name": "a", "manifests": "file.yaml"}]}),
}


@pytest.mark.parametrize("name", CASES)
def test_refusal(tmp_path, name):
    text, variables = CASES[name]
    with (tmp_path / "file.yaml").open("w") as file:
        file.truncate(2**32) if text is None else file.write(text)
    capped = ["sh", "-c", 'ulimit -v 1000000 && ulimit -t 30 && exec "$@" 2>&1 </dev/null', "sh"]
    argv = [*capped, *command("plan", write_inventory(tmp_path, variables))]
    done = subprocess.run(argv, cwd=tmp_path, env=ENVIRONMENT | {"LC_ALL": "C.UTF-8"}, capture_output=True, text=True)
    (finding,) = Run(done.returncode, done.stdout, tmp_path / "berth-out").failed().findings("input", "error")
    assert "limit" in finding["message"]
