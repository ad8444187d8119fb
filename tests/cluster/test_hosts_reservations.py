"""host_port_reservations on a node's real kernel setting and sysctl files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pytest
from ansible_collections.berth.openshift.plugins.module_utils._machine import Machine, Mode
from ansible_collections.berth.openshift.plugins.module_utils._reservation_units import SERVICE, TIMER, UNITS
from ansible_collections.berth.openshift.plugins.module_utils._reservations import FILE, KEY, reserve

from tests.cluster.hosts_support import NO_PYTHON, Killed, dying_machines, machine, run_module
from tests.lab import Lab


@pytest.fixture(autouse=True)
def clean_node(lab: Lab) -> Iterator[None]:
    lab.on_node("n1", f"touch /etc/sysctl.conf; cp /etc/sysctl.conf /run/sysctl.kept; rm -f {FILE}")
    lab.on_node("n1", f"mkdir -p {UNITS}")
    set_running(lab, "")
    yield
    lab.on_node(
        "n1", "rm -rf /run/systemd/system /etc/tuned; rm -rf /etc/berth; find /etc/systemd -name 'berth-*' -delete"
    )
    lab.on_node("n1", "rm -rf /etc/local.d /etc/cron.d/berth-*; mkdir -p /etc/cron.d")
    lab.on_node("n1", f"cp /run/sysctl.kept /etc/sysctl.conf; rm -f {FILE} /etc/sysctl.d/*-site.conf")
    set_running(lab, "")


def set_running(lab: Lab, ports: str) -> None:
    lab.on_node("n1", f"echo {ports} >/proc/sys/net/ipv4/ip_local_reserved_ports")


def running(lab: Lab) -> str:
    return lab.on_node("n1", ["sysctl", "-n", KEY]).stdout.strip()


def after_reboot(lab: Lab) -> str:
    set_running(lab, "")
    # In the order of `sysctl --system`. That would set machine-wide keys too, so sysctl gets this one key alone.
    lines = lab.on_node("n1", "cat /etc/sysctl.d/*.conf /etc/sysctl.conf").stdout.splitlines()
    own = [line for line in lines if line.partition("=")[0].strip().replace("/", ".") == KEY]
    lab.on_node("n1", ["sysctl", "-p", "-"], stdin="".join(f"{line}\n" for line in own))
    return running(lab)


def run_unit(lab: Lab) -> str:
    """The lab's nodes run no systemd, so this does what it would with an enabled unit."""
    unit = lab.on_node("n1", ["cat", f"{UNITS}/multi-user.target.wants/{SERVICE}"]).stdout
    lab.on_node("n1", re.findall(r"(?m)^ExecStart=(.*)", unit)[0].split())
    return running(lab)


def traces(lab: Lab) -> str:
    return lab.on_node("n1", "ls -A /etc/sysctl.d; find /etc -path '*berth*'; cat /etc/sysctl.conf").stdout + running(
        lab
    )


def want(node: Machine, *ports: int, owner: str = "a", prune: bool = True) -> dict[str, Any]:
    return reserve(node, {"owner": owner, "ports": list(map(str, ports)), "prune": prune}, Mode())


@pytest.mark.parametrize("variables", [{}, NO_PYTHON], ids=["python", "shell"])
def test_over_ssh(lab: Lab, variables: dict[str, str]) -> None:
    arguments, before = {"owner": "a", "ports": [80, 49500, "49510-49511"]}, traces(lab)
    checked = run_module(lab, "host_port_reservations", arguments, {"n1": variables}, "--check", "--diff")["n1"]
    assert checked["status"] == "CHANGED"
    assert f"+{KEY} = 49500,49510-49511" in checked["output"]
    assert traces(lab) == before
    done = run_module(lab, "host_port_reservations", arguments, {"n1": variables})["n1"]
    assert (done["status"], done["reserved"]) == ("CHANGED", [49500, 49510, 49511])
    assert running(lab) == after_reboot(lab) == "49500,49510-49511"
    assert not want(machine(lab), 49500, 49510, 49511)["changed"]


@pytest.mark.parametrize("file", ["/etc/sysctl.d/99-site.conf", "/etc/sysctl.conf"])
def test_keeps_what_others_reserved(lab: Lab, file: str) -> None:
    lab.on_node("n1", f"echo 'net/ipv4/ip_local_reserved_ports=40000,41000' >>{file}")
    set_running(lab, "40000,41000,42000,43000")
    node, before = machine(lab), traces(lab)
    want(node, 41000, 42000, 49500)
    assert running(lab) == "40000,41000,42000,43000,49500"
    assert not want(node, 41000, 42000, 49500)["changed"]
    assert want(node)["released"] == [49500]
    assert traces(lab) == before
    want(node, 49500)
    assert after_reboot(lab) == "40000,41000,49500"


