"""The owner of a running cluster, who edits the inventory and runs the playbooks. It runs in the hub."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import yaml
from stream import load_balancer, stream

from tests.lab import Lab
from tests.lab.software import system_program
from tests.playbook import ENVIRONMENT, ROOT, command, run_playbook, write_inventory


class Owner:
    def __init__(self, folder):
        self.lab, self.folder, self.out = Lab.attach(os.environ["BERTH_LAB"]), folder, folder / "berth-out"
        self.variables = yaml.safe_load(Path(__file__).with_name("inventory.yml").read_text())["all"]["vars"]
        self.deployed, self.reload = folder / "haproxy.cfg", ""
        self.shards = {shard["name"]: shard for shard in self.variables["openshift_hosted_routers"]}

    def inventory(self, hosts=False, **variables):
        """Reading the hosts takes seconds, and only a change of ports or nodes needs them."""
        variables = {**self.variables, "openshift_hosted_routers": list(self.shards.values()), **variables}
        nodes = {name: self.lab.host_vars(name) for name in self.lab.nodes}
        return write_inventory(self.folder, variables | {"berth_check_hosts": hosts}, nodes)

    def run(self, playbook="install", *arguments, **variables):
        return run_playbook(playbook, self.inventory(**variables), self.folder, *arguments, lab=self.lab)

    def run_with_the_load_balancer(self):
        """The manual's three steps. HAProxy runs here in the hub."""
        host = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "haproxy_config": str(self.deployed),
            "haproxy_reload": self.reload,
        }
        balancers = self.folder / "lb.yml"
        balancers.write_text(yaml.safe_dump({"lb": {"hosts": {"balancer": host}}}))
        path = {"PATH": f"{ENVIRONMENT['PATH']}:{Path(system_program('haproxy')).parent}"}
        playbook, inventory = ROOT / "examples/load-balancer/change.yml", self.inventory(hosts=True)
        return run_playbook(playbook, inventory, self.folder, "-i", balancers, lab=self.lab, env=path)

    def start(self, inventory):
        """An install that the caller reads while it runs."""
        return subprocess.Popen(
            command("install", inventory),
            cwd=self.folder,
            env=self.lab.environment(ENVIRONMENT),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def pods(self, shard):
        pods = self.lab.get("pods", "-A", f"--selector=router={shard}")["items"]
        return {pod["metadata"]["uid"] for pod in pods if "deletionTimestamp" not in pod["metadata"]}

    def firewall(self):
        return self.lab.on_node("n1", "iptables-save").stdout

    def frontends(self):
        """Each shard's HTTP port on the load balancer, in the last run's configuration."""
        found = re.findall(
            r"frontend \w+_(\w+)_http\n(?:.*#.*\n)? +bind :(\d+)", (self.out / "haproxy.cfg").read_text()
        )
        return {name: int(port) for name, port in found}

    @contextmanager
    def changing(self, title, restarts=(), ports=None, lossy=False):
        """Only the shards in `restarts` get new pods, and only a `lossy` change may lose their requests."""
        plan = json.loads((self.out / "plan.json").read_text())
        served = [shard for shard in plan["workloads"] if shard["name"] in self.shards]
        before = {s["name"]: port["port"] for s in served for port in s["ports"] if port["name"] == "http"}
        pods = {name: self.pods(name) for name in before}
        shutil.copy(self.out / "haproxy.cfg", self.deployed)
        frontends = {name: port for name, port in self.frontends().items() if name in before}
        with (
            load_balancer(self.deployed, frontends) as self.reload,
            stream(self.lab.nodes, frontends, before, ports or {}) as counts,
        ):
            yield
        assert frontends.items() <= self.frontends().items()
        for name, count in counts.items():
            direct = f"{count['unserved']} of {count['sent']} unserved"
            print(f"{title}, {name}: {direct}, {count['lost']} of {count['sent_balanced']} lost", flush=True)
        for name, count in counts.items():
            assert count["sent"] > 0
            assert count["unserved"] == 0, (name, count)
            assert (lossy and name in restarts) or count["lost"] == 0, (name, count)
            assert (self.pods(name) != pods[name]) == (name in restarts), name
