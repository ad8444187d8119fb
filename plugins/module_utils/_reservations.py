"""Keeps ports out of the kernel's choice of source ports, now and after a reboot.

The comments of one sysctl file record whose each port is, and a systemd unit adds those ports at boot. The setting is
one list that the last file replaces whole, so only without systemd does the file set it, repeating what others set.
What they add later is put back by cron or OpenRC.
"""

import re
from typing import Any, Dict, Iterable, List, Mapping, NamedTuple, Optional, Set, Tuple

from ._machine import HostError, Machine, Mode, checked_owner
from ._port_ranges import format_ports, parse_ports, parse_range
from ._reservation_units import RECORD, RUNTIME, Units

ARGUMENTS = {
    "owner": {"type": "str", "required": True},
    "ports": {"type": "list", "elements": "str", "required": True},
    "prune": {"type": "bool", "default": True},
}

FILE = RECORD
MAIN_FILE = "/etc/sysctl.conf"
KEY = "net.ipv4.ip_local_reserved_ports"
_RUNTIME_RANGE = "/proc/sys/net/ipv4/ip_local_port_range"

# A file hides those of the same name in later folders: sysctl.d(5). TuneD's profiles follow, with their parents.
_SETTINGS = r"""
seen=/
for file in /etc/sysctl.d/*.conf /run/sysctl.d/*.conf /usr/local/lib/sysctl.d/*.conf /usr/lib/sysctl.d/*.conf \
    /lib/sysctl.d/*.conf; do
  case $seen in *"/${file##*/}/"*) continue;; esac
  seen=$seen${file##*/}/
  [ ! -f "$file" ] || [ "$file" -ef "$1" ] || [ "$file" -ef "$2" ] || grep -aH ip_local_ "$file"
done
profile() {
  case $read in *"/$1/"*) return;; esac
  read=$read$1/
  for file in /etc/tuned/profiles/"$1"/tuned.conf /etc/tuned/"$1"/tuned.conf /usr/lib/tuned/profiles/"$1"/tuned.conf \
      /usr/lib/tuned/"$1"/tuned.conf; do
    [ -f "$file" ] || continue
    grep -aH ip_local_ "$file" | tr -d "\"'"
    for parent in $(sed -n 's/^include *= *//p' "$file" | tr ',;' '  '); do profile "${parent#-}"; done
    return
  done
}
read=/
for name in $(cat /etc/tuned/active_profile /etc/tuned/post_loaded_profile 2>/dev/null); do profile "$name"; done
true
"""
_SETTING = r"[ \t]*-?net[./]ipv4[./]ip_local_(reserved_ports|port_range)[ \t]*=([^#;\n]*)"
_BLOCK_TITLE = f"# berth: repeats {FILE}, because `sysctl --system` reads this file last\n"
_BLOCK = re.compile(re.escape(_BLOCK_TITLE) + "(?:" + re.escape(KEY) + r" = .*\n?)?")


class ReservedPorts(NamedTuple):
    owners: Dict[str, Set[int]]
    found: Set[int]  # reserved in the running kernel before any owner asked, so never released

    @property
    def ports(self) -> Set[int]:
        return {port for ports in self.owners.values() for port in ports}

    def with_ports(self, owner: str, ports: Set[int], runtime: Set[int]) -> "ReservedPorts":
        """Returns the record with these as the owner's ports."""
        owners = {name: held for name, held in {**self.owners, owner: ports}.items() if held}
        found = self.found | (ports - self.ports) & runtime
        return ReservedPorts(owners, found & ReservedPorts(owners, found).ports)


class Configured(NamedTuple):
    """What other people's sysctl files and TuneD's profiles set."""

    reserved: Dict[str, Set[int]]  # by file
    ranges: List[Tuple[int, int]]


