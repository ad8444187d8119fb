"""An `install` that changes nothing, on lab nodes with firewalls, beside a playbook that pings them three times."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tests.lab import Lab

from .inventories import write_file
from .measure import Command, Row, compare, run
from .playbooks import playbook

NODES = 4


def commands(lab: Lab, folder: Path) -> dict[str, Command]:
    """Installs two shards on every node, and gives the commands to time."""
    for name in lab.nodes:
        lab.start_firewall(name, "iptables")
    variables = {
        "openshift_hosted_router_selector": "kubernetes.io/os=linux",
        "openshift_hosted_routers": [{"name": "main"}, {"name": "side", "ports": "auto"}],
    }
    hosts = {name: lab.host_vars(name) for name in lab.nodes}
    inventory, pings = folder / "hosts.yml", folder / "ping.yml"
    write_file(inventory, json.dumps({"nodes": {"vars": variables, "hosts": hosts}}))
    tasks: list[object] = [{"ansible.builtin.ping": {}}] * 3
    write_file(pings, json.dumps([{"hosts": "nodes", "gather_facts": False, "tasks": tasks}]))

    def in_hub(command: Command) -> Command:
        extra = {"ANSIBLE_COLLECTIONS_PATH": command.environment["ANSIBLE_COLLECTIONS_PATH"], "ANSIBLE_PIPELINING": "1"}
        return replace(command, words=lab.hub_command(command.words), environment=lab.environment(extra))

    install = in_hub(playbook("berth.openshift.install", inventory))
    run(install)
    return {"install": install, "ping": in_hub(playbook(pings, inventory))}


def measure(folder: Path, rounds: int) -> Iterator[Row]:
    with Lab.start(nodes=NODES) as lab:
        costs = compare(commands(lab, folder), rounds)
    yield Row(f"install again, {NODES} hosts", costs["install"].seconds, "s", "three pings", costs["ping"].seconds, 1.5)
