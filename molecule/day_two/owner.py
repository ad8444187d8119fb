"""The owner of a running cluster, who edits the inventory and runs the playbooks. It runs in the hub."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import yaml
from stream import load_balancer, stream

from tests.lab import Lab
from tests.playbook import ENVIRONMENT, command, run_playbook, write_inventory


class Owner:
    def __init__(self, folder):
        self.lab, self.folder, self.out = Lab.attach(os.environ["BERTH_LAB"]), folder, folder / "berth-out"
        self.variables = yaml.safe_load(Path(__file__).with_name("inventory.yml").read_text())["all"]["vars"]
        self.shards = {shard["name"]: shard for shard in self.variables["openshift_hosted_routers"]}

    def inventory(self, hosts=False, **variables):
        """Reading the hosts takes seconds, and only a change of ports or nodes needs them."""
        variables = {**self.variables, "openshift_hosted_routers": list(self.shards.values()), **variables}
        nodes = {name: self.lab.host_vars(name) for name in self.lab.nodes}
        return write_inventory(self.folder, variables | {"berth_check_hosts": hosts}, nodes)

    def run(self, playbook="install", *arguments, **variables):
        return run_playbook(playbook, self.inventory(**variables), self.folder, *arguments, lab=self.lab)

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

    @contextmanager
    def changing(self, title, restarts=(), ports=None, pauses=()):
        """Only the shards in `restarts` get new pods, and only those in `pauses` may stop serving."""
        plan = json.loads((self.out / "plan.json").read_text())
        served = [shard for shard in plan["workloads"] if shard["name"] in self.shards]
        before = {s["name"]: port["port"] for s in served for port in s["ports"] if port["name"] == "http"}
        pods = {name: self.pods(name) for name in before}
        with load_balancer(self.out / "haproxy.cfg", before), stream(self.lab.nodes, before, ports or {}) as counts:
            yield
        for name, count in counts.items():
            direct = f"{count['unserved']} of {count['sent']} unserved"
            print(f"{title}, {name}: {direct}, {count['lost']} of {count['sent_balanced']} lost", flush=True)
        for name, count in counts.items():
            assert count["sent"] > 0
            assert name in pauses or count["unserved"] == 0, (name, count)
            assert name in restarts or count["lost"] == 0, (name, count)
            assert (self.pods(name) != pods[name]) == (name in restarts), name
