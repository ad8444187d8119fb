"""A real firewall in one node's namespaces. Each lets in SSH and the kubelet's port, and rejects the rest."""

from pathlib import Path
from typing import Literal

from .commands import LabError, wait_for
from .namespaces import Namespaces

Firewall = Literal["firewalld", "iptables"]

_ZONE = '<zone><service name="ssh"/><port port="10250" protocol="tcp"/></zone>\n'
# Shaped like RHEL's stock rules: one that is appended lands behind the REJECT and opens nothing.
_RULES = """\
*filter
-A INPUT -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
-A INPUT -p {icmp} -j ACCEPT
-A INPUT -i lo -j ACCEPT
-A INPUT -p tcp --dport 22 -j ACCEPT
-A INPUT -p tcp --dport 10250 -j ACCEPT
-A INPUT -j REJECT
COMMIT
"""
_NO_RULES = "*filter\n:INPUT ACCEPT\n:FORWARD ACCEPT\n:OUTPUT ACCEPT\nCOMMIT\n"
_PID_FILE = "/run/lab/firewalld.pid"


def start(node: Namespaces, kind: Firewall, log: Path) -> None:
    if kind not in ("firewalld", "iptables"):
        raise LabError(f"{kind!r} is neither firewalld nor iptables")
    stop(node)
    if kind == "iptables":
        node.run(["iptables-restore"], stdin=_RULES.format(icmp="icmp"))
        node.run(["ip6tables-restore"], stdin=_RULES.format(icmp="ipv6-icmp"))
        return
    node.run("[ -S /run/dbus/system_bus_socket ] || { mkdir -p /run/dbus && dbus-daemon --system --fork; }")
    # Starting afresh drops the machine's own zones and those of an earlier test.
    node.run("rm -rf /etc/firewalld/zones && mkdir /etc/firewalld/zones")
    node.run("cat >/etc/firewalld/zones/public.xml", stdin=_ZONE)
    pid = node.start_daemon(["firewalld", "--nofork", "--nopid"], log)
    node.run(f"echo {pid} >{_PID_FILE}")
    wait_for(lambda: node.run(["firewall-cmd", "--state"], check=False).returncode == 0, f"firewalld (see {log})")


def stop(node: Namespaces) -> None:
    if pid := node.run(f"cat {_PID_FILE} && rm {_PID_FILE}", check=False).stdout:
        # On SIGTERM it removes its rules.
        node.stop_daemon(int(pid), "TERM")
    for restore in ("iptables-restore", "ip6tables-restore"):
        node.run([restore], stdin=_NO_RULES)
