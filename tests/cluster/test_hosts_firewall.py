"""host_firewall against real firewalld and iptables, judged by requests from outside the node."""

import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import pytest
from ansible_collections.berth.openshift.plugins.module_utils._firewall import set_openings
from ansible_collections.berth.openshift.plugins.module_utils._machine import Machine, Mode

from tests.cluster.hosts_support import NO_PYTHON, Killed, dying_machines, machine, run_module
from tests.lab import HUB_ADDRESS, NODE_NETWORK, OUTSIDE_ADDRESS, Lab, wait_for

PORTS = (7101, 7102, 7103)
LISTEN = f"import signal, socket; kept = [socket.create_server(('', port)) for port in {PORTS}]; signal.pause()"
RULES = [{"ports": [7101]}, {"ports": [7102], "sources": [NODE_NETWORK, "fd00::/64"]}]
SAVED = "/etc/iptables/rules.v4"


@pytest.fixture(scope="module", autouse=True)
def servers(lab: Lab) -> Iterator[None]:
    with lab.background("n1", ["/usr/bin/python3", "-c", LISTEN]):
        wait_for(lambda: answering(lab) == set(PORTS), "the servers")
        yield


@pytest.fixture
def iptables(lab: Lab) -> Iterator[None]:
    lab.start_firewall("n1", "iptables")
    lab.on_node("n1", f"mkdir -p /etc/iptables; iptables-save -t filter >{SAVED}; chmod 600 {SAVED}")
    yield
    lab.on_node("n1", f"rm {SAVED}")
    lab.stop_firewall("n1")


@pytest.fixture
def firewalld(lab: Lab) -> Iterator[None]:
    lab.start_firewall("n1", "firewalld")
    yield
    lab.stop_firewall("n1")


def answering(lab: Lab, source: str = OUTSIDE_ADDRESS) -> set[int]:
    ports = set()
    with lab.hub():
        for port in PORTS:
            with suppress(OSError), socket.create_connection((lab.addresses["n1"], port), 0.5, (source, 0)):
                ports.add(port)
    return ports


def want(node: Machine, *ports: int, owner: str = "a", prune: bool = True) -> dict[str, Any]:
    rules = [{"ports": list(map(str, ports)), "protocol": "tcp"}]
    return set_openings(node, {"owner": owner, "rules": rules, "prune": prune}, Mode())


def tables(lab: Lab) -> str:
    return lab.on_node("n1", f"iptables -S; ip6tables -S; cat {SAVED}; stat -c '%n %a' /etc/iptables/*").stdout


def over_ssh(lab: Lab, variables: dict[str, str], *flags: str) -> dict[str, Any]:
    return run_module(lab, "host_firewall", {"owner": "a", "rules": RULES}, {"n1": variables}, *flags)["n1"]


def assert_added_rules_can_be_taken_back(node: Machine, state: Callable[[], str]) -> None:
    before, added = state(), want(node, 7101, 7104, prune=False)["added"]
    assert (added, "7104" in state()) == ([{"ports": ["7104"], "protocol": "tcp"}], True)
    set_openings(node, {"owner": "a", "rules": [], "close": added, "prune": False}, Mode())
    assert state() == before


def test_never_starts_a_firewall(lab: Lab) -> None:
    lab.on_node("n1", "iptables -N KUBE-X; iptables -A KUBE-X -m mark --mark 1 -j DROP; iptables -A INPUT -j KUBE-X")
    result = want(machine(lab), 7101)
    lab.stop_firewall("n1")
    assert (result["firewall"], result["changed"]) == ("none", False)


