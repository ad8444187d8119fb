"""Runs berth's playbooks as a user does."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
ENVIRONMENT = {
    "ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections"),
    "ANSIBLE_NOCOLOR": "1",
    "ANSIBLE_PIPELINING": "1",
    "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
}


@dataclass
class Run:
    status: int
    output: str
    out: Path  # the output folder

    @property
    def plan(self):
        return json.loads((self.out / "plan.json").read_text())

    @property
    def ports(self):
        """Workload name -> port name -> number."""
        return {w["name"]: {port["name"]: port["port"] for port in w["ports"]} for w in self.plan["workloads"]}

    @property
    def objects(self):
        return [obj for path in sorted(self.out.glob("manifests/*")) for obj in yaml.safe_load_all(path.read_text())]

    def findings(self, check=None, severity=None):
        found = self.plan["findings"]
        return [f for f in found if check in (None, f["check"]) and severity in (None, f["severity"])]

    def succeeded(self):
        assert self.status == 0, self.output
        return self

    def failed(self):
        assert self.status != 0, self.output
        assert "Traceback" not in self.output, self.output
        return self


def write_inventory(folder, variables, hosts=None, name="hosts.yml"):
    """`hosts` maps each node to its variables. Only the tests of settling wait for it."""
    variables = {"berth_settle": 0, **variables}
    path = Path(folder, name)
    path.write_text(yaml.safe_dump({"OSEv3": {"vars": variables, "children": {"nodes": {"hosts": hosts or {}}}}}))
    return path


def examples_of(module):
    """The tasks that ansible-doc shows, as YAML."""
    return re.search(r'EXAMPLES = r"""(.*?)"""', (ROOT / f"plugins/modules/{module}.py").read_text(), re.S)[1]


def command(playbook, inventory, *arguments):
    name = f"berth.openshift.{playbook}" if isinstance(playbook, str) else playbook
    return [
        str(part) for part in (BIN / "ansible-playbook", *(("-i", inventory) if inventory else ()), name, *arguments)
    ]


def run_playbook(playbook, inventory, folder, *arguments, lab=None, env=None):
    """`playbook` is the name of one of berth's, or a Path. Without a lab, no cluster is configured."""
    argv, extra = command(playbook, inventory, *arguments), ENVIRONMENT | (env or {})
    if lab:
        argv, environment = lab.hub_command(argv), lab.environment(extra)
    else:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("K8S_AUTH_")}
        environment = inherited | {"KUBECONFIG": str(Path(folder, "no-kubeconfig"))} | extra
    done = subprocess.run(
        argv,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    return Run(done.returncode, done.stdout, Path(folder, "berth-out"))
