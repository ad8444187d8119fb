"""The systemd units that add berth's ports to whatever else is reserved.

A sysctl file would replace the whole list, and TuneD lets any such file override its profile. The timer puts the ports
back after `sysctl --system` or `tuned-adm profile` has replaced the list.
"""

from typing import List, Tuple

from ._machine import Machine

RECORD = "/etc/sysctl.d/zz-berth-reserved-ports.conf"
RUNTIME = "/proc/sys/net/ipv4/ip_local_reserved_ports"
UNITS = "/etc/systemd/system"
SERVICE, TIMER = "berth-reserved-ports.service", "berth-reserved-ports.timer"
SCRIPT = "/etc/berth/reserve-ports"

_FILES = {
    SCRIPT: f"""\
# Written by berth. Adds the ports in {RECORD} to the kernel's reserved ports.
ours=$(sed -n 's/^# owner [^ ]*: //p' {RECORD})
[ -n "$ours" ] || exit 0
# A record from before systemd ran here sets the key itself, over the other files.
if grep -q '^net' {RECORD}; then
  theirs=$(sed -n 's|^[ \\t-]*net[./]ipv4[./]ip_local_reserved_ports[ \\t]*=[ \\t]*\\([0-9,-]*\\).*|\\1|p' \\
    /etc/sysctl.conf /etc/sysctl.d/*.conf /run/sysctl.d/*.conf /usr/lib/sysctl.d/*.conf 2>/dev/null)
fi
list=$(echo $(cat {RUNTIME}) $ours ${{theirs-}} | tr ' ' ,)
echo "$list" >{RUNTIME}
""",
    f"{UNITS}/{SERVICE}": f"""\
# Written by berth.
[Unit]
Description=Keep outgoing connections from taking the ports of host-network pods
After=systemd-sysctl.service tuned.service
Before=kubelet.service

[Service]
Type=oneshot
ExecStart=/usr/bin/flock /etc /bin/sh {SCRIPT}
LogLevelMax=notice
""",
    f"{UNITS}/{TIMER}": """\
# Written by berth.
[Unit]
Description=Reserve the ports of host-network pods again

[Timer]
OnActiveSec=1min
OnUnitActiveSec=1min
""",
}
_LINKS = (f"multi-user.target.wants/{SERVICE}", f"tuned.service.wants/{SERVICE}", f"timers.target.wants/{TIMER}")

_STATE = f"""
[ ! -d /run/systemd/system ] || echo runs
[ ! -d {UNITS} ] || echo installed
for file in {" ".join(_FILES)}; do [ ! -e $file ] && [ ! -e $file.berth-new ] || echo present; done
for link; do [ ! -L "{UNITS}/$link" ] || echo "$link"; done
"""
_LINK = f'cd {UNITS}; for link; do mkdir -p "${{link%/*}}" && ln -sf "{UNITS}/${{link##*/}}" "$link" || exit; done'
_UNLINK = f'cd {UNITS}; for link; do rm -f "$link" || exit; done; rmdir tuned.service.wants /etc/berth 2>&-; true'


class Units:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        state = machine.script("look for systemd", _STATE, *_LINKS).split()
        self.systemd_runs, self._installed = "runs" in state, "installed" in state
        self._present = "present" in state
        self._links = [link for link in _LINKS if link in state]

    def converge(self, wanted: bool, check: bool) -> List[Tuple[str, str, str]]:
        """Installs or removes the units. Returns each file's name with its text before and after."""
        if not (self._installed and (wanted or self._present or self._links)):
            return []
        machine, links = self._machine, list(_LINKS) if wanted else []
        files = [(path, machine.read(path) or "", text if wanted else "") for path, text in _FILES.items()]
        states = [*files, (UNITS, _lines(self._links), _lines(links))]
        if check or (wanted and all(before == after for _, before, after in states)):
            return states
        # systemd loads a new unit when it is first named. A reload would take devices away from running containers.
        if wanted:
            for path, before, after in files:
                if before != after:
                    machine.write(path, after)
            machine.script("enable berth's units", _LINK, *_LINKS)
        if self.systemd_runs:
            machine.attempt(["systemctl", "--no-block", "start" if wanted else "stop", TIMER])
        if not wanted:
            for path in _FILES:
                machine.remove(path)
            machine.script("disable berth's units", _UNLINK, *_LINKS)
        return states


def _lines(texts: List[str]) -> str:
    return "".join(text + "\n" for text in texts)
