"""Runs real programs, each in a network of its own, and compares their sockets with the catalogue.

The lab brings etcd, the control plane and HAProxy. The others run where Debian's packages are on the PATH.
"""

import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.programs import Surroundings
from ansible_collections.berth.openshift.plugins.plugin_utils._core.model.sockets import Socket
from ansible_collections.berth.openshift.plugins.plugin_utils._core.sockets.claims import claims_of

from tests.lab import software
from tests.lab.commands import SYSTEM_PATH
from tests.unit.ports.claims_support import manifest

PATH = os.pathsep.join([str(software.CURRENT.bin), os.environ["PATH"], SYSTEM_PATH])
NO_API = "--master=http://127.0.0.1:1 --leader-elect=false --authentication-skip-lookup"
HAPROXY = "defaults\n  mode tcp\nfrontend a\n  bind :9445\nfrontend b\n  bind 127.0.0.1:9444 backlog 5\n"
# Each command, with the text of the file `conf`.
COMMANDS = {
    "etcd": "",
    "etcd --listen-client-urls=http://0.0.0.0:2479 --advertise-client-urls=http://127.0.0.1:2479": "",
    f"kube-scheduler {NO_API}": "",
    f"kube-controller-manager {NO_API} --bind-address=127.0.0.1": "",
    "haproxy -db -f conf": HAPROXY,
    "prometheus-node-exporter": "",
    "prometheus-process-exporter": "",
    "prometheus-blackbox-exporter --config.file=conf": "modules: {}\n",
    "prometheus-ipmi-exporter": "",
    "prometheus-smokeping-prober 127.0.0.1": "",
    "prometheus-bird-exporter": "",
    "prometheus-haproxy-exporter": "",
    "prometheus --config.file=conf --storage.tsdb.path=data": "global: {}\n",
    "gobgpd --config-type=toml -f conf": '[global.config]\nas = 64512\nrouter-id = "192.0.2.1"\n',
    "bird -f -c conf -s control": "router id 192.0.2.1;\nprotocol bgp { local as 1; neighbor 127.0.0.2 as 1; ipv4; }\n",
    "dnsmasq -d -C conf": "no-resolv\ndhcp-range=192.0.2.9,192.0.2.20\nleasefile-ro\nenable-tftp\ntftp-root=/tmp\n",
    "unbound -d -c conf": 'server:\n  port: 5353\n  username: ""\n  chroot: ""\n  pidfile: ""\n  directory: "."\n',
    "chronyd -d -x -u root -f conf": "allow 192.0.2.0/24\npidfile pid\nbindcmdaddress /\n",
}


def claimed(words, conf):
    container = {"name": "app", "image": "app", "command": words, "volumeMounts": [{"name": "conf"}]}
    pod = manifest(container, volumes=[{"name": "conf", "configMap": {"name": "conf"}}])
    return claims_of(pod, None, Surroundings(lambda *_: {"data": {"app.conf": conf}}))


def listening(pid):
    """Each socket of the process's network: its port, its protocol, and whether it is on loopback."""
    command = ["nsenter", f"--net=/proc/{pid}/ns/net", "ss", "-Hlntu"]
    rows = [line.split() for line in subprocess.run(command, capture_output=True, text=True).stdout.splitlines()]
    parts = [(row[0].upper(), *row[4].rpartition(":")[::2]) for row in rows]
    return {(int(port), kind, Socket(0, address=host.strip("[]")).is_loopback) for kind, host, port in parts}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_program_opens_what_berth_says(lab_available, tmp_path, command):
    words = shlex.split(command)
    if words[0] in ("etcd", "kube-scheduler", "kube-controller-manager", "haproxy"):
        software.install()
    if not shutil.which(words[0], path=PATH):
        pytest.skip(f"{words[0]} is not installed")
    (tmp_path / "conf").write_text(COMMANDS[command])
    expected = {(*claim.socket[:2], claim.socket.is_loopback) for claim in claimed(words, COMMANDS[command])}
    assert expected
    script = f"ip link set lo up && touch isolated && exec {command}"
    with (tmp_path / "log").open("w") as log:
        process = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": PATH},
            stdout=log,
            stderr=log,
        )
    try:
        deadline, found = time.monotonic() + 60, set()
        while not found >= expected and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
            found = listening(process.pid) if Path(tmp_path, "isolated").exists() else set()
    finally:
        process.kill()
        process.wait()
    assert found == expected, (tmp_path / "log").read_text()[-2000:]
