"""The systemd units that add berth's ports to whatever else is reserved.

A sysctl file would replace the whole list, and TuneD lets any such file override its profile. The timer puts the ports
back after `sysctl --system` or `tuned-adm profile` has replaced the list. Where systemd does not run, the sysctl file
has to set the list, and cron or OpenRC runs the same script to put back what the other files reserve.
"""

from typing import Dict, List, Tuple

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
# A record from a time without systemd sets the key itself, over the other files.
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
_RUN = f"/bin/sh {SCRIPT}"
_CRON, _OPENRC = "/etc/cron.d/berth-reserved-ports", "/etc/local.d/berth-reserved-ports.start"
_HOOKS = {
    _CRON: f"# Written by berth.\n@reboot root flock /etc {_RUN}\n* * * * * root flock /etc {_RUN}\n",
    _OPENRC: f"#!/bin/sh\n# Written by berth.\nexec {_RUN}\n",
}
_LINKS = (f"multi-user.target.wants/{SERVICE}", f"tuned.service.wants/{SERVICE}", f"timers.target.wants/{TIMER}")

_STATE = f"""
[ ! -d /run/systemd/system ] || echo runs
[ ! -d {UNITS} ] || echo installed
for file in {" ".join(_HOOKS)}; do [ ! -d "${{file%/*}}" ] || echo "fits:$file"; done
for file in {" ".join([*_FILES, *_HOOKS])}; do [ ! -e $file ] && [ ! -e $file.berth-new ] || echo "has:$file"; done
[ ! -e {_OPENRC} ] || [ -x {_OPENRC} ] || echo inert
for link; do [ ! -L "{UNITS}/$link" ] || echo "$link"; done
"""
_LINK = f'cd {UNITS}; for link; do mkdir -p "${{link%/*}}" && ln -sf "{UNITS}/${{link##*/}}" "$link" || exit; done'
_UNLINK = f'for link; do rm -f "{UNITS}/$link" || exit; done; rmdir {UNITS}/tuned.service.wants /etc/berth 2>&-; true'


class Units:
    """What runs berth's script on one node."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        state = machine.script("look for systemd", _STATE, *_LINKS).split()
        self.systemd_runs, self._installed = "runs" in state, "installed" in state
        self._hooks = [path for path in _HOOKS if f"fits:{path}" in state and not self.systemd_runs]
        self._present = [path for path in (*_FILES, *_HOOKS) if f"has:{path}" in state]
        self._links = [link for link in _LINKS if link in state]
        self._is_inert = "inert" in state

    @property
    def can_run_at_boot(self) -> bool:
        return self.systemd_runs or bool(self._hooks)

    def converge(self, wanted: bool, check: bool) -> List[Tuple[str, str, str]]:
        """Installs or removes the units. Returns each file's name with its text before and after."""
        machine, texts = self._machine, self._texts() if wanted else {}
        links = list(_LINKS) if wanted and self._installed else []
        paths = dict.fromkeys([*texts, *self._present])
        files = [(path, machine.read(path) or "", texts.get(path, "")) for path in paths]
        states = [*files, (UNITS, _lines(self._links), _lines(links))]
        if check:
            return states
        for path, before, after in files:
            if after and before != after:
                machine.write(path, after)
        if _OPENRC in texts and (self._is_inert or _differs(files)):
            machine.run(["chmod", "755", _OPENRC])
        # systemd loads a new unit when it is first named. A reload would take devices away from running containers.
        if links and _differs(states):
            machine.script("enable berth's units", _LINK, *_LINKS)
        if self.systemd_runs and _differs(states):
            machine.attempt(["systemctl", "--no-block", "start" if wanted else "stop", TIMER])
        for path in reversed([path for path in paths if path not in texts]):
            machine.remove(path)
        if not wanted and (paths or self._links):
            machine.script("disable berth's units", _UNLINK, *_LINKS)
        return states

    def _texts(self) -> Dict[str, str]:
        hooks = {path: _HOOKS[path] for path in self._hooks}
        return {**_FILES, **hooks} if self._installed else {SCRIPT: _FILES[SCRIPT], **hooks} if hooks else {}


def _differs(states: List[Tuple[str, str, str]]) -> bool:
    return any(before != after for _, before, after in states)


def _lines(texts: List[str]) -> str:
    return "".join(text + "\n" for text in texts)
