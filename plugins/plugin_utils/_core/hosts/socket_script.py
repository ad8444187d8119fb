"""A shell script that reads a host's sockets, over SSH or in a pod, for the parser that the module uses."""

from __future__ import annotations

import re
from collections import defaultdict

from ....module_utils import _port_facts
from ....module_utils._socket_table import TABLES

# The script's arguments.
FILES = (
    *(f"/proc/net/{name}" for name in TABLES),
    _port_facts.HOSTNAME,
    _port_facts.PORT_RANGE,
    _port_facts.RESERVED_PORTS,
    _port_facts.ROUTES,
    _port_facts.V6_ADDRESSES,
)

# Every line is `name:text`, so no process can forge another file's lines through its own name.
# awk and grep make it fast on a busy node. The smallest images lack them, and the shell does their work there.
SCRIPT = r"""
exec 2>/dev/null
for tool in cat ls; do
  command -v $tool >/dev/null || { echo "$tool is not installed"; exit 1; }
done
label() { while IFS= read -r line; do case $line in ${2:-*}) printf '%s:%s\n' "$1" "$line";; esac; done; }
# BusyBox has no -q, and hides line breaks without it.
if ls -q /dev/null >/dev/null; then list="ls -lnq"; else list="ls -ln"; fi
descriptors() { LC_ALL=C $list /proc/[0-9]*/fd /dev/null 2>&1; }
cat /proc/self/status | label uid 'Uid:*'
echo "one:$(printf '\001\000' | od -An -tu2)"
ss -6tulne | label ss '*v6only:*'
if command -v awk >/dev/null && command -v grep >/dev/null; then
  for file; do cat "$file" | awk -v name="$file" '{ $1 = $1; print name ": " $0 }'; done
  descriptors | awk '
    /^\/proc\/[0-9]+\/fd:$/ { split($0, path, "/"); pid = path[3] }
    /^ls: .*Permission denied/ { denied = 1 }
    NF > 2 && $(NF - 1) == "->" && $NF ~ /^socket:\[[0-9]+\]$/ { print "fd:" pid, substr($NF, 9, length($NF) - 9) }
    END { if (denied) print "denied:" }'
  grep -aH '' /proc/[0-9]*/comm
  grep -aHE 'kubepods|[0-9a-f]{64}' /proc/[0-9]*/cgroup
  for file in $(grep -L kubepods $(grep -lE '[0-9a-f]{64}' /proc/[0-9]*/cgroup) </dev/null | grep ^/proc); do
    grep -aHE ' /(etc/hosts|dev/termination-log) ' "${file%cgroup}mountinfo"
  done
else
  for file; do cat "$file" | label "$file"; done
  descriptors | while IFS= read -r line; do
    case $line in
      /proc/*/fd:) folder=${line%/fd:} described=;;
      ls:*'Permission denied') echo denied:;;
      *' -> /'*) ;;
      *' -> socket:['*']')
        inode=${line##*\[}
        echo "fd:${folder#/proc/} ${inode%\]}"
        [ -z "$described" ] || continue
        described=1
        for file in comm cgroup; do label "$folder/$file" <"$folder/$file"; done
        label "$folder/mountinfo" '*/pods/*' <"$folder/mountinfo";;
    esac
  done
fi
echo end:
"""


def parse_output(output: str, byte_order: str = "little") -> _port_facts.HostReading:
    """Parses what the script printed. `byte_order` counts where the host has no `od`. Raises Unreadable."""
    lines: dict[str, list[str]] = defaultdict(list)
    for line in output.split("\n"):
        name, _, text = line.partition(":")
        lines[name].append(text)

    def read(path: str) -> str:
        return "".join(f"{line}\n" for line in lines.get(path, ()))

    if "uid" not in lines or "end" not in lines:
        raise _port_facts.Unreadable("a part of the output is missing")
    pids = defaultdict(list)
    for pid, inode in re.findall(r"(?m)^(\d+) (\d+)$", read("fd")):
        pids[inode].append(int(pid))
    v6only = {inode: flag == "1" for inode, flag in re.findall(r"\bino:(\d+) .*\bv6only:([01])", read("ss"))}
    entries = _port_facts.read_entries(read, {"1": "little", "256": "big"}.get(read("one").strip(), byte_order))
    # Root that saw no socket of any process has not seen the owners.
    is_root = read("uid").split()[2:3] == ["0"] and bool(pids or not entries)
    return _port_facts.HostReading(read, entries, v6only, dict(pids), is_root, "denied" in lines)
