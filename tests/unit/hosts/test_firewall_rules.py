"""Reading openings and rule sets. tests/cluster/test_hosts_firewall.py has the real firewalls."""

import pytest
from ansible_collections.berth.openshift.plugins.module_utils._firewall_rules import (
    FirewallRequest,
    Opening,
    parse_rules,
)
from ansible_collections.berth.openshift.plugins.module_utils._iptables import chain_of, edit_saved
from ansible_collections.berth.openshift.plugins.module_utils._iptables_table import Table
from ansible_collections.berth.openshift.plugins.module_utils._machine import HostError, checked_owner

SAVED = "*nat\n-A PREROUTING -j X\nCOMMIT\n# ours\n*filter\n:INPUT ACCEPT [0:0]\n[1:2] -A INPUT -j REJECT\nCOMMIT\n"


@pytest.mark.parametrize(
    "rule",
    [{"ports": ["0"]}, {"ports": ["90-80"]}, {"ports": ["http"]}, {"sources": ["lb"]}, {"sources": ["fe80::1%a"]}],
)
def test_bad_rules_are_named(rule):
    good = {"ports": ["80"], "protocol": "tcp"}
    with pytest.raises(HostError, match=r"^rules\[1\]: '"):
        parse_rules([good, {**good, **rule}])


def test_an_empty_list_of_sources_admits_nobody():
    assert parse_rules([{"ports": ["80"], "protocol": "tcp", "sources": []}]) == []


@pytest.mark.parametrize("owner", ["", "two words", "a\n", "-a", "a" * 64])
def test_bad_owners(owner):
    with pytest.raises(HostError, match=r"^owner: "):
        checked_owner(owner)


@pytest.mark.parametrize(
    ("lines", "filters"),
    [
        (["-P INPUT DROP"], True),
        (["-A INPUT -j SITE", "-A SITE -j REJECT"], True),
        (["-A INPUT ! -s 10.0.0.0/8 -j DROP"], True),
        (["-A INPUT -s 192.0.2.9/32 -j DROP"], False),
        (["-A INPUT -j KUBE-FIREWALL", "-A KUBE-FIREWALL -j DROP"], False),
        (['-A INPUT -m comment --comment "not -j DROP " -j ACCEPT'], False),
        (["-A FORWARD -j REJECT"], False),
    ],
)
def test_whether_iptables_is_a_firewall(lines, filters):
    assert Table(lines).filters is filters


def test_saved_rules_are_opened_ahead_of_the_reject_and_restored_to_the_byte():
    def saved(text, *openings):
        return edit_saved(text, "rules.v4", FirewallRequest("a", openings, True, False), 4, True)[0]

    http = Opening(80, 80, "tcp", "")
    opened = saved(SAVED, http)
    assert f"-A INPUT -j {chain_of('a')}\n[1:2] -A INPUT -j REJECT" in opened
    assert saved(opened, http) == opened
    assert saved(opened) == SAVED


CALICO = [
    '-A INPUT -m comment --comment "cali:Cz_u1IQiXIMmKD4c" -j cali-INPUT',
    "-A cali-INPUT -j cali-from-host-endpoint",
    "-A cali-from-host-endpoint -j DROP",
]
UNKNOWN = ["-A INPUT -j ACME", "-A ACME -m mark --mark 0x1 -j RETURN", "-A ACME -j DROP"]
REJECT = "-A INPUT -j REJECT --reject-with icmp-host-prohibited"


@pytest.mark.parametrize("plugin", [CALICO, UNKNOWN, ["-A INPUT -j NFQUEUE --queue-num 1"]])
def test_the_opening_goes_behind_every_plugin_and_is_not_made_where_it_cannot(plugin):
    assert not Table(plugin).filters
    assert Table(["-P INPUT DROP", *plugin]).first_denial() is None
    assert Table(["-A INPUT -p udp -m udp --dport 111 -j DROP", *plugin, REJECT]).first_denial().text == REJECT
    assert Table([*plugin, REJECT]).unreached_guard() is None
    assert Table([REJECT, *plugin]).unreached_guard().text == plugin[0]


@pytest.mark.parametrize(
    ("site", "is_dropped"),
    [
        ([], True),
        (["-A INPUT -p tcp -m tcp --dport 82 -j ACCEPT"], True),
        (["-A INPUT -s 192.0.2.7/32 -p tcp -m tcp --dport 81 -j ACCEPT"], False),
        (["-A INPUT -j ALLOW", "-A ALLOW -p tcp -m multiport --dports 22,80:90 -j ACCEPT"], False),
    ],
)
def test_whether_the_sites_own_rules_drop_a_port(site, is_dropped):
    (opening,) = parse_rules([{"ports": ["81"], "protocol": "tcp"}])
    assert Table([*site, REJECT, "-A INPUT -j cali-INPUT", "-A cali-INPUT -j DROP"]).turns_away(opening) == is_dropped


def test_kube_proxys_chains_behind_the_denial_hold_nothing_back():
    assert Table([REJECT, "-A INPUT -j KUBE-FIREWALL", "-A KUBE-FIREWALL -j DROP"]).unreached_guard() is None
