"""Times host_port_facts over SSH on a lab node, beside ping and listen_ports_facts."""

import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any
from xml.etree import ElementTree

from tests.lab import Lab, wait_for

from .measure import Row
from .playbooks import with_peers

SOCKETS = 50_000

TASKS: dict[str, dict[str, Any]] = {
    "ping": {"ansible.builtin.ping": {}},
    "listen_ports_facts": {"community.general.listen_ports_facts": {}},
    "compact": {"berth.openshift.host_port_facts": {"compact": True}},
    "full": {"berth.openshift.host_port_facts": {}},
}

# Both ends of each connection are on the node. Each process stays under the usual limit of 1,024 open files.
CROWD = """
import os, signal, socket, sys
for number in range(int(sys.argv[1]) // 1000):
    done, tell = os.pipe()
    if not os.fork():
        server = socket.create_server((f"127.0.1.{number + 1}", 7000))
        kept = [(socket.create_connection(server.getsockname()), server.accept()) for _ in range(500)]
        os.write(tell, b".")
        signal.pause()
    os.close(tell)
    assert os.read(done, 1)
    os.close(done)
open("/run/crowded", "w").close()
signal.pause()
"""


def measure(_: Path, rounds: int) -> Iterator[Row]:
    with Lab.start(nodes=1) as lab:
        ordinary = _time_tasks(lab, rounds)
        with lab.background("n1", ["/usr/bin/python3", "-c", CROWD, str(SOCKETS)]):
            wait_for(lambda: lab.on_node("n1", "test -e /run/crowded", check=False).returncode == 0, "the sockets")
            crowded = _time_tasks(lab, rounds)
    comparisons = (
        ("ordinary host", ordinary, "ping", 1.3),
        ("ordinary host", ordinary, "listen_ports_facts", 1.0),
        (f"{SOCKETS:,} sockets", crowded, "ping", None),
        (f"{SOCKETS:,} sockets", crowded, "listen_ports_facts", 1.0),
    )
    for host, seconds, baseline, goal in comparisons:
        for form in ("compact", "full"):
            yield Row(f"host_port_facts ({form}), {host}", seconds[form], "s", baseline, seconds[baseline], goal)


def _time_tasks(lab: Lab, rounds: int) -> dict[str, float]:
    """The median for each task, without Ansible's start-up. Tasks take turns, and a first round warms the caches."""
    seconds = defaultdict(list)
    # Facts that stay on the host's record would slow every later task.
    forget = {"ansible.builtin.meta": "clear_facts"}
    tasks = [
        step
        for turn in range(rounds + 1)
        for name in TASKS
        for step in ({"name": f"{name}/{turn}/", **TASKS[name]}, forget)
    ]
    with tempfile.TemporaryDirectory() as folder:
        playbook = Path(folder, "probe.yml")
        playbook.write_text(json.dumps([{"name": "probe", "hosts": "n1", "gather_facts": False, "tasks": tasks}]))
        env = {
            "ANSIBLE_COLLECTIONS_PATH": with_peers(),
            "ANSIBLE_PIPELINING": "1",
            "ANSIBLE_CALLBACKS_ENABLED": "ansible.builtin.junit",
            "JUNIT_OUTPUT_DIR": folder,
        }
        lab.run([sys.executable, "-m", "ansible", "playbook", "-i", lab.inventory, playbook], env=env)
        for case in ElementTree.parse(next(Path(folder).glob("*.xml"))).iter("testcase"):
            name, *turn = case.attrib["name"].partition("probe: ")[2].split("/")
            if name in TASKS and turn[0] != "0":
                seconds[name].append(float(case.attrib["time"]))
    return {name: median(times) for name, times in seconds.items()}