def test_owners_share_ports_and_only_adding_releases_none(lab: Lab) -> None:
    node, before = machine(lab), traces(lab)
    want(node, 49500, 49502)
    want(node, 49500, 49504, owner="b")
    want(node, 49506, prune=False)
    assert running(lab) == "49500,49502,49504,49506"
    want(node)
    assert running(lab) == after_reboot(lab) == "49500,49504"
    want(node, owner="b")
    assert traces(lab) == before


def test_counts_the_range_of_the_next_boot_and_warns_of_a_later_file(lab: Lab) -> None:
    settings = f"net.ipv4.ip_local_port_range = 1024\t65000\n{KEY} = 2000\n"
    lab.on_node("n1", "cat >/etc/sysctl.d/zzz-site.conf", stdin=settings)
    result = want(machine(lab), 80, 9090)
    assert result["reserved"] == [9090]
    assert [warning.split()[0] for warning in result["warnings"]] == ["/etc/sysctl.d/zzz-site.conf"]


def test_a_killed_run_leaves_nothing_that_uninstall_misses(lab: Lab) -> None:
    node, before = machine(lab), traces(lab)
    for dying in dying_machines(lab, r"berth-new|echo \"\$1\" >"):
        want(node, 49500)
        finished = None
        with suppress(Killed):
            finished = want(dying, 49600)
        want(node)
        assert traces(lab) == before
        if finished:
            break


@pytest.mark.parametrize("systemd", [True, False], ids=["under systemd", "before systemd runs"])
@pytest.mark.parametrize("file", ["/etc/sysctl.d/99-site.conf", "/etc/sysctl.d/zzz-site.conf", "/etc/sysctl.conf"])
def test_what_others_reserve_later_survives_a_reboot_beside_ours(lab: Lab, file: str, systemd: bool) -> None:
    lab.on_node("n1", "mkdir -p /run/systemd/system" if systemd else "true")
    want(machine(lab), 49500)
    want(machine(lab), 49600, owner="b")
    lab.on_node("n1", f"echo '{KEY} = 40000-40001' >>{file}")
    after_reboot(lab)
    assert run_unit(lab) == "40000-40001,49500,49600"


@pytest.mark.parametrize(
    ("folder", "boot"),
    [
        ("/etc/cron.d", "sed -n 's/^@reboot root //p' /etc/cron.d/berth-reserved-ports | sh"),
        ("/etc/local.d", "/etc/local.d/berth-reserved-ports.start"),
    ],
    ids=["cron", "OpenRC"],
)
def test_without_systemd_what_others_reserve_later_survives_too(lab: Lab, folder: str, boot: str) -> None:
    lab.on_node("n1", f"rm -rf /etc/cron.d {UNITS}")
    node, before = machine(lab), traces(lab)
    assert "install cron" in want(node, 49500)["warnings"][0]
    lab.on_node("n1", ["mkdir", folder])
    assert want(node, 49500)["warnings"] == []
    assert not want(node, 49500)["changed"]
    lab.on_node("n1", f"echo '{KEY} = 40000' >/etc/sysctl.d/99-site.conf")
    assert after_reboot(lab) == "49500"
    lab.on_node("n1", boot)
    assert running(lab) == "40000,49500"
    lab.on_node("n1", "rm /etc/sysctl.d/99-site.conf")
    want(node)
    set_running(lab, "")
    assert traces(lab) == before


def test_under_systemd_no_file_overrides_tuned_and_an_earlier_one_stops_doing_so(lab: Lab) -> None:
    lab.on_node("n1", f"echo '{KEY} = 40000' >>/etc/sysctl.conf")
    node, before = machine(lab), traces(lab)
    want(node, 49500)
    lab.on_node("n1", "mkdir -p /run/systemd/system")
    assert want(node, 49500)["changed"]
    assert not want(node, 49500)["changed"]
    # TuneD applies its profile, then every sysctl file that sets the key.
    assert after_reboot(lab) == "40000"
    set_running(lab, "41000")
    assert run_unit(lab) == "41000,49500"
    lab.on_node("n1", ["cat", f"{UNITS}/tuned.service.wants/{SERVICE}", f"{UNITS}/timers.target.wants/{TIMER}"])
    assert want(node)["released"] == [49500]
    set_running(lab, "")
    assert traces(lab) == before


def test_a_port_that_a_tuned_profile_came_to_reserve_is_kept(lab: Lab) -> None:
    node = machine(lab)
    want(node, 49500, 49501)
    lab.on_node("n1", "mkdir -p /etc/tuned/site /etc/tuned/profiles/parent; echo site >/etc/tuned/active_profile")
    lab.on_node("n1", "cat >/etc/tuned/site/tuned.conf", stdin="[main]\ninclude=site,parent\n")
    lab.on_node("n1", "cat >/etc/tuned/profiles/parent/tuned.conf", stdin=f'[sysctl]\n{KEY}="41000,49500"\n')
    want(node, 49500, 49501)
    assert after_reboot(lab) == "41000,49500-49501"
    assert want(node)["released"] == [49501]