@pytest.mark.usefixtures("iptables")
def test_iptables_over_ssh(lab: Lab) -> None:
    before = tables(lab)
    checked = over_ssh(lab, {}, "--check", "--diff")
    assert "--dport 7101" in checked["output"]
    assert (checked["status"], tables(lab)) == ("CHANGED", before)
    done = over_ssh(lab, NO_PYTHON)
    assert (done["status"], done["firewall"], done["via"]) == ("CHANGED", "iptables", "shell")
    assert "ip6tables has no saved rules" in done["output"]
    assert (answering(lab), answering(lab, HUB_ADDRESS)) == ({7101}, {7101, 7102})
    assert "-s fd00::/64 -p tcp -m tcp --dport 7102" in tables(lab)
    lab.on_node("n1", f"iptables -F; iptables-restore <{SAVED}")
    assert answering(lab) == {7101}
    assert over_ssh(lab, {})["status"] == "SUCCESS"
    want(machine(lab))
    assert tables(lab) == before


@pytest.mark.usefixtures("iptables")
def test_iptables_keeps_the_rules_of_others(lab: Lab) -> None:
    lab.on_node("n1", f"iptables -I INPUT -p tcp --dport 7101 -j ACCEPT; iptables -I INPUT -s {HUB_ADDRESS} -j REJECT")
    node, before = machine(lab), tables(lab)
    want(node, 7101, 7102)
    want(node, 7102, owner="b.2")
    assert_added_rules_can_be_taken_back(node, lambda: tables(lab))
    want(node, 7103, prune=False)
    assert (answering(lab), answering(lab, HUB_ADDRESS)) == (set(PORTS), set())
    want(node)
    assert answering(lab) == {7101, 7102}
    assert not want(node, 7102, owner="b.2")["changed"]
    want(node, owner="b.2")
    assert tables(lab) == before


@pytest.mark.usefixtures("iptables")
def test_iptables_gets_ahead_of_a_new_reject_and_survives_a_kill(lab: Lab) -> None:
    node = machine(lab)
    for dying in dying_machines(lab, "berth-new|-restore"):
        want(node, 7101)
        lab.on_node("n1", "iptables -I INPUT -j REJECT")
        finished = None
        with suppress(Killed):
            finished = want(dying, 7102)
        assert want(node, 7102)["changed"] == (finished is None)
        assert answering(lab) == {7102}
        assert "7101" not in tables(lab)
        if finished:
            break


@pytest.mark.usefixtures("iptables")
def test_many_sources_through_the_shell(lab: Lab) -> None:
    sources = [f"172.16.{number // 100}.{number % 100 * 2}" for number in range(1000)] + [OUTSIDE_ADDRESS]
    arguments = {"owner": "a", "rules": [{"ports": [7101], "sources": sources}]}
    assert run_module(lab, "host_firewall", arguments, {"n1": NO_PYTHON})["n1"]["status"] == "CHANGED"
    assert (answering(lab), answering(lab, HUB_ADDRESS)) == ({7101}, set())


@pytest.mark.usefixtures("firewalld")
def test_firewalld(lab: Lab) -> None:
    node = machine(lab)
    theirs = 'rule port port="7101" protocol="tcp" accept'
    lab.on_node("n1", ["firewall-cmd", f"--add-rich-rule={theirs}"])
    assert over_ssh(lab, {})["firewall"] == "firewalld"
    assert (answering(lab), answering(lab, HUB_ADDRESS)) == ({7101}, {7101, 7102})
    assert over_ssh(lab, NO_PYTHON)["status"] == "SUCCESS"
    assert_added_rules_can_be_taken_back(node, lambda: lab.on_node("n1", "cat /etc/firewalld/zones/*.xml").stdout)

    with pytest.raises(Killed):
        want(machine(lab, lambda script: "--add" in script and "--permanent" not in script), 7103, prune=False)
    want(node, 7103, owner="b")
    want(node)
    assert answering(lab, HUB_ADDRESS) == {7101, 7103}
    # Their rule was never saved, so only the other owner's outlasts a reload.
    lab.on_node("n1", ["firewall-cmd", "--reload"])
    assert answering(lab, HUB_ADDRESS) == {7103}

    lab.stop_firewall("n1")
    assert want(node, owner="b")["changed"]
    assert lab.on_node("n1", "grep -c rule /etc/firewalld/zones/public.xml; ls /etc/berth", check=False).stdout == "0\n"