def reserve(machine: Machine, arguments: Mapping[str, Any], mode: Mode) -> Dict[str, Any]:
    """Makes the owner's reserved ports those that are asked for, and returns the module's result."""
    owner = checked_owner(arguments["owner"])
    asked = _asked(arguments["ports"])
    low, high, *reserved = machine.run(["cat", _RUNTIME_RANGE, RUNTIME]).split()
    runtime = parse_ports("".join(reserved))
    text, main_text = machine.read(FILE) or "", machine.read(MAIN_FILE) or ""
    main_without = _BLOCK.sub("", main_text)
    configured = _configured(machine, main_without)
    theirs = {port for ports in configured.reserved.values() for port in ports}

    record = _parse(text)
    had = record.owners.get(owner, set())
    ranges = [(int(low), int(high)), *configured.ranges]
    wanted = {port for port in asked if any(first <= port <= last for first, last in ranges)}
    during = record.with_ports(owner, had | wanted, runtime)
    after = during.with_ports(owner, wanted, runtime) if arguments["prune"] else during
    released = during.ports - after.ports - during.found - theirs
    new_runtime = (runtime | after.owners.get(owner, set())) - released
    units = Units(machine)
    repeated = None if units.systemd_runs else theirs
    new_text, new_main = _render(after, repeated), main_without
    if after.owners and not units.systemd_runs and MAIN_FILE in configured.reserved:
        line_end = "" if main_without.endswith("\n") else "\n"
        new_main = main_without + line_end + _BLOCK_TITLE + _setting(after.ports | theirs)

    # The units come first and go last, so that no reboot in between loses a port.
    unit_states = units.converge(True, mode.check) if after.owners else []
    if not mode.check:
        # A port is on record for as long as it may be reserved, so the next run can finish one that was killed.
        interim = _render(during, repeated) if during != record else text
        if interim != text:
            machine.write(FILE, interim)
        if new_runtime != runtime:
            machine.script(f"set {KEY}", 'echo "$1" >"$2"', format_ports(new_runtime), RUNTIME)
        if new_main != main_text:
            machine.write(MAIN_FILE, new_main)
        if not new_text:
            machine.remove(FILE)
        elif new_text != interim:
            machine.write(FILE, new_text)
    if not after.owners:
        unit_states = units.converge(False, mode.check)
    states = (
        (KEY, format_ports(runtime) + "\n", format_ports(new_runtime) + "\n"),
        (FILE, text, new_text),
        (MAIN_FILE, main_text, new_main),
        *unit_states,
    )
    diff = [
        {"before_header": name, "after_header": name, "before": old, "after": new}
        for name, old, new in states
        if old != new
    ]
    return {
        "changed": bool(diff),
        "reserved": sorted(after.owners.get(owner, ())),
        "released": sorted(released),
        "warnings": _at_boot(configured, units) if after.owners and not units.systemd_runs else [],
        **({"diff": diff} if mode.diff else {}),
    }


def _asked(texts: Iterable[str]) -> Set[int]:
    try:
        return {port for first, last in map(parse_range, texts) for port in range(first, last + 1)}
    except ValueError as error:
        raise HostError(f"ports: {error}") from None


def _configured(machine: Machine, main_text: str) -> Configured:
    lines = machine.script("read the sysctl files", _SETTINGS, FILE, MAIN_FILE).splitlines()
    lines.extend(f"{MAIN_FILE}:{line}" for line in main_text.splitlines())
    configured = Configured({}, [])
    for path, name, value in re.findall(r"(?m)^(/[^\n]*?\.conf):" + _SETTING, "\n".join(lines)):
        try:
            if name == "reserved_ports":
                configured.reserved[path] = parse_ports(value)
            else:
                configured.ranges.append(parse_range("-".join(value.split())))
        except ValueError:  # the kernel refuses it too
            continue
    return configured


def _at_boot(configured: Configured, units: Units) -> List[str]:
    """Warns of the reservations that a boot without systemd would lose."""
    alone = (
        f"nothing here can merge reservations at boot, so {FILE} would replace any that you add to another file; "
        "install cron, and run again"
    )
    return [alone] * (not units.can_run_at_boot) + [
        f"{path} sorts after {FILE} and will replace berth's reservations at boot; give it an earlier name"
        for path in sorted(configured.reserved)
        if "/sysctl.d/" in path and path.rpartition("/")[2] > FILE.rpartition("/")[2]
    ]


def _parse(text: str) -> ReservedPorts:
    try:
        owners = {name: parse_ports(ports) for name, ports in re.findall(r"(?m)^# owner (\S+): (.*)$", text)}
        return ReservedPorts(owners, parse_ports(",".join(re.findall(r"(?m)^# reserved before: (.*)$", text))))
    except ValueError as error:
        raise HostError(f"{FILE}: {error}; correct that line or remove the file") from None


def _render(record: ReservedPorts, theirs: Optional[Set[int]]) -> str:
    """Returns the text of the sysctl file. It sets the key only when it is given the ports of others to repeat."""
    if not record.owners:
        return ""
    lines = ["# Written by berth, which reads these comments. Reserve ports of your own in another file.\n"]
    lines.extend(f"# owner {name}: {format_ports(ports)}\n" for name, ports in sorted(record.owners.items()))
    if record.found:
        lines.append(f"# reserved before: {format_ports(record.found)}\n")
    return "".join(lines) + ("" if theirs is None else _setting(record.ports | theirs))


def _setting(ports: Set[int]) -> str:
    return f"{KEY} = {format_ports(ports)}\n"
