"""Reads a host's sockets with a shell, for the parser that the module uses."""

from __future__ import annotations

import re
from collections import defaultdict

from ...module_utils import _port_facts
from ...module_utils._machine import Machine
from ...module_utils._socket_table import TABLES

_FILES = (
    *(f"/proc/net/{name}" for name in TABLES),
    _port_facts.HOSTNAME,
    _port_facts.PORT_RANGE,
    _port_facts.RESERVED_PORTS,
    _port_facts.ROUTES,
    _port_facts.V6_ADDRESSES,
)

# Every line is `name:text`, so no process can forge another file's lines through its own name.
_SCRIPT = r"""
exec 2>/dev/null
for tool in cat grep awk ls od id; do
  command -v $tool >/dev/null || { echo "$tool is not installed"; exit 1; }
done
echo "uid:$(id -u)"
echo "one:$(printf '\001\000' | od -An -tu2)"
for file; do cat "$file" | awk -v name="$file" '{ $1 = $1; print name ": " $0 }'; done
ss -6tulne | grep -a v6only: | awk '{ print "ss:" $0 }'
ls -lnq /proc/[0-9]*/fd /dev/null 2>&1 | awk '
  /^\/proc\/[0-9]+\/fd:$/ { split($0, path, "/"); pid = path[3] }
  /^ls: .*Permission denied/ { denied = 1 }
  NF > 2 && $(NF - 1) == "->" && $NF ~ /^socket:\[[0-9]+\]$/ { print "fd:" pid, substr($NF, 9, length($NF) - 9) }
  END { if (denied) print "denied:" }'
grep -aH '' /proc/[0-9]*/comm
grep -aHE 'kubepods|[0-9a-f]{64}' /proc/[0-9]*/cgroup
for file in $(grep -L kubepods $(grep -lE '[0-9a-f]{64}' /proc/[0-9]*/cgroup) </dev/null | grep ^/proc); do
  grep -aHE ' /(etc/hosts|dev/termination-log) ' "${file%cgroup}mountinfo"
done
true
"""


def read_sockets(machine: Machine) -> _port_facts.HostReading:
    lines: dict[str, list[str]] = defaultdict(list)
    for line in machine.script("read the host's sockets", _SCRIPT, *_FILES).split("\n"):
        name, _, text = line.partition(":")
        lines[name].append(text)

    def read(path: str) -> str:
        return "".join(f"{line}\n" for line in lines.get(path, ()))

    pids = defaultdict(list)
    for line in lines["fd"]:
        pid, inode = line.split()
        pids[inode].append(int(pid))
    v6only = {inode: flag == "1" for inode, flag in re.findall(r"\bino:(\d+) .*\bv6only:([01])", read("ss"))}
    entries = _port_facts.read_entries(read, "little" if read("one").strip() == "1" else "big")
    return _port_facts.HostReading(read, entries, v6only, dict(pids), read("uid").strip() == "0", "denied" in lines)