@pytest.mark.usefixtures("iptables")
@pytest.mark.parametrize("chain", ["cali-INPUT", "NEVER-HEARD-OF"])
def test_a_plugins_policy_is_never_overtaken(lab: Lab, chain: str) -> None:
    node = machine(lab)
    want(node, 7101)
    # The plugin's chain goes behind berth's jump, where an earlier release put that jump.
    policy = f"iptables -N {chain}; iptables -A {chain} -p tcp --dport 7102 -m mark --mark 0 -j DROP"
    lab.on_node("n1", f"{policy}; iptables -I INPUT 7 -j {chain}")
    want(node, 7101, 7102)
    assert answering(lab) == {7101}
    assert not want(node, 7101, 7102)["changed"]
    want(node)
    want(node, 7102, 7103)
    assert answering(lab) == {7103}


NATIVE = {
    "a table named like that of iptables": """table ip filter { chain input {
        type filter hook input priority 0; policy drop;
        ct state established,related accept; ct state invalid drop; iifname "docker0" accept; iif lo accept
        tcp dport { 22, 10250, 7103 } accept; udp dport 7101 accept; }; }""",
    "sets, maps and a chain for an interface": """table inet site {
        set open { type inet_proto . inet_service; elements = { tcp . 22, tcp . 10250, tcp . 7103, udp . 7101 }; }
        chain outside { ip saddr 203.0.113.9 drop; meta l4proto . th dport @open accept; tcp dport > 1023 reject; }
        chain input { type filter hook input priority 0;
        ct state vmap { established : accept, related : accept, invalid : drop }; iifname != "lo" jump outside; }; }""",
    "as commatrix writes it": """table inet openshift_filter { chain OPENSHIFT {
        type filter hook input priority 1; policy accept;
        iif lo accept; ct state established,related accept; ip protocol icmp accept
        tcp dport { 22, 10250, 7103-7110 } accept
        ip daddr 255.255.255.255 jump { drop; }
        jump { counter; drop; }; }; }""",
}


@pytest.mark.parametrize("ruleset", NATIVE.values(), ids=NATIVE)
def test_a_native_ruleset_is_left_alone_and_the_rule_that_is_given_opens_the_port(lab: Lab, ruleset: str) -> None:
    rules = [{"ports": ["7101", "7103"], "protocol": "tcp"}]
    rules += [{"ports": ["7102"], "protocol": "tcp", "sources": [NODE_NETWORK]}]
    arguments = {"owner": "a", "rules": rules, "prune": True}
    lab.on_node("n1", "nft -f -", stdin=f"flush ruleset\n{ruleset}\n")
    try:
        result = set_openings(machine(lab), arguments, Mode())
        assert (result["firewall"], result["changed"], answering(lab)) == ("nftables", False, {7103})
        (warning,) = result["warnings"]
        assert " drops 7101/tcp, 7102/tcp, and " in warning
        assert [(each["first"], each["fix"] in warning) for each in result["dropped"]] == [(7101, True), (7102, True)]
        lab.on_node("n1", warning.split("`")[1])
        assert (answering(lab), answering(lab, HUB_ADDRESS)) == ({7101, 7103}, set(PORTS))
        assert set_openings(machine(lab), arguments, Mode())["warnings"] == []
    finally:
        lab.on_node("n1", "nft flush ruleset")


@pytest.mark.usefixtures("iptables")
def test_a_table_that_mixes_both_kinds_of_rules_is_not_passed_in_silence(lab: Lab) -> None:
    lab.on_node("n1", "nft 'add chain ip filter native { type filter hook input priority 5; ct state invalid drop; }'")
    try:
        assert "mixes rules of iptables and of nftables" in " ".join(want(machine(lab), 7101)["warnings"])
    finally:
        lab.on_node("n1", "nft flush ruleset")
